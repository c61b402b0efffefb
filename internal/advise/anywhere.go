package advise

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/kube/nodelabel"
)

// harmAnywhere returns the verdicts that a change makes worse on the clusters that a user may have.
// With isFirstEnough it stops at the first cluster that has any.
func (a *adviser) harmAnywhere(was, is group, isFirstEnough bool) (found []Regression) {
	for _, shape := range check.Shapes {
		on := a.On(shape, was)
		for _, r := range regressions(on.Judge(a.ctx, was), on.Judge(a.ctx, is)) {
			r.Cluster = shape.Name
			found = append(found, r)
		}
		if isFirstEnough && len(found) > 0 {
			break
		}
	}
	return found
}

// firstHarm also counts a stricter filter as one:
// however many clusters are tried, on some other it leaves pods Pending.
func (a *adviser) firstHarm(was, is group) (_ Regression, isHarmful bool) {
	if found := a.harmAnywhere(was, is, true); len(found) > 0 {
		return found[0], true
	}
	return Regression{Check: check.Schedules, Cluster: "fewer or fuller nodes"}, isStricter(was, is)
}

func isStricter(was, is group) bool {
	for i := range is {
		for _, c := range is[i].Constraints() {
			isAsStrict := func(old corev1.TopologySpreadConstraint) bool {
				isSameKey := old.TopologyKey == c.TopologyKey || nodelabel.Meant(old.TopologyKey) == c.TopologyKey ||
					nodelabel.Successor(old.TopologyKey) == c.TopologyKey
				return isSameKey && old.WhenUnsatisfiable == corev1.DoNotSchedule && old.MaxSkew <= c.MaxSkew &&
					ptr.Deref(old.MinDomains, 1) >= ptr.Deref(c.MinDomains, 1)
			}
			if c.WhenUnsatisfiable == corev1.DoNotSchedule && !slices.ContainsFunc(was[i].Constraints(), isAsStrict) {
				return true
			}
		}
	}
	return false
}

// keepSafe takes back what would do harm on some cluster, and keeps it as the stronger answer.
func (im *optimizer) retreatIfHarmful() {
	if slices.Equal(im.current, im.original) {
		return
	}
	harm, isHarmful := im.firstHarm(im.original, im.current)
	if !isHarmful {
		return
	}
	stronger := *im
	im.onThreeZones, im.harm = &stronger, harm
	im.reset()
	im.adviser = &adviser{Checker: im.Checker, ctx: im.ctx, isCautious: true}
	im.run()
}
