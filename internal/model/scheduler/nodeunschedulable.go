// This file follows pkg/scheduler/framework/plugins/nodeunschedulable/node_unschedulable.go.

package scheduler

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/model"
)

func newNodeUnschedulable(f *framework) plugin {
	if f.template.Matcher.Tolerates(&model.Cordon) {
		return nil
	}
	return byNode{refusal: Unschedulable}.fill(f.nodes, func(node *corev1.Node) (bool, int64) {
		return node.Spec.Unschedulable, 0
	})
}
