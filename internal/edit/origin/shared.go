package origin

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/render/helm"
)

// This file finds the one place that serves several changes: a base, or a chart's template.

// writeIntoBases writes once, in the base, what several builds want of the same object. Rendering again shows whether
// each build that uses the base wants it. If one does not, every change is left to its own overlay.
func (w *writer) writeIntoBases(ctx context.Context) {
	type object struct {
		file, kind, name string
		isBudget         bool
	}
	var order []object
	wanting := map[object][]*Change{}
	for _, change := range w.changes {
		o, isThere := w.built.find(change.Ref)
		if !isThere {
			continue
		}
		key := object{kind: o.Kind, name: withoutAffixes(o.Name(), o.Build), isBudget: change.Budget != nil}
		if home := budgetHomeOf(o.Resource); key.isBudget && home.isInBase() {
			key.file = files.Absolute(home.file)
		} else if slots := w.slotsFor(change, o, true); !key.isBudget && len(slots) > 0 {
			key.file = files.Absolute(slots[0].File)
		}
		if key.file != "" && wanting[key] == nil {
			order = append(order, key)
		}
		wanting[key] = append(wanting[key], change)
	}
	var firsts []*Change
	for _, key := range order {
		if changes := wanting[key]; len(changes) > 1 {
			if changes[0].inBase = common(changes); changes[0].inBase != nil {
				firsts = append(firsts, changes[0])
			}
		}
	}
	w.tryAll(ctx, firsts)
	for _, change := range firsts {
		change.inBase, change.tried, change.Encrypted = nil, 0, ""
	}
}

// common returns what some changes of one sort share, or nil if they differ in more than an overlay adds by itself:
// its labels, which kustomize also puts into selectors, and its namespace.
func common(changes []*Change) *Change {
	shared := &Change{List: changes[0].List, Budget: changes[0].Budget}
	for _, other := range changes[1:] {
		if shared.Budget != nil {
			shared.Budget = commonBudget(shared.Budget, other.Budget)
			continue
		}
		list := withCommonLabels(shared.List, other.List)
		if !apiequality.Semantic.DeepEqual(list, withCommonLabels(other.List, shared.List)) {
			return nil
		}
		shared.List = list
	}
	return shared
}

// withCommonLabels returns a list whose selectors have only the labels that those of another list have too.
func withCommonLabels(list, other []corev1.TopologySpreadConstraint) []corev1.TopologySpreadConstraint {
	list = slices.Clone(list)
	for i := range min(len(list), len(other)) {
		if list[i].LabelSelector == nil || other[i].LabelSelector == nil {
			continue
		}
		list[i].LabelSelector = list[i].LabelSelector.DeepCopy()
		maps.DeleteFunc(list[i].LabelSelector.MatchLabels, func(key, value string) bool {
			return other[i].LabelSelector.MatchLabels[key] != value
		})
	}
	return list
}

func commonBudget(budget, other *manifest.Node) *manifest.Node {
	if !manifest.Equal(budget.Get("metadata", "namespace"), other.Get("metadata", "namespace")) {
		budget = budget.With("metadata", budget.Get("metadata").Without("namespace"))
	}
	const labelsPath = "spec.selector.matchLabels"
	for _, label := range budget.At(labelsPath).Entries() {
		if !manifest.Equal(label.Value, other.At(labelsPath).Get(label.Key.Text)) {
			budget = budget.With(labelsPath, budget.At(labelsPath).Without(label.Key.Text))
		}
	}
	return budget
}

// markSharedTemplates finds the lists that one line of a chart's template writes for several releases. To patch each of
// those releases would leave the fault where it is.
func (w *writer) markSharedTemplates() {
	type line struct {
		file   string
		number int
	}
	wanting := map[line][]*Change{}
	for _, change := range w.changes {
		o, isThere := w.built.find(change.Ref)
		if !isThere || change.Budget != nil || o.Node.At(listPathOf(o)) == nil {
			continue
		}
		if file, at := o.Place(listPathOf(o), true); w.isTemplate(file) {
			wanting[line{file, at.Line}] = append(wanting[line{file, at.Line}], change)
		}
	}
	for _, changes := range wanting {
		isOfAnotherRelease := func(change *Change) bool { return change.Ref.Input() != changes[0].Ref.Input() }
		isShared := slices.ContainsFunc(changes, isOfAnotherRelease)
		for _, change := range changes {
			change.sharesTemplate = isShared
		}
	}
}

func (w *writer) isTemplate(name string) bool {
	return w.built.files.Has(name) && slices.ContainsFunc(files.Ancestors(name)[1:], func(folder string) bool {
		return filepath.Base(folder) == "templates" && helm.IsChart(w.built.files, filepath.Dir(folder))
	})
}
