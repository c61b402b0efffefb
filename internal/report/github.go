package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread/diag"
)

// maxAnnotations is how many annotations of each severity GitHub shows for one step. It drops the rest in silence.
const maxAnnotations = 10

// findingsAsAnnotations prints the workflow commands with which GitHub Actions annotates a pull request.
// What GitHub would drop goes to the log as plain lines.
func findingsAsAnnotations(p Printer, r *Report) error {
	message := strings.NewReplacer("%", "%25")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	levels := map[diag.Severity]string{diag.Error: "error", diag.Warning: "warning", diag.Note: "notice"}
	var b strings.Builder
	var beyondLimit diag.List
	counts := map[diag.Severity]int{}
	for _, d := range r.withWorstFindingsFirst().annotations() {
		counts[d.Severity]++
		if counts[d.Severity] > maxAnnotations {
			beyondLimit = append(beyondLimit, d)
			continue
		}
		place := ""
		if d.File != "" {
			place = "file=" + property.Replace(phrase.Printable(RelativeTo(p.Root, d.File))) + ","
		}
		if d.Line > 0 {
			place += fmt.Sprintf("line=%d,col=%d,", d.Line, d.Column)
		}
		text := message.Replace(withoutPlace(d))
		fmt.Fprintf(&b, "::%s %stitle=%s::%s\n", levels[d.Severity], place, d.Rule, text)
	}
	if len(beyondLimit) > 0 {
		p.say(fmt.Sprintf("GitHub shows %d annotations of each severity, so it does not show these %d:",
			maxAnnotations, len(beyondLimit)))
		p.Stderr.Print(Text{showsRule: true}.Diagnostics(beyondLimit))
	}
	return p.answer(b.String())
}

// withWorstFindingsFirst orders the findings of checks by their grades. Any other finding, such as a manifest that
// Kubernetes refuses, comes before them.
func (r *Report) withWorstFindingsFirst() *Report {
	type checkOfWorkload struct {
		id   ID
		rule string
	}
	ranks := map[checkOfWorkload]int{}
	for _, w := range r.Workloads {
		for _, o := range w.Checks {
			ranks[checkOfWorkload{w.ID, string(o.Check)}] = 1 + rankOfGrade(o.Grade)
		}
	}
	sorted := *r
	sorted.Findings = slices.SortedStableFunc(slices.Values(r.Findings), func(a, b Finding) int {
		return ranks[checkOfWorkload{a.ID, a.Rule}] - ranks[checkOfWorkload{b.ID, b.Rule}]
	})
	return &sorted
}

// withoutPlace returns a diagnostic's object, path and message.
func withoutPlace(d diag.Diagnostic) string {
	d.File, d.Line, d.Column, d.Severity = "", 0, 0, ""
	return d.Error()
}
