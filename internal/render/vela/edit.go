package vela

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
)

// Lists has the constraints that some of the workloads in [Rendering.Objects] should have.
type Lists map[*Made][]corev1.TopologySpreadConstraint

// Edits returns the edits to the Application's document that give workloads their lists, and those workloads.
//
// Each edit is proved by rendering the edited Application. A workload is left as it is if the edit would change
// another that wants no such list, as when two clusters share a trait, or if an update could lose part of the list.
func (r *Rendering) Edits(wanted Lists) (edits []manifest.Edit, served map[*Made]bool) {
	served = map[*Made]bool{}
	for i := range r.Objects {
		o := &r.Objects[i]
		list, isWanted := wanted[o]
		if !isWanted || served[o] || len(o.Unknowns) > 0 { // what is unknown may set a list too
			continue
		}
		path, value := r.editFor(o, list)
		changed := r.changedBy(path, value, wanted)
		if !slices.Contains(changed, o) {
			continue
		}
		edits = append(edits, manifest.Edit{Path: r.app.Path.Join(path), Value: value})
		for _, other := range changed {
			served[other] = true
		}
	}
	return edits, served
}

// writtenList returns the path in the Application at which a workload's constraints are, or would be, spelt out.
func (o *Made) writtenList(kind *workload.Kind) fieldpath.Path {
	if o.trait != "" {
		return o.trait.Join("properties.constraints")
	}
	return o.literal.Join(kind.Constraints())
}

// editFor returns the value to put into the Application, and where. A nil value removes what is there,
// and an empty path says that there is no place for the list.
func (r *Rendering) editFor(o *Made, list []corev1.TopologySpreadConstraint) (fieldpath.Path, *manifest.Node) {
	kind := decode.WorkloadKind(o.Object)
	path := o.writtenList(kind)
	switch {
	case o.trait != "":
		return path, cmp.Or(decode.UpdatedList(r.app.Node.At(path), decode.Trait, list), manifest.NewList())
	case o.literal != "" && (o.component == "" || o.Node.At(kind.Constraints()) != nil):
		return path, decode.UpdatedList(r.app.Node.At(path), decode.Kubernetes, list)
	case o.component != "":
		path = o.component.Child("traits")
		trait := manifest.NewMap("type", manifest.NewString(SpreadTrait)).
			With("properties.constraints", decode.UpdatedList(nil, decode.Trait, list))
		return path, manifest.NewList(append(slices.Clip(r.app.Node.At(path).Elements()), trait)...)
	}
	return "", nil
}

// changedBy returns the workloads that get their wanted lists from an edit, or none if the edit does anything else.
func (r *Rendering) changedBy(path fieldpath.Path, value *manifest.Node, wanted Lists) (changed []*Made) {
	if path == "" {
		return nil
	}
	edited := r.app
	edited.Node = r.app.Node.With(path, cmp.Or(value, manifest.NewList()))
	application, _ := Read(edited.Object)
	objects := application.Render(edited, r.Definitions).Objects
	if len(objects) != len(r.Objects) {
		return nil
	}
	for i, after := range objects {
		before := &r.Objects[i]
		if manifest.Equal(before.Node, after.Node) {
			continue
		}
		list, isWanted := wanted[before]
		if !isWanted || len(after.Unknowns) > 0 {
			return nil
		}
		got := decode.Constraints(after.Node.At(decode.WorkloadKind(before.Object).Constraints()), decode.Kubernetes)
		if !apiequality.Semantic.DeepEqual(got.Constraints, list) {
			return nil
		}
		changed = append(changed, before)
	}
	return changed
}
