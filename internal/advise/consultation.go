package advise

import (
	"slices"

	apiequality "k8s.io/apimachinery/pkg/api/equality"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/spread/diag"
)

// A remedy returns the changes of one kind that are worth trying on a member, the mildest first.
type remedy func(opt *optimizer, member int) []Change

var remedies = []remedy{
	moreReplicas, unstatedReplicas, recreate, noSurge, oneAtATime, newBudget, otherBudget,
	fewerTolerations, lateBinding, narrowerAntiAffinity, preferredAntiAffinity, anyZone, defaultScheduler, restart,
}

// helpersOfBudgets are the remedies that may cure together with a PodDisruptionBudget what neither cures alone.
var helpersOfBudgets = []remedy{moreReplicas, noSurge, preferredAntiAffinity}

// A consultation gathers the advice for one member.
type consultation struct {
	*optimizer
	member int
	// tried has the advice that each list of changes makes, by their words.
	tried map[string]Advice
	given []Advice
}

// advise tries the remedies on a workload that has a failure left. Harmless cures come first, then bearable ones.
func (opt *optimizer) advise(member int) []Advice {
	c := &consultation{optimizer: opt, member: member, tried: map[string]Advice{}}
	isFailure := func(o check.Result) bool { return o.Verdict() == check.Fails && o.Severity() != diag.Note }
	if !slices.ContainsFunc(opt.now[member].Outcomes, isFailure) {
		return nil
	}
	if advice, helps := opt.evictUnready(member); helps {
		c.given = append(c.given, advice)
	}
	c.tryRemedies(Advice.isHarmless)
	c.tryRemedies(func(a Advice) bool { return a.isBearable() && slices.ContainsFunc(a.Cures, c.isLeft) })
	return c.given
}

// isLeft reports whether a check fails, and no advice so far cures it.
func (c *consultation) isLeft(name check.Name) bool {
	cures := func(a Advice) bool { return slices.Contains(a.Cures, name) }
	return c.fails(c.member, name) && !slices.ContainsFunc(c.given, cures)
}

// tryRemedies tries each alone, and then some together with a PodDisruptionBudget.
func (c *consultation) tryRemedies(accepts func(Advice) bool) {
	for _, changesFor := range remedies {
		var options [][]Change
		for _, change := range c.changesBy(changesFor, c.member) {
			options = append(options, []Change{change})
		}
		if advice, helps := c.mildestCure(options, accepts); helps && !slices.ContainsFunc(c.given, advice.isPartOf) {
			c.given = append(c.given, advice)
		}
	}
	for _, changesFor := range helpersOfBudgets {
		if !c.isLeft(check.Drains) && !c.isLeft(check.SurvivesUpgrade) {
			return
		}
		budgets := slices.Concat(c.changesBy(newBudget, c.member), c.changesBy(otherBudget, c.member))
		if both, helps := c.mildestCure(pairs(c.changesBy(changesFor, c.member), budgets), accepts); helps {
			c.given = slices.DeleteFunc(c.given, func(earlier Advice) bool { return earlier.isPartOf(both) })
			c.given = append(c.given, both)
		}
	}
}

func pairs(firsts, seconds []Change) (all [][]Change) {
	const mostTried = 2
	for _, first := range firsts[:min(len(firsts), mostTried)] {
		for _, second := range seconds {
			all = append(all, []Change{first, second})
		}
	}
	return all
}

// mildestCure returns the advice for the first of some options that cures a check.
func (c *consultation) mildestCure(options [][]Change, accepts func(Advice) bool) (best Advice, helps bool) {
	for _, changes := range options {
		if advice := c.tryChanges(changes, accepts); len(advice.Cures) > len(best.Cures) {
			best = advice
		}
		// Two replicas may do for the loss of a node, where it takes four to survive that of a zone.
		wantsMore := slices.Contains(best.Cures, check.SurvivesNode) && c.fails(c.member, check.SurvivesZone) &&
			!slices.Contains(best.Cures, check.SurvivesZone)
		if len(best.Cures) > 0 && !wantsMore {
			break
		}
	}
	return best, len(best.Cures) > 0
}

// applied returns an adviser and a group in which some changes have been made to a member.
func (opt *optimizer) applied(member int, changes ...Change) (*adviser, group) {
	checker, inv := *opt.Checker, *opt.Inventory
	checker.Inventory = &inv
	changed := opt.current.with(member, func(w *inventory.Deployed) {
		for _, change := range changes {
			change.apply(w, &inv)
		}
	})
	replaced := checker.Replacing(opt.current[member], changed[member])
	return newAdviser(opt.ctx, replaced, opt.clusters), changed
}

// cures lists a member's checks that failed and now hold. A check that holds only in a sample is not cured.
func cures(before, after verdicts, member int) (names []check.Name) {
	for _, o := range after[member].Outcomes {
		earlier := outcome(before[member], o.Check)
		// Without a budget a check fails wherever the pods are. With one, the verdict may depend on where that is.
		gotBudget := earlier.Failure != nil && earlier.Failure.Mitigation == check.NoBudget && o.Failure == nil
		if earlier.Verdict() == check.Fails && (holds(o) && !isOnlySampled(o) || gotBudget) {
			names = append(names, o.Check)
		}
	}
	return names
}

// tryChanges tries some changes alone, and then with the usual constraints. The advice has no cures if neither is
// accepted.
func (c *consultation) tryChanges(changes []Change, accepts func(Advice) bool) Advice {
	hasUnreadyPods := c.original[c.member].HasUnreadyPods()
	if hasUnreadyPods && slices.ContainsFunc(changes, Change.replacesPods) {
		return Advice{} // the new pods would be taken to be ready
	}
	for _, needsOtherConstraints := range []bool{false, true} {
		advice := Advice{Changes: changes, NeedsOtherConstraints: needsOtherConstraints, member: c.member}
		if _, isKnown := c.tried[advice.String()]; !isKnown {
			c.tried[advice.String()] = c.judgeAdvice(advice)
		}
		if advice = c.tried[advice.String()]; len(advice.Cures) > 0 && accepts(advice) {
			return advice
		}
		if hasUnreadyPods {
			break
		}
	}
	return Advice{}
}

// judgeAdvice fills in what some changes cure and cost while the other workloads stay where they are.
func (c *consultation) judgeAdvice(advice Advice) Advice {
	changed, g := c.applied(c.member, advice.Changes...)
	if advice.NeedsOtherConstraints {
		d := c.newDraft(g, c.member)
		usual := d.list(d.plans()[0])
		if !isValid(usual) || apiequality.Semantic.DeepEqual(usual, g[c.member].Constraints()) {
			return advice
		}
		g = g.withConstraints(c.member, usual)
	}
	// Each added replica multiplies the states of a search, so from three on a cure must follow from arithmetic.
	addsManyPods := advice.Changes[0].Kind == MoreReplicas && advice.Changes[0].Amount > 2
	if (addsManyPods || c.TooLargeToSearch(g)) &&
		len(c.curesOf(advice, changed.proofsOnly().Judge(c.ctx, g))) == 0 {
		return advice
	}
	var unaltered []check.Name
	if len(advice.Changes) == 1 && advice.Changes[0].Kind == AddBudget && !advice.NeedsOtherConstraints {
		unaltered = beyondNewBudget()
	}
	before := c.judgeOnce(c.current)
	after := changed.judgeExcept(unaltered, g, before)
	advice.Price = regressions(before, after)
	ofBudgets, _ := split(advice.Changes, Change.isOfBudget)
	advice.proposal = proposal{
		opt: c.optimizer, group: g, alone: after, price: after.worsened(before),
		budgets: slices.Concat(c.addingBudgets, ofBudgets),
	}
	advice.Cures = c.curesOf(advice, after)
	if advice.Changes[0].Kind == LateBinding {
		advice.addEasedErrors(before[c.member], after[c.member])
	}
	return advice
}

// curesOf lists the cures that are the doing of some advice. One of a failure that comes only with all workloads placed
// is yet to be confirmed there.
func (c *consultation) curesOf(advice Advice, after verdicts) []check.Name {
	curedAlone := cures(c.judgeOnce(c.current), after, c.member)
	return slices.DeleteFunc(cures(c.now, after, c.member), func(name check.Name) bool {
		findsRoom := func(change Change) bool { return change.mayFindRoomFor(name) }
		mayFindRoom := slices.ContainsFunc(advice.Changes, findsRoom)
		isCuredAnyway := advice.NeedsOtherConstraints && c.bolder != nil && holds(outcome(c.bolder.now[c.member], name))
		lacksBudget := outcome(c.now[c.member], name).Failure.Mitigation == check.NoBudget &&
			!slices.ContainsFunc(advice.Changes, Change.isOfBudget)
		return isCuredAnyway || lacksBudget || !mayFindRoom && !slices.Contains(curedAlone, name)
	})
}

func (opt *optimizer) fails(member int, checks ...check.Name) bool {
	return slices.ContainsFunc(opt.now[member].Outcomes, func(o check.Result) bool {
		return o.Verdict() == check.Fails && slices.Contains(checks, o.Check)
	})
}
