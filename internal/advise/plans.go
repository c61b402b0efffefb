package advise

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/kube/workload"
)

func (d *draft) isHard(i int) bool {
	return d.entries[i].isPresent && d.entries[i].WhenUnsatisfiable == corev1.DoNotSchedule
}

// unblock keeps a hard entry from holding up rollouts and replacements.
func (d *draft) unblock(i int) []edit {
	honoring := completing
	if d.workload.HasClaims() {
		honoring = tyingToCluster // a volume stays where its pod went while other nodes were tainted
	}
	edits := slices.Concat(d.addRevisionKey(i), d.setTaintsPolicy(i, honoring, *usualZone.NodeTaintsPolicy))
	// With minDomains: 2, the pods wait for a second zone where nodes come one by one. They are still replaced while
	// one of three zones is down.
	wantsTwo := !d.isHeldToAnyCluster() && i == d.zone && d.Domains() >= 3 &&
		d.Version >= validation.HasMinDomains
	switch {
	case wantsTwo && ptr.Deref(d.entries[i].MinDomains, 1) == 1:
		return append(edits, d.setMinDomains(i, free, *usualZone.MinDomains)...)
	case wantsTwo:
		return append(edits, d.setMinDomains(i, weakening, *usualZone.MinDomains)...)
	}
	return append(edits, d.setMinDomains(i, weakening, 1)...)
}

// harden makes an entry hard, with the least skew, and adds it if it is absent.
func (d *draft) harden(i int) []edit {
	if d.isHard(i) {
		return slices.Concat(d.setMaxSkew(i, adding, 1), d.unblock(i))
	}
	cost := adding
	if i != d.zone {
		cost = tyingToCluster
	}
	return slices.Concat(d.setAction(i, cost, corev1.DoNotSchedule), d.setMaxSkew(i, adding, 1), d.unblock(i))
}

// hardenNode makes the constraint on nodes hard. It does nothing on a cluster without zones, where that is the zone's
// entry.
func (d *draft) hardenNode() []edit {
	if d.node == d.zone {
		return nil
	}
	return d.harden(d.node)
}

// keepDefaults adds a soft constraint on nodes to a workload's first list. The scheduler gives that to pods without
// constraints, and any list turns it off.
func (d *draft) keepDefaults() []edit {
	if len(d.workload.Constraints()) > 0 || d.node == d.zone || !d.workload.ControllerSelects() {
		return nil
	}
	edits := append(d.setAction(d.node, free, usualNode.WhenUnsatisfiable), d.addRevisionKey(d.node)...)
	for i := range edits {
		edits[i].keepsDefault = true
	}
	return edits
}

// soften makes an entry soft, and adds it if it is absent.
func (d *draft) soften(i int) []edit {
	switch {
	case !d.entries[i].isPresent:
		return append(d.setAction(i, adding, corev1.ScheduleAnyway), d.addRevisionKey(i)...)
	case d.isHard(i):
		return append(d.setAction(i, weakening, corev1.ScheduleAnyway), d.addRevisionKey(i)...)
	}
	return d.addRevisionKey(i)
}

// forOtherEntries returns the edits for each entry that is present, except those at some indexes.
func (d *draft) forOtherEntries(edits func(int) []edit, except ...int) (all []edit) {
	for i, e := range d.entries {
		if e.isPresent && !slices.Contains(except, i) {
			all = append(all, edits(i)...)
		}
	}
	return all
}

// plans returns the sets of edits that are worth trying, the usual answer first. Each has all the edits that may help,
// since the best one is trimmed afterwards.
func (d *draft) plans() [][]edit {
	if d.workload.Kind == workload.DaemonSet { // each of its pods is tied to its node
		return [][]edit{d.forOtherEntries(d.remove)}
	}
	unblock := func(i int) []edit {
		if !d.isHard(i) {
			return nil
		}
		return d.unblock(i)
	}
	narrow := func(i int) []edit {
		if d.workload.SelectsOnlyOwn(d.entries[i].LabelSelector, d.entries[i].MatchLabelKeys) {
			return nil
		}
		return d.selectOwn(i, weakening)
	}
	repairs := d.forOtherEntries(d.repair)
	zone, node := d.zone, d.node
	zonal := slices.Concat(repairs, d.harden(zone), d.forOtherEntries(unblock, zone), d.keepDefaults())
	addsHonor := func(e edit) bool {
		var changed entry
		e.apply(&changed)
		return e.entry == zone && changed.NodeTaintsPolicy != nil
	}
	plans := [][]edit{
		zonal,
		slices.Concat(zonal, d.forOtherEntries(narrow)),
		slices.Concat(repairs, d.harden(zone), d.forOtherEntries(d.soften, zone), d.keepDefaults()),
		slices.Concat(repairs, d.harden(zone), d.hardenNode(), d.forOtherEntries(unblock, zone, node)),
		slices.Concat(slices.DeleteFunc(slices.Clone(zonal), addsHonor),
			d.setTaintsPolicy(zone, weakening, corev1.NodeInclusionPolicyIgnore)),
		slices.Concat(repairs, d.soften(zone), d.forOtherEntries(d.soften, zone), d.keepDefaults()),
		slices.Concat(repairs, d.soften(zone), d.hardenNode(), d.forOtherEntries(unblock, zone, node)),
		slices.Concat(repairs, d.forOtherEntries(unblock)),
	}
	for i, e := range d.entries {
		if e.isPresent {
			plans = append(plans, d.dropKeys(i, weakening, d.workload.RevisionKey()), d.remove(i))
		}
		if d.isHard(i) {
			plans = append(plans,
				slices.Concat(repairs, unblock(i), d.setMaxSkew(i, weakening, e.MaxSkew+1)),
				slices.Concat(repairs, unblock(i), d.setMinDomains(i, tyingToCluster, 2)),
				slices.Concat(repairs, unblock(i), d.setMinDomains(i, weakening, 1)),
				slices.Concat(repairs, d.soften(i)),
			)
		}
	}
	return plans
}

// jointPlans returns the plans that are worth trying on all the members at once. Every draft has the same number of
// them.
func (d *draft) jointPlans() [][]edit {
	usual := d.plans()[0]
	allNodes := d.forOtherEntries(d.countAllNodes)
	return [][]edit{usual, allNodes, slices.Concat(allNodes, d.forOtherEntries(d.soften))}
}
