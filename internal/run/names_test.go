package run_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/run"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/standin"
	"github.com/topospread/topospread/spread/verify"
)

// sizedRelease is a HelmRelease whose chart picks its replicas by the value under KEY, which is a Flux variable.
// The variable under PASSED only reaches an environment variable.
const sizedRelease = `
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: NAME, namespace: flux-system}
spec:
  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system}}}
  values: {KEY: "${SIZE}", PASSED: "${GREETING}"}
`

const sizedTemplate = `apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  replicas: {{ if eq .Values.KEY "small" }}1{{ else }}3{{ end }}
  selector: {matchLabels: {app: sized}}
  template:
    metadata: {labels: {app: sized}}
    spec:
      containers: [{name: main, image: app, env: [{name: A, value: "{{ .Values.PASSED }}"}]}]
`

func verifyBuilt(t *testing.T, all files) *report.Report {
	t.Helper()
	inFolder(t, all)
	reader := newReader()
	reader.Programs().Substitute = standin.Run
	return fixture.Must(run.Verify(t.Context(), reader, run.VerifyOptions{Input: run.Input{Paths: []string{"."}, Build: true}}))(t)
}

func TestAVariableMattersByWhatTheChartDoesWithIt(t *testing.T) {
	for _, keys := range [][2]string{{"size", "greeting"}, {"greeting", "replicaCount"}} {
		named := strings.NewReplacer("KEY", keys[0], "PASSED", keys[1], "NAME", "api").Replace
		w := verifyBuilt(t, files{
			"release.yaml": named(sizedRelease), "chart/Chart.yaml": "name: app", "chart/templates/a.yaml": named(sizedTemplate),
		}).Workloads[0]
		for _, o := range w.Checks {
			if o.Verdict != verify.Unknown || !strings.Contains(o.Reason, "${SIZE}") || strings.Contains(o.Reason, "${GREETING}") {
				t.Errorf("under the keys %q, %s is %s (%s); want unknown because of ${SIZE} alone", keys, o.Check, o.Verdict, o.Reason)
			}
		}
		if len(w.Remedies) != 1 || !strings.Contains(w.Remedies[0], "${SIZE}") {
			t.Errorf("the remedies are %q, want one for ${SIZE}", w.Remedies)
		}
	}
}

// withShuffledKeys returns a value with the fields of each map in another order.
func withShuffledKeys(n *manifest.Node, random *rand.Rand) *manifest.Node {
	shuffled := *n
	shuffled.Items, shuffled.Fields = nil, nil
	for _, item := range n.Items {
		shuffled.Items = append(shuffled.Items, withShuffledKeys(item, random))
	}
	for _, i := range random.Perm(len(n.Fields)) {
		shuffled.Fields = append(shuffled.Fields, manifest.Field{Key: n.Fields[i].Key, Value: withShuffledKeys(n.Fields[i].Value, random)})
	}
	return &shuffled
}

func TestRenamingAndReorderingKeysAndFilesChangesNoVerdict(t *testing.T) {
	words := []string{"a", "z", "replicas", "affinity", "size", "values", "budget", "selector"}
	for seed := range fixture.Seeds(8, 200) {
		random := rand.New(rand.NewPCG(uint64(seed), 30))
		judge := func() (verdicts []string) {
			word := random.Perm(len(words))
			named := strings.NewReplacer(
				"KEY", words[word[0]], "PASSED", words[word[1]], "NAME", words[word[2]]+"-release",
				"name: web", "name: "+words[word[3]], "tier:", words[word[4]]+":",
			).Replace
			all := files{"chart/Chart.yaml": "name: app", "chart/templates/" + words[word[5]] + ".yaml": named(sizedTemplate)}
			docs := manifest.Parse("", []byte(named(string(fixture.Manifest(seed))+"\n---"+sizedRelease)))
			for _, i := range random.Perm(len(docs)) {
				if docs[i].Root != nil {
					all[words[random.IntN(3)]+".yaml"] += "---\n" + string(withShuffledKeys(docs[i].Root, random).YAML())
				}
			}
			r := verifyBuilt(t, all)
			for _, w := range r.Workloads {
				for _, o := range w.Checks {
					verdicts = append(verdicts, fmt.Sprint("built: ", strings.HasSuffix(w.Name, "-release"), ", ", o.Check, ": ", o.Grade, " ", o.Severity))
				}
			}
			if len(r.Workloads) != 2 {
				t.Errorf("seed %d: %d workloads were judged, want 2; the findings are %v", seed, len(r.Workloads), r.Findings)
			}
			return append(slices.Sorted(slices.Values(verdicts)), fmt.Sprint("exit code ", r.ExitCode))
		}
		expect(t, fmt.Sprint("the verdicts of seed ", seed), judge(), judge())
	}
}
