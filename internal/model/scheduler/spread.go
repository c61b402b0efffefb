package scheduler

import (
	"slices"

	"github.com/topospread/topospread/internal/model"
)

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

// Spreads measures each of a template's constraints. It counts the pods of their
// owner, and the others that a selector which matches the template also matches.
func (s *Scheduler) Spreads(state *model.State, t *model.Template, owner int) []Spread {
	constraints := s.Constraints(t)
	f := &framework{frameworkKey: frameworkKey{template: t, nodes: state.Nodes}}
	hard, _ := f.newTallies(constraints, true)
	soft, _ := f.newTallies(constraints, false)
	tallies := slices.Concat(hard, soft)
	spreads := make([]Spread, len(constraints))
	for i := range constraints {
		tally := tallies[slices.IndexFunc(tallies, func(t *tally) bool { return t.Constraint == &constraints[i] })]
		tally.countFor(state, t, owner)
		spreads[i] = tally.spread()
	}
	return spreads
}

// HardSpreads measures a template's hard constraints as the filter does.
func (s *Scheduler) HardSpreads(state *model.State, t *model.Template) (spreads []Spread) {
	for _, p := range s.preparedToFilter(state, Request{Template: t}).plugins {
		if p, isSpread := p.(*podTopologySpread); isSpread {
			for _, tally := range p.hard {
				spreads = append(spreads, tally.spread())
			}
		}
	}
	return spreads
}

func (t *tally) countFor(state *model.State, own *model.Template, owner int) {
	var template *model.Template
	isCounted := false
	effects := []effect{{t.counter, 1}}
	for other := range state.Owners() {
		pods := state.Pods(other)
		for i := range pods {
			if pods[i].Template != template {
				template = pods[i].Template
				isCounted = other == owner || t.self == 1 && t.Counts(own, template)
			}
			if isCounted {
				count(effects, pods[i], 1)
			}
		}
	}
}

func (t *tally) spread() Spread {
	counted := t.census.Counted
	s := Spread{Constraint: t.Constraint, Domains: make([]string, len(counted)), Pods: make([]int, len(counted))}
	fewest := int(t.fewest())
	for i, domain := range counted {
		s.Domains[i] = t.Values[domain]
		s.Pods[i] = int(t.pods[domain+1])
		s.Skew = max(s.Skew, s.Pods[i]-fewest)
		if !t.census.IsOpen[domain] {
			s.Closed = t.Values[domain]
		}
	}
	return s
}
