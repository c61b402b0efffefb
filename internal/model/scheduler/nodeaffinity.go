// This file follows pkg/scheduler/framework/plugins/nodeaffinity/node_affinity.go.

package scheduler

import (
	corev1 "k8s.io/api/core/v1"
)

func newNodeAffinity(f *framework) plugin {
	spec := f.template.Spec
	if len(spec.NodeSelector) == 0 && (spec.Affinity == nil || spec.Affinity.NodeAffinity == nil) {
		return nil
	}
	matcher := f.template.Matcher
	return byNode{refusal: NotSelected}.fill(f.nodes, func(node *corev1.Node) (bool, int64) {
		return !matcher.Selects(node), matcher.Preference(node)
	})
}
