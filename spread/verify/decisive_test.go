package verify_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

// The tests in this file each have two inputs that differ in one detail, which decides the outcome.

var overZones = fmt.Sprintf(byZone, honoring+", minDomains: 2, matchLabelKeys: [pod-template-hash]")

const onClaim = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"

func claim(accessMode string) string {
	return fixture.Object("v1", "PersistentVolumeClaim", "data", "spec: {accessModes: ["+accessMode+"]}")
}

func nodePool(spec string) string {
	return fixture.Object("karpenter.sh/v1", "NodePool", "general", "spec: {template: {spec: {"+spec+"}}}")
}

func annotated(object, annotations string) string {
	return strings.Replace(object, "metadata: {", "metadata: {annotations: {"+annotations+"}, ", 1)
}

// judgeFirst returns the verdicts of the first workload, on made-up nodes unless the manifests have others.
func judgeFirst(t *testing.T, manifests string) verify.Workload {
	t.Helper()
	return fixture.Must(verify.Run(sim.Cluster{}, fixture.Objects(t, []byte(manifests)), verify.Options{}))(t).Workloads[0]
}

func TestDetailsThatDecideAVerdict(t *testing.T) {
	t.Parallel()
	sound := deploymentOf("replicas: 3", overZones) + budget("maxUnavailable: 1")
	undisturbed := strings.Replace(sound, "template: {metadata: {", "template: {metadata: {annotations: {karpenter.sh/do-not-disrupt: 'true'}, ", 1)
	job := fixture.Object("batch/v1", "Job", "report", "spec: {template: {metadata: {annotations: {karpenter.sh/do-not-disrupt: 'true'}}, "+
		"spec: {restartPolicy: Never, containers: [{name: main}]}}}")
	pausedAtOne := annotated(fixture.Object("keda.sh/v1alpha1", "ScaledObject", "web", "spec: {scaleTargetRef: {name: web}, minReplicaCount: 3}"),
		"autoscaling.keda.sh/paused-replicas: '1'")
	store := func(image string) string {
		return manifest("StatefulSet", "web", "replicas: 3", "containers: [{name: main, image: "+image+"}]") + budget("maxUnavailable: 2")
	}
	for _, tc := range []struct {
		name, manifests string
		check           verify.Check
		// cause is "" for a check that is guaranteed.
		cause    string
		severity diag.Severity
	}{
		{"pods that Karpenter may evict", sound + nodePool(""), verify.Drains, "", ""},
		{"do-not-disrupt under Karpenter", undisturbed + nodePool(""), verify.Drains, "do-not-disrupt", diag.Warning},
		{"do-not-disrupt without Karpenter", undisturbed, verify.Drains, "", ""},
		{"do-not-disrupt on a Job, which ends by itself", job + nodePool(""), verify.Drains, "", ""},
		{"do-not-disrupt beside a budget that blocks", strings.Replace(undisturbed, "maxUnavailable: 1", "maxUnavailable: 0", 1) + nodePool(""), verify.Drains, "budget-blocks-drain", diag.Error},
		{"a deadline for pods that are evicted", sound + nodePool("terminationGracePeriod: 1h"), verify.SurvivesUpgrade, "", ""},
		{"a deadline for pods that are not", undisturbed + nodePool("terminationGracePeriod: 1h"), verify.SurvivesUpgrade, "unknown", diag.Warning},
		{"KEDA paused at one replica", sound + pausedAtOne, verify.SurvivesNode, "one-replica", diag.Warning},
		{"a surge on a claim that is not in the input", deploymentOf("replicas: 1", onClaim), verify.RollsOut, "unknown", diag.Warning},
		{"the other checks beside that claim", deploymentOf("replicas: 1", onClaim), verify.Schedules, "", ""},
		{"Recreate on that claim", deploymentOf("replicas: 1, strategy: {type: Recreate}", onClaim), verify.RollsOut, "", ""},
		{"a surge on a ReadWriteOnce claim", deploymentOf("replicas: 1", onClaim) + claim("ReadWriteOnce"), verify.RollsOut, "rollout-awaits-claim", diag.Error},
		{"a surge on a ReadWriteOncePod claim", deploymentOf("replicas: 1", onClaim) + claim("ReadWriteOncePod"), verify.RollsOut, "rollout-awaits-claim", diag.Error},
		{"one replica on a ReadWriteOnce claim", deploymentOf("replicas: 1", onClaim) + claim("ReadWriteOnce"), verify.SurvivesNode, "one-replica-on-claim", diag.Warning},
		{"a loose budget for a cache", store("memcached"), verify.SurvivesUpgrade, "", ""},
		{"a loose budget for etcd", store("etcd"), verify.SurvivesUpgrade, "loose-budget", diag.Warning},
		{"etcd of which one pod is asked", annotated(store("etcd"), "topospread/min-available: '1'"), verify.SurvivesUpgrade, "", ""},
	} {
		o, _ := judgeFirst(t, tc.manifests).Outcome(tc.check)
		if o.Cause != tc.cause || o.Severity != tc.severity || tc.cause == "" && o.Verdict != verify.Guaranteed {
			t.Errorf("%s: %s is %s with the %q cause %q, want the %q cause %q: %s", tc.name, tc.check, o.Verdict, o.Severity, o.Cause, tc.severity, tc.cause, o.Reason)
		}
	}
}

func TestNoSecondPodIsAskedOfAReadWriteOnceClaim(t *testing.T) {
	t.Parallel()
	for _, o := range judgeFirst(t, deploymentOf("replicas: 1, strategy: {type: Recreate}", onClaim)+claim("ReadWriteOnce")).Checks {
		if strings.Contains(o.Reason, "or more") || strings.Contains(o.Reason, "run more") {
			t.Errorf("%s fails since %s", o.Check, o.Reason)
		}
	}
}

func TestNodesThatGoInSpiteOfABudgetAreNamed(t *testing.T) {
	t.Parallel()
	const spot = "requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [%s]}]"
	sound := deploymentOf("replicas: 3", overZones) + budget("maxUnavailable: 1")
	for spec, want := range map[string]string{
		"terminationGracePeriod: 1m":         "deletes pods 1m into a drain",
		fmt.Sprintf(spot, "spot"):            "spot nodes of the NodePool general",
		fmt.Sprintf(spot, "spot, on-demand"): "",
	} {
		if got := strings.Join(judgeFirst(t, sound+nodePool(spec)).Assumed, "; "); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("on a NodePool with {%s} it assumes %q, want %q", spec, got, want)
		}
	}
}

func TestWhichWorkloadsCountTogether(t *testing.T) {
	t.Parallel()
	shared := fmt.Sprintf(byZone, "")
	pair := func(kind, podSpec, annotations string) string {
		return annotated(manifest(kind, "web", "replicas: 1", podSpec), annotations) + annotated(manifest(kind, "canary", "replicas: 1", podSpec), annotations)
	}
	service := func(name, selector string) string {
		return fixture.Object("v1", "Service", name, "spec: {selector: {"+selector+"}}")
	}
	forBoth := service("both", "app: web")
	for _, tc := range []struct {
		name, manifests string
		areGroup        bool
	}{
		{"a selector alone", pair("Deployment", shared, ""), false},
		{"a Service alone", pair("Deployment", "", "") + forBoth, false},
		{"a selector and a Service", pair("Deployment", shared, "") + forBoth, true},
		{"one more Service for one of them", pair("Deployment", shared, "") + forBoth + service("own", "name: web"), false},
		{"StatefulSets with a selector and a Service", pair("StatefulSet", shared, "") + forBoth, false},
		{"the annotation", pair("StatefulSet", shared, "topospread/group: shop"), true},
	} {
		w := judgeFirst(t, tc.manifests)
		o, _ := w.Outcome(verify.SurvivesNode)
		isNamed := slices.ContainsFunc(w.Assumed, func(text string) bool { return strings.Contains(text, "/canary are one group") })
		if got := [...]bool{len(w.Group) == 2, isNamed, o.Cause != "one-replica"}; got != [...]bool{tc.areGroup, tc.areGroup, tc.areGroup} {
			t.Errorf("%s: they are listed, named and judged as a group: %v, want %t", tc.name, got, tc.areGroup)
		}
	}
}

func TestAGroupHasOneDemand(t *testing.T) {
	t.Parallel()
	member := func(name, image, annotations string) string {
		return annotated(manifest("StatefulSet", name, "replicas: 1", "containers: [{name: main, image: "+image+"}]"), "topospread/group: db, "+annotations)
	}
	for manifests, want := range map[string]string{
		member("a", "etcd", "") + member("b", "etcd", "") + member("c", "etcd", ""):                                                     "majority",
		member("a", "db", "") + member("b", "db", "topospread/min-available: '1'") + member("c", "db", "topospread/min-available: '2'"): "2",
	} {
		for _, w := range fixture.Must(verify.Run(sim.Cluster{}, fixture.Objects(t, []byte(manifests)), verify.Options{}))(t).Workloads {
			if w.MinAvailable != want || len(w.Group) != 3 {
				t.Errorf("%s needs %s of the group %v, want %s of all three", w.Name, w.MinAvailable, w.Group, want)
			}
		}
	}
}
