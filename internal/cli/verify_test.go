package cli_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/fixture"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

// Each entry is the check that is the pitfall's harm. With "!", its fix has that price too, as observed.md says.
func TestPitfallsFailTheirCheckAndTheFailureReplays(t *testing.T) {
	folder := fixture.Pitfalls(t)
	for name, entry := range map[string]string{
		"anti-affinity-blocks-rollout": "rolls-out", "autoscaler-reaches-deadlock": "schedules", "cordon-blocks-drain": "recovers",
		"crossed-keys-pinned-pods": "schedules", "daemonset-with-constraint": "schedules", "deprecated-zone-label": "schedules",
		"immediate-volume-binding": "schedules", "other-pool-not-counted": "survives-zone", "other-scheduler-ignores": "survives-zone",
		"own-constraint-drops-defaults": "survives-zone", "revision-key-anti-affinity-stall": "rolls-out", "selector-empty": "survives-zone",
		"selector-misses-own-pods": "survives-zone", "selector-missing": "survives-zone", "single-domain-no-spread": "survives-zone!",
		"small-zone-caps-replicas": "schedules", "statefulset-volume-zone-conflict": "schedules", "tainted-control-plane-counted": "schedules",
		"topology-key-typo": "schedules", "zone-outage-blocks-replacements": "recovers",
	} {
		check, fixFails := strings.CutSuffix(entry, "!")
		args := []string{"verify", "-o", "json", "--zones", "1,1,1"}
		if nodes, _ := filepath.Glob(filepath.Join(folder, name, "nodes.yaml")); nodes != nil {
			args = append(args[:3], "--nodes", nodes[0])
		}
		args = append(args, "--defaults", filepath.Join(folder, "scheduler-config.yaml"))
		if own, _ := filepath.Glob(filepath.Join(folder, name, "scheduler-config.yaml")); own != nil {
			args = append(args, "--defaults", own[0])
		}
		for file, wantsFailure := range map[string]bool{"workload.yaml": true, "fixed.yaml": fixFails} {
			w := fixture.Decode[verify.Result](t, []byte(run("", append(args, filepath.Join(folder, name, file))...).stdout)).Workloads[0]
			o, _ := w.Outcome(verify.Check(check))
			if (o.Verdict == verify.Fails) != wantsFailure || o.Verdict == verify.Unknown {
				t.Errorf("%s/%s: %s is %s", name, file, check, o.Verdict)
			}
			expectReplays(t, w)
		}
	}
}

// expectReplays runs each failure's call as it is given.
func expectReplays(t *testing.T, w verify.Workload) {
	t.Helper()
	for _, o := range w.Checks {
		if o.Verdict != verify.Fails {
			continue
		}
		r := run("", append(o.Replay, "-o", "json")...)
		if r.stdout == "" {
			t.Errorf("%q: %s", o.Replay, r.stderr)
			continue
		}
		end := fixture.Decode[sim.Result](t, []byte(r.stdout)).Steps[len(o.Steps)].Workloads
		p := end[slices.IndexFunc(end, func(p sim.Placement) bool { return p.Name == w.Name && p.Namespace == w.Namespace })]
		isLoss := o.Check == verify.SurvivesNode || o.Check == verify.SurvivesZone
		if isLoss && p.FewestReady > 0 || !isLoss && p.Pending+p.Waiting+p.NotReady+p.Undrained == 0 {
			t.Errorf("%q does not break %s: %+v", o.Replay, o.Check, p)
		}
	}
}

func TestPublicChartsGetVerdictsThatReplay(t *testing.T) {
	judged, unknown := 0, 0
	for _, chart := range fixture.Must(filepath.Glob(fixture.External(t, "charts/*.yaml")))(t) {
		for _, w := range fixture.Decode[verify.Result](t, []byte(run("", "verify", "-o", "json", chart).stdout)).Workloads {
			expectReplays(t, w)
			if w.Kind == "Deployment" || w.Kind == "StatefulSet" {
				judged++
			}
			if slices.ContainsFunc(w.Checks, func(o verify.Outcome) bool { return o.Verdict == verify.Unknown }) {
				unknown++
			}
		}
	}
	if judged != 48 || unknown > 2 {
		t.Errorf("%d workloads, %d of them unknown", judged, unknown)
	}
}
