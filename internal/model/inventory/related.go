package inventory

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/pool"
)

// emptyOfKind has the API type for each kind that is used, other than workloads.
var emptyOfKind = map[string]func() runtime.Object{
	"Node":                    func() runtime.Object { return &corev1.Node{} },
	"Namespace":               func() runtime.Object { return &corev1.Namespace{} },
	"Service":                 func() runtime.Object { return &corev1.Service{} },
	"PersistentVolume":        func() runtime.Object { return &corev1.PersistentVolume{} },
	"PersistentVolumeClaim":   func() runtime.Object { return &corev1.PersistentVolumeClaim{} },
	"StorageClass":            func() runtime.Object { return &storagev1.StorageClass{} },
	"PodDisruptionBudget":     func() runtime.Object { return &policyv1.PodDisruptionBudget{} },
	"HorizontalPodAutoscaler": func() runtime.Object { return &autoscalingv1.HorizontalPodAutoscaler{} },
	"CSIDriver":               func() runtime.Object { return &storagev1.CSIDriver{} },
	"ResourceQuota":           func() runtime.Object { return &corev1.ResourceQuota{} },
	"LimitRange":              func() runtime.Object { return &corev1.LimitRange{} },
	"PriorityClass":           func() runtime.Object { return &schedulingv1.PriorityClass{} },
}

// typed converts an unstructured object of one of Kubernetes' own groups.
func typed(obj runtime.Object) (runtime.Object, error) {
	u, isUnstructured := obj.(*unstructured.Unstructured)
	if !isUnstructured {
		return obj, nil
	}
	group := u.GroupVersionKind().Group
	empty := emptyOfKind[u.GetKind()]
	if empty == nil || strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io") {
		return obj, nil
	}
	converted := empty()
	return converted, runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, converted)
}

// NamespaceOf returns that of an object, which is default if it names none.
func NamespaceOf(meta metav1.Object) string {
	return cmp.Or(meta.GetNamespace(), metav1.NamespaceDefault)
}

func (s *sorter) addRelated(obj runtime.Object) error {
	obj, err := typed(obj)
	if err != nil {
		return err
	}
	switch o := obj.(type) {
	case *corev1.Node:
		s.Nodes = append(s.Nodes, o)
	case *corev1.Namespace:
		s.namespaces[o.Name] = map[string]string{corev1.LabelMetadataName: o.Name}
		maps.Copy(s.namespaces[o.Name], o.Labels)
	case *corev1.Service:
		s.Services[NamespaceOf(o)] = append(s.Services[NamespaceOf(o)], *o)
	case *corev1.LimitRange:
		s.limitRanges[NamespaceOf(o)] = append(s.limitRanges[NamespaceOf(o)], o.Spec.Limits...)
	case *corev1.ResourceQuota:
		s.addQuota(o)
	case *storagev1.CSIDriver:
		s.storage.Drivers = append(s.storage.Drivers, o)
	case *corev1.PersistentVolume:
		s.storage.Volumes = append(s.storage.Volumes, o)
	case *corev1.PersistentVolumeClaim:
		s.storage.Claims = append(s.storage.Claims, o)
	case *storagev1.StorageClass:
		s.storage.Classes = append(s.storage.Classes, o)
	case *policyv1.PodDisruptionBudget:
		// One that is both in the manifests and in a dump is still one.
		namespace := NamespaceOf(o)
		isSame := func(b *policyv1.PodDisruptionBudget) bool { return b.Name == o.Name }
		if !slices.ContainsFunc(s.Budgets[namespace], isSame) {
			s.Budgets[namespace] = append(s.Budgets[namespace], o)
		}
	case *schedulingv1.PriorityClass:
		s.addPriorityClass(o)
	case *autoscalingv1.HorizontalPodAutoscaler:
		s.addHorizontal(o, o.Spec.ScaleTargetRef, o.Spec.MinReplicas, o.Spec.MaxReplicas)
	case *autoscalingv2.HorizontalPodAutoscaler:
		target := autoscalingv1.CrossVersionObjectReference(o.Spec.ScaleTargetRef)
		s.addHorizontal(o, target, o.Spec.MinReplicas, o.Spec.MaxReplicas)
	case *unstructured.Unstructured:
		return s.addCustom(o)
	}
	return nil
}

func (s *sorter) addCustom(u *unstructured.Unstructured) error {
	switch group, kind := u.GroupVersionKind().Group, u.GetKind(); {
	case kind == "ScaledObject":
		s.addScaledObject(u)
	case kind == workload.RolloutKind:
		s.addRollout(u)
	case kind == "NodePool" && group == pool.Group:
		return s.addNodePool(u)
	case kind == "DeviceClass":
		if name, _, _ := unstructured.NestedString(u.Object, "spec", "extendedResourceName"); name != "" {
			s.Devices = append(s.Devices, corev1.ResourceName(name))
		}
	case kind == "DeschedulerPolicy", kind == "KubeDescheduler":
		s.hasDeschedulerPolicy = true
	case slices.Contains(policyKinds[group], kind):
		return s.addPolicy(u)
	}
	return nil
}

// addNodePool keeps the first of one name, since one that is both in the manifests and in a dump is still one.
func (s *sorter) addNodePool(u *unstructured.Unstructured) error {
	nodePool := &pool.NodePool{}
	if err := convert(u, nodePool); err != nil {
		return err
	}
	if !slices.ContainsFunc(s.NodePools, func(known *pool.NodePool) bool { return known.Name == nodePool.Name }) {
		s.NodePools = append(s.NodePools, nodePool)
	}
	return nil
}

// convert reads the fields of an object that a type has.
func convert[T any](u *unstructured.Unstructured, into *T) error {
	text, err := u.MarshalJSON()
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	if err != nil {
		return fmt.Errorf("%s %s: %w", u.GetKind(), u.GetName(), err)
	}
	return nil
}
