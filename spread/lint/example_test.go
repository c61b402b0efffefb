package lint_test

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/lint"
)

func ExampleCheck_catchASelectorThatMissesItsOwnPods() {
	deployment := &appsv1.Deployment{}
	deployment.Name = "web"
	deployment.Spec.Template.Labels = map[string]string{"app": "web"}
	if err := spread.New(spread.Across(spread.Zone).WithMatchLabels(map[string]string{"app": "sample"})).Apply(deployment); err != nil {
		fmt.Println(err)
	}

	findings, err := lint.Check([]runtime.Object{deployment}, lint.Options{})
	for _, f := range findings {
		fmt.Println(f.Object, f.Rule, f.Path, err)
	}
	// Output:
	// Deployment/web selector-mismatch spec.template.spec.topologySpreadConstraints[0].labelSelector <nil>
}

func ExampleRule_addATeamsOwnRule() {
	tight := lint.Rule{ID: "tight-skew", Severity: diag.Warning, Check: func(s *lint.Subject) (findings []lint.Finding) {
		for i, c := range s.Constraints {
			if c.MaxSkew > 2 {
				path := fmt.Sprintf("%s[%d].maxSkew", s.Path, i)
				findings = append(findings, lint.Finding{Diagnostic: diag.Diagnostic{Path: path, Message: "we allow at most 2"}})
			}
		}
		return findings
	}}
	list, _ := spread.New(spread.Across(spread.Zone).WithMaxSkew(5)).WithMatchLabels(map[string]string{"app": "web"}).Build()

	findings, err := lint.CheckList(list, lint.Options{Rules: append(lint.Rules(), tight)})
	fmt.Println(findings, err)
	// Output:
	// [warning: [0].maxSkew: we allow at most 2] <nil>
}
