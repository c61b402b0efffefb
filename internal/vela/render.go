package vela

import (
	"cmp"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/phrase"
	"github.com/topospread/topospread/spread/diag"
)

// A Rendering is what KubeVela makes of an Application, as far as that bears on where pods go.
type Rendering struct {
	Objects []Object
	// Unknown lists what is not known here, and so is left out.
	Unknown []Unknown
	// Remarks are on constraints that do not reach the objects.
	Remarks diag.List
}

// An Object is made by a component. Its values keep their positions in the Application.
type Object struct {
	manifest.Site
	// Lacks names the traits that may change the object, and were left out.
	Lacks []string
	// IsVariant says that an earlier step of the workflow deploys an object of the same name, with other overrides.
	IsVariant bool
	// Component and Trait lead from the Application to the component,
	// and to the trait that gave the constraints, if any.
	Component, Trait fieldpath.Path
	// Literal leads to the object itself, if the component spells it out.
	Literal fieldpath.Path
}

// An Unknown is a component, trait or policy that is not known here.
type Unknown struct {
	What string
	manifest.Position
}

// Render returns the objects of the Application at site, with its override policies applied.
func (app Application) Render(site manifest.Site) Rendering {
	var r Rendering
	deployments, unknown := app.deployments()
	for _, what := range unknown {
		r.Unknown = append(r.Unknown, Unknown{what, app.workflow.Position})
	}
	variants := map[string][]*manifest.Node{}
	for _, d := range deployments {
		for _, c := range d.apply(app.Components) {
			for _, o := range (&renderer{Rendering: &r, app: site, component: c}).render() {
				earlier := variants[o.String()]
				if !slices.ContainsFunc(earlier, func(n *manifest.Node) bool { return manifest.Equal(n, o.Node) }) {
					o.IsVariant = len(earlier) > 0
					r.Objects = append(r.Objects, o)
					variants[o.String()] = append(earlier, o.Node)
				}
			}
		}
	}
	return r
}

// A renderer renders one component.
type renderer struct {
	*Rendering
	app       manifest.Site
	component Component

	// workload is what the traits patch, and others are the objects beside it.
	workload *manifest.Node
	others   []*manifest.Node
	lacks    []string
	trait    fieldpath.Path
}

func (r *renderer) render() (objects []Object) {
	if !r.output() {
		r.leaveOut("the component type "+phrase.Quote(r.component.Type), r.component.Entry)
		return nil
	}
	for _, trait := range r.component.Traits {
		if r.workload != nil && !r.applyTrait(trait) {
			r.leaveOut("the trait "+phrase.Quote(trait.Type), trait)
			r.lacks = append(r.lacks, trait.Type)
		}
	}
	for i, n := range append([]*manifest.Node{r.workload}, r.others...) {
		if !n.Is(manifest.Map) {
			continue
		}
		o := Object{Site: r.siteOf(n)}
		switch properties := r.component.Path.Child("properties"); r.component.Type {
		case "raw":
			o.Literal = properties
		case "k8s-objects":
			o.Literal = properties.Child("objects").Index(i)
		}
		if i == 0 {
			o.Lacks = r.lacks
			o.Component = r.component.Path
			o.Trait = r.trait
		}
		objects = append(objects, o)
	}
	return objects
}

func (r *renderer) leaveOut(what string, entry Entry) {
	r.Unknown = append(r.Unknown, Unknown{what + " of " + r.component.Name, entry.Node.Position})
}

func (r *renderer) siteOf(n *manifest.Node) manifest.Site {
	defaults := manifest.NewMap("name", manifest.NewString(r.component.Name))
	if namespace := r.app.Node.Get("metadata", "namespace"); namespace != nil {
		defaults = defaults.With("namespace", namespace)
	}
	if annotations := r.app.Node.Get("metadata", "annotations"); annotations != nil {
		defaults = defaults.With("annotations", annotations) // KubeVela passes them on, topospread/ignore too
	}
	n = n.With("metadata", defaults.Merged(n.Get("metadata")))

	origin := r.app.String()
	if len(r.component.policies) > 0 {
		origin += " with " + strings.Join(r.component.policies, ", ")
	}
	return manifest.Site{
		File: r.app.File, Origin: origin,
		Object: manifest.Object{Node: n, APIVersion: n.Get("apiVersion").Scalar(), Kind: n.Get("kind").Scalar()},
		Locate: func(path fieldpath.Path, atKey bool) (string, manifest.Position) {
			if !r.app.IsEditable() { // the Application is itself rendered from something
				return r.app.Place(r.component.Path, false)
			}
			return r.app.File, cmp.Or(n.LocateWritten(path, atKey), r.component.Node.Position)
		},
	}
}
