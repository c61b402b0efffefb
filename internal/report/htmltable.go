package report

import (
	"slices"
	"strconv"
	"strings"

	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

// An htmlTable has a row for each workload.
type htmlTable struct {
	Checks []verify.Check
	Rows   []htmlRow
	// Key explains the verdicts that the rows have.
	Key []htmlVerdict
	// HasScopes and HasDependencies say that some row has something for that column.
	HasScopes, HasDependencies bool
}

// Title returns the heading of a check's column.
func (htmlTable) Title(check verify.Check) string { return checkTitle(check) }

type htmlRow struct {
	// Name has the namespace, unless that is the default one.
	Kind, Name, Scope, Place string
	Cells                    []htmlCell
	Exposure                 verify.Exposure
	DependsOn                htmlList
	// ImpairedBy names the checks that something which it depends on fails, as in "upgrade, zone".
	ImpairedBy string
	// Actions lists the numbers of the actions that cure it, for the search. The single replicas have "single".
	Actions string
}

type htmlCell struct {
	htmlVerdict
	// Story is the number of the story that the cell opens, or 0.
	Story int
}

// An htmlVerdict is how a verdict looks. Its word tells it apart, and the colour of its class only helps the eye.
type htmlVerdict struct{ Class, Word, Meaning string }

var (
	htmlGuaranteed = htmlVerdict{"ok", "✓", "guaranteed, wherever the scheduler may put the pods"}
	htmlLikely     = htmlVerdict{"soft", "likely", "holds while the scheduler follows its preferences"}
	htmlSampled    = htmlVerdict{"soft", "sampled", "held in every simulation, but is not proved"}
	htmlError      = htmlVerdict{"error", "FAILS", "an error"}
	htmlWarning    = htmlVerdict{"warning", "warning", "a less serious failure"}
	htmlNote       = htmlVerdict{"note", "note", "a failure that is only worth knowing of"}
	htmlAccepted   = htmlVerdict{"note", "accepted", "fails, as in the baseline or before the change"}
	htmlUnknown    = htmlVerdict{"unknown", "unknown", "could not be judged"}
	htmlUnchecked  = htmlVerdict{"none", "–", "does not apply, or is turned off"}

	htmlVerdicts = []htmlVerdict{
		htmlGuaranteed, htmlLikely, htmlSampled,
		htmlError, htmlWarning, htmlNote, htmlAccepted, htmlUnknown, htmlUnchecked,
	}
)

// verdictInHTML takes an outcome as [Workload.shown] returns it.
func verdictInHTML(o verify.Outcome) htmlVerdict {
	switch {
	case o.Verdict == "":
		return htmlUnchecked
	case o.Verdict == verify.Guaranteed:
		return htmlGuaranteed
	case o.Verdict == verify.Likely && o.Exhaustive:
		return htmlLikely
	case o.Verdict == verify.Likely:
		return htmlSampled
	case o.Verdict == verify.Unknown:
		return htmlUnknown
	case o.Severity == diag.Error:
		return htmlError
	case o.Severity == diag.Warning:
		return htmlWarning
	case o.Severity == diag.Note:
		return htmlNote
	}
	return htmlAccepted
}

// tableInHTML puts the workloads in the order of their first actions, and those without any last.
func tableInHTML(r *Report, answer htmlAnswer, stories *storyBook) htmlTable {
	numbers := map[ID][]string{}
	ranks := map[ID]int{}
	for i, action := range answer.Actions {
		for _, id := range action.ids {
			numbers[id] = append(numbers[id], strconv.Itoa(i+1))
			ranks[id] = max(ranks[id], len(answer.Actions)-i)
		}
	}
	for _, w := range answer.singles {
		numbers[w.ID] = append(numbers[w.ID], "single")
	}
	workloads := r.worstFirst()
	slices.SortStableFunc(workloads, func(a, b Workload) int { return ranks[b.ID] - ranks[a.ID] })

	table := htmlTable{Checks: verify.Checks(), HasScopes: len(r.Scopes) > 1}
	isUsed := map[htmlVerdict]bool{}
	for _, w := range workloads {
		row := rowInHTML(w, stories)
		row.Actions = strings.Join(numbers[w.ID], " ")
		table.Rows = append(table.Rows, row)
		table.HasDependencies = table.HasDependencies || len(w.DependsOn) > 0
		for _, cell := range row.Cells {
			isUsed[cell.htmlVerdict] = true
		}
	}
	table.Key = slices.DeleteFunc(slices.Clone(htmlVerdicts), func(v htmlVerdict) bool { return !isUsed[v] })
	return table
}

func rowInHTML(w Workload, stories *storyBook) htmlRow {
	row := htmlRow{
		Kind: w.Kind, Name: nameWithoutKind(w.ID), Scope: w.ID.Scope().name(), Place: placeOf(w.At.File, w.At.Line, ""),
		Exposure: w.Exposure,
	}
	var impairedBy, dependencies []string
	for _, check := range w.ImpairedBy {
		impairedBy = append(impairedBy, strings.TrimPrefix(string(check), "survives-"))
	}
	row.ImpairedBy = strings.Join(impairedBy, ", ")
	for _, id := range w.dependencies() {
		if id.Namespace == w.ID.Namespace {
			dependencies = append(dependencies, id.Name)
		} else {
			dependencies = append(dependencies, id.Namespace+"/"+id.Name)
		}
	}
	row.DependsOn = listInHTML(dependencies, stories.text.limit(maxPlaces))
	outcomes := w.shown()
	for _, check := range verify.Checks() {
		o := outcomeOf(check, outcomes)
		cell := htmlCell{htmlVerdict: verdictInHTML(o)}
		if o.Verdict == verify.Fails || o.Verdict == verify.Unknown {
			cell.Story = stories.numberOf(o)
		}
		row.Cells = append(row.Cells, cell)
	}
	return row
}

// nameWithoutKind returns "shop/web", or "web" in the default namespace.
func nameWithoutKind(id ID) string {
	return phrase.Printable(strings.TrimPrefix(shortName(id.Kind, id.Namespace, id.Name), id.Kind+"/"))
}

// briefNameOf adds the scope if the report has several, as in "shop/web in eu".
func (r *Report) briefNameOf(id ID) string {
	if len(r.Scopes) > 1 {
		return nameWithoutKind(id) + " in " + id.Scope().name()
	}
	return nameWithoutKind(id)
}

// name returns that of the cluster or the build. The scope of all other files has none of its own.
func (s Scope) name() string {
	if s == (Scope{}) {
		return "other files"
	}
	return joinNonEmpty(" ", s.Cluster, s.Build)
}
