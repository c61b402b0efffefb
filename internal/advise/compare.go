package advise

import (
	"context"
	"slices"

	apiequality "k8s.io/apimachinery/pkg/api/equality"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/inventory"
)

// A Regression is a check whose verdict a change makes worse.
type Regression struct {
	Check         check.Name
	Before, After check.Judged
	// Cluster names the shape on which it is so, unless that is the checker's own cluster.
	Cluster string
	// Changed has the IDs of the workloads whose changes bear on it.
	Changed []workload.ID
}

// Compare returns the verdicts that get worse from the older checker's workloads to the newer one's. It judges only the
// workloads whose constraints differ, with those that they are tied to. If a workload that was valid no longer is, the
// error says why.
func Compare(ctx context.Context, older, newer *check.Checker, on Clusters) ([]Regression, error) {
	byID := map[workload.ID]*inventory.Deployed{}
	for _, w := range older.Workloads {
		byID[w.ID()] = w
	}
	for _, w := range newer.Inventory.Workloads {
		if faults := newer.Faults(w); len(faults) > 0 && byID[w.ID()] != nil {
			return nil, faults
		}
	}

	a := newAdviser(ctx, newer, on)
	groups := a.groups()
	found := make([][]Regression, len(groups))
	check.InParallel(len(groups), newer.Progress, func(i int) {
		var was, is group
		var changed []workload.ID
		for _, w := range groups[i] {
			earlier := byID[w.ID()]
			if earlier == nil {
				continue
			}
			was = append(was, earlier)
			is = append(is, w)
			if !apiequality.Semantic.DeepEqual(earlier.Constraints(), w.Constraints()) {
				changed = append(changed, w.ID())
			}
		}
		if len(changed) == 0 {
			return
		}
		found[i] = regressions(older.Judge(ctx, was), a.doubtingVolumes(was, newer.Judge(ctx, is)))
		if on == AnyCluster {
			found[i] = slices.AppendSeq(found[i], a.regressionsAnywhere(was, is, nil))
		}
		for j := range found[i] {
			found[i][j].Changed = changed
		}
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return slices.Concat(found...), nil
}

// doubtingVolumes makes schedules unknown for each workload whose new constraints may refuse a pod the place of
// a volume that the input does not show.
func (a *adviser) doubtingVolumes(was group, after verdicts) verdicts {
	for member, w := range after {
		if o := w.Outcome(check.Schedules); o != nil && a.mayStrandVolumes(was[member], w.Source) {
			o.DependsOn = append(o.DependsOn, "where its volumes are, if they exist already")
		}
	}
	return after
}

func regressions(before, after verdicts) (found []Regression) {
	for i, w := range after {
		for _, o := range w.Outcomes {
			earlier := before[i].Outcome(o.Check)
			if earlier != nil && check.Worse(earlier.Grade(), o.Grade()) {
				found = append(found, Regression{Check: o.Check, Before: before[i], After: w})
			}
		}
	}
	return found
}
