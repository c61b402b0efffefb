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

const (
	byZone   = "topologySpreadConstraints: [{topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}%s}]"
	honoring = ", nodeTaintsPolicy: Honor"
	byNode   = "topologySpreadConstraints: [{topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]"
	apart    = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}"
)

func manifest(kind, name, spec, pod string) string {
	return fmt.Sprintf(`---
{apiVersion: apps/v1, kind: %s, metadata: {name: %s}, spec: {%s, selector: {matchLabels: {name: %[2]s}},
  template: {metadata: {labels: {app: web, name: %[2]s}}, spec: {%[4]s}}}}
`, kind, name, spec, pod)
}

func deploymentOf(spec, pod string) string { return manifest("Deployment", "web", spec, pod) }

func autoscaler(least, most int) string {
	return fmt.Sprintf(`---
{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
  spec: {scaleTargetRef: {kind: Deployment, name: web}, minReplicas: %d, maxReplicas: %d}}
`, least, most)
}

func budget(limit string) string {
	return "---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}}, " + limit + "}}\n"
}

func TestFailuresThatTakeAHistoryOrASize(t *testing.T) {
	zonal, honored := fmt.Sprintf(byZone, ", matchLabelKeys: [pod-template-hash]"), fmt.Sprintf(byZone, honoring)
	for name, c := range map[string]struct {
		manifests, demand string
		zones             []int
		check             verify.Check
		severity          diag.Severity
		// step is one that the story must have.
		step string
	}{
		"above 100 nodes":   {deploymentOf("replicas: 3", byNode), "", []int{34, 34, 34}, verify.SurvivesZone, diag.Error, "outage"},
		"a middle count":    {deploymentOf("replicas: 3", zonal) + autoscaler(3, 5), "majority", nil, verify.SurvivesZone, diag.Error, "scale=4"},
		"a rare scale-down": {deploymentOf("replicas: 3", "") + autoscaler(3, 10), "", nil, verify.SurvivesZone, diag.Warning, "scale=3"},
		"a rollout, and then a scale-down": {
			deploymentOf("replicas: 3", honored) + autoscaler(3, 6), "", nil, verify.SurvivesZone, diag.Warning, "rollout",
		},
		"a budget under a wide autoscaler": {
			deploymentOf("replicas: 3", zonal) + autoscaler(2, 30) + budget("minAvailable: 2"), "", nil, verify.Drains, diag.Error, "scale=2",
		},
		"as many replicas as nodes": {
			deploymentOf("replicas: 3, strategy: {rollingUpdate: {maxUnavailable: 0}}", apart) + autoscaler(3, 51), "", []int{17, 17, 17}, verify.RollsOut, diag.Error, "scale=51",
		},
		"KEDA from zero": {
			deploymentOf("replicas: 0", apart) + "---\n{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: web}, " +
				"spec: {scaleTargetRef: {name: web}, minReplicaCount: 2, maxReplicaCount: 8}}", "", []int{1, 1, 1}, verify.Schedules, diag.Error, "scale",
		},
		"a second outage": {deploymentOf("replicas: 4", honored), "", []int{3, 3}, verify.SurvivesZone, diag.Warning, "recover"},
		"no budget":       {deploymentOf("replicas: 3", zonal), "", nil, verify.SurvivesUpgrade, diag.Warning, "upgrade"},
		"a budget that keeps none": {
			deploymentOf("replicas: 3", zonal) + budget("maxUnavailable: 3"), "", nil, verify.SurvivesUpgrade, diag.Error, "upgrade",
		},
		"a budget without a limit": {deploymentOf("replicas: 3", zonal) + budget(""), "", nil, verify.Drains, diag.Error, "drain"},
		"Recreate":                 {deploymentOf("replicas: 3, strategy: {type: Recreate}", zonal), "", nil, verify.SurvivesRollout, diag.Warning, "rollout"},
		"a rollout that keeps none": {
			deploymentOf("replicas: 3, strategy: {rollingUpdate: {maxUnavailable: 100%}}", zonal), "", nil, verify.SurvivesRollout, diag.Error, "rollout",
		},
		"a quorum on two zones": {
			manifest("StatefulSet", "web", "replicas: 3", fmt.Sprintf(byZone, "")) + budget("minAvailable: 2"), "",
			[]int{3, 3},
			verify.SurvivesZone, diag.Warning, "outage",
		},
		"a Service of its own": {
			deploymentOf("replicas: 1", honored) + manifest("Deployment", "other", "replicas: 5", honored) +
				"---\n{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {name: web}}}", "", nil, verify.SurvivesNode, diag.Warning, "outage",
		},
	} {
		var cluster sim.Cluster
		if c.zones != nil {
			cluster.Nodes = sim.Zones(c.zones...)
		}
		result := fixture.Must(verify.Run(cluster, fixture.Objects(t, []byte(c.manifests)), verify.Options{MinAvailable: c.demand}))(t)
		o, _ := result.Workloads[0].Outcome(c.check)
		hasStep := slices.ContainsFunc(o.Steps, func(step string) bool { return strings.HasPrefix(step, c.step) })
		if o.Verdict != verify.Fails || o.Severity != c.severity || !hasStep {
			t.Errorf("%s: got %+v", name, o)
		}
	}
}

func TestTheVerdictsHoldFromTheNeedOnAndOnNoSmallerCluster(t *testing.T) {
	zonal := fmt.Sprintf(byZone, ", matchLabelKeys: [pod-template-hash]")
	for pod, want := range map[string]verify.Needs{
		apart + ", " + fmt.Sprintf(byZone, ""): {Nodes: 4, Zones: 2, NodesPerZone: 2},
		zonal:                                  {Nodes: 4, Zones: 2, NodesPerZone: 2},
	} {
		objects := fixture.Objects(t, []byte(deploymentOf("replicas: 3", pod)))
		holding := func(c sim.Cluster) (checks []verify.Check, needs *verify.Needs) {
			result := fixture.Must(verify.Run(c, objects, verify.Options{Disable: []verify.Check{verify.Recovers}}))(t)
			for _, o := range result.Workloads[0].Checks {
				if o.Severity == "" {
					checks = append(checks, o.Check)
				}
			}
			return checks, result.Needs()
		}
		checks, needs := holding(sim.Cluster{})
		holdOn := func(zones ...int) bool {
			held, _ := holding(sim.Cluster{Nodes: sim.Zones(zones...)})
			return !slices.ContainsFunc(checks, func(check verify.Check) bool { return !slices.Contains(held, check) })
		}
		if needs == nil || *needs != want || !holdOn(2, 2) || !holdOn(7, 2, 3) || holdOn(2, 1) {
			t.Errorf("%s needs %+v for %v", pod, needs, checks)
		}
	}
}

func TestAQuotaBearsOnlyOnItsNamespace(t *testing.T) {
	for namespace, want := range map[string]verify.Verdict{"default": verify.Unknown, "other": verify.Guaranteed} {
		quota := "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: few, namespace: " + namespace + "}, spec: {hard: {pods: 3}}}"
		objects := fixture.Objects(t, []byte(deploymentOf("replicas: 3", "")+quota))
		result := fixture.Must(verify.Run(sim.Cluster{}, objects, verify.Options{}))(t)
		if o, _ := result.Workloads[0].Outcome(verify.RollsOut); o.Verdict != want {
			t.Errorf("with one in %s, it is %s", namespace, o.Verdict)
		}
	}
}

func TestALimitRangeGivesPodsTheirRequests(t *testing.T) {
	const limitRange = "---\n{apiVersion: v1, kind: LimitRange, metadata: {name: usual}, spec: {limits: [{type: Container, %s: {cpu: 20}}]}}"
	for _, c := range []struct {
		resources, field string
		want             verify.Verdict
	}{
		{"", "defaultRequest", verify.Fails},
		{"", "default", verify.Fails},
		{"", "max", verify.Fails},
		{"requests: {cpu: 1}", "defaultRequest", verify.Guaranteed},
		{"limits: {cpu: 1}", "defaultRequest", verify.Guaranteed},
	} {
		text := deploymentOf("replicas: 3", "containers: [{name: main, resources: {"+c.resources+"}}]") + fmt.Sprintf(limitRange, c.field)
		result := fixture.Must(verify.Run(sim.Cluster{Nodes: sim.Zones(1, 1, 1)}, fixture.Objects(t, []byte(text)), verify.Options{}))(t)
		if o, _ := result.Workloads[0].Outcome(verify.RollsOut); o.Verdict != c.want {
			t.Errorf("%+v: it is %s", c, o.Verdict)
		}
	}
}

func TestNoKeyIsRemovedForAGuaranteeAlone(t *testing.T) {
	pod := apart + ", " + fmt.Sprintf(byZone, ", matchLabelKeys: [pod-template-hash]")
	objects := fixture.Objects(t, []byte(deploymentOf("replicas: 12", pod)))
	s := fixture.Must(verify.Suggest(sim.Cluster{}, objects, verify.Options{}))(t)[0]
	if strings.Contains(strings.Join(s.Changes, ""), "remove") {
		t.Errorf("got %q", s.Changes)
	}
}

func TestEachOfManyTiedWorkloadsIsTriedAtItsMostReplicas(t *testing.T) {
	var others []string
	for i := range 11 {
		others = append(others, manifest("Deployment", fmt.Sprint("other", i), "replicas: 1", apart))
	}
	text := strings.Join(others, "") + deploymentOf("replicas: 1", apart) + autoscaler(1, 23)
	result := fixture.Must(verify.Run(sim.Cluster{Nodes: sim.Zones(11, 11, 11)}, fixture.Objects(t, []byte(text)), verify.Options{}))(t)
	if o, _ := result.Workloads[11].Outcome(verify.Schedules); !slices.Equal(o.Steps, []string{"scale=web:23"}) {
		t.Errorf("got %+v", o)
	}
}
