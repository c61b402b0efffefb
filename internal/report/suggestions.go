package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/words"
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
	sorted := t.sortSuggestions(r.Workloads)
	var b, rest strings.Builder
	wrap(&b, "", sorted.sentence())
	paragraph(&b, t.suggestions(sorted.groups, len(r.Workloads) <= few))
	wrap(&rest, "", lineOfSingles(sorted.singles, phrase.Printable, t.limit(maxPlaces)))
	t.unknowns(&rest, sorted.plan)
	rest.WriteString(t.heldBackLines(r.Workloads))
	t.madeUpAndAssumed(&rest, r.Workloads)
	paragraph(&b, rest.String())
	return p.answer(b.String())
}

// suggestions returns an entry for each group of workloads: the change, what it cures, and its price.
func (t Text) suggestions(groups [][]Workload, withVerdicts bool) string {
	entries := make([]string, len(groups))
	for i, group := range groups {
		var b strings.Builder
		t.namesAndPlaces(&b, group)
		t.suggestion(&b, group, withVerdicts || t.verbose)
		entries[i] = b.String()
	}
	return strings.Join(entries, "\n")
}

// sortedSuggestions is suggest's answer in the parts of verify's.
type sortedSuggestions struct {
	// groups has the workloads whose suggestions differ only in names and labels, the most pressing first.
	groups [][]Workload
	// plan has no actions, since the groups stand for them.
	plan
	// These count each workload once.
	written, notWritten, oneReplica, notKnown, fine int
}

func (s *Suggestion) isWritten() bool { return s.Changed || s.Budget != nil }

// isAllByHand reports whether suggest -w can write no part of the suggestion.
func (s *Suggestion) isAllByHand() bool {
	return (!s.Changed || s.ListAdvice != "") && (s.Budget == nil || s.BudgetAdvice != "")
}

func (t Text) sortSuggestions(workloads []Workload) (sorted sortedSuggestions) {
	stakes := stakesOf(workloads)
	var needy []Workload
	var unknown []failure
	for i, w := range workloads {
		s := w.Suggestion
		var left []failure
		for _, o := range s.After {
			if f := (failure{workload: &workloads[i], Outcome: o}); o.Verdict == verify.Unknown {
				unknown = append(unknown, f)
			} else if t.isShownFailure(o) {
				left = append(left, f)
			}
		}
		isOnlySingle := w.runsOneReplica() &&
			!slices.ContainsFunc(left, func(f failure) bool { return !f.comesOfOneReplica() })
		count, isShown := &sorted.fine, true
		switch {
		case s.isWritten() && (s.IsLeftToUser || s.isAllByHand()):
			count = &sorted.notWritten
		case s.isWritten():
			count = &sorted.written
		case isOnlySingle:
			count, isShown = &sorted.oneReplica, stakes[w.ID] == exposed || len(workloads) <= few || t.verbose
			if !isShown {
				sorted.singles = append(sorted.singles, w)
			}
		case len(left)+len(s.Alternatives) > 0:
			count = &sorted.notWritten
		case len(unknown) > 0 && unknown[len(unknown)-1].workload == &workloads[i]:
			count, isShown = &sorted.notKnown, false
		default:
			isShown = s.Obstacle != ""
		}
		*count++
		if isShown {
			needy = append(needy, w)
		}
	}
	sorted.unknowns = groupBy(unknown, func(f failure) string { return f.Reason })
	slices.SortStableFunc(needy, func(a, b Workload) int { return int(stakes[b.ID] - stakes[a.ID]) })
	sorted.groups = groupSuggestions(needy)
	slices.SortStableFunc(sorted.groups, func(a, b []Workload) int {
		return cmp.Or(int(stakes[b[0].ID]-stakes[a[0].ID]), worstOf(a[0].Checks)-worstOf(b[0].Checks), len(b)-len(a))
	})
	return sorted
}

// worstOf is lowest for outcomes that have an error, and highest for those that have no failure.
func worstOf(outcomes []verify.Outcome) int {
	loudest := []diag.Severity{diag.Error, diag.Warning, diag.Note, ""}
	return slices.IndexFunc(loudest, func(severity diag.Severity) bool {
		return severity == "" ||
			slices.ContainsFunc(outcomes, func(o verify.Outcome) bool { return o.Severity == severity })
	})
}

func (s sortedSuggestions) sentence() string {
	return ofAll(s.written+s.notWritten+s.oneReplica+s.notKnown+s.fine,
		counted{s.written, "gets a change", "get a change"},
		counted{s.notWritten, "needs a change that is not written", "need a change that is not written"},
		counted{s.oneReplica, "runs one replica", "run one replica"},
		counted{s.notKnown, "is not known", "are not known"},
		counted{s.fine, "needs no change", "need no change"})
}

// callToWrite returns the sentence that ends suggest's answer and the arguments that follow it, or neither.
func (r *Report) callToWrite() (sentence string, command []string) {
	written := slices.DeleteFunc(slices.Clone(r.Workloads), func(w Workload) bool {
		return w.Suggestion.isAllByHand() || r.suggestCall(w) == nil
	})
	if len(written) == 0 {
		return "", nil
	}
	return "To write the change for " + phrase.Count(len(written), "workload") + ":", r.suggestCall(written[0])
}

func groupSuggestions(needy []Workload) [][]Workload {
	return groupBy(needy, func(w Workload) string {
		s := w.Suggestion
		var others []string
		for _, other := range s.Alternatives {
			others = append(others, fmt.Sprint(other.Changes, other.Why, verdictWords(other.After)))
		}
		all := fmt.Sprintln(others, s.Changes, s.Budget != nil, s.Obstacle, s.TradeOff, s.Advice,
			s.ListAdvice, s.BudgetAdvice, verdictWords(s.Before), verdictWords(s.After))
		return strings.ReplaceAll(all, " "+w.Name+" ", " ") // advice names a budget that is called like its workload
	})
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
func (t Text) suggestion(b *strings.Builder, group []Workload, withVerdicts bool) {
	s := group[0].Suggestion
	if withVerdicts {
		t.table(b, rowsOf(s))
	}
	change := func(title, what string, after []verify.Outcome, lines []string) {
		text := what + "."
		if better := gainsOf(s.Before, after); !withVerdicts && better != "" {
			text += " " + better
		}
		if len(group) > 1 {
			text += " For " + s.Name + ":"
		}
		wrap(b, "  "+title+": ", text)
		writeLines(b, lines)
	}
	isOfUpgrade := func(o verify.Outcome) bool { return o.Check == verify.SurvivesUpgrade && s.Budget != nil }
	if s.Changed {
		after := slices.DeleteFunc(slices.Clone(s.After), isOfUpgrade)
		change("Change", strings.Join(s.Changes, "; "), after, constraintLines(s, s.Builder))
		wrap(b, "  ", asSentence(s.ListAdvice))
		wrap(b, "  Price: ", prefixed("", strings.Join(s.Price, "; "), "."))
	}
	if s.Budget != nil {
		after := []verify.Outcome{outcomeOf(verify.SurvivesUpgrade, s.After)}
		change("Change", "add a PodDisruptionBudget", after, budgetLines(s))
		wrap(b, "  ", asSentence(s.BudgetAdvice))
	}
	for _, other := range s.Alternatives {
		change(titleOf(other), strings.Join(other.Changes, "; "), other.After, constraintLines(s, other.Builder))
		wrap(b, "  Price: ", prefixed("", strings.Join(other.Price, "; "), "."))
		wrap(b, "  ", phrase.Sentence(other.Why))
	}
	t.whatIsLeft(b, s)
}

func rowsOf(s *Suggestion) []row {
	rows := []row{{label: "  now", outcomes: s.After}}
	if s.isWritten() {
		rows = []row{{label: "  before", outcomes: s.Before}, {label: "  after", outcomes: s.After}}
	}
	for _, other := range s.Alternatives {
		rows = append(rows, row{label: "  " + strings.ToLower(titleOf(other)), outcomes: other.After})
	}
	return rows
}

// gainsOf returns a sentence on the checks that a change cures or makes sure, or "" if there are none.
func gainsOf(before, after []verify.Outcome) string {
	var cured, proved []verify.Check
	for _, o := range after {
		switch was := outcomeOf(o.Check, before); {
		case was.Verdict == verify.Fails && o.Severity == "":
			cured = append(cured, o.Check)
		case was.Verdict == verify.Likely && o.Verdict == verify.Guaranteed:
			proved = append(proved, o.Check)
		}
	}
	gains := joinNonEmpty(", and ",
		prefixed("cures ", phrase.And(cured), ""), prefixed("guarantees ", phrase.And(proved), ""))
	return prefixed("That ", gains, ".")
}

// priceAndAdvice writes all of a suggestion but its verdicts and its lines.
func (t Text) priceAndAdvice(b *strings.Builder, s *Suggestion) {
	wrap(b, "  Price: ", prefixed("", strings.Join(s.Price, "; "), "."))
	wrap(b, "  ", asSentence(s.ListAdvice))
	wrap(b, "  ", asSentence(s.BudgetAdvice))
	for _, other := range s.Alternatives {
		wrap(b, "  "+titleOf(other)+", its price: ", prefixed("", strings.Join(other.Price, "; "), "."))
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
		switch {
		case o.Verdict == verify.Unknown: // those are told once for all workloads
		case o.Cause == words.NoBudget.ID:
			wrap(b, "  ", "It needs a PodDisruptionBudget for "+string(o.Check)+". That alone would not cure it here, "+
				"since all its pods must run, and an evicted one must find another node.")
		default:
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
