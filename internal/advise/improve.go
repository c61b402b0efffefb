package advise

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/kube/validation"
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

// changesTo puts the edits to one workload into words. The fields of a new entry need none.
func (c candidate) changesTo(member int) (words []string) {
	for _, e := range c.edits {
		if e.draft.member == member && (e.setsAction || e.draft.entries[e.entry].isPresent) {
			words = append(words, e.says)
		}
	}
	return words
}

// isRisky reports whether it weakens what was written, or ties it to the cluster's shape.
func (c candidate) isRisky() bool {
	return slices.ContainsFunc(c.edits, func(e edit) bool { return e.cost >= tyingToCluster })
}

// isBetterThan goes first by harm, then by failures, guarantees and the size of the change.
// A risk is worth taking to cure a failure, but not for a guarantee.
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

// An improver looks for better constraints for the workloads of one group.
type optimizer struct {
	*adviser
	original, current group
	before, now       verdicts
	// changes says for each workload what has been changed, and obstacles why it has no guarantee to survive a zone.
	changes   [][]string
	obstacles []string
	// tradeOffs says for each what would end an error at the cost of another check.
	tradeOffs []string
	// refused has for each a list that guarantees to survive a zone at the cost of another check, or nil.
	refused []*candidate
	// judged holds what has been tried, by the lists of all the workloads.
	judged map[string]verdicts

	// stronger is what was found before it turned cautious, and harm why that was left.
	onThreeZones *optimizer
	harm         Regression
	// budgets has for each workload the one that is to be added, or nil.
	budgets []*policyv1.PodDisruptionBudget
}

func (a *adviser) newOptimizer(g group) *optimizer {
	im := &optimizer{adviser: a, original: g, judged: map[string]verdicts{}}
	im.before = im.judgeOnce(g)
	im.reset()
	return im
}

func (im *optimizer) reset() {
	im.current, im.now = im.original, im.before
	im.changes = make([][]string, len(im.original))
	im.obstacles = make([]string, len(im.original))
	im.tradeOffs = make([]string, len(im.original))
	im.refused = make([]*candidate, len(im.original))
	im.budgets = make([]*policyv1.PodDisruptionBudget, len(im.original))
}

func (im *optimizer) judgeOnce(g group) verdicts {
	var key strings.Builder
	for _, w := range g {
		for _, c := range w.Constraints() {
			key.WriteString(c.String())
		}
		key.WriteByte('\n')
	}
	if im.judged[key.String()] == nil {
		im.judged[key.String()] = im.Judge(im.ctx, g)
	}
	return im.judged[key.String()]
}

// run goes on until no workload gains, so that a second run finds nothing. Each gain raises the score, so it ends.
func (im *optimizer) run() {
	for hasGained := true; hasGained && im.ctx.Err() == nil; {
		hasGained = false
		for member := range im.current {
			if canGain(im.now[member]) && im.improveOne(member) {
				hasGained = true
			}
		}
		hasGained = hasGained || im.improveTogether()
	}
}

// improveOne takes the best list for one workload, and reports whether that is a gain.
func (im *optimizer) improveOne(member int) bool {
	var tried []candidate
	for _, plan := range im.newDraft(im.current, member).plans() {
		c := im.evaluate(plan)
		if !c.isValid {
			continue
		}
		tried = append(tried, c)
		if len(c.worsened) == 0 && !c.isRisky() && !canGain(c.judged[member]) {
			break
		}
	}
	im.obstacles[member], im.tradeOffs[member] = obstacle(tried, member), refusedCure(tried, im.now, member)
	im.refused[member] = nil
	if i := slices.IndexFunc(tried,
		func(c candidate) bool { return c.guaranteesZone(member) && len(c.worsened) == 1 }); i >= 0 {
		im.refused[member] = ptr.To(tried[i])
	}
	return im.takeBest(tried)
}

func (c candidate) guaranteesZone(member int) bool {
	return outcome(c.judged[member], check.SurvivesZone).Verdict() == check.Guaranteed
}

// improveTogether is for workloads that spread as one, where no change to one of them is enough.
func (im *optimizer) improveTogether() bool {
	var plans [][]edit
	var members []int
	for member := range im.current {
		if !canGain(im.now[member]) {
			continue
		}
		members = append(members, member)
		for i, plan := range im.newDraft(im.current, member).jointPlans() {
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
		if c := im.evaluate(plan); c.isValid {
			tried = append(tried, c)
		}
	}
	for _, member := range members {
		im.obstacles[member] = cmp.Or(refusedGuarantee(tried, member), im.obstacles[member])
		im.tradeOffs[member] = cmp.Or(im.tradeOffs[member], refusedCure(tried, im.now, member))
	}
	return im.takeBest(tried)
}

// takeBest reports whether the best of some candidates is a gain.
func (im *optimizer) takeBest(tried []candidate) bool {
	// Trimming takes a search for each edit, so only the most promising get it.
	const mostTrimmed = 2
	slices.SortStableFunc(tried, func(a, b candidate) int { return b.score.compare(a.score) })
	now := im.now.score(im.before)
	isGain := func(c candidate) bool { return c.score.compare(now) > 0 }
	best := candidate{group: im.current, judged: im.now, score: now, isValid: true}
	for i, c := range tried {
		if i < mostTrimmed && (isGain(c) || len(c.worsened) > 0) {
			c = im.trim(c)
		}
		if c.isBetterThan(best) {
			best = c
		}
	}
	if !isGain(best) {
		return false
	}
	best = im.trim(best)
	im.current, im.now = best.group, best.judged
	for member := range im.changes {
		im.changes[member] = append(im.changes[member], best.changesTo(member)...)
	}
	return true
}

func (im *optimizer) evaluate(edits []edit) candidate {
	c := candidate{edits: edits, group: im.current, isValid: true}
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
	if im.isCautious && isStricter(im.current, c.group) {
		return candidate{}
	}
	c.judged = im.judgeOnce(c.group)
	c.worsened, c.score = c.judged.worsened(im.now), c.judged.score(im.before)
	// Only what could be taken is worth the search on other clusters.
	isGain := len(c.worsened) == 0 && c.score.compare(im.now.score(im.before)) > 0
	if im.isCautious && isGain && len(im.harmAnywhere(im.current, c.group, true)) > 0 {
		return candidate{}
	}
	return c
}

// isValid also demands a selector, without which a parameter file would mean another list.
func isValid(list []corev1.TopologySpreadConstraint) bool {
	lacksSelector := func(c corev1.TopologySpreadConstraint) bool { return c.LabelSelector == nil }
	return !slices.ContainsFunc(list, lacksSelector) && len(validation.Parameters.Check(list, nil)) == 0
}

// trim leaves out each edit that the verdicts can do without, the costliest first.
func (im *optimizer) trim(c candidate) candidate {
	for {
		order := make([]int, len(c.edits))
		for i := range order {
			order[i] = i
		}
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(c.edits[b].cost, c.edits[a].cost) })
		var shorter candidate
		canGo := func(i int) bool {
			if im.isNeeded(c.edits[i], c) {
				return false
			}
			shorter = im.evaluate(without(c.edits, i))
			return shorter.isBetterThan(c)
		}
		if !slices.ContainsFunc(order, canGo) {
			return c
		}
		c = shorter
	}
}

// isNeeded spares the searches whose answer is plain, for a candidate that leaves nothing to gain.
func (im *optimizer) isNeeded(e edit, c candidate) bool {
	member := e.draft.member
	if len(c.worsened) > 0 || canGain(c.judged[member]) {
		return false
	}
	// No rule on nodes keeps the pods out of a zone that has a node for each.
	gainsZone := c.guaranteesZone(member) &&
		outcome(im.now[member], check.SurvivesZone).Verdict() != check.Guaranteed
	isAllThatCan := e.setsAction && e.entry == e.draft.zone && im.NodesPerDomain() > 2*e.draft.workload.Peak()
	return e.cost == free || gainsZone && isAllThatCan
}

// without leaves out one edit. The free ones that came with it go with it.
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
