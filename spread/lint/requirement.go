package lint

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Package labels would refuse a selector with a placeholder in it, so the few lines of matching stand here.

// requirements returns a new list of all that a selector, which may be nil, demands.
func requirements(selector *metav1.LabelSelector) (all []metav1.LabelSelectorRequirement) {
	if selector == nil {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		all = append(all, equals(key, selector.MatchLabels[key]))
	}
	return append(all, selector.MatchExpressions...)
}

func equals(key, value string) metav1.LabelSelectorRequirement {
	return metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{value}}
}

func meets(labels map[string]string, e metav1.LabelSelectorRequirement) bool {
	value, has := labels[e.Key]
	switch e.Operator {
	case metav1.LabelSelectorOpIn:
		return has && slices.Contains(e.Values, value)
	case metav1.LabelSelectorOpNotIn:
		return !has || !slices.Contains(e.Values, value)
	case metav1.LabelSelectorOpDoesNotExist:
		return !has
	}
	return has
}

func describe(selector *metav1.LabelSelector) string {
	var parts []string
	for _, e := range requirements(selector) {
		if e.Operator == metav1.LabelSelectorOpIn && len(e.Values) == 1 {
			parts = append(parts, e.Key+"="+e.Values[0])
		} else {
			parts = append(parts, strings.TrimSpace(e.Key+" "+string(e.Operator)+" "+strings.Join(e.Values, "|")))
		}
	}
	return strings.Join(parts, ",")
}
