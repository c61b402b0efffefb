package advise

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/spread/diag"
)

func holds(o check.Result) bool { return o.Severity() == "" }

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

// A score sums up verdicts.
type score struct {
	// failures weighs an error as more than all warnings, and a warning as more than all notes, so that errors are
	// cured first. It only chooses among harmless changes; what is harmful is up to [check.Worse].
	failures int
	// guarantees weighs the guarantee to survive a zone as more than all the others.
	guarantees int
}

// compare is positive if s is the better.
func (s score) compare(other score) int {
	return cmp.Or(cmp.Compare(other.failures, s.failures), cmp.Compare(s.guarantees, other.guarantees))
}

// score sums up the verdicts. A check that holds only in a sample counts as it did before, since a sample cures
// nothing.
func (v verdicts) score(before verdicts) (s score) {
	for i, w := range v {
		for _, o := range w.Outcomes {
			if earlier := outcome(before[i], o.Check); o.IsSampled() && !holds(earlier) {
				o = earlier
			}
			switch {
			case o.Severity() == diag.Error:
				s.failures += 1_000_000
			case o.Severity() == diag.Warning:
				s.failures += 1000
			case !holds(o):
				s.failures++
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
func canGain(w check.Judged) bool {
	return slices.ContainsFunc(w.Outcomes, func(o check.Result) bool {
		return o.Check.DependsOnPlacement() && o.Verdict() != check.Guaranteed &&
			o.Severity() != diag.Note && !o.HasTooFewReplicas()
	})
}
