package scheduler

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/model"
)

// A Ranking compares the scores of two nodes from counts of pods alone. It is for pods whose only scores are those of
// resources, and of soft constraints on zones and nodes that count the pods themselves.
type Ranking struct {
	// Constraints are those soft constraints.
	Constraints []*Constraint

	byNode, byZone bool
	// offset is what the constraints' maxSkew adds to the raw score of every node.
	offset       float64
	spreadWeight int64
	// resourceScores has, for each number of the pods on a node, the range of the resource scores over the nodes.
	resourceScores []Range
}

// A Range has two bounds, which are part of it.
type Range struct{ Least, Most int }

// Company is how many of the pods that the constraints count are on a node, and in its zone.
type Company struct{ OnNode, InZone int }

// NewRanking returns the ranking of some nodes for up to so many pods of a template, or nil if other scores have a say.
// empty is the state without those pods. Its usage is changed.
func (s *Scheduler) NewRanking(empty *model.State, t *model.Template, nodes []int, pods int) *Ranking {
	r := &Ranking{}
	f := newFramework(frameworkKey{template: t, nodes: empty.Nodes}, s.profileOf(t), s.features)
	f.prepare(empty, Request{Template: t})
	var ofResources []weighted
	for _, p := range f.scores {
		switch plugin := p.plugin.(type) {
		case *nodeResourcesFit, *balancedAllocation:
			ofResources = append(ofResources, p)
		case *podTopologySpread:
			r.spreadWeight = p.weight
			if !r.addConstraints(plugin, nodes) {
				return nil
			}
		default:
			if len(t.Terms) > 0 || p.score(nodes, make([]int64, len(nodes))) {
				return nil
			}
		}
	}
	scores, totals := make([]int64, len(nodes)), make([]int64, len(nodes))
	for range pods {
		clear(totals)
		for _, p := range ofResources {
			p.score(nodes, scores)
			for i, score := range scores {
				totals[i] += p.weight * score
			}
		}
		r.resourceScores = append(r.resourceScores, Range{int(slices.Min(totals)), int(slices.Max(totals))})
		for _, node := range nodes {
			empty.Usage(node).Add(&t.Usage, 1)
		}
	}
	return r
}

// addConstraints reports whether a ranking can follow the soft constraints on some nodes.
func (r *Ranking) addConstraints(p *podTopologySpread, nodes []int) bool {
	for _, t := range p.soft {
		isUnlabelled := func(node int) bool { return t.Domain[node] == model.Absent }
		switch {
		case t.isLenient && len(t.Values) == 0:
			continue
		case slices.ContainsFunc(nodes, isUnlabelled), !t.Counts(p.template, p.template):
			return false
		case t.TopologyKey == corev1.LabelHostname:
			r.byNode = true
		case t.TopologyKey == corev1.LabelTopologyZone:
			r.byZone = true
		default:
			return false
		}
		r.offset += float64(t.MaxSkew - 1)
		r.Constraints = append(r.Constraints, t.Constraint)
	}
	return true
}

// CountsZones reports whether a constraint is on zones.
func (r *Ranking) CountsZones() bool { return r.byZone }

// A Contest is a crowded node against an emptier one, as the scheduler places one more pod.
type Contest struct {
	// Crowded is the least company on the one node, and Emptier the most on the other.
	Crowded, Emptier Company
	// Counted is the most pods that the constraints count in all. Load is the most on the emptier node, counted or not.
	Counted, Load int
	// Nodes and Zones say how many are scored.
	Nodes, Zones Range
}

// EmptierWins reports whether the emptier node has the higher score in every state that a contest describes.
//
// For example, take the default constraints on 9 nodes in 3 zones. With 2 pods in its zone a node has the raw score 9,
// and one in an empty zone has 6. No node has more than 14, so the second leads by at least 21 points, with the weight
// 2. It wins unless resources favour the first by 42.
func (r *Ranking) EmptierWins(c Contest) bool {
	lead, highest := 0.0, r.offset
	add := func(difference int, domains Range) {
		least, most := math.Log(float64(domains.Least+2)), math.Log(float64(domains.Most+2))
		lead += min(float64(difference)*least, float64(difference)*most)
		highest += float64(c.Counted) * most
	}
	if r.byNode {
		add(c.Crowded.OnNode-c.Emptier.OnNode, c.Nodes)
	}
	if r.byZone {
		add(c.Crowded.InZone-c.Emptier.InZone, c.Zones)
	}
	if lead < 1 {
		return false
	}
	best, worst := 0, math.MaxInt
	for pods, scores := range r.resourceScores {
		best = max(best, scores.Most)
		if pods <= c.Load {
			worst = min(worst, scores.Least)
		}
	}
	return r.spreadWeight*(maxScore*int64(lead)/int64(math.Round(highest))) > int64(best-worst)
}
