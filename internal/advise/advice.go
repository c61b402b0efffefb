package advise

import (
	"slices"
	"strings"

	apiequality "k8s.io/apimachinery/pkg/api/equality"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/spread/diag"
)

// Advice is one change, or two that help only together, to something other than the constraints.
// It has been tried in the model, and is never written.
type Advice struct {
	Changes []Change
	// NeedsOtherConstraints says that the changes cure only together with the constraints that are then suggested.
	NeedsOtherConstraints bool
	// Cures lists the checks that fail without the advice and hold with it. No other check gets worse.
	Cures []check.Name
}

// String says what to do.
func (a Advice) String() string {
	var parts []string
	for _, change := range a.Changes {
		parts = append(parts, change.Words)
	}
	if a.NeedsOtherConstraints {
		parts = append(parts, "then ask for a suggestion again")
	}
	return strings.Join(parts, ", and ")
}

// isPartOf reports whether another advice makes all the changes of this one.
func (a Advice) isPartOf(whole Advice) bool {
	return !slices.ContainsFunc(a.Changes, func(own Change) bool { return !slices.ContainsFunc(whole.Changes, own.is) })
}

// A Change is one thing to do to a workload, or to an object beside it.
type Change struct {
	Kind ChangeKind
	// Amount is the number of replicas for [MoreReplicas], and maxSurge for [RollingUpdate].
	Amount int
	// Words says what to do. It is only for printing.
	Words string
	// apply makes the change to a copy of the workload, or of the inventory.
	apply func(*inventory.Deployed, *inventory.Inventory)
}

func (c Change) is(other Change) bool { return c.Kind == other.Kind && c.Amount == other.Amount }

// A remedy returns the changes of one kind that are worth trying on a member, the mildest first.
type remedy func(opt *optimizer, member int) []Change

var remedies = []remedy{
	moreReplicas, noSurge, oneAtATime, newBudget, otherBudget, fewerTolerations, lateBinding,
	narrowerAntiAffinity, preferredAntiAffinity, anyZone, defaultScheduler, restart,
}

// helpersOfBudgets are the remedies that may cure together with a PodDisruptionBudget what neither cures alone.
var helpersOfBudgets = []remedy{moreReplicas, noSurge, preferredAntiAffinity}

// advise tries the remedies on a workload that has a failure left.
func (opt *optimizer) advise(member int) (all []Advice) {
	isFailure := func(o check.Result) bool { return o.Verdict() == check.Fails && o.Severity() != diag.Note }
	if !slices.ContainsFunc(opt.now[member].Outcomes, isFailure) {
		return nil
	}
	var cured []check.Name
	for _, changesFor := range remedies {
		var options [][]Change
		for _, change := range changesFor(opt, member) {
			options = append(options, []Change{change})
		}
		if advice, helps := opt.mildestCure(member, options); helps {
			all, cured = append(all, advice), append(cured, advice.Cures...)
		}
	}
	isLeft := func(name check.Name) bool { return opt.fails(member, name) && !slices.Contains(cured, name) }
	for _, changesFor := range helpersOfBudgets {
		if !isLeft(check.Drains) && !isLeft(check.SurvivesUpgrade) {
			break
		}
		budgets := slices.Concat(newBudget(opt, member), otherBudget(opt, member))
		if both, helps := opt.mildestCure(member, pairs(changesFor(opt, member), budgets)); helps {
			all = slices.DeleteFunc(all, func(earlier Advice) bool { return earlier.isPartOf(both) })
			all, cured = append(all, both), append(cured, both.Cures...)
		}
	}
	return all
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
func (opt *optimizer) mildestCure(member int, options [][]Change) (best Advice, helps bool) {
	for _, changes := range options {
		if advice := opt.tryChanges(member, changes); len(advice.Cures) > len(best.Cures) {
			best = advice
		}
		// Two replicas may do for the loss of a node, where it takes four to survive that of a zone.
		wantsMore := slices.Contains(best.Cures, check.SurvivesNode) && opt.fails(member, check.SurvivesZone) &&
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
	return &adviser{Checker: &checker, ctx: opt.ctx}, changed
}

// harmlessCures lists a member's checks that failed and now hold, unless any check of the group has got worse.
// A check that holds only in a sample is not cured.
func harmlessCures(before, after verdicts, member int) (names []check.Name) {
	if len(after.worsened(before)) > 0 {
		return nil
	}
	for _, o := range after[member].Outcomes {
		if outcome(before[member], o.Check).Verdict() == check.Fails && holds(o) && !o.IsSampled() {
			names = append(names, o.Check)
		}
	}
	return names
}

// tryChanges tries some changes alone, and then with the usual constraints. The advice has no cures if neither helps.
func (opt *optimizer) tryChanges(member int, changes []Change) Advice {
	before := opt.judgeOnce(opt.current) // without the run of all workloads, as the changes are tried
	changed, g := opt.applied(member, changes...)
	advice := Advice{Changes: changes, Cures: harmlessCures(before, changed.Judge(opt.ctx, g), member)}
	if len(advice.Cures) > 0 {
		return advice
	}
	d := changed.newDraft(g, member)
	usual := d.list(d.plans()[0])
	if !isValid(usual) || apiequality.Semantic.DeepEqual(usual, g[member].Constraints()) {
		return advice
	}
	advice.NeedsOtherConstraints = true
	advice.Cures = harmlessCures(before, changed.Judge(opt.ctx, g.withConstraints(member, usual)), member)
	if opt.onThreeZones != nil { // what other constraints cure by themselves is not the doing of these changes
		isCuredAnyway := func(name check.Name) bool { return holds(outcome(opt.onThreeZones.now[member], name)) }
		advice.Cures = slices.DeleteFunc(advice.Cures, isCuredAnyway)
	}
	return advice
}

func (opt *optimizer) fails(member int, checks ...check.Name) bool {
	return slices.ContainsFunc(opt.now[member].Outcomes, func(o check.Result) bool {
		return o.Verdict() == check.Fails && slices.Contains(checks, o.Check)
	})
}
