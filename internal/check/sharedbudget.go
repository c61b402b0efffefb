package check

import (
	"context"
	"slices"

	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
)

// judgeSharedDrains judges the drains of workloads that share only a PodDisruptionBudget, which each has left open. If
// every evicted pod finds another node, the budget alone decides. Otherwise the workloads are searched together.
func (c *Checker) judgeSharedDrains(
	ctx context.Context, sharers []*inventory.Deployed, judged map[*inventory.Deployed]*Judged,
) {
	isOpen := func(w *inventory.Deployed) bool {
		o := judged[w].Outcome(Drains)
		return o != nil && o.Failure == nil && o.Basis == Sample
	}
	if len(sharers) < 2 || !slices.ContainsFunc(sharers, isOpen) {
		return
	}
	s := c.newScenario(sharers)
	s.goals = slices.DeleteFunc(s.goals, func(g goal) bool {
		return g.Name != Drains || !isOpen(sharers[g.member])
	})
	isEvictable := func(member int) bool { return judged[sharers[member]].isEvictable }
	letsOneGo := map[*actor.Budget]bool{}
	var left []goal
	for _, g := range s.goals {
		budgets := s.start.Budgets(g.member)
		if len(budgets) == 1 {
			if _, isKnown := letsOneGo[budgets[0]]; !isKnown {
				letsOneGo[budgets[0]] = s.letsOneGo(budgets[0], isEvictable)
			}
		}
		if len(budgets) == 1 && letsOneGo[budgets[0]] && !s.start.HoldsUpKarpenter(g.member) {
			o := judged[sharers[g.member]].Outcome(Drains)
			o.Basis, o.TakesOthersToStay = Arithmetic, false
		} else {
			left = append(left, g)
		}
	}
	if len(left) == 0 || c.effort.isProofsOnly {
		return
	}
	a := evidence{bases: map[goal]Basis{}}
	s.searchForEvidence(ctx, &a, left, make([][]int, len(sharers)))
	gaps := s.placementGaps()
	for _, g := range left {
		*judged[sharers[g.member]].Outcome(Drains) = s.result(g, a, gaps)
	}
}

// doubtSharedUpgrades takes the proof of [SurvivesUpgrade] from workloads whose PodDisruptionBudget may wait for
// another workload's Pending pod. Their own drains would be forced too, which is not seen while each is judged alone.
func doubtSharedUpgrades(sharers []*inventory.Deployed, judged map[*inventory.Deployed]*Judged) {
	mayWait := func(w *inventory.Deployed) bool { return judged[w].sharesABudget && !judged[w].schedulesInUpgrades }
	if !slices.ContainsFunc(sharers, mayWait) {
		return
	}
	for _, w := range sharers {
		if o := judged[w].Outcome(SurvivesUpgrade); o != nil && judged[w].sharesABudget {
			o.restOn(Result{})
		}
	}
}
