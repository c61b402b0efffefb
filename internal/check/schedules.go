package check

import (
	"fmt"
	"slices"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/spread/diag"
)

// Schedules holds if every pod gets a node, at every replica count that the autoscaler allows.
const Schedules Name = "schedules"

var schedulesCheck = &Property{
	Name:     Schedules,
	Severity: diag.Error,
	Summary:  "A pod gets no node",
	Doc:      "At some replica count that the autoscaler allows, a pod stays Pending.",

	moment:    atRest,
	appliesTo: func(*scenario, *inventory.Deployed) bool { return true },
	holds:     func(s actor.Status) bool { return s.Pending+s.Unattached == 0 },
	prove:     (*prover).schedules,
	rate:      rateByHistory,

	passDependsOn: []actor.Aspect{actor.Replacements},

	reason: func(f *Failure) string {
		s := f.Status
		return withCause(fmt.Sprintf("%d of %d pods run", s.Ready, max(s.Replicas, s.Ready+s.Pending)), f.Cause)
	},
	trouble: stallTrouble,
}

// schedules proves that no pod stays Pending: the nodes take more pods than the member ever has at rest.
//
// For example, a required anti-affinity on 4 nodes takes 4 pods. That proves it for 4 replicas, and not for an
// autoscaler that goes up to 5.
func (p *prover) schedules(member int) bool {
	if p.members[member].Kind == workload.DaemonSet {
		return p.daemonsSchedule(member)
	}
	when := outsideRollout
	if p.startsRolling(member) {
		when = inRollout
	}
	return p.fits(member, func(c *capacity) bool { return c.fits(when, c.healthy) })
}

// daemonsSchedule proves it for a DaemonSet. No event moves its pods, and a rule on single nodes, such as a host port,
// never refuses the one pod that each node gets.
func (p *prover) daemonsSchedule(member int) bool {
	isRunning := len(p.members[member].Running) > 0 && p.start.Status(member).Pending == 0
	return p.fits(member, func(c *capacity) bool {
		isFree := !p.isCrowded && !c.isPinned && len(p.members[member].Spec.TopologySpreadConstraints) == 0 &&
			!slices.ContainsFunc(c.hardRules, func(r hardRule) bool { return !r.isPerNode || len(r.others) > 0 })
		return isFree || isRunning && len(p.placementRules[member]) == 1
	})
}
