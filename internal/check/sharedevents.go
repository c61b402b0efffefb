package check

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/spread/diag"
)

// playEvents lets each everyday event happen to the deployed workloads. It plays those that could break a check which
// was judged as if the other workloads stayed where they are, and held so.
func (p *sharedRun) playEvents(ctx context.Context, judged []Judged) {
	const mostNodes = 12
	doubtful := p.doubtfulGoals(judged)
	hasNoPodsYet := func(w *inventory.Deployed) bool { return len(w.Running) == 0 && w.Replicas > 0 }
	// Running pods took their room already when each workload was judged alone.
	isMoreCrowded := slices.ContainsFunc(p.members, hasNoPodsYet)
	var ofDrains, ofRecovery []goal
	for _, g := range doubtful {
		_, replicas := p.world.Ready(g.member)
		_, most := p.members[g.member].Counts()
		switch {
		case g.Name == Drains:
			ofDrains = append(ofDrains, g)
		case g.Name == Recovers:
			ofRecovery = append(ofRecovery, g)
		case g.Name == SurvivesNode:
			p.noteLossOfANode(g)
		case g.Name == RollsOut && isMoreCrowded && replicas > 0:
			p.after(ctx, p.rollout(g.member)).noteShortagesOf(g)
		case g.Name == Schedules && isMoreCrowded && replicas < most:
			p.after(ctx, p.scaling(g.member, most)).noteShortagesOf(g)
		}
	}
	for _, node := range p.fullestNodesOf(ofDrains, mostNodes) {
		p.after(ctx, actor.Event{Verb: actor.Drain, Value: node}).noteShortagesOf(ofDrains...)
	}
	for _, node := range p.fullestNodesOf(ofRecovery, mostNodes) {
		outage := actor.Event{Verb: actor.Outage, Key: corev1.LabelHostname, Value: node}
		p.after(ctx, outage).noteShortagesOf(ofRecovery...)
	}
}

// doubtfulGoals returns the goals whose results took other workloads to stay, and could still get worse.
func (p *sharedRun) doubtfulGoals(judged []Judged) (goals []goal) {
	results := make(map[*inventory.Deployed]Judged, len(judged))
	for _, w := range judged {
		results[w.Source] = w
	}
	for _, g := range p.goals {
		o := results[p.members[g.member]].Outcome(g.Name)
		if o != nil && o.TakesOthersToStay && o.Verdict() != Unknown && o.Severity() != diag.Error {
			goals = append(goals, g)
		}
	}
	return goals
}

// after returns the run as it goes on with one event. It enters its failures with those of this run.
func (p *sharedRun) after(ctx context.Context, e actor.Event) *sharedRun {
	next := *p
	next.world, next.by, next.events = p.world.Fork(), p.by.Fork(), []actor.Event{e}
	_ = next.world.Begin(e, next.by) // its nodes are the world's own
	next.settle(ctx)
	return &next
}

// noteLossOfANode records a failure if full nodes have gathered too many of a member's pods on one.
func (p *sharedRun) noteLossOfANode(g goal) {
	if v, isBroken := p.violation(g, state{world: p.world}); isBroken {
		lost := *p
		lost.events = []actor.Event{p.worstLoss(p.world, g.member, model.EachNode)}
		w := p.members[g.member]
		p.failures[w] = append(p.failures[w], lost.failure(g, v.left))
	}
}

// fullestNodesOf names up to so many nodes that have pods of some goals' members, those with the most requests first.
func (p *sharedRun) fullestNodesOf(goals []goal, most int) (names []string) {
	var nodes []int
	for _, g := range goals {
		for _, pod := range p.world.State.Pods(g.member) {
			nodes = append(nodes, int(pod.Node))
		}
	}
	slices.SortFunc(nodes, func(a, b int) int {
		one, other := p.world.State.Usage(a), p.world.State.Usage(b)
		return cmp.Or(cmp.Compare(other.CPU, one.CPU), cmp.Compare(other.Memory, one.Memory), cmp.Compare(a, b))
	})
	nodes = slices.Compact(nodes)
	for _, node := range nodes[:min(len(nodes), most)] {
		names = append(names, p.world.State.Nodes.At(node).Name)
	}
	return names
}
