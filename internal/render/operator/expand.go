package operator

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/evaluate"
	"github.com/topospread/topospread/internal/text/phrase"
)

// An output is what an adapter gives for one resource. The maps are by name.
type output struct {
	Workloads map[string]givenWorkload
	// Budgets has the spec of each PodDisruptionBudget, and Services the selector of each Service.
	Budgets, Services map[string]json.RawMessage
	// Unknown has the paths of the fields whose values the adapter cannot follow.
	Unknown []fieldpath.Path
}

// A givenWorkload is one of an adapter's workloads. The fields without a comment are those of [workload.Adapted].
type givenWorkload struct {
	// Kind is StatefulSet or Deployment, and Spec is the spec of such an object.
	Kind string
	Spec json.RawMessage
	// Group is shared by the workloads whose pods meet one demand together.
	Group string
	// OwnSelector has the fields that, in the resource's list, take the place of a selector of the workload's own pods.
	OwnSelector json.RawMessage

	MadeAs, MinAvailable string
	Fields               workload.ResourceFields
	OtherLabels, Assumes []string
	WaitsForPendingPods  bool
	Switchover           *workload.Switchover
}

// An adaptation is a resource with what has been made of it.
type adaptation struct {
	render.Expansion
	resource manifest.Site
	adapters Adapters
	// ownSelectors has the OwnSelector of each workload.
	ownSelectors map[*render.Made]*manifest.Node
}

// Expand returns what the operator makes of a resource, or nil if there is no adapter for its kind.
func Expand(resource manifest.Site, adapters Adapters) *render.Expansion {
	if a := adapt(resource, adapters); a != nil {
		return &a.Expansion
	}
	return nil
}

func adapt(resource manifest.Site, adapters Adapters) *adaptation {
	adapter, description, failure := adapters.adapterFor(resource.APIVersion, resource.Kind)
	if adapter == nil || resource.Name() == "" {
		return nil
	}
	a := &adaptation{resource: resource, adapters: adapters, ownSelectors: map[*render.Made]*manifest.Node{}}
	a.IsOfOperator, a.Edits = true, a.edits
	if failure != nil {
		return a.failed(adapter, failure)
	}
	r := reading{adapter: adapter, ignores: description.Ignores}
	read := r.read(resource.Node, description.reads, "")
	if len(r.faults) > 0 {
		a.Remarks = decode.Invalid(resource, "", r.faults...)
		return a
	}
	text, failure := evaluate.Adapt(adapter.source, read)
	if failure != nil {
		return a.failed(adapter, failure)
	}
	var out output
	if err := cmp.Or(decodeStrictly(text, &out), out.check(resource.Name())); err != nil {
		return a.failed(adapter, &manifest.Error{Message: err.Error()})
	}
	for _, path := range out.Unknown {
		r.doubtField(path, "write an adapter of your own that follows the field")
	}
	a.addObjects(out, r)
	return a
}

// failed records that nothing is known of the resource's pods.
func (a *adaptation) failed(adapter *Adapter, failure *manifest.Error) *adaptation {
	what := "what " + adapter.String() + " cannot work out"
	if adapter.file != "" && failure.Line > 0 {
		what += fmt.Sprintf(" in its line %d", failure.Line)
	}
	what += " (" + phrase.Printable(failure.Message) + ")"
	_, at := a.resource.Place("", false)
	a.Gaps = []render.Gap{{What: what, Line: at.Line, Workload: a.resource.Name()}}
	return a
}

func (out *output) check(resource string) error {
	if out.Workloads == nil {
		return errors.New("it has no field workloads")
	}
	for _, name := range slices.Sorted(maps.Keys(out.Workloads)) {
		switch w := out.Workloads[name]; {
		case !strings.HasPrefix(name, resource):
			return fmt.Errorf("the name of the workload %s does not begin with that of its resource", name)
		case w.Kind != workload.StatefulSet.Name && w.Kind != workload.Deployment.Name:
			return fmt.Errorf("the kind of the workload %s must be StatefulSet or Deployment", name)
		case nodeOf(w.Spec).Get("selector") == nil, nodeOf(w.Spec).Get("replicas") == nil:
			return fmt.Errorf("the workload %s must have spec.replicas and spec.selector", name)
		}
	}
	return nil
}

func (a *adaptation) addObjects(out output, r reading) {
	addGap := func(what string, path fieldpath.Path) {
		_, at := a.resource.Place(path, true)
		a.Gaps = append(a.Gaps, render.Gap{What: what, Path: path, Line: at.Line})
	}
	var unknowns []workload.Unknown
	for _, d := range r.doubts {
		addGap(d.What, d.path)
		unknowns = append(unknowns, d.Unknown)
	}
	var placeholders []string
	for _, p := range r.placeholders {
		addGap("the value of "+p.text, p.path)
		placeholders = append(placeholders, p.text)
	}
	sharers := map[string]int{}
	for _, given := range out.Workloads {
		sharers[given.Fields.Constraints]++
	}
	for _, name := range slices.Sorted(maps.Keys(out.Workloads)) {
		given := out.Workloads[name]
		made := a.addWorkload(name, given)
		made.Unknowns, made.Placeholders = unknowns, placeholders
		made.IsListCopied = sharers[given.Fields.Constraints] == 1 &&
			manifest.Equal(a.resource.Node.At(made.ListPath), made.Node.At(made.Workload.Constraints()))
	}
	for _, name := range slices.Sorted(maps.Keys(out.Budgets)) {
		a.add("policy/v1", "PodDisruptionBudget", name, nodeOf(out.Budgets[name]), workload.Adapted{})
	}
	for _, name := range slices.Sorted(maps.Keys(out.Services)) {
		a.add("v1", "Service", name, manifest.NewMap("selector", nodeOf(out.Services[name])), workload.Adapted{})
	}
}

func (a *adaptation) addWorkload(name string, given givenWorkload) *render.Made {
	kind := workload.Lookup("apps/v1", given.Kind)
	made := a.add(kind.APIVersion(), kind.Name, name, nodeOf(given.Spec), workload.Adapted{
		MadeAs: given.MadeAs, MinAvailable: cmp.Or(given.MinAvailable, "1"), Fields: given.Fields,
		OtherLabels: given.OtherLabels, WaitsForPendingPods: given.WaitsForPendingPods, Assumes: given.Assumes,
		Switchover: given.Switchover,
	})
	metadata := a.resource.Node.Get("metadata")
	annotations := made.Node.Get("metadata", "annotations")
	if given.Group != "" {
		annotations.Set(field(groupAnnotation, manifest.NewString(given.Group)))
	}
	for _, f := range metadata.Get("annotations").Entries() {
		// What the user says about the resource, to us or to Helm, Flux and Argo CD, holds for its workloads.
		if f.Key.Text != workload.AdaptedAnnotation && f.Key.Text != corev1.LastAppliedConfigAnnotation {
			annotations.Set(f)
		}
	}
	for _, f := range metadata.Only("labels", "uid").Fields {
		made.Node.Get("metadata").Set(f)
	}
	made.Workload, made.Kind, made.ListPath = kind, a.resource.Kind, fieldpath.Path(given.Fields.Constraints)
	fields, place := given.Fields, a.resource.Place
	made.WrittenPath = func(path fieldpath.Path) fieldpath.Path { return writtenPath(path, kind, fields) }
	made.Locate = func(path fieldpath.Path, atKey bool) (string, manifest.Position) {
		return place(writtenPath(path, kind, fields), atKey)
	}
	a.ownSelectors[made] = nodeOf(given.OwnSelector)
	return made
}

const groupAnnotation = "topospread/group"

// add makes an object in the resource's namespace. Every part of it has the resource's place.
func (a *adaptation) add(apiVersion, kind, name string, spec *manifest.Node, adapted workload.Adapted) *render.Made {
	adapted.Kind, adapted.Resource, adapted.MadeAs = a.resource.Kind, a.resource.Name(), cmp.Or(adapted.MadeAs, name)
	mark, _ := json.Marshal(adapted) // strings always encode
	metadata := a.resource.Node.Get("metadata").Only("namespace")
	metadata.Set(field("name", manifest.NewString(name)))
	metadata.Set(field("annotations", manifest.NewMap(workload.AdaptedAnnotation, manifest.NewString(string(mark)))))
	object := &manifest.Node{Kind: manifest.Map, Fields: []manifest.Field{
		field("apiVersion", manifest.NewString(apiVersion)), field("kind", manifest.NewString(kind)),
		field("metadata", metadata), field("spec", spec),
	}}
	made := &render.Made{Site: manifest.Site{
		File: a.resource.File, Origin: a.resource.Origin,
		Object: manifest.Object{Node: object, APIVersion: apiVersion, Kind: kind},
		Locate: func(fieldpath.Path, bool) (string, manifest.Position) { return a.resource.Place("", false) },
	}}
	a.Objects = append(a.Objects, made)
	return made
}

// writtenPath returns where the resource is likely to have the value at a path of a workload.
// The fields of a pod are looked for beside the list of constraints.
func writtenPath(path fieldpath.Path, kind *workload.Kind, fields workload.ResourceFields) fieldpath.Path {
	list := fieldpath.Path(cmp.Or(fields.Constraints, "spec."+workload.ConstraintsField))
	podSpec := list[:max(strings.LastIndex(string(list), "."), 0)]
	for _, pair := range [][2]fieldpath.Path{
		{kind.Constraints(), list},
		{kind.PodSpec(), podSpec},
		{"spec.replicas", fieldpath.Path(fields.Replicas)},
		{"spec.strategy", fieldpath.Path(fields.Strategy)},
		{"metadata", "metadata"},
	} {
		if made, written := pair[0], pair[1]; path.Within(made) && written != "" {
			return written + path[len(made):]
		}
	}
	return ""
}

func field(key string, value *manifest.Node) manifest.Field {
	return manifest.Field{Key: manifest.NewString(key), Value: value}
}

// nodeOf takes a part of an adapter's output, which has been read as JSON once. It returns nil for none.
func nodeOf(text json.RawMessage) *manifest.Node {
	if text == nil {
		return nil
	}
	n, _ := manifest.FromJSON(text)
	return n
}
