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
func rowOf(name string, w verify.Workload) row {
	var premises []string
	if w.MinAvailable != "" {
		premises = append(premises, words.Demand(w.MinAvailable)+" must stay ready")
	}
	if w.Needs != nil {
		premises = append(premises, "needs "+words.Needs(w.Needs.Nodes, w.Needs.Zones))
	}
	heading := name + ": " + strings.Join(premises, "; ")
	return row{heading: strings.TrimSuffix(heading, ": "), outcomes: w.Checks}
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
		upper = append(upper, fmt.Sprintf("%-*s", cell, map[bool]string{true: "survives"}[isOfSurvival]))
		lower = append(lower, fmt.Sprintf("%-*s", cell, name))
	}
	line("", upper)
	line("", lower)
	isSampled := false
	for _, r := range rows {
		wrap(b, "", r.heading)
		var cells []string
		for _, check := range verify.Checks() {
			o, _ := verify.Workload{Checks: r.outcomes}.Outcome(check)
			word := verdictWord(o)
			isSampled = isSampled || strings.HasSuffix(word, "*")
			padding := strings.Repeat(" ", cell-len(word))
			if o.Severity != "" {
				word = t.paint(word, o.Severity)
			}
			cells = append(cells, word+padding)
		}
		line(r.label, cells)
	}
	if isSampled {
		b.WriteString("* not proved: it held in all that was sampled\n")
	}
}

// verdictWord names a failure that is no error by its severity.
func verdictWord(o verify.Outcome) string {
	switch {
	case o.Verdict == "":
		return "-"
	case o.Verdict == verify.Likely && !o.Exhaustive:
		return "likely*"
	case o.Verdict != verify.Fails:
		return string(o.Verdict)
	case o.Severity == diag.Error:
		return "FAILS"
	}
	return cmp.Or(string(o.Severity), "accepted")
}
