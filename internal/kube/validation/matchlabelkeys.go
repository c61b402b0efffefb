package validation

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/text/phrase"
)

const overlapDetail = "exists in both matchLabelKeys and labelSelector"

func (v *validator) matchLabelKeys(keys []string, selector *metav1.LabelSelector) {
	if len(keys) == 0 {
		return
	}
	if selector == nil && !v.rules.SelectorToCome {
		const message = "Kubernetes refuses matchLabelKeys without a labelSelector; add one for the pods' own labels"
		v.add(Fault{Path: "matchLabelKeys", Message: message},
			field.Forbidden(v.field("matchLabelKeys"), "must not be specified when labelSelector is not set"))
		if !v.rules.NoSelectorMerge {
			return
		}
	}
	if selector == nil {
		selector = &metav1.LabelSelector{}
	}
	selected := map[string]bool{}
	for _, e := range selector.MatchExpressions {
		selected[e.Key] = true
	}
	listed := map[string]int{} // the last index of each key so far
	for i, key := range keys {
		if reasons := keyFaults(key); len(reasons) > 0 {
			v.add(Fault{Path: keyPath(i), Value: key, Message: NotALabelKey(key)},
				invalid(v.field("matchLabelKeys").Index(i), key, reasons)...)
		}
		_, inLabels := selector.MatchLabels[key]
		_, repeated := listed[key]
		listed[key] = i
		switch overlaps := inLabels || selected[key]; {
		case overlaps && (v.rules.NoSelectorMerge || v.merges(key)):
			v.overlap(key, i, v.field("matchLabelKeys").Index(i))
		case repeated && v.merges(key):
			message := phrase.Quote(key) + " is listed twice, " +
				"so Kubernetes refuses the pods that carry that label; list it once"
			v.add(Fault{Path: keyPath(i), Message: message}, field.Duplicate(v.field("matchLabelKeys").Index(i), key))
		}
	}
	if !v.rules.NoSelectorMerge {
		v.selectedTwice(listed, selector)
	}
}

// merges reports whether creating a pod adds an expression on key to the selector.
func (v *validator) merges(key string) bool {
	return !v.rules.NoSelectorMerge && v.rules.PodHasLabel != nil && v.rules.PodHasLabel(key)
}

// selectedTwice is all that the API server can check before the merge: a listed key that the selector mentions twice.
func (v *validator) selectedTwice(listed map[string]int, selector *metav1.LabelSelector) {
	seen := map[string]bool{}
	for _, e := range selector.MatchExpressions {
		_, inLabels := selector.MatchLabels[e.Key]
		if i, ok := listed[e.Key]; ok && (inLabels || seen[e.Key]) && !v.merges(e.Key) {
			// The API server really does leave "matchLabelKeys" out of this path.
			v.overlap(e.Key, i, v.root.Index(v.index).Index(i))
		}
		seen[e.Key] = true
	}
}

func (v *validator) overlap(key string, index int, apiPath *field.Path) {
	message := phrase.Quote(key) + " is also in the labelSelector, " +
		"so Kubernetes refuses the pods; keep it in only one of the two"
	v.add(Fault{Path: keyPath(index), Message: message}, field.Invalid(apiPath, key, overlapDetail))
}

func keyPath(index int) fieldpath.Path { return fieldpath.Path("matchLabelKeys").Index(index) }
