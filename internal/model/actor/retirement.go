package actor

import (
	"slices"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/model"
)

// retire drains nodes for good, as an autoscaler does with those that it no longer needs or that are too old.
func retireNodes(w *World, nodes []int) {
	var empty, others []int
	hasPods := nodesInUse(w)
	for _, node := range nodes {
		if hasPods[node] {
			others = append(others, node)
		} else {
			empty = append(empty, node)
		}
	}
	deleteNodes(w, empty)
	drainNodes(w, others, model.Retiring)
}

// nodesInUse marks the nodes with a pod that is not a DaemonSet's.
func nodesInUse(w *World) []bool {
	isUsed := make([]bool, w.State.Nodes.Len())
	for owner := range w.owners {
		for _, pod := range w.State.Pods(owner) {
			isUsed[pod.Node] = isUsed[pod.Node] || !pod.Template.IsDaemon
		}
	}
	return isUsed
}

// retirement deletes the nodes that are retiring, once their pods are gone.
type retirement struct{}

// moves lists the empty retiring nodes, under the first owner only. A move's number is the index of a node.
func (retirement) moves(w *World, o *owner, numbers []int) []int {
	if !w.event.isRetiring || o.index > 0 {
		return numbers
	}
	hasPods := nodesInUse(w)
	return append(numbers, slices.DeleteFunc(w.nodesWith(model.Retiring),
		func(node int) bool { return hasPods[node] })...)
}

func (retirement) move(w *World, o *owner, node int, _ explore.Chooser) {
	nodes := []int{node}
	if w.actsInBulk(o) {
		nodes = retirement{}.moves(w, o, nil)
	}
	deleteNodes(w, nodes)
	reconcileDaemonSets(w)
}

func (retirement) reads() []Fact { return []Fact{StatusFact} }
