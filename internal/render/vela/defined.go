package vela

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/render/evaluate"
)

// definedComponent makes the objects of a component whose type the input defines.
func (r *renderer) definedComponent(found []*Definition) error {
	result, err := r.evaluate(found, r.component.Entry)
	if err != nil {
		return err
	}
	if !result.Output.Is(manifest.Map) {
		return unknownError("its definition has no output")
	}
	r.workload = result.Output.PlacedLike(nil, r.component.Node.Position)
	r.addOutputs(result.Outputs, r.component.Entry, found[0])
	return nil
}

// definedTrait applies a trait that the input defines.
func (r *renderer) definedTrait(found []*Definition, trait Entry) error {
	result, err := r.evaluate(found, trait)
	if err != nil {
		return err
	}
	if found[0].managesWorkload {
		r.doubt(r.unknownType("the trait", trait, unknownError("it deploys the workload in KubeVela's place")))
	}
	r.addOutputs(result.Outputs, trait, found[0])
	use := Use{Component: r.component.Name, Trait: trait}
	if p := result.Patch; p != nil {
		p.Value = p.Value.PlacedLike(nil, trait.Node.Position)
		use.Constraints, use.Path = r.placeConstraints(p, trait)
		if err := r.patch(p, trait); err != nil {
			return err
		}
	}
	for i, other := range r.others {
		if p := result.PatchOutputs[other.name]; p != nil {
			// KubeVela takes no JSON patch here.
			patch := p.Value.PlacedLike(nil, trait.Node.Position)
			r.others[i].object, err = patcher{p.Directives}.unify(other.object, patch, cursor{})
			if err != nil {
				return err
			}
		}
	}
	r.Uses = append(r.Uses, use)
	return nil
}

// placeConstraints returns the constraints in a trait's patch, if it has any, and their path in the workload.
// So that findings point at what the user wrote, it gives each constraint the position of its source among the
// trait's properties. It also reports the misspelt properties that the template dropped.
func (r *renderer) placeConstraints(p *evaluate.Patch, trait Entry) (*manifest.Node, fieldpath.Path) {
	for _, path := range []fieldpath.Path{workload.Custom.Constraints(), workload.CronJob.Constraints()} {
		list, err := withCUEDefaults(p.Value.At(path), path)
		if !list.Is(manifest.List) || err != nil {
			continue
		}
		written := trait.Properties().Get("constraints")
		inOrder := &manifest.Node{Kind: manifest.List}
		for _, c := range list.Items {
			inOrder.Items = append(inOrder.Items, sourceOf(c, written))
		}
		p.Value = p.Value.With(path, p.Value.At(path).PlacedLike(inOrder, trait.Node.Position))
		r.reportDropped(trait, func(f decode.Fault) bool { return f.Meant != "" })
		if path == r.kind().Constraints() {
			r.trait = trait.Path
		}
		return list.PlacedLike(inOrder, trait.Node.Position), path
	}
	return nil, ""
}

// sourceOf returns the written constraint that a rendered one comes from, or nil.
func sourceOf(rendered, written *manifest.Node) *manifest.Node {
	for _, c := range written.Elements() {
		action := cmp.Or(c.Get("whenUnsatisfiable").Scalar(), "DoNotSchedule")
		if manifest.Equal(c.Get("topologyKey"), rendered.Get("topologyKey")) &&
			action == rendered.Get("whenUnsatisfiable").Scalar() {
			return c
		}
	}
	return nil
}

func (r *renderer) addOutputs(outputs *manifest.Node, from Entry, d *Definition) {
	for _, f := range outputs.Entries() {
		out := output{name: f.Key.Text, object: f.Value.PlacedLike(nil, from.Node.Position)}
		if d.kind == traitDefinition {
			out.traitType, out.staysLocal = from.Type, d.staysLocal
		}
		r.others = append(r.others, out)
	}
}

func (r *renderer) evaluate(found []*Definition, entry Entry) (evaluate.Result, error) {
	d := found[0]
	context := r.context()
	if len(found) > 1 {
		return evaluate.Result{}, unknownError("the input has different definitions of it")
	}
	if err := r.canEvaluate(d, context); err != nil {
		return evaluate.Result{}, err
	}
	parameter := entry.Properties()
	if parameter.IsUnset() {
		parameter = &manifest.Node{Kind: manifest.Map}
	}
	result := evaluate.Template(d.template, parameter, context)
	// What is missing may be a part of the workload that the built-in types leave out here.
	mayLackContext := r.isPartial && (d.readsContext["output"] || d.readsContext["outputs"]) &&
		!strings.Contains(result.Incomplete, "parameter")
	switch {
	case result.Unsupported != "", result.Incomplete != "" && mayLackContext:
		return result, unknownError(cmp.Or(result.Unsupported, result.Incomplete))
	case result.Conflict != "", result.Incomplete != "":
		return result, errors.New(cmp.Or(result.Conflict, result.Incomplete))
	}
	return result, nil
}

// omittedFields are the fields of a pod spec that the built-in types and traits set in KubeVela, and not here.
var omittedFields = []string{
	"args", "command", "env", "hostAliases", "imagePullPolicy", "imagePullSecrets", "initContainers", "livenessProbe",
	"ports", "readinessProbe", "restartPolicy", "securityContext", "serviceAccountName", "volumeMounts", "volumes",
}

// canEvaluate returns an [unknownError] if the template reads something that the context lacks only here.
func (r *renderer) canEvaluate(d *Definition, context *manifest.Node) error {
	if d.template == "" {
		return unknownError("its definition has no template in CUE")
	}
	for _, name := range slices.Sorted(maps.Keys(d.readsContext)) {
		isOfTheCluster := name == "cluster" || name == "custom"
		if isOfTheCluster && context.Get(name) == nil || name == "outputs" && r.isPartial {
			return unknownError("it reads context." + name + ", which is not known here")
		}
	}
	for _, name := range omittedFields {
		if r.isPartial && d.readsContext["output"] && d.readsFields[name] {
			return unknownError("it reads the " + name + " of a built-in component, which are not known here")
		}
	}
	return nil
}

// context returns what a template sees when the Application is first deployed. It follows pkg/cue/process/handle.go.
func (r *renderer) context() *manifest.Node {
	text := manifest.NewString
	metadata := r.app.Node.Get("metadata")
	minor := cmp.Or(r.Definitions.KubeMinor, int(validation.Newest))
	version := manifest.NewMap("major", text("1")).With("minor", manifest.NewInt(minor)).
		With("gitVersion", text(fmt.Sprint("v1.", minor, ".0"))).With("platform", text("linux/amd64"))
	context := manifest.NewMap("name", text(r.component.Name)).
		With("namespace", text(orDefaultNamespace(cmp.Or(r.to.namespace, r.app.Namespace())))).
		With("appName", text(r.app.Name())).
		With("appRevision", text(r.app.Name()+"-v1")).
		With("appRevisionNum", manifest.NewInt(1)).
		With("revision", text(r.revision())).
		With("appLabels", metadata.Get("labels").Without()).
		With("appAnnotations", metadata.Get("annotations").Without()).
		With("components", r.app.Node.Get("spec", "components")).
		With("clusterVersion", version).
		With("replicaKey", text(r.component.replicaKey)).With("workflowName", text("")).With("publishVersion", text(""))
	if !r.to.isSelector {
		context = context.With("cluster", text(r.to.cluster))
	}
	if r.workload != nil {
		context = context.With("output", r.workload)
	}
	for _, other := range r.others {
		if other.name != "" {
			context = context.With(fieldpath.Path("outputs").Child(other.name), other.object)
		}
	}
	return context
}

func (r *renderer) revision() string { return r.component.Name + "-v1" }
