package sim

import (
	"cmp"
	"slices"

	"github.com/topospread/topospread/internal/workload"
)

// syncReplicas serves every kind whose pods are interchangeable. With more than one revision, it rolls as a Deployment does.
func (c *controller) syncReplicas() (acted bool) {
	latest := c.latest()
	surge, unavailable, rolls := c.RollingUpdate(c.replicas)
	if !rolls {
		for _, old := range c.outgoing() {
			acted = c.shrink(old, len(old.pods)) || acted
		}
	}
	acted = c.shrink(latest, len(latest.pods)-c.replicas) || acted
	for _, old := range c.outgoing() {
		acted = c.scheduleAll(old) > 0 || acted
	}
	// A new pod gets its node at once, but takes a while to become ready.
	for starting := 0; ; {
		total := len(latest.pods)
		for _, old := range c.outgoing() {
			total += len(old.pods)
		}
		for range min(c.replicas+surge-total, c.replicas-len(latest.pods)) {
			latest.pods, total = append(latest.pods, c.run.newPod(latest.group)), total+1
		}
		placed := c.scheduleAll(latest)
		acted, starting = acted || placed > 0, starting+placed
		switch {
		case total == len(latest.pods):
			return acted
		case c.retire(total - (c.replicas - unavailable) - (countPending(latest) + starting)):
			acted = true
		case starting > 0:
			starting -= (starting + 7) / 8 // one at a time, but in few rounds
		default:
			return acted
		}
	}
}

func (c *controller) outgoing() []*revision { return c.revisions[:len(c.revisions)-1] }

// The Pending pods of a revision are always its last ones.
func countPending(rev *revision) (n int) {
	for n < len(rev.pods) && rev.pods[len(rev.pods)-1-n].node == pending {
		n++
	}
	return n
}

// scheduleAll returns how many pods got a node. Once one fails, so would the others.
func (c *controller) scheduleAll(rev *revision) (placed int) {
	for _, p := range rev.pods[len(rev.pods)-countPending(rev):] {
		if !c.run.schedule(p) {
			break
		}
		placed++
	}
	return placed
}

// retire deletes up to budget outgoing pods: the Pending ones first, and from the oldest revision first.
func (c *controller) retire(budget int) (acted bool) {
	for _, onlyPending := range []bool{true, false} {
		for _, old := range c.outgoing() {
			n := min(budget, len(old.pods))
			if onlyPending {
				n = min(budget, countPending(old))
			}
			acted, budget = c.shrink(old, n) || acted, budget-max(n, 0)
		}
	}
	return acted
}

// shrink deletes n pods in a ReplicaSet's order, which knows nothing of zones or constraints.
func (c *controller) shrink(rev *revision, n int) bool {
	if n <= 0 {
		return false
	}
	// Crowded nodes lose pods first, but only a ReplicaSet with an owner looks at that, and only once for the batch.
	crowding := make([]int, c.run.cluster.Len()+1)
	if c.Kind == workload.Deployment || c.Kind == workload.Custom {
		for _, r := range c.revisions {
			for _, p := range r.pods {
				crowding[p.node+1]++
			}
		}
	}
	crowding[pending+1] = MaxPods * 2
	slices.SortFunc(rev.pods, func(a, b *pod) int {
		return cmp.Or(cmp.Compare(crowding[a.node+1], crowding[b.node+1]), cmp.Compare(a.born, b.born), cmp.Compare(a.luck, b.luck))
	})
	for _, p := range rev.pods[len(rev.pods)-n:] {
		c.run.remove(p)
	}
	rev.pods = rev.pods[:len(rev.pods)-n]
	return true
}
