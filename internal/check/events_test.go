package check

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread/diag"
)

const (
	byRevision  = "matchLabelKeys: [pod-template-hash]"
	honorTaints = "nodeTaintsPolicy: Honor, " + byRevision
	ownVolumes  = "volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce]}}]"
)

func overZones(more string) string { return fixture.Spread("web", zoneKey, "DoNotSchedule", more) }

func overNodes(more string) string {
	return fixture.Spread("web", corev1.LabelHostname, "DoNotSchedule", more)
}

func withVolumes(spec, podSpec string) string {
	return fixture.Workload("StatefulSet", "web", spec+", "+ownVolumes, podSpec)
}

func budgetOf(limit string) string { return fixture.BudgetOn("web", "web", limit) }

func asking(cpu string) string {
	return "containers: [{name: main, resources: {requests: {cpu: " + cpu + "}}}]"
}

func withoutZones(nodes []corev1.Node) []corev1.Node {
	for _, node := range nodes {
		delete(node.Labels, zoneKey)
	}
	return nodes
}

func ofCPUs(cpu string, nodes []corev1.Node) []corev1.Node {
	for _, node := range nodes {
		node.Status.Allocatable[corev1.ResourceCPU] = resource.MustParse(cpu)
	}
	return nodes
}

// neighbours returns workloads of one replica that bear on web only by the room that they take.
func neighbours(count int, cpu string) (text string) {
	for i := range count {
		text += fixture.Workload("Deployment", fmt.Sprint("neighbour", i), "", asking(cpu))
	}
	return text
}

func TestFailuresThatTakeAnUpgradeAReplacementAnApplyOrNeighbours(t *testing.T) {
	t.Parallel()
	const tightStrategy = "strategy: {rollingUpdate: {maxUnavailable: 1, maxSurge: 1}}"
	oneAtATime, preset := budgetOf("maxUnavailable: 1"), overZones("minDomains: 2, "+honorTaints)
	for name, tc := range map[string]struct {
		nodes     []corev1.Node
		manifests string
		check     Name
		grade     Grade
		severity  diag.Severity
		trouble   words.Trouble
		// step is one that the story must have, if it has any.
		step string
	}{
		"an upgrade deadlocks an OrderedReady StatefulSet": {
			nil, withVolumes("replicas: 5", overZones("")) + budgetOf("maxUnavailable: 2"),
			Schedules, FailsOrdinarily, diag.Error, words.NoNode, "upgrade",
		},
		"the same deadlock in a set that is too large to search": {
			nil, withVolumes("replicas: 14", overZones("")) + budgetOf("maxUnavailable: 4"),
			Drains, FailsOrdinarily, diag.Error, words.NoNode, "upgrade",
		},
		"two nodes at once leave the pods on the third": {
			model.Zones(1, 1, 1), deployment("replicas: 3", overZones(honorTaints)) + oneAtATime,
			SurvivesNode, FailsRarely, diag.Warning, words.NotSpread, "upgrade=2",
		},
		"a third of many nodes is two small zones": {
			model.Zones(26, 2, 2), deployment("replicas: 30", overZones(honorTaints)) + oneAtATime,
			SurvivesZone, FailsRarely, diag.Warning, words.NotSpread, "upgrade=10",
		},
		"a zone is gone while its node is replaced": {
			model.Zones(1, 1), deployment("replicas: 2", overZones(byRevision)) + oneAtATime,
			SurvivesZone, FailsRarely, diag.Warning, words.NotSpread, "replace=a1",
		},
		"an apply resets the replicas": {
			nil, deployment("replicas: 1, "+tightStrategy, preset) + fixture.Autoscaler("web", 3, 4),
			SurvivesRollout, FailsOrdinarily, diag.Error, words.ReplicasReset, "apply",
		},
		"a blocked drain is forced": {
			nil, deployment("replicas: 3", preset) + budgetOf("minAvailable: 3"),
			SurvivesUpgrade, FailsOrdinarily, diag.Error, words.BudgetBlocksDrain, "drain=a1",
		},
		"a blocked drain is forced although drains is ignored": {
			nil, strings.Replace(deployment("", ""), "name: web", "name: web, annotations: {topospread/ignore: drains}", 1) + budgetOf("minAvailable: 1"),
			SurvivesUpgrade, FailsEveryTime, diag.Warning, words.BudgetBlocksDrain, "drain=a1",
		},
		"a scale-down from equally full nodes": {
			model.Zones(8, 8, 8), deployment("", preset) + fixture.Autoscaler("web", 3, 20),
			SurvivesZone, FailsRarely, diag.Warning, words.NotSpread, "scale=3",
		},
		"a scale-down after drains in the other zones": {
			nil, deployment("", preset+", "+asking("1")) + fixture.Autoscaler("web", 4, 12),
			SurvivesZone, FailsRarely, diag.Warning, words.NotSpread, "scale=4",
		},
		"volumes on nodes without zones": {
			withoutZones(model.Zones(3)), withVolumes("replicas: 3", overZones("")),
			Schedules, FailsOrdinarily, diag.Error, words.NoNode, "",
		},
		"volumes on no selected node": {
			withoutZones(model.Zones(3)), withVolumes("replicas: 3", "nodeSelector: {pool: none}"),
			Schedules, FailsOrdinarily, diag.Error, words.NoNode, "",
		},
		"neighbours leave no room for the surge": {
			ofCPUs("2", model.Zones(3)), deployment("", asking("1200m")) + neighbours(2, "1200m"),
			RollsOut, FailsOrdinarily, diag.Error, words.NoRoom, "rollout=web",
		},
		"neighbours leave no room for a lost pod, which a second replica would not cure": {
			ofCPUs("2", model.Zones(3)), deployment("", asking("1200m")) + neighbours(2, "1200m"),
			Recovers, FailsRarely, diag.Warning, words.NoRoom, "outage=kubernetes.io/hostname=",
		},
		"neighbours leave no room for the autoscaler's peak": {
			ofCPUs("2", model.Zones(3)), deployment("", asking("1200m")) + fixture.Autoscaler("web", 1, 2) + neighbours(2, "1200m"),
			Schedules, FailsOrdinarily, diag.Error, words.NoRoom, "scale=web:2",
		},
		"neighbours leave no room for an evicted pod, and a budget holds the next": {
			ofCPUs("2", model.Zones(2)), neighbours(1, "2") + deployment("replicas: 2", asking("1")) + oneAtATime,
			Drains, FailsOrdinarily, diag.Error, words.NoRoom, "drain=",
		},
		"neighbours gather the pods on one node": {
			ofCPUs("2", model.Zones(3)), neighbours(2, "2") + deployment("replicas: 2", asking("1")),
			SurvivesNode, FailsOrdinarily, diag.Error, words.NotSpread, "outage=",
		},
		"one replica is held by its volume": {
			nil, deployment("strategy: {type: Recreate}", "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]") +
				fixture.Object("v1", "PersistentVolumeClaim", "data", "spec: {accessModes: [ReadWriteOnce]}"),
			Recovers, FailsRarely, diag.Warning, words.HeldByVolume, "outage=zone-a",
		},
		"one replica fits no node": {
			ofCPUs("1", model.Zones(1, 1)), deployment("", asking("2")),
			SurvivesNode, FailsEveryTime, diag.Warning, words.NoRoom, "outage=",
		},
		"one replica is not ready": {
			model.Zones(1, 1), fixture.RunningPod("web", 0, "a1", false),
			SurvivesNode, FailsEveryTime, diag.Warning, words.UnreadyPods, "outage=",
		},
	} {
		t.Run(name, func(t *testing.T) {
			judged := judgeAll(t, smallCase{manifests: tc.manifests, nodes: tc.nodes}.checker(t, usualEffort))
			w := judged[slices.IndexFunc(judged, func(w Judged) bool { return w.Source.Meta.GetName() == "web" })]
			o := *w.Outcome(tc.check)
			if o.Failure == nil {
				t.Fatalf("%s %s", tc.check, o.Grade().Phrase())
			}
			steps := strings.Join(o.Failure.Steps(), " ")
			if o.Grade() != tc.grade || o.Severity() != tc.severity || o.Trouble(w.Source) != tc.trouble || !strings.Contains(steps, tc.step) {
				t.Errorf("%s %s as a %s of the kind %s, after %q\nwant: %s, %s, %s, %q",
					tc.check, o.Grade().Phrase(), o.Severity(), o.Trouble(w.Source).ID, steps, tc.grade, tc.severity, tc.trouble.ID, tc.step)
			}
		})
	}
}

func TestTheCuresOfThoseFailuresAreGuaranteed(t *testing.T) {
	t.Parallel()
	oneAtATime, preset := budgetOf("maxUnavailable: 1"), overZones("minDomains: 2, "+honorTaints)
	for name, c := range map[string]smallCase{
		"Parallel pods":              {manifests: withVolumes("replicas: 14, podManagementPolicy: Parallel", overZones("")) + budgetOf("maxUnavailable: 4")},
		"a budget of one":            {manifests: withVolumes("replicas: 14", overZones("")) + oneAtATime},
		"minDomains":                 {manifests: deployment("replicas: 2", preset) + oneAtATime, nodes: model.Zones(1, 1, 1)},
		"no replicas":                {manifests: deployment("strategy: {rollingUpdate: {maxUnavailable: 1}}", preset) + fixture.Autoscaler("web", 3, 4) + oneAtATime},
		"one pod on each of 10":      {manifests: deployment("replicas: 10", strings.TrimSuffix(overZones(byRevision), "]")+", "+strings.SplitN(overNodes(byRevision), "[", 2)[1]) + oneAtATime},
		"one zone is not to be lost": {manifests: deployment("replicas: 2", fixture.OnePerNode("web")) + oneAtATime, nodes: model.Zones(3)},
	} {
		for _, o := range judgeFirst(t, c).Outcomes {
			if o.Verdict() != Guaranteed && o.Check != Recovers {
				t.Errorf("%s: %s %s: %s", name, o.Check, o.Grade().Phrase(), o.Reason())
			}
		}
	}
}

func TestPodsThatReturnToADrainedNodeHideNoBlockedDrain(t *testing.T) {
	manifests := deployment("replicas: 3", "tolerations: [{operator: Exists}]") + fixture.Autoscaler("web", 2, 3) + budgetOf("minAvailable: 2")
	if o := judgeFirst(t, smallCase{manifests: manifests}).Outcome(SurvivesUpgrade); o.Verdict() == Guaranteed {
		t.Error("survives-upgrade is guaranteed, although the budget blocks each drain at 2 replicas")
	}
}

func TestASearchStillGuaranteesOnManyNodes(t *testing.T) {
	t.Parallel()
	manifests := deployment("strategy: {type: Recreate}", "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]") +
		fixture.Object("v1", "PersistentVolumeClaim", "data", "spec: {accessModes: [ReadWriteOnce]}")
	if o := judgeFirst(t, smallCase{manifests: manifests, nodes: model.Zones(40, 40, 40)}).Outcome(RollsOut); o.Basis != Search {
		t.Errorf("where an upgrade drains 40 nodes at once, rolls-out %s on the basis %d", o.Grade().Phrase(), o.Basis)
	}
}

func TestReplicasAboveTheAutoscalersMaximumEarnNoGuarantee(t *testing.T) {
	manifests := deployment("replicas: 3, strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}", "") + fixture.Autoscaler("web", 2, 2)
	if o := judgeFirst(t, smallCase{manifests: manifests, demand: "2"}).Outcome(SurvivesRollout); o.Verdict() == Guaranteed {
		t.Error("two pods are said to stay ready, although the autoscaler can go back to 2 replicas during the rollout")
	}
}

func TestAnApplyMayLeaveAStatefulSetOnlyItsPendingPods(t *testing.T) {
	manifests := withVolumes("replicas: 2, podManagementPolicy: Parallel", "") +
		strings.Replace(fixture.Autoscaler("web", 3, 6), "kind: Deployment", "kind: StatefulSet", 1)
	if kept := (smallCase{manifests: manifests}).scenario(t, usualEffort).fewestInRollout(0, 6, 5); kept != 0 {
		t.Errorf("%d pods are said to stay ready, although pod 0 may be the Pending one when pod 1 is updated", kept)
	}
}

func TestARunOverrulesAProof(t *testing.T) {
	s := smallCase{manifests: deployment("replicas: 4", fixture.OnePerNode("web")), nodes: model.Zones(3)}.scenario(t, usualEffort)
	wronglyProved := *schedulesCheck
	wronglyProved.prove = func(*prover, int) bool { return true }
	s.goals = []goal{{&wronglyProved, 0}}
	if _, isBroken := s.gatherEvidence(t.Context()).witnesses[s.goals[0]]; !isBroken {
		t.Error("four pods that repel each other are said to run on three nodes")
	}
}

func TestTheMadeUpClusterFitsTheWorkload(t *testing.T) {
	t.Parallel()
	const onControlPlane = "nodeSelector: {node-role.kubernetes.io/control-plane: ''}, "
	for name, tc := range map[string]struct {
		manifests, demand string
		check             Name
		want              Verdict
	}{
		"room for the autoscaler's peak": {
			deployment("", overNodes(byRevision)) + fixture.Autoscaler("web", 3, 10) + budgetOf("maxUnavailable: 1"), "", Drains, Guaranteed,
		},
		"no control plane that an ignored taint would count": {deployment("replicas: 10", overNodes("")), "", Recovers, Guaranteed},
		"three nodes for the control plane":                  {deployment("replicas: 3", onControlPlane+fixture.OnePerNode("web")), "", Schedules, Guaranteed},
		"and no fourth":                                      {deployment("replicas: 3", onControlPlane+fixture.OnePerNode("web")), "", RollsOut, Fails},
	} {
		if o := judgeFirst(t, smallCase{manifests: tc.manifests, demand: tc.demand}).Outcome(tc.check); o.Verdict() != tc.want {
			t.Errorf("%s: %s is %s, want %s: %s", name, tc.check, o.Verdict(), tc.want, o.Reason())
		}
	}
}

func TestANeedIsStatedOnlyIfItHoldsOnLargerClusters(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		manifests, demand string
		want              *Needs
	}{
		"one replica":                  {deployment("", ""), "", &Needs{0, 1}},
		"a node each, and the surge":   {deployment("replicas: 3", overNodes("")), "", &Needs{0, 4}},
		"minDomains":                   {deployment("replicas: 2", overZones("minDomains: 2, "+honorTaints)), "", &Needs{2, 1}},
		"a zone must outlast its node": {deployment("replicas: 2", overZones(byRevision)), "", &Needs{2, 2}},
		"a drain needs a second node in each zone": {
			deployment("replicas: 4", overZones("minDomains: 2, "+byRevision)) + budgetOf("minAvailable: 3"), "", &Needs{2, 2},
		},
		"three pods can keep a zone of two nodes cordoned": {
			deployment("replicas: 6", overZones("minDomains: 2, "+byRevision)) + budgetOf("minAvailable: 5"), "", &Needs{2, 3},
		},
		"a majority owes nothing to a control plane": {deployment("replicas: 4", overNodes("")), "majority", &Needs{0, 6}},
		"volumes under a constraint need zones":      {withVolumes("replicas: 3", overZones("")), "", &Needs{3, 1}},
		"beside a large zone, an upgrade closes all the others": {
			deployment("replicas: 3", overZones(honorTaints)), "", nil,
		},
		"a budget that another workload can use up": {
			deployment("replicas: 2", overZones("minDomains: 2, "+honorTaints)) + neighbours(1, "1") +
				fixture.Object("policy/v1", "PodDisruptionBudget", "all", "spec: {maxUnavailable: 1, selector: {}}"), "", nil,
		},
		"scores":               {deployment("replicas: 3", ""), "", nil},
		"zones chosen by name": {deployment("", "nodeSelector: {"+zoneKey+": west}"), "", nil},
	} {
		checker := smallCase{manifests: tc.manifests, demand: tc.demand}.checker(t, usualEffort)
		checker.WantsDetail = true
		if got := checker.Judge(t.Context(), checker.Workloads)[0].Needs; fmt.Sprint(got) != fmt.Sprint(tc.want) {
			t.Errorf("%s: the zones and the nodes in each are %v, want %v", name, got, tc.want)
		}
	}
}

func TestScoresKeepLargeWorkloadsApartWithoutASample(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		smallCase
		proved []Name
	}{
		"the default constraints": {smallCase{manifests: deployment("replicas: 60", asking("1"))}, []Name{SurvivesNode, SurvivesZone}},
		"a sample of 300 nodes":   {smallCase{manifests: deployment("replicas: 30", ""), nodes: model.Zones(100, 100, 100)}, []Name{SurvivesNode, SurvivesZone}},
		"volumes":                 {smallCase{manifests: withVolumes("replicas: 9", "")}, []Name{SurvivesNode, SurvivesZone}},
		"an autoscaler":           {smallCase{manifests: deployment("", "") + fixture.Autoscaler("web", 10, 30)}, []Name{SurvivesNode}},
		"two zones":               {smallCase{manifests: deployment("replicas: 20", ""), nodes: model.Zones(3, 3)}, []Name{SurvivesNode}},
		"a preferred zone": {smallCase{manifests: deployment("replicas: 20", "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: "+
			"[{weight: 1, preference: {matchExpressions: [{key: "+zoneKey+", operator: In, values: [zone-a]}]}}]}}")}, nil},
	} {
		s := tc.scenario(t, usualEffort)
		var proved []Name
		for _, g := range s.newProver().provedByScores(s.goals) {
			proved = append(proved, g.Name)
		}
		if !slices.Equal(proved, tc.proved) {
			t.Errorf("%s: the scores prove %v, want %v", name, proved, tc.proved)
		}
	}
}
