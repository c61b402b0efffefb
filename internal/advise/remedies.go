package advise

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
)

func moreReplicas(im *optimizer, member int) (values []remedy) {
	const mostAdded = 4
	w := im.current[member]
	hasStuckSingleReplica := im.fails(member, check.Drains) && w.Replicas == 1
	if !im.fails(member, check.SurvivesNode, check.SurvivesZone) && !hasStuckSingleReplica {
		return nil
	}
	fewest, says := w.Replicas, "if the application allows it, set replicas: %d"
	if w.Most > 0 {
		fewest, says = w.Least, "if the application allows it, set the autoscaler's minReplicas: %d"
	}
	for replicas := fewest + 1; replicas <= fewest+mostAdded && (w.Most == 0 || replicas <= w.Most); replicas++ {
		apply := func(w *inventory.Deployed, _ *inventory.Inventory) {
			w.Replicas = max(w.Replicas, replicas)
			if w.Most > 0 {
				w.Least = replicas
			}
		}
		values = append(values, remedy{fmt.Sprintf(says, replicas), apply})
	}
	return values
}

func noSurge(im *optimizer, member int) []remedy {
	mayHelp := im.fails(member, check.RollsOut, check.SurvivesNode, check.SurvivesZone)
	if im.current[member].Kind != workload.Deployment || !mayHelp {
		return nil
	}
	return []remedy{rollingUpdate(0, 1)}
}

// oneAtATime leaves Recreate alone: the model cannot know whether two revisions may run side by side.
func oneAtATime(im *optimizer, member int) []remedy {
	d, isDeployment := im.current[member].Typed.(*appsv1.Deployment)
	if !isDeployment || d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType ||
		!im.fails(member, check.SurvivesRollout) {
		return nil
	}
	return []remedy{rollingUpdate(0, 1), rollingUpdate(1, 0)}
}

func rollingUpdate(surge, unavailable int32) remedy {
	says := fmt.Sprintf("set maxSurge: %d and maxUnavailable: %d", surge, unavailable)
	return remedy{says, func(w *inventory.Deployed, _ *inventory.Inventory) {
		limits := &appsv1.RollingUpdateDeployment{
			MaxSurge:       ptr.To(intstr.FromInt32(surge)),
			MaxUnavailable: ptr.To(intstr.FromInt32(unavailable)),
		}
		w.Typed.(*appsv1.Deployment).Spec.Strategy = appsv1.DeploymentStrategy{RollingUpdate: limits}
	}}
}

func fewerTolerations(im *optimizer, member int) []remedy {
	coversCordonOrOutage := func(t corev1.Toleration) bool {
		staysWhenUnreachable := t.Key == corev1.TaintNodeUnreachable && t.TolerationSeconds == nil
		return t.Key == "" || t.Key == corev1.TaintNodeUnschedulable || staysWhenUnreachable
	}
	if !slices.ContainsFunc(im.current[member].Spec.Tolerations, coversCordonOrOutage) {
		return nil
	}
	const says = "remove the tolerations that cover cordoned or unreachable nodes"
	return []remedy{{says, func(w *inventory.Deployed, _ *inventory.Inventory) {
		w.Spec.Tolerations = slices.DeleteFunc(w.Spec.Tolerations, coversCordonOrOutage)
	}}}
}

func lateBinding(im *optimizer, member int) []remedy {
	if !im.current[member].HasClaims() {
		return nil
	}
	const says = "use a StorageClass with volumeBindingMode: WaitForFirstConsumer"
	return []remedy{{says, func(_ *inventory.Deployed, inv *inventory.Inventory) {
		inv.Storage = inv.Storage.WithLateBinding()
	}}}
}

func narrowerAntiAffinity(im *optimizer, member int) []remedy {
	w := im.current[member]
	isTooWide := func(term corev1.PodAffinityTerm) bool {
		return term.LabelSelector != nil && workload.Meets(w.Labels, workload.Requirements(term.LabelSelector)...) &&
			!w.SelectsOnlyOwn(term.LabelSelector, term.MatchLabelKeys)
	}
	if !hasRequiredAntiAffinity(w.Spec) ||
		!slices.ContainsFunc(w.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution,
			isTooWide) {
		return nil
	}
	const says = "narrow the selector of its required pod anti-affinity, which also takes in other pods, to its own"
	return []remedy{{says, func(w *inventory.Deployed, _ *inventory.Inventory) {
		terms := w.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		for i, term := range terms {
			if isTooWide(term) {
				terms[i].LabelSelector = w.SelectorFor(term.MatchLabelKeys)
			}
		}
	}}}
}

func preferredAntiAffinity(im *optimizer, member int) []remedy {
	if !hasRequiredAntiAffinity(im.current[member].Spec) {
		return nil
	}
	const says = "make the required pod anti-affinity preferred, with weight: 100"
	return []remedy{{says, func(w *inventory.Deployed, _ *inventory.Inventory) {
		anti := w.Spec.Affinity.PodAntiAffinity
		preferred := &anti.PreferredDuringSchedulingIgnoredDuringExecution
		for _, term := range anti.RequiredDuringSchedulingIgnoredDuringExecution {
			*preferred = append(*preferred, corev1.WeightedPodAffinityTerm{Weight: 100, PodAffinityTerm: term})
		}
		anti.RequiredDuringSchedulingIgnoredDuringExecution = nil
	}}}
}

func anyZone(im *optimizer, member int) []remedy {
	if _, isPinned := im.current[member].Spec.NodeSelector[im.DomainKey]; !isPinned {
		return nil
	}
	says := "remove " + im.DomainKey + " from the nodeSelector"
	return []remedy{{says, func(w *inventory.Deployed, _ *inventory.Inventory) {
		delete(w.Spec.NodeSelector, im.DomainKey)
	}}}
}

func defaultScheduler(im *optimizer, member int) []remedy {
	if im.current[member].SchedulerName() == corev1.DefaultSchedulerName {
		return nil
	}
	return []remedy{{"remove schedulerName", func(w *inventory.Deployed, _ *inventory.Inventory) {
		w.Spec.SchedulerName = ""
	}}}
}

// restart is for pods that run where their constraints would no longer put them.
func restart(im *optimizer, member int) []remedy {
	if len(im.current[member].Running) == 0 || !actor.Rolls(im.current[member].Kind) {
		return nil
	}
	const says = "replace the pods with kubectl rollout restart"
	return []remedy{{says, func(w *inventory.Deployed, _ *inventory.Inventory) {
		w.Labels = labels.Merge(w.Labels, labels.Set{"topospread/restarted": "true"})
	}}}
}
