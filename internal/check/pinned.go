package check

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// neverRefusesAPinnedPod reports whether a hard constraint on zones always lets a StatefulSet's pod back into the zone
// of its volume, where each zone has a node for it. The volumes were made under that constraint, so they are within its
// maxSkew. But a zone looks emptier while its pods are missing.
//
// For example, 5 pods have their volumes in the zones a, b, c, a and b. If pods 0 and 2 are both evicted, zone a has 1
// and zone c has none, so pod 0 is refused. With podManagementPolicy: OrderedReady, pod 2 waits for it for good.
func (p *placementRules) neverRefusesAPinnedPod(r *hardRule) bool {
	w := p.members[p.member]
	isPlain := r.skew != nil && r.key == corev1.LabelTopologyZone && r.countsOwn && len(r.others) == 0
	if !isPlain || !p.volumesFollowPods || w.Most > 0 || p.start.IsAutoscaled() || len(r.Values) == 0 {
		return false
	}
	switch zones := len(r.Values); {
	case mostInOneDomain(w.Replicas, zones, r.limit()) <= r.limit(): // no zone gets more than any always takes
		return true
	case !r.countsOldPods, r.honorsTaints(), zones < int(ptr.Deref(r.skew.MinDomains, 1)):
		return false
	}
	return !p.start.StartOrderMatters(p.member) || p.missesPodsOfOneZoneOnly(r)
}

// missesPodsOfOneZoneOnly reports whether no rollout and no upgrade takes pods of two zones at once. An upgrade that
// closes a whole zone is forced in the end, so it must have no drain to spare for another.
func (p *placementRules) missesPodsOfOneZoneOnly(r *hardRule) bool {
	replicas, budgets := p.members[p.member].Replicas, p.start.Budgets(p.member)
	if p.standsForLargerClusters || p.isCrowded || len(budgets) != 1 || p.start.HasPartialBudget(p.member) {
		return false
	}
	budget := budgets[0]
	allowsOne := len(budget.Members) == 1 && budget.Outside == 0 && budget.DesiredHealthy(replicas) == replicas-1
	canBeClosedWithDrainsToSpare := func(d domain) bool { return d.usable < p.drainedAtOnce }
	return allowsOne && p.start.FewestInRollout(p.member, replicas, replicas) >= replicas-1 &&
		!slices.ContainsFunc(p.viewsOf(r).healthy[:len(r.Values)], canBeClosedWithDrainsToSpare)
}
