package cue

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/traitcase"
	"github.com/topospread/topospread/spread"
)

func outputsOf(definition []byte, output string) ([]byte, error) {
	const format = "%s\ntemplate: parameter: constraints: []\ncontext: {name: \"web\", output: %s}\n"
	v := cuecontext.New().CompileString(fmt.Sprintf(format, definition, output))
	if err := v.Validate(); err != nil {
		return nil, err
	}
	return v.LookupPath(cue.ParsePath("template.outputs")).MarshalJSON()
}

func TestATraitOutputsWhatBudgetReturns(t *testing.T) {
	named := strings.Replace(traitcase.ComponentOutputs[0], "{", `{"metadata": {"name": "own", "namespace": "shop"}, `, 1)
	unlabelled := `{"apiVersion": "apps/v1", "kind": "Deployment", "spec": {"template": {"spec": {}}}}`
	for _, d := range []Definition{{Budget: true}, {Budget: true, Strict: true, Defaults: spread.RequireZones()}} {
		source := fixture.Must(d.CUE())(t)
		budgets := 0
		for _, output := range append([]string{named, unlabelled}, traitcase.ComponentOutputs...) {
			u := &unstructured.Unstructured{}
			fixture.Must(0, json.Unmarshal([]byte(output), u))(t)
			if u.GetName() == "" {
				u.SetName("web")
			}
			want := "{}"
			if _, err := spread.Budget(u); err == nil {
				want = `{"disruption-budget": ` + string(traitcase.BudgetJSON(t, u)) + "}"
				budgets++
			}
			expect(t, output, true, []byte(want))(outputsOf(source, output))
		}
		if budgets != 5 {
			t.Errorf("%d workloads got a budget, want the two Deployments, the StatefulSet, the ReplicationController and the Rollout", budgets)
		}
	}
}

func TestABudgetLeavesTheDropInsPatchAsItIs(t *testing.T) {
	plain, withBudget := fixture.Must(Definition{}.CUE())(t), fixture.Must(Definition{Budget: true}.CUE())(t)
	for _, parameter := range []string{"{}", goodJSON, `{"constraints": [{"maxSkew": 1, "topologyKey": "k"}]}`} {
		want := fixture.Must(runTrait(plain, []byte(parameter)))(t)
		expect(t, parameter, true, want)(runTrait(withBudget, []byte(parameter)))
	}
}
