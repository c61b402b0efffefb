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

	reason: func(f *Failure) string {
		s := f.Status
		return withCause(fmt.Sprintf("%d of %d pods run", s.Ready, max(s.Replicas, s.Ready+s.Pending)), f.Cause)
	},
	trouble: stallTrouble,
}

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

// daemonsSchedule knows that no event moves such a pod, and that its only rival for a host port is on another node.
func (p *prover) daemonsSchedule(member int) bool {
	isRunning := len(p.members[member].Running) > 0 && p.start.Status(member).Pending == 0
	return p.fits(member, func(c *capacity) bool {
		isFree := !p.isCrowded && !c.isPinned && len(p.members[member].Spec.TopologySpreadConstraints) == 0 &&
			!slices.ContainsFunc(c.hardRules, func(r hardRule) bool { return !r.isPerNode || len(r.others) > 0 })
		return isFree || isRunning && len(p.placementRules[member]) == 1
	})
}
