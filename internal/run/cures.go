package run

import (
	"context"
	"slices"
	"strconv"

	policyv1 "k8s.io/api/policy/v1"

	"github.com/topospread/topospread/internal/edit/origin"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

// This file gives verify's actions what only the input can tell: the change itself, its place, and its command.

// maxSharingNodes is the most workloads on given nodes for which verify searches for cures. A cure must leave room for
// all the others there, and to show that takes as long as judging them all again.
const maxSharingNodes = 200

// addCures gives a suggestion to each workload that the report takes as an example.
func (j *judge) addCures(ctx context.Context, r *report.Report) error {
	examples := map[report.Scope][]string{}
	for _, id := range r.Examples() {
		examples[id.Scope()] = append(examples[id.Scope()], id.String())
	}
	sizes := map[report.Scope]int{}
	for _, w := range r.Workloads {
		sizes[w.ID.Scope()]++
	}
	cures := map[report.ID]*report.Suggestion{}
	err := j.eachScope("searching", func(s *scope, options verify.Options) error {
		if len(examples[s.Scope]) == 0 || s.hasGivenNodes() && sizes[s.Scope] > maxSharingNodes {
			return nil
		}
		options.Budgets, options.Only = true, examples[s.Scope]
		workloads, _, err := s.suggest(ctx, options) // the faults are among the findings already
		for _, w := range workloads {
			cures[w.ID] = w.Suggestion
		}
		return err
	})
	for i, w := range r.Workloads {
		r.Workloads[i].Suggestion = cures[w.ID]
	}
	return err
}

// builtWorkloads holds the workloads of each build that has been asked for.
type builtWorkloads map[*render.Build]map[source.Ref]render.Resource

// adviseOnWriting records in a suggestion the parts that suggest -w could not write, so that no command is offered for
// them.
func (all builtWorkloads) adviseOnWriting(s *report.Suggestion, o source.Object) {
	hasList := s.Changed || len(s.Alternatives) > 0
	if o.Build == nil || !hasList && s.Budget == nil {
		return
	}
	if all[o.Build] == nil {
		all[o.Build] = map[source.Ref]render.Resource{}
		for _, built := range o.Build.Objects() {
			if decode.WorkloadKind(built.Object) != nil {
				all[o.Build][source.RefOfBuilt(o.Build, built.Object)] = built
			}
		}
	}
	built, isThere := all[o.Build][o.Ref] // the workload that an operator makes is not
	if isThere && hasList {
		s.ListAdvice = origin.ListAdvice(built)
	}
	if isThere && s.Budget != nil {
		s.BudgetAdvice = origin.BudgetAdvice(built)
	}
}

// suggestArgs returns the arguments that give suggest the same input. There are none if it could edit no file.
func (w *workspace) suggestArgs(flags []string) []string {
	if len(w.Paths) == 0 || slices.Contains(w.Paths, "-") {
		return nil
	}
	return slices.Concat(flags, w.Paths)
}

// budgetsByNamespace returns the indexes of the scope's PodDisruptionBudgets.
func (s *scope) budgetsByNamespace() map[string][]int {
	indexes := map[string][]int{}
	for i, o := range s.Objects {
		if budget, isBudget := o.Typed.(*policyv1.PodDisruptionBudget); isBudget {
			indexes[inventory.NamespaceOf(budget)] = append(indexes[inventory.NamespaceOf(budget)], i)
		}
	}
	return indexes
}

// placesOfCures returns, for each cause of a workload's failures, the place to change if that is not its constraints.
func (s *scope) placesOfCures(w verify.Workload, budgets map[string][]int) map[string]diag.Diagnostic {
	places := map[string]diag.Diagnostic{}
	for _, o := range w.Checks {
		if _, isPlaced := places[o.Cause]; isPlaced || o.Verdict != verify.Fails {
			continue
		}
		if index, path := s.fieldOfCure(w, o.Cause, budgets); path != "" {
			places[o.Cause] = s.Place(index, diag.Diagnostic{Path: path})
		}
	}
	return places
}

// fieldOfCure returns the index of an object and a path in it, or no path if the cure belongs to the constraints.
func (s *scope) fieldOfCure(w verify.Workload, cause string, budgets map[string][]int) (index int, path string) {
	switch cause {
	case words.OneReplica.ID, words.OneReplicaOnClaim.ID, words.NoSpareReplica.ID, words.ReplicasReset.ID,
		words.Switchover.ID:
		return w.Index, "spec.replicas"
	case words.Recreate.ID, words.LooseStrategy.ID, words.RolloutAwaitsClaim.ID:
		return w.Index, "spec.strategy"
	case words.NoBudget.ID:
		return w.Index, "kind"
	case words.WebhookDeadlock.ID:
		first := w.Deadlocks[0]
		return first.Index, "webhooks[" + strconv.Itoa(first.Position) + "]"
	}
	if (words.Trouble{ID: cause}).IsInBudget() {
		return s.limitOfBudget(w, budgets[w.Namespace])
	}
	return 0, ""
}

// limitOfBudget finds the first of some PodDisruptionBudgets that covers a workload, and its field that sets the limit.
func (s *scope) limitOfBudget(w verify.Workload, budgets []int) (index int, path string) {
	pods, isWritten := s.workloadAt(w.Index)
	for _, i := range budgets {
		spec := s.Objects[i].Typed.(*policyv1.PodDisruptionBudget).Spec
		if !isWritten || spec.Selector == nil || !workload.Meets(pods.Labels, workload.Requirements(spec.Selector)...) {
			continue
		}
		if spec.MinAvailable != nil {
			return i, "spec.minAvailable"
		}
		return i, "spec.maxUnavailable"
	}
	return 0, ""
}
