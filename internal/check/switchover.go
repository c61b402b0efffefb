package check

import (
	"slices"

	"github.com/topospread/topospread/spread/diag"
)

// This file has the part of [SurvivesUpgrade] that is about an operator's switchovers. The model has no primary, so
// such a failure follows from the adapter alone, and no simulation shows it.
//
// For example, an upgrade drains the nodes of the primary and of a replica, of three pods. The replicas' budget lets
// that replica go. The operator makes the third pod the primary, so the old primary goes too, and one pod is left.

// switchoverFailure returns how switchovers can leave a member fewer ready pods than it needs, or nil if they cannot.
func (s *scenario) switchoverFailure(member int) *Failure {
	switchesOver := func(m int) bool { return s.members[m].Adapted != nil && s.members[m].Adapted.Switchover != nil }
	if !slices.ContainsFunc(s.survivesWith[member], switchesOver) {
		return nil
	}
	f := &Failure{IsOfSwitchover: true}
	f.rating = rating{Grade: FailsRarely, Severity: diag.Warning, Mitigation: RareHistory}
	for _, m := range s.survivesWith[member] {
		replicas := s.members[m].Replicas
		f.Replicas += replicas
		if switchesOver(m) {
			f.Left += s.members[m].Adapted.Switchover.Keeps(replicas)
		} else {
			f.Left += s.newProver().keptByBudget(m)(replicas)
		}
	}
	f.Before, f.Needed = f.Replicas, s.demands[member].Of(f.Replicas)
	if f.Left >= f.Needed {
		return nil
	}
	return f
}

// addSwitchovers makes a pass of [SurvivesUpgrade] a failure, if the workload's switchovers can break it.
func (w *Judged) addSwitchovers() {
	if o := w.Outcome(SurvivesUpgrade); o != nil && o.Severity() == "" && w.switchoverFailure != nil {
		o.Failure, w.Needs = w.switchoverFailure, nil
	}
}

func switchoverReason(f *Failure) string {
	return dipReason("a switchover during the drains", f, "no PodDisruptionBudget holds the old primary")
}
