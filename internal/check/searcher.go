package check

import (
	"slices"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/model/actor"
)

// A searcher holds some goals to the states that it is shown, and keeps the worst failure of each.
type searcher struct {
	*scenario
	system system
	// first is the world that its runs begin with.
	first     *actor.World
	purpose   purpose
	histories histories
	// open are the goals that have no failure yet, or could have a worse one.
	open      []goal
	witnesses map[goal]Witness
	// unconfirmed marks the goals that break by their count of survivors, but in no run that could be found.
	unconfirmed map[goal]bool
}

// A purpose says what a searcher is to find out.
type purpose uint8

const (
	// findWorstFailures gives each broken goal its worst failure, with a story that shows it.
	findWorstFailures purpose = iota
	// findBrokenGoals takes the first failure of each goal, without a story.
	findBrokenGoals
	// findAnyFailure stops at the first failure of any goal.
	findAnyFailure
)

// histories says which events may happen.
type histories uint8

const (
	allHistories histories = iota
	// withoutWideUpgrades has all events but the upgrade of several nodes at once.
	withoutWideUpgrades
	// ordinaryHistories have no event that leaves a rare history.
	ordinaryHistories
	// deploymentOnly has no event at all.
	deploymentOnly
)

func (s *scenario) newSearcher(goals []goal) *searcher {
	return &searcher{
		scenario: s, system: system{s}, first: s.start, open: slices.Clone(goals),
		witnesses: map[goal]Witness{}, unconfirmed: map[goal]bool{},
	}
}

func (t *searcher) unbroken() []goal {
	return slices.DeleteFunc(slices.Clone(t.open), func(g goal) bool {
		_, isBroken := t.witnesses[g]
		return isBroken
	})
}

// held returns the goals that held in every state that the searcher was shown.
func (t *searcher) held() []goal {
	return slices.DeleteFunc(t.unbroken(), func(g goal) bool { return t.unconfirmed[g] })
}

func (t *searcher) drop(goals []goal) {
	t.open = slices.DeleteFunc(t.open, func(g goal) bool { return slices.Contains(goals, g) })
}

// Events returns the everyday events that can come next. Of nodes that are alike, it takes only one.
func (t *searcher) Events(at state) []actor.Event {
	if t.histories == deploymentOnly {
		return nil
	}
	nodes := t.nodesWithPods(at.world)
	if t.uses(reductions) {
		nodes = distinctNodes(at.world, nodes)
	}
	events := t.everydayEvents(at, nodes, t.histories)
	events = slices.DeleteFunc(events, func(e actor.Event) bool {
		return e.Verb == actor.Retire || e == actor.Event{Verb: actor.Upgrade} && t.upgradeIsOnlyDrains(at.world)
	})
	if !t.uses(shortPoolSearch) && at.during == noEvent {
		events = append(events, retirements(at.world, at.world.AutoscaledNodes())...)
	}
	return events
}

// Look holds the open goals to a state at rest, and reports whether any goal stays open.
func (t *searcher) Look(at visit) bool {
	t.open = slices.DeleteFunc(t.open, func(g goal) bool {
		return t.isDue(g, at.State) && t.recordFailure(g, at)
	})
	if t.purpose == findWorstFailures {
		t.open = slices.DeleteFunc(t.open, func(g goal) bool { return g.isMoot(t.witnesses) })
	}
	if t.purpose == findAnyFailure && len(t.witnesses) > 0 {
		t.open = nil
	}
	return len(t.open) > 0
}

// isDue reports whether a state is the moment that a goal is about.
func (t *searcher) isDue(g goal, at state) bool {
	if g.moment == whenDrainsAreForced {
		return at.world.AwaitsForce()
	}
	if g.moment == inTheEnd {
		return g.isAbout(at.during) && (!at.during.IsForWorkloads() || at.during.ActsOn(t.members[g.member]))
	}
	return at.during == noEvent && (at.events <= t.checker.Depth || g.survivors == nil)
}

// violation returns how a state breaks a goal. ok is false if the goal holds there.
func (s *scenario) violation(g goal, at state) (v violation, ok bool) {
	v = violation{scenario: s, world: at.world, member: g.member, isRare: at.isRare}
	if g.survivors == nil {
		return v, !g.holds(at.world.Status(g.member))
	}
	v.left = g.survivors(s, at.world, g.member)
	return v, v.left < s.needed(at.world, g.member)
}

// recordFailure keeps a failure of a goal that outweighs any before it, and reports whether the goal is done with.
func (t *searcher) recordFailure(g goal, at visit) (isDone bool) {
	v, isBroken := t.violation(g, at.State)
	if !isBroken {
		return false
	}
	witness := Witness{rating: g.rate(v), Left: v.left}
	if !witness.outweighs(t.witnesses[g].rating) {
		return false
	}
	if t.purpose == findWorstFailures && !t.addStory(&witness, g, at) {
		t.unconfirmed[g] = true
		return false
	}
	t.witnesses[g] = witness
	return t.purpose != findWorstFailures || witness.isWorstPossible
}

// addStory gives a witness its events and choices, and reports whether they show the failure.
func (t *searcher) addStory(witness *Witness, g goal, at visit) bool {
	witness.Events, witness.Choices = at.Story()
	isUntold := func(e actor.Event) bool { return e == noEvent || e == forceDrains }
	witness.Events = slices.DeleteFunc(witness.Events, isUntold)
	if g.lostKey != nil {
		witness.Events = append(witness.Events, t.worstLoss(at.State.world, g.member, g.lostKey(t.scenario)))
	}
	if g.moment != atEveryStep {
		return true
	}
	last := []actor.Event{{Verb: g.event}}
	if g.event == actor.Rollout {
		last[0] = t.rollout(g.member)
		if !at.State.hasSlowPods {
			last = slices.Insert(last, 0, actor.Event{Verb: actor.SlowPods})
		}
	}
	const attempts = 16 // the order of evictions matters where a budget is shared
	for seed := range uint64(attempts) {
		by := explore.NewSeeded(seed, nil)
		by.Records = true
		if t.fallsTo(witness.Left, at.State.world.Fork(), g.member, last, by) {
			witness.Events = append(witness.Events, last...)
			witness.Choices = append(witness.Choices, by.Taken...)
			return true
		}
	}
	return false
}

// fallsTo plays events, and reports whether at some step the ready pods that count for a member fall to a number.
func (s *scenario) fallsTo(left int, w *actor.World, member int, events []actor.Event, by explore.Chooser) bool {
	for _, e := range events {
		_ = w.Begin(e, by) // it names no node
	}
	for moved := true; moved; moved = w.Step(by) {
		if ready, _ := s.countPods(w, member); ready <= left {
			return true
		}
	}
	return false
}

// FollowUp returns the event that ends the one under way. After an event that has stalled, nothing comes.
func (t *searcher) FollowUp(s state) (actor.Event, bool) {
	if s.world.AwaitsForce() {
		return forceDrains, true
	}
	if s.events > t.checker.Depth {
		return noEvent, false
	}
	switch s.during.Verb {
	case actor.Rollout, actor.Apply:
		return noEvent, t.holdsForAll(s, hasRolledOut)
	case actor.Drain:
		return actor.Event{Verb: actor.Recover}, t.holdsForAll(s, isDrained)
	case actor.Retire, actor.Upgrade:
		return noEvent, t.holdsForAll(s, isDrained)
	case actor.Outage, actor.Replace:
		return actor.Event{Verb: actor.Recover}, true
	}
	return actor.Event{Verb: actor.SlowPods}, !s.hasSlowPods && !t.podSpeedIsIrrelevant()
}

func (t *searcher) holdsForAll(s state, holds func(actor.Status) bool) bool {
	for member, w := range t.members {
		isConcerned := !s.during.IsForWorkloads() || s.during.ActsOn(w)
		if isConcerned && !holds(s.world.Status(member)) {
			return false
		}
	}
	return true
}
