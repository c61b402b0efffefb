package check

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/scheduler"
)

// A scoreProver shows that soft constraints keep pods apart while scores go as modeled. Of the pods in one zone or on
// one node, the last to be placed saw all the others there. If some emptier node is then sure to score higher, that
// many never come together, whatever the history. As in the search with scores, pods are taken to stop at once.
type scoreProver struct {
	*placementRules
	ranking *scheduler.Ranking
	// zoneSizes counts the usable nodes of each zone that has any.
	zoneSizes []int
	// counted is the most pods that the constraints count at a time, old ones included.
	counted int
}

// provedByScores returns the goals about a loss that hold while scores go as modeled.
func (p *prover) provedByScores(goals []goal) (proved []goal) {
	isOpenLoss := func(g goal) bool { return g.lostKey != nil && !g.prove(p, g.member) }
	if !p.uses(scoreArithmetic) || !slices.ContainsFunc(goals, isOpenLoss) {
		return nil
	}
	byScores := p.newScoreProver()
	for _, g := range goals {
		if byScores != nil && g.lostKey != nil && byScores.survivesLoss(g.lostKey(p.scenario)) {
			proved = append(proved, g)
		}
	}
	return proved
}

// newScoreProver returns nil unless the scenario has one workload, whose pods are all alike and may go to any node
// that is open to them.
func (p *prover) newScoreProver() *scoreProver {
	if len(p.members) > 1 || len(p.placementRules[0]) != 1 || !p.schedules(0) || p.isCrowded ||
		p.start.IsAutoscaled() || p.zoneKey != corev1.LabelTopologyZone {
		return nil
	}
	rules, w, own := p.placementRules[0][0], p.members[0], p.start.Template(0)
	isIrregular := func(pod model.Pod) bool { return pod.Template != own || !rules.usable[pod.Node] }
	if _, resets := w.AppliedReplicas(); resets || len(rules.hardRules) > 0 ||
		rules.isPinned && !rules.volumesFollowPods || slices.ContainsFunc(p.start.State.Pods(0), isIrregular) {
		return nil
	}
	var usable []int
	sizes := map[int32]int{}
	for node, zone := range rules.nodes.Topology(p.zoneKey).Domain {
		if rules.usable[node] {
			usable = append(usable, node)
			sizes[zone]++
		}
	}
	s := &scoreProver{placementRules: rules, ranking: p.start.Ranking(0, usable), counted: w.MostReplicas()}
	if s.ranking == nil {
		return nil
	}
	for _, size := range sizes {
		s.zoneSizes = append(s.zoneSizes, size)
	}
	for _, c := range s.ranking.Constraints {
		if c.Counts(own, p.start.NextTemplate(0)) {
			s.counted = w.Peak()
		} else if !p.start.UpdatesAll(0) {
			return nil
		}
	}
	return s
}

// survivesLoss reports whether enough pods are outside any one domain of a key.
func (p *scoreProver) survivesLoss(key string) bool {
	w := p.members[0]
	least, most := w.Counts()
	if least < most { // a scale-down does not look at zones, and a StatefulSet's not at nodes either
		isOfOnePod := p.demands[0].Of(most) == 1
		return key == model.EachNode && w.Kind == workload.Deployment && isOfOnePod && p.keepsASparseNode(least, most)
	}
	tooMany := most - p.demands[0].Of(most) + 1
	return p.keepsFromOneZone(tooMany) || key == model.EachNode && !p.isPinned && p.keepsFromOneNode(tooMany)
}

// keepsFromOneZone reports whether so many pods never come to be in one zone. Of the other zones that are open, the
// emptiest has no more than its share of the other pods.
func (p *scoreProver) keepsFromOneZone(pods int) bool {
	c := p.contest(pods)
	if c.Zones.Least < 2 || p.mostAtStart(p.zoneKey) >= pods {
		return false
	}
	share := (p.counted - pods) / (c.Zones.Least - 1)
	c.Crowded, c.Emptier = scheduler.Company{InZone: pods - 1}, scheduler.Company{OnNode: share, InZone: share}
	return p.ranking.EmptierWins(c)
}

// keepsFromOneNode reports whether so many pods never come to be on one node.
func (p *scoreProver) keepsFromOneNode(pods int) bool {
	c := p.contest(pods)
	if c.Nodes.Least < 2 || p.mostAtStart(model.EachNode) >= pods {
		return false
	}
	others := p.counted - pods
	c.Crowded = scheduler.Company{OnNode: pods - 1, InZone: pods - 1}
	c.Emptier = scheduler.Company{OnNode: others / (c.Nodes.Least - 1), InZone: max(others, pods-1)}
	return p.ranking.EmptierWins(c)
}

// keepsASparseNode reports whether some node always has a pod, and fewer pods than the autoscaler's minimum. The pods
// are then never all on one node. A ReplicaSet scales down from its most crowded nodes, so it keeps such a node. What
// is left to show is that no pod is placed where it fills the last one.
//
// For example, take 10 to 30 replicas. If every node in use had 10 or more, at most 3 would be in use. So another node
// is empty, and the tenth pod would have gone there.
func (p *scoreProver) keepsASparseNode(least, most int) bool {
	c, inUse, old := p.contest(least), most/least, p.counted-most
	if c.Nodes.Least <= inUse || p.isPinned || p.mostAtStart(model.EachNode) >= least {
		return false
	}
	c.Load = p.members[0].Peak() - most
	c.Crowded = scheduler.Company{OnNode: least - 1, InZone: least - 1}
	// If the crowded node's zone has no empty node, then the other zones with one share the other pods. Either a node
	// in use is in one of them, and so does not help to close another, or they have only old pods.
	share := (p.counted - least) / max(p.fewestOpenZones(inUse-1), 1)
	c.Emptier = scheduler.Company{OnNode: old, InZone: max(share, old, least-1)}
	if !p.ranking.CountsZones() {
		c.Emptier.OnNode = old / (c.Nodes.Least - inUse)
	}
	return p.ranking.EmptierWins(c)
}

// contest describes the placement of the last of so many pods, while a zone is down or an upgrade drains nodes.
func (p *scoreProver) contest(pods int) scheduler.Contest {
	usable, largestZone := 0, slices.Max(p.zoneSizes)
	for _, size := range p.zoneSizes {
		usable += size
	}
	closed := p.drainedAtOnce
	if p.hasZones() {
		closed = max(closed, largestZone)
	}
	scored := scheduler.NodesScored(p.nodes.Len())
	c := scheduler.Contest{
		Counted: p.counted - 1, Load: p.members[0].Peak() - pods,
		Nodes: scheduler.Range{Least: max(min(usable-closed, scored), 1), Most: min(usable, scored)},
		Zones: scheduler.Range{Least: max(p.fewestOpenZones(0), 1), Most: len(p.zoneSizes)},
	}
	if p.isPinned { // each pod keeps the zone that it got when it was deployed
		c.Nodes.Least, c.Zones.Least = c.Nodes.Most, c.Zones.Most
	}
	if p.scoresASample() { // the sample may end in any zone
		c.Zones.Least = min(c.Zones.Least, (scored+largestZone-1)/largestZone)
	}
	return c
}

func (p *scoreProver) scoresASample() bool { return p.nodes.Len() > scheduler.SamplesFrom }

// fewestOpenZones returns how many zones are sure to have a scored node during an outage or an upgrade, if so many
// further nodes are left out.
func (p *scoreProver) fewestOpenZones(leftOut int) int {
	if leftOut > 0 && p.scoresASample() {
		return 0
	}
	return len(p.zoneSizes) - max(mostClosed(p.zoneSizes, p.drainedAtOnce+leftOut), 1+mostClosed(p.zoneSizes, leftOut))
}

// mostAtStart returns the most pods that already run in one domain of a key.
func (p *scoreProver) mostAtStart(key string) int {
	return p.mostRunning(&hardRule{Topology: p.nodes.Topology(key)})
}
