package sim

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/scheduler"
)

// asDaemonPod changes a spec as the DaemonSet controller does.
func asDaemonPod(spec *corev1.PodSpec) {
	spec.Tolerations = append(slices.Clip(spec.Tolerations), corev1.Toleration{Key: scheduler.Cordon.Key, Operator: corev1.TolerationOpExists})
	// Each pod is tied to its node, which is then the only domain. All that is left of a constraint is that the node must have its key.
	spec.TopologySpreadConstraints = slices.Clone(spec.TopologySpreadConstraints)
	for i := range spec.TopologySpreadConstraints {
		spec.TopologySpreadConstraints[i].MaxSkew = math.MaxInt32
	}
}

func (c *controller) isDown(index int) bool {
	return slices.Contains(c.run.cluster.Node(index).Spec.Taints, unreachable[0])
}

func (c *controller) syncDaemonSet() (acted bool) {
	group := c.latest().group
	for index := range c.run.cluster.Len() {
		if p := c.slot(index); p != nil && p.node != pending {
			continue
		}
		c.slots[index] = nil
		refusal := c.run.cluster.Refuses(group, index)
		if refusal == scheduler.Tainted || refusal == scheduler.NotSelected || c.isDown(index) {
			continue
		}
		if c.slots[index] = c.run.newPod(group); refusal == scheduler.None {
			c.run.bind(c.slots[index], index)
			acted = true
		}
	}
	return acted
}
