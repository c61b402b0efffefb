package pool

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/kube/nodelabel"
)

// requirements must all hold. They are a pool's, or one way in which a pod may be satisfied.
type requirements []corev1.NodeSelectorRequirement

func equalities(labels map[string]string) (all requirements) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		all = append(all, corev1.NodeSelectorRequirement{
			Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{labels[key]},
		})
	}
	return all
}

// standardKey returns the label for which Karpenter takes a key. It follows NormalizedLabels in pkg/apis/v1/labels.go
// of kubernetes-sigs/karpenter, to which the provider for AWS adds the zone label of its storage driver.
func standardKey(key string) string {
	if key == "topology.ebs.csi.aws.com/zone" {
		return corev1.LabelTopologyZone
	}
	return cmp.Or(nodelabel.Successor(key), key)
}

func (all requirements) withStandardKeys() requirements {
	all = slices.Clone(all)
	for i := range all {
		all[i].Key = standardKey(all[i].Key)
	}
	return all
}

// termsOf is writtenTermsOf as Karpenter reads them.
func termsOf(spec *corev1.PodSpec) []requirements {
	terms := writtenTermsOf(spec)
	for i := range terms {
		terms[i] = terms[i].withStandardKeys()
	}
	return terms
}

// writtenTermsOf returns each term of a pod's required node affinity, with its node selector.
func writtenTermsOf(spec *corev1.PodSpec) (terms []requirements) {
	selector := equalities(spec.NodeSelector)
	affinity := ptr.Deref(ptr.Deref(spec.Affinity, corev1.Affinity{}).NodeAffinity, corev1.NodeAffinity{})
	required := ptr.Deref(affinity.RequiredDuringSchedulingIgnoredDuringExecution, corev1.NodeSelector{})
	for _, term := range required.NodeSelectorTerms {
		terms = append(terms, slices.Concat(selector, term.MatchExpressions))
	}
	if len(terms) == 0 {
		return []requirements{selector}
	}
	return terms
}

// Permits reports whether what a pod demands of one label allows a value.
func Permits(spec *corev1.PodSpec, key, value string) bool {
	allows := func(term requirements) bool { return term.allow(standardKey(key), value) }
	return slices.ContainsFunc(termsOf(spec), allows)
}

func (all requirements) keys() (keys []string) {
	for _, r := range all {
		keys = append(keys, r.Key)
	}
	return keys
}

// named returns the values for a key that they list, or that lie at their bounds.
func (all requirements) named(key string) (values []string) {
	for _, r := range all {
		if r.Key == key && r.Operator == corev1.NodeSelectorOpIn {
			values = append(values, r.Values...)
		} else if bound, isBound := boundOf(r); r.Key == key && isBound {
			values = append(values, strconv.Itoa(bound), strconv.Itoa(bound+1), strconv.Itoa(bound-1))
		}
	}
	return values
}

func boundOf(r corev1.NodeSelectorRequirement) (bound int, ok bool) {
	if len(r.Values) != 1 || r.Operator == corev1.NodeSelectorOpIn || r.Operator == corev1.NodeSelectorOpNotIn {
		return 0, false
	}
	bound, err := strconv.Atoi(r.Values[0])
	return bound, err == nil
}

func (all requirements) allow(key, value string) bool {
	return !slices.ContainsFunc(all, func(r corev1.NodeSelectorRequirement) bool {
		return r.Key == key && !allows(r, value)
	})
}

// allowPlace reports whether they allow each label that a node has.
func (all requirements) allowPlace(labels map[string]string) bool {
	return !slices.ContainsFunc(all, func(r corev1.NodeSelectorRequirement) bool {
		value, has := labels[r.Key]
		return has && !allows(r, value)
	})
}

// allows also knows Gte and Lte, which only Karpenter has.
func allows(r corev1.NodeSelectorRequirement, value string) bool {
	number, err := strconv.Atoi(value)
	bound, isBound := boundOf(r)
	compares := err == nil && isBound
	switch r.Operator {
	case corev1.NodeSelectorOpIn:
		return slices.Contains(r.Values, value)
	case corev1.NodeSelectorOpNotIn:
		return !slices.Contains(r.Values, value)
	case corev1.NodeSelectorOpExists:
		return true
	case corev1.NodeSelectorOpGt:
		return compares && number > bound
	case corev1.NodeSelectorOpLt:
		return compares && number < bound
	case "Gte":
		return compares && number >= bound
	case "Lte":
		return compares && number <= bound
	default:
		return false
	}
}
