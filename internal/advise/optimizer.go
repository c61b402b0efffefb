package advise

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/model/fingerprint"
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

// An optimizer looks for better constraints for the workloads of one group. Its slices have an element for each member.
type optimizer struct {
	*adviser
	// isWanted says that the caller has asked about the group.
	isWanted bool
	// original is the group as it was written, and before has its verdicts.
	original group
	before   verdicts
	// current is the best group so far, and now has its verdicts.
	current group
	now     verdicts
	// changes says in words how the current constraints differ from the original ones.
	changes [][]string
	// obstacles says why a member has no guarantee to survive the loss of a zone.
	obstacles []string
	// tradeOffs says which change would end an error at the cost of another check.
	tradeOffs []string
	// refused has a candidate that guarantees to survive a zone at the cost of another check, or nil.
	refused []*candidate
	// lacksRoom says that a candidate would guarantee to survive a zone, if other workloads could not take the room.
	lacksRoom []bool
	// budgets has the PodDisruptionBudget that is to be added, or nil.
	budgets []*policyv1.PodDisruptionBudget
	// advice has the changes to something other than the constraints.
	advice [][]Advice
	// judged has the verdicts of the groups that have been tried, which differ only in their constraints.
	judged map[fingerprint.Key]verdicts
	// heldBack says why a member does not get a cure that was found for it.
	heldBack []words.Hold

	// bolder is the first answer, if that was taken back for the reason in hold. For an unknown cluster, harm is what
	// it does on one of them. The search that follows is cautious: it holds each single change to those reasons.
	bolder     *optimizer
	hold       words.Hold
	harm       Regression
	isCautious bool
}

func (a *adviser) newOptimizer(g group) *optimizer {
	opt := &optimizer{adviser: a, original: g, judged: map[fingerprint.Key]verdicts{}}
	opt.before, opt.heldBack = opt.judgeOnce(g), make([]words.Hold, len(g))
	opt.reset()
	return opt
}

func (opt *optimizer) reset() {
	opt.current, opt.now = opt.original, opt.before
	opt.changes = make([][]string, len(opt.original))
	opt.obstacles = make([]string, len(opt.original))
	opt.tradeOffs = make([]string, len(opt.original))
	opt.refused = make([]*candidate, len(opt.original))
	opt.lacksRoom = make([]bool, len(opt.original))
	opt.budgets = make([]*policyv1.PodDisruptionBudget, len(opt.original))
}

func (opt *optimizer) isChanged() bool { return !slices.Equal(opt.current, opt.original) }

// mayImprove reports whether other constraints could give a member better verdicts, and may be tried.
func (opt *optimizer) mayImprove(member int) bool {
	return canGain(opt.now[member]) && !opt.original[member].HasUnreadyPods()
}

func (opt *optimizer) judgeOnce(g group) verdicts {
	key := g.key()
	if opt.judged[key] == nil {
		opt.judged[key] = opt.Judge(opt.ctx, g)
	}
	return opt.judged[key]
}

// run improves the members until none gains, so that a second run finds nothing. It ends, since each gain raises the
// score.
func (opt *optimizer) run() {
	for hasGained := true; hasGained && opt.ctx.Err() == nil; {
		hasGained = false
		for member := range opt.current {
			if opt.mayImprove(member) && opt.improveOne(member) {
				hasGained = true
			}
		}
		hasGained = hasGained || opt.improveTogether()
	}
}

// improveOne takes the best constraints for one workload, and reports whether that is a gain.
func (opt *optimizer) improveOne(member int) bool {
	var tried []candidate
	for _, plan := range opt.newDraft(opt.current, member).plans() {
		c := opt.evaluate(plan)
		if !c.isValid {
			continue
		}
		tried = append(tried, c)
		if len(c.worsened) == 0 && !c.isRisky() && !canGain(c.judged[member]) {
			break
		}
	}
	opt.obstacles[member], opt.tradeOffs[member] = obstacle(tried, member), refusedCure(tried, opt.now, member)
	opt.refused[member] = nil
	costsOneCheck := func(c candidate) bool { return c.guaranteesZone(member) && len(c.worsened) == 1 }
	if i := slices.IndexFunc(tried, costsOneCheck); i >= 0 {
		opt.refused[member] = ptr.To(tried[i])
	}
	opt.lacksRoom[member] = slices.ContainsFunc(tried, func(c candidate) bool {
		return outcome(c.judged[member], check.SurvivesZone).Grade() == check.ProvedGivenRoom
	})
	return opt.takeBest(tried)
}

func (c candidate) guaranteesZone(member int) bool {
	return outcome(c.judged[member], check.SurvivesZone).Verdict() == check.Guaranteed
}

// improveTogether changes all members at once, for workloads that spread as one. It reports whether that is a gain.
func (opt *optimizer) improveTogether() bool {
	var plans [][]edit
	var members []int
	for member := range opt.current {
		if !opt.mayImprove(member) {
			continue
		}
		members = append(members, member)
		for i, plan := range opt.newDraft(opt.current, member).jointPlans() {
			if i == len(plans) {
				plans = append(plans, nil)
			}
			plans[i] = append(plans[i], plan...)
		}
	}
	if len(members) < 2 {
		return false
	}
	var tried []candidate
	for _, plan := range plans {
		if c := opt.evaluate(plan); c.isValid {
			tried = append(tried, c)
		}
	}
	for _, member := range members {
		opt.obstacles[member] = cmp.Or(refusedGuarantee(tried, member), opt.obstacles[member])
		opt.tradeOffs[member] = cmp.Or(opt.tradeOffs[member], refusedCure(tried, opt.now, member))
	}
	return opt.takeBest(tried)
}

// takeBest makes the best of some candidates the current group if that is a gain, and reports whether it is.
func (opt *optimizer) takeBest(tried []candidate) bool {
	// Trimming takes a search for each edit, so only the most promising get it.
	const mostTrimmed = 2
	slices.SortStableFunc(tried, func(a, b candidate) int { return b.score.compare(a.score) })
	now := opt.now.score(opt.before)
	isGain := func(c candidate) bool { return c.score.compare(now) > 0 }
	best := candidate{group: opt.current, judged: opt.now, score: now, isValid: true}
	for i, c := range tried {
		if i < mostTrimmed && (isGain(c) || len(c.worsened) > 0) {
			c = opt.trim(c)
		}
		if c.isBetterThan(best) {
			best = c
		}
	}
	if !isGain(best) {
		return false
	}
	best = opt.trim(best)
	opt.current, opt.now = best.group, best.judged
	for member := range opt.changes {
		opt.changes[member] = append(opt.changes[member], best.changesTo(member)...)
	}
	return true
}

// evaluate judges the group after some edits. The candidate is invalid if Kubernetes would refuse the constraints, or
// if a cautious search objects to them.
func (opt *optimizer) evaluate(edits []edit) candidate {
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
	if opt.isCautious && opt.objection(opt.original, c.group) != (words.Hold{}) {
		return candidate{}
	}
	c.judged = opt.judgeOnce(c.group)
	c.worsened, c.score = c.judged.worsened(opt.now), c.judged.score(opt.before)
	// Only what could be taken is worth the search on other clusters.
	isGain := len(c.worsened) == 0 && c.score.compare(opt.now.score(opt.before)) > 0
	if opt.isHeldToAnyCluster() && isGain {
		if _, isHarmful := opt.firstRegression(opt.current, c.group); isHarmful {
			return candidate{}
		}
	}
	return c
}

func (opt *optimizer) isHeldToAnyCluster() bool { return opt.isCautious && opt.clusters == AnyCluster }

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
			shorter = opt.evaluate(without(c.edits, i))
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
