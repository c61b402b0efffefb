package sim_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/sim"
)

func last(t *testing.T, nodes []corev1.Node, objects []runtime.Object, steps ...sim.Step) sim.Placement {
	t.Helper()
	return fixture.Must(sim.Run(sim.Cluster{Nodes: nodes}, objects, steps, sim.Options{}))(t).Steps[len(steps)].Workloads[0]
}

func TestTheSeedRepeatsTheWorstRunAndNothingIsChanged(t *testing.T) {
	cluster := sim.Cluster{Nodes: sim.Zones(1, 1, 1)}
	d := web(3, spread.Across(spread.Zone))
	steps := []sim.Step{sim.AddNode("zone-c"), sim.Drain("c1"), sim.Rollout()}
	worst := fixture.Must(sim.Run(cluster, []runtime.Object{d}, steps, sim.Options{Runs: 50, Seed: 7}))(t)
	again := fixture.Must(sim.Run(cluster, []runtime.Object{d}, steps, sim.Options{Runs: 1, Seed: worst.Seed}))(t)
	if diff := cmp.Diff(worst.Steps, again.Steps); diff != "" || worst.FailedRuns == 0 || worst.FailedRuns == 50 || again.OK() {
		t.Errorf("%d runs failed\n%s", worst.FailedRuns, diff)
	}
	if diff := cmp.Diff(sim.Zones(1, 1, 1), cluster.Nodes) + cmp.Diff(web(3, spread.Across(spread.Zone)), d); diff != "" {
		t.Error(diff)
	}
}

// The sizes of the old and new sets are those that Kubernetes v1.34.3 keeps while no new pod is ready.
func TestAStalledRollout(t *testing.T) {
	for _, tc := range []struct {
		replicas int32
		limits   *appsv1.RollingUpdateDeployment
		old, new int
	}{
		{10, nil, 8, 5},
		{4, nil, 3, 2},
		{3, nil, 3, 1},
		{1, nil, 1, 1},
		{5, &appsv1.RollingUpdateDeployment{MaxSurge: ptr.To(intstr.FromInt32(0)), MaxUnavailable: ptr.To(intstr.FromString("10%"))}, 4, 1},
	} {
		d := web(tc.replicas)
		d.Spec.Strategy.RollingUpdate = tc.limits
		// The running pods keep their node, which takes no new ones.
		nodes := sim.Zones(1)
		nodes[0].Spec.Unschedulable = true
		pods := make([]corev1.Pod, tc.replicas)
		for i := range pods {
			pods[i].Spec.NodeName = "a1"
			pods[i].OwnerReferences = []metav1.OwnerReference{{Kind: "Deployment", Name: "web", Controller: ptr.To(true)}}
		}
		cluster := sim.Cluster{Nodes: nodes, Pods: pods}
		result := fixture.Must(sim.Run(cluster, []runtime.Object{d}, []sim.Step{sim.Rollout()}, sim.Options{}))(t)
		got := result.Steps[1].Workloads[0]
		if got.Outdated != tc.old || got.Pending != tc.new {
			t.Errorf("%d replicas: got %d/%d, want %d/%d", tc.replicas, got.Outdated, got.Pending, tc.old, tc.new)
		}
	}
}

// As on Kubernetes v1.34.3, nodes holding 3/2/1 end 0/2/1 when scaled to 3 at once, and 1/1/1 one by one.
func TestScalingDownRanksOncePerBatch(t *testing.T) {
	nodes := sim.Zones(1, 1, 1)
	for i := range nodes {
		nodes[i].Status.Allocatable[corev1.ResourcePods] = *resource.NewQuantity(int64(3-i), resource.DecimalSI)
	}
	atOnce := last(t, nodes, []runtime.Object{web(6)}, sim.Scale(3))
	oneByOne := last(t, nodes, []runtime.Object{web(6)}, sim.Scale(5), sim.Scale(4), sim.Scale(3))
	want := []map[string]int{{"b1": 2, "c1": 1}, {"a1": 1, "b1": 1, "c1": 1}}
	if diff := cmp.Diff(want, []map[string]int{atOnce.Nodes, oneByOne.Nodes}); diff != "" {
		t.Error(diff)
	}
}

func TestDefaultsReachAJobOnlyThroughAService(t *testing.T) {
	job := &batchv1.Job{Spec: batchv1.JobSpec{Parallelism: ptr.To(int32(4)), Template: web(0).Spec.Template}}
	service := &corev1.Service{Spec: corev1.ServiceSpec{Selector: job.Spec.Template.Labels}}
	alone := last(t, sim.Zones(2), []runtime.Object{job})
	served := last(t, sim.Zones(2), []runtime.Object{job, service})
	if len(alone.Defaults) != 0 || len(served.Defaults) != 2 {
		t.Errorf("alone: %v; behind a Service: %v", alone.Defaults, served.Defaults)
	}
}

func TestAKeyThatDiffersForEachPodSpreadsNothing(t *testing.T) {
	nodes := sim.Zones(1, 1)
	nodes[1].Spec.Taints = []corev1.Taint{{Key: "t", Effect: corev1.TaintEffectPreferNoSchedule}}
	template := web(0, spread.Across(spread.Zone).WithMatchLabelKeys(appsv1.PodIndexLabel)).Spec.Template
	set := &appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{Replicas: ptr.To(int32(4)), Template: template}}
	if got := last(t, nodes, []runtime.Object{set}, sim.Rollout()); got.Constraints[0].Skew != 4 || got.Outdated != 0 || got.OK() {
		t.Errorf("got %+v", got)
	}
}

func TestABigClusterIsSampledInEveryZone(t *testing.T) {
	got := last(t, sim.Zones(400, 50, 50), []runtime.Object{web(300, spread.Across(spread.Zone), spread.Across(spread.Hostname).WithMaxSkew(2))})
	if diff := cmp.Diff(map[string]int{"zone-a": 100, "zone-b": 100, "zone-c": 100}, got.Constraints[0].Domains); diff != "" {
		t.Error(diff)
	}
	if hosts := got.Constraints[1]; len(hosts.Domains)+hosts.OmittedEmpty != 500 || hosts.Skew != 2 {
		t.Errorf("%d nodes listed, %d omitted, skew %d", len(hosts.Domains), hosts.OmittedEmpty, hosts.Skew)
	}
}

func TestAPodOnADeadNodeDoesNotRun(t *testing.T) {
	d := web(3, spread.Across(spread.Zone))
	d.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	got := last(t, sim.Zones(1, 1, 1), []runtime.Object{d}, sim.Outage(spread.Zone, "zone-a"))
	if got.NotReady != 1 || got.Nodes["a1"] != 0 || got.OK() {
		t.Errorf("got %+v", got)
	}
}

func TestAnOutgoingReplicaSetReplacesItsOwnPods(t *testing.T) {
	d := web(3, spread.Across(spread.Zone).WithMaxSkew(3))
	nodes := sim.Zones(3)
	for i := range nodes {
		nodes[i].Status.Allocatable[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	}
	// The rollout stalls for want of room. The evicted pod is then Pending beside the new one, and does not turn into a second new one.
	got := last(t, nodes, []runtime.Object{d}, sim.Rollout(), sim.Drain("a1"), sim.AddNode("zone-a"))
	if got.Outdated != 3 || got.Pending != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestObserveCopiesWhatItKeeps(t *testing.T) {
	got := sim.Observe(func(yield func(runtime.Object) bool) {
		var node corev1.Node
		for _, node = range sim.Zones(1, 1) {
			yield(&node)
		}
		pod := corev1.Pod{ObjectMeta: web(0).Spec.Template.ObjectMeta, Spec: web(0, spread.Across(spread.Zone)).Spec.Template.Spec}
		pod.Spec.NodeName = "a1"
		yield(&pod)
		pod = corev1.Pod{}
	})
	if diff := cmp.Diff(map[string]int{"zone-a": 1, "zone-b": 0}, got.Workloads[0].Constraints[0].Domains); diff != "" {
		t.Error(diff)
	}
}

func TestInputThatCannotBeSimulated(t *testing.T) {
	for says, obj := range map[string]runtime.Object{
		"is nil":                   (*appsv1.Deployment)(nil),
		"pass its items":           &appsv1.DeploymentList{},
		"defaults of x[0].maxSkew": web(1),
	} {
		cluster := sim.Cluster{Nodes: sim.Zones(1), Defaults: map[string][]corev1.TopologySpreadConstraint{"x": {{}}}}
		if _, err := sim.Run(cluster, []runtime.Object{obj}, nil, sim.Options{}); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestStepsReadAsTheyPrint(t *testing.T) {
	for text, want := range map[string]sim.Step{
		"scale=0": sim.Scale(0), "scale=web:2": sim.Scale(2).For("web"), "rollout": sim.Rollout(), "rollout=web": sim.Rollout().For("web"),
		"drain=n": sim.Drain("n"), "outage=z": sim.Outage(spread.Zone, "z"), "outage=rack=1": sim.Outage("rack", "1"), "add-node=z": sim.AddNode("z"),
		"upgrade": sim.UpgradeAtOnce(1), "upgrade=3": sim.UpgradeAtOnce(3), "replace=n": sim.Replace("n"), "apply=web": sim.Apply().For("web"),
	} {
		if got, err := sim.ParseStep(text); got != want || want.String() != text {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "scale", "scale=-1", "scale=web:", "drain=", "restart", "upgrade=0", "upgrade=all", "replace"} {
		if step, err := sim.ParseStep(text); err == nil {
			t.Errorf("%q reads as %v", text, step)
		}
	}
}

func TestAStepActsOnTheWorkloadsThatItNames(t *testing.T) {
	set := strings.ReplaceAll(fixture.Workload("StatefulSet", "cache", "", ""), "app: cache", "app: store")
	objects := fixture.Objects(t, []byte(fixture.Workload("Deployment", "cache", "", "")+set))
	run := func(step sim.Step, only ...string) (sim.Result, error) {
		return sim.Run(sim.Cluster{Nodes: sim.Zones(1)}, objects, []sim.Step{step}, sim.Options{Runs: 1, Only: only})
	}
	for target, want := range map[string][2]int{"": {2, 2}, "cache": {2, 2}, "StatefulSet/default/cache": {1, 2}} {
		after := fixture.Must(run(sim.Scale(2).For(target)))(t).Steps[1].Workloads
		if got := [2]int{after[0].Replicas, after[1].Replicas}; got != want {
			t.Errorf("a step for %q gives the replicas %v, want %v", target, got, want)
		}
	}
	if only := fixture.Must(run(sim.DeletePods(), "Deployment/default/cache"))(t); len(only.Steps[1].Workloads) != 1 {
		t.Error("Only does not leave out the StatefulSet")
	}
	for want, step := range map[string]sim.Step{"applies to no workload": sim.Rollout().For("web"), "is about nodes": sim.Upgrade().For("cache"), "malformed": {}} {
		if _, err := run(step); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error for %s is %v, want %q", step, err, want)
		}
	}
}

func TestApplyReplaceAndAnUpgradeOfSeveralNodes(t *testing.T) {
	web := func(spec string) string { return fixture.Workload("Deployment", "web", spec, "") }
	blocked := web("replicas: 3") + fixture.BudgetOn("web", "web", "minAvailable: 3")
	for name, c := range map[string]struct {
		manifests string
		steps     []sim.Step
		// want is the replicas, the fewest ready pods in the last step, and the pods that a drain has left.
		want [3]int
	}{
		"an apply resets the replicas for a while": {web("replicas: 1") + fixture.Autoscaler("web", 3, 4), []sim.Step{sim.Apply()}, [3]int{3, 1, 0}},
		"a restart does not":                       {web("replicas: 1") + fixture.Autoscaler("web", 3, 4), []sim.Step{sim.Rollout()}, [3]int{3, 3, 0}},
		"a single drain stays blocked":             {blocked, []sim.Step{sim.Upgrade()}, [3]int{3, 3, 1}},
		"several are forced":                       {blocked, []sim.Step{sim.UpgradeAtOnce(3)}, [3]int{3, 0, 0}},
		"a replaced node can be drained again":     {web("replicas: 3"), []sim.Step{sim.Replace("a1"), sim.Recover(), sim.Drain("a1")}, [3]int{3, 3, 0}},
	} {
		result := fixture.Must(sim.Run(sim.Cluster{Nodes: sim.Zones(1, 1, 1)}, fixture.Objects(t, []byte(c.manifests)), c.steps, sim.Options{Runs: 1}))(t)
		end := result.Steps[len(c.steps)].Workloads[0]
		if got := [3]int{end.Replicas, end.FewestReady, end.Undrained}; got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
