package cue

import (
	"bytes"
	"io/fs"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/format"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/traitcase"
	"github.com/topospread/topospread/schema"
	"github.com/topospread/topospread/spread"
)

func TestFlavors(t *testing.T) {
	for flavor, want := range map[Flavor][2]string{
		KubeVela: {
			`{"type":"trait","annotations":{},"labels":{"team":"no"},"description":"d","attributes":{"podDisruptive":true,
			"appliesToWorkloads":["deployments.apps","statefulsets.apps","daemonsets.apps","jobs.batch"]}}`,
			`{"apiVersion":"core.oam.dev/v1beta1","kind":"TraitDefinition","metadata":{"name":"topologyspreadconstraints","namespace":"vela-system",
			"labels":{"custom.definition.oam.dev/team":"no"},"annotations":{"definition.oam.dev/description":"d"}},"spec":{"podDisruptive":true,
			"appliesToWorkloads":["deployments.apps","statefulsets.apps","daemonsets.apps","jobs.batch"],"schematic":{"cue":{"template":""}}}}`,
		},
		Spectro: {
			`{"type":"trait","annotations":{},"labels":{"team":"no","definition.spectrocloud.com/category":"Scheduling"},"description":"d","attributes":{}}`,
			`{"apiVersion":"core.oam.dev/v1beta1","kind":"TraitDefinition","metadata":{"name":"topologyspreadconstraints","namespace":"vela-system",
			"labels":{"custom.definition.oam.dev/team":"no","definition.spectrocloud.com/category":"Scheduling"},
			"annotations":{"definition.oam.dev/description":"d"}},"spec":{"schematic":{"cue":{"template":""}}}}`,
		},
	} {
		d := Definition{Flavor: flavor, Description: "d", Labels: map[string]string{"team": "no"}}
		source := fixture.Must(d.CUE())(t)
		expect(t, "CUE", true, []byte(want[0]))(cuecontext.New().CompileBytes(source).LookupPath(cue.ParsePath(traitName)).MarshalJSON())
		if required := bytes.Contains(source, []byte("constraints!:")); required != (flavor == Spectro) {
			t.Errorf("%s: constraints is required: %v", flavor, required)
		}

		var object traitDefinition
		if err := yaml.UnmarshalStrict(fixture.Must(d.YAML())(t), &object); err != nil {
			t.Fatal(err)
		}
		body := object.Spec.Schematic.CUE.Template
		expect(t, "template", true, fixture.Must(render([]byte(goodJSON)))(t))(runTrait([]byte("template: {\n"+body+"}"), []byte(goodJSON)))
		object.Spec.Schematic.CUE.Template = ""
		expect(t, "YAML", true, []byte(want[1]))(yaml.YAMLToJSON(fixture.Must(yaml.Marshal(object))(t)))
		if n := strings.Count(body, "// +usage="); n != 14 {
			t.Errorf("%d fields have usage text, want all 14", n)
		}
	}
}

func TestPreset(t *testing.T) {
	defaults := spread.New(spread.Across("a").WithMatchLabelKeys("k"), spread.Across("b").WithMatchLabels(map[string]string{"app": "x"}))
	applied := fixture.Must(defaults.WithMatchLabels(map[string]string{"app.oam.dev/component": "web"}).Patch())(t)
	for _, d := range []Definition{{}, {Flavor: Spectro, Strict: true}, {Name: "context"}, {Name: "string"}} {
		d.Defaults = defaults
		source := fixture.Must(d.CUE())(t)
		expect(t, "no properties", true, applied)(runTrait(source, []byte("{}")))
		expect(t, "own constraints", true, fixture.Must(render([]byte(goodJSON)))(t))(runTrait(source, []byte(goodJSON)))
		expect(t, "opting out", true, fixture.Patch([]byte("[]")))(runTrait(source, []byte(`{"constraints":[]}`)))
		expect(t, "faulty constraints", false, nil)(runTrait(source, []byte(`{"constraints":[{"topologyKey":"a"}]}`)))
	}
}

func TestAPresetGivesWhatApplyGives(t *testing.T) {
	for _, d := range []Definition{{}, {Flavor: Spectro, Strict: true}} {
		for _, d.Defaults = range traitcase.Presets {
			source := fixture.Must(d.CUE())(t)
			for _, output := range traitcase.ComponentOutputs {
				got, err := runTraitOn(source, []byte("{}"), `{name: "web", output: `+output+`}`)
				want, applyErr := traitcase.PresetPatch(t, d.Defaults, output)
				expect(t, output, applyErr == nil, want)(got, err)
			}
		}
	}
}

func TestOnACronJob(t *testing.T) {
	const context = `{name: "web", output: {kind: "CronJob", spec: jobTemplate: spec: template: spec: {}}}`
	patch := string(fixture.Must(render([]byte(goodJSON)))(t))
	run := func(d Definition) ([]byte, error) {
		return runTraitOn(fixture.Must(d.CUE())(t), []byte(goodJSON), context)
	}

	expect(t, "as the original", true, []byte(patch))(run(Definition{}))
	expect(t, "a preset", true, []byte(`{"spec":{"jobTemplate":`+patch+`}}`))(run(Definition{Strict: true, Defaults: traitcase.Preset}))
	if _, err := run(Definition{Strict: true}); err == nil || !strings.Contains(err.Error(), "which a CronJob does not have") {
		t.Errorf("a strict trait: %v", err)
	}
}

func TestWhatVelaCannotTakeNeedsTheYAMLForm(t *testing.T) {
	for _, d := range []Definition{{Name: "import"}, {Name: "package"}, {Labels: map[string]string{"example.com/team": "a"}}} {
		if _, err := d.CUE(); err == nil || !strings.Contains(err.Error(), "-o yaml") {
			t.Errorf("%+v: %v", d, err)
		}
		fixture.Must(d.YAML())(t)
	}
	fixture.Must(Definition{Name: strings.Repeat("a", 63), Labels: map[string]string{"definition.oam.dev/ui-hidden": "true"}}.CUE())(t)
}

func TestStrictMessagesAreReadable(t *testing.T) {
	source := fixture.Must(Definition{Strict: true}.CUE())(t)
	for says, entry := range map[string]string{
		"maxSkew: must be from 1 to":         `maxSkew: 0`,
		"app: must be a label value":         `maxSkew: 1, labelSelector: matchLabels: app: "a b"`,
		"is not a label key":                 `maxSkew: 1, labelSelector: matchLabels: "a b": "c"`,
		"allowed only with whenUnsatisfiabl": `maxSkew: 1, minDomains: 2, whenUnsatisfiable: "ScheduleAnyway"`,
	} {
		_, err := runTrait(source, []byte(`constraints: [{topologyKey: "k", `+entry+`}]`))
		if err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestAStrictTraitRefusesWhatVetRefuses(t *testing.T) {
	for _, flavor := range []Flavor{KubeVela, Spectro} {
		source := fixture.Must(Definition{Flavor: flavor, Strict: true}.CUE())(t)
		expect(t, "no properties", false, nil)(runTrait(source, []byte("{}")))
		_, err := runTraitOn(source, []byte(goodJSON), `{name: "web", output: {kind: "Service", spec: selector: app: "web"}}`)
		if err == nil || !strings.Contains(err.Error(), "this Service has no spec.template") {
			t.Errorf("on a Service: %v", err)
		}
		fixture.Check(t, 300, func(t *rapid.T) {
			parameter := fixture.AnyParameter().Draw(t, "parameter")
			_, err := runTrait(source, parameter)
			if vetErr := Vet("p.json", parameter).Err(); (err == nil) != (vetErr == nil) {
				t.Fatalf("%s\nthe trait: %v\nvet: %v", parameter, err, vetErr)
			}
		})
	}
}

func TestUsersTextStaysText(t *testing.T) {
	for _, text := range fixture.AwkwardTexts {
		d := Definition{Description: text, Defaults: spread.New(spread.Across(text).WithMatchLabels(map[string]string{"a": "b"}))}
		source, want := fixture.Must(d.CUE())(t), fixture.Must(d.Defaults.Patch())(t)
		expect(t, text, true, want)(runTrait(source, []byte("{}")))

		var object traitDefinition
		if err := yaml.UnmarshalStrict(fixture.Must(d.YAML())(t), &object); err != nil {
			t.Fatal(err)
		}
		expect(t, text, true, want)(runTrait([]byte("template: {\n"+object.Spec.Schematic.CUE.Template+"}"), []byte("{}")))
		inCUE, _ := cuecontext.New().CompileString(string(source) + "context: _").LookupPath(cue.ParsePath(traitName + ".description")).String()
		if diff := cmp.Diff([]string{text, text}, []string{inCUE, object.Metadata.Annotations["definition.oam.dev/description"]}); diff != "" {
			t.Error(diff)
		}
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	for says, d := range map[string]Definition{
		"did you mean spectro?":  {Flavor: "Spectro"},
		"name:":                  {Name: "A b"},
		"reserves":               {Name: "template"},
		"namespace:":             {Namespace: "a.b"},
		"not a label key":        {Labels: map[string]string{"a b": "c"}},
		"not a label value":      {Labels: map[string]string{"a": "b c"}},
		"constraints[0].maxSkew": {Defaults: spread.New(spread.Across("k").WithMaxSkew(0))},
		"at most 63":             {Name: strings.Repeat("a", 64)},
	} {
		for _, generate := range []func() ([]byte, error){d.CUE, d.YAML} {
			if out, err := generate(); out != nil || err == nil || !strings.Contains(err.Error(), says) {
				t.Errorf("got %v, want %q", err, says)
			}
		}
	}
}

func TestSchemaHasEveryFileAndIsFormatted(t *testing.T) {
	for _, name := range fixture.Must(fs.Glob(schema.FS, "*"))(t) {
		source := fixture.Must(fs.ReadFile(schema.FS, name))(t)
		if diff := cmp.Diff(string(fixture.Must(format.Source(source))(t)), string(source)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if _, body, _ := bytes.Cut(source, []byte("package schema\n")); !bytes.Contains(Schema(), body) {
			t.Errorf("Schema lacks %s", name)
		}
	}
}

func TestJSONSchemaReachesAnExpressionsFields(t *testing.T) {
	constraint := fixture.Decode[jsonSchema](t, JSONSchema()).Properties["constraints"].Items
	expression := constraint.Properties["labelSelector"].Properties["matchExpressions"].Items
	if expression.Type != "object" || expression.Properties["operator"].Default != "In" {
		t.Errorf("got %+v", expression)
	}
}
