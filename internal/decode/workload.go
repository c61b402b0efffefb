package decode

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/workload"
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
	switch n := o.Node.At(kind.Selector); {
	case kind.Selector == "", kind == workload.Custom && !n.Is(manifest.Map):
	case kind == workload.ReplicationController, kind == workload.Custom && n.Get("matchLabels") == nil && n.Get("matchExpressions") == nil:
		pods.Selector = &metav1.LabelSelector{MatchLabels: r.labels(n, kind.Selector)}
	default:
		pods.Selector = r.selector(n, kind.Selector)
	}
	return pods, r.faults
}

// Labels reads an object's own labels, whatever their spelling.
func Labels(o manifest.Object) map[string]string {
	return new(reader).labels(o.Node.Get("metadata", "labels"), "")
}
