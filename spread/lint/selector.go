package lint

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/text/phrase"
)

const spreadsNothing = "so it spreads nothing and also turns off the scheduler's default spreading"

// ownSelector returns a selector for the workload's pods, or nil if there is none to be sure of.
func (c constraint) ownSelector() *metav1.LabelSelector {
	if c.pods == nil || c.pods.Kind == workload.Pod && len(c.pods.Meta.GetOwnerReferences()) > 0 {
		return nil
	}
	return c.pods.OwnSelector()
}

func (c constraint) withOwnSelectorFix(f *draft) *draft {
	if selector := c.ownSelector(); selector != nil {
		f.message += "; select " + describe(selector)
		return withSetFix(f, c.field("labelSelector"), selector)
	}
	f.message += "; select the pods by their labels"
	return f
}

func describe(selector *metav1.LabelSelector) string {
	return workload.Describe(workload.Requirements(selector)...)
}

func selectorMissing(c constraint) *draft {
	switch {
	case c.LabelSelector != nil, c.IsDefaults:
		return nil
	case c.pods == nil:
		return found(c.field("labelSelector"),
			"is missing; unless a chart, an operator or a patched entry gives it one, "+
				"the constraint counts no pods and spreads nothing").asNote()
	}
	f := found(c.field("labelSelector"), "is missing: the constraint counts no pods, "+spreadsNothing)
	return c.withOwnSelectorFix(f)
}

func selectorEmpty(c constraint) *draft {
	switch {
	case c.LabelSelector == nil, c.hasRequirement():
		return nil
	case c.countsPods():
		return c.withOwnSelectorFix(found(c.field("labelSelector"),
			"in Kubernetes %s an empty selector counts every pod in the namespace, so only their sum is spread, "+
				"and from 1.27 to 1.37 it counts none", c.env.version))
	}
	return c.withOwnSelectorFix(found(c.field("labelSelector"), "an empty selector counts no pods, "+spreadsNothing))
}

func selectorNegative(c constraint) *draft {
	if !workload.OnlyExcludes(c.LabelSelector) || c.mergesAKey() {
		return nil
	}
	advice := "add the pods' own labels"
	if own := c.ownSelector(); own != nil && !workload.OnlyExcludes(own) {
		advice = "also select " + describe(own)
	}
	return found(c.field("labelSelector"), "%s; %s", workload.OnlyExcludesEffect, advice)
}

// hasRequirement reports whether the selector requires anything once matchLabelKeys are merged into it.
func (c constraint) hasRequirement() bool {
	return !workload.IsEmpty(c.LabelSelector) || c.mergesAKey()
}

// mergesAKey reports whether matchLabelKeys adds a requirement, as it does for each label that the pods have.
func (c constraint) mergesAKey() bool {
	return slices.ContainsFunc(c.MatchLabelKeys, func(key string) bool {
		return c.pods == nil || c.pods.Kind == workload.Custom && !c.pods.IsRollout || c.pods.PodsHave(key)
	})
}

func (c constraint) countsPods() bool {
	return c.LabelSelector != nil && (c.hasRequirement() || c.env.version.EmptySelectorCountsAll())
}

// spreadsOwnPods reports whether the constraint counts the workload's own pods.
// If it does not, a rule on the selector reports that, and the rules on skew have nothing to add.
func (c constraint) spreadsOwnPods() bool {
	_, misses := c.unmetRequirement(c.LabelSelector)
	return c.countsPods() && !misses
}

// unmetRequirement returns a requirement of a selector that the workload's pods certainly do not meet.
func (s *Subject) unmetRequirement(selector *metav1.LabelSelector) (metav1.LabelSelectorRequirement, bool) {
	for _, e := range workload.Requirements(selector) {
		unknown := s.pods.ControllerAdds(e.Key) || phrase.IsPlaceholder(e.Key) ||
			phrase.IsPlaceholder(s.pods.Labels[e.Key]) || slices.ContainsFunc(e.Values, phrase.IsPlaceholder)
		if !unknown && !workload.Meets(s.pods.Labels, e) {
			return e, true
		}
	}
	return metav1.LabelSelectorRequirement{}, false
}

func selectorMismatch(c constraint) *draft {
	e, misses := c.unmetRequirement(c.LabelSelector)
	if !misses {
		return nil
	}
	value, labelled := c.pods.Labels[e.Key]
	fact := "they have no label " + e.Key
	if labelled {
		fact = "they have " + e.Key + "=" + value
	}
	advice := "label the pods so, or select their own labels"
	if own := c.ownSelector(); own != nil {
		advice = "select " + describe(own)
	}
	f := found(c.field("labelSelector"), "does not match the workload's own pods (%s), so they are not spread, "+
		"and the scheduler's default spreading is off; %s", fact, advice)
	if !labelled && c.pods.Kind == workload.Custom {
		return f.asNote() // its controller may add the label
	}
	return f
}

func selectorOverlap(c constraint) *draft {
	// Counting other pods is what a Pod's constraint is for, and an owned object is part of its owner.
	if c.pods.Kind == workload.Pod || c.pods.Kind == workload.PodTemplate || len(c.pods.Meta.GetOwnerReferences()) > 0 {
		return nil
	}
	isOther := func(w *workload.Workload) bool { return identityOf(w) != identityOf(&c.pods.Workload) }
	other := c.alsoMatched(c.pods.Namespace(), isOther)
	if other == nil {
		return nil
	}
	return found(c.field("labelSelector"), "also counts the pods of %s, "+
		"so only their sum is spread and this workload's own pods can gather in one domain; "+
		"add a label that only these pods have", other)
}

func otherNamespace(c constraint) *draft {
	if !c.hasOneReplica() || c.pods.Kind == workload.Pod || c.pods.Meta.GetNamespace() == "" ||
		selectorOverlap(c) != nil {
		return nil
	}
	other := c.alsoMatched("", func(w *workload.Workload) bool {
		return w.Meta.GetNamespace() != "" && w.Namespace() != c.pods.Namespace()
	})
	if other == nil {
		return nil
	}
	return found(c.field("labelSelector"), "with one replica there is nothing to spread, "+
		"and the pods of %s are not counted, being in another namespace; "+
		"to keep the two apart, use pod anti-affinity that lists the namespaces", other)
}

// alsoMatched returns another workload whose pods the constraint would count.
func (c constraint) alsoMatched(namespace string, isOther func(*workload.Workload) bool) *workload.Workload {
	if !c.spreadsOwnPods() {
		return nil
	}
	// A label from the controller differs from one workload to the next, and a custom controller may add any.
	mayBeAdded := c.pods.Kind == workload.Custom && len(c.MatchLabelKeys) > 0
	if mayBeAdded || slices.ContainsFunc(c.MatchLabelKeys, c.pods.ControllerAdds) {
		return nil
	}
	merged := workload.Merged(c.LabelSelector, c.MatchLabelKeys, c.pods.Labels)
	for other := range c.env.byLabel.Candidates(namespace, merged) {
		if isOther(other) && workload.Meets(other.Labels, merged...) {
			return other
		}
	}
	return nil
}
