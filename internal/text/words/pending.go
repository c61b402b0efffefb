package words

import (
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/model/scheduler"
	"github.com/topospread/topospread/internal/text/phrase"
)

// ForPending says what would free a pod that met the given refusals.
func ForPending(refusals []scheduler.Refusal, spreads []scheduler.Spread) (advice []string) {
	met := func(wanted ...scheduler.Refusal) bool {
		return slices.ContainsFunc(wanted, func(r scheduler.Refusal) bool { return slices.Contains(refusals, r) })
	}
	if met(scheduler.VolumeElsewhere, scheduler.VolumeInOtherZone) {
		return []string{adviseOnVolume(met(scheduler.Skewed), met(scheduler.Full))}
	}
	var keys []string
	for _, s := range spreads {
		if !s.IsHard() {
			continue
		}
		keys = append(keys, s.TopologyKey)
		if met(scheduler.Skewed) && s.Skew >= int(s.MaxSkew) {
			advice = append(advice, adviseOn(s))
		}
	}
	for _, entry := range []struct {
		applies bool
		text    string
	}{
		{met(scheduler.MissingLabel), "label every node with " + phrase.And(keys) + ", or correct the key"},
		{
			met(scheduler.AntiAffinityUnmet, scheduler.ExistingAntiAffinity),
			"add a node, make the anti-affinity preferred, or roll with maxSurge: 0 and maxUnavailable: 1",
		},
		{met(scheduler.AffinityUnmet), "make room beside the pods that the affinity names, or make it preferred"},
		{met(scheduler.PortTaken), "add a node, drop the host port, or roll with maxSurge: 0 and maxUnavailable: 1"},
		{met(scheduler.ClaimInUse), "give each pod a claim of its own, or roll with the strategy Recreate"},
		{
			met(scheduler.ClaimUnbound, scheduler.NoVolume),
			"add a PersistentVolume for the claim, or use a class that can provision one where the pod may run",
		},
	} {
		if entry.applies {
			advice = append(advice, entry.text)
		}
	}
	switch {
	case len(advice) > 0:
		return advice
	case met(scheduler.Full):
		return []string{"add nodes, or lower the pods' requests"}
	}
	return []string{"add or uncordon a node that the pods' selector, affinity and tolerations allow"}
}

// adviseOnVolume knows that the filters after the volume's were reached only on the nodes that the volume allows.
func adviseOnVolume(isSkewed, isFull bool) string {
	const held = "the pod's volume holds it to some nodes"
	switch {
	case isSkewed:
		return held + ", where a hard constraint refuses it: " +
			"use ScheduleAnyway or a higher maxSkew, or give the pod a new claim"
	case isFull:
		return held + ", which cannot take it: add a node that reaches the volume"
	}
	return held + ", which cannot take it: " +
		"bring one back or add one, or give the pod a new claim from a WaitForFirstConsumer class"
}

func adviseOn(s scheduler.Spread) string {
	switch {
	case len(s.Domains) < int(ptr.Deref(s.MinDomains, 1)):
		return fmt.Sprintf("there are fewer values of %s than minDomains: "+
			"add a node with a new one, or lower minDomains to %d", s.TopologyKey, len(s.Domains))
	case s.Closed != "":
		return fmt.Sprintf("%s takes no pods but still counts: set nodeTaintsPolicy: Honor on %s",
			s.Closed, s.TopologyKey)
	}
	emptiest := s.Domains[slices.Index(s.Pods, slices.Min(s.Pods))]
	return fmt.Sprintf("make room in %s, the emptiest domain, or relax %s with a higher maxSkew or ScheduleAnyway",
		emptiest, s.TopologyKey)
}
