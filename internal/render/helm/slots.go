package helm

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/render"
)

// Slots are for a list of constraints alone. No chart says which value gives one, so this lists each that may,
// in each form that charts take them in, in the values that win.
func (r *Release) Slots(built render.Resource, path fieldpath.Path) (slots []render.Slot) {
	const mostTried = 8
	layers := r.layers()
	if r.Declaration != nil && !r.isPulled { // the chart's own values serve its other releases too
		layers = layers[:len(layers)-1]
	}
	if list, isInList := listOf(path); !isInList || path != list || len(layers) == 0 {
		return nil
	}
	places := []render.Resource{layers[0]}
	if r.Spare != nil {
		places = append(places, *r.Spare)
	}
	candidates := r.candidates(built)
	for _, values := range places {
		for _, c := range candidates[:min(len(candidates), mostTried)] {
			slots = append(slots, c.slotsIn(values)...)
		}
	}
	isUnlikely := !r.mayReadConstraints()
	for i := range slots {
		slots[i].IsUnlikely = isUnlikely
	}
	return slots
}

// readsSpread matches a template's use of such a value, as a field of anything or as the argument of a function.
var readsSpread = regexp.MustCompile(`(?i)[."]\w*topologyspread`)

// mayReadConstraints is false if all the chart's files can be seen, and none names a value for the constraints.
func (r *Release) mayReadConstraints() bool {
	for _, folder := range r.folders {
		names, err := folder.Files.List(folder.Path)
		if err != nil {
			return true
		}
		for _, name := range names {
			text, _ := folder.Files.Read(name) // helm has read it
			isTemplate := strings.Contains("/"+filepath.ToSlash(name), "/templates/")
			if filepath.Ext(name) == ".tgz" || isTemplate && readsSpread.Match(text) {
				return true
			}
		}
	}
	return r.isPulled
}

func (c candidate) slotsIn(values render.Resource) (slots []render.Slot) {
	for _, form := range c.forms() {
		for _, slot := range values.Slots(c.path) {
			slots = append(slots, slot.Through(form))
		}
	}
	return slots
}

// A candidate is a value that may hold constraints.
type candidate struct {
	path fieldpath.Path
	// written is what the chart or the release has there, if anything.
	written *manifest.Node
}

var (
	spreadKey = regexp.MustCompile(`(?i)topologyspread(constraints?)?$`)
	// A template may read a value that the chart's values have only as a comment.
	spreadValue = regexp.MustCompile(`\.Values((?:\.\w+)*\.\w*[tT]opologySpread(?:Constraints?)?)\b`)
)

// candidates come the likeliest first.
func (r *Release) candidates(built render.Resource) (all []candidate) {
	add := func(path fieldpath.Path, written *manifest.Node) {
		if !slices.ContainsFunc(all, func(c candidate) bool { return c.path == path }) {
			all = append(all, candidate{path, written})
		}
	}
	for _, layer := range r.layers() {
		eachMap(layer.Node, "", func(path fieldpath.Path, n *manifest.Node) { addSpreadKeys(path, n, add) })
	}
	prefix := r.prefixOf(built)
	for i, folder := range r.folders {
		names, _ := folder.Files.List(folder.Path) // helm has read them
		for _, name := range names {
			addFromChart(folder.Files, name, prefixFor(prefix, folder.Path, name, i > 0), add)
		}
	}
	// Charts for any application take a workload's settings under its own name.
	for _, layer := range r.layers() {
		eachMap(layer.Node, "", func(path fieldpath.Path, _ *manifest.Node) {
			if keys := path.Keys(); len(keys) == 2 && nameScore(fieldpath.Path("").Child(keys[1]), built) > 0 {
				add(path.Child("pod").Child(workload.ConstraintsField), nil)
				add(path.Child(workload.ConstraintsField), nil)
			}
		})
	}
	add(workload.ConstraintsField, nil)
	slices.SortStableFunc(all, func(a, b candidate) int {
		return cmp.Compare(nameScore(b.path, built), nameScore(a.path, built))
	})
	return all
}

func addSpreadKeys(path fieldpath.Path, n *manifest.Node, add func(fieldpath.Path, *manifest.Node)) {
	for _, f := range n.Fields {
		if spreadKey.MatchString(f.Key.Text) {
			add(path.Child(f.Key.Text), f.Value)
		}
	}
}

func addFromChart(f *render.Files, name string, prefix fieldpath.Path, add func(fieldpath.Path, *manifest.Node)) {
	text, _ := f.Read(name) // helm has read it
	if filepath.Base(name) == "values.yaml" {
		eachMap(f.First(name).Node, prefix,
			func(path fieldpath.Path, n *manifest.Node) { addSpreadKeys(path, n, add) })
	} else if strings.Contains(filepath.ToSlash(name), "/templates/") {
		for _, match := range spreadValue.FindAllSubmatch(text, -1) {
			add(prefix.Join(fieldpath.Path(match[1][1:])), nil)
		}
	}
}

// prefixOf returns the key of the subchart that makes an object, or "".
func (r *Release) prefixOf(built render.Resource) (prefix fieldpath.Path) {
	parts := strings.Split(SourceOf(r.asTemplated(built).Doc.Text), "/")
	for i := 1; i+1 < len(parts) && parts[i] == "charts"; i += 2 {
		prefix = prefix.Child(parts[i+1])
	}
	return prefix
}

// prefixFor returns the key under which the values that a file of a chart names can be set for an object.
func prefixFor(ofObject fieldpath.Path, folder, name string, isDependency bool) fieldpath.Path {
	if isDependency || files.Within(name, filepath.Join(folder, "charts")) {
		return ofObject // a library's are the chart's own
	}
	return ""
}

func eachMap(n *manifest.Node, path fieldpath.Path, visit func(fieldpath.Path, *manifest.Node)) {
	if !n.Is(manifest.Map) {
		return
	}
	visit(path, n)
	for _, f := range n.Fields {
		eachMap(f.Value, path.Child(f.Key.Text), visit)
	}
}

var notALetter = regexp.MustCompile(`[^a-z0-9]`)

// nameScore is higher the more of a value's keys are in an object's name or component. Other keys count against it.
func nameScore(path fieldpath.Path, built render.Resource) (score int) {
	plain := func(text string) string { return notALetter.ReplaceAllString(strings.ToLower(text), "") }
	name := plain(built.Name() + built.Text("metadata", "labels", "app.kubernetes.io/component"))
	steps, _ := path.Steps()
	for _, step := range steps {
		switch key := plain(step.Key); {
		case spreadKey.MatchString(key), step.IsIndex:
		case strings.Contains(name, key):
			score += 2 * len(key)
		default:
			score--
		}
	}
	return score
}

// forms returns the ways to write a list, first that of what is there.
func (c candidate) forms() []func(render.Update) render.Update {
	switch {
	case c.written.Is(manifest.Map):
		return []func(render.Update) render.Update{asMap, asList, asText}
	case c.written.Is(manifest.String):
		return []func(render.Update) render.Update{asText, asList, asMap}
	}
	return []func(render.Update) render.Update{asList, asText, asMap}
}

// asList writes an empty list for none, which else would bring back the chart's own.
func asList(update render.Update) render.Update {
	return func(written *manifest.Node) *manifest.Node {
		if !written.Is(manifest.List) {
			written = nil
		}
		return cmp.Or(update(written), manifest.NewList())
	}
}

func asText(update render.Update) render.Update {
	return func(*manifest.Node) *manifest.Node { return manifest.NewString(string(asList(update)(nil).YAML())) }
}

// asMap has an entry for each topology key.
func asMap(update render.Update) render.Update {
	return func(*manifest.Node) *manifest.Node {
		byKey := &manifest.Node{Kind: manifest.Map}
		for _, entry := range update(nil).Elements() {
			byKey.Set(manifest.Field{Key: entry.Get("topologyKey"), Value: entry.Without("topologyKey")})
		}
		return byKey
	}
}
