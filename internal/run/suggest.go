package run

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	apiequality "k8s.io/apimachinery/pkg/api/equality"

	"github.com/topospread/topospread/internal/edit"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

// SuggestOptions say what [Suggest] does.
type SuggestOptions struct {
	Input Input
	// Filter is about the failures that no suggestion cures. Those fail the run only if its own FailOn says so:
	// the project file's is for the commands that check.
	Filter Filter
	// Model is as in [VerifyOptions].
	Model verify.Options
	// Flags are those of the call that bear on what is suggested. They go into the command that writes it.
	Flags []string
	// To asks for the suggestions to be written, or to be shown as a diff.
	To edit.Destination
}

// Suggest finds the constraints and PodDisruptionBudgets that each workload should have, and can write them.
func Suggest(ctx context.Context, reader *source.Reader, o SuggestOptions) (*report.Report, error) {
	w, err := open(ctx, reader, o.Input, o.Filter.Baseline)
	if err != nil {
		return nil, err
	}
	if o.To.Diff { // the edit reads the input a second time, even if it is a pipe
		if err := reader.Keep(config.Inputs(w.parts)); err != nil {
			return nil, err
		}
	}
	o.Filter.FailOn = cmp.Or(o.Filter.FailOn, config.FailOnNever)
	j, err := w.readForJudging(o.Filter, o.Model)
	if err != nil {
		return nil, err
	}

	r := &report.Report{Command: report.Suggest, ShowsNotes: j.findings.ShowsNotes, Err: w.unread}
	r.SuggestArgs = w.suggestArgs(o.Flags)
	var refs []source.Ref
	err = j.eachScope("searching", func(s *scope, options verify.Options) error {
		workloads, faults, err := s.suggest(ctx, options)
		r.Workloads, r.Faults = append(r.Workloads, workloads...), append(r.Faults, faults...)
		for _, suggested := range workloads {
			refs = append(refs, s.At(suggested.Index).Ref)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(r.Workloads)+len(r.Faults) == 0 && w.unread == nil {
		r.Faults = w.NothingChecked(w.files, "workload")
	}
	if j.findings.FailOn != config.FailOnNever {
		r.Findings, err = w.filter(j.findings, r, failuresLeft(r.Workloads))
		if err != nil {
			return nil, err
		}
	}
	hasFailed := failsOnAny(j.findings.FailOn, r.Findings)
	if o.To.Write || o.To.Diff {
		hasChanges := w.writeSuggestions(ctx, r, refs, o.To)
		hasFailed = hasFailed || o.To.Diff && hasChanges
	}
	return w.finish(r, hasFailed), nil
}

// suggest returns the workloads that get a suggestion, and the faults that keep the others from getting one.
func (s *scope) suggest(ctx context.Context, options verify.Options) ([]report.Workload, diag.List, error) {
	suggestions, err := verify.SuggestContext(ctx, s.cluster, s.allObjects(), options)
	var workloads []report.Workload
	faults, built := s.Faults, builtWorkloads{}
	for _, found := range suggestions {
		for _, fault := range found.Faults {
			faults = append(faults, s.Place(found.Index, fault))
		}
		if len(found.Faults) > 0 {
			continue
		}
		suggestion := &report.Suggestion{Suggestion: found, Placeholders: s.StandIns}
		suggestion.BudgetAdvice = s.At(found.Index).Ref.BudgetAdvice
		built.adviseOnWriting(suggestion, s.At(found.Index))
		if w, isWritten := s.workloadAt(found.Index); isWritten {
			suggestion.Written = w.Constraints()
		}
		id := s.idAt(found.Index, found.Kind, found.Namespace, found.Name)
		workloads = append(workloads, report.Workload{
			ID: id, At: s.placeAt(found.Index, id), Suggestion: suggestion,
			Workload: verify.Workload{
				Kind: found.Kind, Namespace: found.Namespace, Name: found.Name, Index: found.Index,
				Checks: found.Before, MadeUpCluster: found.MadeUpCluster,
				Exposure: found.Exposure, DependsOn: found.DependsOn,
			},
		})
	}
	return workloads, faults, err
}

// failuresLeft returns the findings that verify would have once the suggestions are taken.
func failuresLeft(workloads []report.Workload) (findings []report.Finding) {
	for _, w := range workloads {
		for _, o := range w.Suggestion.After {
			if o.Severity != "" {
				findings = append(findings, findingFor(w, o))
			}
		}
	}
	return findings
}

// writeSuggestions edits the files, and enters in the report how that has ended. refs has one for each workload.
// hasChanges says that a file was changed, or that a change is left to the user.
func (w *workspace) writeSuggestions(
	ctx context.Context, r *report.Report, refs []source.Ref, to edit.Destination,
) (hasChanges bool) {
	const refusal = "nothing was changed"
	if r.Faults.Err() != nil || len(w.reader.Account.Of(source.Unreadable)) > 0 {
		r.Edit = &report.Edit{Outcome: report.Refused, Summary: refusal}
		return false
	}
	job := edit.Suggest{Cures: agreedCures(r.Workloads, refs)}
	ctx, stop := interruptible(ctx)
	defer stop()
	tally, err := job.Run(ctx, w.reader.Uncounted(), config.Inputs(w.parts), to)
	w.recordEdit(r, to, tally, err)
	if r.Edit.Outcome == report.Refused {
		r.Edit.Summary = refusal
		return false
	}
	r.Edit.Summary = tally.Summary(edit.Changed.In(to), "workload")
	for i, suggested := range r.Workloads {
		s := suggested.Suggestion
		for _, why := range job.Obstacles(refs[i], edit.Cure{HasList: s.Changed, Budget: s.BudgetToWrite()}) {
			d := suggested.At
			d.Rule, d.Severity, d.Message, d.Column, d.Path = rule.Edit, diag.Warning, why, 0, ""
			r.Edit.LeftToUser = append(r.Edit.LeftToUser, d)
			s.IsLeftToUser = true
		}
	}
	if left := len(r.Edit.LeftToUser); left > 0 {
		r.Edit.Summary += "; " + phrase.Count(left, "change") + " could not be written"
	}
	slices.SortStableFunc(r.Edit.LeftToUser, w.inOrder)
	return tally.Files+len(r.Edit.LeftToUser) > 0
}

// agreedCures returns what to write. A manifest that several clusters share gets only what is suggested for them all.
func agreedCures(workloads []report.Workload, refs []source.Ref) map[source.Ref]edit.Cure {
	cures := map[source.Ref]edit.Cure{}
	for i, w := range workloads {
		s := w.Suggestion
		cure := edit.Cure{HasList: s.Changed, Budget: s.BudgetToWrite()}
		_ = json.Unmarshal(s.ConstraintsToWrite(s.Builder).AppendJSON(nil), &cure.List) // it was encoded from that type
		if other, isShared := cures[refs[i]]; isShared {
			cure.HasList = cure.HasList && other.HasList && apiequality.Semantic.DeepEqual(cure.List, other.List)
			if !manifest.Equal(cure.Budget, other.Budget) {
				cure.Budget = nil
			}
		}
		cures[refs[i]] = cure
	}
	maps.DeleteFunc(cures, func(_ source.Ref, c edit.Cure) bool { return !c.HasList && c.Budget == nil })
	return cures
}
