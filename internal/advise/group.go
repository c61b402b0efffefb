package advise

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/fingerprint"
	"github.com/topospread/topospread/internal/model/inventory"
)

// A group is workloads that are tied, or that constraints with their own selectors would tie.
// A change to the constraints of one bears on no workload outside its group.
type group []*inventory.Deployed

// groups puts together the workloads that are tied, or that a new constraint of one of them would count.
func (a *adviser) groups() (groups []group) {
	var byLabel workload.Index[int]
	for i, w := range a.Workloads {
		byLabel.Add(w.Namespace(), w.Labels, i)
	}
	ties := a.Ties(a.Workloads)
	for i, w := range a.Workloads {
		own := workload.Requirements(w.OwnSelector())
		if len(own) == 0 {
			continue
		}
		for other := range byLabel.Candidates(w.Namespace(), own) {
			if workload.Meets(a.Workloads[other].Labels, own...) {
				ties = append(ties, actor.Tie{One: i, Other: other})
			}
		}
	}
	for _, tied := range check.Partition(a.Workloads, ties) {
		groups = append(groups, group(tied))
	}
	return groups
}

// with returns the group with a change made to a copy of one workload.
func (g group) with(member int, change func(*inventory.Deployed)) group {
	changed := slices.Clone(g)
	for i, w := range g {
		// A Rollout with a workloadRef has one template with that Deployment.
		if i != member && (w.Index < 0 || w.Index != g[member].Index) {
			continue
		}
		clone := *w
		clone.Workload = w.Clone()
		// One that was known only from its pods now has an object, which they can differ from.
		clone.Index = max(w.Index, 0)
		change(&clone)
		changed[i] = &clone
	}
	return changed
}

func (g group) withConstraints(member int, list []corev1.TopologySpreadConstraint) group {
	return g.with(member, func(w *inventory.Deployed) { w.Spec.TopologySpreadConstraints = list })
}

// key tells apart groups that differ only in their constraints.
func (g group) key() fingerprint.Key {
	lists := make([][]corev1.TopologySpreadConstraint, len(g))
	for member, w := range g {
		lists[member] = w.Constraints()
	}
	return fingerprint.Of(lists)
}

// isWanted reports whether the group has one of some workloads. An empty list stands for all.
func (g group) isWanted(only []workload.ID) bool {
	isListed := func(w *inventory.Deployed) bool { return slices.Contains(only, w.ID()) }
	return len(only) == 0 || slices.ContainsFunc(g, isListed)
}
