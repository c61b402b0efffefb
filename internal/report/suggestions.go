package report

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/source/judge"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

// Suggestions writes, for each workload with something to say, the verdicts before and after, the list and its price.
// Workloads that need the same share one entry.
func (t Text) Suggestions(suggestions []judge.Suggestion) string {
	var b strings.Builder
	var judged []verify.Workload
	for _, s := range suggestions {
		judged = append(judged, verify.Workload{Name: s.Name, MadeUpCluster: s.MadeUpCluster})
	}
	groups, fine := t.alike(suggestions)
	for _, group := range groups {
		t.names(&b, group)
		t.suggestion(&b, group[0], len(group) > 1)
		b.WriteString("\n")
	}
	if fine > 0 {
		fmt.Fprintf(&b, "Nothing to change: %s.\n", phrase.Count(fine, "workload"))
	}
	t.assumptions(&b, judged)
	return b.String() + Stronger(suggestions)
}

// alike groups the suggestions that differ only in their workloads' names and labels.
// fine counts those with nothing to say.
func (t Text) alike(suggestions []judge.Suggestion) (groups [][]judge.Suggestion, fine int) {
	indexes := map[string]int{}
	for _, s := range suggestions {
		if !s.Changed && s.Budget == nil && s.Obstacle == "" && len(s.Alternatives) == 0 &&
			!slices.ContainsFunc(s.After, t.isTrouble) {
			fine++
			continue
		}
		var others []string
		for _, other := range s.Alternatives {
			others = append(others, fmt.Sprint(other.Changes, other.Why, verdictWords(other.After)))
		}
		key := fmt.Sprint(others, s.Changes, s.Budget != nil, s.Obstacle, s.TradeOff, s.Advice, verdictWords(s.Before),
			verdictWords(s.After))
		if _, isKnown := indexes[key]; !isKnown {
			indexes[key], groups = len(groups), append(groups, nil)
		}
		groups[indexes[key]] = append(groups[indexes[key]], s)
	}
	return groups, fine
}

func verdictWords(outcomes []verify.Outcome) (words []string) {
	for _, o := range outcomes {
		words = append(words, verdictWord(o))
	}
	return words
}

func (t Text) names(b *strings.Builder, group []judge.Suggestion) {
	var names, places []string
	for _, s := range group {
		names = append(names, nameIn(s.Scope, shortName(s.Kind, s.Namespace, s.Name)))
		if place := placeOf(s.File, s.Line, ""); !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	if len(group) == 1 {
		places[0] = placeOf(group[0].File, group[0].Line, group[0].Origin)
	}
	wrap(b, "", t.some(names, maxNames))
	wrap(b, "  at ", t.some(places, maxPlaces))
}

// Stronger says in a line which flag writes the answers that need a cluster, if there are any.
func Stronger(suggestions []judge.Suggestion) string {
	count := 0
	for _, s := range suggestions {
		if slices.ContainsFunc(s.Alternatives, func(other verify.Alternative) bool { return other.NeedsCluster }) {
			count++
		}
	}
	var b strings.Builder
	if count > 0 {
		wrap(&b, "", "For "+phrase.Count(count,
			"workload")+" there is a stronger answer, which could leave pods Pending or "+
			"unspread on some clusters, such as one without zone labels. To have it written, "+
			"name your cluster with --live, "+
			"--nodes or --zones, or give --assume-zones.")
	}
	return b.String()
}

func (t Text) isTrouble(o verify.Outcome) bool {
	return o.Severity != "" && (o.Severity != diag.Note || t.WithNotes)
}

func (t Text) suggestion(b *strings.Builder, s judge.Suggestion, isShared bool) {
	rows := []row{{label: "  now", outcomes: s.After}}
	if s.Changed || s.Budget != nil {
		rows = []row{{label: "  before", outcomes: s.Before}, {label: "  after", outcomes: s.After}}
	}
	for _, other := range s.Alternatives {
		rows = append(rows, row{label: "  " + strings.ToLower(titleOf(other)), outcomes: other.After})
	}
	t.table(b, rows)
	change := func(title string, changes []string, list spread.Builder, price []string) {
		text := strings.Join(changes, "; ") + "."
		if isShared {
			text += " For " + s.Name + ":"
		}
		wrap(b, "  "+title+": ", text)
		indented(b, manifest.NewMap(workload.ConstraintsField, s.ListOf(list)))
		wrap(b, "  Price: ", strings.Join(price, "; ")+".")
	}
	if s.Changed {
		change("Change", s.Changes, s.Builder, s.Price)
	} else if len(s.Alternatives) == 0 && s.Budget == nil {
		b.WriteString("  No constraints were found that give better verdicts.\n")
	}
	if s.Budget != nil {
		b.WriteString("  Add a budget:\n")
		indented(b, s.NewBudget())
	}
	for _, other := range s.Alternatives {
		change(titleOf(other), other.Changes, other.Builder, other.Price)
		wrap(b, "  ", phrase.Sentence(other.Why))
	}
	t.whatIsLeft(b, s)
}

func titleOf(other verify.Alternative) string {
	if other.NeedsCluster {
		return "Stronger"
	}
	return "Or"
}

func indented(b *strings.Builder, value *manifest.Node) {
	for line := range strings.Lines(string(value.YAML())) {
		b.WriteString("    " + line)
	}
}

func (t Text) whatIsLeft(b *strings.Builder, s judge.Suggestion) {
	isExplained := slices.ContainsFunc(s.Alternatives, func(other verify.Alternative) bool {
		return !other.NeedsCluster
	})
	if s.Obstacle != "" && !isExplained {
		wrap(b, "  ", "No guarantee to survive a zone: "+s.Obstacle+".")
	}
	if s.TradeOff != "" {
		wrap(b, "  Trade-off: ", s.TradeOff+".")
	}
	var advised []verify.Check
	for _, advice := range s.Advice {
		wrap(b, "  Advice: ", advice.Change+". That cures "+phrase.And(advice.Cures)+".")
		advised = append(advised, advice.Cures...)
	}
	for _, other := range s.Alternatives {
		for _, o := range other.After {
			if !t.isTrouble(o) {
				advised = append(advised, o.Check)
			}
		}
	}
	reasons := []string{s.Obstacle}
	for _, o := range s.After {
		if !t.isTrouble(o) || slices.Contains(advised, o.Check) || slices.Contains(reasons, o.Reason) {
			continue
		}
		reasons = append(reasons, o.Reason)
		if o.Verdict == verify.Unknown {
			wrap(b, "  ", phrase.Sentence(o.Reason))
		} else {
			wrap(b, "  ", "Nothing was found that cures "+string(o.Check)+": "+o.Reason+".")
		}
	}
}

func placeOf(file string, line int, origin string) string {
	if line > 0 {
		file += ":" + strconv.Itoa(line)
	}
	return strings.TrimSuffix(file+", from "+origin, ", from ")
}

// SuggestedParameters writes a parameter file for each workload whose constraints should change, as one YAML stream.
func SuggestedParameters(suggestions []judge.Suggestion) string {
	var files []string
	for _, s := range suggestions {
		if !s.Changed {
			continue
		}
		origin := strings.TrimSuffix(shortName(s.Kind, s.Namespace, s.Name)+" in "+s.File, " in ")
		files = append(files, YAMLDocument(manifest.NewMap("constraints", s.ListOf(s.Builder)), len(files), origin))
	}
	return strings.Join(files, "")
}

// SuggestionsJSON writes the suggestions, the faults of the input and the account.
func SuggestionsJSON(w io.Writer, suggestions []judge.Suggestion, faults diag.List, account Account) error {
	return Indented(w, struct {
		Workloads []judge.Suggestion `json:"workloads"`
		Findings  diag.List          `json:"findings"`
		Account   Account            `json:"account"`
	}{append([]judge.Suggestion{}, suggestions...), append(diag.List{}, faults...), account})
}
