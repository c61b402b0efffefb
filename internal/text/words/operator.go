package words

import "github.com/topospread/topospread/internal/kube/workload"

// CureInResource returns the cure for a trouble in the words of an operator's resource, or "" if the usual one serves.
// hasSecondBudget says that another PodDisruptionBudget selects the pods too.
func CureInResource(t Trouble, adapted *workload.Adapted, replicas int, hasSecondBudget bool) string {
	fields := adapted.Fields
	hasCount, hasBudget := fields.Replicas != "", fields.Budget != ""
	switch {
	case t == OneReplica && hasCount && adapted.MinAvailable != "1":
		return "set " + fields.Replicas + " to 3 or more"
	case t == OneReplica && hasCount:
		return "set " + fields.Replicas + " to 2 or more"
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
