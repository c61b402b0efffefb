package actor

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/model"
)

// A kubelet takes any time to make a pod ready, and to confirm that one is gone. The two are apart because a pod
// usually stops sooner than another starts.
type (
	kubeletStart struct{}
	kubeletStop  struct{}
)

func (kubeletStart) moves(w *World, o *owner, numbers []int) []int {
	return podsIn(w, o, model.Starting, numbers)
}

func (kubeletStop) moves(w *World, o *owner, numbers []int) []int {
	return podsIn(w, o, model.Terminating, numbers)
}

func (kubeletStart) move(w *World, o *owner, pod int, _ explore.Chooser) {
	for _, index := range batchWith(w, o, pod) {
		w.State.SetPhase(o.index, index, model.Ready)
	}
}

func (kubeletStop) move(w *World, o *owner, pod int, _ explore.Chooser) {
	for _, index := range slices.Backward(batchWith(w, o, pod)) {
		w.State.Unbind(o.index, index)
	}
}

func (kubeletStart) reads() []Fact { return []Fact{StatusFact} }

func (kubeletStop) reads() []Fact { return []Fact{StatusFact} }

// podsIn appends the indexes of an owner's pods in a phase whose kubelet is up.
func podsIn(w *World, o *owner, phase model.Phase, indexes []int) []int {
	if !w.event.podsAreSlow || !w.isActive(o) {
		return indexes
	}
	pods := w.State.Pods(o.index)
	for i := range pods {
		if pods[i].Phase == phase && !w.State.Nodes.Is(int(pods[i].Node), model.Down) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// batchWith returns one pod or, for an owner that acts in bulk, all its pods that are in the same phase.
func batchWith(w *World, o *owner, pod int) []int {
	if !w.actsInBulk(o) {
		return []int{pod}
	}
	return podsIn(w, o, w.State.Pods(o.index)[pod].Phase, nil)
}

// phaseOf returns the phase that a pod which has not started yet takes on its node.
func phaseOf(w *World, pod model.Pod) model.Phase {
	if w.State.Nodes.Is(int(pod.Node), model.Down) {
		return model.Unreachable
	}
	for _, claim := range pod.Template.Claims(pod.Ordinal) {
		if !claim.IsForOneNode {
			continue
		}
		// A Terminating pod does not count: after some minutes its volume is detached by force.
		holders := w.State.Holders(claim, func(p model.Phase) bool {
			return p != model.Unattached && p != model.Terminating
		})
		if slices.ContainsFunc(holders, func(node int32) bool { return node != pod.Node }) {
			return model.Unattached
		}
	}
	if w.event.podsAreSlow {
		return model.Starting
	}
	return model.Ready
}

// attach starts the pods whose volumes have become free.
func attachVolumes(w *World, o *owner) {
	pods := w.State.Pods(o.index)
	for i := range pods {
		if pods[i].Phase == model.Unattached && phaseOf(w, pods[i]) != model.Unattached {
			w.State.SetPhase(o.index, i, phaseOf(w, pods[i]))
		}
	}
}

// promptKubeletMove returns the index of a kubelet's move that a search of an upgrade can make at once. A slow pod only
// delays the controllers, and every delay is searched anyway. The exception is [World.StartOrderMatters].
func promptKubeletMove(w *World, moves []move) (index int, ok bool) {
	if w.hasSlowPods || !w.event.podsAreSlow {
		return 0, false
	}
	index = slices.IndexFunc(moves, func(m move) bool {
		actor := actors[m.actor].Actor
		return actor == kubeletStop{} || actor == kubeletStart{} && !w.StartOrderMatters(m.owner)
	})
	return index, index >= 0
}

// StartOrderMatters reports whether the workload at an index is an OrderedReady StatefulSet with volumes and a hard
// constraint. While one of its pods is slow to start, the later ones are not made, and their zones look empty.
func (w *World) StartOrderMatters(index int) bool {
	o := w.owners[index]
	return o.set != nil && o.isOrdered() && o.template(0, 0).ClaimsOf != nil && o.hasConstraint(isHard)
}

func isHard(c corev1.TopologySpreadConstraint) bool {
	return c.WhenUnsatisfiable == corev1.DoNotSchedule
}

// hasConstraint reports whether one of an owner's constraints, or of its scheduler's defaults, meets a condition.
func (o *owner) hasConstraint(meets func(corev1.TopologySpreadConstraint) bool) bool {
	if own := o.Spec.TopologySpreadConstraints; len(own) > 0 {
		return slices.ContainsFunc(own, meets)
	}
	return slices.ContainsFunc(o.shared.Profiles[o.SchedulerName()].Defaults, meets)
}
