package advise

import (
	"slices"

	"github.com/topospread/topospread/internal/check"
)

// A PodDisruptionBudget rules out some histories, so constraints that cure nothing without it may be a cure beside it.
// For example, an upgrade without a budget can move all pods into one zone in spite of a soft constraint. With one, it
// moves a pod at a time, and the constraint holds.

// improveBesideBudgets searches once more for a group that has got a budget, and still fails by where its pods go.
// withoutBudgets judges the group as if it had got none.
func (opt *optimizer) improveBesideBudgets(withoutBudgets *adviser) {
	if len(opt.addingBudgets) == 0 || !slices.ContainsFunc(opt.now, failsByPlacement) {
		return
	}
	again := opt.newOptimizer(opt.current)
	again.run()
	again.retreatIfHarmful()
	if !again.isChanged() {
		return
	}
	// Not every repository has a place for the budget, so the constraints must also be harmless without it.
	was, is := withoutBudgets.Judge(opt.ctx, opt.current), withoutBudgets.Judge(opt.ctx, again.current)
	if len(verdicts(is).worsened(was)) > 0 {
		return
	}

	for member, earlier := range opt.changes {
		again.changes[member] = slices.Concat(earlier, again.changes[member])
		if again.bolder != nil {
			again.bolder.changes[member] = slices.Concat(earlier, again.bolder.changes[member])
		}
	}
	first := *opt
	again.original, again.before, again.isWanted = opt.original, opt.before, opt.isWanted
	again.budgets, again.addingBudgets, again.heldBack = opt.budgets, opt.addingBudgets, opt.heldBack
	again.withBudgetsAlone = &first
	*opt = *again
}

func failsByPlacement(w check.Judged) bool {
	return slices.ContainsFunc(w.Outcomes, func(o check.Result) bool {
		return o.Verdict() == check.Fails && canGainIn(o)
	})
}

// needsBudget reports whether a member has constraints that were chosen beside the new budgets.
func (opt *optimizer) needsBudget(member int) bool {
	return opt.withBudgetsAlone != nil && opt.withBudgetsAlone.current[member] != opt.current[member]
}
