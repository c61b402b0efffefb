package vela

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
)

// A renderer renders one component for one destination.
type renderer struct {
	*Rendering
	component Component
	to        destination

	// workload is the object that the traits patch, and others are the objects beside it.
	workload *manifest.Node
	others   []output
	// isPartial says that the workload is of a built-in type, and so has only the fields that bear on placement.
	isPartial bool
	// unknowns, literal and trait are as in [Made].
	unknowns       []workload.Unknown
	literal, trait fieldpath.Path
}

// An output is an object that a component or a trait makes.
type output struct {
	// name is its key in a template's outputs, by which later traits know it.
	name    string
	object  *manifest.Node
	literal fieldpath.Path
	// traitType is set for an object that a trait makes, and isWorkload for the one that the traits patch.
	traitType  string
	isWorkload bool
	// staysLocal is as in [Definition].
	staysLocal bool
}

// An unknownError says why something cannot be worked out here. Any other error says why KubeVela refuses it.
type unknownError string

func (e unknownError) Error() string { return string(e) }

// errNoDefinition has no text, since [Unknown.Why] is empty for a type without a definition.
const errNoDefinition = unknownError("")

func (r *renderer) render() []Made {
	if err := r.applyComponent(); err != nil {
		r.giveUp(err)
		return nil
	}
	if r.workload == nil {
		return nil
	}
	for _, trait := range r.component.Traits {
		var unknown unknownError
		workload, others := r.workload, slices.Clone(r.others)
		switch err := r.applyTrait(trait); {
		case errors.As(err, &unknown):
			r.workload, r.others = workload, others
			r.doubt(r.unknownType("the trait", trait, unknown))
			r.warnOfSharedKeyIn(trait)
		case err != nil && len(r.unknowns) > 0: // what is unknown may be what makes the trait valid
			r.workload, r.others = workload, others
		case err != nil:
			r.refuse(trait, err)
			return nil
		}
	}
	objects, err := r.objects()
	if err != nil {
		r.giveUp(err)
	}
	return objects
}

// giveUp records why the component has no objects.
func (r *renderer) giveUp(err error) {
	var why unknownError
	if !errors.As(err, &why) && len(r.unknowns) == 0 {
		r.refuse(r.component.Entry, err)
		return
	}
	unknown := r.unknownType("the component type", r.component.Entry, err)
	unknown.Component = r.component.Name
	r.addUnknown(unknown)
	for _, trait := range r.component.Traits {
		r.warnOfSharedKeyIn(trait)
	}
}

func (r *renderer) applyComponent() error {
	if found := r.Definitions.find(componentDefinition, r.component.Type, r.app.Namespace()); len(found) > 0 {
		return r.definedComponent(found)
	}
	return r.builtInComponent()
}

func (r *renderer) applyTrait(trait Entry) error {
	if found := r.Definitions.find(traitDefinition, trait.Type, r.app.Namespace()); len(found) > 0 {
		return r.definedTrait(found, trait)
	}
	return r.builtInTrait(trait)
}

func (r *renderer) objects() (objects []Made, _ error) {
	workload := output{object: r.workload, literal: r.literal, isWorkload: true}
	for _, out := range append([]output{workload}, r.others...) {
		n, err := withCUEDefaults(out.object, "")
		if err != nil {
			return nil, err
		}
		if !n.Is(manifest.Map) {
			continue
		}
		// All objects get all that is lacking, since an unknown trait may patch any of the outputs.
		to := r.destinationOf(out, n)
		o := Made{Site: r.siteOf(n, out.name, to), Cluster: to.cluster, Unknowns: slices.Clone(r.unknowns)}
		o.literal = out.literal
		if out.isWorkload && r.component.Type != "apply-object" {
			o.component, o.trait = r.component.Path, r.trait
		}
		r.followUpdates(&o, out)
		objects = append(objects, o)
	}
	return objects, nil
}

// destinationOf returns where one of the component's objects goes.
// It follows renderComponentsAndTraits in the application controller's generator.go.
func (r *renderer) destinationOf(out output, object *manifest.Node) destination {
	if out.staysLocal {
		return namedCluster(LocalCluster, r.app.Namespace())
	}
	if cluster := object.Get("metadata", "labels", clusterLabel).Scalar(); cluster != "" {
		return namedCluster(cluster, r.to.namespace)
	}
	return r.to
}

// siteOf fills in an object's metadata. To the name of an output, KubeVela would add a hash.
func (r *renderer) siteOf(n *manifest.Node, outputName string, to destination) manifest.Site {
	name := strings.TrimSuffix(r.component.Name+"-"+outputName, "-")
	defaults := manifest.NewMap("name", manifest.NewString(name))
	if namespace := r.app.Node.Get("metadata", "namespace"); namespace != nil {
		defaults = defaults.With("namespace", namespace)
	}
	if annotations := r.app.Node.Get("metadata", "annotations"); annotations != nil {
		defaults = defaults.With("annotations", annotations) // KubeVela passes them on, topospread/ignore too
	}
	n = n.With("metadata", defaults.Merged(n.Get("metadata")))
	if to.namespace != "" { // it wins even over a namespace that the object states
		n = n.With("metadata.namespace", manifest.NewString(to.namespace))
	}

	origin := r.app.String()
	if len(r.component.overriddenBy) > 0 {
		origin += " with " + strings.Join(r.component.overriddenBy, ", ")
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

func orDefaultNamespace(namespace string) string { return cmp.Or(namespace, metav1.NamespaceDefault) }
