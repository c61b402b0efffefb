package verify_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/story"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

func verdicts(r verify.Result) (all []string) {
	for _, w := range r.Workloads {
		for _, o := range w.Checks {
			all = append(all, fmt.Sprint(w.Name, " ", o.Check, " ", o.Verdict, " ", o.Exhaustive, " ", o.Severity))
		}
	}
	return all
}

// small returns a story's workload with few enough pods for a plain search. Every third has an autoscaler.
func small(seed int) (sim.Cluster, []runtime.Object) {
	s := story.New(1000 + seed)
	objects := s.Objects()
	if deployment, ok := s.Workload.(*appsv1.Deployment); ok {
		*deployment.Spec.Replicas = min(*deployment.Spec.Replicas, 3)
		if seed%3 == 0 {
			*deployment.Spec.Replicas = 2
			objects = append(objects, &autoscalingv1.HorizontalPodAutoscaler{
				ObjectMeta: deployment.ObjectMeta,
				Spec: autoscalingv1.HorizontalPodAutoscalerSpec{
					ScaleTargetRef: autoscalingv1.CrossVersionObjectReference{Kind: "Deployment", Name: "web"},
					MinReplicas:    ptr.To[int32](2),
					MaxReplicas:    3,
				},
			})
		}
	}
	if set, ok := s.Workload.(*appsv1.StatefulSet); ok {
		*set.Spec.Replicas = min(*set.Spec.Replicas, 3)
	}
	return sim.Cluster{Nodes: s.Nodes}, objects
}

func TestNoSimulationBreaksWhatHolds(t *testing.T) {
	compared := 0
	for seed := range 60 {
		c, objects := small(seed)
		w := fixture.Must(verify.Run(c, objects, verify.Options{}))(t).Workloads[0]
		node := c.Nodes[seed%len(c.Nodes)]
		lose, loseZone := sim.Outage(spread.Hostname, node.Name), sim.Outage(spread.Zone, node.Labels[spread.Zone])
		trials := map[verify.Check]sim.Step{
			verify.Schedules: sim.Recover(), verify.RollsOut: sim.Rollout(), verify.Drains: sim.Drain(node.Name),
			verify.SurvivesNode: lose, verify.SurvivesZone: loseZone, verify.Recovers: loseZone,
			verify.SurvivesRollout: sim.Rollout(), verify.SurvivesUpgrade: sim.Upgrade(),
		}
		for _, o := range w.Checks {
			if o.Verdict == verify.Fails || !o.Exhaustive {
				continue
			}
			for _, before := range [][]sim.Step{{sim.DeletePods()}, {sim.Rollout()}, {sim.Drain(node.Name), sim.Recover()}, {sim.DeletePods(), sim.SlowPods()}} {
				for run := range uint64(3) {
					result, err := sim.Run(c, objects, append(before, trials[o.Check]), sim.Options{Runs: 1, Seed: run})
					if err != nil || story.Shows(verify.RollsOut, result.Steps[1].Workloads[0], 0) || result.Steps[1].Workloads[0].Undrained > 0 {
						continue // a Job has no rollout, and nothing is promised after a stall
					}
					compared++
					if end := result.Steps[len(before)+1].Workloads[0]; story.Shows(o.Check, end, story.Needed(w.MinAvailable, w.Replicas)) {
						t.Errorf("seed %d: %s is %s, but after %v: %+v", seed, o.Check, o.Verdict, before, end)
					}
				}
			}
		}
	}
	if compared < 1000 {
		t.Errorf("only %d runs were compared", compared)
	}
}

func TestEveryFailureReplays(t *testing.T) {
	replayed := 0
	for seed := range 120 {
		c, objects := small(seed)
		w := fixture.Must(verify.Run(c, objects, verify.Options{}))(t).Workloads[0]
		for _, o := range w.Checks {
			if o.Verdict != verify.Fails {
				continue
			}
			replayed++
			if end := story.Replay(t, c, objects, o)[0]; !story.Shows(o.Check, end, story.Needed(w.MinAvailable, end.Replicas)) {
				t.Errorf("seed %d: %q does not break %s: %+v", seed, o.Replay, o.Check, end)
			}
		}
	}
	if replayed < 100 {
		t.Errorf("only %d failures", replayed)
	}
}

func TestALargeSearchIsSampledAndSaysSo(t *testing.T) {
	objects := []runtime.Object{web(60, spread.Across(spread.Hostname).WithWhenUnsatisfiable(spread.ScheduleAnyway))}
	first := fixture.Must(verify.Run(sim.Cluster{}, objects, verify.Options{}))(t)
	if o, _ := first.Workloads[0].Outcome(verify.SurvivesZone); o.Verdict != verify.Likely || o.Exhaustive {
		t.Errorf("got %+v", o)
	}
	if !slices.ContainsFunc(first.Findings, func(f verify.Finding) bool { return f.Rule == verify.NotProved }) {
		t.Errorf("no note among %v", first.Findings)
	}
	again := fixture.Must(verify.Run(sim.Cluster{}, objects, verify.Options{}))(t)
	if diff := cmp.Diff(fixture.Must(json.Marshal(first))(t), fixture.Must(json.Marshal(again))(t)); diff != "" {
		t.Error(diff)
	}
}

func TestAlikeWorkloadsShareOnlyWhatIsAlike(t *testing.T) {
	var objects []runtime.Object
	var want []string
	for i := range 24 {
		c := spread.Across([]string{spread.Zone, spread.Hostname}[i%2]).WithMaxSkew(int32(1 + i/2%2))
		deployment := web(int32(2+i/4%2), c)
		deployment.Name, deployment.Namespace = fmt.Sprint("web", i), fmt.Sprint("n", i)
		if i >= 16 {
			deployment.Annotations = map[string]string{verify.MinAvailableAnnotation: "majority"}
		}
		objects = append(objects, deployment)
		want = append(want, verdicts(fixture.Must(verify.Run(sim.Cluster{}, []runtime.Object{deployment}, verify.Options{}))(t))...)
	}
	if diff := cmp.Diff(want, verdicts(fixture.Must(verify.Run(sim.Cluster{}, objects, verify.Options{}))(t))); diff != "" {
		t.Error(diff)
	}
}

func TestSizeCostsNoGuarantee(t *testing.T) {
	zone := spread.Across(spread.Zone).WithMatchLabelKeys(spread.PodTemplateHash).WithNodeTaintsPolicy(spread.Honor)
	for name, c := range map[string]struct {
		nodes               []corev1.Node
		replicas, workloads int
	}{
		"12 replicas":   {nil, 12, 1},
		"300 replicas":  {nil, 300, 1},
		"5,000 nodes":   {sim.Zones(1667, 1667, 1666), 300, 1},
		"six workloads": {sim.Zones(3, 3, 3), 3, 6},
	} {
		var objects []runtime.Object
		for i := range c.workloads {
			d := web(int32(c.replicas), zone)
			d.Namespace = fmt.Sprint("n", i)
			d.Spec.Template.Spec.Containers = []corev1.Container{{Name: "main"}}
			d.Spec.Template.Spec.Containers[0].Resources.Requests = corev1.ResourceList{"cpu": resource.MustParse("2")}
			objects = append(objects, d, fixture.Budget(d.Namespace, d.Spec.Template.Labels))
		}
		for _, verdict := range verdicts(fixture.Must(verify.Run(sim.Cluster{Nodes: c.nodes}, objects, verify.Options{}))(t)) {
			if !strings.Contains(verdict, "guaranteed true") {
				t.Errorf("%s: %s", name, verdict)
			}
		}
	}
}

func TestACallEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	before, after := []runtime.Object{web(6)}, []runtime.Object{web(6, spread.Across(spread.Zone))}
	_, runErr := verify.RunContext(ctx, sim.Cluster{}, before, verify.Options{})
	_, suggestErr := verify.SuggestContext(ctx, sim.Cluster{}, before, verify.Options{})
	_, compareErr := verify.CompareConstraintsContext(ctx, sim.Cluster{}, before, after, verify.Options{})
	_, simErr := sim.RunContext(ctx, sim.Cluster{Nodes: sim.Zones(1)}, before, nil, sim.Options{})
	for i, err := range []error{runErr, suggestErr, compareErr, simErr} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("call %d: got %v", i, err)
		}
	}
}

func TestNodesAloneNeverGuaranteeAZone(t *testing.T) {
	for replicas := int32(2); replicas <= 5; replicas++ {
		objects := []runtime.Object{web(replicas, spread.Across(spread.Hostname))}
		result := fixture.Must(verify.Run(sim.Cluster{}, objects, verify.Options{}))(t)
		if o, _ := result.Workloads[0].Outcome(verify.SurvivesZone); o.Verdict != verify.Fails {
			t.Errorf("with %d replicas it is %s", replicas, o.Verdict)
		}
	}
}

func TestAnInvalidWorkloadIsNeverTakenForSound(t *testing.T) {
	valid, invalid := web(3, spread.Across(spread.Zone)), web(3, spread.Across(spread.Zone))
	invalid.Spec.Template.Spec.TopologySpreadConstraints[0].MaxSkew = 0
	_, err := verify.CompareConstraints(sim.Cluster{}, []runtime.Object{valid}, []runtime.Object{invalid}, verify.Options{})
	if err == nil {
		t.Error("making it invalid is no regression")
	}
	s := fixture.Must(verify.Suggest(sim.Cluster{}, []runtime.Object{invalid}, verify.Options{}))(t)[0]
	if len(s.Faults) == 0 || s.Changed || s.Builder.Apply(valid) == nil {
		t.Errorf("got %+v", s)
	}
	if _, err := verify.Run(sim.Cluster{}, nil, verify.Options{Disable: []verify.Check{"survive-zone"}}); err == nil {
		t.Error("a misspelt check is accepted")
	}
}

func TestSurvivesRefusesWhatDoesNot(t *testing.T) {
	for says, obj := range map[string]runtime.Object{"one replica": web(1), "no workload": &corev1.Service{}, "is negative": web(-1)} {
		if err := verify.Survives(obj); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestSurvivesVouchesOnlyForWhatIsGuaranteed(t *testing.T) {
	deployment := func(replicas int32, constraints ...spread.Constraint) *appsv1.Deployment {
		d := &appsv1.Deployment{}
		d.Name, d.Spec.Replicas, d.Spec.Template.Labels = "web", &replicas, map[string]string{"app": "web"}
		d.Spec.Selector = &metav1.LabelSelector{MatchLabels: d.Spec.Template.Labels}
		fixture.Must(0, spread.New(constraints...).Apply(d))(t)
		return d
	}
	zonal := spread.Across(spread.Zone).WithMatchLabelKeys(spread.PodTemplateHash)
	gated := deployment(3, zonal)
	gated.Spec.Template.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "quota"}}
	for says, obj := range map[string]runtime.Object{
		"survives-node was not judged": &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "db-0"}},
		"survives-zone was not judged": deployment(0, zonal),
		"survives-zone is only likely": deployment(3),
		"scheduling gates":             gated,
	} {
		if err := verify.Survives(obj); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestASuggestionNeverKeepsASelectorThatTheBuilderRefuses(t *testing.T) {
	d := &appsv1.Deployment{}
	d.Name, d.Spec.Replicas, d.Spec.Template.Labels = "web", ptr.To(int32(3)), map[string]string{"app": "web"}
	d.Spec.Template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		MaxSkew: 1, TopologyKey: spread.Hostname, WhenUnsatisfiable: spread.DoNotSchedule,
		LabelSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "canary", Operator: spread.DoesNotExist}}},
	}}
	s := fixture.Must(verify.Suggest(sim.Cluster{}, []runtime.Object{d}, verify.Options{AssumeZones: true}))(t)[0]
	if err := s.Builder.Apply(d); err != nil || !s.Changed {
		t.Errorf("changed: %v; applying it: %v", s.Changed, err)
	}
}

func TestResultsCanBeComparedWithGoCmp(t *testing.T) {
	both := func(replicas int32) (verify.Result, []verify.Suggestion) {
		objects, opts := []runtime.Object{web(replicas)}, verify.Options{AssumeZones: true, Budgets: true}
		return fixture.Must(verify.Run(sim.Cluster{}, objects, opts))(t), fixture.Must(verify.Suggest(sim.Cluster{}, objects, opts))(t)
	}
	result, suggestions := both(3)
	sameResult, sameSuggestions := both(3)
	otherResult, otherSuggestions := both(1)
	if !cmp.Equal(result, sameResult) || !cmp.Equal(suggestions, sameSuggestions) ||
		cmp.Equal(result, otherResult) || cmp.Equal(suggestions[0].Builder, otherSuggestions[0].Builder) {
		t.Error("only the same input gives equal values")
	}
}

func TestNoVerdictRestsOnWhatKubernetesRefuses(t *testing.T) {
	const web = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 3, %s
  selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: a}]}}}}`
	for want, parts := range map[string][2]string{
		"no pod could be replaced": {"strategy: {rollingUpdate: {maxSurge: 0%, maxUnavailable: 0}},", "{kind: Namespace, apiVersion: v1}"},
		"refuses its budget b: spec.maxUnavailable cannot stand beside minAvailable": {"", `{apiVersion: policy/v1, kind: PodDisruptionBudget,
  metadata: {name: b}, spec: {minAvailable: 1, maxUnavailable: 1, selector: {}}}`},
		"refuses its autoscaler a: spec.maxReplicas": {"", `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler,
  metadata: {name: a}, spec: {minReplicas: 4, maxReplicas: 3, scaleTargetRef: {kind: Deployment, name: web}}}`},
	} {
		var objects []runtime.Object
		for _, text := range []string{fmt.Sprintf(web, parts[0]), parts[1]} {
			objects = append(objects, &unstructured.Unstructured{})
			fixture.Must(0, yaml.Unmarshal([]byte(text), objects[len(objects)-1]))(t)
		}
		result := fixture.Must(verify.Run(sim.Cluster{}, objects, verify.Options{}))(t)
		if len(result.Workloads) > 0 || len(result.Findings) != 1 || !strings.Contains(result.Findings[0].Message, want) {
			t.Errorf("want %q, got %+v", want, result)
		}
	}
}
