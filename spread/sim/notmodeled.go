package sim

import (
	"cmp"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/phrase"
	"github.com/topospread/topospread/internal/workload"
)

// notModeled names what bears on placement in the input and is left out.
func (s *scenario) notModeled() []string {
	holders := map[string][]string{}
	removesPods := slices.ContainsFunc(s.steps, func(step Step) bool { return step.verb == drain || step.verb == outage })
	for _, w := range s.workloads {
		features := featuresOf(w.Spec)
		set, isStatefulSet := w.Typed.(*appsv1.StatefulSet)
		features["a paused or suspended controller, taken to be active"] = isHeld(w)
		features["ordinals that do not start at 0"] = isStatefulSet && set.Spec.Ordinals != nil && set.Spec.Ordinals.Start != 0
		_, hasProfile := s.Defaults[w.SchedulerName()]
		maps.Copy(features, map[string]bool{
			volumes: features[volumes] || isStatefulSet && len(set.Spec.VolumeClaimTemplates) > 0,
			"a custom controller, taken to act as a Deployment's": w.Kind == workload.Custom,
			"another scheduler, taken to act as the default one":  w.SchedulerName() != corev1.DefaultSchedulerName && !hasProfile,
			"the wait until a StatefulSet's pod on an unreachable node is deleted by force": isStatefulSet &&
				slices.ContainsFunc(s.steps, func(step Step) bool { return step.verb == outage }),
		})
		for feature, present := range features {
			if present {
				holders[feature] = append(holders[feature], w.String())
			}
		}
	}
	for _, set := range s.running {
		if features := featuresOf(&set.first.Spec); features[podAffinity] || features[preferredRepulsion] {
			holders["the pull of running pods' affinity on new ones"] = append(holders["the pull of running pods' affinity on new ones"], set.first.Name)
		}
	}
	notes := []string{}
	for feature, names := range holders {
		notes = append(notes, feature+": "+phrase.Some(names, 3))
	}
	for note, present := range map[string]bool{
		"the replacement of other workloads' evicted pods": removesPods && len(s.running) > 0,
		"disruption budgets, which can hold up a drain":    removesPods && s.otherKinds["PodDisruptionBudget"],
		"autoscalers; use a scale step":                    s.otherKinds["HorizontalPodAutoscaler"] || s.otherKinds["ScaledObject"],
		"quotas and limit ranges":                          s.otherKinds["ResourceQuota"] || s.otherKinds["LimitRange"],
		"the size of nodes that state none, taken as 32 CPUs and 128 GiB: " + phrase.Some(s.unsized, 3): len(s.unsized) > 0,
		"the scheduler's preference for nodes that already have a pod's image":                          slices.ContainsFunc(s.Nodes, func(n corev1.Node) bool { return len(n.Status.Images) > 0 }),
	} {
		if present {
			notes = append(notes, note)
		}
	}
	slices.Sort(notes)
	return notes
}

func isHeld(w workload.Workload) bool {
	switch o := w.Typed.(type) {
	case *appsv1.Deployment:
		return o.Spec.Paused
	case *batchv1.Job:
		return o.Spec.Suspend != nil && *o.Spec.Suspend
	case *batchv1.CronJob:
		return o.Spec.Suspend != nil && *o.Spec.Suspend
	}
	return false
}

const (
	volumes            = "volumes, which can tie a pod to a zone or node"
	podAffinity        = "pod affinity"
	preferredRepulsion = "preferred pod anti-affinity"
)

func featuresOf(spec *corev1.PodSpec) map[string]bool {
	affinity := cmp.Or(spec.Affinity, &corev1.Affinity{})
	repulsion := cmp.Or(affinity.PodAntiAffinity, &corev1.PodAntiAffinity{})
	return map[string]bool{
		volumes:            slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil || v.Ephemeral != nil }),
		podAffinity:        affinity.PodAffinity != nil,
		preferredRepulsion: len(repulsion.PreferredDuringSchedulingIgnoredDuringExecution) > 0,
		"the labels of namespaces": slices.ContainsFunc(repulsion.RequiredDuringSchedulingIgnoredDuringExecution,
			func(term corev1.PodAffinityTerm) bool { return !workload.IsEmpty(term.NamespaceSelector) }),
		"host ports": slices.ContainsFunc(slices.Concat(spec.Containers, spec.InitContainers), func(c corev1.Container) bool {
			return slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return p.HostPort != 0 || spec.HostNetwork })
		}),
		"priority and preemption": spec.PriorityClassName != "",
		"a runtime class":         spec.RuntimeClassName != nil,
		"resource claims":         len(spec.ResourceClaims) > 0,
		"scheduling gates":        len(spec.SchedulingGates) > 0,
		"a fixed nodeName":        spec.NodeName != "",
	}
}
