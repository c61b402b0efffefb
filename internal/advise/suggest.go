// Package advise is the only search for a harmless change. [Suggest] finds the changes that give workloads better
// verdicts, and [Compare] finds the verdicts that a given change makes worse. Both go by [check.Worse].
//
// For each group of tied workloads, an optimizer tries a few plans. A plan is a list of edits to a workload's
// constraints, and a candidate is the group after a plan, with its verdicts. The best candidate is trimmed of the edits
// that it can do without. For a failure that no constraint cures, the remedies are tried, and given as [Advice].
package advise

import (
	"cmp"
	"context"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/diag"
)

// A Suggestion says which constraints one workload should have. After.Source is the workload with them.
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
	// Clusters are those on which a suggestion must do no harm.
	Clusters    Clusters
	AddsBudgets bool
	// Only, if set, limits the suggestions to some workloads and to those that they are tied to.
	Only []workload.ID
}

// An adviser is a checker, and how the changes of one call are judged.
type adviser struct {
	*check.Checker
	// ctx is that of the one call that the adviser lives for.
	ctx context.Context
	// clusters are those that each single change is held to.
	clusters Clusters
}

// Suggest returns a suggestion for each workload that the checker judges.
func Suggest(ctx context.Context, c *check.Checker, opts Options) (map[*inventory.Deployed]Suggestion, error) {
	a := &adviser{Checker: c, ctx: ctx}
	groups := a.groups()
	optimizers := make([]*optimizer, len(groups))
	check.InParallel(len(groups), c.Progress, func(i int) {
		optimizers[i] = a.newOptimizer(groups[i])
		if !groups[i].isWanted(opts.Only) {
			return // it still takes its room on the nodes
		}
		optimizers[i].run()
		if opts.Clusters == AnyCluster {
			optimizers[i].retreatIfHarmful()
		}
	})
	a.checkSharedNodes(optimizers)

	made := make([][]Suggestion, len(groups))
	check.InParallel(len(groups), nil, func(i int) {
		if !groups[i].isWanted(opts.Only) {
			return
		}
		if opts.AddsBudgets {
			optimizers[i].addBudgets()
		}
		for member := range groups[i] {
			made[i] = append(made[i], optimizers[i].suggestion(member))
		}
	})
	all := map[*inventory.Deployed]Suggestion{}
	for i, g := range groups {
		for member, s := range made[i] {
			all[g[member]] = s
		}
	}
	return all, ctx.Err()
}

func (opt *optimizer) suggestion(member int) Suggestion {
	s := Suggestion{Before: opt.before[member], After: opt.now[member]}
	written, list := opt.original[member].Constraints(), opt.current[member].Constraints()
	s.IsChanged = !apiequality.Semantic.DeepEqual(list, written)
	if s.IsChanged {
		if _, err := spread.From(list...).Unresolved(); err != nil { // a list that cannot be applied is no answer
			return Suggestion{Before: s.Before, After: s.Before, Obstacle: err.Error()}
		}
		s.Changes, s.Price = opt.changes[member], price(written, list, s.After)
	}
	boldest := cmp.Or(opt.onThreeZones, opt)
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
	s.Advice, s.Budget, s.Alternatives = opt.advise(member), opt.budgets[member], opt.alternatives(member)
	return s
}
