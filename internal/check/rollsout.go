package check

import (
	"fmt"

	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/spread/diag"
)

// RollsOut holds if a rollout finishes.
const RollsOut Name = "rolls-out"

var rollsOutCheck = &Property{
	Name:     RollsOut,
	Severity: diag.Error,
	Summary:  "A rollout can stall",
	Doc:      "A new pod gets no node, and no old pod may go before it does.",

	moment:        inTheEnd,
	event:         actor.Rollout,
	appliesTo:     hasRollouts,
	holds:         hasRolledOut,
	prove:         (*prover).rollsOut,
	rate:          rateByHistory,
	dependsOn:     []actor.Aspect{actor.Rollouts, actor.Surge},
	passDependsOn: []actor.Aspect{actor.Handover},

	reason: func(f *Failure) string {
		updated := f.Status.Ready - f.Status.Outdated
		what := fmt.Sprintf("the rollout stalls with %d of %d pods updated", updated, f.Status.Replicas)
		return withCause(what, f.Cause)
	},
	trouble: stallTrouble,
}

func hasRolledOut(s actor.Status) bool {
	return !s.IsRollingOut && s.Pending+s.Unattached+s.Waiting == 0
}

// rollsOut proves that a rollout finishes: the nodes take the old pods and the surge together.
//
// For example, 3 replicas with maxSurge 1 and a required anti-affinity need 4 nodes. On 3 nodes the proof fails.
func (p *prover) rollsOut(member int) bool {
	return p.schedules(member) && p.fits(member, func(c *capacity) bool { return c.fits(inRollout, c.healthy) })
}
