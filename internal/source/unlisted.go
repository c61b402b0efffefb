package source

import (
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/follow"
)

// markUnlisted finds the budgets and autoscalers that lie in a build's folder, and that it does not take. Nothing
// deploys them, so its workloads must not be judged with them. One that serves a workload which is also left stays.
func (r *Reader) markUnlisted(builds []*render.Build, left []Input) {
	folders := follow.Pieces{}
	for _, b := range builds {
		folders.Add(b.Folders...)
	}
	var unlisted []*Input
	var objects []render.Resource
	session := render.Session{Adapt: r.adapt()}
	for i, in := range left {
		if in.Walked && slices.Contains([]string{".yaml", ".yml", ".json"}, extensionOf(in.Name)) &&
			folders.Has(in.Name) {
			unlisted = append(unlisted, &left[i])
			objects = append(objects, session.WithOperatorsObjects(r.files.Objects(in.Name))...)
		}
	}
	for _, in := range unlisted {
		for _, o := range r.files.Objects(in.Name) {
			if isGuard(o.Object) && !slices.ContainsFunc(objects,
				func(other render.Resource) bool { return mayServe(o, other) }) {
				in.unlisted = append(in.unlisted, o.String())
			}
		}
	}
}

func isGuard(o manifest.Object) bool {
	return slices.Contains([]string{"PodDisruptionBudget", "HorizontalPodAutoscaler", "ScaledObject"}, o.Kind)
}

func (d *Document) isUnlisted(o Item) bool {
	return isGuard(o.Object) && (d.isSkipped(o) || slices.Contains(d.Input.unlisted, o.String()))
}

// isSkipped reports whether an annotation tells Argo CD or Flux not to apply a built workload, budget or autoscaler.
func (d *Document) isSkipped(o Item) bool {
	if d.Input.Build == nil || o.Workload == nil && !isGuard(o.Object) {
		return false
	}
	has := func(key, value string) bool {
		return strings.EqualFold(o.Node.Get("metadata", "annotations", key).Scalar(), value)
	}
	return has("argocd.argoproj.io/hook", "Skip") ||
		has("kustomize.toolkit.fluxcd.io/ssa", "Ignore") || has("kustomize.toolkit.fluxcd.io/reconcile", "disabled")
}

// mayServe reports whether a budget or an autoscaler is for a workload, or lies beside a release.
func mayServe(guard, other render.Resource) bool {
	kind := decode.WorkloadKind(other.Object)
	switch {
	case kind == nil:
		return follow.IsRelease(other) && filepath.Dir(other.File) == filepath.Dir(guard.File)
	case guard.Kind != "PodDisruptionBudget":
		return guard.Text("spec", "scaleTargetRef", "name") == other.Name()
	}
	var selector metav1.LabelSelector
	var labels map[string]string
	decode.Into(guard.Node.Get("spec", "selector"), &selector) // a fault is reported where the object is read
	decode.Into(other.Node.At(kind.PodLabels()), &labels)
	return workload.Meets(labels, workload.Requirements(&selector)...)
}
