package report

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

func findingsAsText(p Printer, r *Report) error {
	findings := r.merge(r.Findings)
	if len(findings) > 0 {
		p.say(tally(findings, r.ShowsNotes))
	}
	text := p.answerText(r)
	text.showsRule = true
	return p.answer(text.Diagnostics(r.withoutHiddenNotes(findings)))
}

// InOrderOf returns the function that orders diagnostics by the given files, after any others, and then by position.
func InOrderOf(files []string) func(a, b diag.Diagnostic) int {
	rank := make(map[string]int, len(files))
	for i, file := range files {
		rank[file] = i + 1
	}
	return func(a, b diag.Diagnostic) int {
		return cmp.Or(cmp.Compare(rank[a.File], rank[b.File]), cmp.Compare(a.File, b.File),
			cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	}
}

// RelativeTo returns a file's name as it is seen from a folder, with forward slashes.
func RelativeTo(folder, file string) string {
	from, _ := filepath.Abs(folder) // without a working folder, Rel fails
	to, _ := filepath.Abs(file)
	relative, err := filepath.Rel(from, to)
	if err != nil || file == "<stdin>" || file == "<render-with>" || file == "" {
		return filepath.ToSlash(file)
	}
	return filepath.ToSlash(relative)
}

// merge lists a finding that several scopes share only once. If there are several, each finding names its clusters.
func (r *Report) merge(findings []Finding) diag.List {
	merged := diag.List{}
	if len(r.Scopes) < 2 {
		for _, f := range findings {
			merged = append(merged, f.Diagnostic)
		}
		return merged
	}
	clusters := map[diag.Diagnostic][]string{}
	for _, f := range findings {
		if clusters[f.Diagnostic] == nil {
			merged = append(merged, f.Diagnostic)
		}
		clusters[f.Diagnostic] = append(clusters[f.Diagnostic], f.ID.Cluster)
	}
	for i, d := range merged {
		if names := clusters[d]; names[0] != "" {
			merged[i].Message += " (in cluster " + phrase.And(names) + ")"
		}
	}
	return merged
}

// withoutHiddenNotes never hides that a check is not proved, since silence would say that it is.
func (r *Report) withoutHiddenNotes(list diag.List) diag.List {
	return slices.DeleteFunc(slices.Clone(list), func(d diag.Diagnostic) bool {
		return d.Severity == diag.Note && !r.ShowsNotes && d.Rule != verify.NotProved
	})
}

// findingsBesideVerdicts returns the findings that no verdict and no action tells of, such as an invalid field.
func (r *Report) findingsBesideVerdicts() diag.List {
	checks := verify.Checks()
	return slices.DeleteFunc(r.merge(r.Findings), func(d diag.Diagnostic) bool {
		return slices.Contains(checks, verify.Check(d.Rule)) || isOfServing(d.Rule) ||
			d.Severity == diag.Note && !r.ShowsNotes
	})
}

// annotations returns what to mark in a pull request: what the gate has accepted, what got worse, and the findings.
func (r *Report) annotations() diag.List {
	var accepted diag.List
	for _, a := range r.acceptedInOrder() {
		accepted = append(accepted, a.annotation())
	}
	return r.withoutHiddenNotes(slices.Concat(accepted, r.annotationsOfChanges(), r.oncePerCause()))
}

// oncePerCause returns the findings, but only the first of those that have one cause in one workload.
// For example, a single replica fails four checks and gets one finding.
func (r *Report) oncePerCause() diag.List {
	workloads := map[ID]*Workload{}
	for i, w := range r.Workloads {
		workloads[w.ID] = &r.Workloads[i]
	}
	type causeInWorkload struct {
		id       ID
		cause    string
		severity diag.Severity
	}
	seen := map[causeInWorkload]bool{}
	return r.merge(slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool {
		w := workloads[f.ID]
		if w == nil {
			return false
		}
		outcome, isOfCheck := w.Outcome(verify.Check(f.Rule))
		key := causeInWorkload{f.ID, outcome.Cause, f.Severity}
		isRepeat := isOfCheck && seen[key]
		seen[key] = true
		return isRepeat
	}))
}

// tally counts findings by their severity, as in "1 error, 0 warnings, 2 notes".
func tally(findings diag.List, showsNotes bool) string {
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
	if counts[diag.Note] > 0 && !showsNotes {
		line += " (see them with --notes)"
	}
	if unproved > 0 {
		line += "; " + phrase.Count(unproved, "workload") + " not proved"
	}
	return line
}

// loudestFirst orders severities: an error, a warning, a note.
func loudestFirst(a, b diag.Severity) int {
	order := []diag.Severity{diag.Error, diag.Warning, diag.Note}
	return slices.Index(order, a) - slices.Index(order, b)
}

// oncePerPlace keeps the first of the findings that say the same about one place, and counts the others.
// Many workloads have the same place if they come from one template.
func oncePerPlace(findings diag.List) (kept diag.List) {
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
