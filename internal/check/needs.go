package check

import (
	"context"
	"slices"
)

// Needs is the size of a cluster, in workers and zones. Zones is 0 if the workers need no zone label.
type Needs struct{ Nodes, Zones int }

// leastCluster returns the fewest zones, and for those the fewest workers, on which the checks that hold
// still do. The workers are shared out evenly. Recovery is left out, since it needs a second such cluster.
// It returns nil if the pods do not all find a node here.
func (s *scenario) leastCluster(ctx context.Context, a evidence) *Needs {
	var held []goal
	least, most := Needs{Nodes: 1}, madeUpZones*s.madeUp.Zones[0]
	for _, g := range s.goals {
		_, isBroken := a.witnesses[g]
		switch {
		case isBroken && g.Name == Schedules:
			return nil
		case isBroken, g.isLeftOutOfNeeds:
			continue
		case g.smallestCluster != nil:
			smallest := g.smallestCluster(a.bases[g])
			least = Needs{max(least.Nodes, smallest.Nodes), max(least.Zones, smallest.Zones)}
		case a.bases[g] == Sample: // a stall on fewer nodes could go unseen
			return &Needs{most, madeUpZones}
		}
		held = append(held, g)
	}
	holdsOn := func(n Needs) bool {
		return s.checker.scenarioOn(s.members, s.resized(n)).holds(ctx, held, a.bases)
	}
	for zones := least.Zones; zones <= madeUpZones; zones++ {
		// The usual answer is small, so the steps start short.
		failing, enough := max(least.Nodes, zones)-1, 0
		for step := 1; enough == 0 && failing < most; step *= 2 {
			if nodes := min(failing+step, most); holdsOn(Needs{nodes, zones}) {
				enough = nodes
			} else {
				failing = nodes
			}
		}
		for enough > failing+1 {
			if middle := (failing + enough) / 2; holdsOn(Needs{middle, zones}) {
				enough = middle
			} else {
				failing = middle
			}
		}
		if enough > 0 {
			return &Needs{enough, zones}
		}
	}
	return &Needs{most, madeUpZones}
}

// holds reports whether some goals hold in this scenario, each on a basis as strong as the given one.
func (s *scenario) holds(ctx context.Context, goals []goal, bases map[goal]Basis) bool {
	p := s.newProver()
	t := s.newSearcher(goals)
	t.drop(p.proved(goals))
	t.purpose = findAnyFailure
	t.tryEachCount(ctx, p.doubtfulCounts)
	if len(t.witnesses) > 0 {
		return false
	}
	t.open = slices.DeleteFunc(t.open, func(g goal) bool { return bases[g] == Sample })
	guaranteed := slices.DeleteFunc(t.unbroken(), func(g goal) bool { return bases[g] < Search })
	if held, _ := s.searchWithoutScores(ctx, guaranteed); len(held) < len(guaranteed) {
		return false
	}
	t.drop(guaranteed)
	return len(t.open) == 0 || t.searchWithScores(ctx) && len(t.witnesses) == 0
}
