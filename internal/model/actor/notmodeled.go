package actor

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/model/scheduler"
	"github.com/topospread/topospread/internal/text/phrase"
)

// A Gap is something in the input that the model leaves out, and that could change the answer for a workload.
type Gap struct {
	What    string
	Affects Aspect
}

// An Aspect is the part of an answer that a gap could change.
type Aspect uint8

// The aspects.
const (
	// Placement is which nodes may take the pods.
	Placement Aspect = iota
	// Everything puts even the number of replicas in doubt.
	Everything
	// Scores only steer the choice among the nodes that pass the filters, and TieBreaks only that among the best.
	Scores
	TieBreaks
	// Rollouts is how a rollout goes, and Surge whether its extra pods may be created.
	Rollouts
	Surge
	// Handover is whether a new pod can use a volume while an old one has it.
	Handover
	// Deletions is whether a drain takes pods without asking their PodDisruptionBudget.
	Deletions
	// BudgetScope is which of the pods a PodDisruptionBudget selects.
	BudgetScope
	// Switchovers is whether an operator frees a pod that a budget holds.
	Switchovers
	// Replacements is whether all pods come back after they were all deleted.
	Replacements
	// Evictions is whether a drain may take a pod.
	Evictions
	// PassingChecks are all in doubt, since the cluster shows a problem that the model does not have.
	PassingChecks
	// PendingPods could get a node through what is left out.
	PendingPods
	// RunningPods could be taken away at any time by what is left out.
	RunningPods
)

// notModeled is the one list of what is left out. Each function returns what that is for an owner, or "".
var notModeled = []struct {
	affects Aspect
	what    func(w *World, o *owner) string
}{
	{Everything, unknownInput},
	{Everything, unknownCount},
	{Placement, operatorsLabel},
	{Placement, when(hasOtherScheduler, "another scheduler, taken to act as the default one")},
	{Placement, when(needsNamespaceLabels, "the labels of namespaces that are not in the input")},
	{Placement, when(hasRuntimeClass, "a runtime class")},
	{Placement, when(hasResourceClaims, "resource claims")},
	{Placement, when(hasSchedulingGates, "scheduling gates")},
	{Placement, when(hasNodeName, "a fixed nodeName")},
	{Placement, when(countsAllPods, "what the selector {} counts in this version of Kubernetes")},
	{Placement, when(comparesTaints, "the toleration operators Gt and Lt, which Kubernetes refuses without a gate")},
	{Placement, when(breaksLimitRange, "a LimitRange, whose bounds its pods do not keep")},
	{Placement, missingFields},
	{Placement, unseenSharedClaim},
	{Placement, unseenVolumes},
	{Placement, when(hasBoundEphemeralVolume, "an ephemeral volume, whose class chooses or limits its zone")},
	{Placement, quotaAtRest},
	{Placement, unknownDevices},
	{Placement, unseenPolicies},
	{Placement, unknownOfNewNodes},
	{Scores, when(hasTunedProfile, "a scheduler profile's own weights, plugins or scoring strategy")},
	{Scores, unseenPreferences},
	{TieBreaks, when(hasImages, "the scheduler's preference for nodes that already have a pod's image")},
	{Rollouts, when(isPaused, "when its paused rollouts are resumed")},
	{Rollouts, when(isCustom, "a custom controller's strategy, taken to be a Deployment's")},
	{Rollouts, when(recreatesSet,
		"a StatefulSet's strategy Recreate, which is behind a gate and takes all pods at once")},
	{Rollouts, when(isBareWithClaims, "a custom controller's strategy, taken to be a StatefulSet's")},
	{Rollouts, operatorsRollout},
	{Surge, quotaInRollout},
	{Handover, unseenClaimInRollout},
	{Deletions, deletionAtDeadline},
	{BudgetScope, partialBudget},
	{Switchovers, operatorsBudget},
	{Evictions, unexplainedBudgetStatus},
	{PassingChecks, unexplainedClusterState},
	{Replacements, orderOfReplacements},
	{PendingPods, when(mayPreempt, "preemption of pods with a lower priority")},
	{PendingPods, when(hasUnmodeledAutoscaler, "the nodes that its cluster-autoscaler may add; give --autoscaled")},
	{RunningPods, when(hasDescheduler,
		"the descheduler, which may evict pods that run, also where no other node takes them")},
	{RunningPods, seenPolicies},
	{RunningPods, drainDeadline},
	{RunningPods, spotInterruptions},
}

func when(applies func(*World, *owner) bool, what string) func(*World, *owner) string {
	return func(w *World, o *owner) string {
		if applies(w, o) {
			return what
		}
		return ""
	}
}

// prefixed puts a prefix before a list of names. It returns "" for no names.
func prefixed(prefix string, names ...string) string {
	if len(names) == 0 || names[0] == "" {
		return ""
	}
	return prefix + phrase.And(names)
}

// Gaps returns the gaps that affect one of some aspects for the workload at an index, as its pods fare now.
func (w *World) Gaps(index int, aspects ...Aspect) (gaps []Gap) {
	for _, entry := range notModeled {
		isIdle := entry.affects == PendingPods && len(w.states[index].pending) == 0
		if !slices.Contains(aspects, entry.affects) || isIdle {
			continue
		}
		if what := entry.what(w, w.owners[index]); what != "" {
			gaps = append(gaps, Gap{what, entry.affects})
		}
	}
	return gaps
}

func hasOtherScheduler(w *World, o *owner) bool {
	_, hasProfile := w.Profiles[o.SchedulerName()]
	return o.SchedulerName() != corev1.DefaultSchedulerName && !hasProfile
}

func hasTunedProfile(w *World, o *owner) bool { return w.Profiles[o.SchedulerName()].Tuned }

func isCustom(_ *World, o *owner) bool { return o.Kind == workload.Custom }

func recreatesSet(_ *World, o *owner) bool {
	return o.set != nil && o.set.Spec.UpdateStrategy.Type == "Recreate"
}

func hasRuntimeClass(_ *World, o *owner) bool {
	return o.Spec.RuntimeClassName != nil && !o.showsAdmission()
}

// showsAdmission reports whether the owner's pods are known as admission leaves them.
func (o *owner) showsAdmission() bool {
	return o.IsFromCluster() && o.firstLabels != nil || o.Index < 0
}

func hasResourceClaims(_ *World, o *owner) bool { return len(o.Spec.ResourceClaims) > 0 }

func hasSchedulingGates(_ *World, o *owner) bool { return len(o.Spec.SchedulingGates) > 0 }

func hasNodeName(_ *World, o *owner) bool { return o.Spec.NodeName != "" }

func comparesTaints(_ *World, o *owner) bool {
	return !o.IsFromCluster() && slices.ContainsFunc(o.Spec.Tolerations, model.ComparesValues)
}

func breaksLimitRange(w *World, o *owner) bool { return w.Inventory.BreaksLimitRange(o.Deployed) }

func countsAllPods(w *World, o *owner) bool {
	isEmpty := func(c corev1.TopologySpreadConstraint) bool {
		return c.LabelSelector != nil && workload.IsEmpty(c.LabelSelector) && len(c.MatchLabelKeys) == 0
	}
	return w.Features.EmptySelectorCountsAll && slices.ContainsFunc(o.Constraints(), isEmpty)
}

// missingFields names a field of the constraints that the cluster's version lacks. A workload that was read from a
// cluster has none, since that cluster has kept its fields.
func missingFields(w *World, o *owner) string {
	version := cmp.Or(w.Features.Version, validation.Newest)
	if faults := version.Lacks(o.Constraints()); len(faults) > 0 && !o.IsFromCluster() {
		field := workload.ConstraintsField + string(faults[0].Path)
		return "the field " + field + ", which Kubernetes " + version.String() + " drops or refuses"
	}
	return ""
}

// unseenSharedClaim names a claim that several replicas share and the input lacks. Its volume is as likely to reach
// every zone as only one.
func unseenSharedClaim(_ *World, o *owner) string {
	if _, most := o.Counts(); most < 2 {
		return ""
	}
	return unseenClaim(o)
}

// unseenClaimInRollout names a claim that the input lacks, and that a single replica shares with its successor.
// If it is ReadWriteOnce, as most are, a rollout that keeps the old pod until the new one is ready can stall.
func unseenClaimInRollout(_ *World, o *owner) string {
	_, most := o.Counts()
	if _, unavailable, rolls := o.RollingUpdate(most); most != 1 || !rolls || unavailable > 0 {
		return ""
	}
	return unseenClaim(o)
}

func unseenClaim(o *owner) string {
	if names := o.unseenClaims(); len(names) > 0 {
		return "the claim " + names[0] + ", which is not in the input"
	}
	return ""
}

func (o *owner) unseenClaims() (names []string) {
	for _, claim := range o.template(0, 0).Claims(0) {
		if claim.IsOnlyNamed && claim.IsAssumed {
			names = append(names, claim.Name)
		}
	}
	return names
}

// UnseenClaims returns the namespace of the workload at an index, with the names of its PersistentVolumeClaims that the
// input lacks, if a verdict can depend on those.
func (w *World) UnseenClaims(index int) (namespace string, names []string) {
	o := w.owners[index]
	if unseenSharedClaim(w, o)+unseenClaimInRollout(w, o) == "" {
		return "", nil
	}
	return o.Namespace(), o.unseenClaims()
}

// unseenVolumes names a claim whose volume is made beforehand, wherever its maker chose.
func unseenVolumes(_ *World, o *owner) string {
	for _, claim := range o.template(0, 0).Claims(0) {
		if claim.IsOfUnseenVolumes {
			return "the PersistentVolume for the claim " + claim.Name + ", which is not in the input"
		}
	}
	return ""
}

func hasBoundEphemeralVolume(w *World, o *owner) bool {
	return slices.ContainsFunc(o.Spec.Volumes, func(v corev1.Volume) bool {
		return v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil &&
			!w.Inventory.Storage.FollowsPod(&v.Ephemeral.VolumeClaimTemplate.Spec)
	})
}

func hasDescheduler(w *World, o *owner) bool {
	return w.Inventory.Census.HasDescheduler && o.Kind != workload.DaemonSet
}

func hasUnmodeledAutoscaler(w *World, _ *owner) bool {
	return w.Inventory.Census.HasClusterAutoscaler && !w.Pools.CopiesNodes()
}

func hasImages(w *World, _ *owner) bool {
	return slices.ContainsFunc(w.State.Nodes.InZoneOrder(), func(node int) bool {
		return len(w.State.Nodes.At(node).Status.Images) > 0
	})
}

func isPaused(_ *World, o *owner) bool {
	deployment, isDeployment := o.Typed.(*appsv1.Deployment)
	return isDeployment && deployment.Spec.Paused
}

func needsNamespaceLabels(w *World, o *owner) bool {
	for _, term := range w.Template(o.index).Terms {
		for _, requirement := range workload.Requirements(term.NamespaceSelector) {
			_, isKnown := w.Inventory.NamespaceLabels(o.Namespace())
			if !isKnown && requirement.Key != corev1.LabelMetadataName {
				return true
			}
		}
	}
	return false
}

func quotaAtRest(w *World, o *owner) string {
	return prefixed("whether its pods are admitted by the ResourceQuota ", w.Inventory.QuotaAgainst(o.Deployed, 0))
}

func quotaInRollout(w *World, o *owner) string {
	_, most := o.Counts()
	surge, _, _ := o.RollingUpdate(most)
	if quotaAtRest(w, o) != "" {
		return ""
	}
	const what = "whether the extra pods of a rollout are admitted by the ResourceQuota "
	return prefixed(what, w.Inventory.QuotaAgainst(o.Deployed, surge))
}

// devicesOf returns the extended resources of some pods that DeviceClasses supply.
func (m *shared) devicesOf(t *model.Template) (devices []corev1.ResourceName) {
	if !m.Features.DevicesAreResources {
		return nil
	}
	for name := range model.UsageOf(t.Spec).Others {
		if slices.Contains(m.Inventory.Devices, name) ||
			strings.HasPrefix(string(name), "deviceclass.resource.kubernetes.io/") {
			devices = append(devices, name)
		}
	}
	slices.Sort(devices)
	return devices
}

func unknownDevices(w *World, o *owner) string {
	if devices := w.devicesOf(o.template(0, 0)); len(devices) > 0 {
		return "which nodes have free devices for " + phrase.And(devices)
	}
	return ""
}

// UnseenPolicies returns the policies whose effect on the pods of the workload at an index is not known.
func (w *World) UnseenPolicies(index int) (binding, preferring []inventory.Policy) {
	if o := w.owners[index]; !o.showsAdmission() {
		return w.Inventory.PoliciesOn(o.Deployed)
	}
	return nil, nil
}

func unseenPolicies(w *World, o *owner) string {
	binding, _ := w.UnseenPolicies(o.index)
	return prefixed("what is done to its pods by the ", namesOfPolicies(binding)...)
}

func unseenPreferences(w *World, o *owner) string {
	_, preferring := w.UnseenPolicies(o.index)
	return prefixed("the preferences that its pods get from the ", namesOfPolicies(preferring)...)
}

func seenPolicies(w *World, o *owner) string {
	if !o.showsAdmission() {
		return ""
	}
	names := namesOfPolicies(slices.Concat(w.Inventory.PoliciesOn(o.Deployed)))
	return prefixed("whether new pods are made like the running ones by the ", names...)
}

func namesOfPolicies(policies []inventory.Policy) (names []string) {
	for _, p := range policies {
		names = append(names, p.String())
	}
	return names
}

func mayPreempt(w *World, o *owner) bool {
	curable := []scheduler.Refusal{
		scheduler.Full, scheduler.PortTaken, scheduler.Skewed,
		scheduler.AntiAffinityUnmet, scheduler.ExistingAntiAffinity, scheduler.ClaimInUse,
	}
	_, refusals := w.Refusals(o.index)
	isCurable := slices.ContainsFunc(refusals, func(r scheduler.Refusal) bool { return slices.Contains(curable, r) })
	victims := w.Workloads
	if w.Occupied != nil {
		victims = w.Inventory.Census.OnePerPriority
	}
	return isCurable && slices.ContainsFunc(victims, func(victim *inventory.Deployed) bool {
		return w.Inventory.MayPreempt(o.Deployed, victim)
	})
}

// Preemption names what [World.MayBePreempted] is about.
const Preemption = "preemption by pods with a higher priority, where nodes are full"

// MayBePreempted reports whether another workload's pods may take the place of those of the workload at an index.
func (w *World) MayBePreempted(index int) bool {
	return slices.ContainsFunc(w.Inventory.Census.OnePerPriority, func(other *inventory.Deployed) bool {
		return w.Inventory.MayPreempt(other, w.Workloads[index])
	})
}

// ZonalAssumption says what [World.AssumesZonal] stands for.
const ZonalAssumption = "a claim gets a volume in the zone of its first pod, " +
	"where the input does not show how far its class's volumes reach"

// AssumesZonal reports whether the workload at an index has such a claim.
func (w *World) AssumesZonal(index int) bool {
	return slices.ContainsFunc(w.Template(index).Claims(0), func(claim *model.Claim) bool { return claim.IsAssumed })
}

// unknownInput names what a workload, its autoscaler or its budget was rendered without.
func unknownInput(w *World, o *owner) string {
	var names []string
	for _, u := range w.Inventory.Unknowns(o.Deployed) {
		names = append(names, u.What)
	}
	return strings.Join(names, " and ")
}
