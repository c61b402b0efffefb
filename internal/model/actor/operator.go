package actor

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/text/phrase"
)

// This file has the entries of notModeled that are about operators.

func unknownCount(_ *World, o *owner) string {
	if !o.HasUnknownCount() {
		return ""
	}
	return "how many pods the operator makes of a " + o.KindName + ", which has no field replicas and no adapter"
}

// operatorsRollout is for a StatefulSet that leaves it to its owner to delete the pods, as ECK's does.
func operatorsRollout(_ *World, o *owner) string {
	controller := metav1.GetControllerOfNoCopy(o.Meta)
	if o.set == nil || controller == nil || o.set.Spec.UpdateStrategy.Type != appsv1.OnDeleteStatefulSetStrategyType {
		return ""
	}
	return "how the operator of the " + controller.Kind + " " + controller.Name + " deletes the pods in a rollout"
}

// isBareWithClaims is for the pods of an unknown operator that a StatefulSet stands for.
func isBareWithClaims(_ *World, o *owner) bool { return o.set != nil && o.IsOfUnknownOperator() }

// operatorsBudget is for a budget that holds only the primary, say. An operator may move that role in a drain.
func operatorsBudget(_ *World, o *owner) string {
	if len(o.partialBudgets) == 0 || !o.IsOfUnknownOperator() {
		return ""
	}
	return "which pods have the labels that the budget " + o.partialBudgets[0].Name + " selects"
}

func operatorsLabel(_ *World, o *owner) string {
	return prefixed("what its operator puts in the pods' label ", o.OperatorsLabelInUse())
}

// orderOfReplacements is for an operator that makes no pod while another is Pending. Take three pods with a hard
// constraint, whose volumes are in the zones a, b and a. If all are deleted and both of zone a are made first, the
// second waits for a pod in zone b, which is never made. The model makes them only in the order of their ordinals.
func orderOfReplacements(w *World, o *owner) string {
	if o.Adapted == nil || !o.Adapted.WaitsForPendingPods || !o.HasClaims() {
		return ""
	}
	_, most := o.Counts()
	for _, spread := range w.scheduler.HardSpreads(w.State, o.template(0, 0)) {
		if domains := len(spread.Domains); domains > 1 && most > domains*int(spread.MaxSkew) {
			const format = "the order in which the operator replaces %d pods over %s of %s: " +
				"it makes none while the hard constraint keeps another Pending"
			return fmt.Sprintf(format, most, phrase.Count(domains, "domain"), spread.TopologyKey)
		}
	}
	return ""
}
