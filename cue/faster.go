package cue

import (
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/format"
	"cuelang.org/go/cue/token"
)

// faster returns an expression that means the same as the schema's definition
// name, and that CUE evaluates in about three quarters of the time. The schema
// is written for its readers, and CUE would pay on every call for each of its
// layers, references and optional fields. A property test holds the two equal.
func (schema declarations) faster(name string) ast.Expr {
	flat := schema.flatten(ast.NewIdent(name))
	ast.Walk(flat, nil, func(n ast.Node) {
		// CUE evaluates a?: T even where a is absent, and ["a"]: T only where it is present.
		if f, ok := n.(*ast.Field); ok && f.Constraint == token.OPTION {
			f.Label, f.Constraint = ast.NewList(ast.NewString(nameOf(f))), token.ILLEGAL
		}
	})
	// Parsing it anew binds each reference to its new surroundings.
	return snippet(string(must(format.Node(flat))))
}

// flatten copies expr with the schema's names inlined and its conjunctions merged.
func (schema declarations) flatten(expr ast.Expr) ast.Expr {
	switch e := expr.(type) {
	case *ast.Ident:
		if slices.ContainsFunc(schema, named(e.Name)) {
			return schema.flatten(schema.get(e.Name).Value)
		}
	case *ast.BinaryExpr:
		if e.Op == token.AND {
			return unify(schema.flatten(e.X), schema.flatten(e.Y))
		}
	case *ast.ListLit:
		if element := elementOf(e); element != nil {
			return listOf(schema.flatten(element))
		}
	case *ast.StructLit:
		flat := &ast.StructLit{Elts: slices.Clone(e.Elts)}
		for i, decl := range e.Elts {
			if f, ok := decl.(*ast.Field); ok {
				flat.Elts[i] = &ast.Field{Label: f.Label, Constraint: f.Constraint, Value: schema.flatten(f.Value)}
			}
		}
		return flat
	}
	return expr
}

// unify writes x & y as one struct or list where both are literals. It may change x.
func unify(x, y ast.Expr) ast.Expr {
	if a, b := elementOf(x), elementOf(y); a != nil && b != nil {
		return listOf(unify(a, b))
	}
	into, isStruct := x.(*ast.StructLit)
	from, bothStructs := y.(*ast.StructLit)
	if !isStruct || !bothStructs {
		return ast.NewBinExpr(token.AND, x, y)
	}
	for _, decl := range from.Elts {
		if f, ok := decl.(*ast.Field); ok && nameOf(f) != "" && slices.ContainsFunc(into.Elts, named(nameOf(f))) {
			twin := declarations(into.Elts).get(nameOf(f))
			twin.Value = unify(twin.Value, f.Value)
		} else {
			into.Elts = append(into.Elts, decl)
		}
	}
	return into
}

// elementOf returns T for the list [...T], and otherwise nil.
func elementOf(expr ast.Expr) ast.Expr {
	if list, ok := expr.(*ast.ListLit); ok && len(list.Elts) == 1 {
		if rest, ok := list.Elts[0].(*ast.Ellipsis); ok {
			return rest.Type
		}
	}
	return nil
}

func listOf(element ast.Expr) ast.Expr { return ast.NewList(&ast.Ellipsis{Type: element}) }
