package run

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/text/phrase"
)

// markUnstatedLabels takes the verdicts from each workload that selects its nodes by a label of which --zones says
// nothing. That flag only counts nodes, so it does not show that the real ones lack, say, an instance type.
func (s *scope) markUnstatedLabels() {
	if !s.hasCountedNodes || source.HasNodes(s.allObjects()) {
		return
	}
	for i := range s.Objects {
		w, isWorkload := s.workloadAt(i)
		if !isWorkload || s.hasNodeFor(w.Spec) {
			continue
		}
		var keys []string
		for _, required := range nodeRequirementsOf(w.Spec) {
			if !s.statesLabel(required) && !s.hasNodeFor(requiring(required)) {
				keys = append(keys, required.Key)
			}
		}
		if len(keys) == 0 {
			continue
		}
		keys = slices.Compact(slices.Sorted(slices.Values(keys)))
		s.Objects[i].Unknowns = append(slices.Clip(s.Objects[i].Unknowns), workload.Unknown{
			What: "the nodes' labels for " + phrase.And(keys) + ", which the pods select",
			Remedy: "give the real nodes with --nodes or --live, label those of --zones with --node-label KEY=VALUE, " +
				"or leave out --zones",
		})
	}
	s.MarkUnknowns(true)
}

func (s *scope) hasNodeFor(spec *corev1.PodSpec) bool {
	matcher := model.MatcherFor(spec)
	return slices.ContainsFunc(s.cluster.Nodes, func(node corev1.Node) bool { return matcher.Selects(&node) })
}

// statesLabel reports whether the user has said which values the nodes have for a requirement's label. That is so for
// a key of --node-label, and for a zone that is named as those of --zones are.
func (s *scope) statesLabel(required corev1.NodeSelectorRequirement) bool {
	isMadeUpZone := func(value string) bool { return strings.HasPrefix(value, "zone-") }
	isForKey := func(label string) bool { return strings.HasPrefix(label, required.Key+"=") }
	return slices.ContainsFunc(s.nodeLabels, isForKey) ||
		required.Key == corev1.LabelTopologyZone && slices.ContainsFunc(required.Values, isMadeUpZone)
}

// nodeRequirementsOf returns those of the node selector, and of all terms of the required node affinity.
func nodeRequirementsOf(spec *corev1.PodSpec) (all []corev1.NodeSelectorRequirement) {
	for key, value := range spec.NodeSelector {
		all = append(all, corev1.NodeSelectorRequirement{
			Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value},
		})
	}
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return all
	}
	if selector := spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; selector != nil {
		for _, term := range selector.NodeSelectorTerms {
			all = append(all, term.MatchExpressions...)
		}
	}
	return all
}

// requiring returns the spec of a pod that asks one thing of its node.
func requiring(required corev1.NodeSelectorRequirement) *corev1.PodSpec {
	term := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{required}}
	selector := &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}}
	return &corev1.PodSpec{Affinity: &corev1.Affinity{
		NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: selector},
	}}
}
