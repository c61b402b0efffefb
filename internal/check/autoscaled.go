package check

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
)

// searchAutoscaled only looks for failures. Which nodes there can be is beyond any search, so it proves nothing.
func (t *searcher) searchAutoscaled(ctx context.Context, doubtfulCounts [][]int) {
	t.tryEachCount(ctx, doubtfulCounts)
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

// dropExcusedThatUsuallyHold closes the goals that can fail only once nodes have gone: the nodes that are there
// keep them, and leave no pod waiting for another.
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

// startsInOneZone reports whether nodes come and go, and fewer than two zones have one to begin with.
func (s *scenario) startsInOneZone(member int) bool {
	return s.start.IsAutoscaled() && !s.spansZones(member, s.start.State.Nodes.InZoneOrder())
}

func (s *scenario) isOfferedSeveralZones(member int) bool {
	return s.spansZones(member, s.start.OffersFor(member))
}

// spansZones reports whether those of some nodes that the first member accepts are in more than one zone.
func (s *scenario) spansZones(member int, among []int) bool {
	nodes, zones := s.start.State.Nodes, map[int32]bool{}
	for i := 0; i < len(among) && len(zones) < 2; i++ {
		if s.start.Template(member).Matcher.Accepts(nodes.At(among[i])) {
			zones[nodes.Topology(s.zoneKey).Domain[among[i]]] = true
		}
	}
	return len(zones) > 1
}

// retirements returns that of all autoscaled nodes, and of each of some that is one.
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

func demandOf(workloads []*inventory.Deployed) (demand model.Usage) {
	for _, w := range workloads {
		one := model.UsageOf(w.Spec)
		demand.Add(&one, int64(w.Peak()))
	}
	return demand
}

// supplies reports whether an offer that suits a member gives a node whenever one of its pods waits for that.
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

// mostUsedOf returns how much of a limit a pool is taken to need: for all pods, or for the unit's beside its nodes.
func (s *scenario) mostUsedOf(pool *model.Pool, name corev1.ResourceName) int64 {
	nodes, own := s.start.State.Nodes, demandOf(s.members)
	used, all := 2*own.Amount(name), s.checker.demand.Amount(name) // a node is added before the one that it replaces goes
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
