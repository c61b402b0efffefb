package workload

import (
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// BudgetKinds are the kinds whose number of replicas Kubernetes can look up, as it must for maxUnavailable.
// On the pods of any other kind, [NewBudget] could block every drain.
var BudgetKinds = []string{Deployment.Name, StatefulSet.Name, ReplicaSet.Name, ReplicationController.Name, RolloutKind}

// NewBudget returns the PodDisruptionBudget that topospread recommends. It lets one pod go at a time, at any number
// of replicas, and never holds up a drain for a pod that is not ready.
func NewBudget(namespace, name string, selector *metav1.LabelSelector) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		TypeMeta:   metav1.TypeMeta{APIVersion: policyv1.SchemeGroupVersion.String(), Kind: "PodDisruptionBudget"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector:                   selector.DeepCopy(),
			MaxUnavailable:             ptr.To(intstr.FromInt32(1)),
			UnhealthyPodEvictionPolicy: ptr.To(policyv1.AlwaysAllow),
		},
	}
}
