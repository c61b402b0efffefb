package check

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/inventory"
)

// A prover shows by arithmetic that a check holds in every state. A proof that fails says nothing. The proof of each
// check is in that check's file, and a test holds them all to the search.
type prover struct {
	*scenario
	// placementRules has a list for each member: its rules on the nodes as they are and, if any node is cordoned,
	// its rules once all nodes are back. The list is empty for a member that arithmetic cannot speak for.
	placementRules [][]*placementRules
	// capacities has one for each of those rules, or none for the member if a filter is beyond arithmetic.
	capacities [][]*capacity
	// doubtfulCounts has for each member the replica counts at which a proof has failed.
	doubtfulCounts [][]int
}

func (s *scenario) newProver() *prover {
	n := len(s.members)
	p := &prover{s, make([][]*placementRules, n), make([][]*capacity, n), make([][]int, n)}
	nodes := s.start.State.Nodes
	versions := []*model.Nodes{nodes}
	var cordoned []int
	for node := range nodes.Len() {
		if nodes.Is(node, model.Down) || !s.uses(arithmetic) {
			return p
		}
		if nodes.Is(node, model.Cordoned) {
			cordoned = append(cordoned, node)
		}
	}
	if len(cordoned) > 0 {
		versions = append(versions, nodes.With(cordoned, 0, model.Cordoned))
	}
	templates := make([][]*model.Template, n)
	for member := range templates {
		templates[member] = s.templatesOf(member)
	}
	for member := range s.members {
		if s.hasUniformPods(member) {
			p.addMember(member, versions, templates)
		}
	}
	return p
}

func (p *prover) addMember(member int, versions []*model.Nodes, templates [][]*model.Template) {
	templates = slices.Clone(templates)
	for other, w := range p.members {
		if other != member && w.Hook() == inventory.HookBeforeRelease { // it has ended when these pods are placed
			templates[other] = nil
		}
	}
	isFullyKnown := true
	for _, nodes := range versions {
		rules := p.newPlacementRules(member, nodes, templates)
		capacity := rules.capacity()
		isFullyKnown = isFullyKnown && rules.isFullyKnown && capacity != nil
		p.placementRules[member] = append(p.placementRules[member], rules)
		p.capacities[member] = append(p.capacities[member], capacity)
	}
	if !isFullyKnown {
		p.capacities[member] = nil
	}
}

// hasUniformPods reports whether arithmetic can speak for a member: all filters are on, and its running pods are ready
// and either like its new pods or about to be replaced.
func (s *scenario) hasUniformPods(member int) bool {
	w := s.members[member]
	isIrregular := func(pod model.Pod) bool {
		isOutdated := pod.Template.Revision < 0 && w.Kind == workload.Deployment
		return pod.Phase != model.Ready || !s.start.IsLikeNewPods(member, pod.Template) && !isOutdated
	}
	return len(s.checker.profiles[w.SchedulerName()].DisabledFilters) == 0 && !s.start.HasPerPodLabels(member) &&
		!slices.ContainsFunc(s.start.State.Pods(member), isIrregular)
}

func (p *prover) proved(goals []goal) []goal {
	if !p.uses(arithmetic) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(goals), func(g goal) bool {
		return g.prove == nil || !g.prove(p, g.member)
	})
}

// fits reports whether the member has capacities, and all of them meet a condition.
func (p *prover) fits(member int, fits func(*capacity) bool) bool {
	capacities := p.capacities[member]
	return len(capacities) > 0 && !slices.ContainsFunc(capacities, func(c *capacity) bool { return !fits(c) })
}

func (p *prover) startsRolling(member int) bool { return p.start.Status(member).IsRollingOut }

func (p *prover) tolerates(member int, key string) bool {
	return p.start.Template(member).Matcher.Tolerates(&corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
}
