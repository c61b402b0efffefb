package check

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
)

// searchAutoscaled only looks for failures. No search covers all the nodes that an autoscaler may bring, so it proves
// nothing.
func (t *searcher) searchAutoscaled(ctx context.Context, doubtfulCounts [][]int) {
	t.tryEachCount(ctx, doubtfulCounts)
	t.tryWithoutJobs(ctx)
	if t.hasOffer(func(pool *model.Pool) bool { return pool.FitsNodesToPods }) {
		t.first = t.start.Fork()
		t.first.Mode.HarmfulNodeSize = actor.Snug
		t.tryEachCount(ctx, doubtfulCounts)
		t.first = t.start
	}
	if len(t.open) == 0 || len(t.start.State.Nodes.InZoneOrder()) == 0 {
		return
	}
	t.dropIfProvedOnFixedNodes()
	t.searchWithScores(ctx)
}

func (s *scenario) hasOffer(is func(*model.Pool) bool) bool {
	nodes := s.start.State.Nodes
	return slices.ContainsFunc(nodes.Offers(), func(offer int) bool { return is(nodes.Pool(offer)) })
}

// dropIfProvedOnFixedNodes is done with the goals that have a warning and can get no error. That is so if arithmetic
// proves them for the nodes that are there: they can then fail only after a node has gone, which is rare.
func (t *searcher) dropIfProvedOnFixedNodes() {
	config := t.start.Config
	config.Pools = nil
	fixed := t.checker.scenarioOf(config)
	fixed.madeUp, fixed.isCrowded = t.madeUp, t.isCrowded
	p := fixed.newProver()
	for member := range t.members {
		if !p.schedules(member) {
			return
		}
	}
	isUnbroken := func(g goal) bool { return t.witnesses[g].Severity == "" }
	t.drop(p.proved(slices.DeleteFunc(slices.Clone(t.open), isUnbroken)))
}

// startsInOneZone reports whether nodes come and go, and fewer than two zones have a node for a member to begin with.
func (s *scenario) startsInOneZone(member int) bool {
	return s.start.IsAutoscaled() && !s.spansZones(member, s.start.State.Nodes.InZoneOrder())
}

func (s *scenario) isOfferedSeveralZones(member int) bool {
	return s.spansZones(member, s.start.OffersFor(member))
}

// spansZones reports whether the nodes among some that a member's pods accept are in more than one zone.
func (s *scenario) spansZones(member int, among []int) bool {
	nodes, zones := s.start.State.Nodes, map[int32]bool{}
	for i := 0; i < len(among) && len(zones) < 2; i++ {
		if s.start.Template(member).Matcher.Accepts(nodes.At(among[i])) {
			zones[nodes.Topology(s.zoneKey).Domain[among[i]]] = true
		}
	}
	return len(zones) > 1
}

// retirements returns the event that retires all autoscaled nodes, and one for each autoscaled node among some.
func retirements(w *actor.World, nodes []int) (events []actor.Event) {
	if len(w.AutoscaledNodes()) > 0 {
		events = append(events, actor.Event{Verb: actor.Retire})
	}
	for _, node := range nodes {
		if w.State.Nodes.Pool(node) != nil {
			events = append(events, actor.Event{Verb: actor.Retire, Value: w.State.Nodes.At(node).Name})
		}
	}
	return events
}

// demandOf returns the most that the pods of some workloads ask for at one time.
func demandOf(workloads []*inventory.Deployed) (demand model.Usage) {
	for _, w := range workloads {
		one := model.UsageOf(w.Spec)
		demand.Add(&one, int64(w.Peak()))
	}
	return demand
}

// supplies reports whether an offer gives a node whenever a pod of a member waits for one: the pod fits on such a node,
// and the pool does not reach its limits.
func (s *scenario) supplies(offer, member int) bool {
	nodes, pod := s.start.State.Nodes, s.start.Template(member)
	for name, request := range amounts(pod.Usage.Resources) {
		taken := max(s.start.State.Usage(offer).Amount(name), s.checker.room.daemonsAsk(name))
		if !pod.IsDaemon && taken+request > nodes.Allocatable(offer).Amount(name) {
			return false
		}
	}
	pool := nodes.Pool(offer)
	for name, limit := range pool.Limits {
		if s.mostUsedOf(pool, name) > model.AmountOf(name, limit) {
			return false
		}
	}
	return true
}

// mostUsedOf returns how much of a limited resource a pool is taken to need. That is the requests of all pods, or, if
// it is more, the pool's present nodes and twice the members' requests.
func (s *scenario) mostUsedOf(pool *model.Pool, name corev1.ResourceName) int64 {
	nodes, own := s.start.State.Nodes, demandOf(s.members)
	// The requests count twice, since a node is added before the one that it replaces goes.
	used, all := 2*own.Amount(name), s.checker.demand.Amount(name)
	used = max(used, 2*own.Pods*pool.LeastOf(name))
	if name == actor.NodesLimit {
		used, all = 2*own.Pods, 0
	}
	for _, node := range nodes.InZoneOrder() {
		if nodes.Pool(node) == pool && name == actor.NodesLimit {
			used++
		} else if nodes.Pool(node) == pool {
			used += nodes.Allocatable(node).Amount(name)
		}
	}
	if name == corev1.ResourceCPU || name == corev1.ResourceMemory {
		used = max(used, 1)
	}
	return max(used, all)
}
