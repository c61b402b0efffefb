package advise

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/kube/nodelabel"
	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/text/phrase"
)

// An entry is one constraint of a draft. It is not present if the workload does not have it yet.
type entry struct {
	corev1.TopologySpreadConstraint
	isPresent bool
}

// An edit is one change to one entry.
type edit struct {
	draft *draft
	entry int
	// cost says how far the edit takes the list from what was written. Weakening costs more than adding.
	cost  int
	says  string
	apply func(*entry)
	// setsAction says that the edit adds the entry, or changes its whenUnsatisfiable.
	setsAction bool
	// keepsDefault says that the edit only makes up for the scheduler's default constraints, which any list turns off.
	keepsDefault bool
}

// The costs of edits. One that is free is kept unless leaving it out gives better verdicts: it repairs a
// constraint, or completes one that is new or newly hard so that it stays right with more replicas or nodes.
const (
	free       = 0
	completing = 1
	adding     = 2
	// tyingToCluster is for a constraint that stays right only while the cluster keeps its shape.
	tyingToCluster = 4
	weakening      = 5
	removing       = 10
)

// A draft is a workload's list of constraints, ready for edits. It always has an entry for the zone and one for the
// node, at the indexes zone and node.
type draft struct {
	*optimizer
	workload *inventory.Deployed
	// member is the workload's index in its group.
	member     int
	entries    []entry
	zone, node int
}

func (opt *optimizer) newDraft(g group, member int) *draft {
	d := &draft{optimizer: opt, workload: g[member], member: member}
	for _, c := range d.workload.Constraints() {
		d.entries = append(d.entries, entry{c, true})
	}
	if opt.LacksZones() { // the node is then the widest domain
		d.zone = d.entryFor(corev1.LabelHostname)
	} else {
		d.zone = d.entryFor(opt.DomainKey)
	}
	d.node = d.entryFor(corev1.LabelHostname)
	return d
}

// entryFor returns the index of the entry that has a topology key, or will have it once the key is corrected. It
// prefers a hard constraint, and adds an entry that is not present if there is none.
func (d *draft) entryFor(key string) int {
	found := -1
	for i, e := range d.entries {
		if d.intendedKey(e.TopologyKey) == key && (found < 0 || e.WhenUnsatisfiable == corev1.DoNotSchedule) {
			found = i
		}
	}
	if found >= 0 {
		return found
	}
	d.entries = append(d.entries, entry{TopologySpreadConstraint: corev1.TopologySpreadConstraint{
		MaxSkew: usualZone.MaxSkew, TopologyKey: key, WhenUnsatisfiable: usualZone.WhenUnsatisfiable,
		LabelSelector: d.workload.OwnSelector(),
	}})
	return len(d.entries) - 1
}

// intendedKey returns the standard label in place of an old or misspelt one that no node has.
func (d *draft) intendedKey(key string) string {
	meant := nodelabel.Meant(key)
	switch {
	case d.HasLabel(key):
		return key
	case d.HasNodes():
		return cmp.Or(nodelabel.Successor(key), meant, nodelabel.Named(key), key)
	case phrase.IsSlip(key, meant):
		return meant
	}
	return cmp.Or(nodelabel.Successor(key), key)
}

// list returns the constraints after some edits. It passes over the edits to other drafts.
func (d *draft) list(edits []edit) (list []corev1.TopologySpreadConstraint) {
	entries := slices.Clone(d.entries)
	for _, e := range edits {
		if e.draft == d {
			e.apply(&entries[e.entry])
		}
	}
	for _, e := range entries {
		if e.isPresent {
			list = append(list, e.TopologySpreadConstraint)
		}
	}
	return list
}

// editIf returns a list of one edit if that applies, and else an empty list. KEY in says stands for the entry's
// topology key.
func (d *draft) editIf(applies bool, index, cost int, says string, apply func(*entry)) []edit {
	if !applies {
		return nil
	}
	says = strings.ReplaceAll(says, "KEY", d.intendedKey(d.entries[index].TopologyKey))
	return []edit{{draft: d, entry: index, cost: cost, says: says, apply: apply}}
}

// setAction sets whenUnsatisfiable, and adds the entry if it is not present.
func (d *draft) setAction(i, cost int, action corev1.UnsatisfiableConstraintAction) []edit {
	says := "add a " + string(action) + " constraint on KEY"
	if d.entries[i].isPresent {
		says = "set " + string(action) + " on KEY"
	}
	edits := d.editIf(true, i, cost, says, func(e *entry) {
		e.isPresent = true
		e.WhenUnsatisfiable = action
		if action == corev1.ScheduleAnyway {
			e.MinDomains = nil
		}
	})
	edits[0].setsAction = true
	return edits
}

// repair makes an entry count the workload's own pods, on a key that nodes have.
func (d *draft) repair(i int) []edit {
	e, w := d.entries[i], d.workload
	key := d.intendedKey(e.TopologyKey)
	edits := slices.Concat(
		d.editIf(key != e.TopologyKey, i, free, "write KEY for "+e.TopologyKey, func(e *entry) { e.TopologyKey = key }),
		d.dropKeys(i, adding, append(slices.Clip(w.Kind.PerPodLabels), appsv1.ControllerRevisionHashLabelKey)...),
		d.editIf(!model.HonorsAffinity(&e.TopologySpreadConstraint), i, adding, "remove nodeAffinityPolicy on KEY",
			func(e *entry) { e.NodeAffinityPolicy = nil }),
	)
	if e := d.entries[i]; d.missesOwnPods(i) || workload.OnlyExcludes(e.LabelSelector) && len(e.MatchLabelKeys) == 0 {
		edits = append(edits, d.selectOwn(i, free)...)
	}
	return edits
}

// missesOwnPods reports whether an entry does not count the workload's own pods.
func (d *draft) missesOwnPods(i int) bool {
	e, w := d.entries[i], d.workload
	counted := workload.Merged(e.LabelSelector, e.MatchLabelKeys, w.Labels)
	if len(counted) == 0 {
		return !slices.ContainsFunc(e.MatchLabelKeys, w.PodsHave)
	}
	return slices.ContainsFunc(counted, func(r metav1.LabelSelectorRequirement) bool {
		return !w.ControllerAdds(r.Key) && !workload.Meets(w.Labels, r)
	})
}

func hasRequiredAntiAffinity(spec *corev1.PodSpec) bool {
	anti := ptr.Deref(spec.Affinity, corev1.Affinity{}).PodAntiAffinity
	return anti != nil && len(anti.RequiredDuringSchedulingIgnoredDuringExecution) > 0
}

func (d *draft) selectOwn(i, cost int) []edit {
	return d.editIf(true, i, cost, "select the workload's own pods on KEY", func(e *entry) {
		e.LabelSelector = d.workload.SelectorFor(e.MatchLabelKeys)
	})
}

func (d *draft) dropKeys(i, cost int, keys ...string) []edit {
	isDropped := func(key string) bool { return slices.Contains(keys, key) }
	isKept := func(key string) bool { return !isDropped(key) }
	dropped := slices.DeleteFunc(slices.Clone(d.entries[i].MatchLabelKeys), isKept)
	return d.editIf(len(dropped) > 0, i, cost, "remove "+strings.Join(dropped, " and ")+" from matchLabelKeys on KEY",
		func(e *entry) { e.MatchLabelKeys = slices.DeleteFunc(slices.Clone(e.MatchLabelKeys), isDropped) })
}

// addRevisionKey adds pod-template-hash, or its like, to matchLabelKeys. The edit is free where old and new pods run
// side by side. It has a cost where the key could do harm on another cluster: it can part workloads that spread
// together, or stall a rollout beside a required anti-affinity.
func (d *draft) addRevisionKey(i int) []edit {
	w, e := d.workload, d.entries[i]
	key := w.RevisionKey()
	surge, _, _ := w.RollingUpdate(max(w.Replicas, w.Most))
	isShared := !w.SelectsOnlyOwn(e.LabelSelector, e.MatchLabelKeys) && !d.missesOwnPods(i)
	cost := free
	if surge == 0 || isShared || hasRequiredAntiAffinity(w.Spec) {
		cost = completing
	}
	applies := key != "" && !slices.Contains(e.MatchLabelKeys, key) && d.Version >= validation.HasMatchLabelKeys
	return d.editIf(applies, i, cost, "add "+key+" to matchLabelKeys on KEY", func(e *entry) {
		e.MatchLabelKeys = append(slices.Clip(e.MatchLabelKeys), key)
	})
}

func (d *draft) setTaintsPolicy(i, cost int, policy corev1.NodeInclusionPolicy) []edit {
	wantsHonor := policy == corev1.NodeInclusionPolicyHonor
	differs := model.HonorsTaints(&d.entries[i].TopologySpreadConstraint) != wantsHonor
	return d.editIf(differs && d.Version >= validation.HasNodePolicies, i, cost,
		"set nodeTaintsPolicy: "+string(policy)+" on KEY", func(e *entry) { e.NodeTaintsPolicy = &policy })
}

// countAllNodes sets nodeAffinityPolicy: Ignore, for a selector that also matches pods on nodes which these may not
// use.
func (d *draft) countAllNodes(i int) []edit {
	c := &d.entries[i].TopologySpreadConstraint
	applies := d.Version >= validation.HasNodePolicies && model.HonorsAffinity(c) &&
		!d.workload.SelectsOnlyOwn(c.LabelSelector, c.MatchLabelKeys)
	return d.editIf(applies, i, tyingToCluster, "set nodeAffinityPolicy: Ignore on KEY", func(e *entry) {
		e.NodeAffinityPolicy = ptr.To(corev1.NodeInclusionPolicyIgnore)
	})
}

func (d *draft) setMaxSkew(i, cost int, maxSkew int32) []edit {
	return d.editIf(d.entries[i].MaxSkew != maxSkew, i, cost, fmt.Sprintf("set maxSkew: %d on KEY", maxSkew),
		func(e *entry) { e.MaxSkew = maxSkew })
}

// setMinDomains sets the field, or removes it if the value is 1. Most plans have this edit, so a cautious search leaves
// it out where it would object to it, and keeps the rest of the plan.
func (d *draft) setMinDomains(i, cost int, minDomains int32) []edit {
	written := ptr.Deref(d.entries[i].MinDomains, 1)
	isObjectedTo := minDomains < written && !d.KnowsCluster() ||
		minDomains > written && d.Inventory.MayHaveUnseenVolumes(d.workload)
	if d.isCautious && isObjectedTo {
		return nil
	}
	differs := written != minDomains
	if minDomains == 1 {
		return d.editIf(differs, i, cost, "remove minDomains on KEY", func(e *entry) { e.MinDomains = nil })
	}
	return d.editIf(differs, i, cost, fmt.Sprintf("set minDomains: %d on KEY", minDomains),
		func(e *entry) { e.MinDomains = &minDomains })
}

func (d *draft) remove(i int) []edit {
	// A key that the made-up nodes lack may well be on the real ones.
	key := d.intendedKey(d.entries[i].TopologyKey)
	isJudged := d.HasNodes() || key == d.DomainKey || key == corev1.LabelHostname
	return d.editIf(isJudged, i, removing, "remove the constraint on KEY", func(e *entry) { e.isPresent = false })
}
