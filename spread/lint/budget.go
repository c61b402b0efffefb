package lint

import (
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/text/phrase"
)

// budgetOf returns a typed or unstructured PodDisruptionBudget as its API type, and nil for any other object.
func budgetOf(obj runtime.Object) *policyv1.PodDisruptionBudget {
	_, isTyped := obj.(*policyv1.PodDisruptionBudget)
	if !isTyped && obj.GetObjectKind().GroupVersionKind().Kind != "PodDisruptionBudget" {
		return nil
	}
	for _, budgets := range inventory.OfRelated([]runtime.Object{obj}).Budgets {
		return budgets[0]
	}
	return nil
}

// budgetSelectsNothing reports a PodDisruptionBudget that matches no pod only if the input has a workload that it
// looks meant for. Otherwise its pods may be an operator's, or in a file that was not given.
func budgetSelectsNothing(s *Subject) *draft {
	b := s.budget
	if b.Spec.Selector == nil {
		return found("spec.selector", "is missing, so the budget protects no pod; select those of the workload")
	}
	namespace, requirements := inventory.NamespaceOf(b), workload.Requirements(b.Spec.Selector)
	for other := range s.env.byLabel.Candidates(namespace, requirements) {
		if workload.Meets(other.Labels, requirements...) { // the usual case, which the index finds at once
			return nil
		}
	}
	others := s.env.inNamespace[namespace]
	mayBeSelected := func(other *Subject) bool {
		_, misses := other.unmetRequirement(b.Spec.Selector)
		return !misses
	}
	if slices.ContainsFunc(others, mayBeSelected) {
		return nil
	}
	i := slices.IndexFunc(others, func(other *Subject) bool {
		w := other.pods
		covers := func(another *policyv1.PodDisruptionBudget) bool { return inventory.Selects(another, w) }
		return w.Kind != workload.Custom && w.OwnSelector() != nil && inventory.LooksMeantFor(b, &w.Workload) &&
			!slices.ContainsFunc(s.env.related.Budgets[namespace], covers)
	})
	if i < 0 {
		return nil
	}
	meant := others[i].pods
	return found("spec.selector", "%s matches no pod in the input, so a drain can evict all of %s at once; select %s",
		phrase.Quote(describe(b.Spec.Selector)), meant, describe(meant.OwnSelector()))
}

// budgetHoldsUnready respects an explicit IfHealthyBudget, which a store may want for a pod that is still catching up.
func budgetHoldsUnready(s *Subject) *draft {
	if s.budget.Spec.UnhealthyPodEvictionPolicy != nil || s.env.version < validation.HasUnhealthyPodEviction {
		return nil
	}
	return found("spec", "pods that crash use up the budget, and then block every drain of their nodes; "+
		"set unhealthyPodEvictionPolicy: AlwaysAllow")
}
