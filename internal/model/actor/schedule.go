package actor

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/scheduler"
)

// scheduling gives nodes to Pending pods, as pkg/scheduler/schedule_one.go does. A move's number is the index of a
// group of Pending pods.
type scheduling struct{}

func (scheduling) moves(w *World, o *owner, numbers []int) []int {
	if !w.isActive(o) {
		return numbers
	}
	for i, q := range w.states[o.index].pending {
		if !w.scheduler.Fits(w.State, q.Request) {
			continue
		}
		numbers = append(numbers, i)
		// A DaemonSet's pods each have their node, so their order matters only to a constraint.
		if w.actsInBulk(o) || o.Kind == workload.DaemonSet && len(o.Spec.TopologySpreadConstraints) == 0 {
			break
		}
	}
	return numbers
}

func (scheduling) reads() []Fact {
	return []Fact{StatusFact, SizeFact, LoadFact, TaintsFact, LabelsFact, AffinityFact, VolumesFact}
}

// move gives a node to one pod of a group. An owner that acts in bulk goes on with all the pods that follow.
func (scheduling) move(w *World, o *owner, first int, by explore.Chooser) {
	s := &w.states[o.index]
	defer s.dropEmptyQueues()
	if w.Mode.Joining == AtAnyTime && joinUnasked(w, s.pending[first].Template, by) {
		return
	}
	if !w.actsInBulk(o) {
		scheduleOne(w, o, &s.pending[first], by)
		return
	}
	for i := first; i < len(s.pending); i++ {
		for fits := true; fits && s.pending[i].count > 0; {
			fits = scheduleOne(w, o, &s.pending[i], by)
		}
	}
}

func scheduleOne(w *World, o *owner, q *pendingGroup, by explore.Chooser) bool {
	var nodes []int
	switch isSampled := w.State.Nodes.Len() > scheduler.SamplesFrom; {
	case w.Mode.Scheduling == AnyFeasibleNode:
		nodes = w.scheduler.Feasible(w.State, q.Request)
	case isSampled:
		nodes = w.scheduler.Best(w.State, q.Request, &w.firstNodeToScore)
		w.hasSkippedChoices = true
	default:
		nodes = w.scheduler.Best(w.State, q.Request, new(int))
	}
	if len(nodes) == 0 {
		return false
	}
	keys := func() []string { return w.NodeKeys(nodes) }
	harmful := func() int { return slices.Index(nodes, slices.MinFunc(nodes, w.byPlace)) }
	node := nodes[explore.Choose(by, explore.Choice{Options: len(nodes), Keys: keys, Harmful: harmful})]
	q.count--
	w.State.BindClaims(q.Template.Claims(q.Ordinal), node)
	pod := model.Pod{Template: q.Template, Node: int32(node), Ordinal: q.Ordinal, Born: w.events}
	pod.Phase = phaseOf(w, pod)
	w.State.Bind(o.index, pod)
	if w.OnBind != nil {
		w.OnBind()
	}
	return true
}

// byPlace orders nodes by zone. The harmful choice is the first node, which gathers the pods.
func (w *World) byPlace(a, b int) int {
	return cmp.Or(cmp.Compare(w.zoneOf(a), w.zoneOf(b)), cmp.Compare(a, b))
}

func (w *World) zoneOf(node int) int32 {
	if w.zonesFor != w.State.Nodes {
		w.zonesFor, w.zonesOfNodes = w.State.Nodes, w.State.Nodes.Topology(corev1.LabelTopologyZone).Domain
	}
	return w.zonesOfNodes[node]
}

// zoneCounts has a count for each zone. The first is for the nodes without a zone.
type zoneCounts struct {
	counts       []int
	zonesOfNodes []int32
}

func (w *World) newZoneCounts() zoneCounts {
	zones := w.State.Nodes.Topology(corev1.LabelTopologyZone)
	return zoneCounts{make([]int, len(zones.Values)+1), zones.Domain}
}

// of returns the count of a node's zone.
func (z zoneCounts) of(node int) *int { return &z.counts[z.zonesOfNodes[node]+1] }
