package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// A Workload is an object that has pods, in a form that is the same for every kind. It is for reading only.
type Workload struct {
	Pods
	// Typed is the object as its API type. For a custom kind it is a Deployment with the fields that they share.
	Typed runtime.Object
	Meta  metav1.Object
	// KindName is Kind.Name, a custom kind's own, or that of the operator's resource that the workload is made of.
	KindName string
}

// Of reads a typed or unstructured workload. ok is false for any other object.
func Of(obj runtime.Object) (w Workload, ok bool, err error) {
	if isNil(obj) {
		return w, false, errNil
	}
	if meta.IsListType(obj) {
		return w, false, fmt.Errorf("%T is a list; pass its items", obj)
	}
	w.Typed = obj
	var custom *Pods
	var podResources *corev1.ResourceRequirements
	if u, isUnstructured := obj.(*unstructured.Unstructured); isUnstructured {
		kind := Lookup(u.GetAPIVersion(), u.GetKind())
		content := u.Object
		if nestedMap(u, kind.PodSpec()) == nil || kind == Custom && nestedMap(u, kind.PodSpec())["containers"] == nil {
			return w, false, nil
		}
		if kind == Custom {
			pods, _, err := UnstructuredPods(u)
			if err != nil {
				return w, false, err
			}
			spec := nestedMap(u, "spec")
			custom = &pods
			w.KindName = u.GetKind()
			content = map[string]any{
				"metadata": content["metadata"],
				"spec":     map[string]any{"replicas": spec["replicas"], "template": spec["template"]},
			}
		}
		w.Typed = kind.New()
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, w.Typed); err != nil {
			return w, false, err
		}
		if fields := nestedMap(u, kind.PodSpec().Child("resources")); fields != nil {
			podResources = &corev1.ResourceRequirements{}
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, podResources); err != nil {
				return w, false, err
			}
		}
	}
	w.Pods, err = PodsOf(w.Typed)
	if err != nil {
		return w, false, nil //nolint:nilerr // not being a workload is no fault
	}
	SetPodResources(w.Spec, podResources)
	if custom != nil {
		w.Kind, w.Selector = Custom, custom.Selector
		w.IsRollout = w.KindName == RolloutKind
	}
	w.Meta, _ = w.Typed.(metav1.Object)
	if w.Adapted = AdaptedOf(w.Meta); w.Adapted != nil {
		w.KindName = w.Adapted.Kind
	}
	w.KindName = cmp.Or(w.KindName, w.Kind.Name)
	return w, true, nil
}

// Clone returns a copy that may be changed through Typed or Spec.
func (w Workload) Clone() Workload {
	w.Typed = w.Typed.DeepCopyObject()
	w.Meta, _ = w.Typed.(metav1.Object)
	pods, _ := PodsOf(w.Typed) // it had pods before
	w.Labels, w.Annotations, w.Spec = pods.Labels, pods.Annotations, pods.Spec
	return w
}

// HasClaims reports whether the pods have a PersistentVolumeClaim, which may tie them to a place.
func (w Workload) HasClaims() bool {
	if set, isSet := w.Typed.(*appsv1.StatefulSet); isSet && len(set.Spec.VolumeClaimTemplates) > 0 {
		return true
	}
	return slices.ContainsFunc(w.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil })
}

// New returns an empty object of the kind's API type, and a Deployment for [Custom].
func (k *Kind) New() runtime.Object {
	switch k {
	case StatefulSet:
		return &appsv1.StatefulSet{}
	case DaemonSet:
		return &appsv1.DaemonSet{}
	case ReplicaSet:
		return &appsv1.ReplicaSet{}
	case Job:
		return &batchv1.Job{}
	case CronJob:
		return &batchv1.CronJob{}
	case ReplicationController:
		return &corev1.ReplicationController{}
	case PodTemplate:
		return &corev1.PodTemplate{}
	case Pod:
		return &corev1.Pod{}
	}
	return &appsv1.Deployment{}
}

// As returns obj as the API type T if it is one, or is unstructured with that kind.
func As[T any](obj runtime.Object, kind string) (*T, bool) {
	if u, ok := obj.(*unstructured.Unstructured); ok && u != nil && u.GetKind() == kind && u.GetAPIVersion() == "v1" {
		typed := new(T)
		return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, typed) == nil
	}
	typed, ok := any(obj).(*T)
	return typed, ok && typed != nil
}

// Namespace returns the namespace, which is "default" if none is set.
func (w Workload) Namespace() string { return cmp.Or(w.Meta.GetNamespace(), metav1.NamespaceDefault) }

// String returns Kind/name or Kind/namespace/name.
func (w Workload) String() string {
	return ObjectName(w.KindName, w.Meta.GetNamespace(), cmp.Or(w.Meta.GetName(), w.Meta.GetGenerateName()))
}

// ObjectName joins those parts of an object's name that are set.
func ObjectName(kind, namespace, name string) string {
	if kind == "" {
		return ""
	}
	parts := slices.DeleteFunc([]string{kind, namespace, name}, func(part string) bool { return part == "" })
	return strings.Join(parts, "/")
}

// Replicas returns how many pods run at a time, and whether the object says so.
// Where it does not, Kubernetes runs one, or an autoscaler decides.
func (w Workload) Replicas() (n int, stated bool) {
	var replicas, most *int32
	switch o := w.Typed.(type) {
	case *appsv1.Deployment:
		replicas = o.Spec.Replicas
	case *appsv1.StatefulSet:
		replicas = o.Spec.Replicas
	case *appsv1.ReplicaSet:
		replicas = o.Spec.Replicas
	case *corev1.ReplicationController:
		replicas = o.Spec.Replicas
	case *batchv1.Job:
		replicas = cmp.Or(o.Spec.Parallelism, ptr.To(int32(1)))
		most = o.Spec.Completions
	case *batchv1.CronJob:
		replicas = cmp.Or(o.Spec.JobTemplate.Spec.Parallelism, ptr.To(int32(1)))
		most = o.Spec.JobTemplate.Spec.Completions
	case *corev1.Pod:
		return 1, true
	}
	if replicas == nil {
		return 1, false
	}
	return int(min(*replicas, *cmp.Or(most, replicas))), true
}

// RollingUpdate returns the limits of a Deployment's rollout at a number of replicas. ok is false if it does not roll.
func (w Workload) RollingUpdate(replicas int) (surge, unavailable int, ok bool) {
	d, isDeployment := w.Typed.(*appsv1.Deployment)
	if !isDeployment || d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		return 0, 0, false
	}
	limits := cmp.Or(d.Spec.Strategy.RollingUpdate, &appsv1.RollingUpdateDeployment{})
	quarter := ptr.To(intstr.FromString("25%"))
	// A malformed limit, which the API server would refuse, counts as 0.
	surge, _ = intstr.GetScaledValueFromIntOrPercent(cmp.Or(limits.MaxSurge, quarter), replicas, true)
	unavailable, _ = intstr.GetScaledValueFromIntOrPercent(cmp.Or(limits.MaxUnavailable, quarter), replicas, false)
	surge = max(surge, 0)
	unavailable = max(unavailable, 0)
	if surge == 0 && unavailable == 0 { // a percentage may round to that
		unavailable = 1
	}
	return surge, min(unavailable, replicas), true
}

// SchedulerName returns the name of the scheduler profile that places the pods.
func (w Workload) SchedulerName() string {
	return cmp.Or(w.Spec.SchedulerName, corev1.DefaultSchedulerName)
}

// Constraints returns the list as it was written: for a Pod that was read from
// a cluster, without what the API server merged into its selectors.
func (w Workload) Constraints() []corev1.TopologySpreadConstraint {
	if pod, isPod := w.Typed.(*corev1.Pod); isPod && wasAdmitted(pod) {
		return unmerged(pod)
	}
	return w.Spec.TopologySpreadConstraints
}

// wasAdmitted reports whether a pod has a field that shows it to come from a cluster.
func wasAdmitted(pod *corev1.Pod) bool {
	return pod.UID != "" || pod.ResourceVersion != "" || !pod.CreationTimestamp.IsZero() ||
		len(pod.OwnerReferences) > 0 || pod.Status.Phase != ""
}

func unmerged(pod *corev1.Pod) []corev1.TopologySpreadConstraint {
	constraints := slices.Clone(pod.Spec.TopologySpreadConstraints)
	for i, c := range constraints {
		constraints[i] = Unmerged(c, pod.Labels)
	}
	return constraints
}

// Unmerged returns a pod's constraint without the requirements that the API server made of its matchLabelKeys.
func Unmerged(c corev1.TopologySpreadConstraint, podLabels labels.Set) corev1.TopologySpreadConstraint {
	if c.LabelSelector == nil || len(c.MatchLabelKeys) == 0 {
		return c
	}
	isMerged := func(e metav1.LabelSelectorRequirement) bool {
		isEquality := e.Operator == metav1.LabelSelectorOpIn && len(e.Values) == 1
		return isEquality && podLabels.Has(e.Key) && slices.Contains(c.MatchLabelKeys, e.Key)
	}
	c.LabelSelector = c.LabelSelector.DeepCopy()
	c.LabelSelector.MatchExpressions = slices.DeleteFunc(c.LabelSelector.MatchExpressions, isMerged)
	return c
}

// ControllerSelects reports whether the pods' owner gives the scheduler's default constraints a selector.
// The pods of other kinds get the defaults only if a Service selects them.
func (w Workload) ControllerSelects() bool {
	kind := w.Kind
	if owner := metav1.GetControllerOfNoCopy(w.Meta); kind == Pod && owner != nil {
		kind = Lookup(owner.APIVersion, owner.Kind)
	}
	return kind == Deployment || kind == ReplicaSet || kind == StatefulSet || kind == ReplicationController
}

// SelectedBy reports whether a Service selects the pods.
func (w Workload) SelectedBy(service *corev1.Service) bool {
	return len(service.Spec.Selector) > 0 && cmp.Or(service.Namespace, metav1.NamespaceDefault) == w.Namespace() &&
		labels.ValidatedSetSelector(service.Spec.Selector).Matches(labels.Set(w.Labels))
}
