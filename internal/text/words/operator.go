package words

import (
	"fmt"

	"github.com/topospread/topospread/internal/kube/workload"
)

// CureInResource returns the cure for a trouble in the words of an operator's resource, or "" if the usual one serves.
// hasSecondBudget says that another PodDisruptionBudget selects the pods too.
func CureInResource(t Trouble, adapted *workload.Adapted, replicas int, hasSecondBudget bool) string {
	fields := adapted.Fields
	hasCount, hasBudget := fields.Replicas != "", fields.Budget != ""
	switch enough := enoughReplicas(adapted); {
	case (t == OneReplica || t == Switchover) && hasCount && replicas < enough:
		return fmt.Sprintf("set %s to %d or more", fields.Replicas, enough)
	case t == NoSpareReplica && hasCount:
		return "raise " + fields.Replicas + ", or demand fewer"
	case t == NoBudget && hasBudget:
		return "let the operator make its own, with " + fields.Budget
	case t == BudgetBlocksDrain && hasBudget && hasSecondBudget:
		return "remove the PodDisruptionBudget that stands beside the operator's own"
	case t == BudgetBlocksDrain && hasBudget && hasCount && replicas == 1:
		return "raise " + fields.Replicas +
			", or accept the downtime and turn the operator's budget off with " + fields.Budget
	case hasBudget && (t == BudgetBlocksDrain || t == BudgetHoldsUnready || t == LooseBudget):
		return "the operator makes this budget, so change it with " + fields.Budget + ", and add no other"
	}
	return ""
}

// enoughReplicas returns the fewest replicas with which an operator's workload has a pod to spare.
func enoughReplicas(adapted *workload.Adapted) int {
	enough := 2
	if adapted.MinAvailable != "1" {
		enough = 3
	}
	if adapted.Switchover != nil {
		enough = max(enough, adapted.Switchover.KeepsOneFrom)
	}
	return enough
}
