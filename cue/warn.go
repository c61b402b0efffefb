package cue

import (
	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

func (f *file) warnOfSelectors(u *use, constraints *manifest.Node) {
	for i, c := range constraints.Elements() {
		// matchLabelKeys adds requirements of its own, so with it even {} counts pods.
		if !c.Is(manifest.Map) || len(c.Get("matchLabelKeys").Elements()) > 0 {
			continue
		}
		const effect = "counts no pods, so the constraint spreads nothing and turns the scheduler's defaults off; " +
			"select the workload's pods with matchLabels"
		switch selector := c.Get("labelSelector"); {
		case selector == nil && !hasMisplacedSelector(c) && u.isOverride:
			f.report(u.at(selectorPath(i), true), diag.Warning, rule.SelectorMissing,
				"an override replaces the whole list, so the component's selector is lost "+
					"and this renders as {}, which "+effect)
		case selector == nil && !hasMisplacedSelector(c):
			f.report(u.at(selectorPath(i), true), diag.Warning, rule.SelectorMissing,
				"is omitted and renders as {}, which "+effect)
		case selector.Is(manifest.Map) && isBlank(selector):
			f.report(u.at(selectorPath(i), true), diag.Warning, rule.SelectorEmpty, "an empty selector "+effect)
		case onlyExcludes(c):
			f.report(u.at(selectorPath(i), true), diag.Warning, rule.SelectorNegative,
				workload.OnlyExcludesEffect+"; add the pods' own labels")
		}
	}
}

func selectorPath(i int) fieldpath.Path {
	return fieldpath.Path("constraints").Index(i).Child("labelSelector")
}

// hasMisplacedSelector reports whether a selector is misspelt or misplaced, which has its own message.
func hasMisplacedSelector(constraint *manifest.Node) bool {
	selectorFields := []string{"labelSelector", "matchLabels", "matchExpressions"}
	for _, field := range constraint.Fields {
		if _, near := phrase.Nearest(field.Key.Text, selectorFields); near && field.Key.Text != "matchLabelKeys" {
			return true
		}
	}
	return false
}

func isBlank(selector *manifest.Node) bool {
	for _, field := range selector.Fields {
		value := field.Value
		isCollection := value.Kind == manifest.Map || value.Kind == manifest.List
		if !isCollection || len(value.Fields)+len(value.Items) > 0 {
			return false
		}
	}
	return true
}

func onlyExcludes(constraint *manifest.Node) bool {
	if constraint.Get("labelSelector", "matchExpressions") == nil {
		return false
	}
	list := decode.Constraints(manifest.NewList(constraint), decode.Trait)
	return len(list.ShapeFaults()) == 0 && workload.OnlyExcludes(list.Constraints[0].LabelSelector)
}

// warnOfSharedKeys is for a patch that a person sends. kubectl's default type of patch merges the list by topologyKey.
func (f *file) warnOfSharedKeys(u *use) {
	seen := map[string]bool{}
	for i, c := range u.parameter().Get("constraints").Elements() {
		key := c.Get("topologyKey").Scalar()
		if seen[key] {
			f.report(u.at(fieldpath.Path("constraints").Index(i).Child("topologyKey"), false),
				diag.Warning, rule.StrategicPatch, "two constraints have this key, and a strategic merge patch, "+
					"which is kubectl's default, keeps only one of them; send it with kubectl patch --type merge")
		}
		seen[key] = true
	}
}
