package actor

import (
	"cmp"
	"slices"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/model/inventory"
)

// An Actor is one thing that moves a world on.
type Actor interface {
	// moves appends a number for each thing that it could do next about an owner's pods.
	moves(w *World, o *owner, numbers []int) []int
	// move does the thing with one of those numbers.
	move(w *World, o *owner, number int, by explore.Chooser)
	// reads lists what it looks at in a node. Nodes that agree in all that any actor reads are taken for alike.
	reads() []Fact
}

// An actorEntry is an actor, with when it acts among the others.
type actorEntry struct {
	Actor
	// isImmediate says that while the actor can move, no other does, and that its first move stands for all.
	isImmediate bool
	// isLate says that the actor usually waits until the others are done with all workloads, and then goes in order.
	isLate bool
	// isLast says that the actor moves only when no other can.
	isLast bool
}

// actors lists the actors in the order in which they usually act. Any other order takes a delay somewhere, and is a
// choice. A new actor is a file, and an entry here.
var actors = []actorEntry{
	{Actor: replicaSet{}, isImmediate: true},
	{Actor: provisioner{}, isImmediate: true},
	{Actor: upgradeCordon{}, isImmediate: true},
	{Actor: eviction{}},
	{Actor: scheduling{}},
	{Actor: rollout{}},
	{Actor: kubeletStop{}, isLate: true},
	{Actor: upgradeUncordon{}, isLate: true},
	{Actor: retirement{}, isLate: true},
	{Actor: deployer{}, isLate: true},
	{Actor: kubeletStart{}, isLate: true},
	{Actor: autoscaler{}, isLate: true},
	{Actor: nodeLifecycle{}},
	{Actor: hookEnd{}, isLate: true, isLast: true},
	{Actor: earlyHookStart{}, isLate: true, isLast: true},
	{Actor: upgradeEnd{}, isLate: true, isLast: true},
	{Actor: horizontalAutoscaler{}, isLate: true, isLast: true},
}

// A move is one thing that could happen next.
type move struct{ actor, owner, number int }

// Settle takes steps until nothing more can happen.
func (w *World) Settle(by explore.Chooser) {
	for w.Step(by) {
	}
}

// Step lets one thing happen. It returns false, with nothing changed, if the world is at rest.
func (w *World) Step(by explore.Chooser) bool {
	return w.takeOneOf(w.nextMoves(), by)
}

// AfterStep is [World.Step] on a fork, which it returns. A search asks for each way that one world can go, so the moves
// are worked out only once for calls in a row. The world must not change between those.
func (w *World) AfterStep(by explore.Chooser) (_ *World, hasMoved bool) {
	fork := w.Fork()
	if w.movesOf != w {
		w.moves = fork.nextMoves()
		if !fork.hasSkippedChoices { // a shortcut leaves its trace in the fork, so each must take it anew
			w.movesOf = w
		}
	}
	return fork, fork.takeOneOf(w.moves, by)
}

// nextMoves returns the moves to choose among, the usual ones first. They are valid until the next call.
func (w *World) nextMoves() []move {
	moves := w.possibleMoves()
	if len(moves) == 0 {
		return moves
	}
	slices.SortStableFunc(moves, func(a, b move) int { return cmp.Compare(a.actor, b.actor) })
	first := actors[moves[0].actor]
	if first.isImmediate || first.isLast {
		moves = moves[:1]
	}
	for actors[moves[len(moves)-1].actor].isLast && len(moves) > 1 {
		moves = moves[:len(moves)-1]
	}
	return moves
}

// takeOneOf makes one of the next moves, and returns false if there is none.
func (w *World) takeOneOf(moves []move, by explore.Chooser) bool {
	if len(moves) == 0 {
		return false
	}
	first, usual := actors[moves[0].actor], 1
	for !first.isLate && usual < len(moves) && moves[usual].actor == moves[0].actor {
		usual++
	}
	choice := explore.Choice{Options: len(moves), Usual: usual}
	choice.Shortcut, choice.HasShortcut = promptKubeletMove(w, moves)
	if w.event.upgrade.atOnce > 1 {
		choice.Harmful = harmfulMoveInUpgrade(w, moves)
	}
	next := moves[explore.Choose(by, choice)]
	o := w.owners[next.owner]
	actors[next.actor].move(w, o, next.number, by)
	w.reconcileAfter(o)
	return true
}

func (w *World) possibleMoves() []move {
	w.moves, w.movesOf = w.moves[:0], nil
	if len(w.owners) > fewOwners {
		w.hasSkippedChoices = true
		w.addMovesOfOneOwner()
		return w.moves
	}
	for _, o := range w.owners {
		for actor := range actors {
			w.addMoves(actor, o)
		}
	}
	return w.moves
}

// addMovesOfOneOwner offers the moves of only one owner, where there are too many owners to choose among.
func (w *World) addMovesOfOneOwner() {
	for range w.owners {
		for actor := range actors {
			if !actors[actor].isLate {
				w.addMoves(actor, w.owners[w.nextOwner])
			}
		}
		if len(w.moves) > 0 {
			return
		}
		// Deploying the next comes before another round, since a round takes long.
		w.nextOwner = (w.nextOwner + 1) % len(w.owners)
		if len(deployer{}.moves(w, w.owners[w.nextOwner], w.numbers[:0])) > 0 {
			break
		}
	}
	for actor := range actors {
		for i := 0; actors[actor].isLate && i < len(w.owners) && len(w.moves) == 0; i++ {
			w.addMoves(actor, w.owners[i])
		}
	}
}

func (w *World) addMoves(actor int, o *owner) {
	w.numbers = actors[actor].moves(w, o, w.numbers[:0])
	for _, number := range w.numbers {
		w.moves = append(w.moves, move{actor, o.index, number})
	}
}

// isActive is false for an owner that has yet to be deployed, or is in the middle of deleting a batch of pods.
func (w *World) isActive(o *owner) bool {
	return w.states[o.index].isDeployed && w.states[o.index].surplus == 0
}

// The deployer starts the controllers. Kubernetes does not wait for one object's pods before it takes the next.
type deployer struct{}

func (deployer) moves(w *World, o *owner, numbers []int) []int {
	if w.states[o.index].isDeployed || o.hook == inventory.HookBeforeRelease {
		return numbers
	}
	return append(numbers, 0)
}

func (deployer) move(w *World, o *owner, _ int, _ explore.Chooser) {
	w.states[o.index].isDeployed = true
	w.nextOwner = o.index
}

func (deployer) reads() []Fact { return nil }
