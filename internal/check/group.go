package check

import (
	"slices"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
)

// GroupAnnotation makes the workloads of a namespace that have the same value in it count together.
const GroupAnnotation = "topospread/group"

// survivingTogether returns for each workload those whose ready pods count together with its own, itself included.
// Nothing but a Service or the user can show that the pods of one workload stand in for those of another.
func (c *Checker) survivingTogether(members []*inventory.Deployed) [][]int {
	indexes := make(map[*inventory.Deployed]int, len(members))
	together := make([][]int, len(members))
	for i, w := range members {
		indexes[w], together[i] = i, []int{i}
	}
	for _, workloads := range Partition(members, append(tiesByAnnotation(members), c.tiesByService(members)...)) {
		group := make([]int, len(workloads))
		for i, w := range workloads {
			group[i], together[indexes[w]] = indexes[w], group
		}
	}
	return together
}

func tiesByAnnotation(workloads []*inventory.Deployed) (ties []actor.Tie) {
	type scope struct{ namespace, name string }
	firsts := map[scope]int{}
	for i, w := range workloads {
		group := scope{w.Namespace(), w.Meta.GetAnnotations()[GroupAnnotation]}
		if group.name == "" || !actor.Scales(w.Kind) {
			continue
		}
		if first, isKnown := firsts[group]; isKnown {
			ties = append(ties, actor.Tie{One: i, Other: first})
		} else {
			firsts[group] = i
		}
	}
	return ties
}

// tiesByService ties the Deployments that share the selector of a constraint, and are behind the same Services.
// If one more Service selects only one of them, the other cannot serve its clients.
func (c *Checker) tiesByService(workloads []*inventory.Deployed) (ties []actor.Tie) {
	type scope struct{ namespace, selector string }
	sharers := map[scope][]int{}
	for i, w := range workloads {
		if w.Kind != workload.Deployment {
			continue
		}
		for _, selector := range selectorsOf(w) {
			key := scope{w.Namespace(), selector}
			isAlike := func(other int) bool { return other != i && c.haveSameServices(w, workloads[other]) }
			if found := slices.IndexFunc(sharers[key], isAlike); found >= 0 {
				ties = append(ties, actor.Tie{One: i, Other: sharers[key][found]})
			} else {
				sharers[key] = append(sharers[key], i)
			}
		}
	}
	return ties
}

// haveSameServices reports whether a Service selects both workloads, and none selects only one.
func (c *Checker) haveSameServices(one, other *inventory.Deployed) (shareOne bool) {
	services := c.Inventory.Services[one.Namespace()]
	for i := range services {
		selectsOne := one.SelectedBy(&services[i])
		if selectsOne != other.SelectedBy(&services[i]) {
			return false
		}
		shareOne = shareOne || selectsOne
	}
	return shareOne
}

func selectorsOf(w *inventory.Deployed) (selectors []string) {
	for _, c := range w.Constraints() {
		requirements := workload.Requirements(c.LabelSelector)
		if len(requirements) > 0 && workload.Meets(w.Labels, requirements...) {
			selectors = append(selectors, workload.Describe(requirements...))
		}
	}
	return selectors
}

// groupOf returns the IDs of the workloads that count together with a member, or nil if it is judged alone.
func (s *scenario) groupOf(member int) (ids []workload.ID) {
	if len(s.survivesWith[member]) < 2 {
		return nil
	}
	for _, other := range s.survivesWith[member] {
		ids = append(ids, s.members[other].ID())
	}
	return ids
}
