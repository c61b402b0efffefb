package actor

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/model"
)

const noOrdinal = -1

// An ordinalState is what a StatefulSet knows of the pod with one ordinal.
type ordinalState struct {
	exists, isReady, isTerminating bool
	revision                       int
}

func (o *owner) firstOrdinal() int {
	return int(ptr.Deref(o.set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)
}

func (o *owner) isOrdered() bool {
	return o.set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
}

func (o *owner) partition() int {
	update := ptr.Deref(o.set.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	return max(int(ptr.Deref(update.Partition, 0)), 0)
}

// ordinalStates returns the state of each ordinal, up to the replicas or to the highest pod.
// The result is valid until the next call.
func ordinalStates(w *World, o *owner) []ordinalState {
	s := &w.states[o.index]
	ordinals := slices.Grow(w.ordinals[:0], s.replicas)[:s.replicas]
	clear(ordinals)
	put := func(ordinal int32, value ordinalState) {
		for len(ordinals) <= int(ordinal) {
			ordinals = append(ordinals, ordinalState{})
		}
		ordinals[ordinal] = value
	}
	for _, pod := range w.State.Pods(o.index) {
		put(pod.Ordinal, ordinalState{
			exists:        true,
			isReady:       pod.Phase == model.Ready,
			isTerminating: pod.Phase == model.Terminating,
			revision:      pod.Template.Revision,
		})
	}
	for _, q := range s.pending {
		put(q.Ordinal, ordinalState{exists: true, revision: q.Template.Revision})
	}
	w.ordinals = ordinals
	return ordinals
}

// reconcileStatefulSet creates pods. With OrderedReady, each waits until those before it are ready. This file follows
// updateStatefulSet in pkg/controller/statefulset/stateful_set_control.go.
func reconcileStatefulSet(w *World, o *owner) {
	s, ordinals := &w.states[o.index], ordinalStates(w, o)
	if !o.isOrdered() && len(ordinals) > s.replicas {
		s.pending = slices.DeleteFunc(s.pending, func(q pendingGroup) bool { return int(q.Ordinal) >= s.replicas })
		w.deleteWhere(o, func(pod model.Pod) bool { return int(pod.Ordinal) >= s.replicas })
	}
	for ordinal, state := range ordinals[:s.replicas] {
		if !state.exists {
			revision := s.revision
			if ordinal < o.partition() {
				revision = 0
			}
			s.enqueue(o.template(revision, ordinal), int32(ordinal), 1)
		}
		if !state.isReady && o.isOrdered() {
			return
		}
	}
}

// nextOrdinalToDelete returns the ordinal that the controller deletes next, to scale down or to update. Both go from
// the top.
func nextOrdinalToDelete(w *World, o *owner) int32 {
	s, ordinals := &w.states[o.index], ordinalStates(w, o)
	if o.isOrdered() {
		isUnready := func(state ordinalState) bool { return state.exists && !state.isReady }
		firstUnready := slices.IndexFunc(ordinals, isUnready)
		if slices.ContainsFunc(ordinals[:s.replicas], func(state ordinalState) bool { return !state.isReady }) {
			return noOrdinal
		}
		if top := len(ordinals) - 1; top >= s.replicas {
			if ordinals[top].isTerminating || !ordinals[top].isReady && top != firstUnready {
				return noOrdinal
			}
			return int32(top)
		}
	}
	if o.set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		return noOrdinal
	}
	if most := maxUnavailable(w, o, s.replicas); most > 1 {
		return nextOfBatch(ordinals[:s.replicas], o, s.revision, most)
	}
	for ordinal := s.replicas - 1; ordinal >= o.partition(); ordinal-- {
		if ordinals[ordinal].revision != s.revision && !ordinals[ordinal].isTerminating {
			return int32(ordinal)
		}
		if !ordinals[ordinal].isReady {
			break
		}
	}
	return noOrdinal
}

// maxUnavailable returns how many pods an update may take at once.
func maxUnavailable(w *World, o *owner, replicas int) int {
	update := ptr.Deref(o.set.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	if !w.Features.StatefulSetsRollInBatches || update.MaxUnavailable == nil {
		return 1
	}
	most, _ := intstr.GetScaledValueFromIntOrPercent(update.MaxUnavailable, replicas, false) // admission checks it
	return max(most, 1)
}

// nextOfBatch returns the highest outdated ordinal while fewer than so many pods are unavailable.
func nextOfBatch(ordinals []ordinalState, o *owner, revision, most int) int32 {
	unavailable := 0
	for _, state := range ordinals {
		if !state.isReady {
			unavailable++
		}
	}
	for ordinal := len(ordinals) - 1; ordinal >= o.partition(); ordinal-- {
		state := ordinals[ordinal]
		isDispensable := unavailable < most || !state.isReady && !o.isOrdered()
		if state.exists && state.revision != revision && !state.isTerminating && isDispensable {
			return int32(ordinal)
		}
	}
	return noOrdinal
}

// deleteNextOrdinals deletes the next pod, and in an update as many more as may be unavailable.
func deleteNextOrdinals(w *World, o *owner) {
	s := &w.states[o.index]
	first := nextOrdinalToDelete(w, o)
	deleteOrdinal(w, o, first)
	most := maxUnavailable(w, o, s.replicas)
	for most > 1 && int(first) < s.replicas {
		next := nextOfBatch(ordinalStates(w, o)[:s.replicas], o, s.revision, most)
		if next == noOrdinal {
			return
		}
		deleteOrdinal(w, o, next)
	}
}

func deleteOrdinal(w *World, o *owner, ordinal int32) {
	s := &w.states[o.index]
	s.pending = slices.DeleteFunc(s.pending, func(q pendingGroup) bool { return q.Ordinal == ordinal })
	w.deleteWhere(o, func(pod model.Pod) bool { return pod.Ordinal == ordinal })
}
