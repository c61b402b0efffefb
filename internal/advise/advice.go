package advise

import (
	"slices"
	"strings"

	apiequality "k8s.io/apimachinery/pkg/api/equality"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/spread/diag"
)

// Advice is a change to something other than the constraints. It has been tried in the model, and is never written.
type Advice struct {
	Change string
	// Cures lists the checks that fail without it and hold with it. No other check gets worse.
	Cures []check.Name
}

// A remedy is advice that has yet to be tried. It changes a copy of the workload, or of the inventory.
type remedy struct {
	says  string
	apply func(*inventory.Deployed, *inventory.Inventory)
}

// remedies lists, for each kind of remedy, the values to try, the mildest first.
var remedies = []func(*optimizer, int) []remedy{
	moreReplicas, noSurge, oneAtATime, newBudget, otherBudget, fewerTolerations, lateBinding,
	narrowerAntiAffinity, preferredAntiAffinity, anyZone, defaultScheduler, restart,
}

// advise tries the remedies on a workload that has a failure left.
func (im *optimizer) advise(member int) (advice []Advice) {
	isFailure := func(o check.Result) bool { return o.Verdict() == check.Fails && o.Severity() != diag.Note }
	if !slices.ContainsFunc(im.now[member].Outcomes, isFailure) {
		return nil
	}
	base := im.judgeOnce(im.current) // remedies are tried without the other workloads too
	var advised []check.Name
	give := func(values []remedy) {
		var best Advice
		for _, r := range values {
			if a, helps := im.tryRemedy(member, r, base); helps && len(a.Cures) > len(best.Cures) {
				best = a
			}
			// A few replicas may do for the loss of a node, and more for that of a zone.
			wantsMore := slices.Contains(best.Cures, check.SurvivesNode) && im.fails(member, check.SurvivesZone) &&
				!slices.Contains(best.Cures, check.SurvivesZone)
			if len(best.Cures) > 0 && !wantsMore {
				break
			}
		}
		if len(best.Cures) > 0 {
			advice, advised = append(advice, best), append(advised, best.Cures...)
		}
	}
	for _, values := range remedies {
		give(values(im, member))
	}
	// What no one change cures, a budget may together with another.
	for _, values := range []func(*optimizer, int) []remedy{moreReplicas, noSurge, preferredAntiAffinity} {
		isLeft := func(name check.Name) bool { return im.fails(member, name) && !slices.Contains(advised, name) }
		if !isLeft(check.Drains) && !isLeft(check.SurvivesUpgrade) {
			break
		}
		known := len(advice)
		give(combined(values(im, member), slices.Concat(newBudget(im, member), otherBudget(im, member))))
		advice = withoutParts(advice, known)
	}
	return advice
}

func combined(firsts, seconds []remedy) (both []remedy) {
	const mostTried = 2
	for _, first := range firsts[:min(len(firsts), mostTried)] {
		for _, second := range seconds {
			both = append(both,
				remedy{first.says + ", and " + second.says, func(w *inventory.Deployed, inv *inventory.Inventory) {
					first.apply(w, inv)
					second.apply(w, inv)
				}})
		}
	}
	return both
}

// withoutParts leaves out what the advice at an index, if there is any, says again.
func withoutParts(advice []Advice, index int) []Advice {
	if index == len(advice) {
		return advice
	}
	whole := advice[index]
	return slices.DeleteFunc(advice, func(a Advice) bool {
		part := strings.TrimSuffix(a.Change, askAgain)
		return a.Change != whole.Change && strings.Contains(whole.Change, part)
	})
}

const askAgain = ", and then ask for a suggestion again"

// applied returns an adviser and a group that have a remedy.
func (im *optimizer) applied(member int, r remedy) (*adviser, group) {
	checker, inv := *im.Checker, *im.Inventory
	checker.Inventory = &inv
	return &adviser{Checker: &checker, ctx: im.ctx},
		im.current.with(member, func(w *inventory.Deployed) { r.apply(w, &inv) })
}

// cured lists the checks that failed, and are now proved to hold.
func cured(before, after check.Judged) (names []check.Name) {
	for _, o := range after.Outcomes {
		if outcome(before, o.Check).Verdict() == check.Fails && holds(o) && !o.IsSampled() {
			names = append(names, o.Check)
		}
	}
	return names
}

func (im *optimizer) tryRemedy(member int, r remedy, base verdicts) (_ Advice, helps bool) {
	changed, g := im.applied(member, r)
	adviceIf := func(g group, says string) (Advice, bool) {
		judged := verdicts(changed.Judge(im.ctx, g))
		a := Advice{Change: says, Cures: cured(base[member], judged[member])}
		return a, len(a.Cures) > 0 && len(judged.worsened(base)) == 0
	}
	if a, helps := adviceIf(g, r.says); helps {
		return a, true
	}
	d := changed.newDraft(g, member)
	usual := d.list(d.plans()[0])
	if !isValid(usual) || apiequality.Semantic.DeepEqual(usual, g[member].Constraints()) {
		return Advice{}, false
	}
	// What other constraints cure by themselves is not the remedy's doing.
	a, helps := adviceIf(g.withConstraints(member, usual), r.says+askAgain)
	if im.onThreeZones != nil {
		isCuredAnyway := func(name check.Name) bool { return holds(outcome(im.onThreeZones.now[member], name)) }
		a.Cures = slices.DeleteFunc(a.Cures, isCuredAnyway)
	}
	return a, helps && len(a.Cures) > 0
}

func (im *optimizer) fails(member int, checks ...check.Name) bool {
	return slices.ContainsFunc(im.now[member].Outcomes, func(o check.Result) bool {
		return o.Verdict() == check.Fails && slices.Contains(checks, o.Check)
	})
}
