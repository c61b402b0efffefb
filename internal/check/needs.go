package check

import (
	"slices"
	"sort"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/model"
)

// Needs stands for every cluster with at least so many zones, and at least so many workers in each. Zones is 0 if the
// workers need no zone label.
type Needs struct{ Zones, NodesPerZone int }

// leastCluster returns the fewest zones, and for those the fewest workers in each, from which on the checks that hold
// on the made-up cluster are proved. It returns nil if there is no such cluster.
//
// Only arithmetic can speak for larger clusters too, since a search knows no nodes but its own. So a pass that rests on
// the scheduler's scores leaves a workload without a need.
func (s *scenario) leastCluster(a evidence) *Needs {
	var held []goal
	for _, g := range s.goals {
		_, isBroken := a.witnesses[g]
		switch {
		case isBroken && g.Name == Schedules:
			return nil
		case g.isMoot(a.witnesses):
		case !isBroken && g.Name == SurvivesUpgrade && a.witnesses[goal{drainsCheck, g.member}].Severity != "":
			return nil // it rests on the drains
		case !isBroken && !g.isLeftOutOfNeeds:
			held = append(held, g)
		}
	}
	restsOnScores := func(g goal) bool { return a.bases[g] == ArithmeticWithScores || a.failsWithoutScores[g] }
	if s.madeUp.isControlPlane || s.madeUp.namesZones || slices.ContainsFunc(held, restsOnScores) {
		return nil
	}
	fewestZones := 0
	if slices.ContainsFunc(held, func(g goal) bool { return g.Name == SurvivesZone }) {
		fewestZones = 2
	}
	plenty := s.pods() + 1 // a node for each pod, and one to drain
	for zones := fewestZones; zones <= madeUpZones; zones++ {
		isEnough := func(nodes int) bool { return s.isProvedFrom(Needs{zones, nodes}, held) }
		// The usual answer is small, so the steps start short.
		for tooFew, nodes := 0, 1; tooFew < plenty; tooFew, nodes = nodes, min(2*nodes, plenty) {
			if isEnough(nodes) {
				more := sort.Search(nodes-tooFew-1, func(i int) bool { return isEnough(tooFew + 1 + i) })
				return &Needs{zones, tooFew + 1 + more}
			}
		}
	}
	return nil
}

// isProvedFrom reports whether arithmetic proves some goals on every cluster that meets a need. More workers and more
// zones only help its proofs, other than where it asks standsForLargerClusters. Control-plane nodes can help or harm,
// so it tries with and without them.
func (s *scenario) isProvedFrom(need Needs, goals []goal) bool {
	for _, controlPlane := range []int{0, madeUpZones} {
		smallest := s.checker.scenarioOn(s.members, s.resized(need, controlPlane))
		smallest.standsForLargerClusters = true
		p := smallest.newProver()
		if !p.knowsOnlyZonesAndNodes() || len(p.proved(goals)) < len(goals) {
			return false
		}
	}
	return need.Zones > 0 || s.isProvedFrom(Needs{1, need.NodesPerZone}, goals)
}

// knowsOnlyZonesAndNodes reports whether no hard rule is about other domains, such as regions, of which a need says
// nothing.
func (p *prover) knowsOnlyZonesAndNodes() bool {
	keys := []string{p.zoneKey, corev1.LabelHostname, model.EachNode}
	return !slices.ContainsFunc(slices.Concat(p.placementRules...), func(rules *placementRules) bool {
		return slices.ContainsFunc(rules.hardRules, func(r hardRule) bool { return !slices.Contains(keys, r.key) })
	})
}
