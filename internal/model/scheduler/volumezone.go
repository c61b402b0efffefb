// This file follows pkg/scheduler/framework/plugins/volumezone/volume_zone.go.

package scheduler

type volumeZone struct{ podClaims }

func newVolumeZone(f *framework) plugin {
	if f.template.ClaimsOf == nil {
		return nil
	}
	return &volumeZone{}
}

func (p *volumeZone) filter(node int) Refusal {
	for _, claim := range p.claims {
		if volume := p.state.VolumeOf(claim); volume != nil && !volume.IsInZoneOf(p.state.Nodes.At(node)) {
			return VolumeInOtherZone
		}
	}
	return None
}
