package check

import (
	"slices"

	"github.com/topospread/topospread/internal/text/words"
)

// A Grade says how bad a result is. The grades from [Proved] to [FailsEveryTime] are the one order that suggest,
// lint --fix and --base all use. Severity says only how loudly a failure is reported, and is no part of this order.
type Grade string

// The grades.
const (
	// NotJudged is the grade of an unknown result. It stands outside the order.
	NotJudged Grade = "not-judged"
	// Proved holds wherever the scheduler's filters let the pods go.
	Proved Grade = "proved"
	// ProvedGivenRoom is the same, as long as the other workloads leave its pods room. They did in all that was played.
	ProvedGivenRoom Grade = "proved-given-room"
	// HoldsAsScored holds while the scheduler's scores go as modeled.
	HoldsAsScored Grade = "holds-as-scored"
	// FailsRarely needs a scale-down, an earlier loss, a replaced node or several nodes drained at once.
	FailsRarely Grade = "fails-rarely"
	// FailsOrdinarily needs no more than rollouts, drains and scaling up.
	FailsOrdinarily Grade = "fails-ordinarily"
	// FailsEveryTime fails wherever the pods are: with one replica, the strategy Recreate, or no PodDisruptionBudget.
	FailsEveryTime Grade = "fails-every-time"
)

var bestFirst = []Grade{Proved, HoldsAsScored, FailsRarely, FailsOrdinarily, FailsEveryTime}

// Worse reports whether a change from one grade to another is for the worse: a step down the order, or from a judged
// result to an unknown one. Nothing is worse than an unknown result, which may have been a failure all along.
func Worse(before, after Grade) bool {
	return before.place() >= 0 && (after == NotJudged || after.place() > before.place())
}

// place returns the grade's place in the order, or -1. Both kinds of proof share one. Workloads that use a quarter
// of a cluster could already fill some of its nodes. Each new workload and each hard constraint would else be a
// step down.
func (g Grade) place() int {
	if g == ProvedGivenRoom {
		g = Proved
	}
	return slices.Index(bestFirst, g)
}

// Grade says how bad the result is.
func (o Result) Grade() Grade {
	switch o.Verdict() {
	case Guaranteed:
		return Proved
	case Likely:
		if o.TakesOthersToStay && !o.TakesRolloutsAsModeled && o.isProvedGivenRoom {
			return ProvedGivenRoom
		}
		return HoldsAsScored
	case Fails:
		return o.Failure.Grade
	}
	return NotJudged
}

// Phrase returns the grade in words that fit after the name of a check.
func (g Grade) Phrase() string { return words.Grade(g) }
