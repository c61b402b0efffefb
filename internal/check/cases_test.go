package check

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/model/scheduler"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

var cases = flag.Int("cases", 1, "multiply the number of generated cases by `N`")

func TestMain(m *testing.M) {
	fixture.CollectLessOften()
	m.Run()
}

// A smallCase is few enough pods, on few enough nodes, for a search without any reduction.
type smallCase struct {
	manifests    string
	nodes        []corev1.Node
	demand       string
	isAutoscaled bool
}

func (c smallCase) String() string {
	var nodes []string
	for _, node := range c.nodes {
		nodes = append(nodes, fmt.Sprint(node.Name, node.Spec.Taints, node.Status.Allocatable.Cpu()))
	}
	return fmt.Sprintf("%q pods on %v of\n%s", c.demand, nodes, c.manifests)
}

// searchOnly has room for any search of these cases to close.
var searchOnly = effort{steps: 400_000, sampling: usualEffort.sampling, podsWithScores: 20, podsWithoutScores: 20, shortcuts: reductions}

func (c smallCase) checker(t *testing.T, m effort) *Checker {
	inv := fixture.Must(inventory.New(fixture.Objects(t, []byte(c.manifests)), nil))(t)
	profiles, _ := actor.Profiles[scheduler.Plugins](nil, nil)
	checker := fixture.Must(New(inv, Cluster{Nodes: c.nodes, Profiles: profiles, IsAutoscaled: c.isAutoscaled}, Options{Depth: NoLimit, MinAvailable: c.demand}))(t)
	if len(checker.Workloads) < len(inv.Workloads) {
		t.Fatalf("%v: %v", c, inv.Workloads[0].Faults)
	}
	checker.effort = m
	return checker
}

// scenario has all the workloads as its members.
func (c smallCase) scenario(t *testing.T, m effort) *scenario {
	checker := c.checker(t, m)
	return checker.newScenario(checker.Workloads)
}

type dice struct{ *rand.Rand }

func oneOf[T any](d dice, options ...T) T { return options[d.IntN(len(options))] }

// generated returns one workload of up to four pods, or two of up to two that count each other's.
func generated(seed int) smallCase {
	d := dice{rand.New(rand.NewPCG(uint64(seed), 19))}
	c := smallCase{demand: oneOf(d, "", "", "2", "majority")}
	c.nodes = model.Zones(oneOf(d, []int{1, 1, 1}, []int{1, 1, 1}, []int{2, 1, 1}, []int{2, 2}, []int{2, 1}, []int{3})...)
	odd := &c.nodes[d.IntN(len(c.nodes))]
	switch d.IntN(8) {
	case 0:
		odd.Spec.Taints = []corev1.Taint{{Key: "reserved", Effect: corev1.TaintEffectNoSchedule}}
	case 1:
		odd.Status.Allocatable[corev1.ResourceCPU] = resource.MustParse(oneOf(d, "500m", "1", "2"))
	case 2:
		odd.Spec.Unschedulable = true
	case 3:
		delete(odd.Labels, corev1.LabelTopologyZone)
	}
	if d.IntN(6) > 0 {
		c.manifests = d.workload("web", 4) + d.budget()
	} else {
		c.manifests = d.workload("web", 2) + d.workload("api", 1) + d.budget()
	}
	return c
}

// autoscaled returns a case of up to three pods, on nodes that some autoscaler adds and deletes.
func autoscaled(seed int) smallCase {
	d := dice{rand.New(rand.NewPCG(uint64(seed), 20))}
	c := smallCase{demand: oneOf(d, "", "", "2"), manifests: d.workload("web", 3) + d.budget()}
	c.manifests = strings.ReplaceAll(c.manifests, "minDomains: 3", oneOf(d, "minDomains: 2", "minDomains: 2", "minDomains: 3"))
	if d.IntN(2) == 0 {
		c.manifests = strings.ReplaceAll(c.manifests, "DoNotSchedule, nodeT", "DoNotSchedule, minDomains: 2, nodeT")
	}
	if d.IntN(3) == 0 {
		c.nodes, c.isAutoscaled = model.Zones(oneOf(d, []int{1, 1}, []int{1, 1, 1})...), true
		return c
	}
	const pool = `---
{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: %s}, spec: {%s template: {spec: {%s
  requirements: [{key: topology.kubernetes.io/zone, operator: In, values: [%s]}]}}}}
`
	c.manifests += fmt.Sprintf(pool, "general", "", "", "zone-a, zone-b") + oneOf(d, "", "",
		fmt.Sprintf(pool, "third", "", "", "zone-c"),
		fmt.Sprintf(pool, "full", "limits: {cpu: 0},", "", "zone-c"),
		fmt.Sprintf(pool, "tainted", "", "taints: [{key: gpu, effect: NoSchedule}],", "zone-c"),
	)
	c.nodes = oneOf(d, nil, nil, model.Zones(1), model.Zones(0, 0, 1))
	return c
}

func (d dice) workload(name string, mostReplicas int) string {
	replicas := 1 + d.IntN(mostReplicas)
	kind, spec := "Deployment", oneOf(d, "", "",
		"strategy: {type: Recreate},",
		"strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}},",
		"strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 50%}},",
	)
	if d.IntN(4) == 0 {
		kind, spec = "StatefulSet", oneOf(d, "", "podManagementPolicy: Parallel,",
			"volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce]}}],")
	}
	text := fmt.Sprintf(`---
{apiVersion: apps/v1, kind: %s, metadata: {name: %s}, spec: {replicas: %d, %s selector: {matchLabels: {app: %[2]s}},
  template: {metadata: {labels: {app: %[2]s, shop: "1"}}, spec: {%[5]s}}}}
`, kind, name, replicas, spec, d.pod(name, kind == "Deployment"))
	if replicas > 1 && d.IntN(3) == 0 {
		text += fmt.Sprintf(`---
{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: %s},
  spec: {scaleTargetRef: {kind: %s, name: %[1]s}, minReplicas: %[3]d, maxReplicas: %d}}
`, name, kind, 1+d.IntN(replicas-1), replicas)
	}
	return text
}

func (d dice) pod(name string, hasRevisionKey bool) string {
	const zone, host = corev1.LabelTopologyZone, corev1.LabelHostname
	selector := oneOf(d, "{matchLabels: {app: "+name+"}}", `{matchLabels: {shop: "1"}}`)
	var constraints []string
	for _, key := range oneOf(d, []string{zone}, []string{zone}, []string{host}, []string{zone, host}, nil) {
		fields := oneOf(d, "DoNotSchedule", "DoNotSchedule", "DoNotSchedule", "DoNotSchedule, minDomains: 3", "ScheduleAnyway")
		fields += oneOf(d, "", ", nodeTaintsPolicy: Honor")
		if hasRevisionKey {
			fields += oneOf(d, "", ", matchLabelKeys: [pod-template-hash]")
		}
		constraints = append(constraints, fmt.Sprintf("{topologyKey: %s, maxSkew: %d, labelSelector: %s, whenUnsatisfiable: %s}",
			key, oneOf(d, 1, 1, 1, 2), selector, fields))
	}
	antiAffinity := "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
		"[{labelSelector: " + selector + ", topologyKey: " + oneOf(d, host, host, zone) + "}]}},"
	return oneOf(d, "", "", "", "", "", "", antiAffinity, antiAffinity, "tolerations: [{operator: Exists}],") +
		"containers: [{name: main, resources: {requests: {cpu: 1}}" + oneOf(d, "", "", "", "", "", ", ports: [{containerPort: 80, hostPort: 80}]") +
		"}],\n  topologySpreadConstraints: [" + strings.Join(constraints, ",\n    ") + "]"
}

func (d dice) budget() string {
	limit := oneOf(d, "", "maxUnavailable: 1", "maxUnavailable: 1", "maxUnavailable: 50%", "minAvailable: 1", "minAvailable: 2")
	if limit == "" {
		return ""
	}
	return `---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: shop}, spec: {selector: {matchLabels: {shop: "1"}}, ` + limit + "}}\n"
}

// A tour is a plan that shows every state at rest to a function.
type tour struct {
	*searcher
	look func(visit)
}

func (t tour) Look(at visit) bool {
	t.look(at)
	return true
}

// visitAll lets pods go to any node that passes the filters, and reports whether the search closed.
func visitAll(ctx context.Context, s *scenario, start state, look func(visit)) bool {
	start.world = start.world.Fork()
	start.world.Mode.Scheduling = actor.AnyFeasibleNode
	t := s.newSearcher(nil)
	search := explore.Search[state, actor.Event]{System: t.system, Steps: s.checker.effort.steps, IgnoresKeys: !s.uses(reductions)}
	return search.Close(ctx, start, tour{t, look})
}
