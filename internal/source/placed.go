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
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/spread/diag"
)

// Placed is objects, each with where it is written.
type Placed struct {
	Objects []runtime.Object
	// Addresses and Refs have one for each object.
	// Only a workload's are set, and the address of a budget or an autoscaler.
	Addresses []manifest.Address
	Refs      []Ref
	// Faults are those of the objects that Kubernetes would refuse, which are left out, and of unreadable documents.
	Faults diag.List
	// Notes are on the placeholders.
	Notes diag.List
	// StandIns has each placeholder in a label, by the valid word that stands for it in the objects.
	StandIns map[string]string
	// Unknown are the components of Applications that may have pods, and whose objects cannot be worked out.
	Unknown []UnknownComponent

	// clusters has for each object the other cluster that an Application sends it to, or "".
	clusters []string
	// onGivenNodes has the placeholders of each workload that matter only on nodes that are not made up for it.
	onGivenNodes map[runtime.Object][]string
}

// An UnknownComponent has a diagnostic that gives its place, and says what is lacking.
type UnknownComponent struct {
	Namespace, Name string
	diag.Diagnostic
}

// A Ref finds an object again when its input is read anew, or its document has been edited.
type Ref struct {
	input, object string
	line          int
	path          fieldpath.Path
	// IsComponent says that a KubeVela Application in the input makes the object.
	IsComponent bool
}

// RefOf returns the Ref of an object of the document, or of one that an Application in it makes.
func (d *Document) RefOf(o Item) Ref {
	if d.Input.Build != nil {
		return RefOfBuilt(d.Input.Build, o.Object)
	}
	object := o.String() + " " + o.Origin + " " + o.otherCluster()
	return Ref{
		input: d.Input.ID(), object: strings.Clone(object), line: d.Line, path: o.Path, IsComponent: o.Component != nil,
	}
}

// Input returns the ID of the object's.
func (r Ref) Input() string { return r.input }

// RefOfBuilt returns the Ref of an object of a build, which holds also after a change to what is built.
func RefOfBuilt(b *render.Build, o manifest.Object) Ref {
	return Ref{input: b.ID(), object: strings.Clone(o.String())}
}

// Workloads returns those among the objects, other than running pods.
func (p Placed) Workloads() map[Ref]runtime.Object {
	workloads := map[Ref]runtime.Object{}
	for i, ref := range p.Refs {
		if ref != (Ref{}) {
			workloads[ref] = p.Objects[i]
		}
	}
	return workloads
}

// Place gives a diagnostic on the object at an index its file and position.
func (p Placed) Place(index int, d diag.Diagnostic) diag.Diagnostic {
	if index < 0 || index >= len(p.Addresses) || p.Addresses[index].Object == "" {
		return d
	}
	placed := p.Addresses[index].Diagnostic(d.Severity, d.Rule, fieldpath.Path(d.Path), true, d.Message)
	placed.Object = d.Object
	return placed
}

// HasNodes reports whether there is a Node among the objects, or a NodePool that makes some.
func (p Placed) HasNodes() bool { return slices.ContainsFunc(p.Objects, isOrMakesNodes) }

func isOrMakesNodes(obj runtime.Object) bool {
	_, isNode := obj.(*corev1.Node)
	return isNode || obj.GetObjectKind().GroupVersionKind().Kind == "NodePool"
}

// ReadObjects returns the workloads of inputs in full, with all that bears on where their pods go.
func (r *Reader) ReadObjects(inputs []Input) (Placed, error) {
	all, faults, err := Collect(r, inputs, (*Document).Read)
	return Join(append([]Placed{{Faults: faults}}, all...)...), err
}

// Join puts together what was read apart.
func Join(all ...Placed) (joined Placed) {
	for _, p := range all {
		joined.Objects = append(joined.Objects, p.Objects...)
		joined.Addresses = append(joined.Addresses, p.Addresses...)
		joined.Refs = append(joined.Refs, p.Refs...)
		joined.clusters = append(joined.clusters, p.clusters...)
		joined.Faults = append(joined.Faults, p.Faults...)
		joined.Notes = append(joined.Notes, p.Notes...)
		joined.Unknown = append(joined.Unknown, p.Unknown...)
		joined.StandIns = withAll(joined.StandIns, p.StandIns)
		joined.onGivenNodes = withAll(joined.onGivenNodes, p.onGivenNodes)
	}
	return joined
}

// withAll copies entries into a map that may be nil.
func withAll[K comparable, V any](to, from map[K]V) map[K]V {
	if to == nil {
		return maps.Clone(from)
	}
	maps.Copy(to, from)
	return to
}

// Read is [Reader.ReadObjects] for one document.
func (d *Document) Read() (p Placed) {
	for _, o := range d.Objects {
		if o.Application != nil {
			p.addFaultsOf(o)
		}
	}
	for o := range d.Deployed() {
		var obj runtime.Object
		var faults diag.List
		var address manifest.Address
		var ref Ref
		var blanks blanks
		if d.mayHavePlaceholders(o) {
			o.Node, blanks = withoutPlaceholders(o)
		}
		switch {
		case o.Workload != nil && isTransient(o):
			d.Account.PassOver(Transient, o.Site)
		case o.Component != nil && o.Component.IsReplaced:
			d.Account.PassOver(Variant, o.Site)
		case d.isUnlisted(o):
			d.Account.PassOver(Unlisted, o.Site)
		case o.Workload == nil:
			obj, faults = related(o)
			if o.Kind == "PodDisruptionBudget" || o.Kind == "HorizontalPodAutoscaler" {
				address = o.Address()
			}
			if o.Component != nil {
				inventory.MarkLacking(obj, o.Component.Lacks)
			}
		case o.IsPatch, !o.IsWhole() && o.Node.At(o.Workload.PodLabels()) == nil && o.Workload.Group == "apps":
			d.Account.PassOver(Patch, o.Site)
		case o.Workload == workload.Pod && o.Node.Get("status", "phase") != nil:
			d.Account.Workloads++
			obj, faults = runningPod(o)
		default:
			d.Account.Workloads++
			obj, faults = validWorkload(o)
			address = o.Address(o.Workload.Constraints())
			ref = d.RefOf(o)
			inventory.MarkLacking(obj, d.lacks(o))
			inventory.MarkRevisions(obj, d.Input.Build.Revisions())
		}
		if obj != nil && len(faults) == 0 {
			p.Objects = append(p.Objects, obj)
			p.Addresses = append(p.Addresses, address)
			p.Refs = append(p.Refs, ref)
			p.clusters = append(p.clusters, o.otherCluster())
			p.addBlanks(obj, o, blanks)
		}
		p.Faults = append(p.Faults, faults...)
	}
	return p
}

// lacks names what bears on a workload, and is not in the object that is decoded.
func (d *Document) lacks(o Item) (lacks []string) {
	if d.Input.Build != nil {
		lacks = d.Input.Build.AllLacks()
	}
	if o.Component != nil {
		lacks = append(lacks, o.Component.Lacks...)
	}
	for _, field := range decode.GatedFields(o.Object, o.Workload) {
		if field.IsUntyped {
			lacks = append(lacks, "the field "+string(field.Path)+", which is behind the gate "+field.Gate)
		}
	}
	return lacks
}

// isTransient reports whether Helm makes an object only for a test, or while it removes the release.
func isTransient(o Item) bool {
	for hook := range strings.SplitSeq(o.Node.Get("metadata", "annotations", "helm.sh/hook").Scalar(), ",") {
		if hook = strings.TrimSpace(hook); !strings.HasPrefix(hook, "test") && !strings.HasSuffix(hook, "-delete") {
			return false
		}
	}
	return true
}

// InNamespace gives a namespace to the objects that lack one, as kubectl apply does.
func (p Placed) InNamespace(namespace string) {
	for _, obj := range p.Objects {
		if meta, hasMeta := obj.(metav1.Object); hasMeta && meta.GetNamespace() == "" {
			meta.SetNamespace(namespace) // on one that has no namespace by its kind, nothing reads it
		}
	}
}

func (p *Placed) addFaultsOf(app Item) {
	for _, remark := range app.Application.Remarks {
		if remark.Severity == diag.Error {
			p.Faults = append(p.Faults, remark)
		}
	}
	for _, unknown := range app.Application.Unknown {
		c := UnknownComponent{Namespace: app.Namespace(), Name: unknown.Component}
		c.Diagnostic = app.Diagnostic(diag.Warning, "", unknown.Path.Child("type"), false, unknown.String())
		if c.Name != "" && !slices.Contains(p.Unknown, c) {
			p.Unknown = append(p.Unknown, c)
		}
	}
}

// Related returns the document's objects that bear on where pods go, other than workloads and nodes.
func (d *Document) Related() (objects []runtime.Object) {
	for o := range d.Deployed() {
		if o.Workload != nil || o.Kind == "Node" {
			continue
		}
		if obj, faults := related(o); obj != nil && len(faults) == 0 {
			objects = append(objects, obj)
		}
	}
	return objects
}
