package advise

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/kube/nodelabel"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/text/words"
)

// This file has the harm that no verdict shows, since it comes of what the input lacks.

// objection returns the reason why a change must not be written whatever its verdicts are, or the zero Hold.
func (a *adviser) objection(was, is group) words.Hold {
	for member := range is {
		switch {
		case was[member] == is[member]:
		case a.mayStrandVolumes(was[member], is[member]):
			return words.HeldForUnseenVolumes
		case !a.KnowsCluster() && isWeaker(was[member].Constraints(), is[member].Constraints()):
			return words.HeldForMadeUpCluster
		}
	}
	if a.clusters == AnyCluster && isStricter(was, is) {
		return words.HeldForUnknownCluster
	}
	return words.Hold{}
}

// mayStrandVolumes reports whether a change may keep a pod from the place of a volume that the input does not show.
func (a *adviser) mayStrandVolumes(was, is *inventory.Deployed) bool {
	return refusesOtherPlaces(was.Constraints(), is.Constraints()) && a.Inventory.MayHaveUnseenVolumes(is)
}

func isHard(c corev1.TopologySpreadConstraint) bool {
	return c.WhenUnsatisfiable == corev1.DoNotSchedule
}

// haveSameKey reports whether a constraint has the key of an older one, or its corrected form.
func haveSameKey(older, newer corev1.TopologySpreadConstraint) bool {
	meant := []string{
		older.TopologyKey, nodelabel.Meant(older.TopologyKey), nodelabel.Successor(older.TopologyKey),
	}
	return slices.Contains(meant, newer.TopologyKey)
}

// isAsStrict compares two constraints on the same key.
func isAsStrict(c, other corev1.TopologySpreadConstraint) bool {
	if isHard(c) != isHard(other) {
		return isHard(c)
	}
	return c.MaxSkew <= other.MaxSkew && ptr.Deref(c.MinDomains, 1) >= ptr.Deref(other.MinDomains, 1)
}

// hasNewHard reports whether a hard constraint is not covered by an older one that is as strict, and alike.
func hasNewHard(
	before, after []corev1.TopologySpreadConstraint, areAlike func(older, newer corev1.TopologySpreadConstraint) bool,
) bool {
	return slices.ContainsFunc(after, func(c corev1.TopologySpreadConstraint) bool {
		covers := func(old corev1.TopologySpreadConstraint) bool { return areAlike(old, c) && isAsStrict(old, c) }
		return isHard(c) && !slices.ContainsFunc(before, covers)
	})
}

// isStricter reports whether a change adds a hard constraint, lowers the maxSkew of one, or raises its minDomains. To
// correct the key of a hard constraint is not stricter.
func isStricter(was, is group) bool {
	for member := range is {
		if hasNewHard(was[member].Constraints(), is[member].Constraints(), haveSameKey) {
			return true
		}
	}
	return false
}

// refusesOtherPlaces reports whether the new constraints may refuse a pod the place that the old ones gave it. That is
// also so if a hard constraint counts other pods than before, as when it gets the selector that it lacked.
func refusesOtherPlaces(before, after []corev1.TopologySpreadConstraint) bool {
	return hasNewHard(before, after, func(older, newer corev1.TopologySpreadConstraint) bool {
		return haveSameKey(older, newer) && apiequality.Semantic.DeepEqual(older.LabelSelector, newer.LabelSelector) &&
			slices.Equal(older.MatchLabelKeys, newer.MatchLabelKeys) &&
			model.HonorsAffinity(&older) == model.HonorsAffinity(&newer)
	})
}

// isWeaker reports whether a change removes a constraint, makes it soft, raises its maxSkew or lowers its minDomains.
func isWeaker(before, after []corev1.TopologySpreadConstraint) bool {
	return slices.ContainsFunc(before, func(old corev1.TopologySpreadConstraint) bool {
		keeps := func(c corev1.TopologySpreadConstraint) bool { return haveSameKey(old, c) && isAsStrict(c, old) }
		return !slices.ContainsFunc(after, keeps)
	})
}

// retreatIfHarmful takes the changes back if they could do harm, and keeps them as an alternative. It then searches
// again, with caution.
func (opt *optimizer) retreatIfHarmful() {
	if !opt.isChanged() {
		return
	}
	opt.hold = opt.objection(opt.original, opt.current)
	// However many clusters are tried, there is another on which a stricter constraint leaves pods Pending.
	// To name one of them is worth the work only for a small group.
	opt.harm = Regression{Check: check.Schedules, Cluster: "fewer or fuller nodes"}
	wantsExample := opt.hold == words.HeldForUnknownCluster && !opt.TooLargeToSearch(opt.current)
	if opt.clusters == AnyCluster && (opt.hold == words.Hold{} || wantsExample) {
		harm, isHarmful := opt.firstRegression(opt.original, opt.current, opt.before.beyondConstraints())
		if isHarmful {
			opt.hold, opt.harm = words.HeldForUnknownCluster, harm
		}
	}
	if opt.hold == (words.Hold{}) {
		return
	}
	found := *opt
	opt.bolder, opt.isCautious = &found, true
	opt.reset()
	opt.run()
}

// holdBackForUnreadyPods notes the members that other constraints would help, once their pods are ready.
//
// Until then they get none. Any change to the template replaces the pods, and the model takes the new ones to be ready.
// So any change would seem to cure them.
func (opt *optimizer) holdBackForUnreadyPods() {
	healed := slices.Clone(opt.original)
	for member, w := range healed {
		if w.HasUnreadyPods() {
			healed[member] = w.WithReadyPods()
		}
	}
	if slices.Equal(healed, opt.original) {
		return
	}
	whenReady := opt.newOptimizer(healed)
	whenReady.run()
	for member, w := range opt.original {
		if w.HasUnreadyPods() && whenReady.changes[member] != nil {
			opt.heldBack[member] = words.HeldForUnreadyPods
		}
	}
}
