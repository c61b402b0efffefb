package workload

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Pods is what a workload says about its pods. It points into the object.
type Pods struct {
	Kind *Kind
	// Selector is the workload's own selector, if it has one.
	Selector *metav1.LabelSelector
	Labels   map[string]string
	Spec     *corev1.PodSpec
	// IsRollout says that an Argo Rollout makes the pods.
	IsRollout bool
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

var perPodLabels = slices.Concat(StatefulSet.PerPodLabels, Job.PerPodLabels)

// PodsOf finds the pods of a typed object of a built-in kind.
func PodsOf(obj runtime.Object) (Pods, error) {
	if isNil(obj) {
		return Pods{}, errNil
	}
	of := func(kind *Kind, selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) (Pods, error) {
		return Pods{Kind: kind, Selector: selector, Labels: template.Labels, Spec: &template.Spec}, nil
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
		return of(Job, o.Spec.Selector, &o.Spec.Template)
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
		return Pods{Kind: Pod, Labels: o.Labels, Spec: &o.Spec}, nil
	}
	return Pods{}, fmt.Errorf("%T is not a built-in kind with a pod spec; "+
		"pass a custom kind as *unstructured.Unstructured", obj)
}

// OwnSelector selects the workload's pods: by its selector, else by the
// labels that they share. It is nil when there are neither.
func (p Pods) OwnSelector() *metav1.LabelSelector {
	if !IsEmpty(p.Selector) {
		return p.Selector
	}
	if shared := SharedLabels(p.Labels); len(shared) > 0 {
		return &metav1.LabelSelector{MatchLabels: shared}
	}
	return nil
}

// SelectorFor is [Pods.OwnSelector] for a constraint with matchLabelKeys. It leaves out those keys, since
// Kubernetes adds the pod's own values for them and refuses a pod whose selector has them already.
func (p Pods) SelectorFor(matchLabelKeys []string) *metav1.LabelSelector {
	selector := p.OwnSelector().DeepCopy()
	if selector == nil {
		return nil
	}
	for _, key := range matchLabelKeys {
		delete(selector.MatchLabels, key)
		if !p.PodsHave(key) {
			continue // nothing would take the place of an expression on it
		}
		selector.MatchExpressions = slices.DeleteFunc(selector.MatchExpressions,
			func(e metav1.LabelSelectorRequirement) bool { return e.Key == key })
	}
	return selector
}

// SharedLabels returns a copy of a pod's labels without those that are its alone.
func SharedLabels(labels map[string]string) map[string]string {
	shared := maps.Clone(labels)
	maps.DeleteFunc(shared, func(key, _ string) bool { return slices.Contains(perPodLabels, key) })
	return shared
}

// PodsHave reports whether the pods carry a label, from their template or their controller.
func (p Pods) PodsHave(key string) bool {
	_, labelled := p.Labels[key]
	return labelled || p.ControllerAdds(key)
}

// ControllerAdds reports whether the controller gives the pods a label.
func (p Pods) ControllerAdds(key string) bool {
	return slices.Contains(p.Kind.SharedLabels, key) || slices.Contains(p.Kind.PerPodLabels, key) ||
		p.IsRollout && key == RolloutHashLabel
}

// IsEmpty reports whether a selector is absent or has no requirements.
func IsEmpty(s *metav1.LabelSelector) bool {
	return s == nil || len(s.MatchLabels)+len(s.MatchExpressions) == 0
}
