package check

import (
	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/model/actor"
)

// A state is a world, with what the checks need to know of its history.
type state struct {
	world *actor.World
	// during is the event whose end is yet to be judged, or that has yet to be undone, if any.
	during actor.Event
	// events counts the everyday events so far.
	events int
	// isRare says that there has been an event that leaves a rare history.
	isRare      bool
	hasSlowPods bool
}

type visit = explore.Visit[state, actor.Event]

// noEvent stands for no event being under way. As a follow-up, it only marks that a rollout, an upgrade or a
// retirement has finished.
var noEvent actor.Event

// forceDrains is the follow-up that lets a blocked upgrade go on. A simulation takes that step by itself.
var forceDrains = actor.Event{Verb: "force-drains"}

// A system is the model as package explore sees it.
type system struct{ *scenario }

func (sys system) Step(s state, by explore.Chooser) (state, explore.Progress) {
	var hasMoved bool
	switch s.world, hasMoved = s.world.AfterStep(by); {
	case !hasMoved:
		return s, explore.AtRest
	case s.world.HasSkippedChoices():
		return s, explore.Narrowed
	}
	return s, explore.Moved
}

func (sys system) Settle(s state, by explore.Chooser) state {
	s.world = s.world.Fork()
	s.world.Settle(by)
	return s
}

func (sys system) Begin(s state, e actor.Event, by explore.Chooser) state {
	if e == forceDrains {
		s.world = s.world.Fork()
		s.world.ForceDrains()
		return s
	}
	// The checks about an outage are judged while it lasts, so it makes the history rare only once it is over.
	s.isRare = s.isRare || s.during.Verb == actor.Outage || e.Verb != actor.Outage && sys.leavesRareHistory(s.world, e)
	s.hasSlowPods = s.hasSlowPods || e.Verb == actor.SlowPods
	s.during = noEvent
	switch e.Verb {
	case noEvent.Verb:
		return s
	case actor.Rollout, actor.Apply, actor.Drain, actor.Upgrade, actor.Outage, actor.Retire, actor.Replace:
		s.during = e
		s.events++
	case actor.Scale, actor.DeletePods:
		s.events++
	}
	s.world = s.world.Fork()
	_ = s.world.Begin(e, by) // its nodes are the world's own
	s.world.PauseBeforeForce()
	return s
}

func (s *scenario) scalesDown(w *actor.World, e actor.Event) bool {
	for member := 0; e.Verb == actor.Scale && !e.IsOfJob() && member < len(s.members); member++ {
		if _, replicas := w.Ready(member); e.ActsOn(s.members[member]) && e.Replicas < replicas {
			return true
		}
	}
	return false
}

// Key is the same for states with the same future. It leaves out the node or zone of an event, since that shows in the
// world.
func (sys system) Key(s state) []byte {
	keyOf := s.world.Key
	if !sys.uses(reductions) {
		keyOf = s.world.ExactKey
	}
	key := append(keyOf(), s.during.Verb...)
	if s.during.IsForOneWorkload() {
		key = append(key, s.during.Workload.String()...)
	}
	return key
}
