// Package run is what the commands do. [Lint], [Verify], [Gate], [Suggest] and [Simulate] each take an options struct
// and return one [report.Report], which has the exit code. They know no flags and no output format.
//
// Each goes through the same steps. It finds the input and builds it (a workspace), reads that into the sets of
// objects that are judged together (scopes), judges each set, and passes the findings through a [Filter].
//
// An error means that there is no report: the call was wrong, or a file that the whole run needs has a fault, in which
// case the error is a [diag.List]. If only some of the input cannot be read, [report.Report.Err] says so.
package run

import (
	"errors"
	"slices"

	"github.com/topospread/topospread/internal/edit"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread/diag"
)

// finish gives a report the account and the exit code. hasFailed says that a finding or a change fails the run.
func (w *workspace) finish(r *report.Report, hasFailed bool) *report.Report {
	r.Account, r.Rules = AccountOf(w.reader), Rules()
	if r.Command != report.Lint {
		r.Account.Judged.Workloads = countWorkloads(r) // the reader counts each pod of a dump as one
	}
	slices.SortStableFunc(r.Faults, w.inOrder)
	switch {
	case r.Err != nil:
		r.ExitCode = report.Incomplete
	case hasFailed, r.Faults.Err() != nil, r.Edit != nil && r.Edit.Outcome == report.Refused:
		r.ExitCode = report.Failed
	}
	return r
}

func countWorkloads(r *report.Report) int {
	if r.Simulation != nil {
		return len(r.Simulation.Steps[0].Workloads)
	}
	return len(r.Workloads)
}

// AccountOf says how much a reader has read, and groups what it has passed over by the cause.
func AccountOf(reader *source.Reader) report.Account {
	read := reader.WholeAccount()
	account := report.Account{
		Judged:    report.Counts{Files: read.Files, Workloads: read.Workloads, Lists: read.Lists},
		NotJudged: []report.Omissions{},
	}
	for _, cause := range source.Causes {
		group := report.Omissions{Cause: cause.ID, Description: cause.Many, Next: cause.Next}
		for _, o := range read.Of(cause) {
			item := report.Omission{File: o.File, Line: o.Line, Object: o.Object, Detail: o.Detail, Remedy: o.Remedy}
			group.Items = append(group.Items, item)
		}
		group.Count = len(group.Items)
		if group.Count == 1 {
			group.Description = cause.One
		}
		if group.Count > 0 {
			account.NotJudged = append(account.NotJudged, group)
		}
	}
	var unbuilt []string
	addUnbuilt := func(count int, noun string) {
		if count > 0 {
			unbuilt = append(unbuilt, phrase.Count(count, noun))
		}
	}
	addUnbuilt(read.Charts, "chart")
	addUnbuilt(len(read.Of(source.Kustomization)), "kustomization")
	addUnbuilt(read.Releases, "release")
	account.Unbuilt = phrase.And(unbuilt)
	return account
}

// recordEdit enters in a report how an edit has ended, given what it returned. The caller adds the summary.
func (w *workspace) recordEdit(r *report.Report, to edit.Destination, tally edit.Tally, err error) {
	var faults diag.List
	if errors.As(err, &faults) {
		err = nil
	}
	r.Err = errors.Join(r.Err, err)
	r.Edit = &report.Edit{Diagnostics: slices.Concat(tally.Diagnostics, faults)}
	slices.SortStableFunc(r.Edit.Diagnostics, w.inOrder)
	switch {
	case err != nil, r.Edit.Diagnostics.Err() != nil:
		r.Edit.Outcome = report.Refused
	case to.Diff:
		r.Edit.Outcome = report.Diffed
	default:
		r.Edit.Outcome = report.Written
	}
}
