package policy

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread"
)

// Kyverno returns a Kyverno ClusterPolicy as YAML, for Kyverno 1.10 or later. It refuses a topology key
// that Kyverno would take for an expression.
func Kyverno(b spread.Builder, opts Options) ([]byte, error) {
	d, err := newDesign(b, opts)
	if err != nil {
		return nil, err
	}
	var faults []validation.Fault
	for i, c := range d.constraints {
		if looksLikeKyvernoExpression(c.TopologyKey) {
			key := phrase.Quote(c.TopologyKey)
			faults = append(faults, validation.Fault{
				Path:    fieldpath.Path("").Index(i).Child("topologyKey"),
				Message: "Kyverno would take " + key + " for an expression; write a node label's key",
			})
		}
	}
	if err := refusals(faults).Err(); err != nil {
		return nil, err
	}
	policy := object[clusterPolicy]{APIVersion: "kyverno.io/v1", Kind: "ClusterPolicy", Metadata: metadata{
		// Otherwise Kyverno would derive rules for every controller from one for Pods.
		Name: d.Name, Annotations: map[string]string{
			"pod-policies.kyverno.io/autogen-controllers": "none", leastKyverno: "1.10.0",
		},
	}}
	for _, kind := range d.kinds {
		policy.Spec.Rules = append(policy.Spec.Rules, d.kyvernoRule(kind))
	}
	return toYAML(policy), nil
}

func looksLikeKyvernoExpression(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "}}") || strings.Contains(text, "$(")
}

type clusterPolicy struct {
	Background bool          `json:"background"`
	Rules      []kyvernoRule `json:"rules"`
}

type kyvernoRule struct {
	Name          string            `json:"name"`
	Match         kyvernoFilter     `json:"match"`
	Exclude       kyvernoFilter     `json:"exclude,omitzero"`
	Context       []kyvernoVariable `json:"context,omitempty"`
	Preconditions struct {
		All []kyvernoCondition `json:"all"`
	} `json:"preconditions,omitzero"`
	Mutate struct {
		// A strategic merge would run a hard and a soft entry on one key together.
		PatchesJSON6902 string `json:"patchesJson6902"`
	} `json:"mutate"`
}

type kyvernoFilter struct {
	Any [1]struct {
		Resources struct {
			Kinds      []string              `json:"kinds,omitempty"`
			Operations []string              `json:"operations,omitempty"`
			Namespaces []string              `json:"namespaces,omitempty"`
			Selector   *metav1.LabelSelector `json:"selector,omitempty"`
		} `json:"resources"`
	} `json:"any"`
}

type kyvernoVariable struct {
	Name     string `json:"name"`
	Variable struct {
		JMESPath string `json:"jmesPath"`
	} `json:"variable"`
}

type kyvernoCondition struct {
	Key      string `json:"key"`
	Operator string `json:"operator"`
	Value    int    `json:"value"`
}

func (d design) kyvernoRule(kind *workload.Kind) kyvernoRule {
	r := kyvernoRule{Name: "spread-" + kind.Resource}
	match := &r.Match.Any[0].Resources
	match.Kinds = []string{kind.APIVersion() + "/" + kind.Name}
	match.Operations = operations(kind)
	match.Namespaces = d.Namespaces
	match.Selector = d.Selector
	if len(d.ExcludeNamespaces) > 0 {
		r.Exclude.Any[0].Resources.Namespaces = d.ExcludeNamespaces
	}
	requireCount := func(operator, format string, args ...any) {
		key := "{{ length(" + fmt.Sprintf(format, args...) + ") }}"
		r.Preconditions.All = append(r.Preconditions.All, kyvernoCondition{Key: key, Operator: operator})
	}
	if d.Mode != Replace {
		requireCount("Equals", "request.object.%s || `[]`", kind.Constraints())
	}
	if d.skipsOwned(kind) {
		requireCount("Equals", "request.object.metadata.ownerReferences || `[]`")
	}
	if d.takesSelector {
		r.Context = []kyvernoVariable{{Name: "ownSelector"}, {Name: "selectorKeys"}}
		r.Context[0].Variable.JMESPath = jmesPathOwnSelector(kind)
		r.Context[1].Variable.JMESPath = "[keys(ownSelector.matchLabels || `{}`), " +
			"(ownSelector.matchExpressions || `[]`)[].key][]"
		requireCount("GreaterThan", "selectorKeys")
	}
	for i, c := range d.fitted[kind] {
		for j := 0; c.LabelSelector == nil && j < len(c.MatchLabelKeys); j++ {
			narrowed := kyvernoVariable{Name: selectorVariable(i, j+1)}
			narrowed.Variable.JMESPath = jmesPathWithout(selectorVariable(i, j), kind, c.MatchLabelKeys[j])
			r.Context = append(r.Context, narrowed)
		}
	}
	r.Mutate.PatchesJSON6902 = d.kyvernoPatch(kind)
	return r
}

// selectorVariable names the selector of a constraint, once so many keys have been taken out of it.
func selectorVariable(constraint, keys int) string {
	if keys == 0 {
		return "ownSelector"
	}
	return fmt.Sprintf("selector%d_%d", constraint, keys)
}

// jmesPathWithout takes a key of matchLabelKeys out of a selector, as the builder does. A label's key has no quotes.
func jmesPathWithout(selector string, kind *workload.Kind, key string) string {
	filter := "[?key != '" + key + "']"
	labels := "items(" + selector + ".matchLabels || `{}`, 'key', 'value')" + filter
	all := "(" + selector + ".matchExpressions || `[]`)"
	expressions := all + filter
	if !isAdded(kind, key) {
		// Each choice is wrapped in a list, since an empty one would count as false.
		podsHaveIt := fmt.Sprintf("contains(keys(request.object.%s || `{}`), '%s')", kind.PodLabels(), key)
		expressions = fmt.Sprintf("((%s && [%s]) || [%s])[0]", podsHaveIt, expressions, all)
	}
	return fmt.Sprintf("{matchLabels: object_from_lists(%[1]s.key, %[1]s.value), matchExpressions: %s}", labels,
		expressions)
}

func jmesPathOwnSelector(kind *workload.Kind) string {
	selector := "request.object." + string(kind.Selector)
	labels := "request.object." + string(kind.PodLabels())
	switch {
	case kind.Group == "apps": // it must have one
		return selector
	case kind == workload.ReplicationController:
		return "{matchLabels: " + selector + " || " + labels + " || `{}`}"
	case kind.Selector == "":
		return "{matchLabels: " + labels + " || `{}`}"
	}
	const format = "((%[1]s.matchLabels || %[1]s.matchExpressions || `false`) && %[1]s) || {matchLabels: %[2]s || `{}`}"
	return fmt.Sprintf(format, selector, labels)
}

// kyvernoPatch is YAML with an unquoted variable, in whose place Kyverno writes the selector as JSON.
func (d design) kyvernoPatch(kind *workload.Kind) string {
	list := toNode(d.fitted[kind])
	for i, c := range d.fitted[kind] {
		if c.LabelSelector == nil {
			selector := manifest.NewMap("labelSelector",
				manifest.NewVerbatim("{{ "+selectorVariable(i, len(c.MatchLabelKeys))+" }}"))
			list.Items[i].Fields = append(list.Items[i].Fields, selector.Fields...)
		}
	}
	operation := toNode(map[string]string{"op": "add", "path": pointer(kind)})
	operation.Fields = append(operation.Fields, manifest.NewMap("value", list).Fields...)
	return string(manifest.NewList(operation).YAML())
}
