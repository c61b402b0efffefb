package check

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/spread/diag"
)

// Drains holds if a drain of any one node finishes: the budgets let the pods go, and none lands on that node again.
const Drains Name = "drains"

var drainsCheck = &Property{
	Name:     Drains,
	Severity: diag.Error,
	Summary:  "A drain can stall",
	Doc:      "A budget holds a pod on the node, or an evicted pod lands there again.",

	moment: inTheEnd,
	event:  actor.Drain,
	appliesTo: func(s *scenario, w *inventory.Deployed) bool {
		return hasReplicas(s, w) || w.Kind.Group == "batch"
	},
	holds:         isDrained,
	prove:         (*prover).drains,
	rate:          rateStalledDrain,
	dependsOn:     []actor.Aspect{actor.Switchovers},
	passDependsOn: []actor.Aspect{actor.BudgetScope, actor.Evictions},

	canBeErrorIfRare: true,

	reason: func(f *Failure) string {
		if f.Status.Pending > 0 {
			return withCause("the drain does not finish, since a budget waits for a Pending pod", f.Cause)
		}
		return withCause("the drain does not finish", f.Cause)
	},
	trouble: stallTrouble,
}

func isDrained(s actor.Status) bool { return s.Unevicted+s.Returned == 0 }

func rateStalledDrain(v violation) rating {
	status := v.world.Status(v.member)
	switch {
	case status.Unevicted > 0 && v.world.Cause(v.member).Kind == actor.PodsRefuseDisruption:
		// The search goes on, since a PodDisruptionBudget may block the other drains too.
		return rating{Grade: FailsOrdinarily, Severity: diag.Warning, Mitigation: DoNotDisrupt}
	case status.Unevicted > 0 && status.Pending == 0:
		// A PodDisruptionBudget that allows no eviction although all pods run is an error after any history.
		return ordinaryError
	case status.Replicas == 1 && status.Unevicted == 0:
		return rateTooFewReplicas(v)
	}
	return rateByHistory(v)
}

// isEvictable reports whether an evicted pod always finds another node while its own is cordoned.
func (p *prover) isEvictable(member int) bool {
	fitsWithoutANode := func(c *capacity) bool { return c.fits(outsideRollout, c.withoutNode...) }
	return actor.Scales(p.members[member].Kind) && !p.tolerates(member, corev1.TaintNodeUnschedulable) &&
		p.schedules(member) && p.fits(member, fitsWithoutANode)
}

// drains proves that a drain finishes: the pods do not come back to the node, and at most one PodDisruptionBudget
// selects them, which lets one go at a time.
func (p *prover) drains(member int) bool {
	budgets := p.start.Budgets(member)
	if p.start.HasPartialBudget(member) || p.start.HoldsUpKarpenter(member) {
		return false
	}
	if len(budgets) == 0 { // the drain does not wait for a replacement
		return !p.tolerates(member, corev1.TaintNodeUnschedulable)
	}
	return len(budgets) == 1 && p.letsOneGo(budgets[0], p.isEvictable)
}

// letsOneGo reports whether a PodDisruptionBudget allows an eviction whenever all its pods are ready, and they all
// become ready again after each.
//
// For example, minAvailable: 2 lets one of 3 replicas go. Under an autoscaler from 2 to 5 it lets none go at 2
// replicas, so the proof fails.
func (s *scenario) letsOneGo(b *actor.Budget, isEvictable func(member int) bool) bool {
	least, most := 0, b.Outside
	for _, member := range b.Members {
		own, ownMost := s.members[member].Counts()
		if s.members[member].ReachesZero {
			own = 0
		}
		least, most = least+own, most+ownMost
		if !isEvictable(member) {
			return false
		}
	}
	for replicas := max(least, 1); replicas <= most; replicas++ {
		if b.DesiredHealthy(replicas) >= replicas {
			return false
		}
	}
	return !b.IsShared
}
