package report

import (
	"fmt"
	"strings"

	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

// The most that is shown without --verbose. No error counts against any.
const (
	maxNames       = 8
	maxPlaces      = 3
	maxAssumptions = 5
	maxStories     = 10
	// few workloads need no summing up.
	few = 3
)

// Verdicts writes how many workloads stay up, a table of those that are in trouble, and then each cause once.
func (t Text) Verdicts(r Run) string {
	var b strings.Builder
	d := t.digest(&r)
	if len(d.workloads) > few || r.Base != "" {
		opening(&b, d)
	}
	if len(d.workloads) <= few && r.Base == "" || t.Verbose {
		t.verdictTable(&b, d)
	}
	t.shifts(&b, d)
	told := 0
	for _, trouble := range d.troubles {
		if trouble.severity != diag.Error {
			told++
		}
		if told <= maxStories || t.Verbose {
			t.trouble(&b, d, trouble)
		}
	}
	if told > maxStories && !t.Verbose {
		fmt.Fprintf(&b, "\nand %s, none of an error, which --verbose tells\n",
			phrase.Count(told-maxStories, "more cause"))
	}
	t.grounds(&b, d)
	if len(d.workloads) > few && !t.Verbose {
		b.WriteString("--verbose shows the verdicts of each workload.\n")
	}
	return b.String()
}

func opening(b *strings.Builder, d digest) {
	if d.Base != "" {
		wrap(b, "", "Against "+d.Base+", "+d.againstBase()+".")
	}
	for i, s := range survivals(d.together().Workloads) {
		if i == 0 {
			fmt.Fprintf(b, "Of %s, those that stay up through\n", phrase.Count(len(d.workloads), "workload"))
		}
		line := fmt.Sprintf("  %-15s %d of %d", s.event+":", s.guaranteed+s.likely, s.total())
		if s.likely > 0 {
			line += fmt.Sprintf(" (%d only likely)", s.likely)
		}
		b.WriteString(line + "\n")
	}
	wrap(b, "Not judged: ", ended(d.unjudged()))
	wrap(b, "First: ", ended(d.first()))
}

func ended(text string) string {
	if text == "" {
		return ""
	}
	return text + "."
}

func (t Text) verdictTable(b *strings.Builder, d digest) {
	var rows []row
	for _, w := range d.worstFirst() {
		rows = append(rows, rowOf(d.name(w), w.Workload))
	}
	if b.Len() > 0 {
		b.WriteString("\n")
	}
	t.table(b, rows)
}

func (t Text) shifts(b *strings.Builder, d digest) {
	for _, s := range d.shifts(true) {
		fmt.Fprintf(b, "\n%s %s\n", t.paint("worse:", diag.Error), phrase.Printable(s.name))
		for _, sentence := range s.sentences() {
			wrap(b, "  ", sentence)
		}
		edits := s.changes[0].Edits
		for i := 0; i < len(edits) && (i < maxPlaces || t.Verbose); i++ {
			wrap(b, "  ", strings.TrimPrefix(placeOf(edits[i].File, edits[i].Line, "")+": "+describeEdit(edits[i]),
				": "))
		}
	}
	better := d.shifts(false)
	for i := 0; i < len(better) && (i < maxNames || t.Verbose); i++ {
		if i == 0 {
			b.WriteString("\n")
		}
		wrap(b, "better: ", better[i].name+": "+strings.Join(better[i].sentences(), "; "))
	}
}

func (t Text) trouble(b *strings.Builder, d digest, tr trouble) {
	fmt.Fprintf(b, "\n%s %s\n", t.paint(string(tr.severity)+":", tr.severity), tr.Title)
	first, names := tr.workloads[0], d.names(tr.workloads)
	switch {
	case len(names) == 1:
		wrap(b, "  ", strings.TrimSuffix(names[0]+", at "+placeOf(first.At.File, first.At.Line, first.At.Origin),
			", at "))
	case tr.severity == diag.Error, t.Verbose:
		wrap(b, "  ", d.list(tr.workloads, len(names)))
	default:
		wrap(b, "  ", d.list(tr.workloads, maxNames))
	}
	switch {
	case tr.story.Verdict == verify.Unknown:
		wrap(b, "  ", phrase.Sentence(tr.story.Reason))
	case tr.IsPlain && !t.Verbose:
	case len(names) == 1:
		t.story(b, tr.story)
	default:
		wrap(b, "  ", strings.TrimSuffix("For "+names[0]+", at "+placeOf(first.At.File, first.At.Line, ""),
			", at ")+":")
		if !t.Verbose && tr.story.Check != verify.SurvivesNode && tr.story.Check != verify.SurvivesZone {
			tr.story.Ready = nil // where one of many has its pods says little
		}
		t.story(b, tr.story)
	}
	wrap(b, "  Cure: ", tr.Cure+". "+checksOf(tr))
}

func checksOf(tr trouble) string {
	if len(tr.checks) == len(verify.Checks()) {
		return "[all checks]"
	}
	names := make([]string, len(tr.checks))
	for i, check := range tr.checks {
		names[i] = string(check)
	}
	return "[" + strings.Join(names, ", ") + "]"
}

// grounds says what the verdicts rest on.
func (t Text) grounds(b *strings.Builder, d digest) {
	if len(d.workloads) == 0 {
		return
	}
	b.WriteString("\n")
	together := d.together()
	t.assumptions(b, together.Workloads)
	premises(b, together)
	t.zoneLosses(b, d.Scopes)
}

func describeScope(scope config.Scope) string {
	if scope.Cluster != "" {
		return "cluster " + scope.Cluster
	}
	return scope.Build
}

func (t Text) some(items []string, most int) string {
	if t.Verbose {
		return phrase.And(items)
	}
	return phrase.Some(items, most)
}

func nameIn(scope config.Scope, name string) string {
	return strings.TrimSuffix(name+" in "+describeScope(scope), " in ")
}
