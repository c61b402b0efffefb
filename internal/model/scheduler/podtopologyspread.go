// This file follows pkg/scheduler/framework/plugins/podtopologyspread/filtering.go and scoring.go.

package scheduler

import (
	"math"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
)

// A Constraint has its selector worked out.
type Constraint struct {
	corev1.TopologySpreadConstraint
	Requirements []metav1.LabelSelectorRequirement
	// IsDefault says that it is the scheduler's rather than the pods' own.
	IsDefault bool
	// isLenient is for the system's defaults, which also count nodes that lack one of their keys.
	isLenient bool
}

// IsHard reports whether the constraint filters nodes rather than scoring them.
func (c *Constraint) IsHard() bool { return c.WhenUnsatisfiable == corev1.DoNotSchedule }

// Counts reports whether a constraint of t counts the pods of other. An empty selector counts none.
func (c *Constraint) Counts(t, other *model.Template) bool {
	return len(c.Requirements) > 0 && other.Namespace == t.Namespace && workload.Meets(other.Labels, c.Requirements...)
}

var systemDefaults = []corev1.TopologySpreadConstraint{
	{MaxSkew: 3, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.ScheduleAnyway},
	{MaxSkew: 5, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.ScheduleAnyway},
}

// Constraints returns those in force for a template: its own, or else the defaults.
func (s *Scheduler) Constraints(t *model.Template) []Constraint {
	return s.profileOf(t).constraints(t)
}

func (p Profile) constraints(t *model.Template) (all []Constraint) {
	for _, own := range t.Spec.TopologySpreadConstraints {
		requirements := workload.Merged(own.LabelSelector, own.MatchLabelKeys, t.Labels)
		all = append(all, Constraint{TopologySpreadConstraint: own, Requirements: requirements})
	}
	if len(all) > 0 || len(t.DefaultSelector) == 0 {
		return all
	}
	defaults := systemDefaults
	if p.HasDefaults {
		defaults = p.Defaults
	}
	for _, d := range defaults {
		d.LabelSelector = &metav1.LabelSelector{}
		all = append(all, Constraint{
			TopologySpreadConstraint: d,
			Requirements:             t.DefaultSelector,
			IsDefault:                true,
			isLenient:                !p.HasDefaults,
		})
	}
	return all
}

// A tally is one constraint's count of pods in each domain.
type tally struct {
	*Constraint
	*counter
	census model.Census
	// self is 1 if the incoming pod would count itself.
	self int32
	// most is how many pods a domain may have and still take the next.
	most int32
}

// newTallies returns empty tallies for the constraints that are hard, or else for the others,
// and the keys that a node needs.
func (f *framework) newTallies(constraints []Constraint, hard bool) (tallies []*tally, needed []*model.Topology) {
	for i, c := range constraints {
		if c.IsHard() != hard {
			continue
		}
		tallies = append(tallies, &tally{Constraint: &constraints[i], counter: f.newCounter(c.TopologyKey)})
		if !c.isLenient {
			needed = append(needed, f.nodes.Topology(c.TopologyKey))
		}
	}
	for _, t := range tallies {
		t.census = f.nodes.Census(&t.TopologySpreadConstraint, f.template.Matcher, needed...)
		t.counts = t.census.Counts
		t.skipsTerminating = true
		if t.LabelSelector != nil && workload.Meets(f.template.Labels, t.Requirements...) {
			t.self = 1
		}
	}
	return tallies, needed
}

// fewest returns the count against which skew is measured.
func (t *tally) fewest() int32 {
	counted := t.census.Counted
	if len(counted) == 0 || t.MinDomains != nil && len(counted) < int(*t.MinDomains) {
		return 0
	}
	least := t.pods[counted[0]+1]
	for _, domain := range counted {
		least = min(least, t.pods[domain+1])
	}
	return least
}

type podTopologySpread struct {
	template   *model.Template
	hard, soft []*tally
	// softKeys are those without which a node scores 0.
	softKeys []*model.Topology
	// softCounts has, for each soft constraint, the counter that the score reads.
	softCounts []*counter
	weights    []float64
	seen       []bool
}

func newPodTopologySpread(f *framework) plugin {
	constraints := f.profile.constraints(f.template)
	if len(constraints) == 0 {
		return nil
	}
	p := &podTopologySpread{template: f.template}
	p.hard, _ = f.newTallies(constraints, true)
	if f.onlyFilters {
		return p
	}
	p.soft, p.softKeys = f.newTallies(constraints, false)
	for _, t := range p.soft {
		c := t.counter
		if t.TopologyKey == corev1.LabelHostname { // the scheduler then goes by the node itself
			c = f.newCounter(model.EachNode)
			c.skipsTerminating = true
		}
		p.softCounts = append(p.softCounts, c)
	}
	return p
}

func (p *podTopologySpread) effectsOf(other *model.Template) (effects []effect) {
	for _, t := range p.hard {
		if t.Counts(p.template, other) {
			effects = append(effects, effect{t.counter, 1})
		}
	}
	for i, t := range p.soft {
		if t.Counts(p.template, other) {
			effects = append(effects, effect{p.softCounts[i], 1})
		}
	}
	return effects
}

func (p *podTopologySpread) prepare(*model.State, Request) {
	for _, t := range p.hard {
		if p.template.IsDaemon && model.HonorsAffinity(&t.TopologySpreadConstraint) {
			t.most = math.MaxInt32 // the pod's own node is then the only domain
		} else {
			t.most = int32(min(int64(t.fewest())+int64(t.MaxSkew)-int64(t.self), math.MaxInt32))
		}
	}
}

func (p *podTopologySpread) filter(node int) Refusal {
	for _, t := range p.hard {
		domain := t.Domain[node]
		if domain == model.Absent {
			return MissingLabel
		}
		if t.pods[domain+1] > t.most {
			return Skewed
		}
	}
	return None
}

// ignored is the raw score of a node that lacks the key of a soft constraint. It ends up with 0.
const ignored = -1

func (p *podTopologySpread) score(nodes []int, scores []int64) bool {
	if len(p.soft) == 0 {
		return false
	}
	for i, node := range nodes {
		scores[i] = 0
		if !model.HasAll(p.softKeys, node) {
			scores[i] = ignored
		}
	}
	p.weights = p.weights[:0]
	for _, c := range p.softCounts {
		p.weights = append(p.weights, math.Log(float64(p.domainsAmong(c, nodes, scores)+2)))
	}
	lowest, highest := int64(math.MaxInt64), int64(0)
	for i, node := range nodes {
		if scores[i] != ignored {
			scores[i] = p.rawScore(node)
			lowest, highest = min(lowest, scores[i]), max(highest, scores[i])
		}
	}
	for i, raw := range scores {
		switch {
		case raw == ignored:
			scores[i] = 0
		case highest == 0:
			scores[i] = maxScore
		default:
			scores[i] = maxScore * (highest + lowest - raw) / highest
		}
	}
	return true
}

func (p *podTopologySpread) domainsAmong(c *counter, nodes []int, scores []int64) (domains int) {
	p.seen = append(p.seen[:0], make([]bool, len(c.pods))...)
	for i, node := range nodes {
		if slot := c.Domain[node] + 1; scores[i] != ignored && !p.seen[slot] {
			p.seen[slot] = true
			domains++
		}
	}
	return domains
}

func (p *podTopologySpread) rawScore(node int) int64 {
	var sum float64
	for i, t := range p.soft {
		if t.Domain[node] != model.Absent {
			// The conversion keeps the compiler from fusing the two operations, which would round differently.
			sum += float64(float64(p.softCounts[i].at(node))*p.weights[i]) + float64(t.MaxSkew-1)
		}
	}
	return int64(math.Round(sum))
}
