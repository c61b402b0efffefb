package check

import (
	"github.com/topospread/topospread/internal/model"
)

// A floor returns the fewest pods of a member that stay ready through an event, given its replica count.
type floor func(replicas int) int

// survives reports whether enough pods stay ready, at every replica count that the member can have. The workloads that
// it survives with add their lowest floor, and their highest replica count.
//
// For example, an autoscaler goes from 2 to 4 replicas, and the loss of a zone leaves 1, 2 and 2 pods. That proves a
// demand of 1 pod. A majority is 2, 2 and 3 pods, so that proof fails at 2 replicas, and runs are played at that count.
func (p *prover) survives(member int, floorOf func(member int) floor) bool {
	left, replicas := 0, 0
	for _, other := range p.survivesWith[member] {
		if other != member {
			_, most := p.members[other].Counts()
			left, replicas = left+p.lowest(other, floorOf(other)), replicas+most
		}
	}
	own := floorOf(member)
	least, most := p.members[member].Counts()
	if p.members[member].ReachesZero && replicas > 0 {
		least = 0
	}
	for count := least; count <= most; count++ {
		if left+own(count) < p.demands[member].Of(replicas+count) {
			p.doubtfulCounts[member] = append(p.doubtfulCounts[member], count)
			return false
		}
	}
	return true
}

// lowest returns the lowest value of a floor over all the replica counts of a member.
func (p *prover) lowest(member int, f floor) int {
	if p.members[member].ReachesZero {
		return 0
	}
	least, most := p.members[member].Counts()
	lowest := unbounded
	for count := least; count <= most; count++ {
		lowest = min(lowest, f(count))
	}
	return lowest
}

// surelyRunning returns how many pods of a member are sure to run at rest, if it has that many replicas. elsewhere is
// how many of them are sure to be outside any one domain of a key while further pods are Pending. See stuckAt.
func (p *prover) surelyRunning(member int, key string) (pods, elsewhere int) {
	switch {
	case p.schedules(member):
		return unbounded, unbounded
	case p.startsRolling(member), !p.fits(member, func(c *capacity) bool { return c.countsAlike(outsideRollout) }):
		return 0, 0
	}
	pods, elsewhere = unbounded, unbounded
	for _, c := range p.capacities[member] {
		stuckAt, outside := c.stuckAt(c.healthy, outsideRollout)
		if outside > 0 && key != model.EachNode && key != c.main.key {
			outside = 0
		}
		pods, elsewhere = min(pods, stuckAt), min(elsewhere, outside)
	}
	return pods, elsewhere
}

func (p *prover) readyAtRest(member int) floor {
	running, _ := p.surelyRunning(member, model.EachNode)
	return func(replicas int) int { return min(replicas, running) }
}
