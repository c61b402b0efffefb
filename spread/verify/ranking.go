package verify

import (
	"cmp"
	"slices"

	"github.com/topospread/topospread/spread/diag"
)

// rank orders outcomes from the worst up. A verdict counts the same whether or not it rests on a sample.
func (o Outcome) rank() int {
	switch {
	case o.Verdict == Guaranteed:
		return 4
	case o.Verdict == Likely:
		return 3
	case o.Severity == diag.Note:
		return 2
	case o.Severity == diag.Warning:
		return 1
	}
	return 0
}

func (o Outcome) holds() bool { return o.Verdict == Guaranteed || o.Verdict == Likely }

// isWorseThan takes "unknown" and "fails" each as worse than the other, since neither says which is.
func (o Outcome) isWorseThan(before Outcome) bool {
	if !o.holds() && !before.holds() && o.Verdict != before.Verdict {
		return true
	}
	return o.rank() < before.rank()
}

// A judgement is the verdicts on the workloads of a group, in its order.
type judgement []Workload

// worsened lists the checks that have a worse verdict than before, in any of the workloads.
func (j judgement) worsened(before judgement) (checks []Check) {
	for i, w := range j {
		for _, o := range w.Checks {
			earlier, wasMade := before[i].Outcome(o.Check)
			if wasMade && o.isWorseThan(earlier) && !slices.Contains(checks, o.Check) {
				checks = append(checks, o.Check)
			}
		}
	}
	return checks
}

// A score sums up verdicts.
type score struct {
	// failures counts an error as more than any number of lesser ones.
	failures int
	// guarantees counts that to survive a zone as more than all the others.
	guarantees int
}

// compare is positive if s is the better.
func (s score) compare(other score) int {
	return cmp.Or(cmp.Compare(other.failures, s.failures), cmp.Compare(s.guarantees, other.guarantees))
}

func (j judgement) score() (s score) {
	for _, w := range j {
		for _, o := range w.Checks {
			switch {
			case o.Severity == diag.Error:
				s.failures += 1000
			case !o.holds():
				s.failures++
			case o.Verdict == Guaranteed && o.Check == SurvivesZone:
				s.guarantees += len(Checks())
			case o.Verdict == Guaranteed:
				s.guarantees++
			}
		}
	}
	return s
}

// canGain reports whether other constraints could give the workload a better verdict.
func (w Workload) canGain() bool {
	return slices.ContainsFunc(w.Checks, func(o Outcome) bool {
		return o.Verdict != Guaranteed && o.Severity != diag.Note && !o.hasTooFewReplicas
	})
}
