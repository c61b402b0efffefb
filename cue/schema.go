package cue

import (
	"fmt"
	"io/fs"
	"runtime"
	"slices"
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
	return must(format.Node(mergeFiles(slices.Concat(parameterFiles, importersFiles), parser.ParseComments)))
}

// languageVersion is the version of CUE in which the embedded files are written, as schema/cue.mod says. Naming it
// keeps their meaning in a program that is built with a newer CUE.
const languageVersion = "v0.14.1"

var (
	// parameterFiles check and render parameters. The one with the package's comment comes first.
	parameterFiles = []string{"trait.cue", "kubernetes.cue", "patch.cue"}
	// importersFiles serve only the CUE modules that import the schema, so no call here spends time on them.
	importersFiles = []string{"list.cue", "presets.cue"}
)

// schemaSyntax parses the parameterFiles into one, which the caller may change.
func schemaSyntax(opts ...parser.Option) *ast.File { return mergeFiles(parameterFiles, opts...) }

func mergeFiles(names []string, opts ...parser.Option) *ast.File {
	merged := &ast.File{Filename: "schema.cue"}
	for i, name := range names {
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
	return parseEmbedded(name, must(fs.ReadFile(schema.FS, name)), opts...)
}

func parseEmbedded(name string, source []byte, opts ...parser.Option) *ast.File {
	return must(parser.ParseFile(name, source, append(opts, parser.Version(languageVersion))...))
}

// compileSchema evaluates the schema.
func compileSchema(syntax *ast.File) cue.Value {
	// Without the package clause, hidden names can be looked up as cue.Hid(name, "_").
	return cuecontext.New().BuildFile(&ast.File{Decls: syntax.Decls[1:]})
}

// templates holds #Template for each mode, compiled when it is first asked for.
type templates struct{ strict, lenient func() cue.Value }

// A templatePool lends out compiled templates, since before v0.17 CUE's values cannot be shared between goroutines.
type templatePool struct {
	syntax func() *ast.File
	idle   chan templates
}

func newTemplatePool(syntax func() *ast.File) templatePool {
	return templatePool{syntax, make(chan templates, runtime.NumCPU())}
}

// compiled is a variable for the sake of tests.
var compiled = newTemplatePool(func() *ast.File { return schemaSyntax() })

// borrow returns templates for the caller alone, who hands them to release once it is done with all their values.
func (p templatePool) borrow() templates {
	select {
	case t := <-p.idle:
		return t
	default:
		return compileTemplates(p.syntax)
	}
}

func (p templatePool) release(t templates) {
	select {
	case p.idle <- t:
	default:
	}
}

func compileTemplates(syntax func() *ast.File) templates {
	taking := func(parameter string) func() cue.Value {
		return sync.OnceValue(func() cue.Value {
			file := syntax()
			template := structIn(declarations(file.Decls).get("#Template").Value)
			// The node is overwritten in place, because the parser has tied the patch's references to it.
			*template.get("parameter").Value.(*ast.Ident) = *ast.NewIdent(parameter)
			return compileSchema(file).LookupPath(cue.ParsePath("#Template"))
		})
	}
	// #Parameter refuses all that #LenientParameter does, so the strict template needs no other check.
	return templates{strict: taking("#Parameter"), lenient: taking("#LenientParameter")}
}

// must is for operations on the embedded files alone, which no input can make fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Sprintf("topospread: the embedded schema is broken: %v", err))
	}
	return value
}
