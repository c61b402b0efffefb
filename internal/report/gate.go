package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread/diag"
)

// This file prints the gate's answer for people. It is about the change alone, and counts nothing else.

// summaryOfChange completes the sentence "Against main, ...".
func (r *Report) summaryOfChange() string {
	changes := r.changesByWorkload()
	faults := len(slices.DeleteFunc(r.findingsBesideVerdicts(), func(d diag.Diagnostic) bool {
		return d.Severity != diag.Error
	}))
	if len(r.Changes)+len(r.Accepted)+faults == 0 && r.Err == nil {
		return "no verdict has changed"
	}
	parts := []string{"no workload got worse"}
	if len(changes.worse) > 0 {
		parts[0] = phrase.Count(len(changes.worse), "workload") + " got worse"
	}
	add := func(count int, one, many string) {
		if count == 1 {
			parts = append(parts, "1 "+one)
		} else if count > 1 {
			parts = append(parts, fmt.Sprint(count, " ", many))
		}
	}
	add(len(changes.better), "got better", "got better")
	add(len(changes.added), "is new with findings", "are new with findings")
	add(faults, "fault is new", "faults are new")
	add(len(r.Accepted), "change needs review", "changes need review")
	if r.Err != nil {
		return "the comparison is incomplete. In the rest, " + phrase.And(parts)
	}
	return phrase.And(parts)
}

// against names the base, as in "Against main (the merge base 1a2b3c4d5), ".
func (r *Report) against(quote func(string) string) string {
	if r.MergeBase == "" {
		return "Against " + quote(r.Base) + ", "
	}
	return "Against " + quote(r.Base) + " (the merge base " + r.MergeBase + "), "
}

// premisesOfChange says what the failures that are shown rest on.
func (t Text) premisesOfChange(b *strings.Builder, r *Report) {
	t.premises(b, &Report{Premises: r.Premises, Caveats: r.Caveats, Workloads: r.withReportedChecks()})
}

func gateAsText(p Printer, r *Report) error {
	t := p.answerText(r)
	var b strings.Builder
	wrap(&b, "", r.against(phrase.Printable)+r.summaryOfChange()+".")
	if len(r.Accepted) > 0 {
		b.WriteString("\n")
		t.accepted(&b, r, "review: ")
	}
	t.changes(&b, r)
	plan := r.plan()
	t.actions(&b, r, plan.actions)
	if t.verbose {
		t.verdictTable(&b, r)
	}
	var rest strings.Builder
	t.unknowns(&rest, plan)
	t.premisesOfChange(&rest, r)
	paragraph(&b, rest.String())
	return p.answer(b.String() + t.Diagnostics(r.findingsBesideVerdicts()))
}

func gateAsMarkdown(p Printer, r *Report) error {
	t := p.codeText(r)
	var page page
	page.section("## Do the pods stay up?", r.against(code)+"**"+r.summaryOfChange()+"**.")
	if len(r.Accepted) > 0 {
		var b strings.Builder
		t.accepted(&b, r, "- ")
		page.section("### To review", "These fail nothing by themselves.", block("text", b.String()))
	}
	if r.Err != nil {
		page.section("### Not compared", errorsBlock(strings.Split(r.Err.Error(), "\n")))
	}
	page.section(t.diagnosticsBlock(r.findingsBesideVerdicts()))
	changes := r.changesByWorkload()
	for _, worse := range changes.worse {
		page.section("### Worse: "+code(r.nameOf(worse[0].ID)), "- "+strings.Join(describeChanges(worse), "\n- "),
			differencesBlock(worse[0].Differences))
	}
	plan := r.plan()
	t.actionSections(&page, r, plan.actions)
	t.unknownSections(&page, plan)
	var lines []string
	for _, better := range atMost(changes.better, maxPerSection) {
		lines = append(lines, "- "+code(r.nameOf(better[0].ID))+": "+strings.Join(describeChanges(better), "; "))
	}
	if len(lines) > 0 {
		page.section("### Better", strings.Join(lines, "\n"))
	}
	page.section(folded("What cannot be built or read, with or without this change", errorsBlock(r.OldFailures)))
	var premises strings.Builder
	for _, remark := range r.Remarks {
		wrap(&premises, "", phrase.Sentence(remark))
	}
	t.premisesOfChange(&premises, r)
	page.section(folded("What this rests on", block("text", strings.TrimSpace(premises.String()))))
	page.section(t.callBlock(r.oneCommand(plan.actions)))
	return p.answer(page.end())
}

// errorsBlock shows the start of each of the first errors, since a program's complaint may be long.
func errorsBlock(errors []string) string {
	const most, longest = 20, 400
	var b strings.Builder
	errors = slices.Compact(slices.Clone(errors))
	for _, text := range atMost(errors, most) {
		wrap(&b, "- ", shortened(text, longest))
	}
	if len(errors) > most {
		fmt.Fprintf(&b, "and %d more\n", len(errors)-most)
	}
	return block("text", b.String())
}

func shortened(text string, longest int) string {
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest]) + "..."
	}
	return text
}
