package actor

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/model/scheduler"
)

// unexplainedClusterState names a problem that the real cluster shows, and that the model would not have, or returns
// "". It is for a world in which nothing has moved yet.
func unexplainedClusterState(w *World, o *owner) string {
	for _, set := range o.Running {
		isUnschedulable := func(m inventory.Member) bool { return m.IsUnschedulable && !m.IsTerminating }
		// Other constraints are meant to end such refusals.
		isCured := o.isOutdated(set) && slices.ContainsFunc(scheduler.RefusalsIn(set.Reason), isOfConstraints)
		if slices.ContainsFunc(set.Members, isUnschedulable) && !isCured && placesAll(w, o) {
			return "why the cluster leaves a pod Pending that the model would place (" +
				strings.TrimSuffix(set.Reason, ".") + ")"
		}
	}
	if deployment, isDeployment := o.Typed.(*appsv1.Deployment); isDeployment {
		for _, c := range deployment.Status.Conditions {
			if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue {
				return "why the cluster cannot create its pods (" + c.Message + ")"
			}
		}
	}
	return ""
}

func isOfConstraints(r scheduler.Refusal) bool {
	return r == scheduler.Skewed || r == scheduler.MissingLabel
}

// placesAll reports whether one run leaves no pod of an owner Pending.
func placesAll(w *World, o *owner) bool {
	run := w.Fork()
	run.Settle(explore.NewSeeded(0, nil))
	return run.Status(o.index).Pending == 0
}

// unexplainedBudgetStatus names a budget that allows no eviction in the real cluster, although it would in the model.
func unexplainedBudgetStatus(w *World, o *owner) string {
	for _, b := range o.budgets {
		healthy, wanted := w.Health(b)
		isComputed := b.Status.ObservedGeneration > 0 || len(b.Status.Conditions) > 0
		if isComputed && b.Status.DisruptionsAllowed == 0 && len(o.Running) > 0 && healthy > wanted {
			return "why the budget " + b.Name + " allows no eviction in the cluster"
		}
	}
	return ""
}

func partialBudget(_ *World, o *owner) string {
	if len(o.partialBudgets) == 0 {
		return ""
	}
	return "which pods have the labels that the budget " + o.partialBudgets[0].Name + " selects"
}
