package actor

import (
	"slices"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/inventory"
)

// hookEnd lets the running pods of a hook finish. It waits until all else has happened, so other pods may be placed
// while the hook's pods count, but none stays Pending for their sake.
type hookEnd struct{}

func (hookEnd) moves(w *World, o *owner, numbers []int) []int {
	if o.hook == inventory.NoHook || w.states[o.index].ready == 0 {
		return numbers
	}
	return append(numbers, 0)
}

func (hookEnd) move(w *World, o *owner, _ int, _ explore.Chooser) {
	s := &w.states[o.index]
	for i, pod := range slices.Backward(w.State.Pods(o.index)) {
		if pod.Phase == model.Ready {
			w.State.Unbind(o.index, i)
			s.replicas = max(s.replicas-1, 0)
		}
	}
}

func (hookEnd) reads() []Fact { return nil }

// earlyHookStart runs a hook that comes before its release. It does so once the workloads are at rest, as they are
// before their next upgrade. So their pods bear on where the hook's go, and not the other way round.
type earlyHookStart struct{ deployer }

func (earlyHookStart) moves(w *World, o *owner, numbers []int) []int {
	if o.hook != inventory.HookBeforeRelease || w.states[o.index].isDeployed {
		return numbers
	}
	return append(numbers, 0)
}

// restartHooks runs the hooks again that go along with the rollout of a workload. They are those of its namespace.
func restartHooks(w *World, rolledOut *owner) {
	for _, o := range w.owners {
		if o.hook == inventory.HookBesideRelease && o.Namespace() == rolledOut.Namespace() {
			w.states[o.index].replicas = o.Replicas
		}
	}
}
