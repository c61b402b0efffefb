package source

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/spread/diag"
)

// Read returns the document's workloads in full, with all that bears on where their pods go.
func (d *Document) Read() (p Placed) {
	for _, o := range d.Objects {
		if o.Expansion != nil {
			p.addFaultsOf(o)
		}
	}
	for o := range d.Deployed() {
		var found placeholders
		if d.mayHavePlaceholders(o) {
			o.Node, found = withoutPlaceholders(o)
		}
		if cause := d.causeToPassOver(o); cause != nil {
			d.Account.PassOver(cause, o.Site)
			continue
		}
		object, faults := d.decode(o)
		p.Faults = append(p.Faults, faults...)
		if object.Typed != nil && len(faults) == 0 {
			object.Unknowns = slices.Concat(object.Unknowns, p.addPlaceholders(o, found, d.Input.Build))
			p.Objects = append(p.Objects, object)
		}
	}
	return p
}

// causeToPassOver returns why an object is not deployed as it stands, or nil.
func (d *Document) causeToPassOver(o Item) *Cause {
	switch {
	case o.Workload != nil && isTransient(o):
		return Transient
	case o.Made != nil && o.Made.IsReplaced:
		return Variant
	case d.isUnlisted(o):
		return Unlisted
	case d.isSkipped(o):
		return Skipped
	case o.Workload == nil:
		return nil
	case o.IsPatch, !o.IsWhole() && o.Node.At(o.Workload.PodLabels()) == nil && o.Workload.Group == "apps":
		return Patch
	}
	return nil
}

// decode returns an Object without a Typed for one that does not bear on where pods go.
func (d *Document) decode(o Item) (object Object, faults diag.List) {
	object = Object{Build: d.Input.Build, Cluster: o.cluster(), release: d.printedReleaseOf(o)}
	if o.Made != nil {
		object.Unknowns = slices.Clone(o.Made.Unknowns)
		for _, text := range o.Made.Placeholders {
			unknown := workload.Unknown{What: "the value of " + text, Remedy: d.Input.Build.DefineVariable(text)}
			object.Unknowns = append(object.Unknowns, unknown)
		}
	}
	switch {
	case o.Workload == nil:
		object.Typed, faults = related(o)
		switch o.Kind {
		case "PodDisruptionBudget", "HorizontalPodAutoscaler":
			object.Address = o.Address("spec.minAvailable", "spec.maxUnavailable")
		case "Service":
			object.Address = o.Address("spec.externalTrafficPolicy", "spec.internalTrafficPolicy")
		case workload.MutatingWebhooksKind, workload.ValidatingWebhooksKind:
			object.Address = o.Address("webhooks")
		}
	case o.Workload == workload.Pod && o.Node.Get("status", "phase") != nil:
		d.Account.Workloads++
		object.Typed, faults = runningPod(o)
	default:
		d.Account.Workloads++
		object.Typed, faults = validWorkload(o)
		object.Address = o.Address(o.Workload.Constraints(), "kind", "spec.replicas", "spec.strategy")
		object.Ref = d.RefOf(o)
		object.Unknowns = slices.Concat(d.Input.Build.AllUnknowns(), object.Unknowns, gatedFields(o), d.missingOwner(o))
	}
	return object, faults
}

// gatedFields returns the fields of a workload that bear on placement, and that the API types here do not have.
func gatedFields(o Item) (unknowns []workload.Unknown) {
	for _, field := range decode.GatedFields(o.Object, o.Workload) {
		if field.IsUntyped {
			what := "the field " + string(field.Path) + ", which is behind the gate " + field.Gate
			unknowns = append(unknowns, workload.Unknown{What: what})
		}
	}
	return unknowns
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

func (p *Placed) addFaultsOf(written Item) {
	for _, remark := range written.Expansion.Remarks {
		if remark.Severity == diag.Error {
			p.Faults = append(p.Faults, remark)
		}
	}
	for _, gap := range written.Expansion.Gaps {
		c := UnknownComponent{Kind: "Component", Namespace: written.Namespace(), Name: gap.Workload}
		if written.Expansion.IsOfOperator {
			c.Kind = written.Kind
		}
		c.Diagnostic = written.Diagnostic(diag.Warning, "", gap.Path.Child("type"), false, gap.What)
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

// RelatedAmong decodes those objects of the project file that bear on where pods go, such as a StorageClass.
func RelatedAmong(given []render.Resource) (objects []runtime.Object, _ error) {
	var faults diag.List
	for _, o := range given {
		obj, own := related(Item{Site: o.Site})
		if faults = append(faults, own...); obj != nil {
			objects = append(objects, obj)
		}
	}
	return objects, faults.Err()
}
