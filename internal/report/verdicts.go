package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread/verify"
)

// How much is listed without --verbose. An error is never left out.
const (
	maxNames       = 8
	maxPlaces      = 3
	maxAssumptions = 3
	maxUnknowns    = 5
	// few workloads get a row each, and each of their failures its story.
	few = 3
)

// verdictsAsText prints how many workloads stay up, what to change, and what was not judged.
func verdictsAsText(p Printer, r *Report) error {
	if r.Base != "" {
		return gateAsText(p, r)
	}
	t, plan := p.answerText(r), r.plan()
	var b strings.Builder
	wrap(&b, "", totalsOf(r.Workloads).sentence())
	if len(r.Workloads) <= few || t.verbose {
		t.verdictTable(&b, r)
	}
	t.actions(&b, r, plan.actions)
	var rest strings.Builder
	wrap(&rest, "", lineOfSingles(plan.singles, phrase.Printable, t.limit(maxPlaces)))
	t.unknowns(&rest, plan)
	t.premises(&rest, r)
	paragraph(&b, rest.String())
	p.say(tally(r.oncePerCause(), r.ShowsNotes))
	return p.answer(b.String() + t.Diagnostics(r.findingsBesideVerdicts()))
}

// paragraph writes a text, if there is any, after an empty line.
func paragraph(b *strings.Builder, text string) {
	if text != "" {
		b.WriteString("\n" + text)
	}
}

func (t Text) verdictTable(b *strings.Builder, r *Report) {
	var rows []row
	for _, w := range r.worstFirst() {
		rows = append(rows, t.rowOf(r.nameOf(w.ID), w))
	}
	if len(rows) > 0 {
		b.WriteString("\n")
	}
	t.table(b, rows)
}

func (t Text) unknowns(b *strings.Builder, p plan) {
	for _, line := range t.linesOfUnknowns(p.unknowns, t.limit(maxUnknowns)) {
		wrap(b, "Not judged: ", line)
	}
}

// actions writes the first actions and every error in full, and a line for each of the others.
func (t Text) actions(b *strings.Builder, r *Report, actions []Action) {
	var others strings.Builder
	isShown := map[string]bool{}
	for i, a := range actions {
		if i >= t.limit(maxCures) && len(a.errors) == 0 {
			wrap(&others, "also: ", a.Sentence+". Cause: "+a.Title+".")
			continue
		}
		cure := r.CureOf(a)
		change := fmt.Sprint(a.Workloads[0].ID, cure.Lines)
		if isShown[change] && len(cure.Lines) > 0 {
			cure = Cure{Words: "the change to " + a.Workloads[0].Name + " that is shown above"}
		}
		isShown[change] = true
		t.action(b, r, a, cure)
	}
	paragraph(b, others.String())
}

// tellsStories reports whether there is room to tell how each failure comes about.
func (t Text) tellsStories(r *Report) bool {
	shown := len(r.Workloads)
	if r.Base != "" {
		shown = len(r.withReportedChecks())
	}
	return t.verbose || shown <= few
}

func (r *Report) withReportedChecks() []Workload {
	return slices.DeleteFunc(slices.Clone(r.Workloads), func(w Workload) bool { return len(w.Reported) == 0 })
}

// action writes what goes down and when, why, and the change that cures it.
func (t Text) action(b *strings.Builder, r *Report, a Action, cure Cure) {
	label := string(a.Severity) + ":"
	var heading strings.Builder
	wrap(&heading, label+" ", a.Sentence)
	b.WriteString("\n" + strings.Replace(heading.String(), label, t.paint(label, a.Severity), 1))
	wrap(b, "  Cause: ", a.Title+". "+bracketed(a.Checks))

	first, forFirst := a.Workloads[0], ""
	if len(a.Workloads) > 1 {
		wrap(b, "  ", r.listOf(a.Workloads, max(t.limit(maxNames), len(a.errors))))
		forFirst = first.Name
	} else if len(r.Workloads) > 1 {
		wrap(b, "  ", r.nameOf(first.ID))
	}
	switch {
	case a.IsPlain && !t.verbose, len(a.Example.Story) == 0: // the cause says it all
	case t.tellsStories(r):
		wrap(b, "  ", prefixed("For ", forFirst, ":"))
		t.story(b, a.Example)
	default:
		wrap(b, "  ", phrase.Sentence(prefixed("for ", forFirst, ", ")+a.Example.Reason))
	}

	if a.At.File != "" && len(a.Workloads) > 1 {
		forFirst = allOf(len(a.Workloads))
	}
	t.cure(b, cure, forFirst)
}

// asSentence is empty for no words.
func asSentence(words string) string {
	if words == "" {
		return ""
	}
	return phrase.Sentence(words)
}

// prefixed puts a text between two others, and is empty if the text is.
func prefixed(before, text, after string) string {
	if text == "" {
		return ""
	}
	return before + text + after
}

// cure writes a change. forWhom names the workloads that its place and its lines are for, unless there is only one.
func (t Text) cure(b *strings.Builder, cure Cure, forWhom string) {
	wrap(b, "  Cure: ", cure.Words+".")
	if place := placeOf(cure.At.File, cure.At.Line, cure.At.Origin); place != "" {
		wrap(b, "  Where: ", place+prefixed(", for ", forWhom, ""))
	}
	writeLines(b, cure.Lines)
	wrap(b, "  ", asSentence(cure.Condition))
	b.WriteString(t.call("  To write it:", cure.Command))
}

func writeLines(b *strings.Builder, lines []string) {
	for _, line := range lines {
		b.WriteString("    " + phrase.Printable(line[:1]+" "+line[1:]) + "\n")
	}
}

// call returns a lead and a command of topospread that can be pasted into a shell. It returns "" for no arguments.
func (t Text) call(lead string, args []string) string {
	if len(args) == 0 {
		return ""
	}
	return shellCall(cmp.Or(lead, "   "), append(strings.Fields(t.program), args...))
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
