package cue

import (
	_ "embed"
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

//go:embed kubevela.cue
var kubeVelaSource string

// template assembles the body of the trait from the declarations of the schema and of kubevela.cue.
func (d Definition) template() ([]ast.Decl, error) {
	schema := declarations(schemaSyntax(parser.ParseComments).Decls)
	kubeVela := declarations(must(parser.ParseFile("kubevela.cue", kubeVelaSource, parser.ParseComments)).Decls)
	preset, err := d.Defaults.Unresolved()
	if err != nil {
		return nil, err
	}
	patch := structIn(schema.get("#Template").Value).get("patch")
	body := []ast.Decl{d.parameterBlock(schema), schema.get("#LabelSelector"), patch, schema.get("_isRendered")}
	if d.Strict || d.isPreset() {
		body = append(body, kubeVela.get("_isCronJob"))
	}
	if d.isPreset() {
		// The schema's patch becomes a part of one that knows where the workload keeps its pods.
		patch.Label = ast.NewIdent("_rendered")
		readFromChosenList(patch)
		body = append(body, field("_preset", presetList(preset)))
		body = append(body, kubeVela.all("_chosen", "patch")...)
	}
	if slices.ContainsFunc(preset, func(c corev1.TopologySpreadConstraint) bool { return c.LabelSelector == nil }) {
		ownSelector := kubeVela.all(
			"_workloadSpec", "_podLabels", "_givenSelector", "_ownSelector", "_selectorFor", "checkedLabels")
		body = append(body, ownSelector...)
	}
	if d.Strict && !d.isPreset() {
		body = append(body, kubeVela.get("checkedKind"))
	}
	if d.Strict {
		list := nameOf(patch) + ".spec.template.spec.topologySpreadConstraints"
		body = append(body, field("checked", snippet("_kubernetes & {constraints: "+list+"}")))
		body = append(body, kubernetesRules()...)
	}
	for _, decl := range body[1:] {
		ast.SetRelPos(decl, token.NewSection)
	}
	return body, nil
}

func (d Definition) isPreset() bool { return len(d.Defaults.Spec().Constraints) > 0 }

// parameterBlock is a plain struct, because KubeVela turns it into OpenAPI and user docs.
func (d Definition) parameterBlock(schema declarations) *ast.Field {
	constraints := structIn(schema.get("#Parameter").Value).get("constraints")
	entry := schema.get("#TraitConstraint").Value
	ast.SetRelPos(entry, token.NoSpace)
	constraints.Value = ast.NewList(&ast.Ellipsis{Type: entry})
	switch {
	case d.isPreset():
		constraints.Constraint = token.OPTION
	case d.Flavor == KubeVela:
		constraints.Constraint = token.ILLEGAL
	}
	return field("parameter", block(constraints))
}

func presetList(constraints []corev1.TopologySpreadConstraint) ast.Expr {
	list := &ast.ListLit{Rbrack: token.Newline.Pos()}
	for _, c := range constraints {
		entry := presetEntry(c)
		ast.SetRelPos(entry, token.Newline)
		list.Elts = append(list.Elts, entry)
	}
	return list
}

func presetEntry(c corev1.TopologySpreadConstraint) ast.Expr {
	takesOwnSelector := c.LabelSelector == nil
	if takesOwnSelector {
		c.LabelSelector = &metav1.LabelSelector{}
	}
	fields := structIn(expression(must(manifest.FromValue(c))))
	for _, decl := range fields {
		if f, ok := decl.(*ast.Field); ok {
			f.Label = ast.NewIdent(nameOf(f))
		}
	}
	if takesOwnSelector {
		selector := "(_selectorFor & {keys: []}).selector"
		if len(c.MatchLabelKeys) > 0 {
			selector = "(_selectorFor & {keys: matchLabelKeys}).selector"
		}
		fields.get("labelSelector").Value = snippet(selector)
		ast.SetRelPos(fields.get("labelSelector").Value, token.Blank)
	}
	return block(fields...)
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
