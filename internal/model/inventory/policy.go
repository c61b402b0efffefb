package inventory

import (
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// A Policy is one rule that may change where pods go, as they or their workloads are admitted.
// Nothing here applies a policy. It only tells which workloads one may reach, and whether it can do more than prefer.
type Policy struct {
	Kind, Name string

	// namespace is set if it acts only in its own.
	namespace string
	match     anyOf
	exclude   anyOf
	mutation  mutation
}

func (p Policy) String() string { return p.Kind + " " + p.Name }

// policyKinds are those that can mutate, by API group.
var policyKinds = map[string][]string{
	"kyverno.io":                   {"ClusterPolicy", "Policy"},
	"policies.kyverno.io":          {"MutatingPolicy", "NamespacedMutatingPolicy"},
	"admissionregistration.k8s.io": {"MutatingAdmissionPolicy"},
	"mutations.gatekeeper.sh":      {"Assign"},
}

// IsPolicy reports whether an object is of a kind that can change pods as they are admitted.
func IsPolicy(obj runtime.Object) bool {
	kind := obj.GetObjectKind().GroupVersionKind()
	return slices.Contains(policyKinds[kind.Group], kind.Kind)
}

// PoliciesOn returns the mutating policies that may change where a workload's pods go. Those in binding may change
// which nodes can take the pods, or how many pods there are. Those in preferring can only change the nodes' scores.
func (inv *Inventory) PoliciesOn(w *Deployed) (binding, preferring []Policy) {
	if len(inv.policies) == 0 {
		return nil, nil
	}
	requests := inv.requestsFor(w)
	for _, p := range inv.policies {
		isReached := slices.ContainsFunc(requests, func(r request) bool {
			return p.match.selects(r) != no && p.exclude.selects(r) != yes
		})
		switch {
		case !isReached, p.namespace != "" && p.namespace != w.Namespace(), p.mutation.leavesAlone(w.Spec):
		case p.mutation.onlyPrefers(w.Spec):
			preferring = append(preferring, p)
		default:
			binding = append(binding, p)
		}
	}
	isSame := func(a, b Policy) bool { return a.String() == b.String() } // two rules of one policy
	return slices.CompactFunc(binding, isSame), slices.CompactFunc(preferring, isSame)
}

func (s *sorter) addPolicy(u *unstructured.Unstructured) error {
	read := celRules
	switch u.GroupVersionKind().Group {
	case "kyverno.io":
		read = kyvernoRules
	case "mutations.gatekeeper.sh":
		read = gatekeeperRules
	}
	rules, err := read(u)
	for _, p := range rules {
		p.Kind, p.Name = u.GetKind(), u.GetName()
		if p.Kind == "Policy" || strings.HasPrefix(p.Kind, "Namespaced") {
			p.namespace = NamespaceOf(u)
		}
		if len(p.mutation.fields) > 0 {
			s.policies = append(s.policies, p)
		}
	}
	return err
}

// kyvernoMatch is the match or the exclude of a rule. See pkg/engine/utils/match.go in kyverno/kyverno.
type kyvernoMatch struct {
	kyvernoFilter
	Any []kyvernoFilter `json:"any"`
	All []kyvernoFilter `json:"all"`
}

type kyvernoFilter struct {
	Resources struct {
		Kinds             []string              `json:"kinds"`
		Name              string                `json:"name"`
		Names             []string              `json:"names"`
		Namespaces        []string              `json:"namespaces"`
		Selector          *metav1.LabelSelector `json:"selector"`
		NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector"`
		Annotations       json.RawMessage       `json:"annotations"`
		Operations        json.RawMessage       `json:"operations"`
	} `json:"resources"`
	Subjects     json.RawMessage `json:"subjects"`
	Roles        json.RawMessage `json:"roles"`
	ClusterRoles json.RawMessage `json:"clusterRoles"`
}

func (f kyvernoFilter) filter() filter {
	r := f.Resources
	if r.Name != "" {
		r.Names = append(r.Names, r.Name)
	}
	return filter{
		kinds: r.Kinds, names: r.Names, namespaces: r.Namespaces,
		labels: r.Selector, namespaceLabels: r.NamespaceSelector,
		asksMore: len(slices.Concat(r.Annotations, r.Operations, f.Subjects, f.Roles, f.ClusterRoles)) > 0,
	}
}

// filters leaves out an entry that says nothing.
func (m kyvernoMatch) filters() (alternatives anyOf) {
	var all allOf
	for _, f := range m.All {
		all = append(all, f.filter())
	}
	if len(all) > 0 {
		alternatives = append(alternatives, all)
	}
	for _, f := range append(m.Any, m.kyvernoFilter) {
		if !f.filter().isEmpty() {
			alternatives = append(alternatives, allOf{f.filter()})
		}
	}
	return alternatives
}

func kyvernoRules(u *unstructured.Unstructured) (rules []Policy, err error) {
	var object struct {
		Spec struct {
			Rules []struct {
				Match   kyvernoMatch    `json:"match"`
				Exclude kyvernoMatch    `json:"exclude"`
				Mutate  json.RawMessage `json:"mutate"`
			} `json:"rules"`
		} `json:"spec"`
	}
	err = convert(u, &object)
	for _, rule := range object.Spec.Rules {
		p := Policy{match: rule.Match.filters(), exclude: rule.Exclude.filters()}
		p.mutation = kyvernoMutation(rule.Mutate)
		// With targets, the match is only for what sets the rule off.
		var mutate struct{ Targets []struct{ Kind string } }
		if json.Unmarshal(rule.Mutate, &mutate) == nil && len(mutate.Targets) > 0 {
			p.match, p.exclude = nil, nil
			for _, target := range mutate.Targets {
				p.match = append(p.match, allOf{{kinds: []string{target.Kind}}})
			}
		}
		if len(p.match) == 0 {
			p.match = everything
		}
		rules = append(rules, p)
	}
	return rules, err
}

// celRules reads a MutatingAdmissionPolicy, or a policy of Kyverno in that form. A binding can only narrow it.
func celRules(u *unstructured.Unstructured) ([]Policy, error) {
	var object struct {
		Spec struct {
			MatchConstraints struct {
				NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector"`
				ObjectSelector    *metav1.LabelSelector `json:"objectSelector"`
				ResourceRules     []struct {
					Resources     []string `json:"resources"`
					ResourceNames []string `json:"resourceNames"`
				} `json:"resourceRules"`
			} `json:"matchConstraints"`
			TargetMatchConstraints json.RawMessage `json:"targetMatchConstraints"`
			Mutations              json.RawMessage `json:"mutations"`
			Variables              json.RawMessage `json:"variables"`
		} `json:"spec"`
	}
	err := convert(u, &object)
	spec := object.Spec
	p := Policy{mutation: celMutation(spec.Mutations, spec.Variables)}
	for _, rule := range spec.MatchConstraints.ResourceRules {
		p.match = append(p.match, allOf{{
			resources: rule.Resources, names: rule.ResourceNames,
			labels: spec.MatchConstraints.ObjectSelector, namespaceLabels: spec.MatchConstraints.NamespaceSelector,
		}})
	}
	if len(p.match) == 0 || spec.TargetMatchConstraints != nil {
		p.match = everything
	}
	return []Policy{p}, err
}

func gatekeeperRules(u *unstructured.Unstructured) ([]Policy, error) {
	type kinds struct {
		Kinds []string `json:"kinds"`
	}
	var object struct {
		Spec struct {
			ApplyTo []kinds `json:"applyTo"`
			Match   struct {
				Namespaces         []string              `json:"namespaces"`
				ExcludedNamespaces []string              `json:"excludedNamespaces"`
				LabelSelector      *metav1.LabelSelector `json:"labelSelector"`
				NamespaceSelector  *metav1.LabelSelector `json:"namespaceSelector"`
			} `json:"match"`
			Location   string `json:"location"`
			Parameters struct {
				Assign struct {
					Value json.RawMessage `json:"value"`
				} `json:"assign"`
			} `json:"parameters"`
		} `json:"spec"`
	}
	err := convert(u, &object)
	spec := object.Spec
	f := filter{
		namespaces: spec.Match.Namespaces,
		labels:     spec.Match.LabelSelector, namespaceLabels: spec.Match.NamespaceSelector,
	}
	for _, applied := range spec.ApplyTo {
		f.kinds = append(f.kinds, applied.Kinds...)
	}
	path := strings.Split(spec.Location, ".")
	p := Policy{match: anyOf{{f}}, mutation: assignment(path, spec.Parameters.Assign.Value)}
	if len(spec.Match.ExcludedNamespaces) > 0 {
		p.exclude = anyOf{{{namespaces: spec.Match.ExcludedNamespaces}}}
	}
	return []Policy{p}, err
}
