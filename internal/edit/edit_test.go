package edit_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/edit"
	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/diag"
)

// web ends in its pod spec, so that a test can add to that.
const web = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: web}] # stays
`

const (
	overRacks = "      topologySpreadConstraints:\n      - {maxSkew: 1, topologyKey: rack, whenUnsatisfiable: DoNotSchedule}\n"
	encrypted = "sops: {mac: 'ENC[x]'}\n"
)

var inPlace = edit.Destination{Write: true}

func open(t *testing.T, archive string) (*source.Reader, []source.Input) {
	fixture.InFolder(t, archive)
	reader := source.NewReader(nil, false)
	t.Cleanup(reader.Close)
	return reader, fixture.Must(reader.Find(source.Query{Paths: []string{"."}}))(t)
}

func messages(tally edit.Tally) (text string) {
	for _, d := range tally.Diagnostics {
		text += d.Message + "\n"
	}
	return text
}

func TestApply(t *testing.T) {
	for name, c := range map[string]struct {
		mode, text, summary, message string
		hasRack, hasZone             bool
	}{
		"replace":       {edit.Replace, web + overRacks, "changed 1 workload in 1 file", "", false, true},
		"merge":         {edit.Merge, web + overRacks, "changed 1 workload in 1 file", "", true, true},
		"if-absent":     {edit.IfAbsent, web + overRacks, "changed 0 workloads in 0 files; 1 left with their own constraints", "", true, false},
		"a DaemonSet":   {edit.Replace, strings.Replace(web, "Deployment", "DaemonSet", 1), "changed 0 workloads in 0 files", "", false, false},
		"SOPS":          {edit.Replace, web + encrypted, "changed 0 workloads in 0 files", "SOPS has encrypted this file", false, false},
		"a broken file": {edit.Replace, web + "-- z.yaml --\napiVersion: v1\nkind: [", "changed 1 workload in 1 file", "", false, false},
	} {
		t.Run(name, func(t *testing.T) {
			reader, inputs := open(t, "-- web.yaml --\n"+c.text)
			tally := fixture.Must((&edit.Apply{Mode: c.mode, Builder: spread.PreferZones()}).Run(reader, inputs, inPlace))(t)
			if got := tally.Summary("changed", "workload"); got != c.summary || !strings.Contains(messages(tally), c.message) {
				t.Errorf("it says %q and %q, want %q and %q", got, messages(tally), c.summary, c.message)
			}
			text := fixture.Text(t, "web.yaml")
			if strings.Contains(text, "rack") != c.hasRack || strings.Contains(text, "/zone") != c.hasZone || !strings.Contains(text, "# stays") {
				t.Errorf("the file has become:\n%s", text)
			}
		})
	}
}

func TestPruneKeepsAListThatTheDefaultDoesNotReplace(t *testing.T) {
	for force, want := range map[bool]string{false: web + overRacks, true: web} {
		reader, inputs := open(t, "-- web.yaml --\n"+web+overRacks)
		fixture.Must((&edit.Prune{Force: force}).Run(reader, inputs, inPlace))(t)
		if got := fixture.Text(t, "web.yaml"); got != want {
			t.Errorf("with Force %t, the file has become:\n%s", force, got)
		}
	}
}

func TestSuggestWritesTheListAndTheBudgetOrSaysWhyNot(t *testing.T) {
	cure := edit.Cure{
		HasList: true, List: []corev1.TopologySpreadConstraint{{MaxSkew: 1, TopologyKey: "zone", WhenUnsatisfiable: corev1.DoNotSchedule}},
		Budget: manifest.NewMap("kind", manifest.NewString("PodDisruptionBudget")),
	}
	for text, obstacles := range map[string]int{web: 0, web + encrypted: 2} {
		reader, inputs := open(t, "-- web.yaml --\n"+text)
		read, _, _ := source.Collect(reader, inputs, (*source.Document).Read)
		ref := read[0].Objects[0].Ref
		suggest := &edit.Suggest{Cures: map[source.Ref]edit.Cure{ref: cure}}
		fixture.Must(suggest.Run(t.Context(), reader, inputs, inPlace))(t)
		got := fixture.Text(t, "web.yaml")
		isWritten := strings.Contains(got, "topologyKey: zone") && strings.Contains(got, "PodDisruptionBudget")
		if len(suggest.Obstacles(ref, cure)) != obstacles || isWritten != (obstacles == 0) || !fixture.OnlyAdds(text, got, true) {
			t.Errorf("got the obstacles %q, and:\n%s", suggest.Obstacles(ref, cure), got)
		}
	}
}

// setting returns a finding whose repair gives a field a value, unless the field has that.
func setting(doc *source.Document, path fieldpath.Path, value *manifest.Node, onlyToOffset bool) []edit.Repairable {
	if manifest.Equal(doc.Root.At(path), value) {
		return nil
	}
	return []edit.Repairable{{
		Diagnostic: diag.Diagnostic{Rule: string(path)}, Fix: []manifest.Edit{{Path: path, Value: value}},
		Ref: doc.RefOf(doc.Objects[0]), OnlyToOffset: onlyToOffset,
	}}
}

func TestARepairIsMadeOnlyIfItDoesNoHarm(t *testing.T) {
	find := func(doc *source.Document) []edit.Repairable {
		return append(setting(doc, "spec.replicas", manifest.NewInt(5), false), setting(doc, "spec.minReadySeconds", manifest.NewInt(9), true)...)
	}
	for name, c := range map[string]struct {
		harms                 []bool
		isRepaired, hasOffset bool
	}{
		"harmless":                    {[]bool{false}, true, false},
		"harmless with the offset":    {[]bool{true, false}, true, true},
		"harmful with the offset too": {[]bool{true, true}, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			reader, inputs := open(t, "-- web.yaml --\n"+web)
			harm := func(written, _ []source.Object) (harms map[source.Ref]string, _ error) {
				if c.harms[0] {
					harms = map[source.Ref]string{written[0].Ref: "it does harm"}
				}
				c.harms = c.harms[1:]
				return harms, nil
			}
			tally := fixture.Must(edit.RunFixes(t.Context(), reader, []*edit.Fix{{Inputs: inputs, Find: find, Harm: harm}}, inPlace))(t)
			text := fixture.Text(t, "web.yaml")
			if strings.Contains(text, "replicas: 5") != c.isRepaired || strings.Contains(text, "minReadySeconds") != c.hasOffset {
				t.Errorf("the file has become:\n%s", text)
			}
			if strings.Contains(messages(tally), "it does harm") == c.isRepaired {
				t.Errorf("only a repair that is withheld gets the warning, but it says %q", messages(tally))
			}
		})
	}
}

func TestARepairLosesNoComment(t *testing.T) {
	const text = web + "      nodeSelector:\n        disk: fast # precious\n"
	reader, inputs := open(t, "-- web.yaml --\n"+text)
	fix := &edit.Fix{
		Inputs: inputs, Harm: func(_, _ []source.Object) (map[source.Ref]string, error) { return nil, nil },
		Find: func(doc *source.Document) []edit.Repairable {
			return setting(doc, "spec.template.spec", manifest.NewMap("hostname", manifest.NewString("a")), false)
		},
	}
	tally := fixture.Must(edit.RunFixes(t.Context(), reader, []*edit.Fix{fix}, inPlace))(t)
	if got := fixture.Text(t, "web.yaml"); got != text || !strings.Contains(messages(tally), "the comments in it would be lost") {
		t.Errorf("it says %q, and the file has become:\n%s", messages(tally), got)
	}
}
