package advise

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/spread/diag"
)

func holds(o check.Result) bool { return o.Severity() == "" }

// outcome returns that of a check, and one that holds if the check was not made.
func outcome(w check.Judged, name check.Name) check.Result {
	return ptr.Deref(w.Outcome(name), check.Result{})
}

// A judgement is the verdicts on the workloads of a group, in its order.
type verdicts []check.Judged

// worsened lists the checks that have a worse verdict than before, in any of the workloads.
func (j verdicts) worsened(before verdicts) (checks []check.Name) {
	for i, w := range j {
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
	// failures counts one of each severity as more than all lesser ones.
	failures int
	// guarantees counts that to survive a zone as more than all the others.
	guarantees int
}

// compare is positive if s is the better.
func (s score) compare(other score) int {
	return cmp.Or(cmp.Compare(other.failures, s.failures), cmp.Compare(s.guarantees, other.guarantees))
}

// score takes a check that holds only in a sample to be as it was before, since a sample cures nothing.
func (j verdicts) score(before verdicts) (s score) {
	for i, w := range j {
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
// How many pods a rollout or an upgrade takes is up to the strategy and the budget.
func canGain(w check.Judged) bool {
	return slices.ContainsFunc(w.Outcomes, func(o check.Result) bool {
		return o.Check.DependsOnPlacement() && o.Verdict() != check.Guaranteed &&
			o.Severity() != diag.Note && !o.HasTooFewReplicas()
	})
}
