package cue

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/parser"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/traitcase"
	"github.com/topospread/topospread/spread"
)

// importer returns a function that exports an expression, as a module would that imports the schema.
func importer(t *testing.T) func(expression string) ([]byte, error) {
	context := cuecontext.New()
	scope := context.CompileBytes(Schema())
	fixture.Must(0, scope.Err())(t)
	return func(expression string) ([]byte, error) {
		v := context.CompileString(expression, cue.Scope(scope))
		if err := v.Validate(cue.Concrete(true)); err != nil {
			return nil, err
		}
		return v.MarshalJSON()
	}
}

func TestThePresetsAreTheSameInGoAndCUE(t *testing.T) {
	export := importer(t)
	selector := &metav1.LabelSelector{
		MatchLabels:      map[string]string{"app": "web"},
		MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "tier", Operator: spread.Exists}},
	}
	selectorJSON := fixture.Must(json.Marshal(selector))(t)
	for name, preset := range map[string]spread.Builder{"#RequireZones": spread.RequireZones(), "#PreferZones": spread.PreferZones()} {
		for _, kind := range append(workload.KindNames(), workload.RolloutKind, "CloneSet", "") {
			want := fixture.Must(json.Marshal(fixture.Must(preset.ForKind(kind).WithLabelSelector(selector).Build())(t)))(t)
			kindField := fmt.Sprintf("kind: %q, ", kind)
			if kind == "" {
				kindField = ""
			}
			use := fmt.Sprintf("(%s & {%sselector: %s}).constraints", name, kindField, selectorJSON)
			expect(t, use, true, want)(export(use))
		}
	}

	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "web", Namespace: "shop"}}
	deployment.Spec.Selector = selector
	use := fmt.Sprintf(`#Budget & {metadata: {name: "web", namespace: "shop"}, spec: selector: %s}`, selectorJSON)
	expect(t, use, true, traitcase.BudgetJSON(t, deployment))(export(use))
}

func TestABareListIsChecked(t *testing.T) {
	export := importer(t)
	const withDefaults = `{"maxSkew":1,"topologyKey":"zone","whenUnsatisfiable":"DoNotSchedule","labelSelector":{}}`
	expect(t, "a list", true, []byte("["+withDefaults+"]"))(export(`#Constraints & [{maxSkew: 1, topologyKey: "zone"}]`))
	expect(t, "an entry", true, []byte(withDefaults))(export(`#Constraint & {maxSkew: 1, topologyKey: "zone"}`))

	for _, row := range fixture.TraitRows(t) {
		list := fixture.Decode[struct{ Constraints json.RawMessage }](t, row.Parameter).Constraints
		if list == nil {
			continue
		}
		vetErr := Vet("p.json", []byte(`{"constraints":`+string(list)+`}`)).Err()
		if strings.Contains(fmt.Sprint(vetErr), "has the same") {
			continue // a repeated pair, which the next test is about
		}
		if _, err := export("#Constraints & " + string(list)); (err == nil) != (vetErr == nil) {
			t.Errorf("%s\n#Constraints: %v\nvet: %v", list, err, vetErr)
		}
	}
}

func TestWithSelectorFillsInAndChecks(t *testing.T) {
	export := importer(t)
	fill := func(input, selector string) ([]byte, error) {
		return export("(#WithSelector & {input: " + input + ", " + selector + "}).constraints")
	}
	deployment := &appsv1.Deployment{}
	deployment.Spec.Template.Labels = map[string]string{"app": "api", "version": "1"}
	fixture.Must(0, traitcase.Preset.Apply(deployment))(t)
	want := fixture.Must(json.Marshal(deployment.Spec.Template.Spec.TopologySpreadConstraints))(t)
	input := string(fixture.Must(json.Marshal(traitcase.Preset.Constraints()))(t))
	const selector = `selector: matchLabels: {app: "api", version: "1"}`
	expect(t, "as Apply", true, want)(fill(input, selector))
	expect(t, "from a checked list", true, want)(fill("#Constraints & "+input, selector))

	for says, list := range traitcase.CrossFieldFaults {
		if _, err := fill(list, selector); err == nil {
			t.Errorf("%s is accepted, although %s", list, says)
		}
	}
	for _, bad := range []string{"", "selector: {}", "selector: matchLabels: {}", `selector: app: "api"`} {
		if out, err := fill(input, bad); err == nil {
			t.Errorf("with %q: %s", bad, out)
		}
		if out, err := export("(#RequireZones & {" + bad + "}).constraints"); err == nil {
			t.Errorf("the preset with %q: %s", bad, out)
		}
	}
}

func TestTheSchemaIsParsedInItsModulesVersion(t *testing.T) {
	module := fixture.Must(os.ReadFile("../schema/cue.mod/module.cue"))(t)
	if !strings.Contains(string(module), `language: version: "`+languageVersion+`"`) {
		t.Errorf("schema/cue.mod does not name %s", languageVersion)
	}
	// CUE refuses an experiment in a version that is older than it, and says which version it parsed with.
	defer func() {
		if refusal := fmt.Sprint(recover()); !strings.Contains(refusal, "explicitopen") {
			t.Errorf("a file that needs v0.15 was parsed: %s", refusal)
		}
	}()
	parseEmbedded("newer.cue", []byte("@experiment(explicitopen)\na: 1"), parser.ParseComments)
}
