package run

import (
	"cmp"
	"maps"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/spread/diag"
)

// A placedBudget is a PodDisruptionBudget with its place in a revision.
type placedBudget struct {
	*policyv1.PodDisruptionBudget
	scope *scope
	index int
}

// editsToLooseBudgets lists the PodDisruptionBudgets that the change adds, edits or deletes, and that are for no
// workload of the input. Such a budget is for pods that are made elsewhere, as by a chart that is not at hand.
func (c comparison) editsToLooseBudgets() (all []report.Accepted) {
	before, after := c.budgetsOf(c.then), c.budgetsOf(c.now)
	either := maps.Clone(before)
	maps.Copy(either, after)
	inOrder := func(a, b report.ID) int {
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Build, b.Build),
			cmp.Compare(a.String(), b.String()))
	}
	for _, id := range slices.SortedFunc(maps.Keys(either), inOrder) {
		then, wasThere := before[id]
		now, isThere := after[id]
		verb := "is edited"
		switch {
		case wasThere && isThere && equality.Semantic.DeepEqual(then.Spec, now.Spec):
			continue
		case wasThere && then.isForAWorkload(), isThere && now.isForAWorkload():
			continue
		case !wasThere:
			verb = "is new"
		case !isThere:
			verb = "is deleted"
		}
		at := either[id].scope.Place(either[id].index, diag.Diagnostic{})
		if !isThere {
			at.File, at.Line = c.revision.Today(at.File), 0
		}
		all = append(all, report.Accepted{
			Reason: report.EditNotJudged, ID: id, File: at.File, Line: at.Line,
			Message: verb + ", and the pods that it is for are not judged",
		})
	}
	return all
}

// budgetsOf returns those of a revision, by their IDs in today's terms.
func (c comparison) budgetsOf(s side) map[report.ID]placedBudget {
	budgets := map[report.ID]placedBudget{}
	for _, scope := range s.scopes {
		today := report.Scope{Cluster: c.revision.Today(scope.Cluster), Build: c.revision.Today(scope.Build)}
		for i, o := range scope.Objects {
			if b, isBudget := o.Typed.(*policyv1.PodDisruptionBudget); isBudget {
				id := today.Qualify(workload.NewID("PodDisruptionBudget", inventory.NamespaceOf(b), b.Name))
				budgets[id] = placedBudget{b, scope, i}
			}
		}
	}
	return budgets
}

func (b placedBudget) isForAWorkload() bool {
	for i := range b.scope.Objects {
		w, isWorkload := b.scope.workloadAt(i)
		if isWorkload && w.Namespace() == inventory.NamespaceOf(b) && isAbout(b.PodDisruptionBudget, w) {
			return true
		}
	}
	return false
}
