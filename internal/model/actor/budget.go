package actor

import (
	"math"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/inventory"
)

// A Budget is a PodDisruptionBudget, with the workloads whose pods it selects.
type Budget struct {
	*policyv1.PodDisruptionBudget
	// Members are the indexes of the selected workloads that are in the world.
	Members []int
	// Outside is the most pods of the selected workloads that are not in the world. They are taken to stay ready.
	Outside int
	// IsShared says that it selects workloads that are not in the world.
	IsShared bool
	// IsPartial, Unscalable and Unmanaged are as in [inventory.Covered].
	Unmanaged  int
	IsPartial  bool
	Unscalable string
}

// AllowsNone is the desiredHealthy of a budget whose controller cannot tell how many pods there should be.
const AllowsNone = math.MaxInt32

// DesiredHealthy returns how many pods must stay ready, of so many replicas in all. Percentages are rounded up, so
// maxUnavailable: 50% of 3 replicas keeps 1. It follows getExpectedPodCount in pkg/controller/disruption/disruption.go.
func (b *Budget) DesiredHealthy(replicas int) int {
	least, most := b.Spec.MinAvailable, b.Spec.MaxUnavailable
	switch {
	case least != nil && least.Type == intstr.Int:
		return least.IntValue()
	case replicas == 0, least == nil && most == nil, b.Unscalable != "":
		return AllowsNone
	case most != nil:
		// The API server refuses a malformed value.
		unavailable, _ := intstr.GetScaledValueFromIntOrPercent(most, replicas, true)
		return max(replicas-unavailable, 0)
	}
	wanted, _ := intstr.GetScaledValueFromIntOrPercent(least, replicas, true)
	return wanted
}

// HasPartialBudget reports whether the workload at an index is under a budget that selects only some pods of a
// workload.
func (w *World) HasPartialBudget(index int) bool { return len(w.owners[index].partialBudgets) > 0 }

func (b *Budget) selects(pod model.Pod) bool {
	return workload.Meets(pod.Template.Labels, workload.Requirements(b.Spec.Selector)...)
}

func (o *owner) budgetsOf(pod model.Pod) []*Budget {
	budgets := slices.Clip(o.budgets)
	for _, b := range o.partialBudgets {
		if b.selects(pod) {
			budgets = append(budgets, b)
		}
	}
	return budgets
}

// Budgets returns the PodDisruptionBudgets that select all pods of the workload at an index.
func (w *World) Budgets(index int) []*Budget { return w.owners[index].budgets }

func (m *shared) findBudgets() {
	budgets := map[*policyv1.PodDisruptionBudget]*Budget{}
	for _, o := range m.owners {
		podLabels := o.PodLabels()
		for _, object := range m.Inventory.Budgets[o.Namespace()] {
			covered := m.Inventory.Under(object)
			selectsAll := object.Spec.Selector != nil &&
				workload.Meets(podLabels, workload.Requirements(object.Spec.Selector)...)
			if !selectsAll && (!covered.IsPartial || !inventory.TellsApart(object, o.Deployed)) {
				continue
			}
			if budgets[object] == nil {
				budgets[object] = &Budget{
					PodDisruptionBudget: object, Outside: covered.Total,
					IsPartial: covered.IsPartial, Unscalable: covered.Unscalable, Unmanaged: covered.Unmanaged,
				}
			}
			b := budgets[object]
			b.Members = append(b.Members, o.index)
			b.Outside = max(b.Outside-covered.Most[o.ID()], 0)
			b.IsShared = len(b.Members) < len(covered.Most)
			if b.IsPartial {
				o.partialBudgets = append(o.partialBudgets, b)
			} else {
				o.budgets = append(o.budgets, b)
			}
		}
	}
}

// Health returns a budget's currentHealthy and desiredHealthy, as pkg/controller/disruption/disruption.go works them
// out.
func (w *World) Health(b *Budget) (healthy, wanted int) {
	healthy = b.Outside
	replicas, canScale := b.Outside-b.Unmanaged, true
	isHealthy := func(pod model.Pod) bool { return pod.Phase == model.Ready && b.selects(pod) }
	for _, index := range b.Members {
		if b.IsPartial {
			healthy += w.countPods(w.owners[index], isHealthy)
		} else {
			healthy += w.states[index].ready
		}
		switch o := w.owners[index]; {
		case Scales(o.Kind):
			replicas += w.states[index].replicas
		case o.Kind == workload.Pod && inventory.Selects(b.PodDisruptionBudget, o.Deployed):
			_, most := o.Counts()
			replicas += most // it is among the unmanaged, and not among those outside
		case o.Kind != workload.Pod && len(w.State.Pods(index)) > 0:
			canScale = false
		}
	}
	if !canScale {
		replicas = 0
	}
	return healthy, b.DesiredHealthy(replicas)
}
