package advise

import (
	"cmp"
	"slices"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/spread/diag"
)

// settleRoom takes back the changes that leave a workload without room on nodes that all share, and enters in the
// verdicts what sharing the nodes does to them.
func (a *adviser) checkSharedNodes(improvers []*optimizer) {
	if !a.HasNodes() {
		return
	}
	isUnchanged := func(im *optimizer) bool { return slices.Equal(im.current, im.original) }
	waiting := slices.DeleteFunc(slices.Clone(improvers), isUnchanged)
	var taken []*optimizer
	before := a.judgeTogether(improvers, nil)
	now := before
	take := func(some ...*optimizer) bool {
		judged := a.judgeTogether(improvers, slices.Concat(taken, some))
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
		waiting = slices.DeleteFunc(waiting, func(im *optimizer) bool { return take(im) })
		if len(waiting) == count {
			break
		}
	}
	for _, im := range improvers {
		if slices.Contains(waiting, im) {
			im.reset()
			for member := range im.obstacles {
				im.obstacles[member] = "the constraints that would help leave too little room on the nodes"
			}
		}
	}
	now = a.cureSharedErrors(improvers, before, now)
	for i, im := range improvers {
		im.before, im.now = before[i], now[i]
	}
}

func hasSharedError(w check.Judged) bool {
	return slices.ContainsFunc(w.Outcomes, func(o check.Result) bool {
		return o.Severity() == diag.Error && o.Failure.IsFromSharedRun
	})
}

// cureSharing looks for lists that end the errors which show only where all workloads share the nodes.
func (a *adviser) cureSharedErrors(improvers []*optimizer, before, now []verdicts) []verdicts {
	const mostTried = 8 // each try plays all workloads
	tried := 0
	for i, im := range improvers {
		member := slices.IndexFunc(now[i], hasSharedError)
		if member < 0 || tried == mostTried {
			continue
		}
		tried++
		if judged := im.makeRoom(member, improvers, slices.Concat(before...), slices.Concat(now...)); judged != nil {
			now = judged
		}
	}
	return now
}

// makeRoom starts anew from what a workload has written.
// It returns the verdicts of all groups, or nil if it gains nothing.
func (im *optimizer) makeRoom(member int, improvers []*optimizer, before, now verdicts) []verdicts {
	found := *im
	im.reset()
	var tried []candidate
	for _, plan := range im.newDraft(im.current, member).plans() {
		if c := im.evaluate(plan); c.isValid && len(plan) > 0 {
			tried = append(tried, c)
		}
	}
	slices.SortStableFunc(tried, func(x, y candidate) int {
		return cmp.Or(y.score.compare(x.score), x.cost()-y.cost())
	})
	for _, c := range tried {
		im.current, im.now = c.group, c.judged
		judged := im.judgeTogether(improvers, improvers)
		after := slices.Concat(judged...)
		if len(after.worsened(before)) == 0 && after.score(before).failures < now.score(before).failures {
			im.changes[member] = c.changesTo(member)
			return judged
		}
	}
	*im = found
	return nil
}

// judgeTogether returns each group's verdicts as a run of the checker would give them, with the changes of some.
func (a *adviser) judgeTogether(improvers, changed []*optimizer) []verdicts {
	workloads := slices.Clone(a.Workloads)
	judgements := make([]verdicts, len(improvers))
	var all []check.Judged
	for i, im := range improvers {
		g, judged := im.original, im.before
		if slices.Contains(changed, im) {
			g, judged = im.current, im.now
		}
		for member, w := range judged {
			workloads[slices.Index(a.Workloads, im.original[member])] = g[member]
			w.Outcomes = slices.Clone(w.Outcomes)
			w.Source = g[member]
			judgements[i] = append(judgements[i], w)
		}
		all = append(all, judgements[i]...)
	}
	a.ShareNodes(a.ctx, workloads, all) // the judgements share their outcomes with all
	return judgements
}
