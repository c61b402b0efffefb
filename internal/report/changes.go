package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

// changesByWorkload are the gate's changes, with one slice for each workload.
// A workload can be both worse in one check and better in another.
type changesByWorkload struct{ worse, better, added [][]Change }

func (r *Report) changesByWorkload() changesByWorkload {
	var worse, better, added []Change
	for _, c := range r.Changes {
		switch {
		case c.IsNew():
			added = append(added, c)
		case c.IsWorse:
			worse = append(worse, c)
		default:
			better = append(better, c)
		}
	}
	idOf := func(c Change) ID { return c.ID }
	return changesByWorkload{worse: groupBy(worse, idOf), better: groupBy(better, idOf), added: groupBy(added, idOf)}
}

// describeChanges names together the checks that have changed in the same way,
// as in "drains and recovers: from guaranteed to an error".
func describeChanges(changes []Change) (lines []string) {
	for _, alike := range groupBy(changes, Change.fromTo) {
		var checks []verify.Check
		for _, c := range alike {
			checks = append(checks, c.After.Check)
		}
		lines = append(lines, phrase.And(checks)+": "+alike[0].fromTo())
	}
	return lines
}

// fromTo says how the verdict has changed, as in "from guaranteed to an error".
// Between two failures it names the grades, since the severity does not say which is worse.
func (c Change) fromTo() string {
	if c.Before.Verdict == verify.Fails && c.After.Verdict == verify.Fails {
		return fmt.Sprintf("from %q to %q", words.Grade(c.Before.Grade), words.Grade(c.After.Grade))
	}
	failures := map[diag.Severity]string{diag.Error: "an error", diag.Warning: "a warning", diag.Note: "a note"}
	describe := func(o verify.Outcome) string {
		if o.Verdict == verify.Fails {
			return failures[o.Severity]
		}
		return string(o.Verdict)
	}
	return "from " + describe(c.Before) + " to " + describe(c.After)
}

// annotation returns the error for a change for the worse. It stands at the first field that has changed.
func (c Change) annotation() diag.Diagnostic {
	d := c.At
	d.Rule, d.Severity, d.Path = string(c.After.Check), diag.Error, ""
	d.Message = joinNonEmpty(": ", d.Rule+" got worse, "+c.fromTo(), c.After.Reason)
	if i := slices.IndexFunc(c.Differences, func(field Difference) bool { return field.Line > 0 }); i >= 0 {
		d.File, d.Line, d.Column = c.Differences[i].File, c.Differences[i].Line, 1
	}
	return d
}

func (d Difference) describe() string {
	const longestValue = 70
	short := func(value string) string { return shortened(value, longestValue) }
	switch {
	case d.Path == "" && d.After == "":
		return d.Object + " is gone"
	case d.Path == "":
		return d.Object + " is new"
	case d.After == "":
		return d.Object + " no longer has " + d.Path
	case d.Before == "":
		return d.Object + " now has " + d.Path + ": " + short(d.After)
	}
	return d.Object + " has " + d.Path + ": " + short(d.After) + ", and had " + short(d.Before)
}

// changes writes each workload that got worse, with the fields that have changed, and then those that got better.
func (t Text) changes(b *strings.Builder, r *Report) {
	all := r.changesByWorkload()
	for _, changes := range all.worse {
		fmt.Fprintf(b, "\n%s %s\n", t.paint("worse:", diag.Error), phrase.Printable(r.nameOf(changes[0].ID)))
		for _, line := range describeChanges(changes) {
			wrap(b, "  ", line)
		}
		t.differences(b, changes[0].Differences)
	}
	if len(all.better) > 0 {
		b.WriteString("\n")
	}
	for _, changes := range atMost(all.better, t.limit(maxNames)) {
		wrap(b, "better: ", r.nameOf(changes[0].ID)+": "+strings.Join(describeChanges(changes), "; "))
	}
}

func (t Text) differences(b *strings.Builder, differences []Difference) {
	for _, d := range atMost(differences, t.limit(maxPlaces)) {
		wrap(b, "  ", joinNonEmpty(": ", placeOf(d.File, d.Line, ""), d.describe()))
	}
}

// annotationsOfChanges returns an error for each cause for which a workload got worse, the worst first.
func (r *Report) annotationsOfChanges() (list diag.List) {
	worse := slices.DeleteFunc(slices.Clone(r.Changes), func(c Change) bool { return !c.IsWorse })
	slices.SortStableFunc(worse, func(a, b Change) int {
		return rankOfGrade(a.After.Grade) - rankOfGrade(b.After.Grade)
	})
	type causeInWorkload struct {
		id    ID
		cause string
	}
	causeOf := func(c Change) causeInWorkload { return causeInWorkload{c.ID, c.After.Cause} }
	for _, alike := range groupBy(worse, causeOf) {
		list = append(list, alike[0].annotation())
	}
	return list
}

// rankOfGrade is lowest for the worst grade. An unknown verdict comes after the failures.
func rankOfGrade(grade verify.Grade) int {
	worstFirst := []verify.Grade{
		"fails-every-time", "fails-ordinarily", "fails-rarely", "not-judged", "holds-as-scored",
	}
	return slices.Index(worstFirst, grade)
}
