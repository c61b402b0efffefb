package cue

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/parser"
	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/traitcase"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/diag"
)

func render(parameter []byte, opts ...Option) ([]byte, error) {
	patches, _, err := Render("params.json", parameter, opts...)
	if err != nil {
		return nil, err
	}
	return patches[0].JSON, nil
}

// runTrait evaluates a definition in its CUE form as KubeVela does: all anew, with the parameter and the context appended.
func runTrait(definition, parameter []byte) ([]byte, error) {
	return runTraitOn(definition, parameter, `{name: "web"}`)
}

func runTraitOn(definition, parameter []byte, context string) ([]byte, error) {
	v := cuecontext.New().CompileString(fmt.Sprintf("%s\ntemplate: parameter: %s\ncontext: %s\n", definition, parameter, context))
	if err := v.Validate(); err != nil {
		return nil, err
	}
	return v.LookupPath(cue.ParsePath("template.patch")).MarshalJSON()
}

// expect checks a verdict and, for an accepted one, the patch.
func expect(t fixture.Failer, label string, accepted bool, want []byte) func(got []byte, err error) {
	return func(got []byte, err error) {
		t.Helper()
		if (err == nil) != accepted {
			t.Fatalf("%s: accepted should be %v; the error is %v", label, accepted, err)
		}
		if !accepted {
			return
		}
		if diff := cmp.Diff(fixture.Canonical(t, want), fixture.Canonical(t, got)); diff != "" {
			t.Fatalf("%s: %s", label, diff)
		}
	}
}

func TestRecordedRunsOfTheTrait(t *testing.T) {
	rows := fixture.TraitRows(t)
	if len(rows) != 442 {
		t.Fatalf("%d rows", len(rows))
	}
	definitions := map[Flavor][2][]byte{}
	for _, flavor := range []Flavor{KubeVela, Spectro} {
		lenient := fixture.Must(Definition{Flavor: flavor}.CUE())(t)
		strict := fixture.Must(Definition{Flavor: flavor, Strict: true}.CUE())(t)
		definitions[flavor] = [2][]byte{lenient, strict}
	}
	for _, row := range rows {
		label, want := string(row.Parameter), fixture.Patch(row.Trait.Constraints)
		expect(t, "lenient "+label, row.Trait.Accepted, want)(render(row.Parameter, Lenient()))
		expect(t, "default "+label, row.Flawless(), want)(render(row.Parameter))
		for flavor, definition := range definitions {
			expect(t, string(flavor)+" "+label, row.Trait.Accepted, want)(runTrait(definition[0], row.Parameter))
			expect(t, "strict "+string(flavor)+" "+label, row.Flawless(), traitcase.StrictPatch(t, row))(runTrait(definition[1], row.Parameter))
		}
	}
}

func TestBuilderEqualsCUE(t *testing.T) {
	fixture.Check(t, 300, func(t *rapid.T) {
		b := spread.From(fixture.ValidConstraints().Draw(t, "list")...)
		parameter, want := fixture.Must(b.Parameter())(t), fixture.Must(b.Patch())(t)
		expect(t, "JSON", true, want)(render(parameter))

		asYAML := fixture.Must(yaml.JSONToYAML(parameter))(t)
		for name, src := range map[string][]byte{"p.yaml": asYAML, "p.cue": parameter} {
			loaded, _, err := Load(name, src)
			if err != nil {
				t.Fatalf("%s: %v", src, err)
			}
			expect(t, name, true, want)(loaded.Patch())
		}
	})
}

func TestOursEqualsTheReferenceTrait(t *testing.T) {
	trait := fixture.Must(os.ReadFile(fixture.External(t, "reference/spectro-trait.cue")))(t)
	fixture.Check(t, 300, func(t *rapid.T) {
		b := spread.From(fixture.ValidConstraints().Draw(t, "list")...)
		expect(t, "builder", true, fixture.Must(b.Patch())(t))(runTrait(trait, fixture.Must(b.Parameter())(t)))

		parameter := fixture.AnyParameter().Draw(t, "parameter")
		want, err := runTrait(trait, parameter)
		// The original's text requires the list, which CUE enforces only from v0.16.
		hasList := fixture.Must(manifest.FromJSON(parameter))(t).Get("constraints") != nil
		expect(t, "lenient "+string(parameter), err == nil && hasList, want)(render(parameter, Lenient()))
	})
}

func TestRenderIsWhatTheTemplateSays(t *testing.T) {
	defer func(original templatePool) { compiled = original }(compiled)
	changed := strings.NewReplacer(
		"patch: spec: template: spec:", "patch: spec: jobTemplate: spec:",
		"{(name): value}", `if name != "whenUnsatisfiable" {(name): value}`+"\ndoubled: constraint.maxSkew * 2",
	).Replace(string(Schema()))
	compiled = newTemplatePool(func() *ast.File { return fixture.Must(parser.ParseFile("", changed))(t) })

	const want = `{"spec":{"jobTemplate":{"spec":{"topologySpreadConstraints":[
		{"doubled":2,"maxSkew":1,"topologyKey":"zone","labelSelector":{"matchLabels":{"app":"web"}}}]}}}}`
	expect(t, "default", true, []byte(want))(render([]byte(goodJSON)))
	expect(t, "lenient", true, []byte(want))(render([]byte(goodJSON), Lenient()))
}

// withoutEmpties drops the empty lists and maps inside constraints, as a Go type's omitempty does. The trait keeps them.
func withoutEmpties(n *manifest.Node) *manifest.Node {
	n.Fields = slices.DeleteFunc(n.Fields, func(f manifest.Field) bool {
		withoutEmpties(f.Value)
		mayGo := slices.Contains([]string{"matchLabels", "matchExpressions", "values", "matchLabelKeys"}, f.Key.Text)
		return mayGo && f.Value.Kind != manifest.String && len(f.Value.Fields)+len(f.Value.Items) == 0
	})
	for _, item := range n.Items {
		withoutEmpties(item)
	}
	return n
}

func TestSpecEqualsTheSchemaAndTheTrait(t *testing.T) {
	t.Run("our definition", func(t *testing.T) { testSpecAgainst(t, fixture.Must(Definition{Flavor: Spectro}.CUE())(t)) })
	t.Run("the original", func(t *testing.T) {
		testSpecAgainst(t, fixture.Must(os.ReadFile(fixture.External(t, "reference/spectro-trait.cue")))(t))
	})
}

func testSpecAgainst(t *testing.T, trait []byte) {
	verdicts := map[bool]int{}
	fixture.Check(t, 1500, func(t *rapid.T) {
		parameter := fixture.AnyParameter().Draw(t, "parameter")
		vetErr := Vet("p.json", parameter).Err()
		var b spread.Builder
		if err := json.Unmarshal(parameter, &b); err != nil {
			if vetErr == nil {
				t.Fatalf("vet accepts %s, which a Builder refuses: %v", parameter, err)
			}
			return
		}
		// A Go value cannot tell null or "" from an absent field, so the verdict is on what the Spec holds.
		spec := fixture.Decode[spread.Spec](t, parameter)
		errs := spec.Validate(nil)
		held := fixture.Must(json.Marshal(spec))(t)
		if err := Vet("p.json", held).Err(); (err == nil && !warnsOfNegativeSelector(held)) != (len(errs) == 0) || vetErr == nil && err != nil {
			t.Fatalf("%s\nvet: %v\nValidate: %v", parameter, err, errs)
		}
		verdicts[len(errs) == 0]++
		if vetErr != nil {
			return
		}
		rendered := fixture.Must(render(parameter))(t)
		expect(t, "the trait on "+string(parameter), true, rendered)(runTrait(trait, parameter))
		// Where a Spec leaves the selector to the workload, the trait writes {}.
		want := withoutEmpties(fixture.Must(manifest.FromJSON(rendered))(t)).AppendJSON(nil)
		expect(t, string(parameter), !warnsOfNegativeSelector(parameter), want)(spec.Builder().WithLabelSelector(&metav1.LabelSelector{}).Patch())
	})
	if min(verdicts[true], verdicts[false]) < 150 {
		t.Errorf("the generator is lopsided: %v", verdicts)
	}
}

func TestRenderWritesFieldsInTheAPIsOrder(t *testing.T) {
	const want = `[{"maxSkew":1,"topologyKey":"<é>","whenUnsatisfiable":"DoNotSchedule","labelSelector":{` +
		`"matchLabels":{"a":"1","key":"2","maxSkew":"3"},"matchExpressions":[{"key":"k","operator":"In","values":["v"]}]},` +
		`"minDomains":2,"nodeAffinityPolicy":"Honor","nodeTaintsPolicy":"Ignore","matchLabelKeys":[]}]`
	got := fixture.Must(render([]byte(`{"constraints":[{"matchLabelKeys":[],"nodeTaintsPolicy":"Ignore","nodeAffinityPolicy":"Honor",
		"minDomains":2,"labelSelector":{"matchExpressions":[{"values":["v"],"key":"k"}],"matchLabels":{"maxSkew":"3","key":"2","a":"1"}},
		"topologyKey":"<é>","maxSkew":1}]}`)))(t)
	if diff := cmp.Diff(string(fixture.Patch([]byte(want))), string(got)); diff != "" {
		t.Error(diff)
	}
}

func TestTheRulesHoldInline(t *testing.T) {
	for says, list := range traitcase.CrossFieldFaults {
		for _, form := range traitcase.InlineUses {
			source := fmt.Sprintf("%s\nlet given = {constraints: %s}\nused: %s", Schema(), list, form)
			err := cuecontext.New().CompileString(source).LookupPath(cue.ParsePath("used")).Validate(cue.Concrete(true))
			if !strings.Contains(fmt.Sprint(err), says) {
				t.Errorf("%s with %s: got %v, want %q", form, list, err, says)
			}
		}
	}
}

func TestGoVerdictEqualsCUEVerdict(t *testing.T) {
	verdicts := map[bool]int{}
	schema := compiled.borrow()
	fixture.Check(t, 3000, func(t *rapid.T) {
		src := fixture.AnyParameter().Draw(t, "parameter")
		parameter := fixture.Must(manifest.FromJSON(src))(t)
		faults := faultsIn(parameter)
		strict := schema.decide(parameter, false)
		if (strict.err == nil) != (len(faults) == 0) {
			t.Fatalf("%s\nCUE: %v\nGo: %v", src, strict.err, faults)
		}
		lenient := schema.decide(parameter, true)
		if (lenient.err != nil) != slices.ContainsFunc(faults, func(f decode.Fault) bool { return f.Class == decode.Shape }) {
			t.Fatalf("%s\nlenient CUE: %v\nGo: %v", src, lenient.err, faults)
		}
		verdicts[strict.err == nil]++
	})
	if min(verdicts[true], verdicts[false]) < 300 {
		t.Errorf("the generator is lopsided: %v", verdicts)
	}
}

func TestBuildVerdictEqualsCUEVerdict(t *testing.T) {
	fixture.Check(t, 1000, func(t *rapid.T) {
		list := fixture.AnyConstraints().Draw(t, "list")
		_, goErr := spread.From(list...).Unresolved()
		parameter := fmt.Appendf(nil, `{"constraints":%s}`, fixture.Must(json.Marshal(list))(t))
		_, cueErr := render(parameter)
		if (goErr == nil) != (cueErr == nil && !warnsOfNegativeSelector(parameter)) {
			t.Fatalf("Go: %v\nCUE: %v", goErr, cueErr)
		}
	})
}

// warnsOfNegativeSelector is the one warning of vet that the builder makes an error.
func warnsOfNegativeSelector(parameter []byte) bool {
	return slices.ContainsFunc(Vet("p.json", parameter), func(d diag.Diagnostic) bool { return d.Rule == rule.SelectorNegative })
}
