package cue

import (
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
	corev1 "k8s.io/api/core/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
)

// presetByKind returns the expression that gives the defaults for the workload's kind, as spread.Builder.Apply would.
func (d Definition) presetByKind() (ast.Expr, error) {
	if !d.hasDefaults() {
		return ast.NewList(), nil
	}
	usual, err := d.Defaults.ForKind(workload.Job.Name).Unresolved() // no kind without a rule of its own differs
	if err != nil {
		return nil, err
	}
	var choices []ast.Expr
	for _, kind := range append(workload.KindNames(), workload.RolloutKind) {
		own, err := d.Defaults.ForKind(kind).Unresolved()
		if err != nil {
			return nil, err
		}
		if !apiequality.Semantic.DeepEqual(own, usual) {
			isKind := ast.NewBinExpr(token.EQL, ast.NewIdent("_kind"), ast.NewString(kind))
			clauses := []ast.Clause{&ast.IfClause{Condition: isKind}}
			value := block(&ast.EmbedDecl{Expr: constraintList(own)})
			choices = append(choices, &ast.Comprehension{Clauses: clauses, Value: value})
		}
	}
	if len(choices) == 0 {
		return constraintList(usual), nil
	}
	return &ast.IndexExpr{X: listOfLines(append(choices, constraintList(usual))), Index: snippet("0")}, nil
}

func constraintList(constraints []corev1.TopologySpreadConstraint) ast.Expr {
	var entries []ast.Expr
	for _, c := range constraints {
		entries = append(entries, structOf(must(manifest.FromValue(c))))
	}
	return listOfLines(entries)
}

// structOf converts an API type's fields, whose names need no quotes.
func structOf(fields *manifest.Node) *ast.StructLit {
	decls := structIn(expression(fields))
	for _, decl := range decls {
		f := decl.(*ast.Field)
		f.Label = ast.NewIdent(nameOf(f))
		ast.SetRelPos(f, token.Newline)
	}
	return block(decls...)
}

// budgetOutput returns the declarations with which a trait outputs what spread.Budget returns.
func budgetOutput(parts declarations) []ast.Decl {
	kinds := block()
	for _, kind := range workload.BudgetKinds {
		kinds.Elts = append(kinds.Elts, field(kind, ast.NewBool(true)))
	}
	budget := must(manifest.FromValue(workload.NewBudget("", "", nil)))
	return []ast.Decl{
		parts.get("outputs"),
		field("_takesBudget", kinds),
		field("_budget", structOf(budget.Only("apiVersion", "kind", "spec"))),
	}
}

// defaultDescription says what the trait does, for vela show and a platform's catalog.
func (d Definition) defaultDescription() string {
	const general = "Spread the pods of a workload with a spec.template over zones, nodes or any other node label."
	sentences := []string{general}
	if d.isPreset() {
		sentences = []string{"Spread the pods of a workload. Without properties, " + d.presetInWords() + "."}
	}
	if d.Budget {
		sentences = append(sentences,
			"A workload with replicas also gets a PodDisruptionBudget that lets one pod go at a time.")
	}
	return strings.Join(sentences, " ")
}

// presetInWords says on one line what the defaults are.
func (d Definition) presetInWords() string {
	var entries []string
	for _, c := range d.Defaults.Constraints() {
		entries = append(entries, c.String())
	}
	forDeployment := d.Defaults.ForKind(workload.Deployment.Name)
	differs := func(kind string) bool { return !d.Defaults.ForKind(kind).Equal(forDeployment) }
	if slices.ContainsFunc(workload.KindNames(), differs) {
		return "a Deployment is spread over " + strings.Join(entries, " and ") + "; other kinds get what fits them"
	}
	return "the pods are spread over " + strings.Join(entries, " and ")
}
