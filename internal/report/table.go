package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

// A row is one line of a table of verdicts. It may have a short label, and a heading on a line of its own.
type row struct {
	heading, label string
	outcomes       []verify.Outcome
}

// rowOf heads a workload's verdicts with what they rest on.
func (t Text) rowOf(name string, w Workload) row {
	var premises []string
	if w.MinAvailable != "" {
		premises = append(premises, words.Demand(w.MinAvailable)+" must stay ready")
	}
	if w.Needs != nil && t.verbose {
		premises = append(premises, "needs "+words.Needs(w.Needs.Zones, w.Needs.NodesPerZone))
	}
	return row{heading: joinNonEmpty(": ", name, strings.Join(premises, "; ")), outcomes: w.shown()}
}

func (t Text) table(b *strings.Builder, rows []row) {
	const cell = 11
	if len(rows) == 0 {
		return
	}
	margin := 1
	for _, r := range rows {
		margin = max(margin, len(r.label))
	}
	line := func(label string, cells []string) {
		b.WriteString(strings.TrimRight(fmt.Sprintf("%-*s %s", margin, label, strings.Join(cells, "")), " ") + "\n")
	}
	var upper, lower []string
	for _, check := range verify.Checks() {
		name, isOfSurvival := strings.CutPrefix(string(check), "survives-")
		above := ""
		if isOfSurvival {
			above = "survives"
		}
		upper = append(upper, fmt.Sprintf("%-*s", cell, above))
		lower = append(lower, fmt.Sprintf("%-*s", cell, name))
	}
	line("", upper)
	line("", lower)
	for _, r := range rows {
		wrap(b, "", r.heading)
		var cells []string
		for _, check := range verify.Checks() {
			o := outcomeOf(check, r.outcomes)
			word := verdictWord(o)
			padding := strings.Repeat(" ", cell-len(word))
			if o.Severity != "" {
				word = t.paint(word, o.Severity)
			}
			cells = append(cells, word+padding)
		}
		line(r.label, cells)
	}
}

// outcomeOf returns the zero Outcome if the check does not apply.
func outcomeOf(check verify.Check, outcomes []verify.Outcome) verify.Outcome {
	o, _ := verify.Workload{Checks: outcomes}.Outcome(check)
	return o
}

// verdictWords returns what a row shows. Workloads for which it is the same can share a row.
func verdictWords(outcomes []verify.Outcome) string {
	var cells []string
	for _, check := range verify.Checks() {
		cells = append(cells, verdictWord(outcomeOf(check, outcomes)))
	}
	return strings.Join(cells, " ")
}

// verdictWord returns the word in a cell. A failure that is no error is named by its severity.
func verdictWord(o verify.Outcome) string {
	switch {
	case o.Verdict == "":
		return "-"
	case o.Verdict == verify.Likely && !o.Exhaustive:
		return "sampled"
	case o.Verdict != verify.Fails:
		return string(o.Verdict)
	case o.Severity == diag.Error:
		return "FAILS"
	}
	return cmp.Or(string(o.Severity), "accepted")
}
