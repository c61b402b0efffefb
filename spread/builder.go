package spread

import (
	"cmp"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/topospread/topospread/internal/validation"
	"github.com/topospread/topospread/internal/workload"
)

// A Builder is a list of constraints, with a selector for those that have
// none. The zero value is an empty list. In JSON it is its [Spec].
type Builder struct {
	constraints []Constraint
	selector    *metav1.LabelSelector
}

// New starts a list with the given constraints.
func New(constraints ...Constraint) Builder {
	return Builder{}.Add(constraints...)
}

// From starts a list with constraints in the API's own form, taken exactly as
// they are: it fills in no defaults.
func From(constraints ...corev1.TopologySpreadConstraint) Builder {
	b := Builder{constraints: make([]Constraint, len(constraints))}
	for i := range constraints {
		constraints[i].DeepCopyInto(&b.constraints[i].api)
	}
	return b
}

// Add appends constraints to the list.
func (b Builder) Add(constraints ...Constraint) Builder {
	b.constraints = append(slices.Clip(b.constraints), constraints...)
	return b
}

// WithMatchLabels adds labels to the selector for constraints that have none,
// overwriting those with the same key. An empty map adds nothing.
func (b Builder) WithMatchLabels(labels map[string]string) Builder {
	b.selector = withLabels(b.selector, labels)
	return b
}

// WithLabelSelector replaces the selector for constraints that have none; nil removes it.
func (b Builder) WithLabelSelector(selector *metav1.LabelSelector) Builder {
	b.selector = selector.DeepCopy()
	return b
}

// Build returns the list, ready for a pod spec.
//
// It refuses all that [Validate] does, and two things that the API server lets
// into a pod template. One is a constraint with no selector, which spreads
// nothing. The other is a key of matchLabelKeys that is also in the selector
// or is listed twice, which gets the pods refused later.
func (b Builder) Build() ([]corev1.TopologySpreadConstraint, error) {
	return b.build(nil, "set one on the constraint or on the builder, or use Apply, which takes the workload's")
}

// Unresolved is like [Builder.Build], but a constraint with no selector is
// allowed and keeps a nil one. It serves code that fills in each workload's
// selector later, such as an admission policy.
func (b Builder) Unresolved() ([]corev1.TopologySpreadConstraint, error) {
	constraints := b.resolve(nil)
	return orError(constraints, check(constraints))
}

// Validate returns the errors that the API server, from Kubernetes 1.34 on,
// gives for constraints in a pod template: the same fields and types in the
// same order. path is the list's own, such as
// spec.template.spec.topologySpreadConstraints, and may be nil.
func Validate(constraints []corev1.TopologySpreadConstraint, path *field.Path) field.ErrorList {
	return validation.Errors(validation.Rules{}.Check(constraints, path))
}

var constraintsPath = field.NewPath("constraints")

func (b Builder) build(pods *workload.Pods, remedy string) ([]corev1.TopologySpreadConstraint, error) {
	constraints := b.resolve(pods)
	errs := check(constraints)
	for i := range constraints {
		if constraints[i].LabelSelector == nil {
			errs = append(errs, field.Required(constraintsPath.Index(i).Child("labelSelector"),
				"a constraint without a selector spreads nothing; "+remedy))
		}
	}
	return orError(constraints, errs)
}

// resolve copies the list and gives each constraint the nearest selector. pods may be nil.
func (b Builder) resolve(pods *workload.Pods) []corev1.TopologySpreadConstraint {
	constraints := make([]corev1.TopologySpreadConstraint, len(b.constraints))
	for i, c := range b.constraints {
		c.api.LabelSelector = cmp.Or(c.api.LabelSelector, b.selector)
		c.api.DeepCopyInto(&constraints[i])
		if c.api.LabelSelector == nil && pods != nil {
			constraints[i].LabelSelector = pods.SelectorFor(c.api.MatchLabelKeys)
		}
	}
	return constraints
}

// check finds every fault but a missing selector.
func check(constraints []corev1.TopologySpreadConstraint) field.ErrorList {
	return validation.Errors(validation.Parameters.Check(constraints, constraintsPath))
}

func orError(
	constraints []corev1.TopologySpreadConstraint, errs field.ErrorList,
) ([]corev1.TopologySpreadConstraint, error) {
	if len(errs) > 0 {
		return nil, join(errs)
	}
	return constraints, nil
}

// join is used instead of ToAggregate, whose result errors.As cannot see into.
func join(list field.ErrorList) error {
	errs := make([]error, len(list))
	for i, err := range list {
		errs[i] = err
	}
	return errors.Join(errs...)
}
