package actor_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/fingerprint"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

func worldOf(t *testing.T, manifests string, zones ...int) *actor.World {
	t.Helper()
	inv := fixture.Must(inventory.New(fixture.Objects(t, []byte(manifests)), nil))(t)
	nodes, _, err := actor.CheckNodes(model.Zones(zones...), inv)
	return actor.New(actor.Config{Inventory: inv, Workloads: inv.Workloads, Nodes: fixture.Must(nodes, err)(t)})
}

// play deploys the workloads, and lets each event happen in turn.
func play(t *testing.T, w *actor.World, events ...actor.Event) *actor.World {
	t.Helper()
	by := explore.NewSeeded(0, nil)
	w.Settle(by)
	for _, e := range events {
		fixture.Must(0, w.Begin(e, by))(t)
		w.Settle(by)
	}
	return w
}

func TestTheEvictionAPI(t *testing.T) {
	budget := func(spec string) string { return fixture.BudgetOn("db", "db", spec) }
	for _, tc := range []struct {
		name, budgets string
		// ready says whether the pod on the drained node is, and whether the other is.
		ready     [2]bool
		isEvicted bool
	}{
		{"no budget", "", [2]bool{true, true}, true},
		{"one to spare", budget("minAvailable: 1"), [2]bool{true, true}, true},
		{"none to spare", budget("minAvailable: 2"), [2]bool{true, true}, false},
		{"two budgets refuse what each would allow", budget("minAvailable: 1") + fixture.BudgetOn("db", "other", "minAvailable: 1"), [2]bool{true, true}, false},
		{"an unready pod under a budget that is met", budget("minAvailable: 1"), [2]bool{false, true}, true},
		{"an unready pod under a budget that is not met", budget("minAvailable: 1"), [2]bool{false, false}, false},
		{"AlwaysAllow lets an unready pod go", budget("minAvailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow"), [2]bool{false, false}, true},
		{"AlwaysAllow does not let a ready pod go", budget("minAvailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow"), [2]bool{true, false}, false},
	} {
		manifests := fixture.RunningPod("db", 0, "a1", tc.ready[0]) + fixture.RunningPod("db", 1, "b1", tc.ready[1]) + tc.budgets
		w := play(t, worldOf(t, manifests, 1, 1), actor.Event{Verb: actor.Drain, Value: "a1"})
		if isEvicted := w.Status(0).Unevicted == 0; isEvicted != tc.isEvicted {
			t.Errorf("%s: the pod is evicted: %t, want %t", tc.name, isEvicted, tc.isEvicted)
		}
		if !tc.isEvicted && w.Cause(0).Kind != actor.BudgetHoldsPods {
			t.Errorf("%s: the cause is %+v, want the budget", tc.name, w.Cause(0))
		}
	}
}

func TestAnEventLeavesANamesakeOfAnotherKindAlone(t *testing.T) {
	set := strings.ReplaceAll(fixture.Workload("StatefulSet", "cache", "", ""), "app: cache", "app: store")
	scaling := actor.Event{Verb: actor.Scale, Replicas: 3, Workload: workload.NewID("Deployment", "", "cache")}
	w := play(t, worldOf(t, fixture.Workload("Deployment", "cache", "", "")+set, 1), scaling)
	if w.Status(0).Ready != 3 || w.Status(1).Ready != 1 {
		t.Errorf("after %s the Deployment has %d pods and the StatefulSet %d", scaling, w.Status(0).Ready, w.Status(1).Ready)
	}
}

func TestAFingerprintTellsAllButNames(t *testing.T) {
	const zone = corev1.LabelTopologyZone
	const claims = "volumeClaimTemplates: [{metadata: {name: data}}]"
	web := func(spec, podSpec string) string { return fixture.Workload("Deployment", "web", spec, podSpec) }
	set := func(spec string) string { return fixture.Workload("StatefulSet", "web", spec, "") }
	variants := []string{
		web("", ""), web("replicas: 2", ""), web("strategy: {type: Recreate}", ""), web("strategy: {rollingUpdate: {maxSurge: 2}}", ""),
		web("minReadySeconds: 5", ""), web("", "") + fixture.Autoscaler("web", 1, 2), web("", "") + fixture.Autoscaler("web", 1, 3),
		web("", "containers: [{name: web, resources: {requests: {cpu: 1}}}]"), web("", "containers: [{name: web, ports: [{containerPort: 80, hostPort: 80}]}]"),
		web("", "nodeSelector: {disk: ssd}"), web("", "tolerations: [{operator: Exists}]"), web("", "schedulerName: other"), web("", "priorityClassName: high"),
		web("", fixture.OnePerNode("web")), web("", fixture.OnePerNode("other")),
		web("", fixture.Spread("web", zone, "DoNotSchedule", "")), web("", fixture.Spread("other", zone, "DoNotSchedule", "")), web("", fixture.Spread("web", zone, "ScheduleAnyway", "")),
		web("", fixture.Spread("web", zone, "DoNotSchedule", "minDomains: 2")), web("", fixture.Spread("web", zone, "DoNotSchedule", "matchLabelKeys: [pod-template-hash]")),
		web("", "volumes: [{name: data, persistentVolumeClaim: {claimName: web}}]"),
		web("", "") + fixture.BudgetOn("web", "web", "maxUnavailable: 1"), web("", "") + fixture.BudgetOn("web", "web", "minAvailable: 1"),
		set(""), set("podManagementPolicy: Parallel"), set("updateStrategy: {type: OnDelete}"), set(claims),
	}
	seen := map[fingerprint.Key]string{}
	for _, manifests := range variants {
		key, hasOne := worldOf(t, manifests, 1).Fingerprint()
		if earlier, isTaken := seen[key]; isTaken || !hasOne {
			t.Errorf("these have one fingerprint:\n%s%s", earlier, manifests)
		}
		seen[key] = manifests
		if renamed, _ := worldOf(t, strings.ReplaceAll(manifests, "web", "api"), 1).Fingerprint(); renamed != key {
			t.Errorf("another name changes the fingerprint of\n%s", manifests)
		}
	}
	boundClaim := fixture.Object("v1", "PersistentVolumeClaim", "data-web-2", "spec: {volumeName: disk}") + fixture.Object("v1", "PersistentVolume", "disk", "spec: {}")
	for _, manifests := range []string{fixture.RunningPod("web", 0, "a1", true), web("", "") + set(""), set("replicas: 3, "+claims) + boundClaim} {
		if _, hasOne := worldOf(t, manifests, 1).Fingerprint(); hasOne {
			t.Errorf("names matter here, and yet there is a fingerprint:\n%s", manifests)
		}
	}
}

func TestWhatIsNotModeledIsNamed(t *testing.T) {
	for podSpec, want := range map[string]string{
		"":                                "",
		"schedulerName: other":            "another scheduler",
		"runtimeClassName: gvisor":        "a runtime class",
		"nodeName: a1":                    "a fixed nodeName",
		"schedulingGates: [{name: wait}]": "scheduling gates",
		"volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]": "the claim data",
	} {
		w := worldOf(t, fixture.Workload("Deployment", "web", "replicas: 2", podSpec), 1)
		gaps := w.Gaps(0, actor.Placement)
		if want == "" && len(gaps) > 0 || want != "" && (len(gaps) != 1 || !strings.Contains(gaps[0].What, want)) {
			t.Errorf("with %q the gaps are %v, want %q", podSpec, gaps, want)
		}
	}
}

func TestAnUpgradeKeepsWhatTheBudgetKeeps(t *testing.T) {
	manifests := fixture.Workload("Deployment", "web", "replicas: 3", "") + fixture.BudgetOn("web", "web", "minAvailable: 2")
	status := play(t, worldOf(t, manifests, 1, 1, 1), actor.Event{Verb: actor.Upgrade}).Status(0)
	if status.FewestReady != 2 || status.Ready != 3 {
		t.Errorf("the ready pods fell to %d and ended at %d, want 2 and 3", status.FewestReady, status.Ready)
	}
}
