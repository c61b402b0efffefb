package check

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/model"
)

// unbounded is more pods than any workload has.
const unbounded = 1 << 30

// A phase says whether old pods and surge pods are there too.
type phase uint8

const (
	outsideRollout phase = iota
	inRollout
)

// A domain counts the nodes of one topology domain by what they are to a member's pods.
type domain struct {
	// counted are the nodes that a constraint counts, and usable those that take the pods.
	// fillable are the usable nodes that could be too full for a pod.
	counted, usable, fillable int
	// lasting are the counted ones that no autoscaler deletes.
	lasting int
}

func (d *domain) count(supply int, isLasting bool) {
	d.counted = min(d.counted+max(supply, 1), unbounded)
	if isLasting {
		d.lasting++
	}
}

// A view is the domains of one topology key, with all nodes up or during one outage.
type view []domain

// views are all the views that a history can bring, for the key of one rule.
type views struct {
	healthy view
	// withoutNode has a view for the loss of a node in each kind of domain, and withoutZone one for each zone.
	withoutNode, withoutZone []view
}

// mostZones is the most zones whose outages are looked at one by one.
const mostZones = 64

// viewsOf returns the views for the key of a rule. For a nil rule, all nodes are one domain.
func (p *placementRules) viewsOf(r *hardRule) (all views) {
	domains, domainOf := 1, func(int) int32 { return 0 }
	if r != nil { // the last domain is of the nodes without the key
		domains = len(r.Values) + 1
		domainOf = func(node int) int32 { return (r.Domain[node] + int32(domains)) % int32(domains) }
	}
	fillable := p.checker.room.fillable(p.start.Template(p.member), p.usable, domainOf, domains)
	zones := p.nodes.Topology(p.zoneKey)
	without := func(zone int32) view {
		v := make(view, domains)
		for node, supply := range p.supply {
			d, isLost := &v[domainOf(node)], zones.Domain[node] == zone
			d.fillable = fillable[domainOf(node)]
			if !isLost {
				d.usable = min(d.usable+supply, unbounded)
			}
			if r != nil && r.skew != nil && r.counts[node] && (!isLost || !r.honorsTaints()) {
				d.count(supply, p.nodes.Pool(node) == nil)
			}
		}
		return v
	}
	const noZone = model.Absent - 1
	all.healthy = without(noZone)
	canLoseAZone := p.hasZones() && len(zones.Values) <= mostZones
	for zone := 0; canLoseAZone && zone < len(zones.Values); zone++ {
		all.withoutZone = append(all.withoutZone, without(int32(zone)))
	}
	var seen []domain
	for i, d := range all.healthy {
		if d.usable == 0 || slices.Contains(seen, d) {
			continue
		}
		seen = append(seen, d)
		v := slices.Clone(all.healthy)
		v[i].usable--
		if r != nil && r.honorsTaints() {
			v[i].counted--
			v[i].lasting = max(v[i].lasting-1, 0)
		}
		all.withoutNode = append(all.withoutNode, v)
	}
	return all
}

// A capacity says how many pods find a node, in whatever order they come and wherever the earlier ones went.
// One rule may be about wide domains. Any other must be about single nodes, each of which then takes a known number.
type capacity struct {
	*placementRules
	// main is the rule about wide domains, or nil. perNode is how many pods the other rules let onto a node.
	main    *hardRule
	perNode int
	// keepsZones says that the pods stay in the zones that they got with all nodes up, under a constraint on zones.
	keepsZones bool
	// cordoned is how many nodes of each domain an upgrade may have cordoned. Each of them still has a pod of a member,
	// unless isBesideOthers says that workloads outside the scenario can keep a node cordoned too.
	// hasUncountedPods says that the main rule may not count those pods.
	cordoned                         int
	isBesideOthers, hasUncountedPods bool
	views
}

// capacity returns nil if the rules are more than a capacity can handle.
func (p *placementRules) capacity() *capacity {
	c := &capacity{placementRules: p, perNode: unbounded}
	for i := range p.hardRules {
		r := &p.hardRules[i]
		canBeMain := len(p.hardRules) == 1 && r.skew != nil && !p.isPinned && !slices.Contains(p.supply, unbounded)
		switch {
		case p.isPinned && len(p.hardRules) == 1 && p.neverRefusesAPinnedPod(r):
			c.keepsZones = true
		case r.isPerNode && !canBeMain:
			c.perNode = min(c.perNode, r.limit())
		case c.main != nil, p.isPinned:
			return nil
		default:
			c.main = r
		}
	}
	if p.isPinned {
		c.main = &hardRule{Topology: p.nodes.Topology(corev1.LabelTopologyZone)}
	}
	c.views = p.viewsOf(c.main)
	return c
}

// podsUnder returns the most pods that some rules count at one time, with the pod that needs a node.
func (p *placementRules) podsUnder(when phase, rules ...hardRule) int {
	w := p.members[p.member]
	_, own := w.Counts()
	own = max(own, len(p.start.State.Pods(p.member)))
	if when == inRollout {
		own = max(own, w.MostReplicas())
	}
	var others []int
	for _, r := range rules {
		others = append(others, r.others...)
		if when == inRollout && r.countsOldPods {
			own = w.Peak()
		}
	}
	slices.Sort(others)
	for _, other := range slices.Compact(others) {
		own += p.members[other].Peak()
	}
	return own
}

// countsAlike reports whether all rules count the same pods, which are the member's own.
func (c *capacity) countsAlike(when phase) bool {
	return !slices.ContainsFunc(c.hardRules, func(r hardRule) bool {
		return !r.countsOwn || len(r.others) > 0 || when == inRollout && r.countsOldPods != c.hardRules[0].countsOldPods
	})
}

// takes returns how many pods a domain takes before a rule on single nodes, or the lack of room, can refuse one. A
// domain of 3 usable nodes, of which 1 could be full, takes 2 under a required anti-affinity on nodes.
func (c *capacity) takes(d domain) int {
	nodes := max(d.usable-d.fillable, 0)
	cordoned := min(nodes, c.cordoned)
	pods := (nodes - cordoned) * c.perNode
	if !c.isBesideOthers {
		pods += cordoned
	}
	return min(pods, unbounded)
}

// fits reports whether all pods find a node in each of some views.
func (c *capacity) fits(when phase, views ...view) bool {
	return !slices.ContainsFunc(views, func(v view) bool {
		stuckAt, _ := c.stuckAt(v, when)
		return stuckAt < c.podsUnder(when, c.hardRules...)
	})
}

// stuckAt returns the fewest placed pods with which the next one can be left without a node. elsewhere is how many of
// those are sure to be outside any one domain of the main rule.
//
// For example, take zones of 4, 3 and 1 nodes, one pod to a node, and a hard constraint on zones with maxSkew 1. The
// small zone is full with 1 pod, so the others stop at 2. That is 2+2+1 = 5 pods, and the sixth stays Pending. Each
// zone then has at least 1, so 2 are outside any one zone.
func (c *capacity) stuckAt(v view, when phase) (pods, elsewhere int) {
	switch {
	case c.main == nil:
		return c.takes(v[0]), 0
	case c.isPinned: // its zone may be the smallest
		if !slices.Contains(c.usable, true) {
			return 0, 0
		}
		pods = unbounded
		for i, d := range v {
			if hasZone := i < len(c.main.Values); hasZone || c.healthy[i].usable > 0 {
				pods = min(pods, c.takes(d))
			}
		}
		return pods, 0
	}
	// Whatever the others hold, a domain takes as many as the rule's limit.
	counted, smallest := 0, unbounded
	for _, d := range v {
		pods += min(c.takes(d), c.main.limit())
		if d.counted > 0 {
			counted++
			smallest = min(smallest, c.takes(d))
		}
	}
	if c.main.skew == nil || counted < int(ptr.Deref(c.main.skew.MinDomains, 1)) || smallest == 0 {
		return pods, 0
	}
	// A constraint never refuses the emptiest domain. So that one is full, and every other holds as many.
	if !c.countsAlike(when) || c.hasUncountedPods || smallest == unbounded || c.start.IsAutoscaled() {
		return max(pods, smallest), 0
	}
	pods = 0
	for _, d := range v {
		if d.counted > 0 {
			pods += min(c.takes(d), smallest+c.main.limit())
		}
	}
	return pods, (counted - 1) * smallest
}

// afterNodeLoss returns the views in which a node is down. A pod that stays Terminating there no longer counts
// toward a skew, but still keeps others from its domain.
func (c *capacity) afterNodeLoss() []view {
	if c.main == nil || c.main.skew != nil {
		return c.withoutNode
	}
	var closed []view
	for _, v := range c.withoutNode {
		v = slices.Clone(v)
		for i := range v {
			if v[i] != c.healthy[i] {
				v[i].usable = 0
			}
		}
		closed = append(closed, v)
	}
	return closed
}
