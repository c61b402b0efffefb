package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/model/actor"
)

// shortened leaves out of a random history each event that the failure can do without.
func (s *stage) shortened(ctx context.Context, sub subject, witness Witness) Witness {
	const attempts = 3
	isSequel := func(e actor.Event) bool { return e.Verb == actor.Recover }
	history := slices.DeleteFunc(slices.Clone(witness.Events), isSequel)
	if sub.survivors != nil {
		history = history[:len(history)-1] // the trial adds that
	}
	for i := range slices.Backward(history) {
		shorter := slices.Delete(slices.Clone(history), i, i+1)
		for seed := range uint64(attempts) {
			found, isBroken := s.witnessIn(ctx, sub, shorter, seekingHarm(seed))
			isAsSevere := !witness.outweighs(found)
			if isBroken && isAsSevere && len(found.Events) < len(witness.Events) {
				history, witness = shorter, found
				break
			}
		}
	}
	return witness
}

func (s *stage) witnessIn(ctx context.Context, sub subject, events []actor.Event, by *explore.Seeded) (Witness, bool) {
	t := s.newTrial([]subject{sub})
	at := t.deploy(ctx, by)
	for _, e := range events {
		at = t.play(ctx, at, &e, by)
	}
	witness, isBroken := t.witnesses[sub]
	return witness, isBroken
}

// frequency plays the events of a witness with ordinary timing. The last may be for any node or zone.
// rests keeps the runs up to that one, which failures commonly share.
func (s *stage) frequency(ctx context.Context, sub subject, witness Witness, rests rests) (runs, failed int) {
	const work, fewest, most = 6000, 2, 100
	before := witness.Events
	if sub.Name != Schedules {
		before = before[:len(before)-1]
	}
	trials := 1 + len(s.start.State.Nodes.Offers()) // each offer is tried for a pod that waits
	runs = min(max(work/(trials*s.workOfAnEvent()*max(len(before), 1)), fewest), most)
	for seed := range uint64(runs) {
		by := explore.NewSeeded(most+seed, nil)
		at := visit{State: state{world: rests.after(s, before, seed)}}
		t := s.newTrial([]subject{sub})
		t.wantsNoWitness = true
		if t.Look(at) && sub.Moment == InTheEnd {
			for _, e := range t.everydayEvents(at.State, t.nodesWithPods(at.State.world), false) {
				if e.Verb == witness.Events[len(before)].Verb && len(t.open) > 0 && ctx.Err() == nil {
					t.Look(explore.Play(t.system, at, &e, by))
				}
			}
		}
		failed += len(t.witnesses)
	}
	return runs, failed
}

// rests holds worlds at rest, by their events and their seed.
type rests map[string]*actor.World

func (r rests) after(s *stage, events []actor.Event, seed uint64) *actor.World {
	key := fmt.Sprint(events, seed)
	if r[key] == nil {
		r[key] = s.replay(events, explore.NewSeeded(seed, nil))
	}
	return r[key]
}

// replay returns the world at rest after the deployment and some events.
func (s *stage) replay(events []actor.Event, by explore.Chooser) *actor.World {
	w := s.start.Fork()
	w.Settle(by)
	for _, e := range events {
		_ = w.Begin(e, by) // it fails only for a node that has not come in this run
		w.Settle(by)
	}
	return w
}
