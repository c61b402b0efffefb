package source

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/workload"
	"github.com/topospread/topospread/spread/diag"
)

// Placed is objects, each with where it is written.
type Placed struct {
	Objects []runtime.Object
	// Addresses has one for each object. Only a workload's knows any places.
	Addresses []manifest.Address
	// Faults are those of the objects that Kubernetes would refuse, which are left out, and of unreadable documents.
	Faults diag.List
}

// Place gives a diagnostic on the object at an index its file and position.
func (p Placed) Place(index int, d diag.Diagnostic) diag.Diagnostic {
	if index < 0 || p.Addresses[index].Object == "" {
		return d
	}
	placed := p.Addresses[index].Diagnostic(d.Severity, d.Rule, fieldpath.Path(d.Path), true, d.Message)
	placed.Object = d.Object
	return placed
}

// HasNodes reports whether there is a Node among the objects.
func (p Placed) HasNodes() bool {
	return slices.ContainsFunc(p.Objects, func(obj runtime.Object) bool {
		_, isNode := obj.(*corev1.Node)
		return isNode
	})
}

// ReadObjects returns the workloads of inputs in full, with all that bears on where their pods go.
func (r *Reader) ReadObjects(inputs []Input) (Placed, error) {
	all, faults, err := Collect(r, inputs, readObjects)
	joined := Placed{Faults: faults}
	for _, p := range all {
		joined.Objects = append(joined.Objects, p.Objects...)
		joined.Addresses = append(joined.Addresses, p.Addresses...)
		joined.Faults = append(joined.Faults, p.Faults...)
	}
	return joined, err
}

func readObjects(doc *Document) (p Placed) {
	for o := range doc.Deployed() {
		var obj runtime.Object
		var faults diag.List
		var address manifest.Address
		switch {
		case o.Component != nil && o.Component.IsVariant:
			doc.Account.PassOver(Variant, o.Site)
		case o.Workload == nil:
			obj, faults = related(o)
		case o.IsPatch, !o.IsWhole() && o.Node.At(o.Workload.PodLabels()) == nil && o.Workload.Group == "apps":
			doc.Account.PassOver(Patch, o.Site)
		case o.Workload == workload.Pod && o.Node.Get("status", "phase") != nil:
			doc.Account.Workloads++
			obj, faults = runningPod(o)
		default:
			doc.Account.Workloads++
			obj, faults = validWorkload(o)
			address = o.Address(o.Workload.Constraints())
		}
		if obj != nil && len(faults) == 0 {
			p.Objects, p.Addresses = append(p.Objects, obj), append(p.Addresses, address)
		}
		p.Faults = append(p.Faults, faults...)
	}
	return p
}
