package check

import (
	"context"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/model/actor"
)

// tryWorstScaleDowns builds the states from which a scale-down to the autoscaler's minimum does the most harm. A
// ReplicaSet deletes from its most crowded nodes first, and does not look at zones. So the pods that are left are those
// of the emptiest nodes, and any of them where nodes are tied. The states are tried from the simplest on.
func (t *searcher) tryWorstScaleDowns(ctx context.Context) {
	for member, w := range t.members {
		least, most := w.Counts()
		isOfALoss := func(g goal) bool { return g.member == member && g.lostKey != nil }
		isOpen := func() bool { return slices.ContainsFunc(t.unbroken(), isOfALoss) }
		if least == most || !isOpen() {
			continue
		}
		by := seekingHarm(0)
		scaled := func(from visit, count int) visit {
			if _, replicas := from.State.world.Ready(member); replicas == count || !isOpen() {
				return from
			}
			return t.play(ctx, from, ptr.To(t.scaling(member, count)), by)
		}
		deployed := t.deploy(ctx, by)
		// These counts can leave all nodes equally full.
		nodes, zones := t.start.State.Nodes.Len(), max(len(t.zones()), 1)
		for _, peak := range []int{most - most%nodes, most - most%zones, least * zones, nodes} {
			if least < peak && peak <= most {
				scaled(scaled(deployed, peak), least)
			}
		}
		// A drained pod stays in its zone most surely where all zones are equally full.
		for _, peak := range slices.Compact([]int{most - most%zones, most}) {
			for _, crowd := range []crowding{t.crowdAllZonesButOne, t.crowdOneNodeOfEachZone} {
				if least < peak && isOpen() {
					scaled(crowd(ctx, scaled(deployed, peak), by), least)
				}
			}
		}
	}
}

// A crowding plays events that leave more pods on some nodes.
type crowding func(context.Context, visit, *explore.Seeded) visit

// crowdAllZonesButOne drains a node in each zone but the first, whose nodes are then the emptiest that have pods.
func (t *searcher) crowdAllZonesButOne(ctx context.Context, at visit, by *explore.Seeded) visit {
	nodes := t.firstNodeOfEachZone(at.State.world)
	for _, drain := range drains(at.State.world, nodes[min(len(nodes), 1):]) {
		at = t.play(ctx, at, &drain, by)
	}
	return at
}

// crowdOneNodeOfEachZone plays an upgrade that is called off before the last node of each zone.
func (t *searcher) crowdOneNodeOfEachZone(ctx context.Context, at visit, by *explore.Seeded) visit {
	at.State.world = at.State.world.Fork()
	at.State.world.Mode.HarmfulUpgrade = actor.SparesLastNodes
	upgrades := t.upgrades()
	return t.play(ctx, at, &upgrades[len(upgrades)-1], by)
}

// firstNodeOfEachZone returns a node with pods from each of the first few zones that have any.
func (s *scenario) firstNodeOfEachZone(w *actor.World) (nodes []int) {
	const few = 4
	zoneOf := w.State.Nodes.Topology(s.zoneKey).Domain
	for _, node := range s.nodesWithPods(w) {
		isInSameZone := func(other int) bool { return zoneOf[other] == zoneOf[node] }
		if len(nodes) < few && !slices.ContainsFunc(nodes, isInSameZone) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}
