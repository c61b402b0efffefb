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

	moment:    inTheEnd,
	event:     actor.Rollout,
	appliesTo: hasRollouts,
	holds:     hasRolledOut,
	prove:     (*prover).rollsOut,
	rate:      rateByHistory,
	dependsOn: []actor.Aspect{actor.Rollouts, actor.Surge},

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

func (p *prover) rollsOut(member int) bool {
	return p.schedules(member) && p.fits(member, func(c *capacity) bool { return c.fits(inRollout, c.healthy) })
}
