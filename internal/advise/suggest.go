// Package advise is the only search for a harmless change. [Suggest] finds the changes that give workloads better
// verdicts, and [Compare] finds the verdicts that a given change makes worse. Both go by [check.Worse].
//
// For each group of tied workloads, an optimizer tries a few plans. A plan is a list of edits to a workload's
// constraints, and a candidate is the group after a plan, with its verdicts. The best candidate is trimmed of the edits
// that it can do without. For a failure that no constraint cures, the remedies are tried, and given as [Advice].
// On given nodes, both kinds of change must then do no harm with all the workloads placed together.
package advise

import (
	"cmp"
	"context"
	"slices"
	"sync"

	policyv1 "k8s.io/api/policy/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/text/words"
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
	// HeldBack says why a cure that was found is not suggested. It is the zero value if there is none.
	HeldBack words.Hold
	Advice   []Advice
	// Budget, if set, is to be added too.
	Budget *policyv1.PodDisruptionBudget
	// NeedsBudget says that the constraints are a cure only beside the new budgets of the workload's group.
	NeedsBudget  bool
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
	// clusters are those on which a change must do no harm.
	clusters Clusters
	// proofsOnly returns the checker that only calculates.
	proofsOnly func() *check.Checker
}

func newAdviser(ctx context.Context, c *check.Checker, clusters Clusters) *adviser {
	return &adviser{Checker: c, ctx: ctx, clusters: clusters, proofsOnly: sync.OnceValue(c.ProofsOnly)}
}

// Suggest returns a suggestion for each workload that the checker judges.
func Suggest(ctx context.Context, c *check.Checker, opts Options) (map[*inventory.Deployed]Suggestion, error) {
	a := newAdviser(ctx, c, opts.Clusters)
	groups := a.groups()
	if !a.HasNodes() { // each group then has a made-up cluster to itself
		groups = slices.DeleteFunc(groups, func(g group) bool { return !g.isWanted(opts.Only) })
	}
	optimizers := make([]*optimizer, len(groups))
	check.InParallel(len(groups), c.Progress, func(i int) {
		optimizers[i] = a.newOptimizer(groups[i])
		if optimizers[i].isWanted = groups[i].isWanted(opts.Only); !optimizers[i].isWanted {
			return // it still takes its room on the nodes
		}
		optimizers[i].run()
		optimizers[i].retreatIfHarmful()
		optimizers[i].holdBackForUnreadyPods()
	})
	nodes := a.shareNodes(optimizers)

	wanted := slices.DeleteFunc(slices.Clone(optimizers), func(opt *optimizer) bool { return !opt.isWanted })
	if opts.AddsBudgets {
		check.InParallel(len(wanted), nil, func(i int) {
			wanted[i].addBudgets()
			wanted[i].improveBesideBudgets(a)
		})
		nodes.confirmBudgets(wanted)
	}
	check.InParallel(len(wanted), nil, func(i int) {
		for member := range wanted[i].current {
			wanted[i].advice = append(wanted[i].advice, wanted[i].advise(member))
		}
	})
	nodes.confirmAdvice(wanted)

	made := make([][]Suggestion, len(wanted))
	check.InParallel(len(wanted), nil, func(i int) {
		for member := range wanted[i].current {
			made[i] = append(made[i], wanted[i].suggestion(member))
		}
	})
	all := map[*inventory.Deployed]Suggestion{}
	for i, opt := range wanted {
		for member, s := range made[i] {
			all[opt.original[member]] = s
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
		s.Changes, s.Price = opt.changes[member], price(s.Before, s.After)
	}
	boldest := cmp.Or(opt.bolder, opt)
	switch o := boldest.now[member].Outcome(check.SurvivesZone); {
	case o == nil, o.Verdict() == check.Guaranteed:
	case opt.original[member].HasUnreadyPods():
		s.Obstacle = "some of its pods are not ready, which neither a constraint nor a restart is known to cure"
	case o.HasTooFewReplicas():
		s.Obstacle = "it has too few replicas to spare any"
	case boldest.lacksRoom[member] && o.IsSampled():
		s.Obstacle = "other workloads could take the room that a hard constraint needs"
	case o.IsSampled():
		s.Obstacle = "it survives in all that was sampled, but not every state could be searched"
	default:
		s.Obstacle = boldest.obstacles[member]
	}
	if slices.ContainsFunc(s.After.Outcomes, func(o check.Result) bool { return o.Severity() == diag.Error }) {
		s.TradeOff = boldest.tradeOffs[member]
	}
	s.Advice, s.Budget, s.Alternatives = opt.advice[member], opt.budgets[member], opt.alternatives(member)
	s.HeldBack, s.NeedsBudget = opt.whyHeldBack(member, s), opt.needsBudget(member)
	return s
}

// whyHeldBack returns the first reason why a member's suggestion lacks a change that was found, or the zero Hold.
func (opt *optimizer) whyHeldBack(member int, s Suggestion) words.Hold {
	boldest := cmp.Or(opt.bolder, opt)
	lacksZoneProof := check.Worse(check.Proved, outcome(s.After, check.SurvivesZone).Grade())
	switch {
	case opt.hasBolderAnswer(member):
		return opt.hold
	case opt.heldBack[member] != words.Hold{}:
		return opt.heldBack[member]
	case s.TradeOff != "", lacksZoneProof && boldest.refused[member] != nil:
		return words.HeldForTradeOff
	case lacksZoneProof && boldest.lacksRoom[member]:
		return words.HeldForNoRoom
	}
	return words.Hold{}
}
