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

// A ChangeKind says what a [Change] does.
type ChangeKind string

// The kinds of change.
const (
	MoreReplicas          ChangeKind = "more-replicas"
	UnstatedReplicas      ChangeKind = "unstated-replicas"
	RollingUpdate         ChangeKind = "rolling-update"
	Recreate              ChangeKind = "recreate"
	EvictUnready          ChangeKind = "evict-unready"
	AddBudget             ChangeKind = "add-budget"
	NarrowBudget          ChangeKind = "narrow-budget"
	OneAtATimeBudget      ChangeKind = "one-at-a-time-budget"
	FewerTolerations      ChangeKind = "fewer-tolerations"
	LateBinding           ChangeKind = "late-binding"
	NarrowAntiAffinity    ChangeKind = "narrow-anti-affinity"
	PreferredAntiAffinity ChangeKind = "preferred-anti-affinity"
	AnyZone               ChangeKind = "any-zone"
	DefaultScheduler      ChangeKind = "default-scheduler"
	Restart               ChangeKind = "restart"
)

func moreReplicas(opt *optimizer, member int) (changes []Change) {
	const mostAdded = 4
	w := opt.current[member]
	hasStuckSingleReplica := opt.fails(member, check.Drains) && w.Replicas == 1
	failsInSwitchovers := slices.ContainsFunc(opt.now[member].Outcomes, func(o check.Result) bool {
		return o.Failure != nil && o.Failure.IsOfSwitchover
	})
	mayHelp := opt.fails(member, check.SurvivesNode, check.SurvivesZone) || hasStuckSingleReplica || failsInSwitchovers
	if !mayHelp || opt.isOnExclusiveClaim(member) || w.HasUnreadyPods() || w.IsPaused {
		return nil
	}
	fewest, says := w.Replicas, "if the application allows it, set replicas: %d"
	if w.Most > 0 {
		fewest, says = w.Least, "if the application allows it, set the autoscaler's minReplicas: %d"
		if _, isStated := w.Workload.Replicas(); isStated && !w.IsFromCluster() {
			says += " and remove the workload's own replicas"
		}
	}
	for replicas := fewest + 1; replicas <= fewest+mostAdded && (w.Most == 0 || replicas <= w.Most); replicas++ {
		apply := func(w *inventory.Deployed, _ *inventory.Inventory) {
			w.Replicas = max(w.Replicas, replicas)
			if w.Most > 0 {
				w.Least = replicas
				removeReplicas(w)
			}
		}
		changes = append(changes, Change{MoreReplicas, replicas, fmt.Sprintf(says, replicas), apply})
	}
	if w.Adapted != nil && w.Adapted.Switchover != nil {
		// A count of which switchovers can take every pod is the last resort.
		keeps := w.Adapted.Switchover.Keeps
		slices.SortStableFunc(changes, func(a, b Change) int { return keeps(b.Amount) - keeps(a.Amount) })
	}
	return changes
}

// unstatedReplicas is for a manifest whose count takes the place of the autoscaler's at each apply.
func unstatedReplicas(opt *optimizer, member int) []Change {
	if _, isOutOfBounds := opt.current[member].AppliedReplicas(); !isOutOfBounds {
		return nil
	}
	apply := func(w *inventory.Deployed, _ *inventory.Inventory) { removeReplicas(w) }
	const says = "remove replicas, and leave the count to the autoscaler"
	return []Change{{Kind: UnstatedReplicas, Words: says, apply: apply}}
}

func removeReplicas(w *inventory.Deployed) {
	switch typed := w.Typed.(type) {
	case *appsv1.Deployment:
		typed.Spec.Replicas = nil
	case *appsv1.StatefulSet:
		typed.Spec.Replicas = nil
	}
}

// isOnExclusiveClaim reports whether a member that fails a check has a claim which only one node can use.
func (opt *optimizer) isOnExclusiveClaim(member int) bool {
	return slices.ContainsFunc(opt.now[member].Outcomes, func(o check.Result) bool {
		return o.Failure != nil && o.Failure.HasExclusiveClaim
	})
}

// recreate is for a rollout whose new pod waits for the claim that the old one holds.
func recreate(opt *optimizer, member int) []Change {
	isStalled := opt.current[member].Kind == workload.Deployment && opt.fails(member, check.RollsOut)
	if !isStalled || !opt.isOnExclusiveClaim(member) {
		return nil
	}
	const says = "set the strategy Recreate, so that the old pod lets go of the ReadWriteOnce claim first"
	apply := func(w *inventory.Deployed, _ *inventory.Inventory) {
		strategy := appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
		w.Typed.(*appsv1.Deployment).Spec.Strategy = strategy
	}
	return []Change{{Kind: Recreate, Words: says, apply: apply}}
}

func noSurge(opt *optimizer, member int) []Change {
	mayHelp := opt.fails(member, check.RollsOut, check.SurvivesNode, check.SurvivesZone)
	if opt.current[member].Kind != workload.Deployment || !mayHelp || opt.isOnExclusiveClaim(member) {
		return nil
	}
	return []Change{rollingUpdate(0, 1)}
}

// oneAtATime leaves Recreate alone: the model cannot know whether two revisions may run side by side.
func oneAtATime(opt *optimizer, member int) []Change {
	d, isDeployment := opt.current[member].Typed.(*appsv1.Deployment)
	if !isDeployment || d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType ||
		!opt.fails(member, check.SurvivesRollout) {
		return nil
	}
	return []Change{rollingUpdate(0, 1), rollingUpdate(1, 0)}
}

func rollingUpdate(surge, unavailable int32) Change {
	says := fmt.Sprintf("set maxSurge: %d and maxUnavailable: %d", surge, unavailable)
	apply := func(w *inventory.Deployed, _ *inventory.Inventory) {
		limits := &appsv1.RollingUpdateDeployment{
			MaxSurge:       ptr.To(intstr.FromInt32(surge)),
			MaxUnavailable: ptr.To(intstr.FromInt32(unavailable)),
		}
		w.Typed.(*appsv1.Deployment).Spec.Strategy = appsv1.DeploymentStrategy{RollingUpdate: limits}
	}
	return Change{Kind: RollingUpdate, Amount: int(surge), Words: says, apply: apply}
}

func fewerTolerations(opt *optimizer, member int) []Change {
	coversCordonOrOutage := func(t corev1.Toleration) bool {
		staysWhenUnreachable := t.Key == corev1.TaintNodeUnreachable && t.TolerationSeconds == nil
		return t.Key == "" || t.Key == corev1.TaintNodeUnschedulable || staysWhenUnreachable
	}
	if !slices.ContainsFunc(opt.current[member].Spec.Tolerations, coversCordonOrOutage) {
		return nil
	}
	const says = "remove the tolerations that cover cordoned or unreachable nodes"
	apply := func(w *inventory.Deployed, _ *inventory.Inventory) {
		w.Spec.Tolerations = slices.DeleteFunc(w.Spec.Tolerations, coversCordonOrOutage)
	}
	return []Change{{Kind: FewerTolerations, Words: says, apply: apply}}
}

func lateBinding(opt *optimizer, member int) []Change {
	if !opt.current[member].HasClaims() {
		return nil
	}
	const says = "use a StorageClass with volumeBindingMode: WaitForFirstConsumer"
	apply := func(_ *inventory.Deployed, inv *inventory.Inventory) {
		inv.Storage = inv.Storage.WithLateBinding()
	}
	return []Change{{Kind: LateBinding, Words: says, apply: apply}}
}

func narrowerAntiAffinity(opt *optimizer, member int) []Change {
	w := opt.current[member]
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
	apply := func(w *inventory.Deployed, _ *inventory.Inventory) {
		terms := w.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		for i, term := range terms {
			if isTooWide(term) {
				terms[i].LabelSelector = w.SelectorFor(term.MatchLabelKeys)
			}
		}
	}
	return []Change{{Kind: NarrowAntiAffinity, Words: says, apply: apply}}
}

func preferredAntiAffinity(opt *optimizer, member int) []Change {
	if !hasRequiredAntiAffinity(opt.current[member].Spec) {
		return nil
	}
	const says = "make the required pod anti-affinity preferred, with weight: 100"
	apply := func(w *inventory.Deployed, _ *inventory.Inventory) {
		anti := w.Spec.Affinity.PodAntiAffinity
		preferred := &anti.PreferredDuringSchedulingIgnoredDuringExecution
		for _, term := range anti.RequiredDuringSchedulingIgnoredDuringExecution {
			*preferred = append(*preferred, corev1.WeightedPodAffinityTerm{Weight: 100, PodAffinityTerm: term})
		}
		anti.RequiredDuringSchedulingIgnoredDuringExecution = nil
	}
	return []Change{{Kind: PreferredAntiAffinity, Words: says, apply: apply}}
}

func anyZone(opt *optimizer, member int) []Change {
	if _, isPinned := opt.current[member].Spec.NodeSelector[opt.DomainKey]; !isPinned {
		return nil
	}
	says := "remove " + opt.DomainKey + " from the nodeSelector"
	apply := func(w *inventory.Deployed, _ *inventory.Inventory) {
		delete(w.Spec.NodeSelector, opt.DomainKey)
	}
	return []Change{{Kind: AnyZone, Words: says, apply: apply}}
}

func defaultScheduler(opt *optimizer, member int) []Change {
	if opt.current[member].SchedulerName() == corev1.DefaultSchedulerName {
		return nil
	}
	const says = "remove schedulerName"
	apply := func(w *inventory.Deployed, _ *inventory.Inventory) {
		w.Spec.SchedulerName = ""
	}
	return []Change{{Kind: DefaultScheduler, Words: says, apply: apply}}
}

// restart is for pods that run where their constraints would no longer put them.
func restart(opt *optimizer, member int) []Change {
	if len(opt.current[member].Running) == 0 || !actor.Rolls(opt.current[member].Kind) {
		return nil
	}
	const says = "replace the pods with kubectl rollout restart"
	apply := func(w *inventory.Deployed, _ *inventory.Inventory) {
		w.Labels = labels.Merge(w.Labels, labels.Set{"topospread/restarted": "true"})
	}
	return []Change{{Kind: Restart, Words: says, apply: apply}}
}
