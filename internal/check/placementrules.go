package check

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/scheduler"
)

// placementRules are what the scheduler's filters demand of one member's pods, in the terms that arithmetic can use.
type placementRules struct {
	*scenario
	member int
	nodes  *model.Nodes
	// usable marks the nodes that take the pods, as far as that does not depend on other pods.
	usable []bool
	// supply says for each node how many usable nodes it is sure to stand for:
	// none if it may be deleted, and any number for an offer.
	supply    []int
	hardRules []hardRule
	// isPinned says that a volume may hold each pod to one zone.
	isPinned bool
	// volumesFollowPods says that each pod has volumes of its own, in the zone that it first went to.
	volumesFollowPods bool
	// isFullyKnown says that only the hard rules, or the lack of room, can refuse a usable node.
	isFullyKnown bool
}

// A hardRule limits the pods in each domain of a key: a hard constraint, a required anti-affinity or a host port.
type hardRule struct {
	key string
	*model.Topology
	// skew is nil for a rule that keeps a pod from any domain with another.
	skew *scheduler.Constraint
	// counts marks the nodes whose pods count, for a constraint, and the offers whose domain may count.
	counts []bool
	// isPerNode says that no two nodes share a domain.
	isPerNode bool
	// countsOwn and countsOldPods say whether the member's newest pods count, and those that a rollout replaces.
	countsOwn, countsOldPods bool
	// others are the other members whose pods count.
	others []int
}

// limit returns how many pods a domain always takes, as far as this rule goes.
func (r *hardRule) limit() int {
	if r.skew == nil {
		return 1
	}
	return int(r.skew.MaxSkew)
}

func isPerNode(nodes *model.Nodes, key string) bool {
	if len(nodes.Offers()) > 0 && key != corev1.LabelHostname && key != model.EachNode {
		return false
	}
	topology, labelled := nodes.Topology(key), 0
	for _, domain := range topology.Domain {
		if domain != model.Absent {
			labelled++
		}
	}
	return labelled == len(topology.Values)
}

func (r *hardRule) honorsTaints() bool {
	return r.skew != nil && model.HonorsTaints(&r.skew.TopologySpreadConstraint)
}

// templatesOf returns the templates of a member's pods: the newest first, then that after a rollout, then any others
// that run.
func (s *scenario) templatesOf(member int) []*model.Template {
	templates := []*model.Template{s.start.Template(member)}
	if actor.Rolls(s.members[member].Kind) {
		templates = append(templates, s.start.NextTemplate(member))
	}
	for _, pod := range s.start.State.Pods(member) {
		if !slices.Contains(templates, pod.Template) && !s.start.IsLikeNewPods(member, pod.Template) {
			templates = append(templates, pod.Template)
		}
	}
	return templates
}

// newPlacementRules works out the rules of a member on some nodes. templates has those of every member.
func (s *scenario) newPlacementRules(member int, nodes *model.Nodes, templates [][]*model.Template) *placementRules {
	own := templates[member][0]
	p := &placementRules{scenario: s, member: member, nodes: nodes, isFullyKnown: true}
	p.usable = make([]bool, nodes.Len())
	hard := slices.DeleteFunc(s.start.Constraints(member), func(c scheduler.Constraint) bool { return !c.IsHard() })
	var needed []*model.Topology
	for _, c := range hard {
		needed = append(needed, nodes.Topology(c.TopologyKey))
	}
	for node := range p.usable {
		at := nodes.At(node)
		isCordoned := at.Spec.Unschedulable && !own.Matcher.Tolerates(&model.Cordon)
		isOpen := !isCordoned && own.Matcher.UntoleratedTaint(at) == nil
		p.usable[node] = isOpen && own.Matcher.Selects(at) && model.HasAll(needed, node)
	}
	p.findSupply()
	for i, c := range hard {
		counts := nodes.Census(&c.TopologySpreadConstraint, own.Matcher, needed...).Counts
		for _, offer := range nodes.Offers() {
			counts[offer] = model.HasAll(needed, offer) &&
				own.Matcher.Counts(&c.TopologySpreadConstraint, nodes.At(offer)) ||
				actor.KarpenterCounts(nodes, offer, own, &c)
		}
		p.addRule(hardRule{key: c.TopologyKey, skew: &hard[i], counts: counts}, templates,
			func(other *model.Template) bool { return c.Counts(own, other) })
	}
	p.addExclusions(templates)
	p.addVolumes(own)
	return p
}

func (p *placementRules) findSupply() {
	p.supply = make([]int, len(p.usable))
	for node, isUsable := range p.usable {
		switch {
		case isUsable && p.nodes.Pool(node) == nil:
			p.supply[node] = 1
		case isUsable && p.nodes.IsOffer(node) && p.supplies(node, p.member):
			p.supply[node] = unbounded
		}
	}
}

func (p *placementRules) addRule(r hardRule, templates [][]*model.Template, counts func(*model.Template) bool) {
	r.Topology, r.isPerNode = p.nodes.Topology(r.key), isPerNode(p.nodes, r.key)
	for member, own := range templates {
		if member == p.member {
			r.countsOwn, r.countsOldPods = counts(own[0]), slices.ContainsFunc(own[1:], counts)
		} else if slices.ContainsFunc(own, counts) {
			r.others = append(r.others, member)
			p.isFullyKnown = p.isFullyKnown && p.members[member].Kind != workload.DaemonSet // it has any number of pods
		}
	}
	if r.countsOwn || r.countsOldPods || len(r.others) > 0 {
		p.hardRules = append(p.hardRules, r)
	}
}

// addExclusions adds a rule for each key of a required anti-affinity, the member's or another's, and for host ports.
func (p *placementRules) addExclusions(templates [][]*model.Template) {
	own := templates[p.member][0]
	var keys []string
	for _, t := range slices.Concat(templates...) {
		for _, term := range t.Terms {
			if term.Weight == 0 && term.IsAnti {
				keys = append(keys, term.TopologyKey)
			}
			p.isFullyKnown = p.isFullyKnown && (t != own || term.Weight > 0 || term.IsAnti)
		}
	}
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		p.addRule(hardRule{key: key}, templates, func(other *model.Template) bool {
			return repels(own, other, key) || repels(other, own, key)
		})
	}
	p.addRule(hardRule{key: model.EachNode}, templates, own.SharesPort)
}

func repels(one, other *model.Template, key string) bool {
	return slices.ContainsFunc(one.Terms, func(term model.Term) bool {
		return term.Weight == 0 && term.IsAnti && term.TopologyKey == key && term.Matches(&other.Identity)
	})
}

// addVolumes notes whether volumes hold the pods to a zone. Arithmetic covers only the volumes that are yet to be made,
// and that every node of their zone will reach.
func (p *placementRules) addVolumes(own *model.Template) {
	_, most := p.members[p.member].Counts()
	p.volumesFollowPods = true
	for i, claim := range own.Claims(0) {
		if p.isEverywhere(own, i) {
			continue
		}
		p.isPinned = true
		for ordinal := range int32(most) {
			ofPod := own.Claims(ordinal)[i]
			p.volumesFollowPods = p.volumesFollowPods && ofPod.FollowsPodToItsZone() && (ordinal == 0 || ofPod != claim)
		}
		p.isFullyKnown = p.isFullyKnown && claim.IsProvisioned() && !claim.NamesNodes() && !claim.IsForOneNode &&
			!claim.IsForOnePod
		reach := claim.Reach(p.nodes.At(0))
		for node := 0; p.isFullyKnown && node < p.nodes.Len(); node++ {
			p.isFullyKnown = claim.Reach(p.nodes.At(node)) == reach
		}
	}
	if p.isPinned && len(p.members[p.member].Running) > 0 { // a later pod's claim may be bound already
		p.isFullyKnown = false
	}
}

// isEverywhere reports whether one of the claims of each pod keeps it from no node.
func (p *placementRules) isEverywhere(own *model.Template, claim int) bool {
	_, most := p.members[p.member].Counts()
	for ordinal := range int32(max(most, 1)) {
		if !own.Claims(ordinal)[claim].IsEverywhere() {
			return false
		}
	}
	return true
}
