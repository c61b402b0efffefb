package check

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/spread/diag"
)

// blame says how serious it is that a state breaks a check. left is as in a [Witness].
func (s *stage) blame(sub subject, at state, left int) (Excuse, diag.Severity) {
	excuse := s.excuse(sub, at, left)
	status := at.world.Status(sub.member)
	waitsForItsNode := s.unit[sub.member].Kind == workload.StatefulSet && status.Pending+status.Unreachable == 0
	switch {
	case excuse == NoExcuse:
		return excuse, diag.Error
	case excuse == ServiceGoesOn && (waitsForItsNode || at.world.WaitsOnLostZone(sub.member)):
		return excuse, diag.Note
	}
	return excuse, diag.Warning
}

func (s *stage) excuse(sub subject, at state, left int) Excuse {
	w, member := at.world, sub.member
	_, replicas := s.service(w, member)
	demand, status := s.demands[member], w.Status(member)
	switch {
	case sub.Name == Recovers:
		return ServiceGoesOn
	case sub.Name == Drains && status.Unevicted > 0 && status.Pending == 0:
		return NoExcuse // the budget allows nothing although all pods run
	case sub.Name == Drains && status.Replicas == 1 && status.Unevicted == 0:
		return TooFewReplicas
	case sub.survivors != nil && replicas <= demand.Of(replicas):
		return TooFewReplicas
	case sub.Name == SurvivesRollout && recreates(s.unit[member]):
		return Recreate
	case sub.Name == SurvivesUpgrade && len(w.Budgets(member)) == 0:
		return NoBudget
	case sub.survivors != nil && demand.IsInferred && left > 0:
		return InferredMajority
	case at.isUnusual:
		return UnusualHistory
	case sub.Name.IsLoss() && s.startsInOneZone() && (sub.Name == SurvivesNode || s.isOfferedSeveralZones(member)):
		return ZoneWithoutNode
	}
	return NoExcuse
}

// isFinal reports whether a failure with an excuse is the worst that a subject can have.
func (s *stage) isFinal(sub subject, witness Witness) bool {
	w := s.unit[sub.member]
	switch witness.Excuse {
	case UnusualHistory:
		return false
	case ServiceGoesOn:
		// else a pod may be Pending too
		isOnlyOfItsNode := s.schedulesSurely[sub.member] && w.Kind == workload.StatefulSet
		return witness.Severity == diag.Warning || isOnlyOfItsNode || s.recoversElsewhere[sub.member]
	case InferredMajority:
		return sub.Moment == Always // the same number is left in every state
	case TooFewReplicas:
		hasOther := sub.Name == SurvivesRollout && recreates(w) ||
			sub.Name == SurvivesUpgrade && len(s.start.Budgets(sub.member)) == 0
		return hasOther || !slices.ContainsFunc(s.services[sub.member], func(member int) bool {
			least, most := s.unit[member].Counts()
			return least < most
		})
	}
	return true
}

// weight orders severities, and gives 0 for none.
func weight(severity diag.Severity) int {
	return slices.Index([]diag.Severity{diag.Note, diag.Warning, diag.Error}, severity) + 1
}

func recreates(w *inventory.Deployed) bool {
	d, isDeployment := w.Typed.(*appsv1.Deployment)
	return isDeployment && d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType
}

// grade says how bad it is that a state breaks a check.
func (s *stage) grade(sub subject, at state, excuse Excuse) Grade {
	mostReplicas := 0
	for _, member := range s.services[sub.member] {
		_, most := s.unit[member].Counts()
		mostReplicas += most
	}
	switch {
	case sub.Name == SurvivesRollout && recreates(s.unit[sub.member]),
		sub.Name == SurvivesUpgrade && len(s.start.Budgets(sub.member)) == 0,
		excuse == TooFewReplicas && mostReplicas <= s.demands[sub.member].Of(mostReplicas):
		return FailsEveryTime
	case excuse == TooFewReplicas: // only while its autoscaler has scaled it down
		return FailsRarely
	case excuse == ServiceGoesOn, at.isUnusual: // a failure to recover always follows a loss
		return FailsRarely
	}
	return FailsOrdinarily
}

// outweighs reports whether a witness is the one to report: the louder one, or else the one of the worse grade.
func (w Witness) outweighs(other Witness) bool {
	if w.Severity != other.Severity {
		return weight(w.Severity) > weight(other.Severity)
	}
	return Worse(other.Grade, w.Grade)
}
