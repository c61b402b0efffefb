package advise

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/spread/diag"
)

func holds(o check.Result) bool { return o.Severity() == "" }

// isOnlySampled reports whether a pass is too weak to call a failure cured. A search that has closed is enough, even if
// it took the other workloads to stay where they are: each change is then played with all of them.
func isOnlySampled(o check.Result) bool {
	isProved := o.Grade() == check.ProvedGivenRoom
	o.TakesOthersToStay = false
	return o.IsSampled() && !isProved
}

// outcome returns the result of a check, or one that holds if the check was not made.
func outcome(w check.Judged, name check.Name) check.Result {
	return ptr.Deref(w.Outcome(name), check.Result{})
}

// verdicts are the judged workloads of a group, in the group's order.
type verdicts []check.Judged

// worsened lists the checks that have a worse verdict than before, in any of the workloads.
func (v verdicts) worsened(before verdicts) (checks []check.Name) {
	for i, w := range v {
		for _, o := range w.Outcomes {
			earlier := before[i].Outcome(o.Check)
			if earlier != nil && check.Worse(earlier.Grade(), o.Grade()) && !slices.Contains(checks, o.Check) {
				checks = append(checks, o.Check)
			}
		}
	}
	return checks
}

// failures counts checks by their severity, so that errors are cured first. It only chooses among harmless changes;
// what is harmful is up to [check.Worse].
type failures struct{ errors, warnings, notes int }

// A score sums up verdicts.
type score struct {
	failures
	// guarantees weighs the guarantee to survive a zone as more than all the others.
	guarantees int
}

// compare is positive if s is the better.
func (s score) compare(other score) int {
	return cmp.Or(other.errors-s.errors, other.warnings-s.warnings, other.notes-s.notes, s.guarantees-other.guarantees)
}

// score sums up the verdicts. A check that holds only in a sample counts as it did before, since a sample cures
// nothing.
func (v verdicts) score(before verdicts) (s score) {
	for i, w := range v {
		for _, o := range w.Outcomes {
			if earlier := outcome(before[i], o.Check); isOnlySampled(o) && !holds(earlier) {
				o = earlier
			}
			switch {
			case o.Severity() == diag.Error:
				s.errors++
			case o.Severity() == diag.Warning:
				s.warnings++
			case !holds(o):
				s.notes++
			case o.Verdict() == check.Guaranteed && o.Check == check.SurvivesZone:
				s.guarantees += len(check.Names())
			case o.Verdict() == check.Guaranteed:
				s.guarantees++
			}
		}
	}
	return s
}

// canGain reports whether other constraints could give the workload a better verdict.
func canGain(w check.Judged) bool { return slices.ContainsFunc(w.Outcomes, canGainIn) }

func canGainIn(o check.Result) bool {
	return o.Check.DependsOnPlacement() && o.Verdict() != check.Guaranteed &&
		o.Severity() != diag.Note && !o.HasTooFewReplicas()
}
