package decode

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

// WorkloadKind returns the kind of a workload, and nil for any other object.
// A custom kind counts only if it has containers, since a Cluster API
// MachineDeployment or a Crossplane resource has a spec.template.spec too.
func WorkloadKind(o manifest.Object) *workload.Kind {
	kind := workload.Lookup(o.APIVersion, o.Kind)
	if kind == workload.Custom && (o.Kind == "" || o.Node.Get("spec", "template", "spec", "containers") == nil) {
		return nil
	}
	return kind
}

// Pods reads a workload's selector and the labels of its pods. The paths of the faults start at the object.
func Pods(o manifest.Object, kind *workload.Kind) (workload.Pods, []Fault) {
	var r reader
	pods := workload.Pods{Kind: kind, Labels: r.labels(o.Node.At(kind.PodLabels()), kind.PodLabels())}
	if kind == workload.Pod {
		pods.PodName = o.Node.Get("metadata", "name").Scalar()
		pods.IsAdmittedPod = o.Node.Get("metadata", "uid") != nil
	}
	pods.HasManualSelector = o.Node.Get("spec", "manualSelector").IsTrue()
	switch n := o.Node.At(kind.Selector); {
	case kind.Selector == "", kind == workload.Custom && !n.Is(manifest.Map):
	case kind == workload.ReplicationController, kind == workload.Custom && !isLabelSelector(n):
		pods.Selector = &metav1.LabelSelector{MatchLabels: r.labels(n, kind.Selector)}
	default:
		pods.Selector = r.selector(n, kind.Selector)
	}
	return pods, r.faults
}

// isLabelSelector tells a LabelSelector from a plain map of labels.
func isLabelSelector(n *manifest.Node) bool {
	return n.Get("matchLabels") != nil || n.Get("matchExpressions") != nil
}

// Labels reads an object's own labels, whatever their spelling.
func Labels(o manifest.Object) map[string]string {
	return new(reader).labels(o.Node.Get("metadata", "labels"), "")
}

// Outline decodes what says which pods a workload has and where they may go. Of the
// faults it returns only keys in the wrong case. ok is false if another stopped the decoding.
func Outline(o manifest.Object, kind *workload.Kind, constraints List) (obj runtime.Object, miscased []Fault, ok bool) {
	skip := []string{"containers", "initContainers", "resources", "conditions"}
	if !o.Node.Get("spec", "replicas").AsKubectlSends().Is(manifest.Int) {
		skip = append(skip, "replicas") // a placeholder is not 0
	}
	obj, faults := Workload(o, kind, constraints, skip...)
	ok = !slices.ContainsFunc(faults, func(f Fault) bool { return f.Path == "" })
	return obj, slices.DeleteFunc(faults, func(f Fault) bool { return f.Meant == "" }), ok
}

// Workload decodes a workload as [Into] does, and gives it the constraints. A custom kind comes back unstructured.
func Workload(o manifest.Object, kind *workload.Kind, constraints List, skip ...string) (runtime.Object, []Fault) {
	obj := kind.New()
	if kind == workload.Custom {
		skip = append(slices.Clip(skip), "strategy", "selector", "status") // they need not be a Deployment's
	}
	faults := Into(o.Node, obj, skip...)
	pods, err := workload.PodsOf(obj)
	if err != nil {
		return obj, append(faults, Fault{Path: kind.Template, Message: "is required; add the pod template"})
	}
	pods.Spec.TopologySpreadConstraints = constraints.Constraints
	if !slices.Contains(skip, "resources") && workload.PodResources(pods.Spec) == nil {
		faults = append(faults, podResources(o.Node, kind, pods.Spec)...)
	}
	if o.Node.Get("status", "phase") == nil { // a dump has many running pods, and their workloads say the same
		addSettings(pods.Spec.Containers, o.Node.At(kind.PodSpec()).Get("containers"))
		addSettings(pods.Spec.InitContainers, o.Node.At(kind.PodSpec()).Get("initContainers"))
	}
	if kind != workload.Custom {
		return obj, faults
	}
	own, _ := Pods(o, kind)
	u := &unstructured.Unstructured{}
	obj.(*appsv1.Deployment).Spec.Selector = own.Selector
	pods.Spec.Containers = append([]corev1.Container{}, pods.Spec.Containers...)
	u.Object, _ = runtime.DefaultUnstructuredConverter.ToUnstructured(obj) // API types always convert
	u.SetAPIVersion(o.APIVersion)
	u.SetKind(o.Kind)
	return u, faults
}

// podResources reads the pod-level resources, for which the API type of an older build has no field.
func podResources(object *manifest.Node, kind *workload.Kind, spec *corev1.PodSpec) []Fault {
	path := kind.PodSpec().Child("resources")
	if object.At(path).IsUnset() {
		return nil
	}
	resources := &corev1.ResourceRequirements{}
	faults := Into(object.At(path), resources)
	for i := range faults {
		faults[i].Path, faults[i].Fix = path.Join(faults[i].Path), nil
	}
	workload.SetPodResources(spec, resources)
	return faults
}

// Invalid returns diagnostics for faults whose paths start at base.
func Invalid(site manifest.Site, base fieldpath.Path, faults ...Fault) (list diag.List) {
	for _, f := range faults {
		list = append(list, site.Diagnostic(diag.Error, rule.Invalid, base.Join(f.Path), f.AtKey, f.Message))
	}
	return list
}
