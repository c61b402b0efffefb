package decode

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/phrase"
	"github.com/topospread/topospread/internal/workload"
)

// irrelevant lists fields that are often large and never matter to placement.
var irrelevant = []string{
	"managedFields", "names", "conditions", "containerStatuses", "env", "envFrom", "command", "args", "volumeMounts",
	"livenessProbe", "readinessProbe", "startupProbe", "lifecycle", "securityContext", workload.ConstraintsField,
}

// Into decodes an object into an API type, without the fields named in skip or
// known to be irrelevant. It goes on after a fault that has a path.
func Into[T any](n *manifest.Node, target T, skip ...string) *Fault {
	err := json.Unmarshal(appendPruned(make([]byte, 0, 512), n, skip), target)
	if err == nil {
		return nil
	}
	var mismatch *json.UnmarshalTypeError
	if errors.As(err, &mismatch) {
		path := fieldpath.Path(mismatch.Field)
		if value := n.At(path); phrase.IsPlaceholder(value.Scalar()) {
			return &Fault{Path: path, Placeholder: value.Text, Message: phrase.Quote(value.Text) + " is a placeholder; fill it in first"}
		}
		return &Fault{Path: path, Message: fmt.Sprintf("a value here is a JSON %s, where Kubernetes expects %s", mismatch.Value, mismatch.Type)}
	}
	return &Fault{Message: "Kubernetes cannot read the object: " + err.Error()}
}

func appendPruned(out []byte, n *manifest.Node, skip []string) []byte {
	switch n.Kind {
	case manifest.List:
		out = append(out, '[')
		for _, item := range n.Items {
			out = append(appendPruned(out, item, skip), ',')
		}
		return closing(out, ']')
	case manifest.Map:
		out = append(out, '{')
		for _, f := range n.Fields {
			key := f.Key.Text
			if slices.Contains(irrelevant, key) || slices.Contains(skip, key) {
				continue
			}
			out = append(manifest.AppendQuoted(out, key), ':')
			if key == "labels" || key == "matchLabels" || key == "nodeSelector" || key == "annotations" || key == "selector" && f.Value.Get("matchLabels") == nil {
				out = appendStrings(out, f.Value)
			} else {
				out = appendPruned(out, f.Value, skip)
			}
			out = append(out, ',')
		}
		return closing(out, '}')
	}
	return n.AppendJSON(out)
}

// appendStrings writes a map of labels as it was meant, whatever its keys are called and its values look like.
func appendStrings(out []byte, n *manifest.Node) []byte {
	out = append(out, '{')
	for _, f := range n.Fields {
		const longest = 1 << 10 // an annotation may hold a whole manifest
		out = append(manifest.AppendQuoted(out, f.Key.Text), ':')
		if f.Value.Kind == manifest.List {
			out = f.Value.AppendJSON(out) // matchExpressions
		} else {
			out = manifest.AppendQuoted(out, f.Value.Scalar()[:min(len(f.Value.Scalar()), longest)])
		}
		out = append(out, ',')
	}
	return closing(out, '}')
}

func closing(out []byte, bracket byte) []byte {
	if out[len(out)-1] == ',' {
		out = out[:len(out)-1]
	}
	return append(out, bracket)
}

// Outline decodes what says which pods a workload has and where they may go,
// passing over faults elsewhere. ok is false if one of those stopped the decoding.
func Outline(o manifest.Object, kind *workload.Kind, constraints List) (obj runtime.Object, ok bool) {
	skip := []string{"containers", "initContainers", "volumes", "resources"}
	if !o.Node.Get("spec", "replicas").Is(manifest.Int) {
		skip = append(skip, "replicas") // a placeholder is not 0
	}
	obj, fault := Workload(o, kind, constraints, skip...)
	return obj, fault == nil || fault.Path != ""
}

// Workload decodes a workload as [Into] does, and gives it the constraints. A custom kind comes back unstructured.
func Workload(o manifest.Object, kind *workload.Kind, constraints List, skip ...string) (runtime.Object, *Fault) {
	obj := kind.New()
	if kind == workload.Custom {
		skip = append(slices.Clip(skip), "strategy", "selector", "status") // they need not be a Deployment's
	}
	fault := Into(o.Node, obj, skip...)
	pods, err := workload.PodsOf(obj)
	if err != nil {
		return obj, &Fault{Path: kind.Template, Message: "is required; add the pod template"}
	}
	pods.Spec.TopologySpreadConstraints = constraints.Constraints
	if kind != workload.Custom {
		return obj, fault
	}
	own, _ := Pods(o, kind)
	u := &unstructured.Unstructured{}
	obj.(*appsv1.Deployment).Spec.Selector = own.Selector
	pods.Spec.Containers = append([]corev1.Container{}, pods.Spec.Containers...)
	u.Object, _ = runtime.DefaultUnstructuredConverter.ToUnstructured(obj) // API types always convert
	u.SetAPIVersion(o.APIVersion)
	u.SetKind(o.Kind)
	return u, fault
}
