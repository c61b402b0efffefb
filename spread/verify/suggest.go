package verify

import (
	"context"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/advise"
	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/model/service"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/sim"
)

// A Suggestion says which constraints one workload should have.
// The wording of its sentences is not stable.
type Suggestion struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Index is that of the object that has the pod template, or -1 for a workload that is known only from its pods.
	Index int `json:"-"`
	// Exposure and DependsOn are as in a [Workload].
	Exposure  Exposure `json:"-"`
	DependsOn []string `json:"-"`
	// Faults say why Kubernetes would refuse the workload. If there are any, it was not judged, and is not changed.
	Faults diag.List `json:"faults,omitempty"`

	// Builder holds the constraints that it should have. Changed says that it has others, and Changes how they differ.
	Builder spread.Builder `json:"parameters"`
	Changed bool           `json:"changed"`
	Changes []string       `json:"changes,omitempty"`
	// Before and After are the outcomes without and with the change. They have no replay and no count of runs.
	Before []Outcome `json:"before"`
	After  []Outcome `json:"after"`
	// MadeUpCluster describes the nodes that were made up for it, if any were.
	MadeUpCluster string `json:"madeUpCluster,omitempty"`
	// Price lists what the change costs.
	Price []string `json:"price,omitempty"`
	// Obstacle says why the workload has no guarantee to survive the loss of a zone, even after the change.
	Obstacle string `json:"obstacle,omitempty"`
	// TradeOff names a change that would end an error, and was not made since another check would get worse.
	TradeOff string `json:"tradeOff,omitempty"`
	// HeldBack says why a cure was found and is not suggested, as one of the words "unknown-cluster",
	// "made-up-cluster", "unseen-volumes", "unready-pods", "no-room" and "trade-off". Later releases may add more.
	HeldBack string   `json:"heldBack,omitempty"`
	Advice   []Advice `json:"advice,omitempty"`
	// Budget is one to add, given [Options.Budgets]. After has the outcomes with it.
	Budget *policyv1.PodDisruptionBudget `json:"budget,omitempty"`
	// NeedsBudget says that the constraints are a cure only beside a new budget, without which they are not suggested.
	NeedsBudget  bool          `json:"needsBudget,omitempty"`
	Alternatives []Alternative `json:"alternatives,omitempty"`
}

// An Alternative is other constraints than the suggested ones. Its fields are as in a [Suggestion].
// Changes lead to it from the written list if it was held back, and else from the best one for the cluster.
type Alternative struct {
	Builder spread.Builder `json:"parameters"`
	Changes []string       `json:"changes"`
	After   []Outcome      `json:"after"`
	Price   []string       `json:"price"`
	// Why says when to prefer it. NeedsCluster says that it is the better answer, but would do harm on some clusters.
	Why          string `json:"why"`
	NeedsCluster bool   `json:"needsCluster"`
}

// Advice is a change to something other than the constraints. It has been tried in the model, and is never written.
type Advice struct {
	// Change says what to do. The wording is not stable.
	Change string `json:"change"`
	// Cures lists the checks that fail without it and hold with it.
	Cures []Check `json:"cures"`
	// Price says which other checks get worse. It is empty unless nothing harmless cures the failure.
	Price string `json:"price,omitempty"`
	// ChangesBudget says that the change is to a PodDisruptionBudget that exists.
	ChangesBudget bool `json:"-"`
}

// Suggest finds for each workload that [Run] would judge the smallest change to its constraints that gives the best
// verdicts. No verdict of any workload gets worse, and once the changes are made it finds none.
// A check that holds only in a sample is never taken for cured.
//
// Without nodes or NodePools, no verdict gets worse on any of these clusters either: one node; three nodes without
// zones; one, two and three zones; zones of 4, 3 and 1 nodes; a zone with little room; autoscaled nodes.
// What is better on three zones alone is then among the alternatives, and no constraint is made weaker.
//
// Pods whose volumes may exist get no hard constraint, unless the objects show those volumes or the running pods.
func Suggest(c sim.Cluster, objects []runtime.Object, opts Options) ([]Suggestion, error) {
	return SuggestContext(context.Background(), c, objects, opts)
}

// SuggestContext is [Suggest], and returns the context's error soon after that is done.
func SuggestContext(ctx context.Context, c sim.Cluster, objects []runtime.Object, opts Options) ([]Suggestion, error) {
	checker, err := newChecker(c, objects, opts)
	if err != nil {
		return nil, err
	}
	wanted := advise.Options{Clusters: clustersOf(checker, opts), AddsBudgets: opts.Budgets}
	for _, text := range opts.Only {
		wanted.Only = append(wanted.Only, workload.ParseID(text))
	}
	found, err := advise.Suggest(ctx, checker, wanted)
	if err != nil {
		return nil, err
	}
	graph := service.New(checker.Inventory, objects)
	suggestions := []Suggestion{}
	for _, w := range checker.Inventory.Workloads {
		_, isSearched := found[w]
		if w.IsBackground || len(opts.Only) > 0 && !isSearched {
			continue
		}
		s := suggestionOf(w, found[w])
		s.Faults = checker.Faults(w)
		node := graph.Of(w)
		s.Exposure, s.DependsOn = Exposure(node.Exposure.String()), namesOfNodes(node.DependsOn())
		if len(s.Faults) == 0 {
			s.addDeadlocks(node, opts.Disable)
		}
		suggestions = append(suggestions, s)
	}
	return suggestions, nil
}

// clustersOf returns the clusters on which a change must do no harm.
func clustersOf(checker *check.Checker, opts Options) advise.Clusters {
	if checker.KnowsCluster() || opts.AssumeZones {
		return advise.ThisCluster
	}
	return advise.AnyCluster
}

func suggestionOf(w *inventory.Deployed, found advise.Suggestion) Suggestion {
	s := Suggestion{
		Kind: w.KindName, Namespace: w.Namespace(), Name: w.Meta.GetName(), Index: w.Index,
		Builder: spread.From(w.Constraints()...), Changed: found.IsChanged, Changes: found.Changes,
		Before: outcomesOf(found.Before), After: outcomesOf(found.After),
		MadeUpCluster: describeMadeUp(found.After), Price: found.Price, Obstacle: found.Obstacle,
		TradeOff: found.TradeOff, HeldBack: found.HeldBack.ID, Budget: found.Budget, NeedsBudget: found.NeedsBudget,
	}
	if s.Changed {
		s.Builder = spread.From(found.After.Source.Constraints()...)
	}
	for _, advice := range found.Advice {
		s.Advice = append(s.Advice, Advice{
			Change: advice.String(), Cures: convert[Check](advice.Cures), Price: advice.PriceInWords(),
			ChangesBudget: advice.ChangesBudget(),
		})
	}
	for _, other := range found.Alternatives {
		s.Alternatives = append(s.Alternatives, Alternative{
			Builder: spread.From(other.After.Source.Constraints()...), Changes: other.Changes,
			After: outcomesOf(other.After), Price: other.Price, Why: other.Why, NeedsCluster: other.NeedsCluster,
		})
	}
	return s
}
