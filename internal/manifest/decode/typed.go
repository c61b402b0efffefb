package decode

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/text/phrase"
)

// irrelevant lists fields that are often large and never matter to placement. A list of constraints has its own reader.
var irrelevant = []string{
	"managedFields", "names", "nodeInfo", "addresses", "containerStatuses", "initContainerStatuses",
	"lastProbeTime", "lastTransitionTime", "lastHeartbeatTime", "env", "envFrom", "command", "args", "volumeMounts",
	"livenessProbe", "readinessProbe", "startupProbe", "lifecycle", "securityContext",
	"projected", "configMap", "secret", "downwardAPI", workload.ConstraintsField,
}

// Into decodes an object into an API type, without the fields named in skip or
// known to be irrelevant. It goes on after a fault that has a path.
func Into[T any](n *manifest.Node, target T, skip ...string) []Fault {
	w := typedWriter{out: make([]byte, 0, 512), skip: skip}
	w.value(n, reflect.TypeOf(target))
	err := json.Unmarshal(w.out, target)
	var mismatch *json.UnmarshalTypeError
	switch {
	case err == nil:
		return w.faults
	case !errors.As(err, &mismatch):
		return append(w.faults, Fault{Message: "Kubernetes cannot read the object: " + err.Error()})
	}
	fault := Fault{Path: fieldpath.Path(mismatch.Field)}
	fault.Message = fmt.Sprintf("a value here is a JSON %s, where Kubernetes expects %s", mismatch.Value, mismatch.Type)
	return append(w.faults, fault)
}

// A typedWriter writes, as JSON, the part of a value that an API type has fields for.
// Unlike encoding/json, and like Kubernetes, it minds the case of a key.
type typedWriter struct {
	out    []byte
	skip   []string
	steps  []fieldpath.Step
	faults []Fault
}

var stringMap = reflect.TypeFor[map[string]string]()

func (w *typedWriter) value(n *manifest.Node, t reflect.Type) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case n.Kind == manifest.String && t.Kind() != reflect.String && phrase.IsPlaceholder(n.Text):
		w.out = append(w.out, "null"...) // whoever needs the value has looked for placeholders before
	case n.Kind == manifest.List && t.Kind() == reflect.Slice:
		w.out = append(w.out, '[')
		for i, item := range n.Items {
			w.child(fieldpath.Step{Index: i, IsIndex: true}, item, t.Elem())
		}
		w.close(']')
	case n.Kind == manifest.Map && t == stringMap:
		w.labels(n)
	case n.Kind == manifest.Map && t.Kind() == reflect.Map:
		w.out = append(w.out, '{')
		for _, f := range n.Fields {
			w.out = append(manifest.AppendQuoted(w.out, f.Key.Text), ':')
			w.child(fieldpath.Step{Key: f.Key.Text}, f.Value, t.Elem())
		}
		w.close('}')
	case n.Kind == manifest.Map && t.Kind() == reflect.Struct && len(fieldsOf(t)) > 0:
		w.fields(n, fieldsOf(t))
	default:
		w.out = n.AsKubectlSends().AppendJSON(w.out)
	}
}

func (w *typedWriter) child(step fieldpath.Step, n *manifest.Node, t reflect.Type) {
	w.steps = append(w.steps, step)
	w.value(n, t)
	w.steps = w.steps[:len(w.steps)-1]
	w.out = append(w.out, ',')
}

func (w *typedWriter) fields(n *manifest.Node, known map[string]reflect.Type) {
	w.out = append(w.out, '{')
	for _, f := range n.Fields {
		key := f.Key.Text
		switch t, isKnown := known[key]; {
		case !isKnown:
			w.checkCase(n, key, known)
		case !slices.Contains(irrelevant, key) && !slices.Contains(w.skip, key):
			w.out = append(manifest.AppendQuoted(w.out, key), ':')
			w.child(fieldpath.Step{Key: key}, f.Value, t)
		}
	}
	w.close('}')
}

// checkCase reports an unknown key that differs from a known one in case alone. Any other may be of a newer version.
func (w *typedWriter) checkCase(parent *manifest.Node, key string, known map[string]reflect.Type) {
	for name := range known {
		if !strings.EqualFold(name, key) || name == workload.ConstraintsField { // Strays reports that one
			continue
		}
		fault := Fault{Path: fieldpath.Of(w.steps).Child(key), AtKey: true, Meant: name, Message: WrongCase(name)}
		if parent.Get(name) == nil {
			fault.Fix = []manifest.Edit{{Path: fault.Path, NewKey: name}}
		}
		w.faults = append(w.faults, fault)
	}
}

// WrongCase explains a key that is name but for its case.
func WrongCase(name string) string {
	return "unknown field, since Kubernetes minds the case of a key; did you mean " + name + "?"
}

// labels writes a map of strings as it was meant, whatever its values look like.
func (w *typedWriter) labels(n *manifest.Node) {
	const longest = 1 << 10 // an annotation may hold a whole manifest
	w.out = append(w.out, '{')
	for _, f := range n.Fields {
		if value := f.Value.Scalar(); len(value) <= longest {
			w.out = append(manifest.AppendQuoted(w.out, f.Key.Text), ':')
			w.out = append(manifest.AppendQuoted(w.out, value), ',')
		}
	}
	w.close('}')
}

func (w *typedWriter) close(bracket byte) {
	if last := len(w.out) - 1; w.out[last] == ',' {
		w.out = w.out[:last]
	}
	w.out = append(w.out, bracket)
}

// structFields caches fieldsOf.
var structFields sync.Map

// fieldsOf returns the types of a struct's fields by their JSON names. A type that decodes itself has none.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	if cached, ok := structFields.Load(t); ok {
		return cached.(map[string]reflect.Type)
	}
	fields := map[string]reflect.Type{}
	if !reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		for i := range t.NumField() {
			f := t.Field(i)
			name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
			if name == "" && f.Anonymous {
				maps.Copy(fields, fieldsOf(f.Type))
			} else if name != "" {
				fields[name] = f.Type
			}
		}
	}
	structFields.Store(t, fields)
	return fields
}
