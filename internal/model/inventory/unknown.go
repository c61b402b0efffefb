package inventory

import (
	"encoding/json"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/kube/workload"
)

// Provenance is what is known of how an object was rendered.
type Provenance struct {
	// Unknowns are those that matter.
	Unknowns []workload.Unknown `json:"unknowns,omitempty"`
	// Revisions are the tags, commits or branches that the files on disk have stood for.
	Revisions []string `json:"revisions,omitempty"`
}

// provenanceAnnotation holds a [Provenance] as JSON. The public packages take plain Kubernetes objects, and a caller
// may copy or filter those between rendering and judging, so it has to travel in the object. It is never written out.
const provenanceAnnotation = "topospread/provenance"

// Mark records a provenance in an object, in place of any that it had.
func Mark(obj runtime.Object, p Provenance) {
	meta, hasMeta := obj.(metav1.Object)
	if !hasMeta || len(p.Unknowns)+len(p.Revisions) == 0 {
		return
	}
	text, _ := json.Marshal(p) // strings always encode
	annotations := map[string]string{}
	maps.Copy(annotations, meta.GetAnnotations())
	annotations[provenanceAnnotation] = string(text)
	meta.SetAnnotations(annotations)
}

// ProvenanceOf returns what [Mark] has recorded.
func ProvenanceOf(meta metav1.Object) (p Provenance) {
	if text, isMarked := meta.GetAnnotations()[provenanceAnnotation]; isMarked {
		_ = json.Unmarshal([]byte(text), &p) // one that a user has written says nothing
	}
	return p
}

// Unknowns returns those of a workload, of its autoscaler and of its PodDisruptionBudgets, each once.
func (inv *Inventory) Unknowns(w *Deployed) (unknowns []workload.Unknown) {
	all := slices.Concat(ProvenanceOf(w.Meta).Unknowns, inv.autoscalerUnknowns[w.ID()], w.contradictions)
	for _, budget := range inv.Budgets[w.Namespace()] {
		if own := ProvenanceOf(budget).Unknowns; len(own) > 0 && Selects(budget, w) {
			all = append(all, own...)
		}
	}
	for _, u := range all {
		if !slices.Contains(unknowns, u) {
			unknowns = append(unknowns, u)
		}
	}
	return unknowns
}
