// This file follows pkg/scheduler/framework/plugins/interpodaffinity/filtering.go and scoring.go.

package scheduler

import (
	"cmp"
	"slices"

	"github.com/topospread/topospread/internal/model"
)

type interPodAffinity struct {
	*framework
	// affinity has a counter for each required affinity term, of the pods that match all of those terms.
	affinity []*counter
	// The rest have one counter for each topology key. antiAffinity counts the pods that the incoming pod's required
	// terms match, existingAntiAffinity the pods whose required terms match it, and preferred sums weights.
	antiAffinity, existingAntiAffinity, preferred []*counter
	// isFirst says that no pod matches the required affinity terms yet, and that the incoming pod itself does.
	isFirst, matchesOwnAffinity bool
}

// hardPodAffinityWeight is what a running pod's required affinity adds to the score.
const hardPodAffinityWeight = 1

func isRequiredAffinity(term *model.Term) bool { return term.Weight == 0 && !term.IsAnti }

func newInterPodAffinity(f *framework) plugin {
	p := &interPodAffinity{framework: f}
	for i, term := range f.template.Terms {
		if isRequiredAffinity(&f.template.Terms[i]) {
			p.affinity = append(p.affinity, f.newCounter(term.TopologyKey))
		}
	}
	p.matchesOwnAffinity = p.matchesAllAffinityTerms(f.template)
	return p
}

func (p *interPodAffinity) matchesAllAffinityTerms(other *model.Template) bool {
	for i := range p.template.Terms {
		if term := &p.template.Terms[i]; isRequiredAffinity(term) && !term.Matches(&other.Identity) {
			return false
		}
	}
	return true
}

func (p *interPodAffinity) effectsOf(other *model.Template) (effects []effect) {
	if p.matchesAllAffinityTerms(other) {
		for _, c := range p.affinity {
			effects = append(effects, effect{c, 1})
		}
	}
	add := func(owner, target *model.Template, antiAffinity *[]*counter, requiredWeight int32) {
		for i := range owner.Terms {
			switch term := &owner.Terms[i]; {
			case !term.Matches(&target.Identity):
			case term.IsAnti && term.Weight == 0:
				effects = append(effects, effect{p.counterIn(antiAffinity, term.TopologyKey), 1})
			case term.IsAnti:
				effects = append(effects, effect{p.counterIn(&p.preferred, term.TopologyKey), -term.Weight})
			default:
				weight := cmp.Or(term.Weight, requiredWeight)
				effects = append(effects, effect{p.counterIn(&p.preferred, term.TopologyKey), weight})
			}
		}
	}
	add(p.template, other, &p.antiAffinity, 0)
	add(other, p.template, &p.existingAntiAffinity, hardPodAffinityWeight)
	return effects
}

func (p *interPodAffinity) counterIn(counters *[]*counter, key string) *counter {
	topology := p.nodes.Topology(key)
	for _, c := range *counters {
		if c.Topology == topology {
			return c
		}
	}
	*counters = append(*counters, p.newCounter(key))
	return (*counters)[len(*counters)-1]
}

func (p *interPodAffinity) prepare(*model.State, Request) {
	p.isFirst = p.matchesOwnAffinity && !slices.ContainsFunc(p.affinity, func(c *counter) bool {
		return slices.ContainsFunc(c.pods[1:], func(pods int32) bool { return pods > 0 })
	})
}

func (p *interPodAffinity) filter(node int) Refusal {
	for _, c := range p.affinity {
		if c.Domain[node] == model.Absent || c.at(node) == 0 && !p.isFirst {
			return AffinityUnmet
		}
	}
	if sumAt(p.antiAffinity, node) > 0 {
		return AntiAffinityUnmet
	}
	if sumAt(p.existingAntiAffinity, node) > 0 {
		return ExistingAntiAffinity
	}
	return None
}

func sumAt(counters []*counter, node int) (sum int64) {
	for _, c := range counters {
		sum += int64(c.at(node))
	}
	return sum
}

func (p *interPodAffinity) score(nodes []int, scores []int64) bool {
	if len(p.preferred) == 0 {
		return false
	}
	for i, node := range nodes {
		scores[i] = sumAt(p.preferred, node)
	}
	lowest, highest := slices.Min(scores), slices.Max(scores)
	if lowest == highest {
		return false
	}
	for i, sum := range scores {
		scores[i] = int64(maxScore * (float64(sum-lowest) / float64(highest-lowest)))
	}
	return true
}
