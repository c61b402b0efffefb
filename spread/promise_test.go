package spread_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/policy"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

// Each test here proves a sentence in the comment of RequireZones, PreferZones or Budget.

func spreadWorkload(t *testing.T, b spread.Builder, kind string, replicas int) runtime.Object {
	obj := typedWorkload(t, kind, replicas)
	fixture.Must(0, b.Apply(obj))(t)
	return obj
}

func withBudget(t *testing.T, obj runtime.Object) []runtime.Object {
	return []runtime.Object{obj, fixture.Must(spread.Budget(obj))(t)}
}

// expectVerdict judges only the given checks, and demands one ready pod.
func expectVerdict(t *testing.T, label string, nodes []corev1.Node, objects []runtime.Object, want verify.Verdict, checks ...verify.Check) {
	t.Helper()
	expectVerdictFor(t, "1", label, nodes, objects, want, checks...)
}

func expectVerdictFor(t *testing.T, minAvailable, label string, nodes []corev1.Node, objects []runtime.Object, want verify.Verdict, checks ...verify.Check) {
	t.Helper()
	others := slices.DeleteFunc(verify.Checks(), func(c verify.Check) bool { return slices.Contains(checks, c) })
	w := fixture.Must(verify.Run(sim.Cluster{Nodes: nodes}, objects, verify.Options{Disable: others, MinAvailable: minAvailable}))(t).Workloads[0]
	for _, check := range checks {
		if o, _ := w.Outcome(check); o.Verdict != want {
			t.Errorf("%s: %s is %q, want %s", label, check, o.Verdict, want)
		}
	}
}

func withoutZones(nodes []corev1.Node) []corev1.Node {
	for _, node := range nodes {
		delete(node.Labels, spread.Zone)
	}
	return nodes
}

// withOneZoneFree returns three zones of one node each, of which only the first has room for a pod.
func withOneZoneFree() []corev1.Node {
	nodes := sim.Zones(1, 1, 1)
	for i := 1; i < len(nodes); i++ {
		nodes[i].Status.Allocatable = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1m"), corev1.ResourcePods: resource.MustParse("110")}
	}
	return nodes
}

func requestingCPU(obj runtime.Object) runtime.Object {
	container := &obj.(*appsv1.Deployment).Spec.Template.Spec.Containers[0]
	container.Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("10m")}
	return obj
}

func pendingPods(t *testing.T, nodes []corev1.Node, obj runtime.Object) int {
	result := fixture.Must(sim.Run(sim.Cluster{Nodes: nodes}, []runtime.Object{obj}, nil, sim.Options{}))(t)
	return result.Steps[0].Workloads[0].Pending
}

func TestThePresetAndBudgetAreWhatSuggestWritesOnThreeZones(t *testing.T) {
	for _, kind := range []string{"Deployment", "StatefulSet", "ReplicaSet"} {
		obj := typedWorkload(t, kind, 3)
		cluster := sim.Cluster{Nodes: sim.Zones(3, 3, 3)}
		suggestion := fixture.Must(verify.Suggest(cluster, []runtime.Object{obj}, verify.Options{Budgets: true}))(t)[0]
		if got, want := suggestion.Builder.String(), listOf(t, spreadWorkload(t, spread.RequireZones(), kind, 3)); got != want {
			t.Errorf("%s:\nsuggest: %s\n preset: %s", kind, got, want)
		}
		if diff := cmp.Diff(fixture.Must(spread.Budget(obj))(t), suggestion.Budget); diff != "" {
			t.Errorf("%s: %s", kind, diff)
		}
	}
}

func TestRequireZonesKeepsAWorkloadUpFromTwoZonesOn(t *testing.T) {
	promised := []verify.Check{verify.Schedules, verify.RollsOut, verify.Drains, verify.SurvivesRollout, verify.SurvivesNode, verify.SurvivesZone}
	for _, kind := range []string{"Deployment", "StatefulSet"} {
		for _, zones := range [][]int{{1, 1}, {2, 2}, {3, 1, 2}, {4, 2, 2}, {3, 3, 3}, {1, 1, 1, 1}} {
			for _, replicas := range []int{2, 3, 7} {
				obj := spreadWorkload(t, spread.RequireZones(), kind, replicas)
				label := fmt.Sprintf("a %s of %d on %v", kind, replicas, zones)
				expectVerdict(t, label, sim.Zones(zones...), []runtime.Object{obj}, verify.Guaranteed, promised...)
				if slices.Min(zones) >= 2 {
					expectVerdict(t, label+" with Budget", sim.Zones(zones...), withBudget(t, obj), verify.Guaranteed, append(promised, verify.SurvivesUpgrade)...)
				}
			}
		}
	}
	one := spreadWorkload(t, spread.RequireZones(), "Deployment", 1)
	expectVerdict(t, "one replica", sim.Zones(3, 3, 3), []runtime.Object{one}, verify.Fails, verify.SurvivesZone)
}

func TestRequireZonesNeedsAThirdZoneToRecover(t *testing.T) {
	objects := []runtime.Object{spreadWorkload(t, spread.RequireZones(), "Deployment", 4)}
	expectVerdict(t, "three zones", sim.Zones(2, 2, 2), objects, verify.Guaranteed, verify.Recovers)
	expectVerdict(t, "two zones", sim.Zones(2, 2), objects, verify.Fails, verify.Recovers)
}

func TestRequireZonesNeedsAThirdZoneForAMajority(t *testing.T) {
	objects := withBudget(t, spreadWorkload(t, spread.RequireZones(), "StatefulSet", 3))
	expectVerdictFor(t, "majority", "three zones", sim.Zones(2, 2, 2), objects, verify.Guaranteed, verify.SurvivesZone, verify.SurvivesUpgrade)
	expectVerdictFor(t, "majority", "two zones", sim.Zones(2, 2), objects, verify.Fails, verify.SurvivesZone)
}

func TestRequireZonesWithABudgetNeedsTwoNodesInEachZone(t *testing.T) {
	objects := withBudget(t, spreadWorkload(t, spread.RequireZones(), "Deployment", 3))
	expectVerdict(t, "one node in each", sim.Zones(1, 1), objects, verify.Fails, verify.Drains)
}

func TestThePresetsNeedKubernetes127(t *testing.T) {
	for _, preset := range []spread.Builder{spread.RequireZones(), spread.PreferZones()} {
		for version, isEnough := range map[string]bool{"1.26": false, "1.27": true} {
			if _, err := policy.Kyverno(preset, policy.Options{KubeVersion: version}); (err == nil) != isEnough {
				t.Errorf("%s on %s: %v", preset, version, err)
			}
		}
	}
}

func TestOnlyRequireZonesLeavesPodsPending(t *testing.T) {
	for _, c := range []struct {
		name    string
		nodes   []corev1.Node
		pending int
	}{
		{"two zones are full", withOneZoneFree(), 2},
		{"one zone", sim.Zones(3), 2},
		{"no zone label", withoutZones(sim.Zones(3)), 3},
	} {
		required := requestingCPU(spreadWorkload(t, spread.RequireZones(), "Deployment", 3))
		expectVerdict(t, "RequireZones, "+c.name, c.nodes, []runtime.Object{required}, verify.Fails, verify.Schedules)
		if pending := pendingPods(t, c.nodes, required); pending != c.pending {
			t.Errorf("RequireZones, %s: %d pods are Pending, want %d", c.name, pending, c.pending)
		}
		preferred := requestingCPU(spreadWorkload(t, spread.PreferZones(), "Deployment", 3))
		expectVerdict(t, "PreferZones, "+c.name, c.nodes, []runtime.Object{preferred}, verify.Guaranteed, verify.Schedules, verify.RollsOut)
	}
}

func TestPreferZonesOnlyMakesSurvivalLikely(t *testing.T) {
	objects := []runtime.Object{requestingCPU(spreadWorkload(t, spread.PreferZones(), "Deployment", 3))}
	expectVerdict(t, "with room", sim.Zones(2, 2, 2), objects, verify.Likely, verify.SurvivesZone)
	expectVerdict(t, "an upgrade closes two zones at once", sim.Zones(1, 1, 1), objects, verify.Fails, verify.SurvivesZone)
	expectVerdict(t, "two zones are full", withOneZoneFree(), objects, verify.Fails, verify.SurvivesZone)
	expectVerdict(t, "no zone label", withoutZones(sim.Zones(3)), objects, verify.Fails, verify.SurvivesNode)
}

func TestBudgetKeepsAWorkloadUpThroughAnUpgrade(t *testing.T) {
	nodes := sim.Zones(2, 2)
	for _, replicas := range []int{2, 5} {
		obj := typedWorkload(t, "Deployment", replicas)
		expectVerdict(t, "without it", nodes, []runtime.Object{obj}, verify.Fails, verify.SurvivesUpgrade)
		expectVerdict(t, "with it", nodes, withBudget(t, obj), verify.Guaranteed, verify.SurvivesUpgrade, verify.Drains)
	}
	expectVerdict(t, "one replica", nodes, withBudget(t, typedWorkload(t, "Deployment", 1)), verify.Guaranteed, verify.Drains)

	objects := withBudget(t, typedWorkload(t, "Deployment", 3))
	second := objects[1].(*policyv1.PodDisruptionBudget).DeepCopy()
	second.Name = "second"
	expectVerdict(t, "two budgets", nodes, append(objects, second), verify.Fails, verify.Drains)

	onAJob := []runtime.Object{typedWorkload(t, "Job", 1), objects[1]}
	expectVerdict(t, "on a Job", nodes, onAJob, verify.Fails, verify.Drains)
}
