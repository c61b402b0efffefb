package spread

import (
	"cmp"
	"encoding/json"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	k8sjson "sigs.k8s.io/json"

	"github.com/topospread/topospread/internal/validation"
)

// Spec says how a workload's pods are spread. It is the parameter of the
// KubeVela topologyspreadconstraints trait, field for field, for use in a
// custom resource or a configuration file.
type Spec struct {
	// Constraints must all be satisfied when a pod is placed. An empty list removes the workload's constraints.
	// +kubebuilder:validation:MaxItems=1000
	// +listType=atomic
	Constraints []ConstraintSpec `json:"constraints"`
}

// ConstraintSpec spreads pods over the values of one node label.
type ConstraintSpec struct {
	// MaxSkew is how many more matching pods a domain may hold than the emptiest one.
	// +kubebuilder:validation:Minimum=1
	MaxSkew int32 `json:"maxSkew"`

	// TopologyKey is the node label whose values are the domains, such as topology.kubernetes.io/zone.
	// +kubebuilder:validation:MinLength=1
	TopologyKey string `json:"topologyKey"`

	// WhenUnsatisfiable says whether a pod that would exceed maxSkew stays Pending (DoNotSchedule, the default)
	// or is placed where it adds the least skew (ScheduleAnyway).
	// +kubebuilder:validation:Enum=DoNotSchedule;ScheduleAnyway
	// +kubebuilder:default=DoNotSchedule
	// +optional
	WhenUnsatisfiable corev1.UnsatisfiableConstraintAction `json:"whenUnsatisfiable,omitempty"`

	// LabelSelector selects the pods to count. If it is omitted, they are the workload's own.
	// An empty selector counts none.
	// +optional
	LabelSelector *SelectorSpec `json:"labelSelector,omitempty"`

	// MinDomains makes the scheduler act as if an empty domain existed while there are fewer than this.
	// It needs DoNotSchedule.
	// +kubebuilder:validation:Minimum=1
	// +optional
	MinDomains *int32 `json:"minDomains,omitempty"`

	// NodeAffinityPolicy says whether nodes outside the pod's node selector and affinity are left out (Honor)
	// or counted (Ignore). If it is omitted, Kubernetes acts as with Honor.
	// +kubebuilder:validation:Enum=Honor;Ignore
	// +optional
	NodeAffinityPolicy *corev1.NodeInclusionPolicy `json:"nodeAffinityPolicy,omitempty"`

	// NodeTaintsPolicy says whether nodes with taints that the pod does not tolerate are left out (Honor)
	// or counted (Ignore). If it is omitted, Kubernetes acts as with Ignore.
	// +kubebuilder:validation:Enum=Honor;Ignore
	// +optional
	NodeTaintsPolicy *corev1.NodeInclusionPolicy `json:"nodeTaintsPolicy,omitempty"`

	// MatchLabelKeys are label keys on which a counted pod must agree with the pod being scheduled,
	// such as pod-template-hash.
	// +listType=atomic
	// +optional
	MatchLabelKeys []string `json:"matchLabelKeys,omitempty"`
}

// SelectorSpec selects the pods that meet all of its requirements. It is a
// label selector whose operators default to In.
// +structType=atomic
type SelectorSpec struct {
	// MatchLabels are labels that a pod must have.
	// +optional
	MatchLabels map[string]string `json:"matchLabels,omitempty"`

	// MatchExpressions are further requirements on a pod's labels.
	// +listType=atomic
	// +optional
	MatchExpressions []RequirementSpec `json:"matchExpressions,omitempty"`
}

// RequirementSpec is a requirement on one label of a pod.
type RequirementSpec struct {
	// Key is the label to look at.
	Key string `json:"key"`

	// Operator says how the label must relate to the values. The default is In.
	// +kubebuilder:validation:Enum=In;NotIn;Exists;DoesNotExist
	// +kubebuilder:default=In
	// +optional
	Operator metav1.LabelSelectorOperator `json:"operator,omitempty"`

	// Values are for In and NotIn. The other operators take none.
	// +listType=atomic
	// +optional
	Values []string `json:"values,omitempty"`
}

// Builder returns the constraints with the trait's defaults. An omitted
// selector stays omitted, so that [Builder.Apply] takes the workload's.
func (s Spec) Builder() Builder {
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

// Validate returns the errors for which topospread vet would refuse the same
// parameters, as a webhook needs them. path is the Spec's own, and may be nil.
//
// Constraints is required, so the zero Spec is invalid: make an optional field a *Spec.
func (s Spec) Validate(path *field.Path) field.ErrorList {
	path = path.Child("constraints")
	switch {
	case s.Constraints == nil:
		return field.ErrorList{field.Required(path, listIsRequired)}
	case len(s.Constraints) > validation.MaxConstraints:
		return field.ErrorList{field.TooMany(path, len(s.Constraints), validation.MaxConstraints)}
	}
	return validation.Errors(validation.Parameters.Check(s.Builder().resolve(nil), path))
}

const listIsRequired = "write the list of constraints, or [] for none"

// Spec returns the list as plain data, valid or not. The builder's selector
// becomes that of each constraint that has none.
func (b Builder) Spec() Spec {
	spec := Spec{Constraints: make([]ConstraintSpec, len(b.constraints))}
	for i, c := range b.resolve(nil) {
		spec.Constraints[i] = ConstraintSpec{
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
	return spec
}

// MarshalJSON writes the builder's [Spec].
func (b Builder) MarshalJSON() ([]byte, error) {
	return json.Marshal(b.Spec())
}

// UnmarshalJSON reads a [Spec]. It refuses a field that is unknown, repeated
// or in the wrong case, and a missing list, all of which would lose
// constraints in silence. The values are checked by the final call, as a setter's are.
func (b *Builder) UnmarshalJSON(data []byte) error {
	var spec *Spec
	strictErrs, err := k8sjson.UnmarshalStrict(data, &spec)
	switch {
	case err != nil:
		return err
	case len(strictErrs) > 0:
		return errors.Join(strictErrs...)
	case spec == nil: // by encoding/json's convention, null changes nothing
		return nil
	case spec.Constraints == nil:
		return field.Required(constraintsPath, listIsRequired)
	}
	*b = spec.Builder()
	return nil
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
