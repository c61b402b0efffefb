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
	// value is the parameters with their defaults, and err says why they are refused.
	value cue.Value
	err   error
	// patch is what the template renders from parameters that are accepted.
	patch []byte
}

var (
	parameterPath = cue.MakePath(cue.Str("parameter"))
	patchPath     = cue.MakePath(cue.Str("patch"))
)

// decide evaluates the template with the parameters.
func (t templates) decide(parameter *manifest.Node, lenient bool) verdict {
	template := t.strict
	if lenient {
		template = t.lenient
	}
	// As a pattern, ["parameter"]: {...}, the input is not evaluated on its own first, but only
	// once it meets the schema.
	input := ast.NewStruct(&ast.Field{Label: ast.NewList(ast.NewString("parameter")), Value: expression(parameter)})
	// A context keeps what is built in it, so each input gets its own.
	filled := template().Unify(cuecontext.New().BuildExpr(input))
	v := verdict{value: filled.LookupPath(parameterPath)}
	v.err = v.value.Validate(cue.Concrete(true))
	if v.err != nil {
		return v
	}
	v.patch, v.err = filled.LookupPath(patchPath).MarshalJSON()
	if v.err == nil {
		v.patch = inAPIOrder(v.patch)
	}
	return v
}

// expression converts a value to CUE syntax.
func expression(n *manifest.Node) ast.Expr {
	switch {
	case n.IsUnset():
		return ast.NewNull()
	case n.Kind == manifest.Map:
		fields := make([]ast.Decl, len(n.Fields))
		for i, f := range n.Fields {
			// Quoted, a key such as _a or #a is data like any other.
			fields[i] = &ast.Field{Label: stringLiteral(f.Key.Text), Value: expression(f.Value)}
		}
		return &ast.StructLit{Elts: fields}
	case n.Kind == manifest.List:
		items := make([]ast.Expr, len(n.Items))
		for i, item := range n.Items {
			items[i] = expression(item)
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
	expr, err := parser.ParseExpr("", n.Text, parser.Version(languageVersion))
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
