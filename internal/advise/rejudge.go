package advise

import (
	"slices"

	"github.com/topospread/topospread/internal/check"
)

// This file spares the work on the checks that a change cannot alter.

// judgeExcept judges a changed group, and takes the results of some checks from its earlier verdicts.
func (a *adviser) judgeExcept(unaltered []check.Name, g group, earlier verdicts) verdicts {
	judged := verdicts(a.Without(unaltered).Judge(a.ctx, g))
	for member, w := range judged {
		judged[member].Outcomes = nil
		for _, o := range earlier[member].Outcomes {
			if anew := w.Outcome(o.Check); anew != nil {
				o = *anew
			}
			judged[member].Outcomes = append(judged[member].Outcomes, o)
		}
	}
	return judged
}

// beyondConstraints lists the checks that every member fails for want of a budget or by its strategy, wherever its pods
// are.
func (v verdicts) beyondConstraints() []check.Name {
	return slices.DeleteFunc(check.Names(), func(name check.Name) bool {
		return name.DependsOnPlacement() || slices.ContainsFunc(v, func(w check.Judged) bool {
			return outcome(w, name).Grade() != check.FailsEveryTime
		})
	})
}

// beyondNewBudget lists the checks that a first PodDisruptionBudget cannot make worse. It only holds back evictions, so
// it leads to no state that the pods could not get into without it.
func beyondNewBudget() []check.Name {
	return slices.DeleteFunc(check.Names(), func(name check.Name) bool {
		return name == check.Drains || name == check.SurvivesUpgrade
	})
}

// provedForAll lists the checks that cannot have been better before. Drains is never among them, since the grade of
// survives-upgrade rests on it.
func (v verdicts) provedForAll() []check.Name {
	return slices.DeleteFunc(check.Names(), func(name check.Name) bool {
		return name == check.Drains || slices.ContainsFunc(v, func(w check.Judged) bool {
			return outcome(w, name).Grade() != check.Proved
		})
	})
}
