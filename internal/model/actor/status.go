package actor

import (
	appsv1 "k8s.io/api/apps/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/scheduler"
)

// A Status counts one workload's pods. Each pod is in one of the counts from Ready to Terminating.
type Status struct {
	Replicas int

	Ready, Starting, Unready, Pending, Unattached, Unreachable, Terminating int
	// Waiting ones are not yet created, because the controller waits for another pod.
	Waiting int

	// Outdated, Unevicted and Returned are among the ready ones: of an earlier revision, held on a
	// drained node by a budget, and placed on such a node anew.
	Outdated, Unevicted, Returned int
	// IsRollingOut says that some pod is still to be updated.
	IsRollingOut bool
	// FewestReady is the least that Ready was since the last event began.
	FewestReady int
}

// IsComplete reports whether all the replicas run.
func (s Status) IsComplete() bool { return s.Pending+s.Unattached+s.Unreachable+s.Waiting == 0 }

// Status counts the pods of the workload at an index of the configuration.
func (w *World) Status(index int) Status {
	o, s := w.owners[index], &w.states[index]
	status := Status{Replicas: s.replicas, Pending: s.countPending(), FewestReady: s.fewestReady}
	for _, pod := range w.State.Pods(index) {
		switch pod.Phase {
		case model.Ready:
			status.Ready++
		case model.Starting:
			status.Starting++
		case model.Unready:
			status.Unready++
		case model.Unattached:
			status.Unattached++
		case model.Unreachable:
			status.Unreachable++
		case model.Terminating:
			status.Terminating++
			continue
		}
		isOutdated := pod.Template.Revision != s.revision
		status.IsRollingOut = status.IsRollingOut || isOutdated && o.updates(pod.Ordinal)
		switch {
		case pod.Mark&model.ToEvict != 0:
			status.Unevicted++
		case w.State.Nodes.Is(int(pod.Node), model.Drained) && o.Kind != workload.DaemonSet:
			status.Returned++
		}
		if isOutdated && pod.Phase == model.Ready {
			status.Outdated++
		}
	}
	if o.Kind == workload.DaemonSet {
		status.Unreachable = 0 // they are of no use without their node
	} else {
		created := status.Ready + status.Starting + status.Unready + status.Pending + status.Unattached +
			status.Unreachable
		status.Waiting = max(s.replicas-created, 0)
	}
	return status
}

// Ready is a quick way to the ready pods and the replicas of [World.Status].
func (w *World) Ready(index int) (ready, replicas int) {
	return w.states[index].ready, w.states[index].replicas
}

// updates reports whether a rollout is meant to replace the pod with an ordinal.
func (o *owner) updates(ordinal int32) bool {
	if o.set == nil {
		return true
	}
	return o.set.Spec.UpdateStrategy.Type != appsv1.OnDeleteStatefulSetStrategyType && int(ordinal) >= o.partition()
}

// Template returns the template of the newest pods of the workload at an index.
func (w *World) Template(index int) *model.Template {
	return w.owners[index].template(w.states[index].revision, 0)
}

// NextTemplate returns the template of the pods that a rollout would make.
func (w *World) NextTemplate(index int) *model.Template {
	return w.owners[index].template(w.states[index].revision+1, 0)
}

// HasPerPodLabels reports whether the selectors of the workload at an index tell its pods apart.
func (w *World) HasPerPodLabels(index int) bool { return w.owners[index].hasPerPodLabels }

// UpdatesAll reports whether a rollout replaces every pod of the workload at an index.
func (w *World) UpdatesAll(index int) bool { return w.owners[index].updates(0) }

// Constraints returns the constraints in force for the workload at an index: its own, or else the scheduler's defaults.
func (w *World) Constraints(index int) []scheduler.Constraint {
	return w.scheduler.Constraints(w.Template(index))
}

// Ranking compares the scores of some nodes for the pods of the workload at an index, in a world without other
// workloads. It is nil if counts of pods do not tell enough.
func (w *World) Ranking(index int, nodes []int) *scheduler.Ranking {
	empty := model.NewState(w.State.Nodes, 0)
	for node := range w.Occupied {
		empty.Usage(node).Add(&w.Occupied[node], 1)
	}
	return w.scheduler.NewRanking(empty, w.Template(index), nodes, w.owners[index].Peak())
}

// Spreads measures the skew of each constraint of the workload at an index. A DaemonSet has none.
func (w *World) Spreads(index int) []scheduler.Spread {
	if w.owners[index].Kind == workload.DaemonSet {
		return nil
	}
	return w.scheduler.Spreads(w.State, w.Template(index), index)
}

// ReadyOn counts the ready pods of the workload at an index, by the domains of a key. It leaves out the empty ones.
func (w *World) ReadyOn(index int, key string) map[string]int {
	topology, counts := w.State.Nodes.Topology(key), map[string]int{}
	for _, pod := range w.State.Pods(index) {
		if domain := topology.Domain[pod.Node]; pod.Phase == model.Ready && domain != model.Absent {
			counts[topology.Values[domain]]++
		}
	}
	return counts
}

// Refusals returns the scheduler's message for the Pending pods of the workload at an index, and the refusals in it.
func (w *World) Refusals(index int) (string, []scheduler.Refusal) {
	var requests []scheduler.Request
	for _, q := range w.states[index].pending {
		if w.owners[index].Kind != workload.DaemonSet {
			requests = nil
		}
		requests = append(requests, q.Request)
	}
	if len(requests) == 0 {
		return "", nil
	}
	return w.scheduler.Explain(w.State, requests...)
}
