package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/topospread/topospread/internal/edit"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/lint"
)

// LintOptions say what [Lint] does.
type LintOptions struct {
	Input  Input
	Filter Filter
	// RequireKeys are the topology keys that replicated workloads must spread over. For nil, the project file has them.
	RequireKeys []string
	// Fix asks for the repairs to be written, or to be shown as a diff.
	Fix edit.Destination
}

// Lint finds the constraints that are invalid or do not do what was meant.
// If it is asked to write the repairs, it does that first, and reports what is left.
func Lint(ctx context.Context, reader *source.Reader, o LintOptions) (*report.Report, error) {
	w, err := open(ctx, reader, o.Input, o.Filter.Baseline, o.Filter.WriteBaseline)
	if err != nil {
		return nil, err
	}
	o.Filter, err = o.Filter.withDefaults(w.project)
	if err != nil {
		return nil, err
	}
	if o.RequireKeys == nil {
		o.RequireKeys = w.project.RequireKeys
	}
	linters := make([]*linter, len(w.parts))
	for i, part := range w.parts {
		linters[i], err = w.linterFor(part, o)
		if err != nil {
			return nil, err
		}
	}

	r := &report.Report{Command: report.Lint, ShowsNotes: o.Filter.ShowsNotes}
	if o.Fix.Write || o.Fix.Diff {
		changedFiles := w.fix(ctx, r, linters, o)
		if r.Edit.Outcome != report.Written {
			return w.finish(r, changedFiles > 0), nil
		}
		w.rebuild(ctx)
	}
	var findings []report.Finding
	for i, part := range w.parts {
		list, unread := linters[i].check(reader, part.Inputs)
		scope := report.Scope{Cluster: part.Name}
		r.Scopes = append(r.Scopes, report.ScopeResult{Scope: scope})
		findings = append(findings, findingsOf(scope, list)...)
		w.unread = errors.Join(w.unread, unread)
	}
	if reader.Account.Workloads+reader.Account.Lists == 0 {
		findings = w.withNothingChecked(findings, "workload and no list of constraints")
	}
	r.Findings, err = w.filter(o.Filter, r, findings)
	if err != nil {
		return nil, err
	}
	r.Err = w.unread
	return w.finish(r, failsOnAny(o.Filter.FailOn, r.Findings)), nil
}

// withNothingChecked adds the error for a run that has judged nothing, unless another error already says why.
func (w *workspace) withNothingChecked(findings []report.Finding, sought string) []report.Finding {
	isError := func(f report.Finding) bool { return f.Severity == diag.Error }
	if w.unread != nil || slices.ContainsFunc(findings, isError) {
		return findings
	}
	return append(findings, findingsOf(report.Scope{}, w.NothingChecked(w.files, sought))...)
}

// linterFor reads the files that describe a part's cluster.
func (w *workspace) linterFor(part config.Part, o LintOptions) (*linter, error) {
	facts := w.Facts.Or(part.Facts)
	dump, err := w.reader.ReadDump(facts.Nodes, false)
	if err != nil {
		return nil, err
	}
	profiles, err := w.reader.ReadProfiles(facts.Defaults)
	if err != nil {
		return nil, err
	}
	isDisabled := func(r lint.Rule) bool { return slices.Contains(o.Filter.Disable, r.ID) }
	l, err := newLinter(lint.Options{
		KubeVersion: facts.KubeVersion, Nodes: dump.Nodes, Defaults: profiles.Defaults,
		Autoscaled:  facts.Autoscaled || source.HasNodes(dump.Related),
		RequireKeys: o.RequireKeys,
		Rules:       slices.DeleteFunc(lintRules(), isDisabled),
	})
	if err != nil {
		return nil, fmt.Errorf("--kube-version: %w", err)
	}
	return l, nil
}
