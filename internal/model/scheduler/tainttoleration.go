// This file follows pkg/scheduler/framework/plugins/tainttoleration/taint_toleration.go.

package scheduler

import (
	corev1 "k8s.io/api/core/v1"
)

func newTaintToleration(f *framework) plugin {
	matcher := f.template.Matcher
	return byNode{refusal: Tainted, isPenalty: true}.fill(f.nodes, func(node *corev1.Node) (_ bool, untolerated int64) {
		for i, taint := range node.Spec.Taints {
			if taint.Effect == corev1.TaintEffectPreferNoSchedule && !matcher.Tolerates(&node.Spec.Taints[i]) {
				untolerated++
			}
		}
		return matcher.UntoleratedTaint(node) != nil, untolerated
	})
}
