package check

import (
	"context"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/model/pool"
)

// A scenario is some tied workloads on their nodes, with the checks to make of them.
// A member is known by its index, which is the same here and in the world.
type scenario struct {
	// The checker, the members and the world have fingerprints of their own.
	checker *Checker              `fingerprint:"-"`
	members []*inventory.Deployed `fingerprint:"-"`
	// start is the world before any controller has acted.
	start *actor.World `fingerprint:"-"`

	// zoneKey is the node label that stands for a zone.
	zoneKey string
	// drainedAtOnce is the most nodes that an upgrade drains at a time.
	drainedAtOnce int
	// madeUp is nil if the nodes were given, or all come from NodePools.
	madeUp *madeUpCluster
	// standsForLargerClusters says that a proof must also hold with more zones, and with more nodes in any of them.
	standsForLargerClusters bool
	goals                   []goal
	// survivesWith lists for each member those whose ready pods count together with its own, itself included.
	survivesWith [][]int
	// demands says for each member how many of those pods must stay ready.
	demands []Demand
	// isCrowded says that pods could fill a node that a member may use.
	isCrowded bool
	// isBesideOtherBudgets says that nodes were given, and a budget selects a workload that is no member.
	isBesideOtherBudgets bool
	// schedulesSurely marks the members for which arithmetic has shown that no pod is Pending at rest.
	schedulesSurely map[int]bool
	// recoversElsewhere marks the members that are proved to recover, if new nodes come in the zones that are up.
	recoversElsewhere map[int]bool
}

// A goal is one check of one member, which is to be proved or broken.
type goal struct {
	*Property `fingerprint:"address"`
	member    int
}

func (c *Checker) newScenario(members []*inventory.Deployed) *scenario {
	if c.nodes == nil {
		if s := c.scenarioOnNodePools(members); s != nil {
			return s
		}
		return c.scenarioOn(members, c.makeUpCluster(members))
	}
	config := c.config(members, c.nodes)
	config.Pools = c.Pools
	config.Occupied = slices.Clone(c.occupied)
	actor.Occupy(config.Occupied, c.nodes, members, -1)
	s := c.scenarioOf(config)
	s.isBesideOtherBudgets = c.hasBudgetsBeyond(members)
	for member := range members {
		s.isCrowded = s.isCrowded || c.room.canFillANodeOf(s.start.Template(member))
	}
	return s
}

// scenarioOnNodePools returns a scenario that starts with no node. It returns nil if no NodePool suits some of the
// pods, which must then be meant for other nodes.
func (c *Checker) scenarioOnNodePools(members []*inventory.Deployed) *scenario {
	if !c.Pools.HasNodePools() {
		return nil
	}
	config := c.config(members, model.NewNodes(nil))
	config.Pools = c.Pools
	s := c.scenarioOf(config)
	for member := range members {
		if len(s.start.OffersFor(member)) == 0 {
			return nil
		}
	}
	return s
}

func (c *Checker) scenarioOn(members []*inventory.Deployed, cluster *madeUpCluster) *scenario {
	config := c.config(members, cluster.nodes)
	config.Pools = pool.New(cluster.nodes, c.Inventory.NodePools, c.isAutoscaled)
	s := c.scenarioOf(config)
	s.madeUp = cluster
	return s
}

func (c *Checker) scenarioOf(config actor.Config) *scenario {
	s := &scenario{
		checker: c, members: config.Workloads, start: actor.New(config),
		zoneKey: c.DomainKey, survivesWith: c.survivingTogether(config.Workloads),
	}
	s.drainedAtOnce = actor.MostDrainedAtOnce(config.Nodes.Len())
	s.start.Distinguish(c.DomainKey)
	for member, w := range s.members {
		s.demands = append(s.demands, c.demandOn(s.start, s.survivesWith[member]))
		for _, p := range properties {
			isPremise := p.Name == Drains && len(s.start.Budgets(member)) > 0 && c.asksFor(SurvivesUpgrade, w) &&
				survivesUpgradeCheck.appliesTo(s, w)
			if p.appliesTo(s, w) && (c.asksFor(p.Name, w) || isPremise) {
				s.goals = append(s.goals, goal{p, member})
			}
		}
		if c.asksFor(SurvivesUpgrade, w) && forcedDrainsCheck.appliesTo(s, w) && s.survivesUnderABudget(member) {
			s.goals = append(s.goals, goal{forcedDrainsCheck, member})
		}
	}
	return s
}

// asksFor reports whether a check of a workload is to be reported.
func (c *Checker) asksFor(check Name, w *inventory.Deployed) bool {
	return !w.IsBackground && !slices.Contains(c.Disable, check) && !Ignores(w, string(check))
}

// hasZones reports whether a zone can fail while the cluster goes on.
func (s *scenario) hasZones() bool { return len(s.zones()) > 0 && !s.checker.LacksZones() }

func (s *scenario) zones() []string { return s.start.State.Nodes.Topology(s.zoneKey).Values }

// pods returns the most pods that the members have at one time, other than a DaemonSet's.
func (s *scenario) pods() (pods int) {
	for _, w := range s.members {
		pods += w.Peak()
	}
	return pods
}

// sharesABudget reports whether a member's evictions depend on workloads outside the scenario.
func (s *scenario) sharesABudget(member int) bool {
	return slices.ContainsFunc(s.start.Budgets(member), func(b *actor.Budget) bool { return b.IsShared })
}

// survivesUnderABudget reports whether a PodDisruptionBudget selects any of the pods that count for a member.
func (s *scenario) survivesUnderABudget(member int) bool {
	return slices.ContainsFunc(s.survivesWith[member], func(m int) bool { return len(s.start.Budgets(m)) > 0 })
}

// judgeTied judges workloads whose pods bear on where the others go.
func (c *Checker) judgeTied(ctx context.Context, members []*inventory.Deployed) []Judged {
	s := c.newScenario(members)
	all := s.goals
	s.goals = slices.DeleteFunc(slices.Clone(all), func(g goal) bool {
		return g.Name == Drains && s.sharesABudget(g.member) // that is judged with all who share it
	})
	a := s.cachedEvidence(ctx)
	judged := make([]Judged, len(members))
	for member, w := range members {
		judged[member] = Judged{
			Source: w, Demand: s.demands[member], Group: s.groupOf(member), Needs: a.needs,
			AssumesZonalVolumes: s.start.AssumesZonal(member), isEvictable: a.isEvictable[member],
		}
		judged[member].schedulesInUpgrades = a.schedulesInUpgrades[member]
		judged[member].sharesABudget = s.sharesABudget(member)
		judged[member].HasLocalVolumes = slices.ContainsFunc(s.start.Template(member).Claims(0), (*model.Claim).IsLocal)
		judged[member].hasBudget = len(s.start.Budgets(member)) > 0
		judged[member].RollsOutBesideUnreadyPods = s.rollsOutBesideUnreadyPods(member)
		judged[member].switchoverFailure = s.switchoverFailure(member)
		judged[member].Unmodeled = s.unmodeled(member)
		judged[member].Remedies = s.remedies()
		if s.madeUp != nil {
			judged[member].MadeUp = ptr.To(s.madeUp.Layout) // a copy, so that the nodes can be freed
			judged[member].IsOnControlPlane = s.madeUp.isControlPlane
		}
	}
	gaps := s.placementGaps()
	for _, g := range all {
		w, o := &judged[g.member], s.result(g, a, gaps)
		if g.moment == whenDrainsAreForced {
			w.Outcome(g.Name).addForcedDrains(o)
		} else {
			w.Outcomes = append(w.Outcomes, o)
		}
		// The proof of a need knows nothing of the other workloads under a shared budget.
		if o.Verdict() == Unknown || w.sharesABudget {
			w.Needs = nil
		}
	}
	return judged
}
