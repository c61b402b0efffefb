package advise

import (
	"fmt"
	"slices"

	policyv1 "k8s.io/api/policy/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/inventory"
)

// budgetField returns the field of an operator's resource that controls the operator's own PodDisruptionBudget, or "".
// Where there is one, no budget is ever added: a pod under two budgets cannot be evicted at all.
func budgetField(w *inventory.Deployed) string {
	if w.Adapted == nil {
		return ""
	}
	return w.Adapted.Fields.Budget
}

func isOperators(b *policyv1.PodDisruptionBudget) bool { return workload.AdaptedOf(b) != nil }

// onlyOperatorsBudget is the one change to the budgets of a workload whose operator makes one, and would put it back.
func onlyOperatorsBudget(w *inventory.Deployed, budgets []*policyv1.PodDisruptionBudget) []Change {
	others := slices.DeleteFunc(slices.Clone(budgets), isOperators)
	if len(others) == 0 {
		return nil
	}
	says := "keep these pods out of the PodDisruptionBudget " + others[0].Name + ", since the operator makes its own"
	return []Change{budgetChange(NarrowBudget, says, w, budgets[slices.IndexFunc(budgets, isOperators)])}
}

// changesBy returns a remedy's changes. For an operator's resource it returns those that the resource allows,
// in the resource's words.
func (opt *optimizer) changesBy(changesFor remedy, member int) (reworded []Change) {
	w, changes := opt.current[member], changesFor(opt, member)
	if w.Adapted == nil {
		return changes
	}
	fields := w.Adapted.Fields
	for _, change := range changes {
		switch change.Kind {
		case MoreReplicas:
			if w.Most == 0 && fields.Replicas != "" {
				change.Words = fmt.Sprintf("set %s: %d", fields.Replicas, change.Amount)
			}
		case AddBudget:
			if fields.Budget != "" {
				change.Words = "let the operator make its PodDisruptionBudget, with " + fields.Budget
			}
		case RollingUpdate, Recreate:
			if fields.Strategy == "" {
				continue
			}
			change.Words += " in " + fields.Strategy
		case Restart:
			continue
		default:
		}
		reworded = append(reworded, change)
	}
	return reworded
}
