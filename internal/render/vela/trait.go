package vela

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/render/evaluate"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

// harmlessTraits are the built-in traits that never bear on where pods go.
var harmlessTraits = []string{
	"command", "container-image", "env", "expose", "gateway", "hostalias", "init-container", "lifecycle",
	"podsecuritycontext", "pure-ingress", "securitycontext", "service-account", "service-binding", "sidecar",
	"startup-probe",
}

// builtInTrait applies one of KubeVela's own traits, as far as it bears on where pods go.
// It follows the definitions in vela-templates/definitions/internal/trait.
func (r *renderer) builtInTrait(trait Entry) error {
	properties := trait.Properties()
	isKnown := true
	switch trait.Type {
	case SpreadTrait:
		return r.spread(trait)
	case "affinity":
		return r.affinity(trait)
	case "json-patch":
		return r.patchAsJSON(trait, jsonPatch)
	case "json-merge-patch":
		return r.patchAsJSON(trait, jsonMergePatch)
	case "scaler":
		r.set("spec.replicas", cmp.Or(properties.Get("replicas"), manifest.NewInt(1)))
	case "hpa", "cpuscaler":
		r.others = append(r.others, output{object: r.autoscaler(properties), traitType: trait.Type})
	case "labels":
		if r.hasPodTemplate() {
			r.merge(r.kind().PodLabels(), properties)
		}
	case "annotations":
		r.merge("metadata.annotations", properties)
	case "resource":
		r.resources(properties)
	case "k8s-update-strategy":
		r.updateStrategy(trait)
	case "storage":
		isKnown = len(properties.Get("pvc").Elements()) == 0
	case "container-ports":
		isKnown = !bytes.Contains(properties.AppendJSON(nil), []byte(`"hostPort"`))
	default:
		isKnown = slices.Contains(harmlessTraits, trait.Type)
	}
	if !isKnown {
		return errNoDefinition
	}
	return nil
}

func (r *renderer) patchAsJSON(trait Entry, strategy string) error {
	patched, err := patchedAsJSON(r.workload, trait.Properties().Without(), strategy)
	if err != nil && r.isPartial { // its path may lead to a field that is left out here
		return unknownError(err.Error())
	}
	r.workload = patched
	return err
}

// patchPodSpec applies a patch to spec.template.spec, where the built-in traits put it whatever the kind.
func (r *renderer) patchPodSpec(trait Entry, podSpec *manifest.Node) error {
	return r.patch(&evaluate.Patch{Value: new(manifest.Node).With(workload.Custom.PodSpec(), podSpec)}, trait)
}

func (r *renderer) kind() *workload.Kind {
	return workload.Lookup(r.workload.Get("apiVersion").Scalar(), r.workload.Get("kind").Scalar())
}

func (r *renderer) set(path fieldpath.Path, value *manifest.Node) {
	if value != nil {
		r.workload = r.workload.With(path, value)
	}
}

func (r *renderer) merge(path fieldpath.Path, patch *manifest.Node) {
	r.set(path, r.workload.At(path).Merged(patch))
}

func (r *renderer) spread(trait Entry) error {
	written := trait.Properties().Field("constraints")
	if written.Value == nil {
		return nil
	}
	list := *written.Value
	list.Items = nil
	for _, c := range written.Value.Items {
		list.Items = append(list.Items, withTraitDefaults(c))
	}
	// The key's position stands for the list as a whole.
	key := manifest.NewString(workload.ConstraintsField)
	key.Position = written.Key.Position
	if r.hasPodTemplate() {
		r.trait = trait.Path
		r.reportDropped(trait, func(decode.Fault) bool { return true })
	}
	return r.patchPodSpec(trait, &manifest.Node{Kind: manifest.Map, Fields: []manifest.Field{{Key: key, Value: &list}}})
}

// reportDropped warns of the unknown fields in a trait's constraints that are sure to be dropped.
func (r *renderer) reportDropped(trait Entry, isSure func(decode.Fault) bool) {
	for _, fault := range decode.Constraints(trait.Properties().Get("constraints"), decode.Trait).ShapeFaults() {
		if fault.Class == decode.Dropped && isSure(fault) {
			path := trait.Path.Join("properties.constraints").Join(fault.Path)
			r.remark(r.app.Diagnostic(diag.Warning, rule.UnknownField, path, true, fault.Message))
		}
	}
}

// withTraitDefaults returns a constraint as the trait renders it.
func withTraitDefaults(c *manifest.Node) *manifest.Node {
	if !c.Is(manifest.Map) {
		return c
	}
	c = c.Only(decode.ConstraintFields...)
	if c.Get("whenUnsatisfiable") == nil {
		c = c.With("whenUnsatisfiable", manifest.NewString("DoNotSchedule"))
	}
	if c.Get("labelSelector") == nil {
		c = c.With("labelSelector", &manifest.Node{Kind: manifest.Map})
	}
	return withOperators(c)
}

// withOperators gives each of the matchExpressions and matchFields in a value the operator In, unless it has one.
func withOperators(n *manifest.Node) *manifest.Node {
	out := *n
	out.Fields, out.Items = slices.Clone(n.Fields), slices.Clone(n.Items)
	for i, item := range out.Items {
		out.Items[i] = withOperators(item)
	}
	for i, f := range out.Fields {
		out.Fields[i].Value = withOperators(f.Value)
		if f.Key.Text != "matchExpressions" && f.Key.Text != "matchFields" {
			continue
		}
		for j, e := range out.Fields[i].Value.Items {
			if e.Is(manifest.Map) && e.Get("operator") == nil {
				out.Fields[i].Value.Items[j] = e.With("operator", manifest.NewString("In"))
			}
		}
	}
	return &out
}

func (r *renderer) autoscaler(properties *manifest.Node) *manifest.Node {
	target := manifest.NewMap("apiVersion", cmp.Or(properties.Get("targetAPIVersion"), manifest.NewString("apps/v1"))).
		With("kind", cmp.Or(properties.Get("targetKind"), manifest.NewString("Deployment"))).
		With("name", manifest.NewString(r.component.Name))
	return manifest.NewMap("apiVersion", manifest.NewString("autoscaling/v1")).
		With("kind", manifest.NewString("HorizontalPodAutoscaler")).
		With("spec.scaleTargetRef", target).
		With("spec.minReplicas", cmp.Or(properties.Get("min"), manifest.NewInt(1))).
		With("spec.maxReplicas", cmp.Or(properties.Get("max"), manifest.NewInt(10)))
}

func (r *renderer) affinity(trait Entry) error {
	properties, podSpec := trait.Properties(), &manifest.Node{Kind: manifest.Map}
	kinds := []string{"podAffinity", "podAntiAffinity", "nodeAffinity"}
	if len(properties.Without(append(kinds, "tolerations")...).Fields) > 0 {
		return unknownError("it has properties that a platform has added")
	}
	for _, kind := range kinds {
		for _, strength := range []string{"required", "preferred"} {
			if terms := properties.Get(kind, strength); terms != nil {
				path := fieldpath.Path("affinity." + kind + "." + strength + "DuringSchedulingIgnoredDuringExecution")
				podSpec = podSpec.With(path, withOperators(terms))
			}
		}
	}
	return r.patchPodSpec(trait, podSpec.Merged(properties.Only("tolerations")))
}

// resources sets the requests and limits of the first container, with the trait's defaults for what is left out.
func (r *renderer) resources(properties *manifest.Node) {
	first := r.kind().PodSpec().Child("containers").Index(0)
	if r.workload.At(first) == nil {
		return
	}
	defaults := manifest.NewMap("cpu", manifest.NewInt(1)).With("memory", manifest.NewString("2048Mi"))
	if properties.Get("requests") == nil && properties.Get("limits") == nil {
		both := defaults.Merged(properties.Only("cpu", "memory"))
		properties = manifest.NewMap("requests", both).With("limits", both)
	}
	for _, f := range properties.Only("requests", "limits").Fields {
		r.set(first.Child("resources").Child(f.Key.Text), defaults.Merged(f.Value))
	}
}

// updateStrategy writes the field of the trait's targetKind, whatever the workload's own kind.
func (r *renderer) updateStrategy(trait Entry) {
	target := cmp.Or(trait.Properties().Get("targetKind").Scalar(), workload.Deployment.Name)
	kind := r.workload.Get("kind").Scalar()
	if (target == workload.Deployment.Name) != (kind == workload.Deployment.Name) && r.kind() != workload.Custom {
		r.warn(trait, rule.TraitMissesWorkload, "the trait sets the strategy of a "+target+", "+
			"so this "+kind+" keeps its own; write targetKind: "+kind)
		return
	}
	path, typeOfOtherKinds := fieldpath.Path("spec.updateStrategy"), "Recreate"
	fields := []string{"maxSurge", "maxUnavailable"}
	switch target {
	case workload.Deployment.Name:
		path, typeOfOtherKinds = "spec.strategy", "OnDelete"
	case workload.StatefulSet.Name:
		fields = []string{"partition"}
	}
	written := trait.Properties().Get("strategy")
	strategy := manifest.NewMap("type", cmp.Or(written.Get("type"), manifest.NewString("RollingUpdate")))
	switch strategy.Get("type").Scalar() {
	case typeOfOtherKinds: // the trait writes nothing then
		return
	case "RollingUpdate":
		strategy = strategy.With("rollingUpdate", written.Get("rollingStrategy").Only(fields...))
	}
	r.set(path, strategy)
}
