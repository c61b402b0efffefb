package conformance

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"

	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/story"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/verify"
)

// An incident is a history that breaks a check of the workload web, with the change that cures it.
type incident struct {
	zones []int
	// changeNode, if set, is for each node.
	changeNode func(*corev1.Node)
	// parts names the workloads, which all have the kind, the spec and the pod spec.
	parts               []string
	kind, spec, podSpec string
	budget              string
	// minReplicas, if set, is that of an autoscaler.
	minReplicas int32

	events []actor.Event
	// upgradeOrder has nodes, or pods that stand for their nodes.
	upgradeOrder []string
	breaks       verify.Check
	// cure has pairs of an old and a new text, for the spec, the pod spec and the budget.
	cure []string
}

func zonalConstraints(more string) string {
	return "topologySpreadConstraints: [{maxSkew: 1, topologyKey: " + spread.Zone + ", labelSelector: {matchLabels: {app: web}}, " +
		"whenUnsatisfiable: DoNotSchedule" + more + "}, {maxSkew: 1, topologyKey: " + spread.Hostname +
		", labelSelector: {matchLabels: {app: web}}, whenUnsatisfiable: ScheduleAnyway}]"
}

const (
	oneContainer = "containers: [{name: main, image: example.invalid/app}], "
	lateVolumes  = "volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: late, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]"
	// inZoneOrder gives five pods their volumes in the zones a, b, c, a and b.
	inZoneOrder = `, affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [
  {weight: 100, preference: {matchExpressions: [{key: ` + spread.Zone + `, operator: In, values: [STORY-zone-a]}]}},
  {weight: 50, preference: {matchExpressions: [{key: ` + spread.Zone + `, operator: In, values: [STORY-zone-b]}]}}]}}`
)

var incidents = map[string]incident{
	"no-zones": {
		zones: []int{3}, changeNode: func(node *corev1.Node) { delete(node.Labels, spread.Zone) },
		kind: "StatefulSet", spec: "replicas: 3, " + lateVolumes, podSpec: oneContainer + zonalConstraints(""),
		breaks: verify.Schedules, cure: []string{"DoNotSchedule", "ScheduleAnyway"},
	},
	"deadlock": {
		zones: []int{3, 2, 2}, kind: "StatefulSet", spec: "replicas: 5, " + lateVolumes,
		podSpec: oneContainer + zonalConstraints("") + inZoneOrder, budget: "maxUnavailable: 2",
		events: []actor.Event{{Verb: actor.Upgrade}}, upgradeOrder: []string{"web-0", "web-2", "web-0"},
		breaks: verify.Schedules, cure: []string{"maxUnavailable: 2", "maxUnavailable: 1"},
	},
	"apply": {
		zones: []int{2, 2, 2}, kind: "Deployment", spec: "replicas: 1, strategy: {rollingUpdate: {maxUnavailable: 1, maxSurge: 1}}",
		podSpec: oneContainer + zonalConstraints(", matchLabelKeys: [pod-template-hash]"), minReplicas: 3,
		events: []actor.Event{{Verb: actor.Apply}},
		breaks: verify.SurvivesRollout, cure: []string{"replicas: 1, ", ""},
	},
	"two-at-once": {
		zones: []int{1, 1, 1}, kind: "Deployment", spec: "replicas: 3", budget: "maxUnavailable: 1",
		podSpec: oneContainer + zonalConstraints(", nodeTaintsPolicy: Honor, matchLabelKeys: [pod-template-hash]"),
		events:  []actor.Event{{Verb: actor.Upgrade, AtOnce: 2}}, upgradeOrder: []string{"STORY-a1", "STORY-b1"},
		breaks: verify.SurvivesZone, cure: []string{"DoNotSchedule", "DoNotSchedule, minDomains: 2"},
	},
	"replaced": {
		zones: []int{1, 1}, kind: "Deployment", spec: "replicas: 2",
		podSpec: oneContainer + zonalConstraints(", matchLabelKeys: [pod-template-hash]"),
		events:  []actor.Event{{Verb: actor.Replace, Value: "STORY-b1"}, {Verb: actor.Recover}},
		breaks:  verify.SurvivesZone, cure: []string{"DoNotSchedule", "DoNotSchedule, minDomains: 2"},
	},
	"full-nodes": {
		zones: []int{3}, changeNode: func(node *corev1.Node) { node.Status.Allocatable[corev1.ResourceCPU] = apiresource.MustParse("2") },
		parts: []string{"api", "cache"}, kind: "Deployment", spec: "replicas: 1, strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}",
		podSpec: "containers: [{name: main, image: example.invalid/app, resources: {requests: {cpu: 1200m}}}]",
		events:  []actor.Event{{Verb: actor.Rollout}},
		breaks:  verify.RollsOut, cure: []string{"maxSurge: 1, maxUnavailable: 0", "maxSurge: 0, maxUnavailable: 1"},
	},
}

// history returns the incident in a namespace. edits are pairs of an old and a new text.
func (in incident) history(t *testing.T, name string, edits ...string) (h story.History, upgradeOrder []string) {
	edit := strings.NewReplacer(append(edits, "STORY", name)...).Replace
	h.Story = story.OnNodes(name, in.zones...)
	for i := 0; in.changeNode != nil && i < len(h.Nodes); i++ {
		in.changeNode(&h.Nodes[i])
	}
	const manifest = `{metadata: {name: %[1]s, namespace: STORY}, spec: {%[2]s, selector: {matchLabels: {part: %[1]s}},
  template: {metadata: {labels: {app: web, part: %[1]s}}, spec: {nodeSelector: {` + story.Label + `: STORY}, %[3]s}}}}`
	for _, part := range append([]string{"web"}, in.parts...) {
		if text := edit(fmt.Sprintf(manifest, part, in.spec, in.podSpec)); in.kind == "StatefulSet" {
			h.Workloads = append(h.Workloads, fixture.FromYAML[*appsv1.StatefulSet](t, text))
		} else {
			h.Workloads = append(h.Workloads, fixture.FromYAML[*appsv1.Deployment](t, text))
		}
	}
	h.Workload = h.Workloads[0]
	if in.budget != "" {
		h.Budget = fixture.FromYAML[*policyv1.PodDisruptionBudget](t,
			edit("{metadata: {name: web, namespace: STORY}, spec: {selector: {matchLabels: {app: web}}, "+in.budget+"}}"))
	}
	if in.minReplicas > 0 {
		h.Autoscale(in.minReplicas)
	}
	for _, e := range in.events {
		if e.Value = edit(e.Value); e.IsForWorkloads() {
			e.Workload = h.ID("web")
		}
		h.Events = append(h.Events, e)
	}
	for _, node := range in.upgradeOrder {
		upgradeOrder = append(upgradeOrder, edit(node))
	}
	return h, upgradeOrder
}

func TestIncidentsComeAboutUntilTheyAreCured(t *testing.T) {
	cp := startForStories(t)
	var lives []*life
	checks := map[*life]verify.Check{}
	for name, in := range incidents {
		for suffix, edits := range map[string][]string{"-before": nil, "-after": in.cure} {
			h, order := in.history(t, name+suffix, edits...)
			l := lifeOf(t, cp, h, 0)
			o, _ := l.verdicts[0].Outcome(in.breaks)
			if isCured := edits != nil; (o.Severity == "") != isCured {
				t.Errorf("%s: %s is %s", l.Name, in.breaks, o.Verdict)
			} else if !isCured {
				l.mustFail = &o
			}
			l.upgradeOrder, checks[l] = order, in.breaks
			lives = append(lives, l)
		}
	}
	live(t, cp, lives)
	for _, l := range lives {
		subject := [2]string{"web", string(checks[l])}
		if isBroken := l.broken[subject] > 0; isBroken != (l.mustFail != nil) || l.played < len(l.Events) || !isBroken && l.kept[subject] == 0 {
			t.Errorf("%s: after %d events, %s broke %d times and held %d times; Kubernetes gave %q",
				l.Name, l.played, checks[l], l.broken[subject], l.kept[subject], l.outcome())
		}
	}
}
