package lint

import (
	"github.com/topospread/topospread/internal/kube/workload"
)

// replicasUnderAutoscaler has no fix. If kubectl apply has set the field before, to remove it scales the workload to
// one replica once, so the user must choose the moment.
func replicasUnderAutoscaler(s *Subject) *draft {
	w := s.pods
	stated, isStated := w.Workload.Replicas()
	isTemplateOfRollout := w.IsRollout && w.KindName != workload.RolloutKind
	// An autoscaler leaves 0 alone, and in an object from a cluster the count is the autoscaler's own.
	if !isStated || stated == 0 || w.Most == 0 || stated >= w.Most || w.IsFromCluster() || isTemplateOfRollout {
		return nil
	}
	if stated < w.Least {
		return found("spec.replicas", "each apply scales the workload down to %d, "+
			"below its autoscaler's minimum of %d, until the autoscaler next looks; remove replicas", stated, w.Least)
	}
	return found("spec.replicas", "each apply scales the workload down to %d from as many as %d, "+
		"until its autoscaler next looks; remove replicas", stated, w.Most).asNote()
}
