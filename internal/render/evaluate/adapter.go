package evaluate

import (
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/parser"
	cuejson "cuelang.org/go/encoding/json"

	"github.com/topospread/topospread/internal/manifest"
)

// An adapter is a file that says what an operator makes of a resource. These are two of its fields: the one that
// describes the adapter, and the one that the resource is filled into. All others are what it gives.
const (
	headerField   = "adapter"
	resourceField = "resource"
)

// An AdapterHeader says which resources an adapter is for.
type AdapterHeader struct{ Group, Kind, Plural string }

// ParseAdapter reads an adapter's header from its syntax, without evaluating it. ok is false for any other file.
func ParseAdapter(source string) (header AdapterHeader, ok bool) {
	syntax, err := parser.ParseFile(inputName, source)
	if err != nil {
		return header, false
	}
	var fields []ast.Decl
	for _, decl := range syntax.Decls {
		if name, contents := structField(decl); name == headerField {
			fields = append(fields, contents...)
		}
	}
	header = AdapterHeader{stringField(fields, "group"), stringField(fields, "kind"), stringField(fields, "plural")}
	return header, header.Kind != ""
}

// A Shape is what an adapter declares of a value in its resource.
type Shape struct {
	// Kinds are those that the value may have.
	Kinds []manifest.Kind
	// TakesAnyString is false for a value that must be one of some words, or no string at all.
	TakesAnyString bool
	// Fields are the declared ones of a map, or of each map in a list. Without any, the adapter reads the whole value.
	Fields map[string]*Shape
}

// DescribeAdapter returns the whole header of an adapter as JSON, and the shape of its resource.
func DescribeAdapter(source string) (header []byte, resource *Shape, err *manifest.Error) {
	a := run(request{Source: source, Adapter: &adapterRequest{Describes: true}})
	return []byte(a.Text), a.Shape, a.Err
}

// Adapt fills a resource into an adapter, and returns all the adapter's other fields as JSON.
func Adapt(source string, resource *manifest.Node) ([]byte, *manifest.Error) {
	a := run(request{Source: source, Adapter: &adapterRequest{Resource: resource.AppendJSON(nil)}})
	return []byte(a.Text), a.Err
}

type adapterRequest struct {
	Resource []byte
	// Describes asks for the adapter's header and shape, and not for what it makes of a resource.
	Describes bool
}

// idleAdapters has a channel of compiled values for each source. Only one goroutine may use a value at a time.
var idleAdapters sync.Map

func (r *adapterRequest) evaluate(source string) answer {
	reader := &fileReader{text: []byte(source)}
	stored, _ := idleAdapters.LoadOrStore(source, make(chan cue.Value, runtime.NumCPU()))
	idle := stored.(chan cue.Value)
	var adapter cue.Value
	select {
	case adapter = <-idle:
	default:
		syntax, err := parser.ParseFile(inputName, source)
		if err != nil {
			return answer{Err: reader.explain("not valid CUE: ", err)}
		}
		if err := reader.refuseOtherFiles(syntax); err != nil {
			return answer{Err: err}
		}
		adapter = cuecontext.New().BuildFile(syntax)
	}
	var a answer
	var err error
	if r.Describes {
		a, err = describe(adapter)
	} else {
		a, err = adapt(adapter, r.Resource)
	}
	if err != nil {
		a = answer{Err: reader.explain("", err)}
	}
	select {
	case idle <- adapter:
	default:
	}
	return a
}

func describe(adapter cue.Value) (answer, error) {
	if err := adapter.Validate(); err != nil {
		return answer{}, err
	}
	header, err := adapter.LookupPath(cue.ParsePath(headerField)).MarshalJSON()
	return answer{Text: string(header), Shape: shapeOf(adapter.LookupPath(cue.ParsePath(resourceField)), 0)}, err
}

var kindsInCUE = map[manifest.Kind]cue.Kind{
	manifest.Bool: cue.BoolKind, manifest.Int: cue.IntKind, manifest.Float: cue.FloatKind,
	manifest.String: cue.StringKind, manifest.Map: cue.StructKind, manifest.List: cue.ListKind,
}

func shapeOf(v cue.Value, depth int) *Shape {
	const deepest = 12 // a declaration may refer to itself
	shape := &Shape{}
	for kind, inCUE := range kindsInCUE {
		if v.IncompleteKind()&inCUE != 0 {
			shape.Kinds = append(shape.Kinds, kind)
		}
	}
	slices.Sort(shape.Kinds)
	shape.TakesAnyString = v.Unify(v.Context().Encode("${any}")).Err() == nil
	if v.IncompleteKind() == cue.ListKind {
		v = v.LookupPath(cue.MakePath(cue.AnyIndex))
	}
	if v.IncompleteKind() != cue.StructKind || depth == deepest {
		return shape
	}
	fields, err := v.Fields(cue.Optional(true))
	for err == nil && fields.Next() {
		if shape.Fields == nil {
			shape.Fields = map[string]*Shape{}
		}
		shape.Fields[fields.Selector().Unquoted()] = shapeOf(fields.Value(), depth+1)
	}
	return shape
}

func adapt(adapter cue.Value, resource []byte) (answer, error) {
	data, err := cuejson.Extract(resourceField, resource)
	if err != nil {
		return answer{}, err
	}
	filled := adapter.FillPath(cue.ParsePath(resourceField), data)
	if err := filled.Err(); err != nil {
		return answer{}, err
	}
	fields, err := filled.Fields()
	if err != nil {
		return answer{}, err
	}
	given := map[string]json.RawMessage{}
	for fields.Next() {
		if name := fields.Selector().Unquoted(); name != headerField && name != resourceField {
			given[name], err = fields.Value().MarshalJSON()
			if err != nil {
				return answer{}, err
			}
		}
	}
	text, err := json.Marshal(given)
	if len(text) > manifest.MaxObjectSize {
		return failure(fmt.Sprintf("it gives more than the limit of %d MiB", manifest.MaxObjectSize>>20)), nil
	}
	return answer{Text: string(text)}, err
}
