package spread

import (
	"cmp"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// Well-known topology keys, for [Across].
const (
	Zone     = corev1.LabelTopologyZone
	Region   = corev1.LabelTopologyRegion
	Hostname = corev1.LabelHostname
)

// PodTemplateHash is the label that tells a Deployment's revisions apart. Hand
// it to [Constraint.WithMatchLabelKeys] so that a rollout does not count the
// pods it is replacing.
const PodTemplateHash = appsv1.DefaultDeploymentUniqueLabelKey

// What the scheduler does with a pod that would exceed the maximum skew: leave
// it Pending, or place it where it adds the least skew.
const (
	DoNotSchedule  = corev1.DoNotSchedule
	ScheduleAnyway = corev1.ScheduleAnyway
)

// Whether a node that the pod cannot use is left out of the count (Honor) or
// counted like any other (Ignore).
const (
	Honor  = corev1.NodeInclusionPolicyHonor
	Ignore = corev1.NodeInclusionPolicyIgnore
)

// The operators of [Constraint.WithMatchExpression].
const (
	In           = metav1.LabelSelectorOpIn
	NotIn        = metav1.LabelSelectorOpNotIn
	Exists       = metav1.LabelSelectorOpExists
	DoesNotExist = metav1.LabelSelectorOpDoesNotExist
)

// A Constraint spreads pods over the values of one node label. Start with [Across].
// [Constraint.Spec] reads it back, and is its form in JSON and YAML.
type Constraint struct {
	// Copies of a Constraint share what api points to, so setters replace those parts and never write to them.
	api corev1.TopologySpreadConstraint
	// addedTerms join whichever selector the constraint ends up with.
	addedTerms *metav1.LabelSelector
	// byKind is set only in a preset's constraints.
	byKind kindDependence
}

// Across spreads pods over the values of the node label topologyKey, with a
// maximum skew of 1 and [DoNotSchedule].
func Across(topologyKey string) Constraint {
	return Constraint{api: corev1.TopologySpreadConstraint{
		MaxSkew:           1,
		TopologyKey:       topologyKey,
		WhenUnsatisfiable: DoNotSchedule,
	}}
}

// Equal reports whether two constraints were given the same. With it, go-cmp can compare values that hold one.
func (c Constraint) Equal(other Constraint) bool { return reflect.DeepEqual(c, other) }

// WithMaxSkew sets how many more pods a domain may hold than the emptiest one.
func (c Constraint) WithMaxSkew(maxSkew int32) Constraint {
	c.api.MaxSkew = maxSkew
	return c
}

// WithWhenUnsatisfiable makes the constraint hard ([DoNotSchedule], also meant
// by the zero value) or soft ([ScheduleAnyway]).
func (c Constraint) WithWhenUnsatisfiable(action corev1.UnsatisfiableConstraintAction) Constraint {
	c.api.WhenUnsatisfiable = cmp.Or(action, DoNotSchedule)
	return c
}

// WithMinDomains makes the scheduler act as if an empty domain existed while
// there are fewer than minDomains. It needs [DoNotSchedule].
func (c Constraint) WithMinDomains(minDomains int32) Constraint {
	c.api.MinDomains = &minDomains
	return c
}

// WithoutMinDomains removes minDomains, which a soft constraint may not have.
func (c Constraint) WithoutMinDomains() Constraint {
	c.api.MinDomains = nil
	return c
}

// WithMatchLabels adds labels to the constraint's own selector, overwriting
// those with the same key. An empty map adds nothing. A constraint with a
// selector of its own inherits none; see [Constraint.AndMatchLabels].
func (c Constraint) WithMatchLabels(labels map[string]string) Constraint {
	c.api.LabelSelector = withLabels(c.api.LabelSelector, labels)
	return c
}

// WithMatchExpression adds a requirement to the constraint's own selector. The
// zero operator means [In]. A constraint with a selector of its own inherits
// none; see [Constraint.AndMatchExpression].
func (c Constraint) WithMatchExpression(
	key string, operator metav1.LabelSelectorOperator, values ...string,
) Constraint {
	c.api.LabelSelector = withExpression(c.api.LabelSelector, key, operator, values)
	return c
}

// AndMatchLabels demands labels on top of the selector that the constraint
// ends up with: its own, the builder's or the workload's.
func (c Constraint) AndMatchLabels(labels map[string]string) Constraint {
	c.addedTerms = withLabels(c.addedTerms, labels)
	return c
}

// AndMatchExpression is like [Constraint.AndMatchLabels] for a requirement. The zero operator means [In].
func (c Constraint) AndMatchExpression(
	key string, operator metav1.LabelSelectorOperator, values ...string,
) Constraint {
	c.addedTerms = withExpression(c.addedTerms, key, operator, values)
	return c
}

// WithLabelSelector replaces the selector; nil removes it. An empty selector
// is kept as it is, although the scheduler counts no pods for it.
func (c Constraint) WithLabelSelector(selector *metav1.LabelSelector) Constraint {
	c.api.LabelSelector = selector.DeepCopy()
	return c
}

// WithMatchLabelKeys adds label keys on which a counted pod must agree with
// the pod being scheduled.
func (c Constraint) WithMatchLabelKeys(keys ...string) Constraint {
	c.api.MatchLabelKeys = append(slices.Clip(c.api.MatchLabelKeys), keys...)
	if slices.Contains(keys, PodTemplateHash) {
		c.byKind.revisionKey = false
	}
	return c
}

// WithoutMatchLabelKeys removes the given keys from matchLabelKeys, or all keys if none is given.
func (c Constraint) WithoutMatchLabelKeys(keys ...string) Constraint {
	isRemoved := func(key string) bool { return len(keys) == 0 || slices.Contains(keys, key) }
	c.api.MatchLabelKeys = slices.DeleteFunc(slices.Clone(c.api.MatchLabelKeys), isRemoved)
	if len(c.api.MatchLabelKeys) == 0 {
		c.api.MatchLabelKeys = nil
	}
	if isRemoved(PodTemplateHash) {
		c.byKind.revisionKey = false
	}
	return c
}

// WithNodeAffinityPolicy sets whether nodes outside the pod's node selector
// and affinity are counted. The zero value means [Honor], as does leaving the
// policy unset.
func (c Constraint) WithNodeAffinityPolicy(policy corev1.NodeInclusionPolicy) Constraint {
	c.api.NodeAffinityPolicy = ptr.To(cmp.Or(policy, Honor))
	return c
}

// WithoutNodeAffinityPolicy leaves the policy unset, so that Kubernetes acts as with [Honor].
func (c Constraint) WithoutNodeAffinityPolicy() Constraint {
	c.api.NodeAffinityPolicy = nil
	return c
}

// WithNodeTaintsPolicy sets whether nodes with taints that the pod does not
// tolerate are counted. The zero value means [Honor], but a policy that is
// never set is never written, and Kubernetes then acts as with [Ignore].
func (c Constraint) WithNodeTaintsPolicy(policy corev1.NodeInclusionPolicy) Constraint {
	c.api.NodeTaintsPolicy = ptr.To(cmp.Or(policy, Honor))
	c.byKind.taintsPolicy = false
	return c
}

// WithoutNodeTaintsPolicy leaves the policy unset, so that Kubernetes acts as with [Ignore].
func (c Constraint) WithoutNodeTaintsPolicy() Constraint {
	c.api.NodeTaintsPolicy = nil
	return c
}

func (c Constraint) withoutRepeats() Constraint {
	c.api = *c.api.DeepCopy()
	c.api.MatchLabelKeys = distinct(c.api.MatchLabelKeys, func(a, b string) bool { return a == b })
	if selector := c.api.LabelSelector; selector != nil {
		selector.MatchExpressions = distinct(selector.MatchExpressions, isSameRequirement)
	}
	return c
}

func distinct[T any](list []T, isSame func(a, b T) bool) (kept []T) {
	for _, item := range list {
		if !slices.ContainsFunc(kept, func(earlier T) bool { return isSame(earlier, item) }) {
			kept = append(kept, item)
		}
	}
	return kept
}
