package workload

import (
	"maps"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/text/phrase"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Package labels would refuse a selector with a placeholder in it, so the few lines of matching stand here.

// Requirements returns a new list of all that a selector, which may be nil, demands.
func Requirements(selector *metav1.LabelSelector) (all []metav1.LabelSelectorRequirement) {
	if selector == nil {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		all = append(all, equals(key, selector.MatchLabels[key]))
	}
	return append(all, selector.MatchExpressions...)
}

// Merged returns what the pods must meet to be counted for a pod with the given labels.
func Merged(
	selector *metav1.LabelSelector, matchLabelKeys []string, labels map[string]string,
) []metav1.LabelSelectorRequirement {
	all := Requirements(selector)
	for _, key := range matchLabelKeys {
		if value, labelled := labels[key]; labelled && selector != nil {
			all = append(all, equals(key, value))
		}
	}
	return all
}

func equals(key, value string) metav1.LabelSelectorRequirement {
	return metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{value}}
}

// Meets reports whether labels meet all the requirements.
func Meets(labels map[string]string, requirements ...metav1.LabelSelectorRequirement) bool {
	for _, e := range requirements {
		value, has := labels[e.Key]
		if e.Operator == metav1.LabelSelectorOpIn || e.Operator == metav1.LabelSelectorOpNotIn {
			has = has && slices.Contains(e.Values, value)
		}
		if has != (e.Operator == metav1.LabelSelectorOpIn || e.Operator == metav1.LabelSelectorOpExists) {
			return false
		}
	}
	return true
}

// OnlyExcludesEffect says what is wrong with a selector of which [OnlyExcludes] holds.
const OnlyExcludesEffect = "with only NotIn and DoesNotExist, it counts the pods of every workload in the namespace, " +
	"so these pods can all gather in one domain"

// OnlyExcludes reports whether a selector has requirements, and a pod without labels meets them all.
func OnlyExcludes(selector *metav1.LabelSelector) bool {
	return !IsEmpty(selector) && len(selector.MatchLabels) == 0 &&
		!slices.ContainsFunc(selector.MatchExpressions, func(e metav1.LabelSelectorRequirement) bool {
			return e.Operator != metav1.LabelSelectorOpNotIn && e.Operator != metav1.LabelSelectorOpDoesNotExist
		})
}

// Describe writes requirements so that equal ones look alike, as in app=web,tier NotIn a|b.
func Describe(requirements ...metav1.LabelSelectorRequirement) string {
	parts := make([]string, len(requirements))
	for i, e := range requirements {
		values := slices.Compact(slices.Sorted(slices.Values(e.Values)))
		if e.Operator == metav1.LabelSelectorOpIn && len(values) == 1 {
			parts[i] = e.Key + "=" + values[0]
		} else {
			parts[i] = strings.TrimSpace(e.Key + " " + string(e.Operator) + " " + strings.Join(values, "|"))
		}
	}
	return strings.Join(parts, ",")
}

// MissesBySlips reports whether a selector misses some labels, and would match them but for slips of a letter or two.
func MissesBySlips(selector *metav1.LabelSelector, labels map[string]string) bool {
	isNear := func(written, meant string) bool {
		_, near := phrase.Nearest(written, []string{meant})
		// A digit or a last letter tells siblings apart, as in shard-1 and zone-a.
		const marks = "0123456789"
		isSibling := strings.Trim(written, marks) == strings.Trim(meant, marks) || len(written) == len(meant) &&
			len(meant) > 2 && written[:len(meant)-1] == meant[:len(meant)-1] && meant[len(meant)-2] == '-'
		return written == meant || near && !isSibling
	}
	all := Requirements(selector)
	for _, r := range all {
		isMeant := Meets(labels, r)
		for key, value := range labels {
			isMeant = isMeant || r.Operator == metav1.LabelSelectorOpIn && isNear(r.Key, key) &&
				slices.ContainsFunc(r.Values, func(written string) bool { return isNear(written, value) })
		}
		if !isMeant {
			return false
		}
	}
	return !Meets(labels, all...)
}
