package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/words"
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
	plan := r.plan()
	page.section("## Do the pods stay up?", totalsOf(r.Workloads).sentence())
	page.section(t.diagnosticsBlock(r.findingsBesideVerdicts()))
	t.actionSections(&page, r, plan.actions)
	page.section(lineOfSingles(plan.singles, code, maxNames))
	t.unknownSections(&page, plan)
	if r.Account.mayHidePods() {
		page.section("**Passed over:**", block("text", r.Account.Text("verified", false)))
	}
	page.section(folded("The verdicts", verdictGrid(r)))
	var premises strings.Builder
	t.premises(&premises, r)
	page.section(folded("What this rests on", block("text", premises.String())))
	page.section(t.callBlock(r.oneCommand(plan.actions)))
	return p.answer(page.end())
}

func (t Text) actionSections(page *page, r *Report, actions []Action) {
	for _, a := range actions {
		var story strings.Builder
		t.story(&story, a.Example)
		if len(a.Example.Story) == 0 {
			story.Reset()
		}
		first, cure := a.Workloads[0], r.CureOf(a)
		where := placeOf(cure.At.File, cure.At.Line, cure.At.Origin)
		if where != "" {
			where = "At " + code(where)
		}
		if where != "" && len(a.Workloads) > 1 {
			whom := code(first.Name)
			if a.At.File != "" {
				whom = allOf(len(a.Workloads))
			}
			where += ", for " + whom
		}
		page.section(
			fmt.Sprintf("### %s: %s", strings.TrimSuffix(phrase.Sentence(string(a.Severity)), "."), a.Title),
			phrase.Sentence(a.sentenceWith(code)),
			codes(r.namesOf(a.Workloads), max(maxNames, min(len(a.errors), maxPerSection))),
			folded("How it comes about", block("text", story.String())),
			cureInMarkdown(a, cure),
			prefixed("", where, "."),
			diffBlock(cure.Lines),
			wrappedBlock(asSentence(cure.Condition)),
			t.callBlock("To write it:", cure.Command),
		)
	}
}

func (t Text) unknownSections(page *page, p plan) {
	var b strings.Builder
	for _, line := range t.linesOfUnknowns(p.unknowns, t.limit(maxPerSection)) {
		wrap(&b, "- ", line)
	}
	if b.Len() > 0 {
		page.section("### Not judged", block("text", b.String()))
	}
}

// cureInMarkdown puts words that are not the usual ones into a block, since they may have users' text.
func cureInMarkdown(a Action, cure Cure) string {
	if cure.Words == words.Troubles[rankOf(a.ID)].Cure || len(cure.Lines) > 0 {
		return labelled("Cure", cure.Words)
	}
	return "**Cure:**\n\n" + wrappedBlock(phrase.Sentence(cure.Words))
}

func wrappedBlock(text string) string {
	var b strings.Builder
	wrap(&b, "", text)
	return block("text", b.String())
}

// callBlock returns a lead and a command of topospread. It returns "" for no arguments.
func (t Text) callBlock(lead string, args []string) string {
	if len(args) == 0 {
		return ""
	}
	return lead + "\n\n" + block("sh", strings.TrimSpace(t.call("", args)))
}

func diffBlock(lines []string) string {
	var b strings.Builder
	for _, line := range lines {
		b.WriteString(phrase.Printable(line) + "\n")
	}
	return block("diff", b.String())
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
		word := verdictWord(o)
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

// suggestionsAsMarkdown prints suggest's answer as a comment on a pull request, or as a job summary.
func suggestionsAsMarkdown(p Printer, r *Report) error {
	t := p.codeText(r)
	var page page
	sorted := t.sortSuggestions(r.Workloads)
	groups := sorted.groups
	page.section("## What keeps the pods up", sorted.sentence(), t.diagnosticsBlock(r.Faults))
	for _, group := range groups {
		t.suggestionSection(&page, group)
	}
	page.section(lineOfSingles(sorted.singles, code, maxNames))
	t.unknownSections(&page, sorted.plan)
	page.section(block("text", t.heldBackLines(r.Workloads)))
	var premises strings.Builder
	t.madeUpAndAssumed(&premises, r.Workloads)
	premises.WriteString(r.Account.Text("verified", false))
	page.section(folded("What this rests on", block("text", premises.String())))
	page.section(t.callBlock(r.callToWrite()))
	return p.answer(page.end())
}

func (t Text) suggestionSection(page *page, group []Workload) {
	var names []string
	for _, w := range group {
		names = append(names, w.ID.describe())
	}
	s := group[0].Suggestion
	rows := [][]string{headOfVerdicts(), rowOfVerdicts("before", s.Before), rowOfVerdicts("after", s.After)}
	diffs := []string{diffBlock(budgetLines(s))}
	if s.Changed {
		diffs = append(diffs, diffBlock(constraintLines(s, s.Builder)))
	}
	for _, other := range s.Alternatives {
		rows = append(rows, rowOfVerdicts(strings.ToLower(titleOf(other)), other.After))
		diffs = append(diffs, labelled(titleOf(other), other.Why), diffBlock(constraintLines(s, other.Builder)))
	}
	var details strings.Builder
	t.priceAndAdvice(&details, s)
	page.section("### "+codes(names, maxPlaces), placeLine(group[0]), grid(rows), joinNonEmpty("\n\n", diffs...),
		folded("Price and advice", block("text", details.String())))
}
