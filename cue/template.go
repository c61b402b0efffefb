package cue

import (
	"fmt"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/ast/astutil"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/manifest"
)

// componentLabel is on every pod that KubeVela creates, with the component's name.
const componentLabel = "app.oam.dev/component"

// template assembles the body of the trait from the declarations of the schema.
func (d Definition) template() ([]ast.Decl, error) {
	schema := declarations(schemaSyntax(parser.ParseComments).Decls)
	preset, err := d.preset()
	if err != nil {
		return nil, err
	}

	// KubeVela turns this block into OpenAPI and user docs, so it stays a plain struct.
	constraints := structIn(schema.get("#Parameter").Value).get("constraints")
	entry := schema.get("#TraitConstraint").Value
	ast.SetRelPos(entry, token.NoSpace)
	constraints.Value = ast.NewList(&ast.Ellipsis{Type: entry})
	switch {
	case preset != nil:
		constraints.Constraint = token.OPTION
	case d.Flavor == KubeVela:
		constraints.Constraint = token.ILLEGAL
	}

	patch := structIn(schema.get("#Template").Value).get("patch")
	body := []ast.Decl{field("parameter", block(constraints)), schema.get("#LabelSelector"), patch, schema.get("_isRendered")}
	if preset != nil {
		readFromChosenList(patch)
		body = append(body, field("_preset", preset), field("_chosen", snippet(
			// Comparing with _|_ would also take faulty constraints for absent ones.
			`[for name, given in parameter if name == "constraints" {given}, _preset][0]`)))
	}
	if d.Strict {
		body = append(body, field("checked", snippet(`_kubernetes & {constraints: patch.spec.template.spec.topologySpreadConstraints}`)))
		body = append(body, kubernetesRules()...)
	}
	for _, decl := range body[1:] {
		ast.SetRelPos(decl, token.NewSection)
	}
	return body, nil
}

// preset returns the default constraints as syntax, or nil if there are none.
func (d Definition) preset() (ast.Expr, error) {
	constraints, err := d.Defaults.Unresolved()
	if err != nil || len(constraints) == 0 {
		return nil, err
	}
	list := &ast.ListLit{Rbrack: token.Newline.Pos()}
	for i, c := range constraints {
		if c.LabelSelector == nil && slices.Contains(c.MatchLabelKeys, componentLabel) {
			return nil, fmt.Errorf("constraints[%d].matchLabelKeys: %s is in the selector that the preset adds; remove it", i, componentLabel)
		}
		entry, err := presetEntry(c)
		if err != nil {
			return nil, err
		}
		ast.SetRelPos(entry, token.Newline)
		list.Elts = append(list.Elts, entry)
	}
	return list, nil
}

func presetEntry(c corev1.TopologySpreadConstraint) (ast.Expr, error) {
	ownPods := c.LabelSelector == nil
	if ownPods {
		c.LabelSelector = &metav1.LabelSelector{}
	}
	n, err := manifest.FromValue(c)
	if err != nil {
		return nil, err
	}
	entry := expression(n, new(0))
	fields := structIn(entry)
	for _, decl := range fields {
		if f, ok := decl.(*ast.Field); ok {
			f.Label = ast.NewIdent(nameOf(f))
		}
	}
	if ownPods {
		fields.get("labelSelector").Value = ast.NewStruct(field("matchLabels", ast.NewStruct(
			&ast.Field{Label: ast.NewString(componentLabel), Value: ast.NewSel(ast.NewIdent("context"), "name")})))
	}
	return block(fields...), nil
}

func readFromChosenList(patch *ast.Field) {
	astutil.Apply(patch, func(c astutil.Cursor) bool {
		if selector, ok := c.Node().(*ast.SelectorExpr); ok && isIdent(selector.X, "parameter") {
			c.Replace(ast.NewIdent("_chosen"))
		}
		return true
	}, nil)
}

// kubernetesRules returns the schema's rules with each @error("...") turned into "| error(...)".
// The schema itself does without: the disjunction slows every check and loses the position in the user's file.
func kubernetesRules() []ast.Decl {
	decls := schemaFile("kubernetes.cue", parser.ParseComments).Decls[1:]
	for _, decl := range decls {
		f, ok := decl.(*ast.Field)
		if !ok {
			continue
		}
		ast.SetComments(f, nil)
		for _, attribute := range f.Attrs {
			f.Value = ast.NewBinExpr(token.OR, f.Value, snippet(strings.TrimPrefix(attribute.Text, "@")))
		}
		f.Attrs = nil
	}
	return decls
}
