package advise

import (
	"iter"

	"github.com/topospread/topospread/internal/check"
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
func (a *adviser) regressionsAnywhere(was, is group, except []check.Name) iter.Seq[Regression] {
	return func(yield func(Regression) bool) {
		for _, shape := range check.Shapes {
			on := a.On(shape, was).Without(except)
			after := verdicts(on.Judge(a.ctx, is))
			for _, r := range regressions(on.Without(after.provedForAll()).Judge(a.ctx, was), after) {
				r.Cluster = shape.Name
				if !yield(r) {
					return
				}
			}
		}
	}
}

func (a *adviser) firstRegression(was, is group, except []check.Name) (_ Regression, hasOne bool) {
	for r := range a.regressionsAnywhere(was, is, except) {
		return r, true
	}
	return Regression{}, false
}

func (opt *optimizer) isHeldToAnyCluster() bool { return opt.isCautious && opt.clusters == AnyCluster }

// harmsElsewhere reports whether a group is worse than the current one on any of the shapes, and then rules it out.
func (opt *optimizer) harmsElsewhere(g group) bool {
	_, isHarmful := opt.firstRegression(opt.current, g, opt.now.beyondConstraints())
	opt.harmful[g.key()] = isHarmful
	return isHarmful
}
