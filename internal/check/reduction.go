package check

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
)

// This file has the reductions. Each makes a search smaller and keeps its answer, under the condition that stands
// with it. Package actor has one more, which always holds: nodes that no actor can tell apart are merged.

// podSpeedIsIrrelevant reports whether pods that start and stop at once reach the same states at rest as slow pods.
// A pod that is slow to start only delays the controllers, and every delay is searched. A pod that is slow to stop only
// takes nodes from the filters, unless another pod has a required affinity to it. Only an upgrade evicts a pod that is
// still starting, and there pods are always slow.
//
// A slow pod can also tip a score. So a search with scores has pods that stop at once, and the samples try slow ones.
func (s *scenario) podSpeedIsIrrelevant() bool {
	isRequiredAffinity := func(term model.Term) bool { return term.Weight == 0 && !term.IsAnti }
	for member := range s.members {
		if slices.ContainsFunc(s.start.Template(member).Terms, isRequiredAffinity) {
			return false
		}
	}
	return true
}

// upgradeIsOnlyDrains reports whether an upgrade of one node at a time comes to the same as drains one after another,
// which a search has anyway. That is so with scores, where the scheduler is taken to be quicker than the upgrade,
// unless a slow pod keeps others from being made.
func (s *scenario) upgradeIsOnlyDrains(w *actor.World) bool {
	return w.Mode.Scheduling == actor.BestScore && !s.startOrderMatters()
}

func (s *scenario) startOrderMatters() bool {
	for member := range s.members {
		if s.start.StartOrderMatters(member) {
			return true
		}
	}
	return false
}

// canMergeOldPods reports whether it matters only how many of a rollout's old pods are left, and not where they are.
// That is so in a search without scores, if no filter looks at them and no node can fill up.
func (s *scenario) canMergeOldPods() bool {
	return s.uses(reductions) && !s.isCrowded && !s.start.IsAutoscaled() && s.start.FiltersIgnoreOldPods()
}

// onFewestNodes returns the scenario with only as many like nodes in each zone as the pods can tell from more: one for
// each pod, one to lose, and one that stays empty. For 3 pods, a zone of 100 like nodes is searched as one of 5.
//
// That keeps the answer of a search without scores, since only scores count the nodes. No node may fill up, and no
// domain may lie within a zone, where the share of the zone's nodes that are down would matter.
func (s *scenario) onFewestNodes() *scenario {
	nodes := s.start.State.Nodes
	enough := s.pods() + 2
	isDaemonSet := func(w *inventory.Deployed) bool { return w.Kind == workload.DaemonSet }
	hasDownNode := slices.ContainsFunc(nodes.InZoneOrder(), func(node int) bool { return nodes.Is(node, model.Down) })
	if !s.uses(reductions) || s.madeUp != nil || s.isCrowded || hasDownNode || s.start.IsAutoscaled() ||
		s.zoneKey != corev1.LabelTopologyZone || slices.ContainsFunc(s.members, isDaemonSet) {
		return s
	}
	hasPods := map[int]bool{}
	for member := range s.members {
		for _, c := range s.start.Constraints(member) {
			enough = max(enough, int(ptr.Deref(c.MinDomains, 0))+1)
		}
		for _, pod := range s.start.State.Pods(member) {
			hasPods[int(pod.Node)] = true
		}
	}
	byClass := actor.New(s.checker.config(s.members, nodes))
	byClass.MergeBy(factsWithRoom)
	zones := nodes.Topology(corev1.LabelTopologyZone)
	var kept []*corev1.Node
	type classInZone struct {
		class uint32
		zone  int32
	}
	counts := map[classInZone]int{}
	for node, class := range byClass.NodeClasses() {
		inZone := classInZone{class, zones.Domain[node]}
		counts[inZone]++
		if counts[inZone] <= enough || hasPods[node] {
			kept = append(kept, nodes.At(node))
		}
	}
	reduced := s.checker.scenarioOf(s.checker.config(s.members, model.NewNodes(kept)))
	reduced.start.MergeBy(factsWithRoom)
	reduced.drainedAtOnce = min(s.drainedAtOnce, len(kept))
	return reduced
}

var factsWithRoom = actor.Facts(actor.SizeFact, actor.LoadFact)
