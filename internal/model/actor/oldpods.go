package actor

import (
	"slices"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/scheduler"
)

// FiltersIgnoreOldPods reports whether no filter, other than that for room, looks at the pods that a rollout replaces.
// Then, given room enough and without scores, it matters how many of those are left but not where they are.
func (w *World) FiltersIgnoreOldPods() bool {
	o := w.owners[0]
	if len(w.owners) > 1 || o.Kind != workload.Deployment || len(o.Running) > 0 {
		return false
	}
	outgoing, incoming := o.template(0, 0), o.template(1, 0)
	isRequired := func(term model.Term) bool { return term.Weight == 0 }
	if len(incoming.Ports) > 0 || incoming.ClaimsOf != nil || slices.ContainsFunc(incoming.Terms, isRequired) {
		return false
	}
	return !slices.ContainsFunc(w.scheduler.Constraints(incoming), func(c scheduler.Constraint) bool {
		return c.IsHard() && c.Counts(incoming, outgoing)
	})
}

// oldPodsInKey tells old pods by their node while one of them is Pending, since the filters count the others for it.
func oldPodsInKey(w *World) OldPods {
	isOld := func(q pendingGroup) bool { return q.Template.Revision != w.states[0].revision }
	if w.Mode.OldPods == ByNode || slices.ContainsFunc(w.states[0].pending, isOld) {
		return ByNode
	}
	return ByCount
}
