package verify

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/advise"
	"github.com/topospread/topospread/spread/sim"
)

// A Regression is a check whose verdict a change makes worse.
type Regression struct {
	// Workload is the one whose check it is, and Changed are those whose changes bear on it, as Kind/namespace/name.
	Workload string   `json:"workload"`
	Changed  []string `json:"changed"`
	// Cluster says in words on which one it is so, unless that is the given or made-up one.
	Cluster string  `json:"cluster,omitempty"`
	Before  Outcome `json:"before"`
	After   Outcome `json:"after"`
}

// CompareConstraints returns the verdicts that get worse when workloads get other constraints. It judges only those
// whose constraints differ between before and after, with those that they are tied to, and says nothing of a verdict
// that was unknown before. If a workload that was valid no longer is, the error is a [diag.List] that says why.
//
// A hard constraint that is new, or counts other pods, makes [Schedules] unknown for pods whose volumes may exist
// already, unless the objects show those volumes or the running pods.
//
// Without nodes or NodePools, it compares them on each of the clusters that [Suggest] lists.
func CompareConstraints(c sim.Cluster, before, after []runtime.Object, opts Options) ([]Regression, error) {
	return CompareConstraintsContext(context.Background(), c, before, after, opts)
}

// CompareConstraintsContext is [CompareConstraints], and returns the context's error soon after that is done.
func CompareConstraintsContext(
	ctx context.Context, c sim.Cluster, before, after []runtime.Object, opts Options,
) ([]Regression, error) {
	older, err := newChecker(c, before, opts)
	if err != nil {
		return nil, err
	}
	newer, err := newChecker(c, after, opts)
	if err != nil {
		return nil, err
	}
	found, err := advise.Compare(ctx, older, newer, clustersOf(newer, opts))
	var regressions []Regression
	for _, r := range found {
		regressions = append(regressions, Regression{
			Workload: r.After.Source.ID().String(), Changed: namesOf(r.Changed), Cluster: r.Cluster,
			Before: outcomeOf(r.Before.Source, *r.Before.Outcome(r.Check)),
			After:  outcomeOf(r.After.Source, *r.After.Outcome(r.Check)),
		})
	}
	return regressions, err
}
