package check

import (
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/spread/diag"
)

// SurvivesZone holds if enough ready pods are left at the moment that any one zone fails.
const SurvivesZone Name = "survives-zone"

var survivesZoneCheck = &Property{
	Name:     SurvivesZone,
	Severity: diag.Error,
	Summary:  "One zone can take the workload down",
	Doc:      lossDoc,

	moment:    atRest,
	event:     actor.Outage,
	appliesTo: func(s *scenario, w *inventory.Deployed) bool { return hasReplicas(s, w) && s.hasZones() },
	survivors: func(s *scenario, w *actor.World, member int) int { return s.survivorsOfLoss(w, member, s.zoneKey) },
	lostKey:   func(s *scenario) string { return s.zoneKey },
	prove: func(p *prover, member int) bool {
		return p.survives(member, func(m int) floor { return p.afterLoss(m, p.zoneKey) })
	},
	rate: func(v violation) rating {
		r := rateSurvival(v)
		if r.Mitigation == Unmitigated && v.startsInOneZone(v.member) && v.isOfferedSeveralZones(v.member) {
			return zoneWithoutNode
		}
		return r
	},

	addDetails: func(f *Failure, s *scenario, w *actor.World, member int) {
		f.Ready = s.withEmptyZones(s.readyOn(w, member, s.zoneKey))
	},
	reason:  lossReason,
	trouble: lossTrouble,
}
