package actor

import (
	"slices"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/scheduler"
)

// A provisioner gives a volume to a claim with volumeBindingMode Immediate, in any zone that it may. A move's number is
// the index of the Pending pods that have the claim.
type provisioner struct{}

func (provisioner) moves(w *World, o *owner, numbers []int) []int {
	for i, q := range w.states[o.index].pending {
		if w.isActive(o) && claimToProvision(w, q.Request) != nil {
			return append(numbers, i)
		}
	}
	return numbers
}

func (provisioner) reads() []Fact { return []Fact{VolumesFact} }

// claimToProvision returns a claim of the pod that does not wait for it, and can get a volume.
func claimToProvision(w *World, pod scheduler.Request) *model.Claim {
	for _, claim := range pod.Template.Claims(pod.Ordinal) {
		if claim.IsImmediate && w.State.VolumeOf(claim) == nil && len(volumesFor(w, claim)) > 0 {
			return claim
		}
	}
	return nil
}

// volumesFor returns the different volumes that a claim could get, whatever its pod needs.
func volumesFor(w *World, claim *model.Claim) (volumes []*model.Volume) {
	for _, node := range w.State.Nodes.InZoneOrder() {
		volume := w.State.VolumeOn(claim, w.State.Nodes.At(node))
		isSame := func(v *model.Volume) bool { return v.Name == volume.Name && v.Value == volume.Value }
		if volume != nil && !slices.ContainsFunc(volumes, isSame) {
			volumes = append(volumes, volume)
		}
	}
	return volumes
}

func (provisioner) move(w *World, o *owner, queue int, by explore.Chooser) {
	claim := claimToProvision(w, w.states[o.index].pending[queue].Request)
	volumes := volumesFor(w, claim)
	w.State.BindClaim(claim, volumes[explore.Choose(by, explore.Choice{Options: len(volumes)})])
}
