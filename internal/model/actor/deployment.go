package actor

import (
	"maps"
	"slices"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/model"
)

// replicaCounts are an owner's pods that are not Terminating, Pending ones included.
type replicaCounts struct {
	current, outgoing int
	// currentUnready is among current.
	currentUnready int
	// The Terminating ones are among none of the others.
	terminating, outgoingTerminating int
}

func countReplicas(w *World, o *owner) (c replicaCounts) {
	s := &w.states[o.index]
	pods := w.State.Pods(o.index)
	for i := range pods {
		pod := &pods[i]
		switch isCurrent := pod.Template.Revision == s.revision; {
		case pod.Phase == model.Terminating:
			c.terminating++
			if !isCurrent {
				c.outgoingTerminating++
			}
		case !isCurrent:
			c.outgoing++
		case pod.Phase != model.Ready:
			c.current++
			c.currentUnready++
		default:
			c.current++
		}
	}
	for _, q := range s.pending {
		if q.Template.Revision == s.revision {
			c.current += q.count
			c.currentUnready += q.count
		} else {
			c.outgoing += q.count
		}
	}
	return c
}

// reconcileReplicas creates and deletes pods for every kind whose pods are interchangeable. With more than one revision
// it follows a Deployment: rolling.go and recreate.go in pkg/controller/deployment.
func reconcileReplicas(w *World, o *owner) {
	s, c := &w.states[o.index], countReplicas(w, o)
	surge, _, rolls := o.RollingUpdate(s.replicas)
	if c.outgoing > 0 && (!rolls || s.replicas == 0) {
		s.pending = slices.DeleteFunc(s.pending, func(q pendingGroup) bool { return q.Template.Revision != s.revision })
		w.deleteWhere(o, func(pod model.Pod) bool { return pod.Template.Revision != s.revision })
		c = countReplicas(w, o)
	}
	missing := s.replicas - c.current
	switch {
	case missing < 0:
		shrinkReplicaSet(w, o, s.revision, -missing)
		if s.surplus == 0 {
			reconcileReplicas(w, o)
		}
		return
	case !rolls && c.outgoingTerminating > 0:
		missing = 0
	case waitsForTerminating(o.Typed):
		missing -= c.terminating
	}
	s.enqueue(o.template(s.revision, 0), 0, min(missing, s.replicas+surge-c.current-c.outgoing))
}

// deletableOldPods returns how many old pods a Deployment may delete now, as reconcileOldReplicaSets in
// pkg/controller/deployment/rolling.go does. With 4 replicas, maxUnavailable 1, 4 old pods and 1 new pod that is not
// ready, that is 5-3-1 = 1.
func deletableOldPods(w *World, o *owner) int {
	s := &w.states[o.index]
	if s.revision == 0 && len(o.Running) == 0 {
		return 0
	}
	c := countReplicas(w, o)
	if c.outgoing == 0 {
		return 0
	}
	_, unavailable, _ := o.RollingUpdate(s.replicas)
	return min(c.current+c.outgoing-(s.replicas-unavailable)-c.currentUnready, c.outgoing)
}

// A rollout is the controller of a Deployment or a StatefulSet, where it deletes old or surplus pods.
type rollout struct{}

func (rollout) moves(w *World, o *owner, numbers []int) []int {
	if !w.isActive(o) || !Rolls(o.Kind) {
		return numbers
	}
	if o.set != nil && nextOrdinalToDelete(w, o) != noOrdinal || o.set == nil && deletableOldPods(w, o) > 0 {
		return append(numbers, 0)
	}
	return numbers
}

func (rollout) reads() []Fact { return nil }

func (rollout) move(w *World, o *owner, _ int, by explore.Chooser) {
	if o.set != nil {
		deleteNextOrdinals(w, o)
		return
	}
	s, most := &w.states[o.index], deletableOldPods(w, o)
	_, unavailable, _ := o.RollingUpdate(s.replicas)
	if !w.event.podsAreSlow { // the controller does not wait for new pods before it uses maxUnavailable
		s.fewestReady = min(s.fewestReady, max(s.replicas-unavailable, 0))
	}

	// It deletes as many at once as have become ready since it last looked: usually one.
	// At first, that is maxUnavailable.
	usual := (most + 7) / 8
	if countReplicas(w, o).outgoing >= s.replicas {
		usual = min(max(unavailable, usual), most)
	}
	count := usual
	if !w.actsInBulk(o) {
		offset := explore.Choose(by, explore.Choice{Options: most, Usual: 1})
		count = (usual-1+offset)%most + 1
	}
	revision, size := nextRevisionToShrink(w, o)
	shrinkReplicaSet(w, o, revision, min(count, size))
}

// nextRevisionToShrink returns the oldest revision that has pods which are not ready, and how many those are. Without
// one, it returns the oldest revision of all, and its size.
func nextRevisionToShrink(w *World, o *owner) (revision, size int) {
	s := &w.states[o.index]
	unready, all := map[int]int{}, map[int]int{}
	for _, q := range s.pending {
		unready[q.Template.Revision] += q.count
	}
	for _, pod := range w.State.Pods(o.index) {
		if pod.Phase == model.Ready {
			all[pod.Template.Revision]++
		} else if pod.Phase != model.Terminating {
			unready[pod.Template.Revision]++
		}
	}
	delete(unready, s.revision)
	if len(unready) > 0 {
		all = unready
	}
	revision = slices.Min(slices.Collect(maps.Keys(all)))
	return revision, all[revision]
}

// FewestInRollout returns how many of its ready pods the workload at an index keeps through a rollout,
// if no new one becomes ready.
func (w *World) FewestInRollout(index, replicas, ready int) int {
	o := w.owners[index]
	if o.set != nil {
		if replicas == 0 || !o.updates(int32(replicas-1)) {
			return ready
		}
		batch := maxUnavailable(w, o, replicas)
		return max(min(ready-1, max(replicas-batch, ready-(replicas-o.partition()))), 0)
	}
	if _, unavailable, rolls := o.RollingUpdate(replicas); rolls {
		return min(ready, replicas-unavailable)
	}
	return 0
}
