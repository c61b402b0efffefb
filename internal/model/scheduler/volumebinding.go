// This file follows pkg/scheduler/framework/plugins/volumebinding/binder.go.

package scheduler

import (
	"github.com/topospread/topospread/internal/model"
)

// podClaims is what the plugins on volumes share.
type podClaims struct {
	passive
	state  *model.State
	claims []*model.Claim
}

func (p *podClaims) prepare(state *model.State, pod Request) {
	p.state, p.claims = state, pod.Template.Claims(pod.Ordinal)
}

type volumeBinding struct{ podClaims }

func newVolumeBinding(f *framework) plugin {
	if f.template.ClaimsOf == nil {
		return nil
	}
	return &volumeBinding{}
}

func (p *volumeBinding) filter(index int) Refusal {
	node := p.state.Nodes.At(index)
	for _, claim := range p.claims {
		switch volume := p.state.VolumeOf(claim); {
		case volume != nil && !volume.IsReachedBy(node):
			return VolumeElsewhere
		case volume == nil && claim.IsImmediate:
			return ClaimUnbound
		case volume == nil && !p.state.HasVolumeOn(claim, node):
			return NoVolume
		}
	}
	return None
}
