package check

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/inventory"
)

// A room bounds how many nodes the pods of all workloads could fill, wherever they go.
type room struct {
	// nodes are the checker's.
	nodes *model.Nodes `fingerprint:"-"`
	// resources has those that any pod asks for.
	resources map[corev1.ResourceName]*supply
}

// A supply is how much the nodes have of one resource, and how much the pods ask for.
type supply struct {
	// demand is the most that all pods but the DaemonSets' ask for at a time.
	demand int64
	// onEachNode is what one pod of every DaemonSet asks for.
	onEachNode int64
	// free is what each node has beside one pod of every DaemonSet, and smallestFirst orders the nodes by it.
	free          []int64
	smallestFirst []int
}

func amounts(r model.Resources) map[corev1.ResourceName]int64 {
	all := map[corev1.ResourceName]int64{
		corev1.ResourceCPU: r.CPU, corev1.ResourceMemory: r.Memory, corev1.ResourcePods: r.Pods,
	}
	maps.Copy(all, r.Others)
	maps.DeleteFunc(all, func(_ corev1.ResourceName, amount int64) bool { return amount <= 0 })
	return all
}

// largestPod returns the most that any one pod of a workload asks for, of each resource.
func largestPod(w *inventory.Deployed) map[corev1.ResourceName]int64 {
	largest := amounts(model.UsageOf(w.Spec).Resources)
	for _, set := range w.Running {
		for name, amount := range amounts(model.UsageOf(set.Spec).Resources) {
			largest[name] = max(largest[name], amount)
		}
	}
	return largest
}

func newRoom(nodes *model.Nodes, workloads []*inventory.Deployed) *room {
	r := &room{nodes: nodes, resources: map[corev1.ResourceName]*supply{}}
	for _, w := range workloads {
		for name, amount := range largestPod(w) {
			r.resources[name] = cmp.Or(r.resources[name], &supply{})
			if w.Kind == workload.DaemonSet {
				r.resources[name].onEachNode += amount
			} else {
				r.resources[name].demand += amount * int64(w.Peak())
			}
		}
	}
	for node := range nodes.Len() {
		size := amounts(*nodes.Allocatable(node))
		for name, s := range r.resources {
			s.free = append(s.free, size[name]-s.onEachNode)
			s.smallestFirst = append(s.smallestFirst, node)
		}
	}
	for _, s := range r.resources {
		slices.SortFunc(s.smallestFirst, func(a, b int) int { return cmp.Compare(s.free[a], s.free[b]) })
	}
	return r
}

// withMorePods returns a copy in which a workload that is no DaemonSet has more pods, or fewer.
func (r *room) withMorePods(w *inventory.Deployed, pods int) *room {
	changed := *r
	changed.resources = maps.Clone(r.resources)
	for name, amount := range largestPod(w) {
		s := *r.resources[name]
		s.demand += amount * int64(pods)
		changed.resources[name] = &s
	}
	return &changed
}

// daemonsAsk returns the most that DaemonSets take of a resource on one node.
func (r *room) daemonsAsk(name corev1.ResourceName) int64 {
	if r == nil || r.resources[name] == nil {
		return 0
	}
	return r.resources[name].onEachNode
}

// fillable returns for each domain how many of its usable nodes could be too full for a pod at one time. The smallest
// nodes are the cheapest to fill, and each resource may fill other nodes. A nil room has no bounds.
//
// For example, a pod asks for 1 CPU, all other pods for 7, and the nodes have 4 each. It takes a little over 3 CPUs to
// shut the pod out of a node, so 2 nodes can be too full.
func (r *room) fillable(pod *model.Template, usable []bool, domainOf func(node int) int32, domains int) []int {
	full := make([]int, domains)
	if r == nil {
		return full
	}
	for name, request := range amounts(pod.Usage.Resources) {
		s := cmp.Or(r.resources[name], &supply{})
		if pod.IsDaemon {
			request = 0 // it has its share of each node
		}
		spent := make([]int64, domains)
		for _, node := range s.smallestFirst {
			cost := max(s.free[node]-request+1, 0)
			if cost > s.demand-request {
				break
			}
			if domain := domainOf(node); usable[node] && spent[domain]+cost <= s.demand-request {
				spent[domain] += cost
				full[domain]++
			}
		}
	}
	return full
}

// canFillANodeOf reports whether any node that a pod selects could be without room for it.
func (r *room) canFillANodeOf(pod *model.Template) bool {
	selected := make([]bool, r.nodes.Len())
	for node := range selected {
		selected[node] = pod.Matcher.Selects(r.nodes.At(node))
	}
	return r.fillable(pod, selected, func(int) int32 { return 0 }, 1)[0] > 0
}
