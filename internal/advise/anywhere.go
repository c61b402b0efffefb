package advise

import (
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/kube/nodelabel"
)

// Clusters says on which clusters a change must do no harm.
type Clusters uint8

const (
	// ThisCluster is the checker's own, whether that was given or made up.
	ThisCluster Clusters = iota
	// AnyCluster is also each of [check.Shapes], for a user who has named no cluster.
	AnyCluster
)

// regressionsAnywhere yields the verdicts that a change makes worse on each of [check.Shapes].
// It judges a shape only once the caller asks for more.
func (a *adviser) regressionsAnywhere(was, is group) iter.Seq[Regression] {
	return func(yield func(Regression) bool) {
		for _, shape := range check.Shapes {
			on := a.On(shape, was)
			for _, r := range regressions(on.Judge(a.ctx, was), on.Judge(a.ctx, is)) {
				r.Cluster = shape.Name
				if !yield(r) {
					return
				}
			}
		}
	}
}

func (a *adviser) firstRegression(was, is group) (_ Regression, hasOne bool) {
	for r := range a.regressionsAnywhere(was, is) {
		return r, true
	}
	return Regression{}, false
}

// firstHarm also counts a stricter hard constraint as harm. However many clusters are tried,
// there is another on which it leaves pods Pending.
func (a *adviser) firstHarm(was, is group) (_ Regression, isHarmful bool) {
	if r, hasOne := a.firstRegression(was, is); hasOne {
		return r, true
	}
	return Regression{Check: check.Schedules, Cluster: "fewer or fuller nodes"}, isStricter(was, is)
}

// isStricter reports whether a change adds a hard constraint, lowers the maxSkew of one, or raises its minDomains. To
// correct the key of a hard constraint is not stricter.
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

// retreatIfHarmful takes the changes back if they would do harm on some cluster, and keeps them as an alternative. It
// then searches again, and holds each change to all clusters.
func (opt *optimizer) retreatIfHarmful() {
	if slices.Equal(opt.current, opt.original) {
		return
	}
	harm, isHarmful := opt.firstHarm(opt.original, opt.current)
	if !isHarmful {
		return
	}
	found := *opt
	opt.onThreeZones, opt.harm = &found, harm
	opt.reset()
	opt.adviser = &adviser{Checker: opt.Checker, ctx: opt.ctx, clusters: AnyCluster}
	opt.run()
}
