package advise

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/text/words"
)

// A candidate is a workload's group after some edits to its constraints.
type candidate struct {
	edits   []edit
	group   group
	judged  verdicts
	score   score
	isValid bool
	// worsened lists the checks that it makes worse.
	worsened []check.Name
}

func (c candidate) cost() (cost int) {
	for _, e := range c.edits {
		cost += e.cost
	}
	return cost
}

// changesTo puts the edits to one workload into words. Of a new constraint, it says only that it is added.
func (c candidate) changesTo(member int) (changes []string) {
	for _, e := range c.edits {
		if e.draft.member == member && (e.setsAction || e.draft.entries[e.entry].isPresent) {
			changes = append(changes, e.says)
		}
	}
	return changes
}

// isRisky reports whether the candidate weakens what was written, or ties it to the cluster's present shape.
func (c candidate) isRisky() bool {
	return slices.ContainsFunc(c.edits, func(e edit) bool { return e.cost >= tyingToCluster })
}

// isBetterThan compares first the harm done, then the failures, the guarantees and the size of the change. A risk is
// worth taking to cure a failure, but not to gain a guarantee.
func (c candidate) isBetterThan(other candidate) bool {
	own, others := c.score, other.score
	switch {
	case !c.isValid:
		return false
	case len(c.worsened) != len(other.worsened):
		return len(c.worsened) < len(other.worsened)
	case own.failures == others.failures && c.isRisky() != other.isRisky():
		return other.isRisky()
	}
	return cmp.Or(own.compare(others), cmp.Compare(other.cost(), c.cost())) > 0
}

// evaluate judges the group after some edits. The candidate is invalid if Kubernetes would refuse the constraints, or
// if a cautious search objects to them.
func (opt *optimizer) evaluate(edits []edit) candidate { return opt.evaluateIf(edits, nil) }

// evaluateIf is evaluate, but asks first whether a large group is worth its runs, given what arithmetic alone shows of
// it. The candidate is invalid if it is not.
func (opt *optimizer) evaluateIf(edits []edit, isWorthRuns func(atBest candidate) bool) candidate {
	c := candidate{edits: edits, group: opt.current, isValid: true}
	for i, e := range edits {
		if i > 0 && e.draft == edits[i-1].draft {
			continue
		}
		list := e.draft.list(edits)
		if !isValid(list) {
			return candidate{}
		}
		c.group = c.group.withConstraints(e.draft.member, list)
	}
	if opt.isCautious && (opt.objection(opt.original, c.group) != words.Hold{} || opt.harmful[c.group.key()]) {
		return candidate{}
	}
	if isWorthRuns != nil && opt.judged[c.group.key()] == nil && opt.TooLargeToSearch(c.group) {
		c.judged = opt.proofsOnly().Judge(opt.ctx, c.group)
		if c.worsened = c.judged.worsened(opt.now); !isWorthRuns(c) {
			return candidate{}
		}
	}
	c.judged = opt.judgeOnce(c.group)
	c.worsened, c.score = c.judged.worsened(opt.now), c.judged.score(opt.before)
	return c
}

// isValid reports whether Kubernetes accepts the constraints, and each has a selector. A parameter file could not say
// that one has none.
func isValid(list []corev1.TopologySpreadConstraint) bool {
	lacksSelector := func(c corev1.TopologySpreadConstraint) bool { return c.LabelSelector == nil }
	return !slices.ContainsFunc(list, lacksSelector) && len(validation.Parameters.Check(list, nil)) == 0
}

// trim leaves out each edit that the verdicts can do without, the costliest first.
func (opt *optimizer) trim(c candidate) candidate {
	for {
		order := make([]int, len(c.edits))
		for i := range order {
			order[i] = i
		}
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(c.edits[b].cost, c.edits[a].cost) })
		var shorter candidate
		canGo := func(i int) bool {
			if opt.isNeeded(c.edits[i], c) {
				return false
			}
			shorter = opt.evaluateIf(without(c.edits, i), func(atBest candidate) bool {
				atBest.score = atBest.judged.score(c.judged)
				return atBest.isBetterThan(c)
			})
			return shorter.isBetterThan(c)
		}
		if !slices.ContainsFunc(order, canGo) {
			return c
		}
		c = shorter
	}
}

// isNeeded reports whether a candidate that leaves nothing to gain plainly needs an edit, which spares the search
// without it.
func (opt *optimizer) isNeeded(e edit, c candidate) bool {
	member := e.draft.member
	if len(c.worsened) > 0 || canGain(c.judged[member]) {
		return false
	}
	// No rule on nodes keeps the pods out of a zone that has a node for each.
	gainsZone := c.guaranteesZone(member) &&
		outcome(opt.now[member], check.SurvivesZone).Verdict() != check.Guaranteed
	isAllThatCan := e.setsAction && e.entry == e.draft.zone && opt.NodesPerDomain() > 2*e.draft.workload.Peak()
	return e.cost == free || gainsZone && isAllThatCan
}

// without leaves out one edit, and the free edits that came with it.
func without(edits []edit, index int) []edit {
	dropped := edits[index]
	later := slices.DeleteFunc(slices.Clone(edits[index+1:]), func(e edit) bool {
		return dropped.setsAction && e.draft == dropped.draft && e.entry == dropped.entry && e.cost == free
	})
	left := slices.Concat(edits[:index], later)
	if !slices.ContainsFunc(left, func(e edit) bool { return e.setsAction && !e.keepsDefault }) {
		return slices.DeleteFunc(left, func(e edit) bool { return e.keepsDefault })
	}
	return left
}
