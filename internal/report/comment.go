package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

// maxPerSection keeps any one section from filling a comment.
const maxPerSection = 60

// codeText returns the style of the text that Markdown shows in code blocks.
func (p Printer) codeText(r *Report) Text {
	return Text{program: p.Program, verbose: p.Verbose, showsNotes: r.ShowsNotes}
}

// verdictsAsMarkdown prints verify's answer as a comment on a pull request, or as a job summary.
func verdictsAsMarkdown(p Printer, r *Report) error {
	if r.Base != "" {
		return gateAsMarkdown(p, r)
	}
	t := p.codeText(r)
	var page page
	causes := r.causes()
	page.section("## Do the pods stay up?", survivalGrid(r.Workloads), labelled("Not judged", r.notJudged()),
		labelled("First", firstToFix(causes)))
	page.section(t.diagnosticsBlock(r.findingsBesideVerdicts()))
	page.section(verdictGrid(r))
	for _, c := range causes {
		t.causeSection(&page, r, c)
	}
	var premises strings.Builder
	t.premises(&premises, r)
	premises.WriteString(r.Account.Text("verified", false))
	page.section(folded("What this rests on", block("text", strings.TrimSpace(premises.String()))))
	return p.answer(page.end())
}

func (t Text) causeSection(page *page, r *Report, c cause) {
	var story strings.Builder
	if c.example.Verdict == verify.Unknown {
		wrap(&story, "", phrase.Sentence(c.example.Reason))
	} else {
		t.story(&story, c.example)
	}
	page.section(
		fmt.Sprintf("### %s: %s", strings.TrimSuffix(phrase.Sentence(string(c.severity)), "."), c.Title),
		codes(r.namesOf(c.workloads), maxPerSection),
		folded("How it comes about", joinNonEmpty("\n\n", placeLine(c.workloads[0]), block("text", story.String()))),
		labelled("Cure", c.Cure),
		cureOf(c),
	)
}

func placeLine(w Workload) string {
	if w.place() == "" {
		return ""
	}
	return labelled("At", code(w.place()))
}

// labelled takes text that is Markdown already. It returns "" if there is no text.
func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return "**" + label + ":** " + text + "."
}

func survivalGrid(workloads []Workload) string {
	rows := [][]string{{"Through", "Guaranteed", "Likely", "Fails", "Unknown"}}
	for _, s := range survivals(workloads) {
		cells := []string{s.event}
		for _, verdict := range []verify.Verdict{verify.Guaranteed, verify.Likely, verify.Fails, verify.Unknown} {
			cells = append(cells, strconv.Itoa(s.verdicts[verdict]))
		}
		rows = append(rows, cells)
	}
	return grid(rows)
}

func (t Text) diagnosticsBlock(list diag.List) string {
	return block("text", t.Diagnostics(atMost(list, maxPerSection)))
}

func headOfVerdicts() []string {
	head := []string{""}
	for _, check := range verify.Checks() {
		head = append(head, strings.Replace(string(check), "survives-", "survives ", 1))
	}
	return head
}

func rowOfVerdicts(label string, outcomes []verify.Outcome) []string {
	cells := []string{label}
	for _, check := range verify.Checks() {
		o := outcomeOf(check, outcomes)
		word := strings.Replace(verdictWord(o), "*", ", not proved", 1)
		if o.Severity == diag.Error || o.Severity == diag.Warning {
			word = "**" + word + "**"
		}
		cells = append(cells, word)
	}
	return cells
}

// verdictGrid has one row for all the workloads that have the same verdicts, the worst first.
// If the workloads are many, it leaves out those without a warning or an error.
func verdictGrid(r *Report) string {
	workloads := r.worstFirst()
	if len(workloads) > few {
		workloads = slices.DeleteFunc(workloads, func(w Workload) bool {
			return w.countReported(diag.Error)+w.countReported(diag.Warning) == 0
		})
	}
	rows := [][]string{headOfVerdicts()}
	for _, alike := range groupBy(workloads, func(w Workload) string { return verdictWords(w.shown()) }) {
		rows = append(rows, rowOfVerdicts(codes(r.namesOf(alike), 2), alike[0].shown()))
	}
	return grid(atMost(rows, maxPerSection))
}

func differencesBlock(differences []Difference) string {
	var b strings.Builder
	for _, d := range atMost(differences, maxNames) {
		side := func(sign, valueAsJSON string) {
			value := manifest.Parse("", []byte(valueAsJSON))[0].Root
			if value != nil && d.Path != "" {
				value = manifest.NewMap(d.Path, value)
			}
			b.WriteString(prefixedYAML(sign, value))
		}
		b.WriteString("@@ " + phrase.Printable(joinNonEmpty(": ", placeOf(d.File, d.Line, ""), d.Object)) + " @@\n")
		side("-", d.Before)
		side("+", d.After)
	}
	return block("diff", b.String())
}

// cureOf shows what the suggestion for the first workload does about a cause. It returns "" if that does nothing.
func cureOf(c cause) string {
	s, check := c.workloads[0].Suggestion, c.example.Check
	if s == nil {
		return ""
	}
	holdsIn := func(after []verify.Outcome) bool { return outcomeOf(check, after).Severity == "" }
	lead := "For " + code(s.Name)
	switch {
	case holdsIn(s.After) && check == verify.SurvivesUpgrade && s.Budget != nil:
		return lead + ":\n\n" + budgetDiff(s)
	case holdsIn(s.After) && s.Changed:
		return lead + ":\n\n" + constraintsDiff(s, s.Builder)
	case len(s.Alternatives) > 0 && s.Alternatives[0].NeedsCluster && holdsIn(s.Alternatives[0].After):
		return lead + ", on nodes with room in three zones:\n\n" + constraintsDiff(s, s.Alternatives[0].Builder)
	}
	for _, advice := range s.Advice {
		if slices.Contains(advice.Cures, check) && !c.IsPlain {
			var b strings.Builder
			wrap(&b, "", phrase.Sentence(joinNonEmpty(". But ", advice.Change, advice.Price)))
			return lead + ":\n\n" + block("text", b.String())
		}
	}
	return ""
}

// constraintsDiff returns a block with the diff from the written constraints to others.
func constraintsDiff(s *Suggestion, to spread.Builder) string {
	const contextLines = 1000 // the whole list
	before := ""
	if len(s.Written) > 0 {
		before = string(manifest.NewMap(workload.ConstraintsField, nodeOf(s.Written, s.Placeholders)).YAML())
	}
	after := string(manifest.NewMap(workload.ConstraintsField, s.ConstraintsToWrite(to)).YAML())
	diff, _ := udiff.ToUnified("", "", before, udiff.Lines(before, after), contextLines) // the edits are of that text
	_, lines, _ := strings.Cut(diff, " @@\n")
	return block("diff", lines)
}

func budgetDiff(s *Suggestion) string { return block("diff", prefixedYAML("+", s.BudgetToWrite())) }

// suggestionsAsMarkdown prints suggest's answer as a comment on a pull request, or as a job summary.
func suggestionsAsMarkdown(p Printer, r *Report) error {
	t := p.codeText(r)
	var page page
	groups, fine := t.groupSuggestions(r.Workloads)
	after := slices.Clone(r.Workloads)
	for i, w := range after {
		after[i].Checks = w.Suggestion.After
	}
	page.section("## What keeps the pods up",
		fmt.Sprintf("Of %s, %d need nothing. With the changes below:", phrase.Count(len(after), "workload"), fine),
		survivalGrid(after), block("text", t.heldBackLines(r.Workloads)), t.diagnosticsBlock(r.Faults))
	for _, group := range groups {
		t.suggestionSection(&page, group)
	}
	var premises strings.Builder
	t.assumptions(&premises, r.Workloads)
	premises.WriteString(r.Account.Text("verified", false))
	page.section(folded("What this rests on", block("text", premises.String())))
	return p.answer(page.end())
}

func (t Text) suggestionSection(page *page, group []Workload) {
	var names []string
	for _, w := range group {
		names = append(names, w.ID.describe())
	}
	s := group[0].Suggestion
	rows := [][]string{headOfVerdicts(), rowOfVerdicts("before", s.Before), rowOfVerdicts("after", s.After)}
	diffs := []string{budgetDiff(s)}
	if s.Changed {
		diffs = append(diffs, constraintsDiff(s, s.Builder))
	}
	for _, other := range s.Alternatives {
		rows = append(rows, rowOfVerdicts(strings.ToLower(titleOf(other)), other.After))
		diffs = append(diffs, labelled(titleOf(other), other.Why), constraintsDiff(s, other.Builder))
	}
	var details strings.Builder
	t.suggestion(&details, group)
	page.section("### "+codes(names, maxPlaces), placeLine(group[0]), grid(rows), joinNonEmpty("\n\n", diffs...),
		folded("Price and advice", block("text", details.String())))
}
