package check

import (
	"slices"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/model/actor"
)

// A trial holds some subjects to the states that it is shown, and keeps the worst failure of each.
type trial struct {
	system
	// first is the world that its runs begin with.
	first *actor.World
	// open are the subjects that have no failure yet, or could have a worse one.
	open      []subject
	witnesses map[subject]Witness
	// doubted holds those that their survivors say can break, where no run could be made to show it.
	doubted map[subject]bool
	// wantsNoWitness takes each first failure for the last, and on trust.
	wantsNoWitness bool
	// stopsAtFirst ends the trial with the first failure of any subject.
	stopsAtFirst bool
	// onlyUsual keeps a search to the histories in which a failure is an error.
	onlyUsual bool
	// onlyDeploys keeps it from any event.
	onlyDeploys bool
}

func (s *stage) newTrial(subjects []subject) *trial {
	return &trial{
		system: system{s, s.methods.skipsReductions}, first: s.start, open: slices.Clone(subjects),
		witnesses: map[subject]Witness{}, doubted: map[subject]bool{},
	}
}

func (t *trial) unbroken() []subject {
	return slices.DeleteFunc(slices.Clone(t.open), func(sub subject) bool {
		_, isBroken := t.witnesses[sub]
		return isBroken
	})
}

// vouchedFor returns the subjects that held in all that the trial was shown.
func (t *trial) vouchedFor() []subject {
	return slices.DeleteFunc(t.unbroken(), func(sub subject) bool { return t.doubted[sub] })
}

func (t *trial) drop(subjects []subject) {
	t.open = slices.DeleteFunc(t.open, func(sub subject) bool { return slices.Contains(subjects, sub) })
}

// Events returns the everyday events, for one of the nodes that are alike.
func (t *trial) Events(at state) []actor.Event {
	if t.onlyDeploys {
		return nil
	}
	nodes := t.nodesWithPods(at.world)
	if !t.keepsNames {
		nodes = unlikeNodes(at.world, nodes)
	}
	events := t.everydayEvents(at, nodes, t.onlyUsual)
	events = slices.DeleteFunc(events, func(e actor.Event) bool { return e.Verb == actor.Retire })
	if t.methods.closesOverPools && at.during == done {
		events = append(events, retirements(at.world, at.world.AutoscaledNodes())...)
	}
	return events
}

// Look holds the open subjects to a state at rest, and reports whether any stays open.
func (t *trial) Look(at visit) bool {
	t.open = slices.DeleteFunc(t.open, func(sub subject) bool { return t.isDue(sub, at.State) && t.closes(sub, at) })
	if t.stopsAtFirst && len(t.witnesses) > 0 {
		t.open = nil
	}
	return len(t.open) > 0
}

func (t *trial) isDue(sub subject, at state) bool {
	if sub.Moment == InTheEnd {
		return sub.isAbout(at.during) && (!at.during.IsForWorkloads() || at.during.ActsOn(t.unit[sub.member]))
	}
	return at.during == done && (at.events <= t.Depth || sub.Name == Schedules)
}

// closes records a failure that is worse than any before, and reports whether none could be worse still.
func (t *trial) closes(sub subject, at visit) bool {
	var witness Witness
	w := at.State.world
	if sub.survivors != nil {
		witness.Left = sub.survivors(t.stage, w, sub.member)
		if witness.Left >= t.needed(w, sub.member) {
			return false
		}
	} else if sub.holds(w.Status(sub.member)) {
		return false
	}
	witness.Excuse, witness.Severity = t.blame(sub, at.State, witness.Left)
	witness.Grade = t.grade(sub, at.State, witness.Excuse)
	if !witness.outweighs(t.witnesses[sub]) {
		return false
	}
	if !t.wantsNoWitness && !t.complete(&witness, sub, at) {
		t.doubted[sub] = true
		return false
	}
	t.witnesses[sub] = witness
	return t.wantsNoWitness || t.isFinal(sub, witness)
}

// complete gives a witness its story, and reports whether that shows the failure.
func (t *trial) complete(witness *Witness, sub subject, at visit) bool {
	witness.Events, witness.Choices = at.Story()
	witness.Events = slices.DeleteFunc(witness.Events, func(e actor.Event) bool { return e == done })
	if sub.Name.IsLoss() {
		witness.Events = append(witness.Events, t.worstLoss(at.State.world, sub))
	}
	if sub.Moment != Always {
		return true
	}
	last := []actor.Event{{Verb: sub.Event}}
	if sub.Event == actor.Rollout {
		last[0] = t.event(actor.Rollout, sub.member)
		if !at.State.hasSlowPods {
			last = slices.Insert(last, 0, actor.Event{Verb: actor.SlowPods})
		}
	}
	const attempts = 16 // the order of evictions matters where a budget is shared
	for seed := range uint64(attempts) {
		by := explore.NewSeeded(seed, nil)
		by.Records = true
		if t.fallsTo(witness.Left, at.State.world.Fork(), sub.member, last, by) {
			witness.Events = append(witness.Events, last...)
			witness.Choices = append(witness.Choices, by.Taken...)
			return true
		}
	}
	return false
}

// fallsTo plays events, and reports whether at some step no more than so many pods of a service are ready.
func (s *stage) fallsTo(left int, w *actor.World, member int, events []actor.Event, by explore.Chooser) bool {
	for _, e := range events {
		_ = w.Begin(e, by) // it names no node
	}
	for moved := true; moved; moved = w.Step(by) {
		if ready, _ := s.service(w, member); ready <= left {
			return true
		}
	}
	return false
}
