package report

import (
	"io"
	"slices"

	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

// Findings is the JSON form of a run's findings.
type Findings struct {
	Findings diag.List `json:"findings"`
	Account  Account   `json:"account"`
}

// JSON writes {"findings":[...],"account":{...}}.
func JSON(w io.Writer, list diag.List, account Account) error {
	return Indented(w, Findings{append(diag.List{}, list...), account})
}

// Tally counts findings by their severity.
func Tally(findings diag.List, notesShown bool) string {
	counts := map[diag.Severity]int{}
	unproved := 0
	for _, d := range findings {
		counts[d.Severity]++
		if d.Rule == verify.NotProved {
			unproved++
		}
	}
	line := phrase.Count(counts[diag.Error], "error") + ", " + phrase.Count(counts[diag.Warning], "warning") + ", " +
		phrase.Count(counts[diag.Note], "note")
	if counts[diag.Note] > 0 && !notesShown {
		line += " (see them with --notes)"
	}
	if unproved > 0 {
		line += "; " + phrase.Count(unproved, "workload") + " not proved"
	}
	return line
}

// Fails reports whether a finding is at least as severe as the word says. None is as severe as any other word.
func Fails(findings diag.List, least string) bool {
	limit := weight(diag.Severity(least))
	return limit > 0 && slices.ContainsFunc(findings, func(d diag.Diagnostic) bool {
		return weight(d.Severity) >= limit
	})
}

// weight orders severities, and is 0 for any other word.
func weight(severity diag.Severity) int {
	return slices.Index([]diag.Severity{diag.Note, diag.Warning, diag.Error}, severity) + 1
}

// OncePerPlace keeps the first of the findings that say the same of one place, as of a template, and counts the others.
func OncePerPlace(findings diag.List) (kept diag.List) {
	keyOf := func(d diag.Diagnostic) diag.Diagnostic {
		d.Object, d.Origin = "", ""
		return d
	}
	counts := map[diag.Diagnostic]int{}
	for _, d := range findings {
		counts[keyOf(d)]++
		if counts[keyOf(d)] == 1 {
			kept = append(kept, d)
		}
	}
	for i, d := range kept {
		if others := counts[keyOf(d)] - 1; others > 0 {
			kept[i].Message += " (also for " + phrase.Count(others, "more workload") + ")"
		}
	}
	return kept
}
