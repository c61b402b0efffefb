package check

import (
	"context"
	"slices"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/fingerprint"
)

// shortened leaves out of a random history each event that the failure can do without.
func (s *scenario) shortened(ctx context.Context, g goal, witness Witness) Witness {
	const attempts = 3
	isRecovery := func(e actor.Event) bool { return e.Verb == actor.Recover }
	history := slices.DeleteFunc(slices.Clone(witness.Events), isRecovery)
	if g.survivors != nil && g.moment != whenDrainsAreForced {
		history = history[:len(history)-1] // the searcher adds the last event itself
	}
	for i := range slices.Backward(history) {
		shorter := slices.Delete(slices.Clone(history), i, i+1)
		for seed := range uint64(attempts) {
			found, isBroken := s.witnessIn(ctx, g, shorter, seekingHarm(seed))
			isAsSevere := !witness.outweighs(found.rating)
			if isBroken && isAsSevere && len(found.Events) < len(witness.Events) {
				history, witness = shorter, found
				break
			}
		}
	}
	return witness
}

func (s *scenario) witnessIn(ctx context.Context, g goal, events []actor.Event, by *explore.Seeded) (Witness, bool) {
	t := s.newSearcher([]goal{g})
	at := t.deploy(ctx, by)
	for _, e := range events {
		at = t.play(ctx, at, &e, by)
	}
	witness, isBroken := t.witnesses[g]
	return witness, isBroken
}

// frequency counts how often the events of a witness break a goal, with ordinary timing and random ties. The last event
// may be for any node or zone.
func (s *scenario) frequency(ctx context.Context, g goal, witness Witness, replays replayCache) (runs, failed int) {
	const work, fewest, most = 6000, 2, 100
	before := witness.Events
	if g.event != "" {
		before = before[:len(before)-1]
	}
	attempts := 1 + len(s.start.State.Nodes.Offers()) // each offer is tried for a pod that waits
	runs = min(max(work/(attempts*s.workOfAnEvent()*max(len(before), 1)), fewest), most)
	for seed := range uint64(runs) {
		by := explore.NewSeeded(most+seed, nil)
		at := visit{State: state{world: replays.after(s, before, seed)}}
		t := s.newSearcher([]goal{g})
		t.purpose = findBrokenGoals
		if t.Look(at) && (g.moment == inTheEnd || g.moment == whenDrainsAreForced) {
			for _, e := range t.everydayEvents(at.State, t.nodesWithPods(at.State.world), allHistories) {
				last := witness.Events[len(before)]
				if e.Verb == last.Verb && e.AtOnce == last.AtOnce && len(t.open) > 0 && ctx.Err() == nil {
					t.Look(explore.Play(t.system, at, &e, by))
				}
			}
		}
		failed += len(t.witnesses)
	}
	return runs, failed
}

// A replayCache holds worlds at rest by their events and their seed, since the failures of a workload often share
// those.
type replayCache map[fingerprint.Key]*actor.World

func (r replayCache) after(s *scenario, events []actor.Event, seed uint64) *actor.World {
	key := fingerprint.Of(struct {
		events []actor.Event
		seed   uint64
	}{events, seed})
	if r[key] == nil {
		r[key] = s.replay(events, explore.NewSeeded(seed, nil))
	}
	return r[key]
}

// replay returns the world at rest after the deployment and some events.
func (s *scenario) replay(events []actor.Event, by explore.Chooser) *actor.World {
	w := s.start.Fork()
	w.Settle(by)
	for _, e := range events {
		_ = w.Begin(e, by) // it fails only for a node that has not come in this run
		w.Settle(by)
	}
	return w
}
