package scheduler

import (
	"slices"

	"github.com/topospread/topospread/internal/workload"
)

// A tally is one constraint's count of pods in each domain.
type tally struct {
	*Constraint
	*topology
	// eligible marks the nodes whose pods count, and live lists their domains.
	eligible []bool
	live     []int32
	// pods is indexed by domain+1, so that nodes without the key have a place too.
	pods []int32
	// onNode is kept where the scheduler goes by the node rather than its domain.
	onNode []int32
	// self is 1 if the incoming pod would count itself.
	self int32
	// most is how many pods a domain may have and still take the next.
	most int32
}

// newTallies returns empty tallies for those of the group's constraints that are hard, or else for the others.
func (c *Cluster) newTallies(g *Group, hard bool) (tallies []*tally) {
	for i := range g.Constraints {
		if constraint := &g.Constraints[i]; constraint.IsHard() == hard {
			t := &tally{Constraint: constraint, topology: c.topology(constraint.TopologyKey), eligible: make([]bool, len(c.nodes))}
			if t.pods = make([]int32, len(t.values)+1); t.LabelSelector != nil && workload.Meets(g.Labels, t.requirements...) {
				t.self = 1
			}
			tallies = append(tallies, t)
		}
	}
	for _, t := range tallies {
		seen := make([]bool, len(t.values))
		for i, n := range c.nodes {
			t.eligible[i] = (g.lenient || hasAllKeys(tallies, i)) && g.matcher.Counts(&t.TopologySpreadConstraint, n.Node)
			if domain := t.domain[i]; t.eligible[i] && domain != absent && !seen[domain] {
				seen[domain], t.live = true, append(t.live, domain)
			}
		}
	}
	return tallies
}

func hasAllKeys(tallies []*tally, index int) bool {
	return !slices.ContainsFunc(tallies, func(t *tally) bool { return t.domain[index] == absent })
}

func (t *tally) add(index, pods int) {
	if t.eligible[index] {
		t.pods[t.domain[index]+1] += int32(pods)
	}
	if t.onNode != nil {
		t.onNode[index] += int32(pods)
	}
}

// fewest returns the count against which skew is measured.
func (t *tally) fewest() int32 {
	if len(t.live) == 0 || t.MinDomains != nil && len(t.live) < int(*t.MinDomains) {
		return 0
	}
	least := t.pods[t.live[0]+1]
	for _, domain := range t.live {
		least = min(least, t.pods[domain+1])
	}
	return least
}

// A Spread is how pods lie over the domains of one constraint.
type Spread struct {
	*Constraint
	// Domains are those that count, with Pods for each.
	Domains []string
	Pods    []int
	Skew    int
	// Closed is a domain that counts although taints keep the pods off all its nodes.
	Closed string
}

// Spreads measures each of g's constraints. It counts the pods of own, and
// those of other groups that a selector which matches g's pods also matches.
func (c *Cluster) Spreads(g *Group, own []*Group) []Spread {
	tallies := slices.Concat(c.newTallies(g, true), c.newTallies(g, false))
	spreads := make([]Spread, len(g.Constraints))
	for i := range g.Constraints {
		t := tallies[slices.IndexFunc(tallies, func(t *tally) bool { return t.Constraint == &g.Constraints[i] })]
		counted := map[*Group]bool{}
		for _, other := range own {
			counted[other] = true
		}
		for _, other := range c.groups[g.Namespace] {
			if counted[other] || t.self == 1 && t.counts(g, other) {
				for index, pods := range other.on {
					t.add(index, pods)
				}
			}
		}
		spreads[i] = c.spreadOf(g, t)
	}
	return spreads
}

func (c *Cluster) spreadOf(g *Group, t *tally) Spread {
	s := Spread{Constraint: t.Constraint, Domains: make([]string, len(t.live)), Pods: make([]int, len(t.live))}
	open := make([]bool, len(t.pods))
	for i, n := range c.nodes {
		open[t.domain[i]+1] = open[t.domain[i]+1] || t.eligible[i] && g.matcher.Repels(n.Node) == nil
	}
	fewest := int(t.fewest())
	for i, domain := range t.live {
		s.Domains[i], s.Pods[i] = t.values[domain], int(t.pods[domain+1])
		if s.Skew = max(s.Skew, s.Pods[i]-fewest); !open[domain+1] {
			s.Closed = t.values[domain]
		}
	}
	return s
}
