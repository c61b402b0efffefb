package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

// ConstraintsToWrite returns the suggested constraints, or those of an alternative, with the workload's placeholders.
// Where there are none, that is an empty list and not null.
func (s *Suggestion) ConstraintsToWrite(constraints spread.Builder) *manifest.Node {
	list, _ := constraints.Unresolved() // only a list that is left as it was can be refused as a parameter
	return nodeOf(orEmpty(list), s.Placeholders)
}

// BudgetToWrite returns the PodDisruptionBudget to add, without a status or other empty fields. It is nil for none.
func (s *Suggestion) BudgetToWrite() *manifest.Node {
	if s.Budget == nil {
		return nil
	}
	return manifest.NewMap("apiVersion", manifest.NewString(s.Budget.APIVersion)).
		With("kind", manifest.NewString(s.Budget.Kind)).
		With("metadata", nodeOf(s.Budget.ObjectMeta, nil).Only("name", "namespace")).
		With("spec", nodeOf(s.Budget.Spec, s.Placeholders))
}

func nodeOf[T any](value T, placeholders map[string]string) *manifest.Node {
	node, _ := manifest.FromValue(value) // API types always encode
	return node.WithStrings(placeholders)
}

func suggestionsAsText(p Printer, r *Report) error {
	t := p.answerText(r)
	return p.answer(t.suggestions(r.Workloads) + t.heldBackLines(r.Workloads))
}

// suggestions returns the verdicts before and after, the constraints and their price, for each workload that needs
// something. Workloads that need the same share one entry.
func (t Text) suggestions(workloads []Workload) string {
	var b strings.Builder
	groups, fine := t.groupSuggestions(workloads)
	for _, group := range groups {
		t.namesAndPlaces(&b, group)
		t.suggestion(&b, group)
		b.WriteString("\n")
	}
	if fine > 0 {
		fmt.Fprintf(&b, "Nothing to change: %s.\n", phrase.Count(fine, "workload"))
	}
	t.assumptions(&b, workloads)
	return b.String()
}

// groupSuggestions groups the workloads whose suggestions differ only in names and labels.
// fine counts the workloads about which there is nothing to say.
func (t Text) groupSuggestions(workloads []Workload) (groups [][]Workload, fine int) {
	needy := slices.DeleteFunc(slices.Clone(workloads), func(w Workload) bool {
		s := w.Suggestion
		hasChange := s.Changed || s.Budget != nil || len(s.Alternatives) > 0
		return !hasChange && s.Obstacle == "" && !slices.ContainsFunc(s.After, t.isShownFailure)
	})
	groups = groupBy(needy, func(w Workload) string {
		s := w.Suggestion
		var others []string
		for _, other := range s.Alternatives {
			others = append(others, fmt.Sprint(other.Changes, other.Why, verdictWords(other.After)))
		}
		return fmt.Sprintln(others, s.Changes, s.Budget != nil, s.Obstacle, s.TradeOff, s.Advice,
			verdictWords(s.Before), verdictWords(s.After))
	})
	return groups, len(workloads) - len(needy)
}

func (t Text) namesAndPlaces(b *strings.Builder, group []Workload) {
	var names, places []string
	for _, w := range group {
		names = append(names, w.ID.describe())
		if place := placeOf(w.At.File, w.At.Line, ""); !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	if len(group) == 1 {
		places[0] = group[0].place()
	}
	wrap(b, "", t.some(names, maxNames))
	wrap(b, "  at ", t.some(places, maxPlaces))
}

func (t Text) isShownFailure(o verify.Outcome) bool {
	return o.Severity != "" && (o.Severity != diag.Note || t.showsNotes)
}

// suggestion writes the suggestion for the first workload of a group, which stands for all.
func (t Text) suggestion(b *strings.Builder, group []Workload) {
	s := group[0].Suggestion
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
		if len(group) > 1 {
			text += " For " + s.Name + ":"
		}
		wrap(b, "  "+title+": ", text)
		b.WriteString(prefixedYAML("    ", manifest.NewMap(workload.ConstraintsField, s.ConstraintsToWrite(list))))
		wrap(b, "  Price: ", strings.Join(price, "; ")+".")
	}
	if s.Changed {
		change("Change", s.Changes, s.Builder, s.Price)
	} else if len(s.Alternatives) == 0 && s.Budget == nil {
		b.WriteString("  No constraints were found that give better verdicts.\n")
	}
	if s.Budget != nil {
		b.WriteString("  Add a budget:\n")
		b.WriteString(prefixedYAML("    ", s.BudgetToWrite()))
		if s.BudgetAdvice != "" {
			wrap(b, "  ", phrase.Sentence(s.BudgetAdvice))
		}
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

// prefixedYAML returns a value as YAML, with a prefix before each line. It returns "" for nil.
func prefixedYAML(prefix string, value *manifest.Node) string {
	if value == nil {
		return ""
	}
	var b strings.Builder
	for line := range strings.Lines(string(value.YAML())) {
		b.WriteString(prefix + line)
	}
	return b.String()
}

// whatIsLeft writes the failures that no constraints cure, with the advice on them.
func (t Text) whatIsLeft(b *strings.Builder, s *Suggestion) {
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
		text := advice.Change + ". That cures " + phrase.And(advice.Cures) + "."
		if advice.Price != "" {
			text += " But " + advice.Price + "."
		}
		wrap(b, "  Advice: ", text)
		advised = append(advised, advice.Cures...)
	}
	for _, other := range s.Alternatives {
		for _, o := range other.After {
			if !t.isShownFailure(o) {
				advised = append(advised, o.Check)
			}
		}
	}
	reasons := []string{s.Obstacle}
	for _, o := range s.After {
		if !t.isShownFailure(o) || slices.Contains(advised, o.Check) || slices.Contains(reasons, o.Reason) {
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

// suggestionsAsParameters prints a parameter file for each workload whose constraints should change, as a YAML stream.
func suggestionsAsParameters(p Printer, r *Report) error {
	var documents []string
	for _, w := range r.Workloads {
		if s := w.Suggestion; s.Changed {
			comment := joinNonEmpty(" in ", shortName(w.Kind, w.Namespace, w.Name), w.At.File)
			parameters := manifest.NewMap("constraints", s.ConstraintsToWrite(s.Builder))
			documents = append(documents, YAMLDocument(parameters, len(documents), comment))
		}
	}
	if len(documents) == 0 {
		p.say("no other constraints are suggested, so there are no parameters to print")
	}
	p.Stderr.Print(p.TextFor(p.Stderr).heldBackLines(r.Workloads))
	return p.answer(strings.Join(documents, ""))
}
