package sim

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"
)

func (c *controller) syncStatefulSet() (acted bool) {
	spec := &c.Typed.(*appsv1.StatefulSet).Spec
	partition := int(*cmp.Or(cmp.Or(spec.UpdateStrategy.RollingUpdate, &appsv1.RollingUpdateStatefulSetStrategy{}).Partition, ptr.To(int32(0))))

	for _, p := range slices.Backward(c.slots[min(c.replicas, len(c.slots)):]) {
		if p != nil {
			c.run.remove(p)
			acted = true
		}
	}
	c.slots = c.slots[:min(c.replicas, len(c.slots))]

	var stuck *pod
	for ordinal := range c.replicas {
		if stuck != nil && spec.PodManagementPolicy != appsv1.ParallelPodManagement {
			break
		}
		if c.slot(ordinal) == nil {
			rev := c.latest()
			if ordinal < partition {
				rev = c.revisions[0]
			}
			c.slots[ordinal] = c.newPod(rev, ordinal)
		}
		switch p := c.slots[ordinal]; {
		case p.node != pending, stuck != nil && stuck.group == p.group:
		case c.run.schedule(p):
			acted = true
		default:
			stuck = p
		}
	}
	if stuck != nil || spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		return acted
	}

	// A rolling update replaces one pod at a time, from the top, and waits for each.
	for ordinal := c.replicas - 1; ordinal >= max(partition, 0); ordinal-- {
		if old := c.slots[ordinal]; !c.isCurrent(old) {
			c.run.remove(old)
			if c.slots[ordinal], acted = c.newPod(c.latest(), ordinal), true; !c.run.schedule(c.slots[ordinal]) {
				break
			}
		}
	}
	return acted
}
