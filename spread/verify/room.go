package verify

import "slices"

// settleRoom takes back the changes that leave a workload without room on nodes that all share, and enters in the
// verdicts what sharing the nodes does to them.
func (v *verifier) settleRoom(improvers []*improver) {
	if v.nodes == nil {
		return
	}
	isUnchanged := func(im *improver) bool { return slices.Equal(im.current, im.original) }
	waiting := slices.DeleteFunc(slices.Clone(improvers), isUnchanged)
	var taken []*improver
	before := v.judgeTogether(improvers, nil)
	now := before
	take := func(some ...*improver) bool {
		judged := v.judgeTogether(improvers, slices.Concat(taken, some))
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
		waiting = slices.DeleteFunc(waiting, func(im *improver) bool { return take(im) })
		if len(waiting) == count {
			break
		}
	}
	for i, im := range improvers {
		if slices.Contains(waiting, im) {
			im.reset()
			for member := range im.obstacles {
				im.obstacles[member] = "the constraints that would help leave too little room on the nodes"
			}
		}
		im.before, im.now = before[i], now[i]
	}
}

// judgeTogether returns each group's verdicts as [Run] would give them, with the changes of some.
func (v *verifier) judgeTogether(improvers, changed []*improver) []judgement {
	together := *v
	together.workloads = slices.Clone(v.workloads)
	judgements := make([]judgement, len(improvers))
	var result Result
	for i, im := range improvers {
		g, judged := im.original, im.before
		if slices.Contains(changed, im) {
			g, judged = im.current, im.now
		}
		for member, w := range judged {
			together.workloads[slices.Index(v.workloads, im.original[member])] = g[member]
			w.Checks = slices.Clone(w.Checks)
			w.source = g[member]
			judgements[i] = append(judgements[i], w)
		}
		result.Workloads = append(result.Workloads, judgements[i]...)
	}
	together.shareNodes(&result) // the judgements share their checks with the result
	return judgements
}
