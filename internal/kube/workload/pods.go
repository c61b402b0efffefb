package workload

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
)

// Pods is what a workload says about its pods. It points into the object.
type Pods struct {
	Kind *Kind
	// Selector is the workload's own selector, if it has one.
	Selector *metav1.LabelSelector
	Labels   map[string]string
	Spec     *corev1.PodSpec
	// Annotations are those of the pods.
	Annotations map[string]string
	// PodName is set if the labels are those of a single pod.
	PodName string
	// IsAdmittedPod says that the object is a Pod that was read from a cluster.
	IsAdmittedPod bool
	// HasManualSelector says that a Job's selector is its author's, and not the API server's.
	HasManualSelector bool
	// IsRollout says that an Argo Rollout makes the pods.
	IsRollout bool
	// Adapted is set if an operator makes the pods, as an adapter says.
	Adapted *Adapted
}

// RolloutKind is the kind of an Argo Rollout, and RolloutHashLabel is to it what pod-template-hash is to a Deployment.
const (
	RolloutKind      = "Rollout"
	RolloutHashLabel = "rollouts-pod-template-hash"
)

// RevisionKey returns the label that tells new pods from the old ones that run beside them during a rollout, or "".
func (p Pods) RevisionKey() string {
	switch {
	case p.IsRollout:
		return RolloutHashLabel
	case p.Kind == Deployment:
		return appsv1.DefaultDeploymentUniqueLabelKey
	}
	return ""
}

// SelectsOnlyOwn reports whether a selector demands all that the workload's own does,
// so that it counts no other workload's pods.
func (p Pods) SelectsOnlyOwn(selector *metav1.LabelSelector, matchLabelKeys []string) bool {
	var demanded []string
	for _, requirement := range Merged(selector, matchLabelKeys, p.Labels) {
		demanded = append(demanded, Describe(requirement))
	}
	return !slices.ContainsFunc(Requirements(p.OwnSelector()), func(own metav1.LabelSelectorRequirement) bool {
		return !slices.Contains(demanded, Describe(own))
	})
}

var errNil = errors.New("the object is nil")

func isNil(obj runtime.Object) bool {
	v := reflect.ValueOf(obj)
	return obj == nil || v.Kind() == reflect.Pointer && v.IsNil()
}

// PodsOf finds the pods of a typed object of a built-in kind.
func PodsOf(obj runtime.Object) (Pods, error) {
	if isNil(obj) {
		return Pods{}, errNil
	}
	of := func(kind *Kind, selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) (Pods, error) {
		return Pods{
			Kind: kind, Selector: selector, Labels: template.Labels, Annotations: template.Annotations,
			Spec: &template.Spec,
		}, nil
	}
	switch o := obj.(type) {
	case *appsv1.Deployment:
		return of(Deployment, o.Spec.Selector, &o.Spec.Template)
	case *appsv1.StatefulSet:
		return of(StatefulSet, o.Spec.Selector, &o.Spec.Template)
	case *appsv1.DaemonSet:
		return of(DaemonSet, o.Spec.Selector, &o.Spec.Template)
	case *appsv1.ReplicaSet:
		return of(ReplicaSet, o.Spec.Selector, &o.Spec.Template)
	case *batchv1.Job:
		pods, err := of(Job, o.Spec.Selector, &o.Spec.Template)
		pods.HasManualSelector = ptr.Deref(o.Spec.ManualSelector, false)
		return pods, err
	case *batchv1.CronJob:
		return of(CronJob, o.Spec.JobTemplate.Spec.Selector, &o.Spec.JobTemplate.Spec.Template)
	case *corev1.ReplicationController:
		if o.Spec.Template == nil {
			return Pods{}, errors.New("the ReplicationController has no spec.template")
		}
		return of(ReplicationController, &metav1.LabelSelector{MatchLabels: o.Spec.Selector}, o.Spec.Template)
	case *corev1.PodTemplate:
		return of(PodTemplate, nil, &o.Template)
	case *corev1.Pod:
		return Pods{
			Kind: Pod, Labels: o.Labels, Annotations: o.Annotations, Spec: &o.Spec,
			PodName: o.Name, IsAdmittedPod: wasAdmitted(o),
		}, nil
	}
	return Pods{}, fmt.Errorf("%T is not a built-in kind with a pod spec; "+
		"pass a custom kind as *unstructured.Unstructured", obj)
}

// PodsHave reports whether the pods carry a label, from their template or their controller.
func (p Pods) PodsHave(key string) bool {
	_, labelled := p.Labels[key]
	return labelled || p.ControllerAdds(key)
}

// ControllerAdds reports whether the controller gives the pods a label.
func (p Pods) ControllerAdds(key string) bool {
	return slices.Contains(p.Kind.SharedLabels, key) || slices.Contains(p.Kind.PerPodLabels, key) ||
		p.IsRollout && key == RolloutHashLabel || p.Adapted != nil && slices.Contains(p.Adapted.OtherLabels, key)
}

// IsEmpty reports whether a selector is absent or has no requirements.
func IsEmpty(s *metav1.LabelSelector) bool {
	return s == nil || len(s.MatchLabels)+len(s.MatchExpressions) == 0
}

// KeepAdmitted returns constraints with, in place of each, the entry of present that the API server has made of it.
// A Pod's list cannot change, so applying the same list again must leave it as it is.
func (p Pods) KeepAdmitted(constraints, present []corev1.TopologySpreadConstraint) []corev1.TopologySpreadConstraint {
	if !p.IsAdmittedPod {
		return constraints
	}
	constraints = slices.Clone(constraints)
	for _, entry := range present {
		written := Unmerged(entry, p.Labels)
		for i := range constraints {
			if equality.Semantic.DeepEqual(constraints[i], written) {
				constraints[i] = entry
			}
		}
	}
	return constraints
}
