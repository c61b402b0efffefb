package cli_test

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/story"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

// harmOfPitfalls has the pitfalls whose harm is one of the checks, and that constraints have a part in.
var harmOfPitfalls = map[string]verify.Check{
	"anti-affinity-blocks-rollout":     verify.RollsOut,
	"autoscaler-reaches-deadlock":      verify.Schedules,
	"cordon-blocks-drain":              verify.Recovers,
	"crossed-keys-pinned-pods":         verify.Schedules,
	"daemonset-with-constraint":        verify.Schedules,
	"deprecated-zone-label":            verify.Schedules,
	"immediate-volume-binding":         verify.Schedules,
	"max-skew-two-rollout":             verify.SurvivesZone,
	"other-pool-not-counted":           verify.SurvivesZone,
	"other-scheduler-ignores":          verify.SurvivesZone,
	"own-constraint-drops-defaults":    verify.SurvivesZone,
	"revision-key-anti-affinity-stall": verify.RollsOut,
	"selector-empty":                   verify.SurvivesZone,
	"selector-misses-own-pods":         verify.SurvivesZone,
	"selector-missing":                 verify.SurvivesZone,
	"small-zone-caps-replicas":         verify.Schedules,
	"statefulset-volume-zone-conflict": verify.Schedules,
	"tainted-control-plane-counted":    verify.Schedules,
	"topology-key-typo":                verify.Schedules,
	"zone-outage-blocks-replacements":  verify.Recovers,
}

// otherHarms has those that fail a check for another cause, or only with a majority wanted or with an autoscaler.
var otherHarms = map[string]struct {
	check                                       verify.Check
	wantsMajority, isAutoscaled, nodesComeAndGo bool
	workload                                    int
}{
	"anti-affinity-too-wide":       {check: verify.Schedules, workload: 1},
	"budget-blocks-lone-replica":   {check: verify.Drains},
	"budget-selects-job-pods":      {check: verify.Drains},
	"first-node-takes-all":         {check: verify.SurvivesNode, nodesComeAndGo: true},
	"job-inherits-anti-affinity":   {check: verify.Schedules, workload: 1},
	"parallel-ordinals-scale-down": {check: verify.RollsOut, isAutoscaled: true},
	"recovery-does-not-rebalance":  {check: verify.SurvivesZone, wantsMajority: true},
	"rollout-skew":                 {check: verify.SurvivesZone, wantsMajority: true},
	"scale-down-skew":              {check: verify.SurvivesZone, isAutoscaled: true},
	"terraform-zone-anti-affinity": {check: verify.RollsOut},
	"two-budgets-one-pod":          {check: verify.Drains, workload: 1},
}

// beyondVerify says why each of the other pitfalls fails no check.
var beyondVerify = map[string][]string{
	"it is invalid, which verify reports": {
		"duplicate-key-and-action", "field-at-wrong-level", "map-instead-of-list", "matchlabelkeys-overlaps-selector",
		"matchlabelkeys-without-selector", "mindomains-with-soft", "required-fields-omitted", "selector-invalid-value",
		"statefulset-without-action",
	},
	"its cluster has one zone, which gets a line in place of survives-zone":          {"single-domain-no-spread"},
	"it has no workload of a kind that is known":                                     {"default-constraints-invalid-config"},
	"the fault is in how it is applied":                                              {"pod-copy-rejected-after-merge", "same-key-patch-merge"},
	"only the cloud knows that a zone has no node to give":                           {"node-pool-phantom-zone"},
	"it takes an upgrade that replaces a node in another zone, which simulate shows": {"surge-node-in-other-zone"},
	"it takes preemption or a descheduler":                                           {"descheduler-evicts-forever", "soft-does-not-preempt"},
	"it takes a second drain while the first node stays cordoned":                    {"operator-cluster-blocks-drain"},
	"it takes a loss during a rollout":                                               {"revision-key-mid-rollout", "statefulset-revision-hash-skew"},
	"the pods are uneven, and no check asks more of them": {
		"cross-namespace-not-counted", "default-constraints-skip-jobs", "fault-domain-names-repeat", "max-skew-is-not-a-cap",
	},
}

func TestPitfallsFailTheirCheckAndTheFailureReplays(t *testing.T) {
	t.Parallel()
	for _, folder := range pitfallFolders(t) {
		name := filepath.Base(folder)
		harm := otherHarms[name]
		harm.check = cmp.Or(harm.check, harmOfPitfalls[name])
		if harm.check == "" {
			if !slices.Contains(slices.Concat(slices.Collect(maps.Values(beyondVerify))...), name) {
				t.Errorf("%s has no check, and no reason for that", name)
			}
			continue
		}
		args := append([]string{"verify", "-o", "json"}, clusterOf(folder)...)
		if !slices.Contains(args, "--nodes") {
			args = append(args, "--zones", "1,1,1")
		}
		if harm.wantsMajority {
			args = append(args, "--min-available", "majority")
		}
		if harm.nodesComeAndGo {
			args = append(args, "--autoscaled")
		}
		if harm.isAutoscaled {
			const autoscaler = "---\n{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, " +
				"spec: {scaleTargetRef: {kind: %s, name: web}, minReplicas: 3, maxReplicas: 9}}\n"
			args = append(args, tempFile(t, "autoscalers.yaml", fmt.Appendf(nil, autoscaler+autoscaler, "Deployment", "StatefulSet")))
		}
		outcomeOf := func(file string) verify.Outcome {
			w := fixture.Decode[verify.Result](t, []byte(run("", append(args, filepath.Join(folder, file))...).stdout)).Workloads[harm.workload]
			expectReplays(t, w)
			o, _ := w.Outcome(harm.check)
			return o
		}
		if o := outcomeOf("workload.yaml"); o.Verdict != verify.Fails {
			t.Errorf("%s: %s is %s", name, harm.check, o.Verdict)
		}
		if o := outcomeOf("fixed.yaml"); o.Severity != severityOfFix[name] {
			t.Errorf("%s: after the fix, %s is %s after %v: %s", name, harm.check, o.Severity, o.Steps, o.Reason)
		}
	}
}

// severityOfFix has the pitfalls whose fix does not pass.
var severityOfFix = map[string]diag.Severity{
	"scale-down-skew": diag.Warning, // no constraint prevents it
	// Under nodeTaintsPolicy: Honor, on two zones, the pods stay together after an outage.
	"max-skew-two-rollout":   diag.Warning,
	"other-pool-not-counted": diag.Warning,
	// On three nodes, the pods stay where an upgrade of two at once, or the replacement of one, has put them.
	"immediate-volume-binding": diag.Warning, "other-scheduler-ignores": diag.Warning, "rollout-skew": diag.Warning,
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
		if !story.Shows(o.Check, p, story.Needed(w.MinAvailable, p.Replicas)) {
			t.Errorf("%s: %v does not break %s: %+v", w.Name, o.Steps, o.Check, p)
		}
	}
}

func TestPublicChartsGetVerdictsThatReplay(t *testing.T) {
	t.Parallel()
	judged, unknown := 0, 0
	for _, chart := range fixture.Must(filepath.Glob(fixture.External(t, "charts-ha/*.yaml")))(t) {
		for _, w := range verdictsOf(t, []string{chart}).Workloads {
			expectReplays(t, w)
		}
	}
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
