package advise

import (
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread/diag"
)

// Advice is one change, or two that help only together, to something other than the constraints.
// It has been tried in the model, and is never written.
type Advice struct {
	Changes []Change
	// NeedsOtherConstraints says that the changes cure only together with the constraints that are then suggested.
	NeedsOtherConstraints bool
	// Cures lists the checks that fail without the advice and hold with it.
	Cures []check.Name
	// Price lists the verdicts that get worse. Advice has one only for a failure that nothing harmless cures.
	Price []Regression

	// proposal is the group after the changes to one member.
	proposal
	member int
}

func (a Advice) isHarmless() bool { return len(a.Price) == 0 }

// isBearable reports whether the advice is worth telling with its price. That is so if the checks in the price still
// hold or are among its cures, and for two cures that have no alternative:
//   - A rollout that stalls keeps its old pods, so to end the stall may cost survives-rollout.
//   - A PodDisruptionBudget is meant to make drains wait, so it may cost drains.
func (a Advice) isBearable() bool {
	return !slices.ContainsFunc(a.Price, func(r Regression) bool {
		after := outcome(r.After, r.Check)
		switch r.Check {
		case check.SurvivesRollout:
			if slices.Contains(a.Cures, check.RollsOut) && after.Severity() != diag.Error {
				return false
			}
		case check.Drains:
			if slices.Contains(a.Cures, check.SurvivesUpgrade) {
				return false
			}
		}
		return !holds(after) && !slices.Contains(a.Cures, r.Check)
	})
}

// addEasedErrors counts as cured the errors that are left only after a rare history, and names that as the price.
// A hard constraint on pods with volumes can always stall after one, however the volumes were bound.
func (a *Advice) addEasedErrors(before, after check.Judged) {
	for _, o := range after.Outcomes {
		if outcome(before, o.Check).Severity() == diag.Error && o.Grade() == check.FailsRarely {
			a.Cures = append(a.Cures, o.Check)
			a.Price = append(a.Price, Regression{Check: o.Check, Before: before, After: after})
		}
	}
}

// PriceInWords says what gets worse, or is "".
func (a Advice) PriceInWords() string {
	var grades []check.Grade
	checks := map[check.Grade][]string{}
	for _, r := range a.Price {
		what := string(r.Check)
		if r.After.Source.ID() != a.group[a.member].ID() {
			what += " of " + r.After.Source.String()
		}
		grade := outcome(r.After, r.Check).Grade()
		if checks[grade] == nil {
			grades = append(grades, grade)
		}
		checks[grade] = append(checks[grade], what)
	}
	var parts []string
	for _, grade := range grades {
		subject := checks[grade][0]
		if len(checks[grade]) > 1 {
			subject = "each of " + phrase.And(checks[grade])
		}
		parts = append(parts, subject+" "+grade.Phrase())
	}
	if len(parts) == 0 {
		return ""
	}
	return "with it, " + strings.Join(parts, ", and ")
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

// ChangesBudget reports whether it changes a PodDisruptionBudget that exists.
func (a Advice) ChangesBudget() bool {
	return slices.ContainsFunc(a.Changes, func(c Change) bool {
		return c.Kind == NarrowBudget || c.Kind == OneAtATimeBudget || c.Kind == EvictUnready
	})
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

// needsRoom reports whether the change may make pods wait for room, or a drain wait for those pods.
func (c Change) needsRoom() bool { return c.Kind != EvictUnready && c.Kind != LateBinding }

func (c Change) isOfBudget() bool {
	return slices.Contains([]ChangeKind{AddBudget, NarrowBudget, OneAtATimeBudget, EvictUnready}, c.Kind)
}

// mayFindRoomFor reports whether the change can cure a check that fails for the room which other workloads take.
func (c Change) mayFindRoomFor(name check.Name) bool {
	return c.Kind == RollingUpdate && c.Amount == 0 && name == check.RollsOut ||
		slices.Contains([]ChangeKind{NarrowAntiAffinity, PreferredAntiAffinity, AnyZone}, c.Kind)
}

// replacesPods reports whether the change is to the template.
func (c Change) replacesPods() bool {
	outsideTemplate := []ChangeKind{MoreReplicas, UnstatedReplicas, RollingUpdate, Recreate, LateBinding}
	return !c.isOfBudget() && !slices.Contains(outsideTemplate, c.Kind)
}
