package check

import (
	"context"
	"slices"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/scheduler"
	"github.com/topospread/topospread/spread/diag"
)

// exhaust visits every state that can follow from a world, and reports whether it got to the end.
func (t *searcher) exhaust(ctx context.Context, start *actor.World) bool {
	const nodesPerStep = 16 // a step takes longer on more nodes
	search := explore.Search[state, actor.Event]{
		System:      t.system,
		Steps:       t.checker.effort.steps / (1 + start.State.Nodes.Len()/nodesPerStep),
		IgnoresKeys: !t.uses(reductions),
	}
	if start.IsAutoscaled() && t.uses(shortPoolSearch) {
		const shareForFailures = 16 // it need not close, and the short stories come first
		search.Steps /= shareForFailures
	}
	return search.Close(ctx, state{world: start}, t)
}

// isSmall reports whether a search with scores has a chance to get to the end.
func (s *scenario) isSmall() bool {
	const fewNodes = 4
	pods, nodes := s.pods(), s.start.State.Nodes.Len()
	if nodes <= fewNodes && !s.start.IsAutoscaled() {
		return pods <= s.checker.effort.podsWithoutScores
	}
	return pods <= s.checker.effort.podsWithScores && nodes <= scheduler.SamplesFrom
}

// searchDeployments visits every way to deploy the pods. It comes first, so that a failure which needs no event is told
// without one.
func (t *searcher) searchDeployments(ctx context.Context) {
	if t.isSmall() && len(t.open) > 0 {
		t.histories = deploymentOnly
		t.exhaust(ctx, t.start)
		t.histories = allHistories
	}
}

// searchWithScores looks for the shortest failures, and reports whether it has seen every state.
func (t *searcher) searchWithScores(ctx context.Context) (isClosed bool) {
	if !t.isSmall() {
		return false
	}
	isNote := func(g goal) bool { return t.witnesses[g].Severity == diag.Note }
	if len(t.unbroken()) > 0 || slices.ContainsFunc(t.open, isNote) {
		// Upgrades of several nodes at once have the most states by far, and must not use up the steps of the rest.
		t.histories = withoutWideUpgrades
		isClosed = t.exhaust(ctx, t.start)
		t.histories = allHistories
		if isClosed && len(t.unbroken()) > 0 && len(t.upgrades()) > 1 {
			isClosed = t.exhaust(ctx, t.start)
		}
	}
	// A failing state may first have been reached by a rare history. So look for an ordinary history that fails too.
	ordinary := t.newSearcher(t.open)
	ordinary.drop(t.unbroken())
	ordinary.witnesses, ordinary.histories = t.witnesses, ordinaryHistories
	mitigated := slices.Clone(ordinary.open)
	if len(mitigated) > 0 && (ordinary.exhaust(ctx, t.start) || len(ordinary.open) == 0) {
		t.drop(mitigated)
	}
	return isClosed
}

// searchWithoutScores returns the goals that hold whichever feasible node a pod goes to, and those that are seen to
// break.
func (s *scenario) searchWithoutScores(ctx context.Context, goals []goal) (held []goal, broken map[goal]bool) {
	return s.searchWithoutScoresIn(ctx, actor.Mode{}, goals)
}

// searchWithoutScoresIn is [scenario.searchWithoutScores] with the further choices that a mode offers.
func (s *scenario) searchWithoutScoresIn(ctx context.Context, mode actor.Mode, goals []goal) ([]goal, map[goal]bool) {
	if len(goals) == 0 || s.pods() > s.checker.effort.podsWithoutScores {
		return nil, nil
	}
	reduced := s.onFewestNodes()
	start := reduced.start.Fork()
	start.Mode = mode
	start.Mode.Scheduling = actor.AnyFeasibleNode
	start.Mode.UpgradesHavePromptPods = !s.startOrderMatters()
	if start.IsAutoscaled() {
		start.Mode.Joining = actor.AtAnyTime
	}
	if s.canMergeOldPods() {
		start.Mode.OldPods = actor.ByCount
	}
	t := reduced.newSearcher(goals)
	t.purpose = findBrokenGoals
	var held []goal
	if t.exhaust(ctx, start) {
		held = t.unbroken()
	}
	broken := map[goal]bool{}
	for g := range t.witnesses {
		broken[g] = true
	}
	return held, broken
}
