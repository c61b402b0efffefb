// Package advise finds the changes that give workloads better verdicts, and those that give them worse ones.
package advise

import (
	"cmp"
	"context"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/diag"
)

// A Suggestion says which constraints one workload should have: those of the source of After.
type Suggestion struct {
	Before, After check.Judged
	IsChanged     bool
	// Changes, Price and Obstacle are sentences: what differs, what that costs, and why no zone may safely be lost.
	Changes, Price []string
	Obstacle       string
	// TradeOff names a change that would end an error, and make another check worse.
	TradeOff string
	Advice   []Advice
	// Budget, if set, is to be added too.
	Budget       *policyv1.PodDisruptionBudget
	Alternatives []Alternative
}

// Options say what may be suggested.
type Options struct {
	// TrustsCluster gives what is best on the checker's cluster, even if that is made up.
	TrustsCluster bool
	AddsBudgets   bool
}

// An adviser is a checker, and how the changes of one call are judged.
type adviser struct {
	*check.Checker
	// ctx is that of the one call that the adviser lives for.
	ctx context.Context
	// isCautious holds each change to all clusters.
	isCautious bool
}

// Suggest returns a suggestion for each workload that the checker judges.
func Suggest(ctx context.Context, c *check.Checker, opts Options) (map[*inventory.Deployed]Suggestion, error) {
	a := &adviser{Checker: c, ctx: ctx}
	groups := a.groups()
	improvers := make([]*optimizer, len(groups))
	check.InParallel(len(groups), c.Progress, func(i int) {
		improvers[i] = a.newOptimizer(groups[i])
		improvers[i].run()
		if !opts.TrustsCluster {
			improvers[i].retreatIfHarmful()
		}
	})
	a.checkSharedNodes(improvers)

	made := make([][]Suggestion, len(groups))
	check.InParallel(len(groups), nil, func(i int) {
		if opts.AddsBudgets {
			improvers[i].addBudgets()
		}
		for member := range groups[i] {
			made[i] = append(made[i], improvers[i].suggestion(member))
		}
	})
	all := map[*inventory.Deployed]Suggestion{}
	for i, g := range groups {
		for member, w := range g {
			all[w] = made[i][member]
		}
	}
	return all, ctx.Err()
}

func (im *optimizer) suggestion(member int) Suggestion {
	s := Suggestion{Before: im.before[member], After: im.now[member]}
	written, list := im.original[member].Constraints(), im.current[member].Constraints()
	s.IsChanged = !apiequality.Semantic.DeepEqual(list, written)
	if s.IsChanged {
		if _, err := spread.From(list...).Unresolved(); err != nil { // a list that cannot be applied is no answer
			return Suggestion{Before: s.Before, After: s.Before, Obstacle: err.Error()}
		}
		s.Changes, s.Price = im.changes[member], price(written, list, s.After)
	}
	boldest := cmp.Or(im.onThreeZones, im)
	switch o := boldest.now[member].Outcome(check.SurvivesZone); {
	case o == nil, o.Verdict() == check.Guaranteed:
	case o.HasTooFewReplicas():
		s.Obstacle = "it has too few replicas to spare any"
	case o.IsSampled():
		s.Obstacle = "it survives in all that was sampled, but not every state could be searched"
	default:
		s.Obstacle = boldest.obstacles[member]
	}
	if slices.ContainsFunc(s.After.Outcomes, func(o check.Result) bool { return o.Severity() == diag.Error }) {
		s.TradeOff = boldest.tradeOffs[member]
	}
	s.Advice, s.Budget, s.Alternatives = im.advise(member), im.budgets[member], im.alternatives(member)
	return s
}
