package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/source/judge"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

// mostNamed keeps any one section from filling a comment.
const mostNamed = 60

// VerdictsInMarkdown is [Text.Verdicts] for a comment or a job summary. cures has the suggestions for its workloads.
func (t Text) VerdictsInMarkdown(r Run, cures []judge.Suggestion) string {
	t.Color, t.Source = false, nil
	var p page
	d := t.digest(&r)
	title := "## Do the pods stay up?"
	if r.Base != "" {
		title += "\n\nAgainst " + code(r.Base) + ", **" + d.againstBase() + "**."
	}
	p.section(title, survivalGrid(d.together().Workloads), labelled("Not judged", d.unjudged()),
		labelled("First", d.first()))
	p.section(t.faultBlock(r.Faults(t.WithNotes)))
	for _, s := range d.shifts(true) {
		p.section("### Worse: "+code(s.name), "- "+strings.Join(s.sentences(), "\n- "), editBlock(s.changes[0].Edits))
	}
	if r.Base == "" {
		p.section(verdictGrid(d))
	}
	for _, tr := range d.troubles {
		var story strings.Builder
		if tr.story.Verdict == verify.Unknown {
			wrap(&story, "", phrase.Sentence(tr.story.Reason))
		} else {
			t.story(&story, tr.story)
		}
		first := tr.workloads[0]
		place := labelled("At", optionalCode(placeOf(first.At.File, first.At.Line, first.At.Origin)))
		p.section(fmt.Sprintf("### %s: %s", strings.TrimSuffix(phrase.Sentence(string(tr.severity)), "."), tr.Title),
			codes(d.names(tr.workloads), mostNamed),
			folded("How it comes about", strings.TrimPrefix(place+"\n\n"+block("text", story.String()), "\n\n")),
			labelled("Cure", tr.Cure), cureOf(tr, cures))
	}
	var better []string
	for _, s := range d.shifts(false) {
		better = append(better, "- "+code(s.name)+": "+strings.Join(s.sentences(), "; "))
	}
	if len(better) > 0 {
		p.section("### Better", strings.Join(better[:min(len(better), mostNamed)], "\n"))
	}
	var grounds strings.Builder
	t.grounds(&grounds, d)
	p.section(folded("What this rests on",
		block("text", strings.TrimSpace(grounds.String()+r.Account.Text("verified", false)))))
	return p.end()
}

func optionalCode(text string) string {
	if text == "" {
		return ""
	}
	return code(text)
}

// labelled takes text that is Markdown already.
func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return "**" + label + ":** " + text + "."
}

func survivalGrid(workloads []verify.Workload) string {
	rows := [][]string{{"Through", "Guaranteed", "Likely", "Fails", "Unknown"}}
	for _, s := range survivals(workloads) {
		rows = append(rows, []string{
			s.event, fmt.Sprint(s.guaranteed), fmt.Sprint(s.likely), fmt.Sprint(s.fail), fmt.Sprint(s.unknown),
		})
	}
	return grid(rows)
}

func (t Text) faultBlock(faults diag.List) string {
	var b strings.Builder
	_ = t.Write(&b, faults[:min(len(faults), mostNamed)]) // a builder takes all
	return block("text", b.String())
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
		o, _ := verify.Workload{Checks: outcomes}.Outcome(check)
		word := strings.Replace(verdictWord(o), "*", ", not proved", 1)
		if weight(o.Severity) > weight(diag.Note) {
			word = "**" + word + "**"
		}
		cells = append(cells, word)
	}
	return cells
}

func verdictGrid(d digest) string {
	rows := [][]string{headOfVerdicts()}
	for _, group := range d.alike() {
		rows = append(rows, rowOfVerdicts(codes(d.names(group), 2), group[0].Checks))
	}
	return grid(rows[:min(len(rows), mostNamed)])
}

func editBlock(edits []judge.Edit) string {
	var b strings.Builder
	for _, e := range edits[:min(len(edits), maxNames)] {
		b.WriteString(phrase.Printable("@@ "+strings.TrimPrefix(placeOf(e.File, e.Line, "")+": "+e.Object,
			": ")+" @@") + "\n")
		for _, side := range [][2]string{{"-", e.Before}, {"+", e.After}} {
			value := manifest.Parse("", []byte(side[1]))[0].Root
			if value != nil && e.Path != "" {
				value = manifest.NewMap(e.Path, value)
			}
			for line := range strings.Lines(yamlOf(value)) {
				b.WriteString(side[0] + line)
			}
		}
	}
	return block("diff", b.String())
}

func yamlOf(value *manifest.Node) string {
	if value == nil {
		return ""
	}
	return string(value.YAML())
}

// cureOf returns what the suggestion for the first workload of a trouble does about it.
func cureOf(tr trouble, cures []judge.Suggestion) string {
	w := tr.workloads[0]
	i := slices.IndexFunc(cures, func(s judge.Suggestion) bool {
		return s.Scope == w.Scope && s.Kind == w.Kind && s.Namespace == w.Namespace && s.Name == w.Name
	})
	if i < 0 {
		return ""
	}
	s := cures[i]
	holds := func(after []verify.Outcome) bool {
		o, _ := verify.Workload{Checks: after}.Outcome(tr.story.Check)
		return o.Severity == ""
	}
	lead := "For " + code(s.Name)
	switch {
	case holds(s.After) && tr.story.Check == verify.SurvivesUpgrade && s.Budget != nil:
		return lead + ":\n\n" + block("diff", budgetDiff(s))
	case holds(s.After) && s.Changed:
		return lead + ":\n\n" + block("diff", listDiff(s, s.Builder))
	case len(s.Alternatives) > 0 && s.Alternatives[0].NeedsCluster && holds(s.Alternatives[0].After):
		return lead + ", on nodes with room in three zones:\n\n" + block("diff", listDiff(s, s.Alternatives[0].Builder))
	}
	for _, advice := range s.Advice {
		if slices.Contains(advice.Cures, tr.story.Check) && !tr.IsPlain {
			return lead + ":\n\n" +
				block("text", phrase.Wrap("", phrase.Sentence(phrase.Printable(advice.Change)), lineWidth))
		}
	}
	return ""
}

func listDiff(s judge.Suggestion, list spread.Builder) string {
	const wholeList = 1000
	before := ""
	if len(s.Written().Elements()) > 0 {
		before = yamlOf(manifest.NewMap(workload.ConstraintsField, s.Written()))
	}
	edits := udiff.Lines(before, yamlOf(manifest.NewMap(workload.ConstraintsField, s.ListOf(list))))
	diff, _ := udiff.ToUnified("", "", before, edits, wholeList) // the edits are of that text
	_, lines, _ := strings.Cut(diff, " @@\n")
	return lines
}

func budgetDiff(s judge.Suggestion) string {
	var b strings.Builder
	for line := range strings.Lines(yamlOf(s.NewBudget())) {
		b.WriteString("+" + line)
	}
	return b.String()
}

// SuggestionsInMarkdown is [Text.Suggestions] for a comment or a job summary.
func (t Text) SuggestionsInMarkdown(suggestions []judge.Suggestion, faults diag.List, account Account) string {
	t.Color, t.Source = false, nil
	var p page
	groups, fine := t.alike(suggestions)
	var after []verify.Workload
	for _, s := range suggestions {
		after = append(after, verify.Workload{Name: s.Name, Checks: s.After, MadeUpCluster: s.MadeUpCluster})
	}
	p.section("## What keeps the pods up",
		fmt.Sprintf("Of %s, %d need nothing. With the changes below:", phrase.Count(len(after), "workload"), fine),
		survivalGrid(after), t.faultBlock(faults))
	for _, group := range groups {
		var names []string
		for _, s := range group {
			names = append(names, nameIn(s.Scope, shortName(s.Kind, s.Namespace, s.Name)))
		}
		s := group[0]
		rows := [][]string{headOfVerdicts(), rowOfVerdicts("before", s.Before), rowOfVerdicts("after", s.After)}
		diffs := []string{block("diff", budgetDiff(s))}
		if s.Changed {
			diffs = append(diffs, block("diff", listDiff(s, s.Builder)))
		}
		for _, other := range s.Alternatives {
			rows = append(rows, rowOfVerdicts(strings.ToLower(titleOf(other)), other.After))
			diffs = append(diffs, labelled(titleOf(other), other.Why), block("diff", listDiff(s, other.Builder)))
		}
		var details strings.Builder
		t.suggestion(&details, s, len(group) > 1)
		p.section(slices.Concat([]string{
			"### " + codes(names, maxPlaces), labelled("At", optionalCode(placeOf(s.File, s.Line, s.Origin))),
			grid(rows),
		},
			diffs, []string{folded("Price and advice", block("text", details.String()))})...)
	}
	var grounds strings.Builder
	t.assumptions(&grounds, after)
	p.section(folded("What this rests on",
		block("text", grounds.String()+Stronger(suggestions)+account.Text("verified", false))))
	return p.end()
}
