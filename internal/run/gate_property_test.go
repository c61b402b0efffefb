package run_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/topospread/topospread/internal/edit"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/run"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/spread/verify"
)

// anyService draws a Deployment with or without constraints and a PodDisruptionBudget, good ones and bad ones.
func anyService(t *rapid.T) string {
	oneOf := func(label string, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, label) }
	text := deployment("web", rapid.IntRange(1, 4).Draw(t, "replicas"))
	strategy := oneOf("strategy", "{}", "{}", "{type: Recreate}", "{rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}")
	text = strings.Replace(text, "  selector:", "  strategy: "+strategy+"\n  selector:", 1)
	if key := oneOf("key", "", "topology.kubernetes.io/zone", "kubernetes.io/hostname"); key != "" {
		text += fmt.Sprintf("      topologySpreadConstraints:\n"+
			"      - {maxSkew: %s, topologyKey: %s, whenUnsatisfiable: %s, labelSelector: {matchLabels: {app: web}}}\n",
			oneOf("skew", "1", "3"), key, oneOf("action", "DoNotSchedule", "ScheduleAnyway"))
	}
	if limit := oneOf("budget", "", "", "maxUnavailable: 1", "maxUnavailable: 0", "minAvailable: 1"); limit != "" {
		text += budget("web", limit)
	}
	return text
}

func TestWhatSuggestWritesPassesTheGateAndItsReverseDoesNot(t *testing.T) {
	written := 0
	fixture.Check(t, 40, func(rt *rapid.T) {
		before := files{"web.yaml": anyService(rt)}
		in := run.Input{Facts: config.Facts{Zones: rapid.SampledFrom([][]int{nil, {2, 2, 2}, {2, 1}}).Draw(rt, "zones")}}
		compare := func(then, now files) *report.Report {
			r, err := gate(t, then, now, run.VerifyOptions{Input: in})
			if err != nil {
				rt.Fatal(err)
			}
			return r
		}
		if r := compare(before, before); r.ExitCode != report.Passed || len(r.Changes)+len(r.Accepted)+len(r.Findings) > 0 {
			rt.Fatalf("an unchanged tree has the exit code %d, with %v, %v and %v", r.ExitCode, r.Changes, r.Accepted, r.Findings)
		}

		o := run.SuggestOptions{Input: in, Model: verify.Options{Budgets: true}, To: edit.Destination{Write: true}}
		o.Input.Paths = []string{"."}
		if _, err := run.Suggest(t.Context(), newReader(), o); err != nil {
			rt.Fatal(err)
		}
		after := files{"web.yaml": string(fixture.Must(os.ReadFile("web.yaml"))(t))}
		if after["web.yaml"] == before["web.yaml"] {
			return
		}
		written++
		if r := compare(before, after); r.ExitCode != report.Passed {
			worse := slices.DeleteFunc(r.Changes, func(c report.Change) bool { return !c.IsWorse })
			rt.Fatalf("the gate fails what suggest wrote:\n%s\n%+v", after["web.yaml"], worse)
		}
		if compare(after, before).ExitCode != report.Failed {
			rt.Fatalf("the gate passes the way back from\n%s\nto\n%s", after["web.yaml"], before["web.yaml"])
		}
	})
	if written < 10 {
		t.Errorf("suggest wrote something in only %d cases", written)
	}
}
