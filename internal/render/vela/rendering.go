package vela

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/spread/diag"
)

// A Rendering is what KubeVela makes of an Application, as far as that bears on where pods go.
type Rendering struct {
	Objects []Made
	// Unknown lists the parts of the Application that could not be followed.
	Unknown []Unknown
	// Remarks are on what is written and does not reach the objects. An error says that KubeVela refuses a component,
	// which then has no objects.
	Remarks diag.List
	// Uses are the traits that were evaluated from a definition in the input.
	Uses []Use
	// Definitions are those that the Application was rendered with.
	Definitions Definitions

	app         manifest.Site
	application Application
}

// A Made is an object that a component makes in one cluster. Its values keep their positions in the Application.
type Made struct {
	manifest.Site
	// Cluster is [LocalCluster], the name of another cluster, or a selector of clusters such as region=eu.
	Cluster string
	// Unknowns are the things that may make the object in the cluster differ from this one.
	Unknowns []workload.Unknown
	// IsReplaced says that a later workflow step deploys another version of the object to the same place.
	IsReplaced bool

	// These paths start at the Application. component is set for the object that the component's traits patch,
	// trait if a trait gave the constraints, and literal if the Application spells the object out.
	component, trait, literal fieldpath.Path
}

// IsLocal reports whether the object stays in the cluster that the Application is applied to.
func (o *Made) IsLocal() bool { return o.Cluster == LocalCluster }

// Decode returns the object as its API type, or nil if it does not bear on where pods go.
// The faults are those of its shape. Whether Kubernetes accepts its values is left to lint and verify.
func (o *Made) Decode() (runtime.Object, diag.List) {
	kind := decode.WorkloadKind(o.Object)
	if kind == nil {
		obj, faults := decode.Related(o.Object)
		return obj, decode.Invalid(o.Site, "", faults...)
	}
	list := decode.Constraints(o.Node.At(kind.Constraints()), decode.Kubernetes)
	obj, faults := decode.Workload(o.Object, kind, list)
	inList := decode.Invalid(o.Site, kind.Constraints(), list.ShapeFaults()...)
	return obj, append(decode.Invalid(o.Site, "", faults...), inList...)
}

// An Unknown is a part of an Application whose effect is not known here.
type Unknown struct {
	// What names the part. Why is set if there is more to say than that its definition is not in the input.
	What, Why string
	// Path leads to the part from the Application.
	Path fieldpath.Path
	manifest.Position
	// Component names a component that has no objects because of it.
	Component string
}

func unknownEntry(what string, entry Entry) Unknown {
	return Unknown{What: what, Path: entry.Path, Position: entry.Node.Position}
}

// String says both what and why.
func (u Unknown) String() string {
	if u.Why == "" {
		return u.What
	}
	return u.What + " (" + u.Why + ")"
}

// ofObject returns it as an unknown of the objects that it bears on.
func (u Unknown) ofObject() workload.Unknown {
	return workload.Unknown{What: u.String(), Remedy: "pipe in the output of vela dry-run -f FILE"}
}

// A Use is a trait on a component.
type Use struct {
	Component string
	Trait     Entry
	// Constraints is the list in the trait's patch, if there is one, and Path leads to it from the workload.
	Constraints *manifest.Node
	Path        fieldpath.Path
}

// Render returns the objects that the workflow of the Application at site deploys.
// A definition wins over the built-in type of its name.
func (app Application) Render(site manifest.Site, definitions Definitions) Rendering {
	r := Rendering{Definitions: definitions, app: site, application: app, Unknown: app.unknownFields()}
	deliveries, unknown := app.deliveries()
	for _, d := range deliveries {
		d.doubts = append(d.doubts, app.unknownPolicies()...)
		r.addUnknown(d.doubts...)
		for _, to := range d.destinations {
			r.Objects = append(r.Objects, r.deliver(d, to)...)
		}
	}
	r.addUnknown(unknown...)
	r.Objects = withoutRepeats(r.Objects)
	return r
}

// deliver returns the objects that one workflow step sends to one destination.
func (r *Rendering) deliver(d delivery, to destination) (objects []Made) {
	for _, component := range d.components {
		one := renderer{Rendering: r, component: component, to: to}
		for _, unknown := range d.doubts {
			one.doubt(unknown)
		}
		one.doubtInputs(d.inputs)
		objects = append(objects, one.render()...)
	}
	// A workload is judged for the case that its step runs. A PodDisruptionBudget that has a step of its own
	// may be skipped while its workload is deployed.
	hasWorkload := slices.ContainsFunc(objects, func(o Made) bool { return decode.WorkloadKind(o.Object) != nil })
	if d.condition != nil && !hasWorkload {
		for i := range objects {
			objects[i].Unknowns = append(objects[i].Unknowns, d.condition.ofObject())
		}
	}
	return objects
}

// withoutRepeats keeps one of the equal objects that several steps deploy to one place, and marks the objects that
// a later step replaces. The version that is deployed last is the one that stays.
func withoutRepeats(objects []Made) (kept []Made) {
	type place struct{ cluster, apiGroup, kind, namespace, name string }
	later := map[place][]*manifest.Node{}
	for _, o := range slices.Backward(objects) {
		at := place{o.Cluster, decode.Group(o.Object), o.Kind, orDefaultNamespace(o.Namespace()), o.Name()}
		if !slices.ContainsFunc(later[at], func(n *manifest.Node) bool { return manifest.Equal(n, o.Node) }) {
			o.IsReplaced = len(later[at]) > 0
			kept = append(kept, o)
			later[at] = append(later[at], o.Node)
		}
	}
	slices.Reverse(kept)
	return kept
}

// addUnknown adds each part once, although every step and destination may come upon it.
func (r *Rendering) addUnknown(parts ...Unknown) {
	for _, part := range parts {
		if !slices.Contains(r.Unknown, part) {
			r.Unknown = append(r.Unknown, part)
		}
	}
}
