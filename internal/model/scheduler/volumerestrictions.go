// This file follows pkg/scheduler/framework/plugins/volumerestrictions/volume_restrictions.go.

package scheduler

import (
	"slices"

	"github.com/topospread/topospread/internal/model"
)

type volumeRestrictions struct {
	passive
	isInUse bool
}

func newVolumeRestrictions(f *framework) plugin {
	if f.template.ClaimsOf == nil {
		return nil
	}
	return &volumeRestrictions{}
}

func (p *volumeRestrictions) prepare(state *model.State, pod Request) {
	p.isInUse = slices.ContainsFunc(pod.Template.Claims(pod.Ordinal), func(claim *model.Claim) bool {
		return claim.IsForOnePod && len(state.Holders(claim, func(model.Phase) bool { return true })) > 0
	})
}

func (p *volumeRestrictions) filter(int) Refusal {
	if p.isInUse {
		return ClaimInUse
	}
	return None
}
