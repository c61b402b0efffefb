package pool_test

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/pool"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

const zone = corev1.LabelTopologyZone

func poolsOf(t *testing.T, nodes []corev1.Node, nodePoolSpec string) *pool.Pools {
	t.Helper()
	var list []*corev1.Node
	for i := range nodes {
		list = append(list, &nodes[i])
	}
	var nodePools []*pool.NodePool
	if nodePoolSpec != "" {
		nodePools = append(nodePools, fixture.FromYAML[*pool.NodePool](t, "{metadata: {name: general}, spec: "+nodePoolSpec+"}"))
	}
	return pool.New(model.NewNodes(list), nodePools, false)
}

func requiring(requirements string) string {
	return "{template: {spec: {requirements: [" + requirements + "]}}}"
}

func TestWhetherNodesComeAndGo(t *testing.T) {
	marked, karpenters := model.Zones(1), model.Zones(1)
	marked[0].Annotations = map[string]string{"cluster-autoscaler.kubernetes.io/scale-down-disabled": "true"}
	karpenters[0].Labels["karpenter.sh/nodepool"] = "unseen"
	for _, tc := range []struct {
		name                     string
		pools                    *pool.Pools
		comeAndGo, copies, known bool
	}{
		{"plain nodes", poolsOf(t, model.Zones(1), ""), false, false, false},
		{"a static NodePool", poolsOf(t, nil, "{replicas: 3}"), false, false, false},
		{"a NodePool", poolsOf(t, nil, "{}"), true, false, true},
		{"cluster-autoscaler's mark", poolsOf(t, marked, ""), true, true, false},
		{"a node of an unseen NodePool", poolsOf(t, karpenters, ""), true, true, false},
	} {
		if got, want := [...]bool{tc.pools != nil, tc.pools.CopiesNodes(), tc.pools.HasNodePools()}, [...]bool{tc.comeAndGo, tc.copies, tc.known}; got != want {
			t.Errorf("%s: nodes come and go, are copied, and have a NodePool: %v, want %v", tc.name, got, want)
		}
	}
}

func TestTheNodesThatANodePoolOffers(t *testing.T) {
	const capacityType, computeType = "karpenter.sh/capacity-type", "eks.amazonaws.com/compute-type"
	const oldZone = corev1.LabelFailureDomainBetaZone
	twoZones := "{key: " + zone + ", operator: In, values: [zone-a, zone-b]}"
	for _, tc := range []struct {
		name, nodePool, podSpec, key string
		nodes                        []corev1.Node
		want                         []string
	}{
		{"the zones that it names", requiring(twoZones), "{}", zone, nil, []string{"zone-a", "zone-b"}},
		{"three zones if it names none", "{}", "{}", zone, nil, []string{"zone-a", "zone-b", "zone-c"}},
		{"the zones that it does not exclude", requiring("{key: " + zone + ", operator: NotIn, values: [zone-b]}"), "{}", zone, model.Zones(1, 1, 1), []string{"zone-a", "zone-c"}},
		{"each value of a topology key", requiring(twoZones + ", {key: " + capacityType + ", operator: In, values: [on-demand, spot]}"), "{}", capacityType, nil, []string{"on-demand", "spot"}},
		{"the label that the pods select", requiring("{key: disk, operator: In, values: [hdd, ssd]}"), "{nodeSelector: {disk: ssd}}", "disk", nil, []string{"ssd"}},
		{"a zone under its old name", requiring("{key: " + oldZone + ", operator: In, values: [east]}"), "{}", zone, nil, []string{"east"}},
		{"a zone under the name that EBS gives it", requiring("{key: topology.ebs.csi.aws.com/zone, operator: In, values: [east]}"), "{}", zone, nil, []string{"east"}},
		{"the zone that the pods select by its old name", requiring(twoZones), "{nodeSelector: {" + oldZone + ": zone-b}}", zone, nil, []string{"zone-b"}},
		{"the architecture that the pods select by its old name", "{}", "{nodeSelector: {beta.kubernetes.io/arch: arm64}}", corev1.LabelArchStable, nil, []string{"arm64"}},
		{"the label of EKS Auto Mode", "{template: {spec: {nodeClassRef: {group: eks.amazonaws.com}}}}", "{nodeSelector: {" + computeType + ": auto}}", computeType, nil, []string{"auto"}},
		{"not that label outside Auto Mode", "{template: {spec: {nodeClassRef: {group: karpenter.k8s.aws}}}}", "{nodeSelector: {" + computeType + ": auto}}", computeType, nil, nil},
		{"nothing that the pods do not tolerate", "{template: {spec: {taints: [{key: gpu, effect: NoSchedule}]}}}", "{}", zone, nil, nil},
	} {
		spec := fixture.FromYAML[*corev1.PodSpec](t, tc.podSpec)
		nodes := poolsOf(t, tc.nodes, tc.nodePool).Extend([]pool.Demand{{Spec: spec, Keys: []string{tc.key}}})
		var values []string
		for _, offer := range nodes.Offers() {
			if model.MatcherFor(spec).Accepts(nodes.At(offer)) {
				values = append(values, nodes.At(offer).Labels[tc.key])
			}
		}
		if values = slices.Compact(slices.Sorted(slices.Values(values))); !slices.Equal(values, tc.want) {
			t.Errorf("%s: the offers have %q, want %q", tc.name, values, tc.want)
		}
	}
	if !poolsOf(t, nil, "{}").AssumesZones() || poolsOf(t, nil, requiring(twoZones)).AssumesZones() {
		t.Error("zones are to be assumed only for a NodePool that names none")
	}
}

func TestRequirementsBoundTheSizeOfANode(t *testing.T) {
	const key = "karpenter.k8s.aws/instance-cpu"
	pools := poolsOf(t, nil, requiring("{key: "+key+`, operator: Gt, values: ["3"]}, {key: `+key+`, operator: Lt, values: ["17"]}`))
	nodes := pools.Extend([]pool.Demand{{Spec: &corev1.PodSpec{}}})
	if least, most := nodes.Pool(0).LeastOf(corev1.ResourceCPU), nodes.Allocatable(0).CPU; least != 4000 || most != 16000 {
		t.Errorf("more than 3 and fewer than 17 CPUs are taken as %dm to %dm", least, most)
	}
}

func TestWhichDomainsPodsPermit(t *testing.T) {
	spec := fixture.FromYAML[*corev1.PodSpec](t, `affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
  {nodeSelectorTerms: [{matchExpressions: [{key: disk, operator: In, values: [ssd]}]}]}}}`)
	if got := [...]bool{pool.Permits(spec, "disk", "ssd"), pool.Permits(spec, "disk", "hdd"), pool.Permits(spec, zone, "zone-a")}; got != [...]bool{true, false, true} {
		t.Errorf("the required value, another value and another key are permitted: %v", got)
	}
}
