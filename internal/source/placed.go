package source

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/spread/diag"
)

// An Object is one that bears on where pods go, as its API type and with where it comes from.
type Object struct {
	Typed runtime.Object
	// Address is set for a workload, a PodDisruptionBudget, an autoscaler, a Service and a configuration of webhooks.
	Address manifest.Address
	// Ref is set for a workload that is not a running pod. An edit finds the workload by it.
	Ref Ref
	// Build is the last of the chain that has made it, and nil if it stands in a file.
	Build *render.Build
	// Cluster is the one that it is sent to, or "" for the one that its file or its build is applied to.
	Cluster  string
	Unknowns []workload.Unknown

	release printedRelease
}

// ID returns that of the object.
func (o Object) ID() workload.ID {
	var id workload.ID
	if w, isWorkload, _ := workload.Of(o.Typed); isWorkload {
		id = workload.NewID(w.KindName, w.Namespace(), w.Meta.GetName())
	} else if meta, hasMeta := o.Typed.(metav1.Object); hasMeta {
		id = workload.NewID(o.Typed.GetObjectKind().GroupVersionKind().Kind, meta.GetNamespace(), meta.GetName())
	}
	id.Cluster = o.Cluster
	return id
}

// IsWorkload reports whether it is one, and not a running pod.
func (o Object) IsWorkload() bool { return o.Ref != Ref{} }

// A Ref finds an object again when its input is read anew, or its document has been edited.
type Ref struct {
	input, object string
	line          int
	path          fieldpath.Path
	// BudgetAdvice is that of the [render.Expansion] which makes the object, if any does.
	BudgetAdvice string
}

// RefOf returns the Ref of an object of the document, or of one that such an object expands to.
func (d *Document) RefOf(o Item) Ref {
	if d.Input.Build != nil {
		return RefOfBuilt(d.Input.Build, o.Object)
	}
	object := strings.Clone(o.String() + " " + o.Origin + " " + o.cluster())
	return Ref{input: d.Input.ID(), object: object, line: d.Line, path: o.Path, BudgetAdvice: o.budgetAdvice}
}

// Input returns the ID of the input that has the object.
func (r Ref) Input() string { return r.input }

// RefOfBuilt returns the Ref of an object of a build, which holds also after a change to what is built.
func RefOfBuilt(b *render.Build, o manifest.Object) Ref {
	return Ref{input: b.ID(), object: strings.Clone(o.String())}
}

// Placed is the objects that have been read, with what there is to say of the reading.
type Placed struct {
	Objects []Object
	// Faults are those of the objects that Kubernetes would refuse, which are left out, and of unreadable documents.
	Faults diag.List
	// Notes are on the placeholders.
	Notes diag.List
	// StandIns has each placeholder in a label, by the valid word that stands for it in the objects.
	StandIns map[string]string
	// Unknown are the components of Applications, and the operators' resources, whose pods cannot be worked out.
	Unknown []UnknownComponent
}

// An UnknownComponent has a diagnostic that gives its place, and says what is lacking.
type UnknownComponent struct {
	Kind, Namespace, Name string
	diag.Diagnostic
}

// Join puts together what was read apart.
func Join(all ...Placed) Placed {
	joined := Placed{StandIns: map[string]string{}}
	for _, p := range all {
		joined.Objects = append(joined.Objects, p.Objects...)
		joined.Faults = append(joined.Faults, p.Faults...)
		joined.Notes = append(joined.Notes, p.Notes...)
		joined.Unknown = append(joined.Unknown, p.Unknown...)
		maps.Copy(joined.StandIns, p.StandIns)
	}
	return joined
}

// Typed returns the objects as their API types.
func (p Placed) Typed() []runtime.Object {
	typed := make([]runtime.Object, len(p.Objects))
	for i, o := range p.Objects {
		typed[i] = o.Typed
	}
	return typed
}

// At returns the object at an index. It is the zero Object for an index that is not one of the input's.
func (p Placed) At(index int) Object {
	if index < 0 || index >= len(p.Objects) {
		return Object{}
	}
	return p.Objects[index]
}

// Place gives a diagnostic on the object at an index its file and position.
func (p Placed) Place(index int, d diag.Diagnostic) diag.Diagnostic {
	address := p.At(index).Address
	if address.Object == "" {
		return d
	}
	placed := address.Diagnostic(d.Severity, d.Rule, fieldpath.Path(d.Path), true, d.Message)
	placed.Object = d.Object
	return placed
}

// MarkUnknowns records in each object those of its unknowns that matter, and its revisions, for the model to see.
func (p Placed) MarkUnknowns(nodesAreGiven bool) {
	for _, o := range p.Objects {
		isHarmless := func(u workload.Unknown) bool { return !u.Matters(nodesAreGiven) }
		unknowns := slices.DeleteFunc(slices.Clone(o.Unknowns), isHarmless)
		provenance := inventory.Provenance{Unknowns: unknowns}
		if o.IsWorkload() {
			provenance.Revisions = o.Build.Revisions()
		}
		inventory.Mark(o.Typed, provenance)
	}
}

// InNamespace gives a namespace to the objects that lack one, as kubectl apply does.
func (p Placed) InNamespace(namespace string) {
	for _, o := range p.Objects {
		if meta, hasMeta := o.Typed.(metav1.Object); hasMeta && meta.GetNamespace() == "" {
			meta.SetNamespace(namespace) // on one that has no namespace by its kind, nothing reads it
		}
	}
}

// ByCluster separates the objects that are sent to other clusters, by the name of the cluster.
// local has all other objects, and the faults and notes.
func (p Placed) ByCluster() (local Placed, elsewhere map[string]Placed) {
	local, elsewhere = p, map[string]Placed{}
	local.Objects = nil
	for _, o := range p.Objects {
		if o.Cluster == "" {
			local.Objects = append(local.Objects, o)
		} else {
			elsewhere[o.Cluster] = Placed{Objects: append(elsewhere[o.Cluster].Objects, o), StandIns: p.StandIns}
		}
	}
	return local, elsewhere
}

// HasNodes reports whether there is a Node among some objects, or a NodePool that makes some.
func HasNodes(objects []runtime.Object) bool {
	return slices.ContainsFunc(objects, func(obj runtime.Object) bool {
		_, isNode := obj.(*corev1.Node)
		return isNode || obj.GetObjectKind().GroupVersionKind().Kind == "NodePool"
	})
}
