package spread

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/topospread/topospread/internal/kube/validation"
)

// Builder returns the constraints with the trait's defaults. An omitted
// selector stays omitted, so that [Builder.Apply] takes the workload's.
//
// A nil Spec, or one without Constraints, gives the zero Builder, which every final call refuses.
func (s *Spec) Builder() Builder {
	if s == nil || s.Constraints == nil {
		return Builder{}
	}
	constraints := make([]corev1.TopologySpreadConstraint, len(s.Constraints))
	for i, c := range s.Constraints {
		constraints[i] = corev1.TopologySpreadConstraint{
			MaxSkew:            c.MaxSkew,
			TopologyKey:        c.TopologyKey,
			WhenUnsatisfiable:  cmp.Or(c.WhenUnsatisfiable, DoNotSchedule),
			LabelSelector:      c.LabelSelector.labelSelector(),
			MinDomains:         c.MinDomains,
			NodeAffinityPolicy: c.NodeAffinityPolicy,
			NodeTaintsPolicy:   c.NodeTaintsPolicy,
			MatchLabelKeys:     c.MatchLabelKeys,
		}
	}
	return From(constraints...)
}

// Validate returns the errors for which the builder would refuse the list
// whatever the workload: those of topospread vet, and a selector that only excludes pods.
// path is the Spec's own, and may be nil.
//
// Constraints is required, so the zero Spec is invalid: make an optional field a *Spec. A nil one is valid.
func (s *Spec) Validate(path *field.Path) field.ErrorList {
	path = path.Child("constraints")
	switch {
	case s == nil:
		return nil
	case s.Constraints == nil:
		return field.ErrorList{field.Required(path, listIsRequired)}
	case len(s.Constraints) > validation.MaxConstraints:
		return field.ErrorList{field.TooMany(path, len(s.Constraints), validation.MaxConstraints)}
	}
	return faultsIn(s.Builder().resolve(nil), path)
}

const listIsRequired = "write the list of constraints, or [] for none"

// Spec returns the list as plain data, valid or not. The builder's selector
// becomes that of each constraint that has none. A preset becomes a Deployment's
// list, unless [Builder.ForKind] has fitted it to another kind.
//
// It returns the zero Spec, which is invalid, for the zero Builder, and for one
// with terms to add to a workload's selector, which a Spec cannot express.
func (b Builder) Spec() Spec {
	if !b.hasList || len(b.strandedTerms()) > 0 {
		return Spec{}
	}
	spec := Spec{Constraints: make([]ConstraintSpec, len(b.constraints))}
	for i, c := range b.resolve(nil) {
		spec.Constraints[i] = constraintSpecOf(c)
	}
	return spec
}

// Spec returns a copy of the constraint's fields, such as for the callback of [Builder.Update] to read.
// LabelSelector is nil if the constraint has no selector of its own, even if it has terms to add to one.
func (c Constraint) Spec() ConstraintSpec {
	return constraintSpecOf(New(c).resolve(nil)[0])
}

func constraintSpecOf(c corev1.TopologySpreadConstraint) ConstraintSpec {
	return ConstraintSpec{
		MaxSkew:            c.MaxSkew,
		TopologyKey:        c.TopologyKey,
		WhenUnsatisfiable:  c.WhenUnsatisfiable,
		LabelSelector:      selectorSpecOf(c.LabelSelector),
		MinDomains:         c.MinDomains,
		NodeAffinityPolicy: c.NodeAffinityPolicy,
		NodeTaintsPolicy:   c.NodeTaintsPolicy,
		MatchLabelKeys:     c.MatchLabelKeys,
	}
}

func (s *SelectorSpec) labelSelector() *metav1.LabelSelector {
	if s == nil {
		return nil
	}
	selector := &metav1.LabelSelector{MatchLabels: s.MatchLabels}
	for _, r := range s.MatchExpressions {
		r.Operator = cmp.Or(r.Operator, In)
		selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement(r))
	}
	return selector
}

func selectorSpecOf(selector *metav1.LabelSelector) *SelectorSpec {
	if selector == nil {
		return nil
	}
	spec := &SelectorSpec{MatchLabels: selector.MatchLabels}
	for _, r := range selector.MatchExpressions {
		spec.MatchExpressions = append(spec.MatchExpressions, RequirementSpec(r))
	}
	return spec
}
