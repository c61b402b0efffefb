package inventory

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/kube/workload"
)

func (s *sorter) addRollout(u *unstructured.Unstructured) {
	kind, _, _ := unstructured.NestedString(u.Object, "spec", "workloadRef", "kind")
	name, _, _ := unstructured.NestedString(u.Object, "spec", "workloadRef", "name")
	if name != "" {
		s.rollouts[workload.NewID(cmp.Or(kind, workload.Deployment.Name), NamespaceOf(u), name)] = u
	}
}

// RolloutOf returns the Argo Rollout that takes its template from a workload through workloadRef, or nil.
// keepsPods says that the workload runs pods of its own beside the Rollout's.
func (inv *Inventory) RolloutOf(referred *Deployed) (resolved *Deployed, keepsPods bool) {
	if len(inv.rollouts) == 0 || inv.rollouts[referred.ID()] == nil {
		return nil, true
	}
	rollout := inv.rollouts[referred.ID()]
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{
		Name: rollout.GetName(), Namespace: rollout.GetNamespace(), Annotations: rollout.GetAnnotations(),
	}}
	deployment.Spec.Selector = referred.OwnSelector()
	deployment.Spec.Template.Labels, deployment.Spec.Template.Spec = referred.Labels, *referred.Spec.DeepCopy()
	resolved = &Deployed{Index: referred.Index, Faults: referred.Faults}
	resolved.Workload, _, _ = workload.Of(deployment) // it is one
	resolved.Kind, resolved.KindName, resolved.IsRollout = workload.Custom, workload.RolloutKind, true

	stated, _, _ := unstructured.NestedFieldNoCopy(rollout.Object, "spec", "replicas")
	switch n := stated.(type) {
	case int64:
		deployment.Spec.Replicas = ptr.To(int32(n))
	case float64: // as encoding/json decodes it
		deployment.Spec.Replicas = ptr.To(int32(n))
	}
	scaleDown, _, _ := unstructured.NestedString(rollout.Object, "spec", "workloadRef", "scaleDown")
	replicas, _ := referred.Workload.Replicas()
	return resolved, referred.Kind != workload.PodTemplate && replicas > 0 && cmp.Or(scaleDown, "never") == "never"
}

func (s *sorter) resolveRollouts() {
	for i, w := range slices.Clone(s.Workloads) {
		switch resolved, keepsPods := s.RolloutOf(w); {
		case resolved == nil:
		case keepsPods:
			s.Workloads = append(s.Workloads, resolved)
		default:
			s.Workloads[i] = resolved
		}
	}
	for _, template := range s.templates {
		if resolved, _ := s.RolloutOf(template); resolved != nil {
			s.Workloads = append(s.Workloads, resolved)
		}
	}
}
