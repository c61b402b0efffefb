package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

// This file sums up verify's verdicts for people. Text and Markdown share it.

// A cause is one reason why checks fail, such as a single replica, with all the workloads that have it.
type cause struct {
	words.Trouble
	severity  diag.Severity
	checks    []verify.Check
	workloads []Workload
	// example is a failure of the first workload, whose story stands for all.
	example verify.Outcome
}

// causes groups the reported failures by their cause, the most pressing first.
func (r *Report) causes() (causes []cause) {
	type failure struct {
		workload *Workload
		verify.Outcome
	}
	var failures []failure
	for i, w := range r.Workloads {
		for _, o := range w.reported() {
			if o.Severity != diag.Note || r.ShowsNotes || r.Base != "" {
				failures = append(failures, failure{&r.Workloads[i], o})
			}
		}
	}
	type key struct {
		cause    string
		severity diag.Severity
		// lacking sets the unknown verdicts apart by what they would need to know.
		lacking string
	}
	keyOf := func(f failure) key {
		if f.Verdict == verify.Unknown {
			return key{f.Cause, f.Severity, f.Reason}
		}
		return key{cause: f.Cause, severity: f.Severity}
	}
	for _, alike := range groupBy(failures, keyOf) {
		first := alike[0]
		c := cause{Trouble: words.Troubles[rankOf(first.Cause)], severity: first.Severity, example: first.Outcome}
		if first.Verdict == verify.Unknown && len(first.workload.Remedies) > 0 {
			c.Cure = strings.Join(first.workload.Remedies, "; ")
		}
		for i, f := range alike {
			if !slices.Contains(c.checks, f.Check) {
				c.checks = append(c.checks, f.Check)
			}
			if i == 0 || alike[i-1].workload != f.workload {
				c.workloads = append(c.workloads, *f.workload)
			}
		}
		causes = append(causes, c)
	}
	slices.SortStableFunc(causes, func(a, b cause) int {
		return cmp.Or(loudestFirst(a.severity, b.severity), rankOf(a.ID)-rankOf(b.ID))
	})
	return causes
}

// Examples returns the workloads whose failure is told to explain a cause. Only their cures are ever shown.
func (r *Report) Examples() (ids []ID) {
	for _, c := range r.causes() {
		ids = append(ids, c.workloads[0].ID)
	}
	return ids
}

// rankOf returns the index of a cause in words.Troubles, which lists the most pressing first.
func rankOf(causeID string) int {
	return slices.IndexFunc(words.Troubles, func(t words.Trouble) bool { return t.ID == causeID })
}

// firstToFix says what to do before all else. It returns "" if nothing fails.
func firstToFix(causes []cause) string {
	if len(causes) == 0 {
		return ""
	}
	c := causes[0]
	return fmt.Sprintf("%s (%s): %s", c.Title, phrase.Count(len(c.workloads), "workload"), c.Cure)
}

// reported returns the outcomes of the checks in [Workload.Reported].
func (w Workload) reported() (outcomes []verify.Outcome) {
	for _, o := range w.Checks {
		if slices.Contains(w.Reported, o.Check) {
			outcomes = append(outcomes, o)
		}
	}
	return outcomes
}

// shown returns all outcomes as a table shows them: a failure that has been accepted has no severity.
func (w Workload) shown() []verify.Outcome {
	outcomes := slices.Clone(w.Checks)
	for i, o := range outcomes {
		if !slices.Contains(w.Reported, o.Check) {
			outcomes[i].Severity = ""
		}
	}
	return outcomes
}

func (w Workload) countReported(severity diag.Severity) (count int) {
	for _, o := range w.Checks {
		if o.Severity == severity && slices.Contains(w.Reported, o.Check) {
			count++
		}
	}
	return count
}

// worstFirst orders the workloads by their number of errors, then of warnings, and then of notes.
func (r *Report) worstFirst() []Workload {
	return slices.SortedStableFunc(slices.Values(r.Workloads), func(a, b Workload) int {
		more := func(severity diag.Severity) int { return b.countReported(severity) - a.countReported(severity) }
		return cmp.Or(more(diag.Error), more(diag.Warning), more(diag.Note))
	})
}

// A survival counts the verdicts of the workloads on one kind of event.
type survival struct {
	event    string
	verdicts map[verify.Verdict]int
	total    int
}

// survivals leaves out an event for which no workload was checked.
func survivals(workloads []Workload) (all []survival) {
	events := []struct {
		check verify.Check
		name  string
	}{
		{verify.SurvivesRollout, "a rollout"},
		{verify.SurvivesUpgrade, "a node upgrade"},
		{verify.SurvivesNode, "a lost node"},
		{verify.SurvivesZone, "a lost zone"},
	}
	for _, event := range events {
		s := survival{event: event.name, verdicts: map[verify.Verdict]int{}}
		for _, w := range workloads {
			if o, applies := w.Outcome(event.check); applies {
				s.verdicts[o.Verdict]++
				s.total++
			}
		}
		if s.total > 0 {
			all = append(all, s)
		}
	}
	return all
}

// notJudged says how much has no verdict. It returns "" if everything has one.
func (r *Report) notJudged() string {
	var parts []string
	unknown := 0
	for _, w := range r.Workloads {
		if slices.ContainsFunc(w.Checks, func(o verify.Outcome) bool { return o.Verdict == verify.Unknown }) {
			unknown++
		}
	}
	if unknown > 0 {
		parts = append(parts, phrase.Count(unknown, "workload")+", in whole or in part")
	}
	for _, group := range r.Account.NotJudged {
		if group.mayHidePods() {
			parts = append(parts, fmt.Sprint(group.Count, " ", group.Description))
		}
	}
	return strings.Join(parts, "; ")
}

// needs returns the smallest cluster that meets the needs of every workload, or nil if none states any.
func (r *Report) needs() *verify.Needs {
	var all verify.Result
	for _, w := range r.Workloads {
		all.Workloads = append(all.Workloads, w.Workload)
	}
	return all.Needs()
}
