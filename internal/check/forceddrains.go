package check

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/spread/diag"
)

// forcedDrainsCheck is the part of [SurvivesUpgrade] that is about drains which block only because they come at once.
//
// For example, zone a has two nodes, with three pods that must stay in that zone. An upgrade cordons both nodes, and
// evicts one pod. Its replacement has no node, so the PodDisruptionBudget holds the other two pods until the cloud
// deletes them. Enough pods must be ready on the other nodes then.
//
// It is a goal of its own, since it has another moment and another proof. Its result goes into that of the check.
var forcedDrainsCheck = &Property{
	Name: SurvivesUpgrade,

	moment: whenDrainsAreForced,
	event:  actor.Upgrade,
	appliesTo: func(s *scenario, w *inventory.Deployed) bool {
		return hasReplicas(s, w) && s.hasWideUpgrades()
	},
	survivors: (*scenario).survivorsOfForcedDrains,
	prove:     (*prover).survivesForcedDrains,
	rate: func(violation) rating {
		return rating{Grade: FailsRarely, Severity: diag.Warning, Mitigation: RareHistory, isWorstPossible: true}
	},
	addDetails: func(f *Failure, _ *scenario, _ *actor.World, _ int) { f.IsOfForcedDrains = true },
}

func forcedDrainsReason(f *Failure) string {
	return fmt.Sprintf("the upgrade fails, or it deletes the pods by force and leaves %d of %d ready, and %d must be",
		f.Left, f.Replicas, f.Needed)
}

// addForcedDrains enters the result of [forcedDrainsCheck] into that of the rest of the check.
func (o *Result) addForcedDrains(forced Result) {
	if o.Severity() == "" {
		o.Failure, o.DependsOn = forced.Failure, forced.DependsOn
		o.restOn(forced)
	}
}

// isMoot reports whether a goal is about forced drains, and its check has failed already in another way.
func (g goal) isMoot(witnesses map[goal]Witness) bool {
	if g.moment != whenDrainsAreForced {
		return false
	}
	_, failsDrains := witnesses[goal{drainsCheck, g.member}]
	_, failsUpgrade := witnesses[goal{survivesUpgradeCheck, g.member}]
	return failsDrains || failsUpgrade
}

// survivorsOfForcedDrains returns the ready pods that are left once a blocked upgrade is forced. It is unbounded unless
// a budget holds some of them for a Pending pod: one that allows no eviction anyway fails [Drains].
func (s *scenario) survivorsOfForcedDrains(w *actor.World, member int) (left int) {
	hasPendingPod := func(m int) bool { return w.Status(m).Pending > 0 }
	waits := func(b *actor.Budget) bool { return slices.ContainsFunc(b.Members, hasPendingPod) }
	isForced := false
	for _, other := range s.survivesWith[member] {
		ready, _ := w.Ready(other)
		held := w.ReadyAndHeldByUpgrade(other)
		left += ready - held
		isForced = isForced || held > 0 && slices.ContainsFunc(w.Budgets(other), waits)
	}
	if !isForced {
		return unbounded
	}
	return left
}

// survivesForcedDrains proves that no budget waits for a Pending pod, or that enough pods are on open nodes by then.
func (p *prover) survivesForcedDrains(member int) bool {
	if !slices.ContainsFunc(p.survivesWith[member], p.canBeForced) {
		return true
	}
	return p.survives(member, func(m int) floor {
		byBudget, budgets := p.keptByBudget(m), p.start.Budgets(m)
		return func(replicas int) int {
			ready := byBudget(replicas)
			switch {
			case !p.canBeForced(m) && p.drains(m):
				return ready
			case len(budgets) != 1 || len(budgets[0].Members) > 1 || !p.schedules(m):
				return 0
			}
			left := ready
			for _, c := range p.capacities[m] {
				left = min(left, c.onOpenNodes(ready))
			}
			return left
		}
	})
}

// besideOthers returns a prover for an upgrade in which the budgets of other workloads can keep any node cordoned.
//
// For example, two StatefulSets each have a pod on the only nodes of two zones. If one set has its pod evicted from the
// first node and the other from the second, each waits for the node that the other holds.
func (p *prover) besideOthers() *prover {
	beside := *p
	beside.capacities = make([][]*capacity, len(p.capacities))
	for member, capacities := range p.capacities {
		for _, c := range capacities {
			changed := *c
			changed.isBesideOthers = true
			beside.capacities[member] = append(beside.capacities[member], &changed)
		}
	}
	beside.doubtfulCounts = make([][]int, len(p.members)) // no run has those workloads
	return &beside
}

// searchBesideOthers searches for what arithmetic could not prove by [prover.besideOthers], such as for pods whose
// volumes are bound. It is needed only where forced drains are safe for the members alone.
func (s *scenario) searchBesideOthers(ctx context.Context, a *evidence) {
	if !s.isBesideOtherBudgets || s.isCrowded || s.start.IsAutoscaled() {
		return
	}
	goals := slices.DeleteFunc(slices.Clone(s.goals), func(g goal) bool {
		return g.moment != whenDrainsAreForced || a.isForcedSafely[g.member] || a.bases[g] < Search
	})
	held, _ := s.searchWithoutScoresIn(ctx, actor.Mode{OthersHoldNodes: true}, goals)
	for _, g := range held {
		a.isForcedSafely[g.member] = true
	}
}

// hasBudgetsBeyond reports whether a PodDisruptionBudget selects a workload that is not among the members.
func (c *Checker) hasBudgetsBeyond(members []*inventory.Deployed) bool {
	ids := inventory.IDs(members)
	for _, budgets := range c.Inventory.Budgets {
		for _, b := range budgets {
			for id := range c.Inventory.Under(b).Most {
				if !slices.Contains(ids, id) {
					return true
				}
			}
		}
	}
	return false
}

// canBeForced reports whether a budget of a member may wait for a Pending pod while an upgrade drains several nodes.
func (p *prover) canBeForced(member int) bool {
	return slices.ContainsFunc(p.start.Budgets(member), func(b *actor.Budget) bool {
		return slices.ContainsFunc(b.Members, func(m int) bool { return !p.schedulesInUpgrades(m) })
	})
}

// schedulesInUpgrades proves that an upgrade never comes to a halt with a pod of a member Pending.
func (p *prover) schedulesInUpgrades(member int) bool {
	return !p.hasWideUpgrades() || p.schedules(member) && p.fits(member, func(c *capacity) bool {
		return c.keepsEnoughDomainsOpen() || c.hasTooFewPodsToCloseNodes()
	})
}

// keepsEnoughDomainsOpen reports whether the only rule is a constraint with nodeTaintsPolicy: Honor that always has its
// minDomains. It does not count the domains that are cordoned, and so never refuses the emptiest of the others.
func (c *capacity) keepsEnoughDomainsOpen() bool {
	canRefuseAPod := func(d domain) bool { return d.fillable > 0 || d.usable < d.counted }
	if c.main == nil || !c.main.honorsTaints() || c.perNode < unbounded ||
		slices.ContainsFunc(c.healthy, canRefuseAPod) || !c.keepsANodeOpen() {
		return false
	}
	return c.fewestDomains(c.main, c.views, notInOutages) >= int(ptr.Deref(c.main.skew.MinDomains, 1))
}

// keepsANodeOpen reports whether the pods have more nodes with room than an upgrade cordons at once.
func (c *capacity) keepsANodeOpen() bool {
	nodes := 0
	for _, d := range c.healthy {
		nodes += max(d.usable-d.fillable, 0)
	}
	return nodes > c.drainedAtOnce
}

// hasTooFewPodsToCloseNodes reports whether the pods are too few to keep all the nodes cordoned that one of them could
// go to. An upgrade gives a node back once it is empty, so each node that stays cordoned has a pod.
//
// For example, a volume holds a pod to a zone of 3 nodes. For that pod to stay Pending, 3 more must be in that zone.
func (c *capacity) hasTooFewPodsToCloseNodes() bool {
	// The pod that keeps a node cordoned may be of any member with a budget.
	var holders hardRule
	for member := range c.members {
		if member != c.member && (len(c.start.Budgets(member)) > 0 || c.start.HasPartialBudget(member)) {
			holders.others = append(holders.others, member)
		}
	}
	pods := c.podsUnder(outsideRollout, append(slices.Clip(c.hardRules), holders)...)
	if c.keepsZones && len(holders.others) == 0 {
		pods = min(pods, c.mostLost(corev1.LabelTopologyZone, whenDeployed))
	}

	upgraded := *c
	upgraded.cordoned = c.drainedAtOnce
	if c.standsForLargerClusters && c.main != nil {
		upgraded.cordoned = unbounded // beside one large domain, a third of the nodes is all of any other
	}
	upgraded.hasUncountedPods = len(holders.others) > 0 || c.isBesideOthers || !c.countsHeldPods()
	stuckAt, _ := upgraded.stuckAt(c.healthy, outsideRollout)
	return stuckAt >= pods
}

// countsHeldPods reports whether the main rule is a constraint that counts the member's pods on cordoned nodes.
func (c *capacity) countsHeldPods() bool {
	return c.main != nil && c.main.skew != nil && !c.main.honorsTaints() && c.boundsOwnPods(c.main)
}

// onOpenNodes returns how many of so many ready pods are sure to be on nodes that are not cordoned, at a moment when
// one more pod finds no node.
//
// For example, 11 pods are ready under a hard constraint on 3 zones of 3 nodes. The twelfth finds no node only if the
// emptiest zone is cordoned, which takes all 3 drains. That zone has at most 3 pods, so 8 are in the other zones.
func (c *capacity) onOpenNodes(ready int) int {
	switch {
	case !c.countsAlike(outsideRollout):
		return 0
	case c.keepsZones:
		return c.inOpenZones(ready)
	case c.isPinned || !c.keepsANodeOpen():
		return 0
	case c.main == nil || c.main.honorsTaints(): // an open node is refused only for pods that are on open nodes
		return 1
	case c.main.skew == nil:
		return 0
	}
	domains := 0
	for _, d := range c.healthy {
		if d.usable > d.fillable {
			domains++
		}
	}
	drained := c.domainsDrained()
	if drained == 1 && domains > 1 && c.countsHeldPods() {
		return ready - max(ready-(domains-1), 0)/domains
	}
	return max(domains-drained, 0) // each of the others refuses the pod, and so has one
}

// inOpenZones is [capacity.onOpenNodes] for pods that volumes hold to their zones.
//
// For example, 14 pods have their volumes in 3 zones of 3 nodes, so a zone has 4 or 5. The cordoned zone still has 3
// pods, beside which the constraint lets 4 into each of the others.
func (c *capacity) inOpenZones(ready int) int {
	drained, most := c.domainsDrained(), c.mostLost(corev1.LabelTopologyZone, whenDeployed)
	left := max(ready-(drained*most-1), 0) // the pod that finds no node is missing from one of those zones
	if drained > 1 || most == unbounded || c.start.StartOrderMatters(c.member) {
		return left
	}
	held := c.drainedAtOnce
	if len(c.members) > 1 || c.isBesideOthers {
		held = 0
	}
	others := len(c.main.Values) - 1
	fewestVolumes := c.members[c.member].Replicas - others*most
	return max(left, others*min(fewestVolumes, held+c.hardRules[0].limit()))
}

// domainsDrained returns the most domains of the main rule that have a cordoned node while a pod finds none. To close
// the pod's own domain takes a drain for each of its nodes, and each drain that is left may be in another domain.
func (c *capacity) domainsDrained() int {
	if c.standsForLargerClusters {
		return actor.MaxNodes
	}
	smallest, domains := unbounded, 0
	for _, d := range c.healthy {
		if d.counted > 0 || d.usable > 0 {
			smallest, domains = min(smallest, max(d.usable-d.fillable, 0)), domains+1
		}
	}
	lacksDomains := c.main.skew != nil && domains < int(ptr.Deref(c.main.skew.MinDomains, 1))
	if c.perNode < unbounded || lacksDomains {
		return c.drainedAtOnce
	}
	return 1 + max(c.drainedAtOnce-smallest, 0)
}
