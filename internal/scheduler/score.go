package scheduler

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// Each plugin scores from 0 to maxScore, and has a weight. The two on resources have 1.
const (
	maxScore       = 100
	taintWeight    = 3
	affinityWeight = 2
	spreadWeight   = 2
)

// A scorer holds what does not change from one pod to the next, and buffers.
type scorer struct {
	// disliked counts each node's untolerated PreferNoSchedule taints, and preferred sums the
	// weights of the affinity terms that it meets. Each is nil if it is 0 for all nodes.
	disliked, preferred []int64

	feasible    []int
	totals, raw []int64
	seen        []bool
}

func (p *placer) prepareScores() {
	terms := &nodeaffinity.PreferredSchedulingTerms{}
	if affinity := p.group.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		// The API server refuses a malformed term.
		if parsed, err := nodeaffinity.NewPreferredSchedulingTerms(affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution); err == nil {
			terms = parsed
		}
	}
	add := func(values *[]int64, index int, amount int64) {
		if *values == nil && amount != 0 {
			*values = make([]int64, len(p.nodes))
		}
		if amount != 0 {
			(*values)[index] += amount
		}
	}
	for i, n := range p.nodes {
		if p.group.Spec.Affinity != nil {
			add(&p.preferred, i, terms.Score(n.Node))
		}
		for j, taint := range n.Spec.Taints {
			if taint.Effect == corev1.TaintEffectPreferNoSchedule && !p.group.matcher.Tolerates(&n.Spec.Taints[j]) {
				add(&p.disliked, i, 1)
			}
		}
	}
}

// enoughNodes is how many feasible nodes the scheduler looks for before it scores them.
func enoughNodes(all int) int {
	return max(100, all*max(5, 50-all/125)/100)
}

// Best returns the nodes that score highest for the group's next pod, among
// which the scheduler picks at random. It is empty if no node takes the pod,
// and valid until the next call.
func (c *Cluster) Best(g *Group) []int {
	p, order := c.placerFor(g), c.searchOrder()
	p.refresh()
	p.feasible = p.feasible[:0]
	for tried, enough := 0, enoughNodes(len(order)); tried < len(order) && len(p.feasible) < enough; tried++ {
		if c.start++; c.start >= len(order) {
			c.start = 0
		}
		if index := order[c.start]; p.refusal(index) == None {
			p.feasible = append(p.feasible, index)
		}
	}
	if len(p.feasible) < 2 {
		return p.feasible
	}
	p.totals = p.totals[:0]
	for _, index := range p.feasible {
		p.totals = append(p.totals, c.nodes[index].resourceScore(g))
	}
	p.addScaled(p.disliked, -taintWeight)
	p.addScaled(p.preferred, affinityWeight)
	p.addSpread()

	best, top := p.feasible[:0], slices.Max(p.totals)
	for i, index := range p.feasible {
		if p.totals[i] == top {
			best = append(best, index)
		}
	}
	return best
}

// addScaled adds values, scaled so that the largest among the feasible nodes is maxScore.
func (p *placer) addScaled(values []int64, weight int64) {
	if values == nil {
		return
	}
	largest := int64(1)
	for _, index := range p.feasible {
		largest = max(largest, values[index])
	}
	for i, index := range p.feasible {
		p.totals[i] += weight * (maxScore * values[index] / largest)
	}
}

// ignored is the raw score of a node that lacks the key of a soft constraint. It ends up with 0.
const ignored = -1

func (p *placer) addSpread() {
	if len(p.soft) == 0 {
		return
	}
	p.raw = p.raw[:0]
	for _, index := range p.feasible {
		if p.group.lenient || hasAllKeys(p.soft, index) {
			p.raw = append(p.raw, 0)
		} else {
			p.raw = append(p.raw, ignored)
		}
	}
	weights := make([]float64, len(p.soft))
	for i, t := range p.soft {
		weights[i] = math.Log(float64(p.domainsAmongFeasible(t) + 2))
	}
	lowest, highest := int64(math.MaxInt64), int64(0)
	for i, index := range p.feasible {
		if p.raw[i] != ignored {
			p.raw[i] = p.rawSpread(index, weights)
			lowest, highest = min(lowest, p.raw[i]), max(highest, p.raw[i])
		}
	}
	for i, raw := range p.raw {
		switch {
		case raw == ignored:
		case highest == 0:
			p.totals[i] += spreadWeight * maxScore
		default:
			p.totals[i] += spreadWeight * (maxScore * (highest + lowest - raw) / highest)
		}
	}
}

func (p *placer) domainsAmongFeasible(t *tally) (domains int) {
	p.seen = append(p.seen[:0], make([]bool, len(t.pods))...)
	for i, index := range p.feasible {
		if slot := t.domain[index] + 1; p.raw[i] != ignored && (t.onNode != nil || !p.seen[slot]) {
			p.seen[slot] = true
			domains++
		}
	}
	return domains
}

func (p *placer) rawSpread(index int, weights []float64) int64 {
	var sum float64
	for i, t := range p.soft {
		pods := t.pods[t.domain[index]+1]
		if t.onNode != nil {
			pods = t.onNode[index]
		}
		if t.domain[index] != absent {
			// The conversion keeps the compiler from fusing the two operations, which would round differently.
			sum += float64(float64(pods)*weights[i]) + float64(t.MaxSkew-1)
		}
	}
	return int64(math.Round(sum))
}
