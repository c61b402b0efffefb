package advise

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/text/words"
)

const claimTemplate = "volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce]}}]"

func database(podSpec string) string {
	return fixture.Workload("StatefulSet", "db", "replicas: 3, "+claimTemplate, podSpec)
}

// volumesIn returns the claim and the volume of the database's pod in each of some zones.
func volumesIn(zones ...string) (manifests string) {
	const affinity = "nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: %s, operator: In, values: [%s]}]}]}}"
	for ordinal, name := range zones {
		volume := fmt.Sprint("disk-", ordinal)
		manifests += fixture.Object("v1", "PersistentVolumeClaim", fmt.Sprint("data-db-", ordinal), "spec: {volumeName: "+volume+"}") +
			fixture.Object("v1", "PersistentVolume", volume, "spec: {"+fmt.Sprintf(affinity, zone, name)+"}")
	}
	return manifests
}

func podsOn(isReady bool, nodes ...string) (manifests string) {
	for ordinal, node := range nodes {
		manifests += fixture.RunningPod("db", ordinal, node, isReady)
	}
	return manifests
}

func TestPodsWithVolumesGetAHardConstraintOnlyIfThoseAreSeen(t *testing.T) {
	t.Parallel()
	listedVolume := fixture.Object("v1", "PersistentVolume", "other, uid: a1", "spec: {claimRef: {namespace: other, name: data}}")
	shared := fixture.Workload("StatefulSet", "db", "replicas: 3", "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]") +
		fixture.Object("v1", "PersistentVolumeClaim", "data", "spec: {accessModes: [ReadWriteMany]}")
	for _, tc := range []struct {
		name, manifests    string
		getsHard, isUnseen bool
	}{
		{"no volumes", fixture.Workload("StatefulSet", "db", "replicas: 3", ""), true, false},
		{"volumes that may exist", database(""), false, true},
		{"a volume that every node reaches", shared, true, false},
		{"volumes that keep the pods apart anyway", database("") + volumesIn("zone-a", "zone-b", "zone-c"), false, false},
		{"volumes in two zones", database("") + volumesIn("zone-a", "zone-b", "zone-a"), false, false},
		{"only one of the volumes", database("") + volumesIn("zone-a"), false, true},
		{"a cluster that has none of them", database("") + listedVolume, true, false},
	} {
		s := suggestFirst(t, checkerOf(t, tc.manifests, "", 2, 2, 2), Options{})
		getsHard := slices.ContainsFunc(s.After.Source.Constraints(), func(c corev1.TopologySpreadConstraint) bool {
			return isHard(c) && c.TopologyKey == zone
		})
		if getsHard != tc.getsHard || s.HeldBack == words.HeldForUnseenVolumes != tc.isUnseen {
			t.Errorf("%s: the changes are %q, and %q is held back", tc.name, s.Changes, s.HeldBack.ID)
		}
	}
}

func TestAKeyIsCorrectedBesideUnseenVolumes(t *testing.T) {
	t.Parallel()
	s := suggestFirst(t, checkerOf(t, database(fixture.Spread("db", corev1.LabelFailureDomainBetaZone, "DoNotSchedule", "")), "", 2, 2, 2), Options{})
	if list := s.After.Source.Constraints(); list[0].TopologyKey != zone || list[0].MinDomains != nil {
		t.Errorf("only the key should change, and the changes are %q", s.Changes)
	}
}

func TestRunningPodsShowWhereTheirVolumesAre(t *testing.T) {
	for nodes, areUnseen := range map[string]bool{"a1 b1 c1": false, "a1 b1": true} {
		c := checkerOf(t, database("")+podsOn(true, strings.Fields(nodes)...), "", 2, 2, 2)
		if got := c.Inventory.MayHaveUnseenVolumes(c.Workloads[0]); got != areUnseen {
			t.Errorf("with pods on %s, three replicas may have unseen volumes: %t", nodes, got)
		}
	}
}

func TestARepairThatTurnsOnAHardConstraintIsInDoubtBesideVolumes(t *testing.T) {
	t.Parallel()
	const idle = "topologySpreadConstraints: [{maxSkew: 1, topologyKey: " + zone + ", whenUnsatisfiable: DoNotSchedule}]"
	repaired := fixture.Spread("db", zone, "DoNotSchedule", "")
	for volumes, isInDoubt := range map[string]bool{"": true, volumesIn("zone-a", "zone-b", "zone-c"): false} {
		older, newer := checkerOf(t, database(idle)+volumes, "", 2, 2, 2), checkerOf(t, database(repaired)+volumes, "", 2, 2, 2)
		found := fixture.Must(Compare(t.Context(), older, newer, ThisCluster))(t)
		if got := slices.ContainsFunc(found, func(r Regression) bool { return r.Check == check.Schedules }); got != isInDoubt {
			t.Errorf("schedules gets worse: %t, want %t, with the volumes %q", got, isInDoubt, volumes)
		}
	}
}

func TestNoRuleIsWeakenedForAMadeUpCluster(t *testing.T) {
	t.Parallel()
	manifests := web("replicas: 5", fixture.Spread("web", zone, "DoNotSchedule", "minDomains: 4"))
	for _, clusters := range []Clusters{ThisCluster, AnyCluster} {
		s := suggestFirst(t, checkerOf(t, manifests, ""), Options{Clusters: clusters})
		if isWeaker(s.Before.Source.Constraints(), s.After.Source.Constraints()) || s.HeldBack != words.HeldForMadeUpCluster {
			t.Errorf("the user may have four zones, but the changes are %q, and %q is held back", s.Changes, s.HeldBack.ID)
		}
	}
	s := suggestFirst(t, checkerOf(t, manifests, "", 2, 2, 2), Options{})
	if !isWeaker(s.Before.Source.Constraints(), s.After.Source.Constraints()) {
		t.Errorf("on three given zones minDomains should be lowered, and the changes are %q", s.Changes)
	}
}

func TestNothingThatReplacesCrashingPodsIsTakenForTheirCure(t *testing.T) {
	t.Parallel()
	manifests := fixture.Workload("StatefulSet", "db", "replicas: 2, podManagementPolicy: Parallel", "") +
		fixture.BudgetOn("db", "db", "minAvailable: 1") + podsOn(false, "a1", "a2")
	s := suggestFirst(t, checkerOf(t, manifests, "", 2, 2, 2), Options{})
	if s.IsChanged || s.HeldBack != words.HeldForUnreadyPods {
		t.Errorf("the changes are %q, and %q is held back", s.Changes, s.HeldBack.ID)
	}
	if len(s.Advice) != 1 || s.Advice[0].Changes[0].Kind != EvictUnready || !slices.Equal(s.Advice[0].Cures, []check.Name{check.Drains}) {
		t.Errorf("the advice is %q, want only AlwaysAllow, for drains", s.Advice)
	}
}
