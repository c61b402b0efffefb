package actor

import (
	"slices"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
)

// An upgrade drains the nodes one after another, in any order, and gives each back as soon as its pods are gone.
// It does not wait for their replacements. A node with no pod to evict is left for last, where it changes nothing.
type upgrade struct{}

// moves lists the drain of the next node, under the first owner only, once the pods have left the last one.
func (upgrade) moves(w *World, o *owner, numbers []int) []int {
	if !w.event.isUpgrading || o.index > 0 {
		return numbers
	}
	isLeaving := func(pod model.Pod) bool {
		isOnDrained := w.State.Nodes.Is(int(pod.Node), model.Upgraded) && w.State.Nodes.Is(int(pod.Node), model.Drained)
		return isOnDrained && (pod.Mark&model.ToEvict != 0 || pod.Phase == model.Terminating)
	}
	for owner := range w.owners {
		if slices.ContainsFunc(w.State.Pods(owner), isLeaving) {
			return numbers
		}
	}
	return append(numbers, 0)
}

func (upgrade) move(w *World, _ *owner, _ int, by explore.Chooser) {
	nodes := w.State.Nodes
	done := w.nodesWith(model.Upgraded)
	var waiting []int
	for _, o := range w.owners {
		for _, pod := range w.State.Pods(o.index) {
			if o.Kind != workload.DaemonSet && !nodes.Is(int(pod.Node), model.Upgraded|model.Cordoned|model.Down) {
				waiting = append(waiting, int(pod.Node))
			}
		}
	}
	if len(waiting) == 0 {
		w.State.Nodes = nodes.With(done, 0, model.Upgraded|model.Cordoned|model.Drained)
		w.event.isUpgrading = false
		return
	}
	slices.Sort(waiting)
	waiting = slices.Compact(waiting)
	keys := func() []string { return w.NodeKeys(waiting) }
	next := waiting[explore.Choose(by, explore.Choice{Options: len(waiting), Keys: keys})]
	drained := slices.DeleteFunc(done, func(node int) bool { return !nodes.Is(node, model.Drained) })
	w.State.Nodes = nodes.With(drained, 0, model.Cordoned|model.Drained)
	drainNodes(w, []int{next}, model.Upgraded)
}

func (upgrade) reads() []Fact { return []Fact{StatusFact} }

func (w *World) nodesWith(bits model.Status) (nodes []int) {
	for _, node := range w.State.Nodes.InZoneOrder() {
		if w.State.Nodes.Is(node, bits) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}
