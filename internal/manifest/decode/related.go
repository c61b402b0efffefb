package decode

import (
	"maps"
	"slices"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/topospread/topospread/internal/manifest"
)

// relatedKinds are the kinds, other than workloads, that bear on where pods go.
// Their older versions agree in what is used of them.
var relatedKinds = map[string]struct {
	group string
	empty func() runtime.Object
}{
	"Node":                     {"", func() runtime.Object { return &corev1.Node{} }},
	"Namespace":                {"", func() runtime.Object { return &corev1.Namespace{} }},
	"Service":                  {"", func() runtime.Object { return &corev1.Service{} }},
	"PersistentVolume":         {"", func() runtime.Object { return &corev1.PersistentVolume{} }},
	"PersistentVolumeClaim":    {"", func() runtime.Object { return &corev1.PersistentVolumeClaim{} }},
	"StorageClass":             {"storage.k8s.io", func() runtime.Object { return &storagev1.StorageClass{} }},
	"PodDisruptionBudget":      {"policy", func() runtime.Object { return &policyv1.PodDisruptionBudget{} }},
	"HorizontalPodAutoscaler":  {"autoscaling", newAutoscaler},
	"PriorityClass":            {"scheduling.k8s.io", func() runtime.Object { return &schedulingv1.PriorityClass{} }},
	"CSIDriver":                {"storage.k8s.io", func() runtime.Object { return &storagev1.CSIDriver{} }},
	"ResourceQuota":            {"", func() runtime.Object { return &corev1.ResourceQuota{} }},
	"LimitRange":               {"", func() runtime.Object { return &corev1.LimitRange{} }},
	"DeviceClass":              {"resource.k8s.io", newUnstructured},
	"DeschedulerPolicy":        {"descheduler", newUnstructured},
	"KubeDescheduler":          {"operator.openshift.io", newUnstructured},
	"ClusterPolicy":            {"kyverno.io", newUnstructured},
	"Policy":                   {"kyverno.io", newUnstructured},
	"MutatingPolicy":           {"policies.kyverno.io", newUnstructured},
	"NamespacedMutatingPolicy": {"policies.kyverno.io", newUnstructured},
	"MutatingAdmissionPolicy":  {"admissionregistration.k8s.io", newUnstructured},
	"Assign":                   {"mutations.gatekeeper.sh", newUnstructured},
	"ScaledObject":             {"keda.sh", newUnstructured},
	"Rollout":                  {"argoproj.io", newUnstructured},
	"NodePool":                 {"karpenter.sh", newUnstructured},
}

func newAutoscaler() runtime.Object { return &autoscalingv1.HorizontalPodAutoscaler{} }

func newUnstructured() runtime.Object { return &unstructured.Unstructured{} }

// Group returns the API group of an object, which is "" for the core group.
func Group(o manifest.Object) string {
	group, _, _ := strings.Cut(o.APIVersion, "/")
	if group == o.APIVersion {
		return ""
	}
	return group
}

// RelatedKinds lists the names of the kinds that [Related] decodes.
func RelatedKinds() []string { return slices.Sorted(maps.Keys(relatedKinds)) }

// Related decodes an object that is no workload but bears on where pods go. It returns nil for any other.
func Related(o manifest.Object) (runtime.Object, []Fault) {
	if o.Kind == "ConfigMap" {
		return deschedulerPolicyIn(o), nil
	}
	kind, isRelated := relatedKinds[o.Kind]
	if !isRelated || o.APIVersion != "" && Group(o) != kind.group {
		return nil, nil
	}
	obj := kind.empty()
	u, isUnstructured := obj.(*unstructured.Unstructured)
	if !isUnstructured {
		faults := Into(o.Node, obj, "ports")
		if service, isService := obj.(*corev1.Service); isService {
			service.Spec.Ports = portsOf(o.Node)
		}
		return obj, faults
	}
	if err := json.Unmarshal(o.Node.AppendJSON(nil), &u.Object); err != nil {
		return nil, []Fault{{Message: "Kubernetes cannot read the object: " + err.Error()}}
	}
	u.SetAPIVersion(o.APIVersion)
	u.SetKind(o.Kind)
	return u, nil
}

// deschedulerPolicyIn returns an empty one for a ConfigMap that holds one, and else nil.
func deschedulerPolicyIn(o manifest.Object) runtime.Object {
	for _, entry := range o.Node.Get("data").Entries() {
		text := entry.Value.Scalar()
		if strings.Contains(text, "DeschedulerPolicy") && strings.Contains(text, "descheduler/") {
			u := &unstructured.Unstructured{}
			u.SetKind("DeschedulerPolicy")
			return u
		}
	}
	return nil
}
