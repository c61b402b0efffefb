package sim

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/model/scheduler"
	"github.com/topospread/topospread/internal/text/words"
)

// Observe returns how running pods are spread, under the step name "now", from
// Nodes and Pods in any order. It groups pods by their controller, a
// ReplicaSet's by its Deployment, and takes the constraints of the newest.
// Only ready pods on live nodes count as running, and finished ones do not count at all.
//
// Of pods that are alike it keeps one, and the names of the others, so objects can be a stream.
// Since it cannot know the scheduler's configuration, it measures pods without
// constraints against the system's defaults.
func Observe(objects iter.Seq[runtime.Object]) Snapshot {
	nodes, sets := gather(objects)
	byOwner := map[inventory.Owner][]*inventory.PodSet{}
	for _, set := range sets {
		byOwner[set.Owner] = append(byOwner[set.Owner], set)
	}
	owners := slices.SortedFunc(maps.Keys(byOwner), func(a, b inventory.Owner) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	state := model.NewState(nodes, len(owners))
	newest := make([]*model.Template, len(owners))
	snapshot := Snapshot{Step: "now", Workloads: make([]Placement, len(owners))}
	for i, owner := range owners {
		snapshot.Workloads[i], newest[i] = bindPods(state, i, byOwner[owner])
	}
	measurer := scheduler.New(nil, validation.Features{})
	for i := range owners {
		p := &snapshot.Workloads[i]
		var spreads []scheduler.Spread
		if p.Kind != workload.DaemonSet.Name {
			spreads = measurer.Spreads(state, newest[i], i)
			p.Concentration = concentration(p.Nodes, nodes)
		}
		p.measure(spreads)
		if refusals := scheduler.RefusalsIn(p.Reason); len(refusals) > 0 {
			p.Advice = words.ForPending(refusals, spreads)
		}
	}
	return snapshot
}

func gather(objects iter.Seq[runtime.Object]) (*model.Nodes, []*inventory.PodSet) {
	if objects == nil {
		return model.NewNodes(nil), nil
	}
	var sets inventory.PodSets
	var nodes []*corev1.Node
	seen := map[string]bool{}
	for obj := range objects {
		if pod, ok := workload.As[corev1.Pod](obj, "Pod"); ok {
			sets.Add(pod)
		} else if node, ok := workload.As[corev1.Node](obj, "Node"); ok && !seen[node.Name] {
			seen[node.Name] = true
			nodes = append(nodes, node.DeepCopy())
		}
	}
	return model.NewNodes(nodes), sets.All
}

// bindPods puts one owner's pods into the state, and counts them. It also returns the template of the newest.
func bindPods(
	state *model.State, owner int, sets []*inventory.PodSet,
) (p Placement, newestTemplate *model.Template) {
	newest := inventory.Newest(sets)
	p = Placement{
		Kind:      newest.Owner.Kind,
		Namespace: newest.Owner.Namespace,
		Name:      newest.Owner.Name,
		Nodes:     map[string]int{},
	}
	for _, set := range sets {
		template := templateOf(set)
		if set == newest {
			newestTemplate = template
		}
		p.Reason = cmp.Or(p.Reason, set.Reason)
		for _, member := range set.Members {
			node, isKnown := state.Nodes.Find(member.Node)
			switch {
			case member.IsTerminating:
				p.Terminating++
				continue
			case member.Node == "":
				p.Pending++
			case !member.IsReady, isKnown && state.Nodes.Is(node, model.Down):
				p.NotReady++
			default:
				p.Nodes[member.Node]++
				p.FewestReady++
				if set.Revision() != newest.Revision() {
					p.Outdated++
				}
			}
			p.Replicas++
			if isKnown {
				state.Bind(owner, model.Pod{Template: template, Node: int32(node)})
			}
		}
	}
	return p, newestTemplate
}

// kindsWithDefaultSelector are the owners from which the scheduler derives a selector for its default constraints.
var kindsWithDefaultSelector = []string{"Deployment", "Rollout", "ReplicaSet", "StatefulSet", "ReplicationController"}

func templateOf(set *inventory.PodSet) *model.Template {
	identity := model.Identity{Namespace: set.Owner.Namespace, Labels: set.Labels}
	t := model.Template{Identity: identity, Spec: set.Spec}
	if slices.Contains(kindsWithDefaultSelector, set.Owner.Kind) {
		t.DefaultSelector = workload.Requirements(&metav1.LabelSelector{MatchLabels: set.Labels})
	}
	return t.Complete()
}

// concentration names the one node or zone that has all of several pods, in a cluster that has others.
func concentration(pods map[string]int, nodes *model.Nodes) string {
	total := 0
	zones := map[int32]bool{}
	topology := nodes.Topology(corev1.LabelTopologyZone)
	var name string
	var zone int32
	for name = range pods {
		total += pods[name]
		zone = model.Absent
		if node, isKnown := nodes.Find(name); isKnown {
			zone = topology.Domain[node]
		}
		zones[zone] = true
	}
	switch {
	case total < 2:
	case len(pods) == 1 && nodes.Len() > 1:
		return "node " + name
	case len(zones) == 1 && zone != model.Absent && len(topology.Values) > 1:
		return "zone " + topology.Values[zone]
	}
	return ""
}
