package spread

import (
	"cmp"
	"fmt"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/text/phrase"
)

// Budget returns the PodDisruptionBudget that topospread suggest --budgets
// writes for a workload. It has the workload's name, namespace and selector,
// and maxUnavailable: 1. It always lets a pod go that is not ready.
//
// It guarantees that a workload with two or more replicas keeps a ready pod
// through a node upgrade. It does not block the drain of a single replica.
//
// It needs to be the only budget for these pods: Kubernetes evicts no pod that has two.
//
// It costs time, since each eviction waits until the last one's replacement is ready.
//
// obj is a Deployment, StatefulSet, ReplicaSet, ReplicationController or Argo
// Rollout, typed or unstructured. Any other kind is an error: Kubernetes may
// not know how many pods it should have, and the budget would then block every drain.
func Budget(obj runtime.Object) (*policyv1.PodDisruptionBudget, error) {
	pods, err := podsOf(obj)
	if err != nil {
		return nil, err
	}
	kind := cmp.Or(kindOf(obj, pods), "workload without a kind")
	if !slices.Contains(workload.BudgetKinds, kind) {
		return nil, fmt.Errorf("a PodDisruptionBudget for a %s could block every drain; it is safe only for a %s",
			kind, phrase.Or(workload.BudgetKinds))
	}
	meta, hasMetadata := obj.(metav1.Object)
	if !hasMetadata || meta.GetName() == "" {
		return nil, fmt.Errorf("the %s has no name to give its PodDisruptionBudget; set metadata.name", kind)
	}
	selector := pods.OwnSelector()
	if selector == nil {
		return nil, fmt.Errorf("%s %q has neither a selector nor pod labels, so label its pods", kind, meta.GetName())
	}
	return workload.NewBudget(meta.GetNamespace(), meta.GetName(), selector), nil
}

func podsOf(obj runtime.Object) (workload.Pods, error) {
	if u, isUnstructured := obj.(*unstructured.Unstructured); isUnstructured && u != nil {
		pods, _, err := workload.UnstructuredPods(u)
		return pods, err
	}
	return workload.PodsOf(obj)
}
