package spread

import (
	"maps"
	"slices"
)

// The code that controller-gen writes for a type with one of these in it calls the methods below.

// DeepCopyInto makes out a copy that shares nothing with s.
func (s *Spec) DeepCopyInto(out *Spec) {
	out.Constraints = copyEach(s.Constraints, (*ConstraintSpec).DeepCopyInto)
}

// DeepCopy returns a copy that shares nothing with s, or nil for nil.
func (s *Spec) DeepCopy() *Spec { return copyWith(s, (*Spec).DeepCopyInto) }

// DeepCopyInto makes out a copy that shares nothing with c.
func (c *ConstraintSpec) DeepCopyInto(out *ConstraintSpec) {
	*out = *c
	out.LabelSelector = c.LabelSelector.DeepCopy()
	out.MinDomains = copyScalar(c.MinDomains)
	out.NodeAffinityPolicy = copyScalar(c.NodeAffinityPolicy)
	out.NodeTaintsPolicy = copyScalar(c.NodeTaintsPolicy)
	out.MatchLabelKeys = slices.Clone(c.MatchLabelKeys)
}

// DeepCopy returns a copy that shares nothing with c, or nil for nil.
func (c *ConstraintSpec) DeepCopy() *ConstraintSpec {
	return copyWith(c, (*ConstraintSpec).DeepCopyInto)
}

// DeepCopyInto makes out a copy that shares nothing with s.
func (s *SelectorSpec) DeepCopyInto(out *SelectorSpec) {
	out.MatchLabels = maps.Clone(s.MatchLabels)
	out.MatchExpressions = copyEach(s.MatchExpressions, (*RequirementSpec).DeepCopyInto)
}

// DeepCopy returns a copy that shares nothing with s, or nil for nil.
func (s *SelectorSpec) DeepCopy() *SelectorSpec { return copyWith(s, (*SelectorSpec).DeepCopyInto) }

// DeepCopyInto makes out a copy that shares nothing with r.
func (r *RequirementSpec) DeepCopyInto(out *RequirementSpec) {
	*out = *r
	out.Values = slices.Clone(r.Values)
}

// DeepCopy returns a copy that shares nothing with r, or nil for nil.
func (r *RequirementSpec) DeepCopy() *RequirementSpec {
	return copyWith(r, (*RequirementSpec).DeepCopyInto)
}

func copyWith[T any](in *T, copyInto func(in, out *T)) *T {
	if in == nil {
		return nil
	}
	out := new(T)
	copyInto(in, out)
	return out
}

func copyScalar[T any](in *T) *T {
	return copyWith(in, func(in, out *T) { *out = *in })
}

func copyEach[T any](in []T, copyInto func(in, out *T)) []T {
	out := slices.Clone(in)
	for i := range in {
		copyInto(&in[i], &out[i])
	}
	return out
}
