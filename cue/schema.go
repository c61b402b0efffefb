package cue

import (
	"bytes"
	"fmt"
	"io/fs"
	"sync"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/format"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"

	"github.com/topospread/topospread/schema"
)

// Schema returns the CUE package of package schema as one file.
func Schema() []byte {
	return must(format.Node(schemaSyntax(parser.ParseComments)))
}

// schemaSyntax parses the embedded files into one, which the caller may change.
func schemaSyntax(opts ...parser.Option) *ast.File {
	merged := &ast.File{Filename: "schema.cue"}
	// The file with the package's comment comes first.
	for i, name := range []string{"trait.cue", "kubernetes.cue", "patch.cue"} {
		decls := schemaFile(name, opts...).Decls
		if i > 0 {
			decls = decls[1:] // the package clause
			ast.SetRelPos(decls[0], token.NewSection)
		}
		merged.Decls = append(merged.Decls, decls...)
	}
	return merged
}

func schemaFile(name string, opts ...parser.Option) *ast.File {
	return must(parser.ParseFile(name, must(fs.ReadFile(schema.FS, name)), opts...))
}

// compileSchema evaluates the schema with some more declarations.
func compileSchema(syntax *ast.File, more ...ast.Decl) cue.Value {
	// Without the package clause, hidden names can be looked up as cue.Hid(name, "_").
	return cuecontext.New().BuildFile(&ast.File{Decls: append(syntax.Decls[1:], more...)})
}

// compiledSchema is the schema, with what can be worked out from it before any input is seen.
type compiledSchema struct {
	// strict and lenient hold the entry point in their field "parameter".
	strict, lenient cue.Value
	// constraints is the layout of the rendered list.
	constraints *layout
	// beforeList and afterList are the rest of the patch, which the template makes the same for every input.
	beforeList, afterList []byte
}

var compiled = sync.OnceValue(func() *compiledSchema {
	syntax := schemaSyntax()
	root := compileSchema(syntax,
		field("#Faster", declarations(syntax.Decls).faster("#Parameter")),
		field("strict", snippet("{parameter: #Faster}")),
		field("lenient", snippet("{parameter: #LenientParameter}")),
		field("empty", snippet("#Template & {parameter: constraints: []}")))
	get := func(path string) cue.Value { return root.LookupPath(cue.ParsePath(path)) }
	s := &compiledSchema{strict: get("strict"), lenient: get("lenient"), constraints: &layout{kind: cue.ListKind, element: layoutOf(get("#TraitConstraint"))}}
	s.beforeList, s.afterList, _ = bytes.Cut(must(get("empty.patch").MarshalJSON()), []byte("[]"))
	return s
})

func patchOf(list []byte) []byte {
	s := compiled()
	return bytes.Join([][]byte{s.beforeList, list, s.afterList}, nil)
}

// must is for operations on the embedded files alone, which no input can make fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Sprintf("topospread: the embedded schema is broken: %v", err))
	}
	return value
}
