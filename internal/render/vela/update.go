package vela

import (
	"cmp"
	"slices"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

// This file is about what KubeVela does to an object that exists already, which a dry run does not show.
// It follows pkg/resourcekeeper/dispatch.go and pkg/utils/apply/apply.go.

// A policyRule is one of the rules of a resource-update, apply-once, read-only or shared-resource policy.
type policyRule struct {
	policy   Entry
	strategy *manifest.Node
}

// ruleFor returns the first rule that selects an object, among the policies of one type.
func (r *renderer) ruleFor(policyType string, o *Made, source output) (_ policyRule, found bool) {
	facts := map[string]string{
		"resourceTypes": o.Kind, "resourceNames": o.Name(), "componentNames": r.component.Name,
		"oamTypes": "TRAIT", "traitTypes": cmp.Or(source.traitType, "AuxiliaryWorkload"),
	}
	switch {
	case r.component.Type == "apply-object": // it gets none of the labels by which the other facts are known
		facts = map[string]string{"resourceTypes": o.Kind, "resourceNames": o.Name()}
	case source.isWorkload:
		facts["oamTypes"], facts["componentTypes"], facts["traitTypes"] = "WORKLOAD", r.component.Type, ""
	}
	for _, policy := range r.application.policiesOfType(policyType) {
		for _, candidate := range policy.Properties().Get("rules").Elements() {
			if selects(candidate.Get("selector"), facts) {
				return policyRule{policy, candidate.Get("strategy")}, true
			}
		}
	}
	return policyRule{}, false
}

// selects follows Match in apis/core.oam.dev/v1alpha1/resource_policy_types.go: each list that is given must
// hold the object's value, and a selector without any list selects nothing.
func selects(selector *manifest.Node, facts map[string]string) (isSelected bool) {
	lists := selector.Only(
		"componentNames", "componentTypes", "oamTypes", "traitTypes", "resourceTypes", "resourceNames")
	for _, list := range lists.Entries() {
		if values := scalars(list.Value); len(values) > 0 {
			fact := facts[list.Key.Text]
			if fact == "" || !slices.Contains(values, fact) {
				return false
			}
			isSelected = true
		}
	}
	return isSelected
}

// followUpdates records what keeps an update from leaving the object as it is written.
func (r *renderer) followUpdates(o *Made, source output) {
	kind := decode.WorkloadKind(o.Object)
	if kind == nil && o.Kind != "PodDisruptionBudget" && !isAutoscaler(o.Node) {
		return
	}
	doubt := func(by policyRule, why string) {
		unknown := unknownEntry("the effect of the policy "+by.policy.Name, by.policy)
		unknown.Why = why
		r.addUnknown(unknown)
		o.Unknowns = append(o.Unknowns, unknown.ofObject())
	}
	if readOnly, found := r.ruleFor("read-only", o, source); found {
		doubt(readOnly, "KubeVela never writes "+o.String())
	}
	if shared, found := r.ruleFor("shared-resource", o, source); found {
		doubt(shared, "another Application may be the one that writes "+o.String())
	}
	once, keptPaths := r.keptPaths(o, source)
	for _, path := range keptPaths {
		isLeftToAutoscaler := path == "spec.replicas" && slices.ContainsFunc(r.others, output.isAutoscaler)
		if bearsOnPlacement(path) && !isLeftToAutoscaler {
			doubt(once, "an update leaves "+path+" of "+o.String()+" as it is in the cluster")
		}
	}
	if kind == nil || kind == workload.Job || kind == workload.Pod { // whose pod spec no update can change
		return
	}

	update, _ := r.ruleFor("resource-update", o, source)
	for _, path := range scalars(update.strategy.Get("recreateFields")) {
		if overlaps(path, kind.Template) || overlaps(path, "spec.replicas") {
			doubt(update, "a change to "+path+" deletes "+o.String()+" with all its pods")
		}
	}
	isScaled := kind == workload.Deployment || kind == workload.StatefulSet
	switch isReplaced := update.strategy.Get("op").Scalar() == "replace"; {
	case isReplaced && isScaled && o.Node.At("spec.replicas") == nil && !slices.Contains(keptPaths, "spec.replicas"):
		// A replacement without replicas gets Kubernetes' default, whatever an autoscaler had set.
		o.Node = o.Node.With("spec.replicas", manifest.NewInt(1))
	case !isReplaced && kind != workload.Custom: // a custom kind gets a JSON merge patch, which sends a list whole
		r.doubtSharedKey(o, kind)
	}
}

// keptPaths returns the paths in an object that an apply-once policy keeps from being updated.
func (r *renderer) keptPaths(o *Made, source output) (policyRule, []string) {
	isEnabled := slices.ContainsFunc(r.application.policiesOfType("apply-once"), func(policy Entry) bool {
		return policy.Properties().Get("enable").IsTrue()
	})
	once, _ := r.ruleFor("apply-once", o, source)
	if !isEnabled || once.strategy.Get("affect").Scalar() == "onStateKeep" {
		return once, nil
	}
	return once, scalars(once.strategy.Get("path"))
}

func bearsOnPlacement(path string) bool {
	return path == "*" || overlaps(path, "spec") && !harmlessField.MatchString(path)
}

// overlaps reports whether one path leads into the other.
func overlaps(path string, other fieldpath.Path) bool {
	return fieldpath.Path(path).Within(other) || other.Within(fieldpath.Path(path))
}

func isAutoscaler(object *manifest.Node) bool {
	return slices.Contains([]string{"HorizontalPodAutoscaler", "ScaledObject"}, object.Get("kind").Scalar())
}

func (o output) isAutoscaler() bool { return isAutoscaler(o.object) }

// doubtSharedKey warns of two constraints on one topology key, and keeps any verdict from resting on them.
//
// KubeVela updates a built-in kind with a three-way strategic merge patch (pkg/utils/apply/patch.go), which knows a
// constraint by its topologyKey alone. So if a Deployment has a soft constraint over zones and the Application adds
// a hard one, the Deployment keeps only the soft one, and KubeVela reports no error.
func (r *renderer) doubtSharedKey(o *Made, kind *workload.Kind) {
	index, key := sharedKey(o.Node.At(kind.Constraints()))
	if index < 0 {
		return
	}
	at := r.component.Path.Child("type")
	if o.trait != "" {
		at = o.trait.Child("type")
	}
	if list := o.writtenList(kind); r.app.Node.At(list.Index(index).Child("topologyKey")).Scalar() == key {
		at = list.Index(index).Child("topologyKey")
	}
	r.warnOfSharedKey(at, key, o.Kind)
	o.Unknowns = append(o.Unknowns, workload.Unknown{
		What:   "which of the two constraints on " + phrase.Quote(key) + " KubeVela keeps in an update",
		Remedy: "keep one constraint for each topologyKey, or add a resource-update policy with op: replace",
	})
}

// warnOfSharedKeyIn is for a trait that could not be applied. The kind of workload may then be unknown,
// so any rule that replaces objects is taken for the cure.
func (r *renderer) warnOfSharedKeyIn(trait Entry) {
	for _, policy := range r.application.policiesOfType("resource-update") {
		for _, candidate := range policy.Properties().Get("rules").Elements() {
			if candidate.Get("strategy", "op").Scalar() == "replace" {
				return
			}
		}
	}
	if index, key := sharedKey(trait.Properties().Get("constraints")); index >= 0 {
		at := trait.Path.Join("properties.constraints").Index(index).Child("topologyKey")
		r.warnOfSharedKey(at, key, cmp.Or(r.workload.Get("kind").Scalar(), workload.Deployment.Name))
	}
}

func (r *renderer) warnOfSharedKey(at fieldpath.Path, key, kind string) {
	message := "two constraints have the key " + phrase.Quote(key) + ", and when KubeVela updates the " + kind +
		" it can lose either without an error; keep one constraint for each key, or add the policy " +
		"{name: replace, type: resource-update, properties: {rules: [{selector: {resourceTypes: [" + kind +
		"]}, strategy: {op: replace}}]}}"
	r.remark(r.app.Diagnostic(diag.Warning, rule.StrategicPatch, at, false, message))
}

// sharedKey returns the first constraint that has the topologyKey of an earlier one, or the index -1.
// Two that also agree in whenUnsatisfiable are invalid, which has a message of its own.
func sharedKey(constraints *manifest.Node) (index int, key string) {
	isSoftByKey := map[string]bool{}
	for i, c := range constraints.Elements() {
		key, isSoft := c.Get("topologyKey").Scalar(), c.Get("whenUnsatisfiable").Scalar() == "ScheduleAnyway"
		if earlierIsSoft, isShared := isSoftByKey[key]; isShared && earlierIsSoft != isSoft {
			return i, key
		}
		isSoftByKey[key] = isSoft
	}
	return -1, ""
}
