package scheduler

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// A Refusal is why a node cannot take a pod: the first of the scheduler's filters that it fails.
type Refusal uint8

// The refusals, in the order of the filters.
const (
	None Refusal = iota
	Unschedulable
	Tainted
	NotSelected
	Full
	MissingLabel
	Skewed
	RepelsOthers
	RepelledByOthers
)

var refusalWords = map[Refusal]string{
	Unschedulable:    "node(s) were unschedulable",
	Tainted:          "node(s) had untolerated taint(s)",
	NotSelected:      "node(s) didn't match Pod's node affinity/selector",
	MissingLabel:     "node(s) didn't match pod topology spread constraints (missing required label)",
	Skewed:           "node(s) didn't match pod topology spread constraints",
	RepelsOthers:     "node(s) didn't match pod anti-affinity rules",
	RepelledByOthers: "node(s) didn't satisfy existing pods anti-affinity rules",
}

// A placer holds what is known about placing the pods of one group, and keeps it up to date as pods come and go.
type placer struct {
	*Cluster
	group *Group
	// fixed is each node's refusal by the filters that do not depend on other pods.
	fixed      []Refusal
	hard, soft []*tally
	// avoided counts the pods that the group keeps away from, and avoiding those that keep away from it, by topology key.
	avoided, avoiding []*exclusion
	effects           map[*Group]effects
	scorer
}

// An exclusion counts, for each domain, the pods that close it.
type exclusion struct {
	*topology
	pods []int32
}

// effects are the counts that a group's pods go into.
type effects struct {
	tallies    []*tally
	exclusions []*exclusion
}

func (c *Cluster) placerFor(g *Group) *placer {
	if c.placer != nil && c.placer.group == g {
		return c.placer
	}
	p := &placer{Cluster: c, group: g, fixed: make([]Refusal, len(c.nodes)), hard: c.newTallies(g, true), soft: c.newTallies(g, false), effects: map[*Group]effects{}}
	for i, n := range c.nodes {
		switch {
		case n.Spec.Unschedulable && !g.matcher.Tolerates(&Cordon):
			p.fixed[i] = Unschedulable
		case g.matcher.Repels(n.Node) != nil:
			p.fixed[i] = Tainted
		case !g.matcher.Selects(n.Node):
			p.fixed[i] = NotSelected
		}
	}
	for _, t := range p.soft {
		if t.TopologyKey == corev1.LabelHostname {
			t.onNode = make([]int32, len(c.nodes))
		}
	}
	p.prepareScores()
	for _, other := range p.concerned() {
		if len(other.on) > 0 && !p.effectsOf(other).isEmpty() {
			for index, pods := range other.on {
				p.count(other, index, pods)
			}
		}
	}
	c.placer = p
	return p
}

// concerned lists the groups whose pods may matter, each once.
func (p *placer) concerned() []*Group {
	if len(p.group.repels) > 0 {
		return slices.Concat(slices.Collect(maps.Values(p.groups))...)
	}
	elsewhere := slices.DeleteFunc(slices.Clone(p.repelling), func(g *Group) bool { return g.Namespace == p.group.Namespace })
	return append(elsewhere, p.groups[p.group.Namespace]...)
}

func (e effects) isEmpty() bool { return len(e.tallies)+len(e.exclusions) == 0 }

func (p *placer) effectsOf(other *Group) (e effects) {
	for _, tallies := range [][]*tally{p.hard, p.soft} {
		for _, t := range tallies {
			if t.counts(p.group, other) {
				e.tallies = append(e.tallies, t)
			}
		}
	}
	exclude := func(exclusions *[]*exclusion, owner, target *Group) {
		for i := range owner.repels {
			if term := &owner.repels[i]; term.keepsAway(owner, target) {
				e.exclusions = append(e.exclusions, exclusionOn(exclusions, p.topology(term.TopologyKey)))
			}
		}
	}
	exclude(&p.avoided, p.group, other)
	exclude(&p.avoiding, other, p.group)
	return e
}

func exclusionOn(exclusions *[]*exclusion, t *topology) *exclusion {
	i := slices.IndexFunc(*exclusions, func(e *exclusion) bool { return e.topology == t })
	if i < 0 {
		i, *exclusions = len(*exclusions), append(*exclusions, &exclusion{t, make([]int32, len(t.values))})
	}
	return (*exclusions)[i]
}

func (p *placer) count(other *Group, index, pods int) {
	e, known := p.effects[other]
	if !known {
		e = p.effectsOf(other)
		p.effects[other] = e
	}
	for _, t := range e.tallies {
		t.add(index, pods)
	}
	for _, x := range e.exclusions {
		if domain := x.domain[index]; domain != absent {
			x.pods[domain] += int32(pods)
		}
	}
}

// refresh must be called before refusal whenever pods have moved.
func (p *placer) refresh() {
	for _, t := range p.hard {
		t.most = int32(min(int64(t.fewest())+int64(t.MaxSkew)-int64(t.self), math.MaxInt32))
	}
}

func (p *placer) refusal(index int) Refusal {
	if p.fixed[index] != None {
		return p.fixed[index]
	}
	if !p.nodes[index].fits(&p.group.requests) {
		return Full
	}
	for _, t := range p.hard {
		if domain := t.domain[index]; domain == absent {
			return MissingLabel
		} else if t.pods[domain+1] > t.most {
			return Skewed
		}
	}
	if closes(p.avoided, index) {
		return RepelsOthers
	}
	if closes(p.avoiding, index) {
		return RepelledByOthers
	}
	return None
}

func closes(exclusions []*exclusion, index int) bool {
	for _, x := range exclusions {
		if domain := x.domain[index]; domain != absent && x.pods[domain] > 0 {
			return true
		}
	}
	return false
}

// Refuses returns why a node would not take a pod of the group, which is [None] if it would.
func (c *Cluster) Refuses(g *Group, index int) Refusal {
	p := c.placerFor(g)
	p.refresh()
	return p.refusal(index)
}

// Explain returns the scheduler's message for a pod of the group that none of
// the given nodes takes, and the refusals in it. nil stands for all nodes.
func (c *Cluster) Explain(g *Group, among []int) (message string, refusals []Refusal) {
	if among == nil {
		among = c.searchOrder()
	}
	p, counts := c.placerFor(g), map[string]int{}
	p.refresh()
	for _, index := range among {
		refusal := p.refusal(index)
		if refusals = append(refusals, refusal); refusal != Full {
			counts[refusalWords[refusal]]++
			continue
		}
		for _, shortage := range c.nodes[index].shortages(&g.requests) {
			counts[shortage]++
		}
	}
	var parts []string
	for words, n := range counts {
		parts = append(parts, fmt.Sprint(n, " ", words))
	}
	slices.Sort(parts)
	slices.Sort(refusals)
	return fmt.Sprintf("0/%d nodes are available: %s.", len(c.nodes), strings.Join(parts, ", ")), slices.Compact(refusals)
}

// RefusalsIn returns the refusals that a real scheduler's message names.
func RefusalsIn(message string) (refusals []Refusal) {
	for refusal, words := range refusalWords {
		if strings.Contains(message, words+",") || strings.Contains(message, words+".") {
			refusals = append(refusals, refusal)
		}
	}
	if strings.Contains(message, "Insufficient ") || strings.Contains(message, "Too many pods") {
		refusals = append(refusals, Full)
	}
	return refusals
}
