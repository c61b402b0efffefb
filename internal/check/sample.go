package check

import (
	"context"
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/scheduler"
)

// play lets an event happen with all that follows from it, and looks at each state at rest. A nil event is the
// deployment. If the event may not come there, play returns the state that it started from.
func (t *searcher) play(ctx context.Context, from visit, event *actor.Event, by *explore.Seeded) visit {
	if len(t.open) == 0 || ctx.Err() != nil || event != nil && !t.allows(from.State, *event, allHistories) {
		return from
	}
	at := explore.Play(t.system, from, event, by)
	for t.Look(at) {
		followUp, hasOne := t.FollowUp(at.State)
		if !hasOne {
			break
		}
		at = explore.Play(t.system, at, &followUp, by)
	}
	return at
}

func (t *searcher) deploy(ctx context.Context, by *explore.Seeded) visit {
	return t.play(ctx, visit{State: state{world: t.first}}, nil, by)
}

func seekingHarm(seed uint64) *explore.Seeded {
	by := explore.NewSeeded(seed, nil)
	by.SeeksHarm = true
	return by
}

// mostProbed is the most members for which each kind of event is tried.
const mostProbed = 4

// tryEachCount tries each kind of event at the first, the least and the most replicas, and at the counts where a proof
// has failed. It plays the same runs whatever else is searched, so that more search never loses a failure.
func (t *searcher) tryEachCount(ctx context.Context, doubtful [][]int) {
	by := seekingHarm(0)
	deployed := t.deploy(ctx, by)
	var members []int
	for _, g := range t.open {
		members = append(members, g.member)
	}
	for i, member := range slices.Compact(members) {
		least, most := t.members[member].Counts()
		if i >= mostProbed && least == most { // the drains and losses so far were of its pods too
			isOfItsRollout := func(g goal) bool {
				return g.member == member && g.moment == inTheEnd && g.event == actor.Rollout
			}
			if slices.ContainsFunc(t.open, isOfItsRollout) {
				t.play(ctx, deployed, ptr.To(t.rollout(member)), by)
			}
			continue
		}
		starts := []visit{deployed}
		scaled := func(from visit, count int) {
			if _, replicas := from.State.world.Ready(member); replicas != count && t.members[member].Most > 0 {
				starts = append(starts, t.play(ctx, from, ptr.To(t.scaling(member, count)), by))
			}
		}
		counts := slices.Compact(slices.Sorted(slices.Values(append([]int{least, most}, doubtful[member]...))))
		for _, count := range counts {
			scaled(deployed, count)
		}
		largest := starts[len(starts)-1]
		for _, count := range counts {
			scaled(largest, count)
		}
		if least < most && hasRollouts(t.scenario, t.members[member]) { // a rollout can leave the pods less even
			scaled(t.play(ctx, largest, ptr.To(t.rollout(member)), by), least)
		}
		for _, at := range starts {
			t.probe(ctx, at, member, by)
			if len(at.State.world.AutoscaledNodes()) > 0 { // the first new node may take all that the old ones had
				t.probe(ctx, t.play(ctx, at, &actor.Event{Verb: actor.Retire}, by), member, by)
			}
		}
	}
}

// tryWithoutJobs lets the members' Jobs finish, and then tries each kind of event.
func (t *searcher) tryWithoutJobs(ctx context.Context) {
	var endings []actor.Event
	for member := range t.members {
		if e := t.scaling(member, 0); e.IsOfJob() {
			endings = append(endings, e)
		}
	}
	if len(endings) == 0 || len(t.open) == 0 {
		return
	}
	by := seekingHarm(0)
	at := t.deploy(ctx, by)
	for _, e := range endings {
		if _, running := at.State.world.Ready(slices.IndexFunc(t.members, e.ActsOn)); running > 0 {
			at = t.play(ctx, at, &e, by)
		}
	}
	for member := 0; member < len(t.members) && member < mostProbed; member++ {
		t.probe(ctx, at, member, by)
	}
}

// probe tries each kind of event once from a state, and on more nodes if a check is about its end.
func (t *searcher) probe(ctx context.Context, from visit, member int, by *explore.Seeded) {
	const mostNodes = 12
	if len(t.open) == 0 {
		return
	}
	w := from.State.world
	nodes := t.nodesWithPods(w)
	if w.State.Nodes.Len() <= scheduler.SamplesFrom || len(nodes) == 0 {
		nodes = distinctNodes(w, nodes)
	} else {
		nodes = slices.Compact([]int{nodes[0], nodes[len(nodes)-1]})
	}
	nodes = nodes[:min(len(nodes), mostNodes)]
	isScaling := func(e actor.Event) bool { return e.Verb == actor.Scale }
	events := slices.Concat(slices.DeleteFunc(t.eventsOf(w, member), isScaling), drains(w, nodes), t.outages(w, nodes))
	events = append(events, retirements(w, nodes)...)
	for i, e := range events {
		isAnother := i > 0 && events[i-1].Verb == e.Verb && events[i-1].Key == e.Key
		isAboutIt := func(g goal) bool { return g.moment == inTheEnd && g.isAbout(e) }
		if !isAnother || slices.ContainsFunc(t.open, isAboutIt) {
			t.play(ctx, from, &e, by)
		}
	}
}

// tryNodeChanges tries the events that can leave the pods less spread than they were: the replacement of a node in
// each zone, and upgrades. The order of an upgrade decides whether an OrderedReady StatefulSet deadlocks, so that is
// played several times.
func (t *searcher) tryNodeChanges(ctx context.Context) {
	const upgradesOfAStatefulSet = 24
	if len(t.open) == 0 || t.hasEnoughRareFailures() && !t.startOrderMatters() {
		return
	}
	by := seekingHarm(0)
	deployed := t.deploy(ctx, by)
	w := deployed.State.world
	for _, e := range replacements(w, t.firstNodeOfEachZone(w)) {
		t.play(ctx, deployed, &e, by)
	}
	for _, e := range t.upgrades() {
		if e.AtOnce > 1 {
			t.play(ctx, deployed, &e, by)
		}
		for i := 0; e.AtOnce == 0 && t.startOrderMatters() && i < upgradesOfAStatefulSet; i++ {
			t.play(ctx, deployed, &e, by)
		}
	}
}

// sampleHistories plays longer histories at random, for the open goals that no search has settled.
func (t *searcher) sampleHistories(ctx context.Context, settled map[goal]Basis) {
	const mostRuns = 40
	t.open = slices.DeleteFunc(t.open, func(g goal) bool { return settled[g] != Sample })
	known := maps.Clone(t.witnesses)
	defer func() {
		for g, witness := range t.witnesses {
			if witness.outweighs(known[g].rating) {
				t.witnesses[g] = t.shortened(ctx, g, witness)
			}
		}
	}()
	runs := min(max(t.checker.effort.sampling/(historyLength*t.workOfAnEvent()), 1), mostRuns)
	for seed := range uint64(runs) {
		by := explore.NewSeeded(seed, nil)
		by.SeeksHarm = seed%3 != 2
		at := t.deploy(ctx, by)
		if seed%2 == 1 && !at.State.hasSlowPods {
			at = t.play(ctx, at, &actor.Event{Verb: actor.SlowPods}, by)
		}
		among := allHistories
		if seed < uint64(runs)/2 {
			among = ordinaryHistories
		}
		t.playAtRandom(ctx, at, by, among)
	}
}

const historyLength = 6

func (t *searcher) playAtRandom(ctx context.Context, at visit, by *explore.Seeded, among histories) {
	for i := 0; i < historyLength && len(t.open) > 0; i++ {
		events := t.everydayEvents(at.State, t.nodesWithPods(at.State.world), among)
		if len(events) == 0 {
			return
		}
		next := pick(events, by)
		if t.hasEnoughRareFailures() && (at.State.isRare || t.leavesRareHistory(at.State.world, next)) {
			return
		}
		at = t.play(ctx, at, &next, by)
	}
}

// hasEnoughRareFailures reports whether only an ordinary history can still give an open goal a worse failure.
func (t *searcher) hasEnoughRareFailures() bool {
	return t.uses(enoughRareFailures) && !slices.ContainsFunc(t.open, func(g goal) bool {
		return t.witnesses[g].Mitigation != RareHistory || g.canBeErrorIfRare
	})
}

// workOfAnEvent estimates the time that one event takes to settle, in looks at a node.
func (s *scenario) workOfAnEvent() int {
	const perPod = 20 // beside a look at each node
	return (s.pods() + 1) * (s.start.State.Nodes.Len() + perPod)
}

// pick gives each kind of event the same chance, however many nodes and replica counts there are.
func pick(events []actor.Event, by *explore.Seeded) actor.Event {
	var kinds []actor.Event
	for _, e := range events {
		if kind := (actor.Event{Verb: e.Verb, Key: e.Key, AtOnce: e.AtOnce}); !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	kind := kinds[explore.Choose(by, explore.Choice{Options: len(kinds)})]
	events = slices.DeleteFunc(events, func(e actor.Event) bool {
		return e.Verb != kind.Verb || e.Key != kind.Key || e.AtOnce != kind.AtOnce
	})
	return events[explore.Choose(by, explore.Choice{Options: len(events)})]
}
