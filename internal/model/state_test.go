package model_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

const zoneKey = corev1.LabelTopologyZone

func listOf(nodes []corev1.Node) *model.Nodes {
	var list []*corev1.Node
	for i := range nodes {
		list = append(list, &nodes[i])
	}
	return model.NewNodes(list)
}

func templateOf(t *testing.T, podSpec string) *model.Template {
	identity := model.Identity{Namespace: "default", Labels: map[string]string{"app": "web"}}
	return model.Template{Identity: identity, Spec: fixture.FromYAML[*corev1.PodSpec](t, "{"+podSpec+"}")}.Complete()
}

func TestALayoutGivesNodesTheirLabelsAndSizes(t *testing.T) {
	nodes := fixture.Must(model.Layout{Zones: []int{2, 1}, ControlPlane: 1, Labels: []string{"disk=ssd", "rack={zone}"}, Sizes: []string{"cpu=4"}}.Nodes())(t)
	var got []string
	for _, node := range nodes {
		got = append(got, fmt.Sprintf("%s %s %s %d", node.Name, node.Labels["disk"], node.Status.Allocatable.Cpu(), len(node.Spec.Taints)))
	}
	if diff := cmp.Diff([]string{"a1 ssd 4 0", "a2 ssd 4 0", "b1 ssd 4 0", "control1  4 1"}, got); diff != "" {
		t.Error(diff)
	}
	if racks := listOf(nodes).Topology("rack").Domain; !slices.Equal(racks, []int32{0, 0, 1, 0}) {
		t.Errorf("the racks are %v, and do not follow the zones", racks)
	}
	for _, bad := range []model.Layout{{Labels: []string{"disk"}}, {Labels: []string{"a b=c"}}, {Sizes: []string{"cpu=much"}}} {
		bad.Zones = []int{1}
		if _, err := bad.Nodes(); err == nil {
			t.Errorf("%+v is accepted", bad)
		}
	}
}

func TestWhatAPodAsksFor(t *testing.T) {
	container := func(cpu, more string) string {
		return "{name: c, resources: {requests: {cpu: " + cpu + "}}, " + more + "}"
	}
	for podSpec, want := range map[string]int64{
		"containers: [" + container("1", "") + ", " + container("2", "") + "]":                                        3000,
		"containers: [" + container("1", "") + "], initContainers: [" + container("2", "") + "]":                      2000,
		"containers: [" + container("1", "") + "], initContainers: [" + container("2", "restartPolicy: Always") + "]": 3000,
		"containers: [" + container("1", "") + "], overhead: {cpu: 250m}":                                             1250,
		"containers: [{name: c, resources: {limits: {cpu: 4}}}]":                                                      4000,
	} {
		if got := templateOf(t, podSpec).Usage.Amount(corev1.ResourceCPU); got != want {
			t.Errorf("%s asks for %dm, want %dm", podSpec, got, want)
		}
	}
}

func TestAForkChangesApartFromItsState(t *testing.T) {
	pod := model.Pod{Template: templateOf(t, "containers: [{name: c, resources: {requests: {example.com/gpu: 1}}}]")}
	state := model.NewState(listOf(model.Zones(1, 1)), 1)
	state.Bind(0, pod)
	fork := state.Fork()
	fork.SetPhase(0, 0, model.Terminating)
	fork.Unbind(0, 0)
	fork.RemoveNodes([]int{0})
	state.Bind(0, model.Pod{Template: pod.Template, Node: 1})
	if fork.Usage(1).Pods > 0 {
		t.Error("the state has changed its fork")
	}
	if state.Usage(0).Amount("example.com/gpu") != 1 || state.Pods(0)[0].Phase != model.Ready || state.Nodes.IsGone(0) {
		t.Error("the fork has changed its state")
	}
	if fork.Usage(0).Amount("example.com/gpu") != 0 || len(fork.Pods(0)) > 0 || !slices.Equal(fork.Nodes.InZoneOrder(), []int{1}) {
		t.Error("the fork still has the pod, its usage or its node")
	}
}

func TestWhichNodesAConstraintCounts(t *testing.T) {
	nodes := listOf(model.Zones(1, 1, 1)).With([]int{1}, model.Cordoned, 0).With([]int{2}, model.Down, 0)
	for _, tc := range []struct {
		podSpec, policies string
		want              []bool
	}{
		{"", "", []bool{true, true, true}},
		{"", "nodeTaintsPolicy: Honor", []bool{true, false, false}},
		{"tolerations: [{key: node.kubernetes.io/unschedulable, operator: Exists}]", "nodeTaintsPolicy: Honor", []bool{true, true, false}},
		{"nodeSelector: {" + zoneKey + ": zone-b}", "", []bool{false, true, false}},
		{"nodeSelector: {" + zoneKey + ": zone-b}", "nodeAffinityPolicy: Ignore", []bool{true, true, true}},
	} {
		c := fixture.FromYAML[*corev1.TopologySpreadConstraint](t, "{topologyKey: "+zoneKey+", "+tc.policies+"}")
		if got := nodes.Census(c, templateOf(t, tc.podSpec).Matcher, nodes.Topology(zoneKey)).Counts; !slices.Equal(got, tc.want) {
			t.Errorf("with %q and %q, a healthy, a cordoned and a lost node count: %v, want %v", tc.podSpec, tc.policies, got, tc.want)
		}
	}
}

func TestANodeJoinsInThePlaceOfOneThatIsGone(t *testing.T) {
	given, pool := model.Zones(1, 1), &model.Pool{Name: "general"}
	nodes := listOf(given[:1]).WithOffers([]model.Offer{{Node: &given[1], Pool: pool}}, func(*corev1.Node) *model.Pool { return nil })
	state, offer := model.NewState(nodes.Detached(), 0), nodes.Offers()[0]
	if whatIf, node := state.WithNodeOf(offer); whatIf.Nodes.At(node).Name != "new1" || state.Nodes.Len() != 2 {
		t.Error("to ask what a new node would do must name it new1, and leave the state alone")
	}
	first := state.Join(offer, model.Booting)
	from, hasJoined := state.Nodes.OfferOf(first)
	if found, _ := state.Nodes.Find("new1"); found != first || !hasJoined || from != offer || state.Nodes.Pool(first) != pool {
		t.Error("the new node is not known by its name, its offer and its pool")
	}
	state.RemoveNodes([]int{first})
	if second := state.Join(offer, 0); second != first || state.Nodes.Topology(zoneKey).Domain[second] != 1 {
		t.Errorf("the second node has the index %d, want %d, in the offer's zone", second, first)
	}
}

func TestPodsThatCannotShareANode(t *testing.T) {
	port := func(fields string) *model.Template {
		return templateOf(t, "containers: [{name: c, ports: [{containerPort: 80, "+fields+"}]}]")
	}
	for other, want := range map[string]bool{"hostPort: 80": true, "hostPort: 80, hostIP: 10.0.0.1": true, "hostPort: 81": false, "hostPort: 80, protocol: UDP": false, "": false} {
		if port("hostPort: 80").SharesPort(port(other)) != want {
			t.Errorf("hostPort 80 clashes with %q: %t", other, !want)
		}
	}
	own := templateOf(t, fixture.OnePerNode("web"))
	if !own.Terms[0].Matches(&own.Identity) || own.Terms[0].Matches(&model.Identity{Namespace: "other", Labels: own.Labels}) {
		t.Error("a term without namespaces must match its own pods, and none in another namespace")
	}
}

func TestHowFarAVolumeReaches(t *testing.T) {
	class := func(fields string) string { return fixture.Object("storage.k8s.io/v1", "StorageClass", "disk", fields) }
	volume := func(spec string) string {
		return fixture.Object("v1", "PersistentVolume", "free", "spec: {storageClassName: disk, accessModes: [ReadWriteOnce], "+spec+"}")
	}
	const onA1 = "nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [a1]}]}]}}"
	claim := fixture.Object("v1", "PersistentVolumeClaim", "data", "spec: {storageClassName: disk, accessModes: [ReadWriteOnce]}")
	spec := fixture.FromYAML[*corev1.PodSpec](t, "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]")
	for _, tc := range []struct {
		name, objects, want     string
		isAssumed, isForOneNode bool
	}{
		{"a cloud disk", class("provisioner: ebs.csi.aws.com"), "a1 a2", false, true},
		{"a local path", class("provisioner: rancher.io/local-path"), "a1", false, true},
		{"a file server", class("provisioner: nfs.csi.k8s.io"), "a1 a2 b1", false, false},
		{"a zone-redundant disk", class("provisioner: disk.csi.azure.com, parameters: {skuName: Premium_ZRS}"), "a1 a2 b1", false, true},
		{"an unknown driver", class("provisioner: example.com/disk"), "a1 a2", true, true},
		{"allowed topologies", class("provisioner: example.com/disk, allowedTopologies: [{matchLabelExpressions: [{key: " + zoneKey + ", values: [zone-a]}]}]"), "a1 a2", false, true},
		{"a free local volume", class("provisioner: kubernetes.io/no-provisioner") + volume("local: {path: /data}, "+onA1), "a1", false, false},
	} {
		storage := inventory.OfRelated(fixture.Objects(t, []byte(claim+tc.objects))).Storage
		claims := model.NewClaims(storage).Of("default", spec, nil)(0)
		state := model.NewState(listOf(model.Zones(2, 1)), 1)
		state.BindClaims(claims, 0)
		var reached []string
		for node := range state.Nodes.Len() {
			if v, at := state.VolumeOf(claims[0]), state.Nodes.At(node); v.IsReachedBy(at) && v.IsInZoneOf(at) {
				reached = append(reached, at.Name)
			}
		}
		if got := strings.Join(reached, " "); got != tc.want || claims[0].IsAssumed != tc.isAssumed || claims[0].IsForOneNode != tc.isForOneNode {
			t.Errorf("%s that is first used on a1 reaches %q, want %q; the claim is %+v", tc.name, got, tc.want, *claims[0])
		}
		if isEverywhere := tc.name == "a file server"; claims[0].IsEverywhere() != isEverywhere {
			t.Errorf("%s serves any pods anywhere: %t", tc.name, !isEverywhere)
		}
		if late := model.NewClaims(storage.WithLateBinding()).Of("default", spec, nil)(0); !claims[0].IsImmediate || late[0].IsImmediate {
			t.Errorf("%s must bind at once by default, and not with late binding", tc.name)
		}
	}
}

func TestEachPodOfAStatefulSetHasItsOwnClaim(t *testing.T) {
	set := fixture.FromYAML[*appsv1.StatefulSet](t, "{metadata: {name: db}, spec: {ordinals: {start: 5}, volumeClaimTemplates: [{metadata: {name: data}}]}}")
	claimsOf := model.NewClaims(model.NewStorage(model.StorageObjects{})).Of("default", &corev1.PodSpec{}, set)
	if first, second := claimsOf(0)[0], claimsOf(1)[0]; first.Name != "data-db-5" || second.Name != "data-db-6" || !first.IsProvisioned() {
		t.Errorf("the claims are %+v and %+v", first, second)
	}
}

func TestHowPodsFareWhenTheirNodeIsLost(t *testing.T) {
	for podSpec, want := range map[string]bool{
		"": false, "tolerations: [{operator: Exists}]": true,
		"tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 60}]": false,
	} {
		if templateOf(t, podSpec).Matcher.OutlastsOutage() != want {
			t.Errorf("with %q the pods stay on a lost node: %t", podSpec, !want)
		}
	}
}

func TestTheDefaultConstraintsCountOneRevisionOfADeployment(t *testing.T) {
	w, _, err := workload.Of(fixture.Objects(t, []byte(fixture.Workload("Deployment", "web", "", "")))[0])
	labels := map[string]string{"app": "web", appsv1.DefaultDeploymentUniqueLabelKey: "new"}
	selector := model.DefaultSelector(fixture.Must(w, err)(t), labels, nil)
	if !workload.Meets(labels, selector...) || workload.Meets(map[string]string{"app": "web", appsv1.DefaultDeploymentUniqueLabelKey: "old"}, selector...) {
		t.Errorf("the selector is %s", workload.Describe(selector...))
	}
}

func TestWhichNodesPodsAcceptAndPrefer(t *testing.T) {
	nodes := model.Zones(1, 1)
	nodes[1].Spec.Taints = []corev1.Taint{model.Cordon}
	matcher := templateOf(t, `affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution:
  [{weight: 7, preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [b1]}]}}]}}`).Matcher
	if !matcher.Accepts(&nodes[0]) || matcher.Accepts(&nodes[1]) || matcher.Preference(&nodes[0]) != 0 || matcher.Preference(&nodes[1]) != 7 {
		t.Error("the pods must accept only a1, and prefer the cordoned b1 by 7")
	}
	if copied := model.Like(&nodes[1], "new1"); len(copied.Spec.Taints) > 0 || copied.Labels[corev1.LabelHostname] != "new1" {
		t.Errorf("a copy of b1 keeps its cordon or its name: %v", copied)
	}
}
