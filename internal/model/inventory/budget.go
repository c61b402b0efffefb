package inventory

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/topospread/topospread/internal/kube/workload"
)

// Covered is the workloads under one budget.
type Covered struct {
	// Most has the most replicas of each, by its ID, and Total is their sum.
	Most  map[workload.ID]int
	Total int
	// Unmanaged counts those of the total that have no controller. They count as healthy, and not as expected.
	Unmanaged int
	// IsPartial says that it tells the pods of some workload apart.
	IsPartial bool
	// Unscalable names a workload that has no scale, and whose finished pods it selects.
	Unscalable string
}

// Selects reports whether a budget is about all of a workload's pods.
func Selects(b *policyv1.PodDisruptionBudget, w *Deployed) bool {
	return b.Spec.Selector != nil && workload.Meets(w.PodLabels(), workload.Requirements(b.Spec.Selector)...)
}

// TellsApart reports whether a budget may be about some of a workload's pods, and not about others.
func TellsApart(b *policyv1.PodDisruptionBudget, w *Deployed) bool {
	all := workload.Requirements(b.Spec.Selector)
	varies := func(r metav1.LabelSelectorRequirement) bool {
		return w.ControllerAdds(r.Key) && (w.Kind != workload.Job || !slices.Contains(workload.JobNameLabels, r.Key))
	}
	if slices.ContainsFunc(all, varies) {
		return workload.Meets(w.PodLabels(), slices.DeleteFunc(slices.Clone(all), varies)...)
	}
	return b.Spec.Selector != nil && slices.ContainsFunc(w.Running, func(set *PodSet) bool {
		return set.isCurrent && workload.Meets(labels.Merge(w.Labels, set.Labels), all...) != Selects(b, w)
	})
}

// Under returns the workloads of the input that a budget covers.
func (inv *Inventory) Under(b *policyv1.PodDisruptionBudget) Covered {
	if covered := inv.covered[nameOf(b)]; covered != nil {
		return *covered
	}
	return Covered{}
}

func (s *sorter) countUnderBudgets() {
	s.covered = map[types.NamespacedName]*Covered{}
	var byLabel workload.Index[*Deployed]
	// Only a label that some pods have of their own can tell them apart, so only the workloads with one are tried.
	type labelKey struct{ namespace, key string }
	byOwnLabel := map[labelKey][]*Deployed{}
	for _, w := range s.Workloads {
		if len(s.Budgets[w.Namespace()]) == 0 || len(w.Faults) > 0 {
			continue
		}
		byLabel.Add(w.Namespace(), w.PodLabels(), w)
		for _, key := range s.ownKeys(w) {
			byOwnLabel[labelKey{w.Namespace(), key}] = append(byOwnLabel[labelKey{w.Namespace(), key}], w)
		}
	}
	var finished workload.Index[*PodSet]
	for _, set := range s.pods.Finished {
		if set.Owner.Kind == workload.Job.Name || set.Owner.Kind == workload.DaemonSet.Name {
			finished.Add(set.Owner.Namespace, set.Labels, set)
		}
	}
	for namespace, budgets := range s.Budgets {
		for _, b := range budgets {
			requirements := workload.Requirements(b.Spec.Selector)
			covered := s.cover(b, byLabel.Candidates(namespace, requirements))
			covered.IsPartial = slices.ContainsFunc(requirements, func(r metav1.LabelSelectorRequirement) bool {
				isToldApart := func(w *Deployed) bool { return TellsApart(b, w) }
				return slices.ContainsFunc(byOwnLabel[labelKey{namespace, r.Key}], isToldApart)
			})
			for set := range finished.Candidates(namespace, requirements) {
				if b.Spec.Selector != nil && workload.Meets(set.Labels, requirements...) {
					covered.Unscalable = set.Owner.Kind + " " + set.Owner.Name
				}
			}
		}
	}
}

func (inv *Inventory) ownKeys(w *Deployed) []string {
	keys := slices.Concat(w.Kind.SharedLabels, w.Kind.PerPodLabels)
	for _, set := range w.Running {
		keys = slices.AppendSeq(keys, maps.Keys(inv.OwnLabels(w, set)))
	}
	return slices.Compact(slices.Sorted(slices.Values(keys)))
}

func (inv *Inventory) cover(b *policyv1.PodDisruptionBudget, candidates iter.Seq[*Deployed]) *Covered {
	covered := &Covered{Most: map[workload.ID]int{}}
	for w := range candidates {
		if w.Namespace() == NamespaceOf(b) && len(w.Faults) == 0 && Selects(b, w) {
			_, most := w.Counts()
			covered.Most[w.ID()] = most
			covered.Total += most
			if w.Kind == workload.Pod {
				covered.Unmanaged += most
			}
			if w.leavesFinishedPods() {
				covered.Unscalable = w.KindName + " " + w.Meta.GetName()
			}
		}
	}
	inv.covered[nameOf(b)] = covered
	return covered
}

func nameOf(b *policyv1.PodDisruptionBudget) types.NamespacedName {
	return types.NamespacedName{Namespace: NamespaceOf(b), Name: b.Name}
}

func excludesJobs(r metav1.LabelSelectorRequirement) bool {
	return r.Operator == metav1.LabelSelectorOpDoesNotExist && slices.Contains(workload.JobNameLabels, r.Key)
}

// WithBudget returns a copy in which a budget stands in place of all that are about a workload's pods.
func (inv *Inventory) WithBudget(w *Deployed, budget *policyv1.PodDisruptionBudget) Inventory {
	changed := *inv
	changed.Budgets, changed.covered = maps.Clone(inv.Budgets), maps.Clone(inv.covered)
	others := slices.DeleteFunc(slices.Clone(inv.Budgets[w.Namespace()]), func(b *policyv1.PodDisruptionBudget) bool {
		return Selects(b, w)
	})
	changed.Budgets[w.Namespace()] = append(others, budget)
	covered := changed.cover(budget, slices.Values(inv.Workloads))
	if !slices.ContainsFunc(workload.Requirements(budget.Spec.Selector), excludesJobs) {
		covered.Unscalable = cmp.Or(covered.Unscalable, inv.Under(budget).Unscalable)
	}
	return changed
}

// IdleBudgetFor returns a budget that selects no workload and looks meant for this one, or nil.
func (inv *Inventory) IdleBudgetFor(w *Deployed) *policyv1.PodDisruptionBudget {
	for _, b := range inv.Budgets[w.Namespace()] {
		if len(inv.Under(b).Most) == 0 && LooksMeantFor(b, &w.Workload) {
			return b
		}
	}
	return nil
}

// LooksMeantFor reports whether a budget has a workload's name, or a selector that misses its pods only by slips.
func LooksMeantFor(b *policyv1.PodDisruptionBudget, w *workload.Workload) bool {
	name := strings.TrimSuffix(strings.TrimSuffix(b.Name, "-pdb"), "-budget")
	return name == w.Meta.GetName() || workload.MissesBySlips(b.Spec.Selector, w.Labels)
}
