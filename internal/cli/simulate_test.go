package cli_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/spread/sim"
)

// outcome spells the end of a run as "2/2/0+2": the pods in each zone, or on each node, and then those Pending.
func outcome(s sim.Snapshot, workload string, places []string) string {
	counts := map[string]int{}
	pending := 0
	for _, w := range s.Workloads {
		if workload != "" && w.Name != workload {
			continue
		}
		for node, n := range w.Nodes {
			counts[node] += n
			counts[node[:1]] += n
		}
		pending += w.Pending
	}
	parts := make([]string, len(places))
	for i, place := range places {
		parts[i] = fmt.Sprint(counts[place])
	}
	return strings.TrimSuffix(fmt.Sprint(strings.Join(parts, "/"), "+", pending), "+0")
}

// Each want is what observed.md records. With "~", ties decide, and it must be among the outcomes; otherwise it is the only one.
func TestObservedPlacements(t *testing.T) {
	t.Parallel()
	const zones = "a b c"
	const partition = "  serviceName: web\n  updateStrategy: {rollingUpdate: {partition: 2}}"
	folder := fixture.Pitfalls(t)
	for _, tc := range []struct{ pitfall, steps, only, places, workload, fixed, reason string }{
		{"anti-affinity-blocks-rollout", "rollout", "", zones, "1/1/1+1", "1/1/1", "3 node(s) didn't match pod anti-affinity rules"},
		{"autoscaler-reaches-deadlock", "scale=6", "", "a1 a2 b1", "~1/2/2+1", "unobserved", ""},
		{"autoscaler-reaches-deadlock", "scale=8", "", "a b", "3/2+3", "4/4", ""},
		{"crossed-keys-pinned-pods", "delete-pods", "", "n", "~5+4", "9", ""},
		{"fault-domain-names-repeat", "", "", "a1 b2 c3", "3/3/3", "1/1/1", ""},
		{"immediate-volume-binding", "", "", zones, "~1/1/0+1", "2/2/0", ""},
		{"max-skew-is-not-a-cap", "", "", zones, "~1/1/2", "1/1/1+1", ""},
		{"node-pool-phantom-zone", "", "closed", zones, "1/1/1+3", "unobserved", "Insufficient cpu"},
		{"surge-node-in-other-zone", "add-node=zone-a retire=c1", "", zones, "1/1/0+1", "unobserved", "PersistentVolume's node affinity"},
		{"other-pool-not-counted", "", "", "a b", "~2/0", "1/1", ""},
		{"other-scheduler-ignores", "", "", zones, "4/1/1", "2/2/2", ""},
		{"parallel-ordinals-scale-down", "scale=6 scale=3 rollout", "", zones, "~1/1/0+1", "1/1/1", ""},
		{"recovery-does-not-rebalance", "outage=zone-b outage=zone-c recover", "", zones, "3/0/0", "1/1/1", ""},
		{"revision-key-anti-affinity-stall", "rollout", "", zones, "~1/1/1+1", "1/1/1", ""},
		{"revision-key-mid-rollout", "rollout", "", "a b", "1/1", "unobserved", ""},
		{"soft-does-not-preempt", "", "web", "a b", "0/4", "unobserved", ""},
		{"statefulset-volume-zone-conflict", "", "", zones, "1/0/0+1", "2/1/0", "2 node(s) didn't match PersistentVolume's node affinity"},
		{"cordon-blocks-drain", "drain=c1", "", zones, "2/2/0+2", "3/3/0", "1 node(s) were unschedulable, 2 node(s) didn't match pod topology"},
		{"cross-namespace-not-counted", "", "", zones, "3/0/0", "1/1/1", ""},
		{"daemonset-with-constraint", "", "", "a b x", "3/1/0+1", "3/1/1", "1 node(s) didn't match pod topology spread constraints (missing required label)"},
		{"default-constraints-skip-jobs", "", "batch", zones, "6/0/0", "2/2/2", ""},
		{"default-constraints-skip-jobs", "", "web", zones, "2/2/2", "2/2/2", ""},
		{"deprecated-zone-label", "", "", zones, "0/0/0+6", "2/2/2", "missing required label"},
		{"duplicate-key-and-action", "", "", zones, "", "2/2/2", ""},
		{"field-at-wrong-level", "", "", zones, "", "2/2/2", ""},
		{"map-instead-of-list", "", "", zones, "", "2/2/2", ""},
		{"matchlabelkeys-overlaps-selector", "", "", zones, "", "2/2/2", ""},
		{"matchlabelkeys-without-selector", "", "", zones, "", "2/2/2", ""},
		{"mindomains-with-soft", "", "", zones, "", "2/2/2", ""},
		{"own-constraint-drops-defaults", "", "", zones, "4/1/1", "2/2/2", ""},
		{"required-fields-omitted", "", "", zones, "", "2/2/2", ""},
		{"rollout-skew", "rollout", "", zones, "~2/1/0", "1/1/1", ""},
		{"rollout-skew", "rollout", "", zones, "~1/1/1", "1/1/1", ""},
		{"scale-down-skew", "scale=3", "", zones, "3/0/0", "3/0/0", ""},
		{"scale-down-skew", "scale=3 rollout", "", zones, "unobserved", "1/1/1", ""},
		{"selector-empty", "", "", zones, "6/0/0", "2/2/2", ""},
		{"selector-invalid-value", "", "", zones, "", "2/2/2", ""},
		{"selector-misses-own-pods", "", "", zones, "6/0/0", "2/2/2", ""},
		{"selector-missing", "", "", zones, "6/0/0", "2/2/2", ""},
		{"single-domain-no-spread", "", "", "a n", "4/0", "1/0+3", ""},
		{"single-domain-no-spread", "add-node=zone-b", "", "a n", "4/0", "2/2", ""},
		{"small-zone-caps-replicas", "", "", zones, "2/2/1+7", "~5/6/1", "1 Insufficient cpu, 1 Insufficient memory, 2 node(s) didn't match pod topology"},
		{"statefulset-revision-hash-skew", "rollout", "", zones, "1/1/1", "1/1/1", ""},
		{"statefulset-revision-hash-skew", "rollout", "partitioned", zones, "~2/1/0", "1/1/1", ""},
		{"tainted-control-plane-counted", "", "", "a1 b1 c1 cp", "1/1/1/0+3", "2/2/2/0", "1 node(s) had untolerated taint(s), 3 node(s) didn't match pod topology"},
		{"topology-key-typo", "", "", zones, "0/0/0+6", "2/2/2", "3 node(s) didn't match pod topology spread constraints (missing required label)"},
		{"zone-outage-blocks-replacements", "outage=zone-c", "", zones, "2/2/0+2", "3/3/0", "1 node(s) had untolerated taint(s), 2 node(s) didn't match pod topology"},
	} {
		args := []string{"simulate", "-o", "json", "--runs", "1", "--kube-version", "1.34", "--defaults", filepath.Join(folder, "scheduler-config.yaml"), "--zones", "1,1,1"}
		nodes := filepath.Join(folder, tc.pitfall, "nodes.yaml")
		if _, err := os.Stat(nodes); err == nil {
			args = append(args[:len(args)-2], "--nodes", nodes)
		}
		if own, _ := filepath.Glob(filepath.Join(folder, tc.pitfall, "scheduler-config.yaml")); own != nil {
			args = append(args, "--defaults", own[0])
		}
		for step := range strings.FieldsSeq(tc.steps) {
			args = append(args, "--step", step)
		}
		for file, want := range map[string]string{"workload.yaml": tc.workload, "fixed.yaml": tc.fixed} {
			if want == "unobserved" {
				continue
			}
			text := read(t, filepath.Join(folder, tc.pitfall, file))
			only := tc.only
			if only == "partitioned" {
				text = strings.Replace(text, "  serviceName: web", partition, 1)
				only = ""
			}
			if only == "closed" { // that no node can start in zone-x does not show in the pool
				text = strings.Replace(text, "name: other\nspec:", "name: other\nspec:\n  limits: {cpu: 0}", 1)
				only = ""
			}
			seen := map[string]bool{}
			want, among := strings.CutPrefix(want, "~")
			for seed := 0; seed < 25 || among && !seen[want] && seed < 300; seed++ {
				r := run(text, append(args, "--seed", fmt.Sprint(seed))...)
				if r.stdout == "" && r.code == 1 {
					seen[""] = true // refused, as it was by Kubernetes
					continue
				}
				steps := fixture.Decode[sim.Result](t, []byte(r.stdout)).Steps
				last := steps[len(steps)-1]
				seen[outcome(last, only, strings.Fields(tc.places))] = true
				if reason := last.Workloads[0].Reason; file == "workload.yaml" && !strings.Contains(reason, tc.reason) || (r.code == 0) != last.OK() {
					t.Fatalf("%s: exit code %d, reason %q", tc.pitfall, r.code, reason)
				}
			}
			if !seen[want] || !among && len(seen) > 1 {
				t.Errorf("%s/%s %s: got %v, want %s", tc.pitfall, file, tc.steps, slices.Sorted(maps.Keys(seen)), want)
			}
		}
	}
}

func TestWhatIsNotModeledIsNamedOnlyWhenItCouldMatter(t *testing.T) {
	folder := fixture.Pitfalls(t)
	for file, want := range map[string]string{
		"soft-does-not-preempt/workload.yaml":   "",
		"soft-does-not-preempt/fixed.yaml":      "preemption",
		"node-pool-phantom-zone/workload.yaml":  "",
		"other-scheduler-ignores/workload.yaml": "another scheduler",
	} {
		path := filepath.Join(folder, file)
		out := run("", "simulate", "-o", "json", path, "--nodes", filepath.Join(filepath.Dir(path), "nodes.yaml")).stdout
		got := strings.Join(fixture.Decode[sim.Result](t, []byte(out)).NotModeled, "\n")
		if !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
	pools := filepath.Join(folder, "other-pool-not-counted")
	out := run("", "simulate", filepath.Join(pools, "workload.yaml"), "--nodes", filepath.Join(pools, "nodes.yaml")).stdout
	if !strings.Contains(out, "together: Deployment/") {
		t.Errorf("workloads that share a selector are not drawn together:\n%s", out)
	}
}

func TestPublicChartsAreModeled(t *testing.T) {
	t.Parallel()
	charts := fixture.Must(filepath.Glob(fixture.External(t, "charts/*.yaml")))(t)
	for _, chart := range charts {
		r := run("", "simulate", "-o", "json", "--runs", "2", chart, "--zones", "3,3,3",
			"--step", "rollout", "--step", "drain=a1", "--step", "outage=zone-b")
		if notes := fixture.Decode[sim.Result](t, []byte(r.stdout)).NotModeled; len(notes) > 0 {
			t.Errorf("%s: %q", chart, notes)
		}
	}
	if len(charts) < 24 {
		t.Errorf("only %d charts", len(charts))
	}
}

// FuzzStatus gives status any input. It may not crash or call it a wrong call.
func FuzzStatus(f *testing.F) {
	f.Add(`{"items":[{"kind":"Node","metadata":{"name":"a","labels":{"z":"1"}}},{"kind":"Pod","metadata":{"creationTimestamp":"2020-01-01T00:00:00Z"},` +
		`"spec":{"nodeName":"a","topologySpreadConstraints":[{"maxSkew":1,"topologyKey":"z","whenUnsatisfiable":"DoNotSchedule"}]}}],"kind":"List"}`)
	f.Add(`{"items":[{"kind":"Node"},{"kind":"Pod","spec":{"topologySpreadConstraints":[{"whenUnsatisfiable":"DoNotSchedule"}]},` +
		`"status":{"conditions":[{"type":"PodScheduled","message":"1 node(s) didn't match pod topology spread constraints."}]}}]}`)
	f.Add("kind: Node\n---\nkind: Pod\n")
	f.Fuzz(func(t *testing.T, stdin string) {
		if r := run(stdin, "status", "-"); r.code > 1 {
			t.Error(r.stderr)
		}
	})
}
