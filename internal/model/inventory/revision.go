package inventory

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
)

// IsFromCluster reports whether the workload is as a cluster has it, rather than as someone has written it.
func (w *Deployed) IsFromCluster() bool { return w.Index < 0 || w.Meta.GetUID() != "" }

func ofRevision(sets []*PodSet, revision string) []*PodSet {
	return slices.DeleteFunc(slices.Clone(sets), func(set *PodSet) bool { return set.Revision() != revision })
}

// currentSets returns the running pods that were made from the workload's template. Pods can be changed in place,
// and a rollout follows only from templates, so the others with the same hash are among them.
func (w *Deployed) currentSets() []*PodSet {
	candidates := slices.DeleteFunc(slices.Clone(w.Running), func(set *PodSet) bool { return set.differs(w.Workload) })
	switch typed := w.Typed.(type) {
	case *appsv1.StatefulSet:
		if revision := typed.Status.UpdateRevision; revision != "" {
			return ofRevision(w.Running, revision)
		}
	case *appsv1.Deployment:
		if typed.Status.Replicas > 0 && typed.Status.UpdatedReplicas == 0 {
			return nil
		}
	}
	if len(candidates) == 0 && w.IsFromCluster() {
		candidates = w.Running
	}
	if len(candidates) == 0 || Newest(candidates).Revision() == "" {
		return candidates
	}
	return ofRevision(w.Running, Newest(candidates).Revision())
}

// IsOutdated reports whether some of its running pods were made from another template.
func (w *Deployed) IsOutdated(set *PodSet) bool {
	isAsRead := w.Spec == w.asRead.Spec ||
		equality.Semantic.DeepEqual(w.Spec, w.asRead.Spec) && maps.Equal(w.Labels, w.asRead.Labels)
	if isAsRead {
		return !set.isCurrent
	}
	return set.differs(w.Workload)
}

// differs looks at what admission leaves alone, or only adds to, and what cannot be resized.
// An adapter does not know the images.
func (s *PodSet) differs(w workload.Workload) bool {
	if len(s.Spec.Containers) == 0 {
		return false // too little is known of them
	}
	for _, wanted := range w.Spec.Containers {
		i := slices.IndexFunc(s.Spec.Containers, named(wanted.Name))
		if i < 0 || s.Spec.Containers[i].Image != wanted.Image && !s.wasChanged && w.Adapted == nil {
			return true
		}
	}
	wantedLabels := maps.Clone(w.Labels)
	maps.DeleteFunc(wantedLabels, func(key, _ string) bool { return isOfNode(key) })
	wantedAffinity := ptr.Deref(w.Spec.Affinity, corev1.Affinity{})
	runningAffinity := ptr.Deref(s.Spec.Affinity, corev1.Affinity{})
	return !equality.Semantic.DeepDerivative(wantedLabels, s.Labels) ||
		!equality.Semantic.DeepDerivative(w.Spec.NodeSelector, s.Spec.NodeSelector) ||
		!equality.Semantic.DeepEqual(wantedAffinity, runningAffinity) && w.Kind != workload.DaemonSet ||
		!equality.Semantic.DeepEqual(w.Constraints(), s.Spec.TopologySpreadConstraints)
}

func named(name string) func(corev1.Container) bool {
	return func(c corev1.Container) bool { return c.Name == name }
}

// learnFromPods gives the workload what admission has added to its running pods, since new ones will get it too.
func (w *Deployed) learnFromPods() {
	current := w.currentSets()
	for _, set := range current {
		set.isCurrent = true
	}
	if w.Index >= 0 && len(current) > 0 {
		admitted := Newest(current).Spec
		w.Workload = w.Clone()
		w.Spec.InitContainers = withInjected(w.Spec.InitContainers, admitted.InitContainers)
		w.Spec.Containers = withInjected(w.Spec.Containers, admitted.Containers)
		w.Spec.Overhead = admitted.Overhead
		if w.IsFromCluster() && w.Kind != workload.DaemonSet && len(admitted.Containers) > 0 {
			w.Spec.NodeSelector, w.Spec.Affinity = admitted.NodeSelector, admitted.Affinity
			w.Spec.Tolerations, w.Spec.SchedulerName = admitted.Tolerations, admitted.SchedulerName
			w.Spec.TopologySpreadConstraints = admitted.TopologySpreadConstraints
		}
	}
	w.addedLabels = commonLabels(w.Running)
	maps.DeleteFunc(w.addedLabels, func(key, _ string) bool {
		_, isWritten := w.Labels[key]
		return isWritten || len(current) == 0 || slices.Contains(model.RevisionLabels(w.Kind), key)
	})
	w.asRead = w.Workload
}

// withInjected adds the containers and the requests that only the admitted ones have.
func withInjected(written, admitted []corev1.Container) []corev1.Container {
	for _, c := range admitted {
		i := slices.IndexFunc(written, named(c.Name))
		if i < 0 {
			written = append(written, c)
			continue
		}
		own, requests := &written[i].Resources, corev1.ResourceList{}
		maps.Copy(requests, c.Resources.Requests)
		maps.Copy(requests, own.Limits)
		maps.Copy(requests, own.Requests)
		own.Requests = requests
	}
	return written
}

// PodLabels returns those that all its pods have, whatever their revision.
func (w *Deployed) PodLabels() map[string]string {
	all := labels.Merge(w.addedLabels, w.Labels)
	for _, key := range workload.JobNameLabels {
		if w.Kind == workload.Job && all[key] == "" {
			all[key] = w.Meta.GetName()
		}
	}
	return all
}

// OwnLabels returns those of some of its running pods that not all have, and that a selector of the input looks at.
func (inv *Inventory) OwnLabels(w *Deployed, set *PodSet) map[string]string {
	var own map[string]string
	for key, value := range set.Labels {
		isShared := w.Labels[key] == value || w.addedLabels[key] == value || w.ControllerAdds(key)
		if !isShared && inv.Census.selectorKeys[key] {
			own = labels.Merge(own, labels.Set{key: value})
		}
	}
	return own
}
