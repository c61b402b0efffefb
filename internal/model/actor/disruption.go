package actor

import (
	"slices"

	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/pool"
)

// This file has where Karpenter's drains differ from those of kubectl: it leaves some pods alone, and a NodePool may
// set a deadline. It follows pkg/controllers/node/termination/terminator/terminator.go in kubernetes-sigs/karpenter.

// refusesDisruption leaves out a Job, whose pods end by themselves. That is what the annotation is meant for.
func (o *owner) refusesDisruption() bool { return o.Kind.Group != "batch" && o.RefusesDisruption() }

// karpenterSpares reports whether Karpenter drains a pod's node, and does not ask for that pod's eviction.
func karpenterSpares(w *World, o *owner, pod model.Pod) bool {
	nodes, node := w.State.Nodes, int(pod.Node)
	return nodes.Is(node, model.Retiring) && nodes.Pool(node) != nil && nodes.Pool(node).IsKarpenters &&
		o.refusesDisruption()
}

// karpenterPoolOf returns the first of Karpenter's pools that an owner's pods may use and that meets a condition,
// or nil.
func karpenterPoolOf(w *World, o *owner, meets func(*model.Pool) bool) *model.Pool {
	nodes, offers := w.State.Nodes, w.OffersFor(o.index)
	isWanted := func(offer int) bool { return nodes.Pool(offer).IsKarpenters && meets(nodes.Pool(offer)) }
	if i := slices.IndexFunc(offers, isWanted); i >= 0 {
		return nodes.Pool(offers[i])
	}
	return nil
}

func hasDeadline(p *model.Pool) bool { return p.DrainDeadline != "" }

// HoldsUpKarpenter reports whether the pods of the workload at an index can be on a node that Karpenter would drain,
// and keep it from doing so.
func (w *World) HoldsUpKarpenter(index int) bool {
	o := w.owners[index]
	return o.refusesDisruption() && karpenterPoolOf(w, o, func(*model.Pool) bool { return true }) != nil
}

// deletionAtDeadline names a deadline at which an owner's pods are sure to be deleted without an eviction.
func deletionAtDeadline(w *World, o *owner) string {
	if !o.refusesDisruption() {
		return ""
	}
	p := karpenterPoolOf(w, o, hasDeadline)
	if p == nil {
		return ""
	}
	return "how many nodes of the NodePool " + p.Name + " reach their terminationGracePeriod together, " +
		"when pods with " + pool.DoNotDisruptAnnotation + " are deleted in spite of any PodDisruptionBudget"
}

// drainDeadline names a deadline that ends the wait for an owner's PodDisruptionBudget.
func drainDeadline(w *World, o *owner) string {
	p := karpenterPoolOf(w, o, hasDeadline)
	if p == nil || len(o.budgets) == 0 {
		return ""
	}
	return "the terminationGracePeriod of the NodePool " + p.Name + ", which deletes pods " + p.DrainDeadline +
		" into a drain, in spite of any PodDisruptionBudget"
}

// spotInterruptions names the pool of an owner whose pods can only be on spot nodes, and have a budget to rely on.
func spotInterruptions(w *World, o *owner) string {
	p := karpenterPoolOf(w, o, func(p *model.Pool) bool { return p.IsAllSpot })
	hasOthers := karpenterPoolOf(w, o, func(p *model.Pool) bool { return !p.IsAllSpot }) != nil
	if p == nil || hasOthers || len(o.budgets) == 0 {
		return ""
	}
	return "the interruption of several spot nodes of the NodePool " + p.Name +
		" at once, which waits for no PodDisruptionBudget"
}
