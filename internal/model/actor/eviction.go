package actor

import (
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
)

// mayEvict reports whether the eviction API lets a pod go. It follows pkg/registry/core/pod/storage/eviction.go.
func mayEvict(w *World, o *owner, pod model.Pod) bool {
	budgets := o.budgetsOf(pod)
	switch {
	case len(budgets) == 0, pod.Phase == model.Unattached: // its phase is still Pending
		return true
	case len(budgets) > 1:
		return false
	}
	b := budgets[0]
	healthy, desired := w.Health(b)
	if pod.Phase != model.Ready {
		isAlwaysAllowed := ptr.Deref(b.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow
		return isAlwaysAllowed || healthy >= desired && desired > 0 || healthy > desired
	}
	return healthy > desired
}

func isEvictedNow(w *World, o *owner, pod model.Pod) bool {
	return pod.Mark&model.ToExpire != 0 ||
		pod.Mark&model.ToEvict != 0 && !karpenterSpares(w, o, pod) && mayEvict(w, o, pod)
}

// eviction deletes the pods that a drain asks for and a budget lets go, and those that a NoExecute taint expels, as in
// pkg/controller/tainteviction/taint_eviction.go. A move's number is the index of a pod.
type eviction struct{}

func (eviction) moves(w *World, o *owner, numbers []int) []int {
	pods := w.State.Pods(o.index)
	for i := range pods {
		if pods[i].Mark == model.Unmarked || !w.isActive(o) || !isEvictedNow(w, o, pods[i]) {
			continue
		}
		isAlike := func(index int) bool {
			other := pods[index]
			other.Born = pods[i].Born
			return other == pods[i]
		}
		if !slices.ContainsFunc(numbers, isAlike) {
			numbers = append(numbers, i)
		}
		if w.actsInBulk(o) {
			break
		}
	}
	return numbers
}

func (eviction) reads() []Fact { return []Fact{StatusFact} }

// move deletes one pod. A large owner goes on with all the others that may go.
func (eviction) move(w *World, o *owner, index int, _ explore.Chooser) {
	evictAt := func(i int) {
		pod := w.State.Pods(o.index)[i]
		if pod.Phase == model.Ready {
			w.states[o.index].ready--
		}
		w.deletePod(o, i)
		w.replace(o, pod)
	}
	evictAt(index)
	if !w.actsInBulk(o) {
		return
	}
	for i, pod := range slices.Backward(w.State.Pods(o.index)) {
		if isEvictedNow(w, o, pod) {
			evictAt(i)
		}
	}
}

// drainNodes cordons nodes and asks for the eviction of their pods, until those are gone or the nodes are back. It
// follows kubectl drain --ignore-daemonsets, in staging/src/k8s.io/kubectl/pkg/drain/drain.go.
func drainNodes(w *World, nodes []int, alsoGained model.Status) {
	w.State.Nodes = w.State.Nodes.With(nodes, model.Cordoned|model.Drained|alsoGained, 0)
	for _, o := range w.owners {
		pods := w.State.Pods(o.index)
		for i, pod := range pods {
			if pod.Phase != model.Terminating && o.Kind != workload.DaemonSet && slices.Contains(nodes, int(pod.Node)) {
				pods[i].Mark |= model.ToEvict
			}
		}
	}
}
