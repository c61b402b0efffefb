package report

import (
	"fmt"
	"strings"

	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

// How much is listed without --verbose. An error is never left out.
const (
	maxNames       = 8
	maxPlaces      = 3
	maxAssumptions = 5
	maxCauses      = 10
	// few workloads get a row each, and need no summing up.
	few = 3
)

// verdictsAsText prints how many workloads stay up, or a table if they are few, and then each cause of failures once.
func verdictsAsText(p Printer, r *Report) error {
	if r.Base != "" {
		return gateAsText(p, r)
	}
	t := p.answerText(r)
	var b strings.Builder
	causes := r.causes()
	opensWithTotals := len(r.Workloads) > few
	if opensWithTotals {
		totals(&b, r, causes)
	}
	if !opensWithTotals || t.verbose {
		t.verdictTable(&b, r)
	}
	t.causes(&b, r, causes)
	t.premises(&b, r)
	if len(r.Workloads) > few && !t.verbose {
		b.WriteString("--verbose shows the verdicts of each workload.\n")
	}
	p.say(tally(r.oncePerCause(), r.ShowsNotes))
	return p.answer(b.String() + t.Diagnostics(r.findingsBesideVerdicts()))
}

func totals(b *strings.Builder, r *Report, causes []cause) {
	for i, s := range survivals(r.Workloads) {
		if i == 0 {
			fmt.Fprintf(b, "Of %s, those that stay up through\n", phrase.Count(len(r.Workloads), "workload"))
		}
		likely := s.verdicts[verify.Likely]
		fmt.Fprintf(b, "  %-15s %d of %d", s.event+":", s.verdicts[verify.Guaranteed]+likely, s.total)
		if likely > 0 {
			fmt.Fprintf(b, " (%d only likely)", likely)
		}
		b.WriteString("\n")
	}
	if notJudged := r.notJudged(); notJudged != "" {
		wrap(b, "Not judged: ", notJudged+".")
	}
	if first := firstToFix(causes); first != "" {
		wrap(b, "First: ", first+".")
	}
}

func (t Text) verdictTable(b *strings.Builder, r *Report) {
	var rows []row
	for _, w := range r.worstFirst() {
		rows = append(rows, rowOf(r.nameOf(w.ID), w))
	}
	if b.Len() > 0 {
		b.WriteString("\n")
	}
	t.table(b, rows)
}

func (t Text) causes(b *strings.Builder, r *Report, causes []cause) {
	limit := t.limit(maxCauses)
	lesser := 0
	for _, c := range causes {
		if c.severity != diag.Error {
			lesser++
		}
		if lesser <= limit {
			t.cause(b, r, c)
		}
	}
	if lesser > limit {
		fmt.Fprintf(b, "\nand %s, none of an error, which --verbose tells\n", phrase.Count(lesser-limit, "more cause"))
	}
}

// cause writes which workloads have a cause, how it takes the first of them down, and the cure.
func (t Text) cause(b *strings.Builder, r *Report, c cause) {
	fmt.Fprintf(b, "\n%s %s\n", t.paint(string(c.severity)+":", c.severity), c.Title)
	first := c.workloads[0]
	switch {
	case len(c.workloads) == 1:
		wrap(b, "  ", joinNonEmpty(", at ", r.nameOf(first.ID), first.place()))
	case c.severity == diag.Error:
		wrap(b, "  ", r.listOf(c.workloads, len(c.workloads)))
	default:
		wrap(b, "  ", r.listOf(c.workloads, t.limit(maxNames)))
	}
	switch {
	case c.example.Verdict == verify.Unknown:
		wrap(b, "  ", phrase.Sentence(c.example.Reason))
	case c.IsPlain && !t.verbose: // the title says it all
	case len(c.workloads) == 1:
		t.story(b, c.example)
	default:
		wrap(b, "  ", "For "+joinNonEmpty(", at ", r.nameOf(first.ID), placeOf(first.At.File, first.At.Line, ""))+":")
		if !t.verbose && c.example.Check != verify.SurvivesNode && c.example.Check != verify.SurvivesZone {
			c.example.Ready = nil // where one workload of many has its pods says little
		}
		t.story(b, c.example)
	}
	wrap(b, "  Cure: ", c.Cure+". "+bracketed(c.checks))
}

func bracketed(checks []verify.Check) string {
	if len(checks) == len(verify.Checks()) {
		return "[all checks]"
	}
	names := make([]string, len(checks))
	for i, check := range checks {
		names[i] = string(check)
	}
	return "[" + strings.Join(names, ", ") + "]"
}
