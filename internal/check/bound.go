package check

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
)

// mostInOneDomain returns the most pods that a hard constraint lets into one domain. The last pod to come there found
// the domain within maxSkew of the emptiest one. A deletion never raises a count, so neither history nor timing
// matters.
//
// For example, take 6 pods, 3 zones and maxSkew 2. A third pod may join a zone once the others have one each, which
// takes 3+1+1 = 5 pods. A fourth would take 4+2+2 = 8. So the answer is 3.
func mostInOneDomain(pods, domains, maxSkew int) int {
	return min(pods, (pods-1+(domains-1)*(maxSkew-1))/domains+1)
}

// A placementTime says in which events a member's pods may get a new domain.
type placementTime uint8

const (
	anyTime placementTime = iota
	// notInOutages is for a StatefulSet, which waits for a lost pod's node.
	notInOutages
	// whenDeployed is for pods that volumes hold to their first zone.
	whenDeployed
)

// mostLost returns the most pods of a member that one domain of a key can hold at rest, whatever came before.
//
// For example, 6 pods have a hard constraint on 3 zones with maxSkew 1, so a zone holds at most 2. With
// nodeTaintsPolicy: Honor only two zones count while one is down, and a zone can be left with 3.
func (p *placementRules) mostLost(key string, placed placementTime) int {
	most := unbounded
	for i := range p.hardRules {
		r := &p.hardRules[i]
		// real zones may be any size
		isTooSmall := (p.madeUp != nil || p.start.IsAutoscaled()) && key != model.EachNode && r.key != key
		if p.boundsOwnPods(r) && !isTooSmall {
			perDomain := max(p.mostPlaced(r, placed), p.mostRunning(r))
			most = min(most, perDomain*p.domainsWithin(r, key))
		}
	}
	return most
}

// boundsOwnPods reports whether a rule counts every pod that the member has at rest, whenever a new pod is placed.
func (p *placementRules) boundsOwnPods(r *hardRule) bool {
	keepsOldPods := actor.Rolls(p.members[p.member].Kind) && !p.start.UpdatesAll(p.member)
	// Pods on a tainted node do not count under Honor, which does no harm as long as they all leave it.
	mayStayUncounted := r.honorsTaints() && (p.zoneKey != corev1.LabelTopologyZone || len(p.zones()) > mostZones)
	if !r.countsOwn || keepsOldPods && !r.countsOldPods || mayStayUncounted {
		return false
	}
	for node, isUsable := range p.usable {
		if isUsable && r.Domain[node] == model.Absent {
			return false
		}
	}
	return !slices.ContainsFunc(p.start.State.Pods(p.member), func(pod model.Pod) bool {
		return r.Domain[pod.Node] == model.Absent || r.skew != nil && !r.counts[pod.Node]
	})
}

// mostPlaced returns the most pods that a rule lets into one domain, in any event.
func (p *placementRules) mostPlaced(r *hardRule, placed placementTime) int {
	if r.skew == nil {
		return 1
	}
	pods, minDomains := p.podsUnder(inRollout, *r), int(ptr.Deref(r.skew.MinDomains, 1))
	all := p.viewsOf(r)
	canGainDomains := p.start.IsAutoscaled() || p.standsForLargerClusters
	if len(all.healthy.lastingSizes()) < minDomains && !canGainDomains { // the emptiest is then taken to hold none
		return min(pods, r.limit())
	}
	// With fewer than minDomains, a domain takes no more than with that many.
	return mostInOneDomain(pods, max(p.fewestDomains(r, all, placed), minDomains), r.limit())
}

// fewestDomains returns the fewest domains that a constraint counts while a pod is placed.
//
// For example, take zones of 4, 3 and 1 nodes. The last zone is gone while its node is replaced, which leaves 2. With
// nodeTaintsPolicy: Honor, an upgrade that cordons 4 nodes at once would leave 1.
func (p *placementRules) fewestDomains(r *hardRule, all views, placed placementTime) int {
	sizes := all.healthy.lastingSizes()
	if placed == whenDeployed {
		return len(sizes)
	}
	if !r.honorsTaints() {
		return len(sizes) - mostClosed(sizes, 1)
	}
	if p.standsForLargerClusters && r.key != corev1.LabelHostname {
		return 1 // beside one large zone, a third of the nodes is all the other zones
	}
	fewest := len(sizes) - mostClosed(sizes, p.drainedAtOnce)
	for i := 0; placed == anyTime && i < len(all.withoutZone); i++ {
		fewest = min(fewest, len(all.withoutZone[i].lastingSizes()))
	}
	return fewest
}

// lastingSizes returns the number of lasting nodes in each domain that has any.
func (v view) lastingSizes() (sizes []int) {
	for _, d := range v {
		if d.lasting > 0 {
			sizes = append(sizes, d.lasting)
		}
	}
	return sizes
}

// mostClosed returns how many domains of some sizes lose all their nodes, if so many nodes go.
func mostClosed(sizes []int, nodes int) (closed int) {
	for _, size := range slices.Sorted(slices.Values(sizes)) {
		nodes -= size
		if nodes < 0 {
			break
		}
		closed++
	}
	return closed
}

// mostRunning returns the most pods that one domain of a rule has to begin with. They may have been placed under other
// rules.
func (p *placementRules) mostRunning(r *hardRule) (most int) {
	counts := map[int32]int{}
	for _, pod := range p.start.State.Pods(p.member) {
		if p.start.IsLikeNewPods(p.member, pod.Template) {
			counts[r.Domain[pod.Node]]++
			most = max(most, counts[r.Domain[pod.Node]])
		}
	}
	return most
}

// domainsWithin returns the most domains of a rule that lie within one domain of a key. For a rule on nodes and zones
// of 4, 3 and 1 nodes, that is 4.
func (p *placementRules) domainsWithin(r *hardRule, key string) (most int) {
	if key == model.EachNode || key == r.key {
		return 1
	}
	outer := p.nodes.Topology(key)
	seen, counts := map[[2]int32]bool{}, map[int32]int{}
	for node, domain := range r.Domain {
		if pair := [2]int32{outer.Domain[node], domain}; !seen[pair] && domain != model.Absent {
			seen[pair] = true
			counts[pair[0]]++
			most = max(most, counts[pair[0]])
		}
	}
	return most
}
