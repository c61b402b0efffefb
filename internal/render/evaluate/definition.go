package evaluate

import (
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/format"
	"cuelang.org/go/cue/parser"
)

// A DefinitionFile is a definition in the form that vela def apply takes.
type DefinitionFile struct {
	// Type is "trait", "component" or another that KubeVela has.
	Name, Type string
	// Template is as it would stand in the cluster's object: the imports, then the body.
	Template string
	// TrueAttributes names the attributes that are set to true, such as podDisruptive.
	TrueAttributes []string
}

// ParseDefinition reads a definition from its syntax, without evaluating it. ok is false for any other file.
func ParseDefinition(text []byte) (d DefinitionFile, ok bool) {
	syntax, err := parser.ParseFile(inputName, text, parser.ParseComments)
	if err != nil {
		return d, false
	}
	var imports, body []ast.Decl
	for _, decl := range syntax.Decls {
		name, contents := structField(decl)
		if _, isImport := decl.(*ast.ImportDecl); isImport {
			imports = append(imports, decl)
		} else if name == "template" {
			body = append(body, contents...)
		} else if kind := stringField(contents, "type"); kind != "" {
			d.Name, d.Type, d.TrueAttributes = name, kind, trueAttributes(contents)
		}
	}
	template, err := format.Node(&ast.File{Decls: append(imports, body...)})
	d.Template = string(template)
	return d, err == nil && d.Name != "" && len(body) > 0
}

func structField(decl ast.Decl) (name string, contents []ast.Decl) {
	field, isField := decl.(*ast.Field)
	if !isField {
		return "", nil
	}
	name, _, _ = ast.LabelName(field.Label)
	if literal, isStruct := field.Value.(*ast.StructLit); isStruct {
		contents = literal.Elts
	}
	return name, contents
}

func trueAttributes(header []ast.Decl) (names []string) {
	for _, decl := range header {
		name, attributes := structField(decl)
		if name != "attributes" {
			continue
		}
		for _, attribute := range attributes {
			if field, isField := attribute.(*ast.Field); isField && stringIn(field.Value) == "true" {
				name, _ := structField(field)
				names = append(names, name)
			}
		}
	}
	return names
}

func stringField(decls []ast.Decl, wanted string) string {
	for _, decl := range decls {
		if name, _ := structField(decl); name == wanted {
			return stringIn(decl.(*ast.Field).Value)
		}
	}
	return ""
}

func stringIn(expr ast.Expr) string {
	if literal, isLiteral := expr.(*ast.BasicLit); isLiteral {
		return strings.Trim(literal.Value, `"`)
	}
	return ""
}

// Reads returns the names of the fields that a template selects. For context.output.spec.replicas, ofContext has
// output, and others has spec and replicas. The fields of parameter are left out.
// A string in a comparison, as in k == "env", counts too, since that is how a loop over fields picks one.
func Reads(template string) (ofContext, others map[string]bool) {
	ofContext, others = map[string]bool{}, map[string]bool{}
	syntax, err := parser.ParseFile(inputName, template)
	if err != nil {
		return ofContext, others
	}
	ast.Walk(syntax, nil, func(n ast.Node) {
		if comparison, isBinary := n.(*ast.BinaryExpr); isBinary {
			others[stringIn(comparison.X)], others[stringIn(comparison.Y)] = true, true
		}
		from, name := selection(n)
		if ident, isIdent := from.(*ast.Ident); isIdent && ident.Name == "context" {
			ofContext[name] = true
		} else if from != nil && rootOf(from) != "parameter" {
			others[name] = true
		}
	})
	return ofContext, others
}

// selection takes apart the expressions from.name and from["name"]. For any other, from is nil.
func selection(n ast.Node) (from ast.Expr, name string) {
	switch n := n.(type) {
	case *ast.SelectorExpr:
		name, _, _ = ast.LabelName(n.Sel)
		return n.X, name
	case *ast.IndexExpr:
		return n.X, stringIn(n.Index)
	}
	return nil, ""
}

func rootOf(expr ast.Expr) string {
	if ident, isIdent := expr.(*ast.Ident); isIdent {
		return ident.Name
	}
	if from, _ := selection(expr); from != nil {
		return rootOf(from)
	}
	return ""
}
