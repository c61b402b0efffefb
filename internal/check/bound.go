package check

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
)

// mostInOneDomain returns how many of so many pods a hard constraint lets into one of so many domains. The last to
// come there found it within maxSkew of the emptiest, and the others share the rest. A deletion never raises a count,
// so neither history nor timing matters.
func mostInOneDomain(pods, domains, maxSkew int) int {
	return min(pods, (pods-1+(domains-1)*(maxSkew-1))/domains+1)
}

// mostLost returns the most of a member's pods that one domain of a key can hold at rest, whatever came before.
// waitsOutOutages says that no pod of it is placed while nodes are down.
func (p *placementRules) mostLost(key string, waitsOutOutages bool) int {
	most := unbounded
	for i := range p.hardRules {
		r := &p.hardRules[i]
		// real zones may be any size
		isTooSmall := (p.madeUp != nil || p.start.IsAutoscaled()) && key != model.EachNode && r.key != key
		if p.boundsOwnPods(r) && !isTooSmall {
			perDomain := max(p.mostPlaced(r, waitsOutOutages), p.mostRunning(r))
			most = min(most, perDomain*p.domainsWithin(r, key))
		}
	}
	return most
}

// boundsOwnPods reports whether a rule sees every pod that the member has at rest, whenever one is placed.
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

func (p *placementRules) mostPlaced(r *hardRule, waitsOutOutages bool) (most int) {
	if r.skew == nil {
		return 1
	}
	pods := p.podsUnder(inRollout, *r)
	all := p.viewsOf(r)
	views := append([]view{all.healthy}, all.withoutNode...)
	if !waitsOutOutages {
		views = append(views, all.withoutZone...)
	}
	for _, v := range views {
		lasting, minDomains := 0, int(ptr.Deref(r.skew.MinDomains, 1))
		for _, d := range v {
			lasting += min(d.lasting, 1)
		}
		if lasting < minDomains && !p.start.IsAutoscaled() { // the emptiest is then taken to hold none
			most = max(most, min(pods, r.limit()))
		} else { // with fewer than minDomains, a domain takes no more than with that many
			most = max(most, mostInOneDomain(pods, max(lasting, minDomains), r.limit()))
		}
	}
	return most
}

// mostRunning is of the pods that were placed before, under whatever rules.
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

// domainsWithin returns the most domains of a rule that one domain of a key has nodes of.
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
