package cue

import (
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"
)

// declarations are the contents of a file or a struct.
type declarations []ast.Decl

// get returns the field with the given name, which must exist.
func (decls declarations) get(name string) *ast.Field {
	return decls[slices.IndexFunc(decls, named(name))].(*ast.Field)
}

func (decls declarations) all(names ...string) (fields []ast.Decl) {
	for _, name := range names {
		fields = append(fields, decls.get(name))
	}
	return fields
}

func named(name string) func(ast.Decl) bool {
	return func(decl ast.Decl) bool {
		f, ok := decl.(*ast.Field)
		return ok && nameOf(f) == name
	}
}

// structIn returns the contents of the first struct literal in expr.
func structIn(expr ast.Expr) (decls declarations) {
	ast.Walk(expr, func(n ast.Node) bool {
		if literal, ok := n.(*ast.StructLit); ok && decls == nil {
			decls = literal.Elts
		}
		return decls == nil
	}, nil)
	return decls
}

func nameOf(f *ast.Field) string {
	name, _, _ := ast.LabelName(f.Label)
	return name
}

func field(name string, value ast.Expr) *ast.Field {
	return &ast.Field{Label: ast.NewIdent(name), Value: value}
}

// block makes a struct that is formatted with one declaration to a line.
func block(decls ...ast.Decl) *ast.StructLit {
	return &ast.StructLit{Lbrace: token.Blank.Pos(), Elts: decls}
}

// listOfLines makes a list that is formatted with one element to a line.
func listOfLines(elements []ast.Expr) *ast.ListLit {
	list := ast.NewList(elements...)
	for _, element := range elements {
		ast.SetRelPos(element, token.Newline)
		list.Rbrack = token.Newline.Pos()
	}
	return list
}

// snippet parses a constant expression. Users' text never goes through it.
func snippet(source string) ast.Expr {
	return must(parser.ParseExpr("", source, parser.Version(languageVersion)))
}
