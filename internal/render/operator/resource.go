package operator

import (
	"maps"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/render/evaluate"
	"github.com/topospread/topospread/internal/text/phrase"
)

// A reading is the part of a resource that its adapter gets to see, and what there is to say of the rest.
type reading struct {
	adapter *Adapter
	ignores []string
	// doubts are the fields that may change what the operator makes, in a way that is not known.
	doubts []doubt
	// placeholders stand where no string can, and are left out.
	placeholders []placeholder
	// faults are the values of a type that the resource's schema would refuse.
	faults []decode.Fault
}

type placeholder struct {
	text string
	path fieldpath.Path
}

type doubt struct {
	workload.Unknown
	path fieldpath.Path
}

// read returns a value with only the fields that a shape declares. It returns nil for one that is left out whole.
func (r *reading) read(n *manifest.Node, shape *evaluate.Shape, path fieldpath.Path) *manifest.Node {
	n = n.AsKubectlSends()
	switch {
	case n.IsUnset():
		return nil
	case n.Is(manifest.String) && phrase.IsPlaceholder(n.Text) && !shape.TakesAnyString:
		r.placeholders = append(r.placeholders, placeholder{n.Text, path})
		return nil
	case !slices.Contains(shape.Kinds, n.Kind):
		r.faults = append(r.faults, decode.Fault{Path: path, Message: wrongType(n, shape)})
		return nil
	case len(shape.Fields) == 0:
		return withoutNulls(n)
	case n.Is(manifest.Map):
		return r.readFields(n, shape, path)
	}
	ofItem := &evaluate.Shape{Kinds: []manifest.Kind{manifest.Map}, Fields: shape.Fields}
	list := manifest.NewList()
	for i, item := range n.Items {
		if item = r.read(item, ofItem, path.Index(i)); item != nil {
			list.Items = append(list.Items, item)
		}
	}
	return list
}

func (r *reading) readFields(n *manifest.Node, shape *evaluate.Shape, path fieldpath.Path) *manifest.Node {
	read := &manifest.Node{Kind: manifest.Map}
	for _, f := range n.Fields {
		key, at := f.Key.Text, path.Child(f.Key.Text)
		if declared := shape.Fields[key]; declared != nil {
			if value := r.read(f.Value, declared, at); value != nil {
				read.Fields = append(read.Fields, manifest.Field{Key: f.Key, Value: value})
			}
			continue
		}
		if !at.Within("spec") || f.Value.IsUnset() || r.isIgnored(at) {
			continue
		}
		remedy := "if the field does not bear on where pods go, list it under ignores in an adapter of your own"
		if meant, isNear := phrase.Nearest(key, slices.Sorted(maps.Keys(shape.Fields))); isNear {
			remedy = "write " + meant + ", if that was meant"
		}
		r.doubtField(at, remedy)
	}
	return read
}

func (r *reading) doubtField(path fieldpath.Path, remedy string) {
	what := "the field " + phrase.Printable(string(path)) + ", which " + r.adapter.String() + " does not follow"
	r.doubts = append(r.doubts, doubt{workload.Unknown{What: what, Remedy: remedy}, path})
}

// isIgnored reports whether the adapter lists a field under spec, or one that holds it.
func (r *reading) isIgnored(path fieldpath.Path) bool {
	steps, _ := path.Steps()
	var keys []string
	for _, step := range steps[1:] {
		if step.IsIndex {
			continue
		}
		if keys = append(keys, step.Key); slices.Contains(r.ignores, strings.Join(keys, ".")) {
			return true
		}
	}
	return false
}

// withoutNulls drops the fields that are null, as the API server does in a custom resource.
func withoutNulls(n *manifest.Node) *manifest.Node {
	if !n.Is(manifest.Map) && !n.Is(manifest.List) {
		return n
	}
	out := &manifest.Node{Kind: n.Kind}
	for _, item := range n.Items {
		out.Items = append(out.Items, withoutNulls(item))
	}
	for _, f := range n.Fields {
		if !f.Value.IsUnset() {
			out.Fields = append(out.Fields, manifest.Field{Key: f.Key, Value: withoutNulls(f.Value)})
		}
	}
	return out
}

var namesOfKinds = map[manifest.Kind]string{
	manifest.Bool: "true or false", manifest.Int: "a whole number", manifest.Float: "a number",
	manifest.String: "a string", manifest.Map: "a map", manifest.List: "a list",
}

func wrongType(n *manifest.Node, shape *evaluate.Shape) string {
	var wanted []string
	for _, kind := range shape.Kinds {
		wanted = append(wanted, namesOfKinds[kind])
	}
	return "is " + n.Describe() + "; write " + phrase.Or(wanted)
}
