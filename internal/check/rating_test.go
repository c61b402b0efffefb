package check

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread/diag"
)

const zoneKey = corev1.LabelTopologyZone

func deployment(spec, podSpec string) string {
	return fixture.Workload("Deployment", "web", spec, podSpec)
}

func judgeFirst(t *testing.T, c smallCase) Judged {
	judged, _, err := c.checker(t, usualEffort).Run(t.Context())
	return fixture.Must(judged, err)(t)[0]
}

func TestEachFailureHasItsGradeSeverityTroubleAndWords(t *testing.T) {
	t.Parallel()
	const inZoneA = "nodeSelector: {" + zoneKey + ": zone-a}"
	hard := fixture.Spread("web", zoneKey, "DoNotSchedule", "")
	oneAtATime := fixture.BudgetOn("web", "web", "maxUnavailable: 1")
	set := func(podSpec string) string { return fixture.Workload("StatefulSet", "web", "replicas: 3", podSpec) }
	for _, tc := range []struct {
		name, manifests string
		zones           []int
		check           Name
		grade           Grade
		severity        diag.Severity
		trouble         words.Trouble
		reason          string
	}{
		{"one replica", deployment("", ""), nil, SurvivesNode, FailsEveryTime, diag.Warning, words.OneReplica, "one replica, which goes with its node"},
		{"one replica is not replaced", deployment("", inZoneA), nil, Recovers, FailsRarely, diag.Warning, words.OneReplica, "0 of 1 pods run"},
		{"one replica only at the autoscaler's minimum", deployment("", hard) + fixture.Autoscaler("web", 1, 2), []int{1, 1}, SurvivesUpgrade, FailsEveryTime, diag.Warning, words.OneReplica, "no replica to spare"},
		{"an autoscaler that scales down to one", deployment("", fixture.OnePerNode("web")) + fixture.Autoscaler("web", 1, 2), nil, SurvivesNode, FailsRarely, diag.Warning, words.OneReplica, "one replica"},
		{"one zone", deployment("replicas: 2", inZoneA), nil, SurvivesZone, FailsOrdinarily, diag.Error, words.NotSpread, "losing zone zone-a takes every ready pod"},
		{"Recreate", deployment("replicas: 2, strategy: {type: Recreate}", ""), nil, SurvivesRollout, FailsEveryTime, diag.Warning, words.Recreate, "Recreate stops all"},
		{"a loose strategy", deployment("replicas: 2, strategy: {rollingUpdate: {maxUnavailable: 2}}", ""), nil, SurvivesRollout, FailsOrdinarily, diag.Error, words.LooseStrategy, "lower maxUnavailable"},
		{"no budget", deployment("replicas: 2", ""), nil, SurvivesUpgrade, FailsEveryTime, diag.Warning, words.NoBudget, "no PodDisruptionBudget"},
		{"a loose budget", deployment("replicas: 2", "") + fixture.BudgetOn("web", "wide", "maxUnavailable: 2"), nil, SurvivesUpgrade, FailsOrdinarily, diag.Error, words.LooseBudget, "the budget wide lets"},
		{"a budget that blocks one replica", deployment("", "") + fixture.BudgetOn("web", "web", "minAvailable: 1"), nil, Drains, FailsOrdinarily, diag.Error, words.BudgetBlocksDrain, "the drain does not finish"},
		{"too few nodes", deployment("replicas: 3", fixture.OnePerNode("web")), []int{1, 1}, Schedules, FailsOrdinarily, diag.Error, words.NoNode, "2 of 3 pods run"},
		{"no node for the surge", deployment("replicas: 2", fixture.OnePerNode("web")), []int{1, 1}, RollsOut, FailsOrdinarily, diag.Error, words.NoNode, "stalls with 0 of 2"},
		{"a loss leaves the pods together", deployment("replicas: 2", fixture.Spread("web", zoneKey, "DoNotSchedule", "nodeTaintsPolicy: Honor, matchLabelKeys: [pod-template-hash]")), []int{2, 2}, SurvivesZone, FailsRarely, diag.Warning, words.NotSpread, "takes every ready pod"},
		{"a hard constraint blocks replacements", deployment("replicas: 3", hard), nil, Recovers, FailsRarely, diag.Warning, words.NotReplaced, "2 of 3 pods run"},
		{"a StatefulSet waits for its node", set(""), nil, Recovers, FailsRarely, diag.Note, words.NotReplaced, "stays Terminating"},
		{"an inferred majority is lost", set(hard) + oneAtATime, []int{2, 2}, SurvivesZone, FailsOrdinarily, diag.Warning, words.NotSpread, "leaves 1 of 3 pods ready, and 2 must be"},
		{"every pod is lost, which no inferred majority excuses", set(inZoneA) + oneAtATime, nil, SurvivesZone, FailsOrdinarily, diag.Error, words.NotSpread, "takes every ready pod"},
		{"something is not modeled", deployment("replicas: 2", "runtimeClassName: gvisor"), nil, Schedules, NotJudged, diag.Warning, words.CannotBeJudged, "depends on a runtime class"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if tc.zones == nil {
				tc.zones = []int{1, 1, 1}
			}
			w := judgeFirst(t, smallCase{manifests: tc.manifests, nodes: model.Zones(tc.zones...)})
			o := *w.Outcome(tc.check)
			if o.Grade() != tc.grade || o.Severity() != tc.severity || o.Trouble(w.Source) != tc.trouble || !strings.Contains(o.Reason(), tc.reason) {
				t.Errorf("%s %s as a %s of the kind %s: %s\nwant: %s, %s, %s, %q", tc.check, o.Grade().Phrase(), o.Severity(), o.Trouble(w.Source).ID, o.Reason(),
					tc.grade, tc.severity, tc.trouble.ID, tc.reason)
			}
		})
	}
}

func TestAWorkloadThatCannotBeDeployedHasNoGuarantee(t *testing.T) {
	w := judgeFirst(t, smallCase{manifests: deployment("replicas: 4", fixture.OnePerNode("web")), nodes: model.Zones(1, 1, 1)})
	if w.Outcome(Schedules).Verdict() != Fails || w.Outcome(SurvivesZone).Verdict() != Likely {
		t.Errorf("schedules is %s and survives-zone %s; want fails and likely", w.Outcome(Schedules).Verdict(), w.Outcome(SurvivesZone).Verdict())
	}
	for _, o := range w.Outcomes {
		if o.Verdict() == Guaranteed {
			t.Errorf("%s is guaranteed, although a pod never gets a node", o.Check)
		}
	}
}

func TestWorkloadsThatShareFullNodesFailTogether(t *testing.T) {
	const large = "containers: [{name: main, resources: {requests: {cpu: 20}}}]"
	c := smallCase{nodes: model.Zones(1, 1, 1), manifests: deployment("replicas: 2", large) + fixture.Workload("Deployment", "api", "replicas: 2", large)}
	judged, losses, err := c.checker(t, usualEffort).Run(t.Context())
	o := fixture.Must(judged, err)(t)[1].Outcome(Schedules)
	if o.Grade() != FailsOrdinarily || !o.Failure.IsFromSharedRun {
		t.Errorf("of four pods that each fill one of three nodes, schedules %s", o.Grade().Phrase())
	}
	if len(losses) != 3 || losses[0].LostPods != 1 || losses[0].WithoutRoom != 2 {
		t.Errorf("each of three zones should lose 1 pod and leave 2 without room: %+v", losses)
	}
}

func TestWorkloadsUnderOneBudgetAreDrainedTogether(t *testing.T) {
	both := strings.ReplaceAll(deployment("", "")+fixture.Workload("Deployment", "api", "", ""), "labels: {app", "labels: {shop: x, app")
	for limit, want := range map[string]Verdict{"minAvailable: 1": Guaranteed, "minAvailable: 2": Fails} {
		budget := fixture.Object("policy/v1", "PodDisruptionBudget", "shop", "spec: {selector: {matchLabels: {shop: x}}, "+limit+"}")
		if got := judgeFirst(t, smallCase{manifests: both + budget}).Outcome(Drains).Verdict(); got != want {
			t.Errorf("with %s over two single replicas, drains is %s, want %s", limit, got, want)
		}
	}
}

func TestEveryCheckIsWhole(t *testing.T) {
	for _, p := range properties {
		hasOneCondition := (p.holds == nil) != (p.survivors == nil)
		if !hasOneCondition || p.appliesTo == nil || p.rate == nil || p.reason == nil || p.trouble == nil || p.Summary == "" || p.Doc == "" || p.Severity == "" {
			t.Errorf("%s needs one condition, and appliesTo, rate, reason, trouble, Summary, Doc and Severity", p.Name)
		}
	}
}
