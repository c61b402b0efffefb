package advise

import (
	"cmp"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/model/fingerprint"
	"github.com/topospread/topospread/internal/text/words"
)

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
	// addingBudgets are the changes that add them.
	addingBudgets []Change
	// withBudgetsAlone is the earlier answer, if better constraints were found beside those budgets.
	withBudgetsAlone *optimizer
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
	// harmful marks the groups that it has seen to do harm on another cluster.
	harmful map[fingerprint.Key]bool
}

func (a *adviser) newOptimizer(g group) *optimizer {
	opt := &optimizer{
		adviser: a, original: g,
		judged: map[fingerprint.Key]verdicts{}, harmful: map[fingerprint.Key]bool{},
	}
	opt.before, opt.heldBack = opt.Judge(opt.ctx, g), make([]words.Hold, len(g))
	opt.judged[g.key()] = opt.before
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
		opt.judged[key] = opt.judgeExcept(opt.now.beyondConstraints(), g, opt.now)
	}
	return opt.judged[key]
}

// run improves the members until none gains, so that a second run finds nothing. It ends, since each round raises the
// score or rules out a candidate.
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
		c := opt.evaluateIf(plan, func(atBest candidate) bool {
			isFirst := len(tried) == 0 && !opt.isCautious // that one says what stands in the way of a guarantee
			return isFirst || opt.isPromising(atBest, member)
		})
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

// isPromising reports whether a candidate may be a harmless gain, or a trade-off that is worth telling.
func (opt *optimizer) isPromising(atBest candidate, member int) bool {
	now, then := opt.now.score(opt.now), atBest.judged.score(opt.now)
	if len(atBest.worsened) == 0 {
		return then.compare(now) > 0
	}
	gainsZone := atBest.guaranteesZone(member) && outcome(opt.now[member], check.SurvivesZone).Grade() != check.Proved
	return !opt.isCautious && (then.errors < now.errors || gainsZone)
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

// takeBest makes the best of some candidates the current group if that is a gain. It reports whether there
// is more to try.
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
	if opt.isHeldToAnyCluster() && opt.harmsElsewhere(best.group) {
		return true // the next round takes the best of the others
	}
	opt.current, opt.now = best.group, best.judged
	for member := range opt.changes {
		opt.changes[member] = append(opt.changes[member], best.changesTo(member)...)
	}
	return true
}
