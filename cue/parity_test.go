package cue

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/topospread/topospread/internal/decode"
	"github.com/topospread/topospread/internal/fixture"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/spread"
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
	v := cuecontext.New().CompileString(fmt.Sprintf("%s\ntemplate: parameter: %s\ncontext: name: \"web\"\n", definition, parameter))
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
		definitions[flavor] = [2][]byte{fixture.Must(Definition{Flavor: flavor}.CUE())(t), fixture.Must(Definition{Flavor: flavor, Strict: true}.CUE())(t)}
	}
	for _, row := range rows {
		label, want := string(row.Parameter), fixture.Patch(row.Trait.Constraints)
		expect(t, "lenient "+label, row.Trait.Accepted, want)(render(row.Parameter, Lenient()))
		expect(t, "default "+label, row.Flawless(), want)(render(row.Parameter))
		for flavor, definition := range definitions {
			expect(t, string(flavor)+" "+label, row.Trait.Accepted, want)(runTrait(definition[0], row.Parameter))
			expect(t, "strict "+string(flavor)+" "+label, row.APIServer.Accepted, want)(runTrait(definition[1], row.Parameter))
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
		expect(t, "lenient "+string(parameter), err == nil, want)(render(parameter, Lenient()))
	})
}

func TestRenderEqualsTheSchemaAsWritten(t *testing.T) {
	root := compileSchema(schemaSyntax())
	fixture.Check(t, 1000, func(t *rapid.T) {
		parameter := fixture.AnyParameter().Draw(t, "parameter")
		v := root.LookupPath(cue.ParsePath("#Template")).FillPath(parameterPath, cuecontext.New().CompileBytes(parameter))
		want, _ := v.LookupPath(cue.ParsePath("patch")).MarshalJSON()
		expect(t, string(parameter), v.Validate(cue.Concrete(true)) == nil, want)(render(parameter, Lenient()))

		v = root.LookupPath(cue.ParsePath("#Parameter")).Unify(cuecontext.New().CompileBytes(parameter))
		expect(t, string(parameter), v.Validate(cue.Concrete(true)) == nil, want)(render(parameter))
	})
}

func TestGoVerdictEqualsCUEVerdict(t *testing.T) {
	verdicts := map[bool]int{}
	fixture.Check(t, 3000, func(t *rapid.T) {
		src := fixture.AnyParameter().Draw(t, "parameter")
		parameter := fixture.Must(manifest.FromJSON(src))(t)
		faults := faultsIn(parameter)
		strict, _ := decide(parameter, false)
		if (strict.err == nil) != (len(faults) == 0) {
			t.Fatalf("%s\nCUE: %v\nGo: %v", src, strict.err, faults)
		}
		lenient, _ := decide(parameter, true)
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
		_, cueErr := render(fmt.Appendf(nil, `{"constraints":%s}`, fixture.Must(json.Marshal(list))(t)))
		if (goErr == nil) != (cueErr == nil) {
			t.Fatalf("Go: %v\nCUE: %v", goErr, cueErr)
		}
	})
}
