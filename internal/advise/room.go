package advise

import (
	"cmp"
	"slices"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/spread/diag"
)

// checkSharedNodes plays all workloads together on the given nodes. It takes back the changes that leave any workload
// without room, and enters the failures of that run in the verdicts.
func (a *adviser) checkSharedNodes(optimizers []*optimizer) {
	if !a.HasNodes() {
		return
	}
	isUnchanged := func(opt *optimizer) bool { return slices.Equal(opt.current, opt.original) }
	waiting := slices.DeleteFunc(slices.Clone(optimizers), isUnchanged)
	var taken []*optimizer
	before := a.judgeTogether(optimizers, nil)
	now := before
	take := func(some ...*optimizer) bool {
		judged := a.judgeTogether(optimizers, slices.Concat(taken, some))
		if len(slices.Concat(judged...).worsened(slices.Concat(now...))) > 0 {
			return false
		}
		taken = append(taken, some...)
		now = judged
		return true
	}
	for len(waiting) > 0 {
		if take(waiting...) {
			waiting = nil
			break
		}
		count := len(waiting)
		waiting = slices.DeleteFunc(waiting, func(opt *optimizer) bool { return take(opt) })
		if len(waiting) == count {
			break
		}
	}
	for _, opt := range optimizers {
		if slices.Contains(waiting, opt) {
			opt.reset()
			for member := range opt.obstacles {
				opt.obstacles[member] = "the constraints that would help leave too little room on the nodes"
			}
		}
	}
	now = a.cureSharedErrors(optimizers, before, now)
	for i, opt := range optimizers {
		opt.before, opt.now = before[i], now[i]
	}
}

func hasSharedError(w check.Judged) bool {
	return slices.ContainsFunc(w.Outcomes, func(o check.Result) bool {
		return o.Severity() == diag.Error && o.Failure.IsFromSharedRun
	})
}

// cureSharedErrors looks for constraints that end the errors which show only where all workloads share the nodes.
func (a *adviser) cureSharedErrors(optimizers []*optimizer, before, now []verdicts) []verdicts {
	const mostTried = 8 // each try plays all workloads
	tried := 0
	for i, opt := range optimizers {
		member := slices.IndexFunc(now[i], hasSharedError)
		if member < 0 || tried == mostTried {
			continue
		}
		tried++
		if judged := opt.makeRoom(member, optimizers, slices.Concat(before...), slices.Concat(now...)); judged != nil {
			now = judged
		}
	}
	return now
}

// makeRoom tries each plan on a workload's original constraints, with all workloads on the nodes. It returns the
// verdicts of all groups after the first plan that cures a failure without harm, or nil if none does.
func (opt *optimizer) makeRoom(member int, optimizers []*optimizer, before, now verdicts) []verdicts {
	found := *opt
	opt.reset()
	var tried []candidate
	for _, plan := range opt.newDraft(opt.current, member).plans() {
		if c := opt.evaluate(plan); c.isValid && len(plan) > 0 {
			tried = append(tried, c)
		}
	}
	slices.SortStableFunc(tried, func(x, y candidate) int {
		return cmp.Or(y.score.compare(x.score), x.cost()-y.cost())
	})
	for _, c := range tried {
		opt.current, opt.now = c.group, c.judged
		judged := opt.judgeTogether(optimizers, optimizers)
		after := slices.Concat(judged...)
		if len(after.worsened(before)) == 0 && after.score(before).failures < now.score(before).failures {
			opt.changes[member] = c.changesTo(member)
			return judged
		}
	}
	*opt = found
	return nil
}

// judgeTogether returns each group's verdicts as verify would give them, if only the changes of some groups were made.
func (a *adviser) judgeTogether(optimizers, changed []*optimizer) []verdicts {
	workloads := slices.Clone(a.Workloads)
	byGroup := make([]verdicts, len(optimizers))
	var all []check.Judged
	for i, opt := range optimizers {
		g, judged := opt.original, opt.before
		if slices.Contains(changed, opt) {
			g, judged = opt.current, opt.now
		}
		for member, w := range judged {
			workloads[slices.Index(a.Workloads, opt.original[member])] = g[member]
			w.Outcomes = slices.Clone(w.Outcomes)
			w.Source = g[member]
			byGroup[i] = append(byGroup[i], w)
		}
		all = append(all, byGroup[i]...)
	}
	a.ShareNodes(a.ctx, workloads, all) // the byGroup share their outcomes with all
	return byGroup
}
