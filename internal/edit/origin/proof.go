package origin

import (
	"bytes"
	"context"
	"slices"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/follow"
	"github.com/topospread/topospread/internal/render/kustomize"
	"github.com/topospread/topospread/internal/source"
)

// A rendering is what comes of some files.
type rendering struct {
	files  *render.Files
	builds map[buildKey]*render.Build
	// byID maps an ID to one of the builds that have it. Builds of several plans can share an ID.
	byID map[string]*render.Build
	// workloadsOf returns those of a build.
	workloadsOf func(*render.Build) []source.BuiltWorkload
}

type buildKey struct {
	plan int
	id   string
}

func (w *writer) render(ctx context.Context, files *render.Files, repeat int) rendering {
	all := rendering{files, map[buildKey]*render.Build{}, map[string]*render.Build{}, w.workloadsOf}
	for i, plan := range w.plans {
		for _, b := range w.reader.Follow(ctx, plan, files, repeat) {
			key := buildKey{i, b.ID()}
			all.builds[key] = b
			all.byID[b.ID()] = b
		}
	}
	return all
}

// workloadsOf works out a build's workloads only once, since that may take adapters.
func (w *writer) workloadsOf(b *render.Build) []source.BuiltWorkload {
	if _, isKnown := w.workloads[b]; !isKnown {
		w.workloads[b] = w.reader.WorkloadsOf(b)
	}
	return w.workloads[b]
}

func (r rendering) find(ref source.Ref) (o source.BuiltWorkload, isThere bool) {
	b := r.byID[ref.Input()]
	if b == nil {
		return o, false
	}
	for _, o := range r.workloadsOf(b) {
		if o.Ref == ref {
			return o, true
		}
	}
	return o, false
}

func (r rendering) has(change *Change) bool {
	o, isThere := r.find(change.Ref)
	if !isThere {
		return false
	}
	if change.Budget == nil {
		return o.Made.Constraints().Is(change.List)
	}
	for _, b := range o.Build.Chain() {
		if slices.ContainsFunc(b.Objects(), func(other render.Resource) bool { return isBudgetOf(other, o, change) }) {
			return true
		}
	}
	// One beside a release that no build has made is in no output.
	declared := o.Build.Declared
	return declared != nil && declared.Build == nil && slices.ContainsFunc(r.files.Objects(declared.File),
		func(other render.Resource) bool { return isBudgetOf(other, o, change) })
}

func isBudgetOf(budget render.Resource, workload source.BuiltWorkload, change *Change) bool {
	isThere := budget.Build == nil || budget.Build.Cluster == workload.Build.Cluster
	return isThere && budget.Kind == "PodDisruptionBudget" && budget.Namespace() == workload.Namespace() &&
		manifest.Equal(budget.Node.Get("spec"), change.Budget.Get("spec"))
}

// changesNothingElse reports whether all that differs in a new rendering is one of the changes, or only carries one
// to a chart.
func (w *writer) changesNothingElse(ctx context.Context, after rendering) bool {
	if len(after.builds) != len(w.built.builds) {
		return false
	}
	edited := follow.Pieces{}
	edited.Add(editedBetween(w.built.files, after.files)...)
	for key, b := range after.builds {
		was := w.built.builds[key]
		switch {
		case was == nil, (was.Err == nil) != (b.Err == nil):
			return false
		case b.Err != nil: // nothing shows what an edit does to it
			isRedeclared := b.Declared != nil && !manifest.Equal(b.Declared.Node, was.Declared.Node)
			if isRedeclared || slices.ContainsFunc(b.Pieces, edited.Has) {
				return false
			}
		case !bytes.Equal(was.Text, b.Text) && !w.differsOnlyAsWanted(ctx, key, after):
			return false
		}
	}
	return true
}

func editedBetween(before, after *render.Files) (names []string) {
	for name, text := range after.Changed() {
		if earlier, _ := before.Read(name); !bytes.Equal(earlier, text) {
			names = append(names, name)
		}
	}
	return names
}

func (w *writer) differsOnlyAsWanted(ctx context.Context, key buildKey, after rendering) bool {
	was, is := w.built.builds[key], after.builds[key]
	// A generator names its ConfigMap after the values in it.
	holdsValues := slices.ContainsFunc(is.Objects(), follow.IsRelease)
	for _, d := range differences(was, is) {
		switch {
		case follow.IsRelease(d.Resource) && d.path != "", holdsValues && d.Kind == "ConfigMap":
		case slices.ContainsFunc(w.changes, func(change *Change) bool { return after.explains(change, d) }):
		case w.isVolatile(ctx, key, d):
		default:
			return false
		}
	}
	return true
}

// A difference is a place where two outputs differ. Its path is empty for an object that only one has.
type difference struct {
	render.Resource
	path fieldpath.Path
}

func differences(was, is *render.Build) (all []difference) {
	before := map[string]render.Resource{}
	for _, o := range was.Objects() {
		before[o.String()] = o
	}
	for _, o := range is.Objects() {
		for _, path := range manifest.Differences(withoutOrigin(before[o.String()].Node), withoutOrigin(o.Node), "") {
			all = append(all, difference{o, path})
		}
		delete(before, o.String())
	}
	for _, o := range before {
		all = append(all, difference{Resource: o})
	}
	return all
}

// withoutOrigin leaves out the annotations that only we ask for.
func withoutOrigin(object *manifest.Node) *manifest.Node {
	if object == nil {
		return nil
	}
	annotations := object.Get("metadata", "annotations")
	return object.With("metadata.annotations",
		annotations.Without(kustomize.OriginAnnotation, kustomize.TransformationsAnnotation))
}

func (r rendering) explains(change *Change, d difference) bool {
	o, isThere := r.find(change.Ref)
	if !isThere || change.Budget != nil {
		return isThere && d.path == "" && slices.Contains(o.Build.Chain(), d.Build) && isBudgetOf(d.Resource, o, change)
	}
	isOwn := d.Build.ID() == o.Build.ID() && d.String() == o.String()
	return isOwn && d.isOnlyIn(o.Made.ListPath) && r.has(change)
}

// isOnlyIn reports whether a difference is in the value at a path, or is new maps that hold nothing but that value.
func (d difference) isOnlyIn(path fieldpath.Path) bool {
	if d.path == "" || !path.Within(d.path) || path == d.path {
		return d.path != "" && d.path.Within(path)
	}
	holder := d.Node.At(d.path)
	return len(holder.Entries()) == 1 && difference{d.Resource, d.path.Child(holder.Fields[0].Key.Text)}.isOnlyIn(path)
}

// isVolatile reports whether the same files give such a difference too, as they do for a chart that makes up
// a password or a name.
func (w *writer) isVolatile(ctx context.Context, key buildKey, d difference) bool {
	if w.volatile == nil {
		w.volatile = map[buildKey][]difference{}
		for key, again := range w.render(ctx, w.built.files, 1).builds {
			if was := w.built.builds[key]; was != nil {
				w.volatile[key] = differences(was, again)
			}
		}
	}
	return slices.ContainsFunc(w.volatile[key], func(v difference) bool {
		return v.Kind == d.Kind && v.path == d.path && (v.path == "" || v.Name() == d.Name())
	})
}
