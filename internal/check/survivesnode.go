package check

import (
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/spread/diag"
)

// SurvivesNode holds if enough ready pods are left at the moment that any one node fails.
const SurvivesNode Name = "survives-node"

var survivesNodeCheck = &Property{
	Name:     SurvivesNode,
	Severity: diag.Error,
	Summary:  "One node can take the workload down",
	Doc:      lossDoc,

	moment:    atRest,
	event:     actor.Outage,
	appliesTo: hasReplicas,
	survivors: func(s *scenario, w *actor.World, member int) int {
		return s.survivorsOfLoss(w, member, model.EachNode)
	},
	lostKey: func(*scenario) string { return model.EachNode },
	prove: func(p *prover, member int) bool {
		return p.survives(member, func(m int) floor { return p.afterLoss(m, model.EachNode) })
	},
	rate: func(v violation) rating {
		r := rateSurvival(v)
		if r.Mitigation == Unmitigated && v.startsInOneZone(v.member) {
			return zoneWithoutNode
		}
		return r
	},

	addDetails: func(f *Failure, s *scenario, w *actor.World, member int) {
		f.Ready = s.readyOn(w, member, model.EachNode)
	},
	reason:  lossReason,
	trouble: lossTrouble,
}
