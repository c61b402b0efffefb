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

type volumeBinding struct {
	podClaims
	// reached has the answers for the volumes with a node affinity, which is slow to match.
	reached map[volumeOnNode]bool
}

type volumeOnNode struct {
	volume *model.Volume
	node   int
}

func newVolumeBinding(f *framework) plugin {
	if f.template.ClaimsOf == nil {
		return nil
	}
	return &volumeBinding{reached: map[volumeOnNode]bool{}}
}

func (p *volumeBinding) filter(index int) Refusal {
	node := p.state.Nodes.At(index)
	for _, claim := range p.claims {
		switch volume := p.state.VolumeOf(claim); {
		case volume != nil && !p.reaches(index, volume):
			return VolumeElsewhere
		case volume == nil && claim.IsImmediate:
			return ClaimUnbound
		case volume == nil && !p.state.HasVolumeOn(claim, node):
			return NoVolume
		}
	}
	return None
}

func (p *volumeBinding) reaches(node int, volume *model.Volume) bool {
	if volume.Required == nil {
		return volume.IsReachedBy(p.state.Nodes.At(node))
	}
	key := volumeOnNode{volume, node}
	isReached, isKnown := p.reached[key]
	if !isKnown {
		isReached = volume.IsReachedBy(p.state.Nodes.At(node))
		p.reached[key] = isReached
	}
	return isReached
}
