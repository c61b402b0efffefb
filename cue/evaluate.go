package cue

import (
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"

	"github.com/topospread/topospread/internal/manifest"
)

// A verdict is what the schema makes of one set of parameters.
type verdict struct {
	value    cue.Value
	err      error
	rendered []byte
}

var (
	parameterPath   = cue.MakePath(cue.Str("parameter"))
	constraintsPath = cue.MakePath(cue.Str("constraints"))
)

// decide evaluates the parameters against the schema, and reports whether that ended in time.
func decide(parameter *manifest.Node, lenient bool) (v verdict, inTime bool) {
	s := compiled()
	entry := s.strict
	if lenient {
		entry = s.lenient
	}
	var values int
	// As a pattern, [_]: {...}, the input is not evaluated on its own first, but only once it meets the schema.
	input := ast.NewStruct(&ast.Field{Label: ast.NewList(ast.NewIdent("_")), Value: expression(parameter, &values)})
	evaluate := func() (v verdict) {
		// A context keeps what is built in it, so each input gets its own.
		v.value = entry.Unify(cuecontext.New().BuildExpr(input)).LookupPath(parameterPath)
		if v.err = v.value.Validate(cue.Concrete(true)); v.err == nil {
			v.rendered = s.constraints.appendJSON(nil, v.value.LookupPath(constraintsPath), parameter.Get("constraints"))
		}
		return v
	}
	// CUE takes time quadratic in the size of a struct. Ordinary input is spared the cost of a goroutine.
	if values > 1000 {
		return withinTimeLimit(evaluate)
	}
	return evaluate(), true
}

// expression converts a value to CUE syntax, and counts the values in it.
func expression(n *manifest.Node, count *int) ast.Expr {
	*count++
	switch {
	case n.IsUnset():
		return ast.NewNull()
	case n.Kind == manifest.Map:
		fields := make([]ast.Decl, len(n.Fields))
		for i, f := range n.Fields {
			// Quoted, a key such as _a or #a is data like any other.
			fields[i] = &ast.Field{Label: stringLiteral(f.Key.Text), Value: expression(f.Value, count)}
		}
		return &ast.StructLit{Elts: fields}
	case n.Kind == manifest.List:
		items := make([]ast.Expr, len(n.Items))
		for i, item := range n.Items {
			items[i] = expression(item, count)
		}
		return ast.NewList(items...)
	case n.Kind == manifest.String:
		return stringLiteral(n.Text)
	case n.Kind == manifest.Bool:
		return ast.NewBool(n.IsTrue())
	case n.Kind == manifest.Int:
		digits, negative := strings.CutPrefix(n.Integer().String(), "-")
		if negative {
			return &ast.UnaryExpr{Op: token.SUB, X: ast.NewLit(token.INT, digits)}
		}
		return ast.NewLit(token.INT, digits)
	case n.Kind == manifest.Float:
		return ast.NewLit(token.FLOAT, "0.5") // no field takes a float, and CUE cannot spell .inf
	}
	expr, err := parser.ParseExpr("", n.Text)
	// The schema may settle a scalar that was left open, but not choose between structs or lists.
	if err != nil || strings.ContainsAny(n.Text, "{[") {
		return &ast.BottomLit{}
	}
	return expr
}

// stringLiteral is a quicker ast.NewString: a JSON string is a CUE string.
func stringLiteral(text string) *ast.BasicLit {
	return ast.NewLit(token.STRING, string(manifest.AppendQuoted(make([]byte, 0, 64), text)))
}
