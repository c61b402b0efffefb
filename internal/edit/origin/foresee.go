package origin

import (
	"slices"

	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/render"
)

// This file tells, without rendering again, what [Write] will have to leave to the user.

// ListAdvice says where a built workload's constraints have to be written by hand. It is "" if a file may take them.
func ListAdvice(workload render.Resource) string {
	slots := workload.Slots(decode.WorkloadKind(workload.Object).Constraints())
	if len(slots) == 0 || slices.ContainsFunc(slots, func(slot render.Slot) bool { return !slot.IsUnlikely }) {
		return ""
	}
	return "the chart has no value for the constraints, so write them into its template by hand"
}

// BudgetAdvice says the same of a new PodDisruptionBudget.
func BudgetAdvice(workload render.Resource) string {
	if home := budgetHomeOf(workload); home.file != "" || home.kustomization != "" {
		return ""
	}
	return "do that by hand: turn on the chart's own PodDisruptionBudget, or add this one to its templates"
}
