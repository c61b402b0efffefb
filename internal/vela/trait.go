package vela

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/topospread/topospread/internal/decode"
	"github.com/topospread/topospread/internal/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/rule"
	"github.com/topospread/topospread/internal/workload"
	"github.com/topospread/topospread/spread/diag"
)

// harmlessTraits are the built-in traits that never bear on where pods go.
var harmlessTraits = []string{
	"command", "container-image", "env", "expose", "gateway", "hostalias", "init-container", "lifecycle",
	"podsecuritycontext", "pure-ingress", "securitycontext", "service-account", "service-binding", "sidecar",
	"startup-probe",
}

// OnCronJob is what to say of the spread trait on a component that makes a CronJob.
const OnCronJob = "the trait patches spec.template, which a CronJob does not have, " +
	"so its pods are not spread; use a preset trait, made with definition --defaults"

// applyTrait reports whether the trait is known.
func (r *renderer) applyTrait(trait Entry) bool {
	properties := trait.Properties()
	switch trait.Type {
	case SpreadTrait:
		r.spread(trait)
	case "scaler":
		r.set("spec.replicas", cmp.Or(properties.Get("replicas"), manifest.NewInt(1)))
	case "hpa", "cpuscaler":
		r.others = append(r.others, r.autoscaler(properties))
	case "labels":
		if r.kind() != workload.CronJob { // the trait knows only spec.template
			r.merge(r.kind().PodLabels(), properties)
		}
	case "annotations":
		r.merge("metadata.annotations", properties)
	case "affinity":
		return r.affinity(properties)
	case "resource":
		r.resources(properties)
	case "k8s-update-strategy":
		r.updateStrategy(properties.Get("strategy"))
	case "storage":
		return len(properties.Get("pvc").Elements()) == 0
	case "container-ports":
		return !bytes.Contains(properties.AppendJSON(nil), []byte(`"hostPort"`))
	default:
		return slices.Contains(harmlessTraits, trait.Type)
	}
	return true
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

func (r *renderer) spread(trait Entry) {
	if r.kind() == workload.CronJob {
		path := trait.Path.Child("type")
		r.Remarks = append(r.Remarks, r.app.Diagnostic(diag.Warning, rule.TraitOnCronJob, path, false, OnCronJob))
		return
	}
	written := trait.Properties().Field("constraints")
	if written.Value == nil {
		return
	}
	list := *written.Value
	list.Items = nil
	for _, c := range written.Value.Items {
		list.Items = append(list.Items, withDefaults(c))
	}
	// The key's position stands for the list as a whole.
	key := manifest.NewString(workload.ConstraintsField)
	key.Position = written.Key.Position
	podSpec := &manifest.Node{Kind: manifest.Map, Fields: []manifest.Field{{Key: key, Value: &list}}}
	r.merge(workload.Custom.PodSpec(), podSpec)
	r.trait = trait.Path

	for _, fault := range decode.Constraints(written.Value, decode.Trait).ShapeFaults() {
		if fault.Class == decode.Dropped {
			path := trait.Path.Join("properties.constraints").Join(fault.Path)
			r.Remarks = append(r.Remarks, r.app.Diagnostic(diag.Warning, rule.UnknownField, path, true, fault.Message))
		}
	}
}

// withDefaults returns a constraint as the trait renders it.
func withDefaults(c *manifest.Node) *manifest.Node {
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

// affinity reports whether it knows all of the properties; platforms add their own.
func (r *renderer) affinity(properties *manifest.Node) bool {
	podSpec := r.kind().PodSpec()
	kinds := []string{"podAffinity", "podAntiAffinity", "nodeAffinity"}
	for _, kind := range kinds {
		for _, strength := range []string{"required", "preferred"} {
			if terms := properties.Get(kind, strength); terms != nil {
				path := podSpec.Child("affinity").Child(kind).Child(strength + "DuringSchedulingIgnoredDuringExecution")
				r.set(path, withOperators(terms))
			}
		}
	}
	r.set(podSpec.Child("tolerations"), properties.Get("tolerations"))
	return len(properties.Without(append(kinds, "tolerations")...).Fields) == 0
}

// resources sets those of the first container. The defaults are the trait's.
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

func (r *renderer) updateStrategy(strategy *manifest.Node) {
	path := fieldpath.Path("spec.updateStrategy")
	if r.kind() == workload.Deployment {
		path = "spec.strategy"
	}
	r.set(path.Child("type"), strategy.Get("type"))
	r.set(path.Child("rollingUpdate"), strategy.Get("rollingStrategy"))
}
