package policy

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/spread"
)

// KyvernoCEL returns a Kyverno MutatingPolicy as YAML, for Kyverno 1.17 or later.
func KyvernoCEL(b spread.Builder, opts Options) ([]byte, error) {
	d, err := newDesign(b, opts)
	if err != nil {
		return nil, err
	}
	spec := d.celPolicy()
	// The Kyverno CLI v1.19 passes over objectSelector, so a condition says the same again.
	if d.Selector != nil {
		spec.MatchConditions = append(spec.MatchConditions, celExpression{"has-labels", celSelector(d.Selector)})
	}
	// Otherwise Kyverno would derive rules for every controller from one for Pods.
	spec.Autogen = map[string]map[string][]string{"podControllers": {"controllers": {}}}
	meta := metadata{Name: d.Name, Annotations: map[string]string{leastKyverno: "1.17.0"}}
	return toYAML(object[celPolicy]{"policies.kyverno.io/v1", "MutatingPolicy", meta, spec}), nil
}

// Admission returns a MutatingAdmissionPolicy and its binding as YAML, in the
// API version that opts.KubeVersion serves. Before Kubernetes 1.36 the API
// server needs the MutatingAdmissionPolicy feature gate and that version turned on.
func Admission(b spread.Builder, opts Options) ([]byte, error) {
	d, err := newDesign(b, opts)
	if err != nil {
		return nil, err
	}
	apiVersion := d.version.AdmissionPolicyAPI()
	if apiVersion == "" {
		return nil, fmt.Errorf("a MutatingAdmissionPolicy needs Kubernetes %s or later, not %s; use Kyverno there",
			validation.HasAdmissionPolicy, d.version)
	}
	spec := d.celPolicy()
	spec.FailurePolicy = "Fail"
	spec.ReinvocationPolicy = "Never"
	policy := toYAML(object[celPolicy]{apiVersion, "MutatingAdmissionPolicy", metadata{Name: d.Name}, spec})
	binding := toYAML(object[map[string]string]{
		APIVersion: apiVersion,
		Kind:       "MutatingAdmissionPolicyBinding",
		Metadata:   metadata{Name: d.Name},
		Spec:       map[string]string{"policyName": d.Name},
	})
	return fmt.Appendf(policy, "---\n%s", binding), nil
}

// celPolicy is the spec of both kinds of policy.
type celPolicy struct {
	Autogen            map[string]map[string][]string `json:"autogen,omitempty"`
	FailurePolicy      string                         `json:"failurePolicy,omitempty"`
	ReinvocationPolicy string                         `json:"reinvocationPolicy,omitempty"`
	MatchConstraints   struct {
		ObjectSelector *metav1.LabelSelector `json:"objectSelector,omitempty"`
		ResourceRules  []resourceRule        `json:"resourceRules"`
	} `json:"matchConstraints"`
	MatchConditions []celExpression `json:"matchConditions,omitempty"`
	Variables       []celExpression `json:"variables"`
	Mutations       [1]struct {
		PatchType string        `json:"patchType"`
		JSONPatch celExpression `json:"jsonPatch"`
	} `json:"mutations"`
}

type resourceRule struct {
	APIGroups   []string `json:"apiGroups"`
	APIVersions []string `json:"apiVersions"`
	Operations  []string `json:"operations"`
	Resources   []string `json:"resources"`
}

type celExpression struct {
	Name       string `json:"name,omitempty"`
	Expression string `json:"expression"`
}

func (d design) celPolicy() celPolicy {
	var p celPolicy
	p.MatchConstraints.ObjectSelector = d.Selector
	for _, kind := range d.kinds {
		p.MatchConstraints.ResourceRules = append(p.MatchConstraints.ResourceRules, resourceRule{
			APIGroups:   []string{kind.Group},
			APIVersions: []string{"v1"},
			Operations:  operations(kind),
			Resources:   []string{kind.Resource},
		})
	}
	require := func(name, expression string) {
		if expression != "true" {
			p.MatchConditions = append(p.MatchConditions, celExpression{name, expression})
		}
	}
	if len(d.Namespaces) > 0 {
		require("in-namespace", "request.namespace in "+string(toNode(d.Namespaces).AppendJSON(nil)))
	}
	if len(d.ExcludeNamespaces) > 0 {
		require("not-excluded", "!(request.namespace in "+string(toNode(d.ExcludeNamespaces).AppendJSON(nil))+")")
	}
	if d.Mode != Replace {
		require("has-no-constraints", d.byKind(func(k *workload.Kind) string {
			return optional(k.Constraints()) + ".orValue([]).size() == 0"
		}))
	}
	require("has-no-owner", d.byKind(func(k *workload.Kind) string {
		if d.skipsOwned(k) {
			return optional("metadata.ownerReferences") + ".orValue([]).size() == 0"
		}
		return "true"
	}))

	p.Variables = []celExpression{{"path", d.byKind(func(k *workload.Kind) string { return celString(pointer(k)) })}}
	patch := d.byKind(d.celPatch)
	if patch != d.celPatch(d.kinds[0]) {
		patch = "(" + patch + ")" // CEL takes no bare choice in the middle of another
	}
	if d.takesSelector {
		const selectorKeys = "variables.ownSelector.?matchLabels.orValue({}).map(key, key) +\n" +
			"variables.ownSelector.?matchExpressions.orValue([]).map(e, e.key)"
		p.Variables = append(p.Variables,
			celExpression{"ownSelector", d.byKind(celOwnSelector)},
			celExpression{"selectorKeys", selectorKeys},
		)
		if slices.ContainsFunc(d.kinds, func(k *workload.Kind) bool { return d.celRemovals(k) != "" }) {
			p.Variables = append(p.Variables, celExpression{"podLabels", d.byKind(d.celPodLabels)})
		}
		patch = "variables.selectorKeys.size() > 0 ?\n" + patch + " : []"
	}
	p.Mutations[0].PatchType = "JSONPatch"
	p.Mutations[0].JSONPatch.Expression = patch
	return p
}

func (d design) celPatch(kind *workload.Kind) string {
	return "[JSONPatch{op: \"add\", path: variables.path, value: " + d.celList(kind) + "}]" + d.celRemovals(kind)
}

// celRemovals takes the keys of matchLabelKeys out of each selector that is the workload's, as the builder does.
func (d design) celRemovals(kind *workload.Kind) string {
	var patches strings.Builder
	for i, c := range d.fitted[kind] {
		if c.LabelSelector != nil || len(c.MatchLabelKeys) == 0 {
			continue
		}
		keys := string(toNode(c.MatchLabelKeys).AppendJSON(nil))
		fmt.Fprintf(&patches, ` +
%[2]s.filter(key, key in variables.ownSelector.?matchLabels.orValue({})).map(key,
  JSONPatch{op: "remove", path: variables.path + "/%[1]d/labelSelector/matchLabels/" + key.replace("/", "~1")}) +
(has(variables.ownSelector.matchExpressions) ? [JSONPatch{
  op: "add", path: variables.path + "/%[1]d/labelSelector/matchExpressions",
  value: variables.ownSelector.matchExpressions.filter(e,
    !(e.key in %[2]s && e.key in variables.podLabels))}] : [])`, i, keys)
	}
	return patches.String()
}

// celPodLabels lists the keys that the pods have, with those of matchLabelKeys that their controller adds.
func (d design) celPodLabels(kind *workload.Kind) string {
	added := []string{}
	for _, c := range d.fitted[kind] {
		for _, key := range c.MatchLabelKeys {
			if isAdded(kind, key) && !slices.Contains(added, key) {
				added = append(added, key)
			}
		}
	}
	return "(" + optional(kind.PodLabels()) + ".orValue({}).map(key, key) + " + string(toNode(added).AppendJSON(nil)) +
		")"
}

// byKind returns an expression that chooses by the admitted object's kind, if the kinds differ in it.
func (d design) byKind(expression func(*workload.Kind) string) string {
	var choice strings.Builder
	usual := expression(d.kinds[0])
	for _, kind := range d.kinds[1:] {
		if own := expression(kind); own != usual {
			fmt.Fprintf(&choice, "object.kind == %q ? %s :\n", kind.Name, own)
		}
	}
	return choice.String() + usual
}

func celSelector(selector *metav1.LabelSelector) string {
	var conditions []string
	for _, e := range workload.Requirements(selector) {
		label := "object.metadata.?labels[?" + celString(e.Key) + "]"
		condition := label + ".hasValue()"
		if len(e.Values) > 0 {
			condition += " && " + label + ".value() in " + string(toNode(e.Values).AppendJSON(nil))
		}
		if e.Operator == metav1.LabelSelectorOpNotIn || e.Operator == metav1.LabelSelectorOpDoesNotExist {
			condition = "!(" + condition + ")"
		}
		conditions = append(conditions, condition)
	}
	return strings.Join(conditions, " &&\n")
}

func optional(path fieldpath.Path) string { return "object.?" + strings.Join(path.Keys(), ".?") }

func celOwnSelector(kind *workload.Kind) string {
	selector := optional(kind.Selector)
	labels := `dyn({"matchLabels": ` + optional(kind.PodLabels()) + ".orValue({})})"
	switch {
	case kind.Group == "apps": // it must have one
		return "dyn(object." + string(kind.Selector) + ")"
	case kind == workload.ReplicationController:
		return fmt.Sprintf(`(%s.orValue({}).size() > 0 ? dyn({"matchLabels": object.%s}) : %s)`,
			selector, kind.Selector, labels)
	case kind.Selector == "":
		return labels
	}
	return fmt.Sprintf("(%s.orValue({}).size() > 0 ? dyn(object.%s) : %s)", selector, kind.Selector, labels)
}

func (d design) celList(kind *workload.Kind) string {
	var list strings.Builder
	list.WriteString("[\n")
	for _, c := range d.fitted[kind] {
		list.WriteString("  {\n")
		for _, f := range toNode(c).Fields {
			fmt.Fprintf(&list, "    %s: dyn(%s),\n", celString(f.Key.Text), celValue(f.Value))
		}
		if c.LabelSelector == nil {
			list.WriteString("    \"labelSelector\": dyn(variables.ownSelector),\n")
		}
		list.WriteString("  },\n")
	}
	return list.String() + "]"
}

// celValue wraps a map's values in dyn, because the API server's CEL wants them all of one type.
func celValue(n *manifest.Node) string {
	var parts []string
	switch n.Kind {
	case manifest.Map:
		for _, f := range n.Fields {
			parts = append(parts, celString(f.Key.Text)+": dyn("+celValue(f.Value)+")")
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case manifest.List:
		for _, item := range n.Items {
			parts = append(parts, celValue(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return string(n.AppendJSON(nil))
}

// celString relies on a JSON string being a CEL string.
func celString(text string) string { return string(manifest.AppendQuoted(nil, text)) }
