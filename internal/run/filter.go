package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

// A Filter says which findings are reported, and which of those fail the run.
// The project file fills in what is left unset.
type Filter struct {
	FailOn config.FailOn
	// Disable lists the rules to skip. If it is empty but not nil, the project file's list does not count either.
	Disable    []string
	ShowsNotes bool
	// Baseline names the file with the findings that are known. NoBaseline ignores the one that the project file names.
	Baseline   string
	NoBaseline bool
	// WriteBaseline names a file to write the findings to, in place of reporting them.
	WriteBaseline string
}

// withDefaults fills in from the project file what is unset, and checks the result.
func (f Filter) withDefaults(project config.Project) (Filter, error) {
	f.FailOn = cmp.Or(f.FailOn, project.FailOn, config.FailOnError)
	f.ShowsNotes = f.ShowsNotes || f.FailOn == config.FailOnNote
	if f.Disable == nil {
		f.Disable = project.Disable
	}
	if !f.NoBaseline {
		f.Baseline = cmp.Or(f.Baseline, project.Baseline)
	}
	known := RuleIDs()
	for _, id := range f.Disable {
		if !slices.Contains(known, id) {
			return f, errors.New("--disable: " + rule.NoSuch(id, known))
		}
	}
	return f, nil
}

// filter sorts findings, and drops those that are disabled or in the baseline. On request it writes the baseline.
func (w *workspace) filter(f Filter, r *report.Report, findings []report.Finding) ([]report.Finding, error) {
	findings = slices.DeleteFunc(findings, func(found report.Finding) bool {
		return slices.Contains(f.Disable, found.Rule) && found.Rule != rule.Invalid
	})
	slices.SortStableFunc(findings, func(a, b report.Finding) int { return w.inOrder(a.Diagnostic, b.Diagnostic) })

	var known baseline
	var remark string
	var err error
	switch {
	case f.WriteBaseline != "" && w.unread != nil:
		return nil, w.unread // a baseline of a part of the input would lose the rest
	case f.WriteBaseline != "":
		remark = "wrote %s to the baseline %s"
		known, err = w.writeBaseline(f.WriteBaseline, r.Command, findings)
	case f.Baseline != "":
		remark = "%s left out, being in the baseline %s"
		known, err = w.loadBaseline(f.Baseline)
	default:
		return findings, nil
	}
	if err != nil {
		return nil, err
	}
	fresh := known.newAmong(findings)
	r.Remarks = append(r.Remarks, fmt.Sprintf(remark, phrase.Count(len(findings)-len(fresh), "finding"), known.file))
	return fresh, nil
}

// findingsOf is for diagnostics from reading or from lint, which say only in words which object they are about.
func findingsOf(scope report.Scope, list diag.List) (findings []report.Finding) {
	for _, d := range list {
		findings = append(findings, report.Finding{ID: scope.Qualify(workload.ParseID(d.Object)), Diagnostic: d})
	}
	return findings
}

func failsOnAny(failOn config.FailOn, findings []report.Finding) bool {
	return slices.ContainsFunc(findings, func(f report.Finding) bool { return failOn.Includes(f.Severity) })
}
