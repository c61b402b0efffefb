package actor

import (
	"slices"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/scheduler"
)

// A World is a cluster and its controllers at one moment. It holds the state, lets events begin and takes steps.
// What each actor does with it stands in that actor's file.
type World struct {
	*shared
	State *model.State
	Mode  Mode

	// states has what the controller of each workload remembers.
	states []ownerState
	event  currentEvent
	// events counts the events so far. It is the clock by which pods have an age.
	events int32
	// hasSlowPods holds from the event SlowPods on.
	hasSlowPods bool

	// A large world takes shortcuts. Its owners act in turn, of which nextOwner is next. Its scheduler scores a sample
	// of the nodes, from firstNodeToScore on. hasSkippedChoices records that such a shortcut was taken.
	nextOwner         int
	firstNodeToScore  int
	hasSkippedChoices bool
}

// A currentEvent is what holds from the beginning of one event to that of the next.
type currentEvent struct {
	// podsAreSlow says that pods take time to start and to stop.
	podsAreSlow bool
	upgrade     upgrade
	// isRetiring says that some drained nodes are still to be deleted.
	isRetiring bool
	// nodeSize is empty until Karpenter has launched a node.
	nodeSize NodeSize
}

// HasSkippedChoices reports whether the world was too large to offer every choice on its way here.
// A search that meets such a world proves nothing.
func (w *World) HasSkippedChoices() bool { return w.hasSkippedChoices }

// An ownerState is what a controller remembers, beside its pods that have a node.
type ownerState struct {
	replicas, revision int
	isDeployed         bool
	// isOutOfBounds says that an [Apply] has set replicas that the autoscaler has yet to correct.
	isOutOfBounds bool
	pending       []pendingGroup
	// surplus is how many of the pods that are marked Tied have still to go.
	surplus int
	// ready counts the ready pods as of the last reconciliation, and fewestReady is the least since the event began.
	ready, fewestReady int
}

// A pendingGroup is some Pending pods that are alike.
type pendingGroup struct {
	scheduler.Request
	count int
}

// Above these sizes, the order of events is no longer a choice.
const (
	fewOwners = 8
	fewPods   = 48
)

// Fork returns a world that moves on apart from this one. Both stay on one goroutine.
func (w *World) Fork() *World {
	fork := *w
	fork.State = w.State.Fork()
	fork.states = slices.Clone(w.states)
	for i := range fork.states {
		fork.states[i].pending = slices.Clone(fork.states[i].pending)
	}
	return &fork
}

// actsInBulk reports whether an owner has so many pods that it handles them all in one step, in one order.
// If so, it also records that choices are skipped, since the caller is about to skip them.
func (w *World) actsInBulk(o *owner) bool {
	pods := max(w.states[o.index].replicas, len(w.State.Pods(o.index)))
	isLarge := pods > fewPods || o.Kind == workload.DaemonSet && w.State.Nodes.Len() > fewPods
	if isLarge {
		w.hasSkippedChoices = true
	}
	return isLarge
}

// reconcileAfter reconciles an owner that has moved, and the others whose pods may wait for a volume that it has freed.
func (w *World) reconcileAfter(o *owner) {
	w.reconcile(o)
	if o.template(0, 0).ClaimsOf == nil || o.set != nil {
		return
	}
	for _, other := range w.owners {
		if other != o && other.set == nil && other.template(0, 0).ClaimsOf != nil {
			w.reconcile(other)
		}
	}
}

// reconcile does what a controller does at once, and about which there is no choice.
func (w *World) reconcile(o *owner) {
	s := &w.states[o.index]
	if !s.isDeployed {
		return
	}
	attachVolumes(w, o)
	switch {
	case s.surplus > 0:
	case o.set != nil:
		reconcileStatefulSet(w, o)
	case o.Kind == workload.DaemonSet:
		reconcileDaemonSet(w, o)
	default:
		reconcileReplicas(w, o)
	}
	s.ready = w.countReady(o)
	s.fewestReady = min(s.fewestReady, s.ready)
}

// countReady runs after every step, so it does not copy each pod as countPods does.
func (w *World) countReady(o *owner) (n int) {
	pods := w.State.Pods(o.index)
	for i := range pods {
		if pods[i].Phase == model.Ready {
			n++
		}
	}
	return n
}

func (w *World) countPods(o *owner, counts func(model.Pod) bool) (n int) {
	for _, pod := range w.State.Pods(o.index) {
		if counts(pod) {
			n++
		}
	}
	return n
}

func (s *ownerState) countPending() (n int) {
	for _, q := range s.pending {
		n += q.count
	}
	return n
}

// enqueue creates so many Pending pods.
func (s *ownerState) enqueue(template *model.Template, ordinal int32, count int) {
	if count <= 0 {
		return
	}
	request := scheduler.Request{Template: template, Ordinal: ordinal}
	// Only pods without an ordinal come in numbers, and of those there are few kinds.
	if ordinal == 0 {
		if i := slices.IndexFunc(s.pending, func(q pendingGroup) bool { return q.Request == request }); i >= 0 {
			s.pending[i].count += count
			return
		}
	}
	s.pending = append(s.pending, pendingGroup{request, count})
}

func (s *ownerState) dropEmptyQueues() {
	s.pending = slices.DeleteFunc(s.pending, func(q pendingGroup) bool { return q.count == 0 })
}

// deletePod deletes a pod as the API does. It stays, Terminating, if its node is down or pods are slow.
// Otherwise the last pod takes its index.
func (w *World) deletePod(o *owner, index int) {
	pod := &w.State.Pods(o.index)[index]
	pod.Mark = model.Unmarked
	if w.event.podsAreSlow || w.State.Nodes.Is(int(pod.Node), model.Down) {
		w.State.SetPhase(o.index, index, model.Terminating)
	} else {
		w.State.Unbind(o.index, index)
	}
}

// deleteWhere deletes an owner's pods that are chosen and not yet Terminating.
func (w *World) deleteWhere(o *owner, isChosen func(model.Pod) bool) {
	for i, pod := range slices.Backward(w.State.Pods(o.index)) {
		if pod.Phase != model.Terminating && isChosen(pod) {
			w.deletePod(o, i)
		}
	}
}

// replace does what an owner does about a pod that something else has deleted.
func (w *World) replace(o *owner, lost model.Pod) {
	s := &w.states[o.index]
	switch o.Kind {
	case workload.Pod:
		s.replicas = 0
	case workload.Deployment, workload.Custom:
		template := lost.Template // each ReplicaSet replaces its own, an outgoing one too
		if template.Revision == 0 {
			template = o.template(0, 0) // without what was done to that one pod
		}
		s.enqueue(template, 0, 1)
	}
}
