package conformance

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/topospread/topospread/cue"
	"github.com/topospread/topospread/internal/conformance/program"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/manual"
	"github.com/topospread/topospread/internal/testkit/traitcase"
	"github.com/topospread/topospread/spread"
)

// kubeVelasCUE is the version of CUE that KubeVela is built with.
const kubeVelasCUE = "cue-v0.14.1"

func samePatch(t *testing.T, label string, accepted bool, want, got []byte, err error) {
	t.Helper()
	if (err == nil) != accepted {
		t.Errorf("%s: accepted should be %v; the error is %v", label, accepted, err)
	} else if accepted {
		if diff := cmp.Diff(fixture.Canonical(t, want), fixture.Canonical(t, got)); diff != "" {
			t.Errorf("%s: %s", label, diff)
		}
	}
}

// underKubeVela evaluates a definition's template as KubeVela does, and returns its patch.
func underKubeVela(t *testing.T, dir string, d cue.Definition, parameter []byte) ([]byte, error) {
	return underKubeVelaOn(t, dir, d, parameter, `{name: "web"}`)
}

func underKubeVelaOn(t *testing.T, dir string, d cue.Definition, parameter []byte, context string) ([]byte, error) {
	var object struct {
		Spec struct {
			Schematic struct{ CUE struct{ Template string } }
		}
	}
	fixture.Must(0, yaml.Unmarshal(fixture.Must(d.YAML())(t), &object))(t)
	trait := fmt.Appendf(nil, "%s\nparameter: %s\ncontext: %s\n", object.Spec.Schematic.CUE.Template, parameter, context)
	program.WriteFile(t, dir, "trait.cue", trait)
	out, err := program.Try(t, dir, kubeVelasCUE, "export", "trait.cue")
	if err != nil {
		return nil, err
	}
	return fixture.Decode[struct{ Patch json.RawMessage }](t, out).Patch, nil
}

func TestDefinitionsUnderKubeVelasCUE(t *testing.T) {
	for _, d := range []cue.Definition{{}, {Strict: true}, {Flavor: cue.Spectro}, {Flavor: cue.Spectro, Strict: true}} {
		t.Run(fmt.Sprintf("flavor=%s,strict=%v", d.Flavor, d.Strict), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			for _, row := range fixture.TraitRows(t) {
				got, err := underKubeVela(t, dir, d, row.Parameter)
				accepted, want := row.Trait.Accepted, fixture.Patch(row.Trait.Constraints)
				if d.Strict {
					accepted, want = row.Flawless(), traitcase.StrictPatch(t, row)
				}
				samePatch(t, string(row.Parameter), accepted, want, got, err)
			}

			_, err := underKubeVelaOn(t, dir, d, []byte("constraints: []"), `output: kind: "CronJob"`)
			if d.Strict != (err != nil && strings.Contains(err.Error(), "which a CronJob does not have")) {
				t.Errorf("on a CronJob: %v", err)
			}

			d.Budget = true
			for _, d.Defaults = range traitcase.Presets {
				for _, output := range traitcase.ComponentOutputs {
					got, err := underKubeVelaOn(t, dir, d, []byte("{}"), `{name: "web", output: `+output+`}`)
					want, applyErr := traitcase.PresetPatch(t, d.Defaults, output)
					samePatch(t, output, applyErr == nil, want, got, err)
				}
			}

			// KubeVela checks a definition, and derives its OpenAPI, with a context that says nothing.
			definition := program.WriteFile(t, dir, "definition.cue", append(fixture.Must(d.CUE())(t), "context: _\n"...))
			program.Run(t, dir, kubeVelasCUE, "vet", "-c=false", definition)

			d.Defaults = spread.New(spread.Across(spread.Zone))
			got, err := underKubeVela(t, dir, d, []byte("{}"))
			want := fixture.Must(d.Defaults.WithMatchLabels(map[string]string{"app.oam.dev/component": "web"}).Patch())(t)
			samePatch(t, "preset", true, want, got, err)
			_, err = underKubeVela(t, dir, d, []byte(`constraints: [{maxSkew: 0, topologyKey: "k"}]`))
			if d.Strict != (err != nil && strings.Contains(err.Error(), "maxSkew: must be from 1 to")) {
				t.Errorf("maxSkew 0: %v", err)
			}
		})
	}
}

func TestStockCUEGivesOurVerdictAndPatch(t *testing.T) {
	for _, name := range []string{"cue", kubeVelasCUE} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			var inputs [][]byte
			for _, row := range fixture.TraitRows(t) {
				inputs = append(inputs, fixture.Must(yaml.JSONToYAML(row.Parameter))(t))
			}
			for bare := range strings.FieldsSeq("no y 007 08 1.20 1e3 0x1F 1_000 2001-01-01 null true 1e3x 123e4567") {
				inputs = append(inputs, []byte("constraints: [{maxSkew: 1, topologyKey: k, labelSelector: {matchLabels: {a: "+bare+"}}}]"))
			}
			for _, src := range append(inputs, []byte("other: 1")) {
				file := program.WriteFile(t, dir, "params.yaml", src)
				var want []byte
				patches, _, ours := cue.Render(file, src)
				if ours == nil {
					want = patches[0].JSON
				}
				if _, err := program.Try(t, root, name, "vet", "-c", "-d", "#Parameter", "./schema", file); (err == nil) != (ours == nil) {
					t.Errorf("%s\nstock: %v\nours: %v", src, err, ours)
				}
				got, err := program.Try(t, root, name, "export", "-d", "#Render", "-e", "patch", "./schema", file)
				samePatch(t, string(src), ours == nil, want, got, err)
			}
		})
	}
}

func TestAnotherCUEModuleDependsOnTheSchema(t *testing.T) {
	program.Require(t, "cue")
	registry := exec.CommandContext(t.Context(), "cue", "mod", "registry", "127.0.0.1:0")
	announcements := fixture.Must(registry.StdoutPipe())(t)
	fixture.Must(0, registry.Start())(t)
	t.Cleanup(func() { _ = registry.Wait() }) // it is killed as the test ends
	words := strings.Fields(fixture.Must(bufio.NewReader(announcements).ReadString('\n'))(t))
	t.Setenv("CUE_REGISTRY", words[len(words)-1]+"+insecure")
	cache := t.TempDir()
	t.Setenv("CUE_CACHE_DIR", cache)
	t.Cleanup(func() { _ = exec.Command("chmod", "-R", "u+w", cache).Run() }) // cue makes its cache read-only
	program.Run(t, filepath.Join(root, "schema"), "cue", "mod", "publish", release)

	for _, name := range []string{"cue", kubeVelasCUE} {
		dir := t.TempDir()
		program.Run(t, dir, name, "mod", "init", "example.com/platform")
		export := func(form, list string) ([]byte, error) {
			program.WriteFile(t, dir, "use.cue", fmt.Appendf(nil, "package platform\nimport %q\nlet given = {constraints: %s}\nused: %s\n",
				modulePath+"/schema", list, strings.Replace(form, "#", "schema.#", 1)))
			program.Run(t, dir, name, "mod", "tidy")
			return program.Try(t, dir, name, "export")
		}
		for _, form := range traitcase.InlineUses {
			if out := fixture.Must(export(form, `[{maxSkew: 1, topologyKey: "k"}]`))(t); !bytes.Contains(out, []byte("DoNotSchedule")) {
				t.Errorf("%s, %s: %s", name, form, out)
			}
			for says, list := range traitcase.CrossFieldFaults {
				if _, err := export(form, list); err == nil || !strings.Contains(err.Error(), says) {
					t.Errorf("%s, %s with %s: got %v, want %q", name, form, list, err, says)
				}
			}
		}
	}
}

func TestJSONSchemaHasEveryRuleOnOneField(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	location := filepath.Join(t.TempDir(), "schema.json")
	fixture.Must(0, compiler.AddResource(location, fixture.Must(jsonschema.UnmarshalJSON(bytes.NewReader(cue.JSONSchema())))(t)))(t)
	schema := fixture.Must(compiler.Compile(location))(t)
	for _, row := range fixture.TraitRows(t) {
		wantRefusal := false
		for _, d := range cue.Vet("p.json", row.Parameter) {
			comparesFields := false
			for _, mark := range []string{"has the same", "with ScheduleAnyway", "the operator", "also in the"} {
				comparesFields = comparesFields || strings.Contains(d.Message, mark)
			}
			wantRefusal = wantRefusal || d.Severity == "error" && !comparesFields
		}
		if err := schema.Validate(fixture.Must(jsonschema.UnmarshalJSON(bytes.NewReader(row.Parameter)))(t)); (err != nil) != wantRefusal {
			t.Errorf("%s: %v", row.Parameter, err)
		}
	}
}

func TestManualWithOutsidePrograms(t *testing.T) {
	manual.BuildCommand(t, root)
	for _, page := range manual.Pages(t, root) {
		if programs := page.OutsidePrograms(); len(programs) > 0 {
			t.Run(page.Name(), func(t *testing.T) {
				program.Require(t, programs...)
				page.CheckTranscripts(t)
			})
		}
	}
}
