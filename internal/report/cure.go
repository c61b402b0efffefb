package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

// A Cure is the change of an action, as it is for the first of its workloads.
type Cure struct {
	// Words say what to do, and At where.
	Words string
	At    diag.Diagnostic
	// Lines are the change itself, each starting with "+", "-" or a space. Words may be all there is.
	Lines []string
	// Condition is a sentence on what the change needs or costs, and may be empty.
	Condition string
	// Command has the arguments of topospread that write the change. It is empty if a person has to.
	Command []string
}

const (
	budgetsFlag     = "--budgets"
	assumeZonesFlag = "--assume-zones"
)

// CureOf returns the best that is known of how to carry out an action.
func (r *Report) CureOf(a Action) Cure {
	w, check := a.Workloads[0], a.Example.Check
	cure := Cure{Words: a.Cure, At: cmp.Or(a.At, w.CureAt[a.ID], w.At)}
	if a.ID == words.WebhookDeadlock.ID && len(w.Deadlocks) > 0 {
		cure.Lines = linesOfDeadlocks(w.Deadlocks)
		cure.Condition = "the webhook then sees no pod of the namespace " + w.Namespace
		return cure
	}
	s := w.Suggestion
	if s == nil || a.Example.Verdict != verify.Fails {
		return cure
	}
	holdsIn := func(after []verify.Outcome) bool { return outcomeOf(check, after).Severity == "" }
	stronger := slices.IndexFunc(s.Alternatives, func(other verify.Alternative) bool { return holdsIn(other.After) })
	advice, isAtCause := adviceFor(s.Advice, a)
	var needed []string
	if s.NeedsBudget {
		needed = []string{budgetsFlag}
	}
	switch {
	case holdsIn(s.After) && check == verify.SurvivesUpgrade && s.Budget != nil:
		cure.Words, cure.Lines, cure.Condition = "add a PodDisruptionBudget", budgetLines(s), s.BudgetAdvice
		if s.BudgetAdvice == "" {
			cure.Command = r.suggestCall(w, budgetsFlag)
		}
	case holdsIn(s.After) && s.Changed:
		cure.Words, cure.Lines, cure.Condition = wordsOfConstraints(s), constraintLines(s, s.Builder), s.ListAdvice
		if s.ListAdvice == "" {
			cure.Command = r.suggestCall(w, needed...)
		}
		if s.NeedsBudget {
			cure.Condition = joinNonEmpty("; ", "that cures it only beside a new PodDisruptionBudget", cure.Condition)
		}
	case stronger >= 0:
		other := s.Alternatives[stronger]
		cure.Words, cure.Lines, cure.Condition = wordsOfConstraints(s), constraintLines(s, other.Builder), other.Why
		if other.NeedsCluster && s.HeldBack == words.HeldForUnknownCluster.ID {
			cure.Command = r.suggestCall(w, append(needed, assumeZonesFlag)...)
			cure.Condition = "that is for nodes in three zones; for others, give --live, --nodes or --zones"
		}
		if s.ListAdvice != "" {
			cure.Command, cure.Condition = nil, joinNonEmpty("; ", cure.Condition, s.ListAdvice)
		}
	case advice.Change != "":
		cure.Words, cure.Condition = advice.Change, prefixed("but ", advice.Price, "")
		if !isAtCause {
			cure.At = w.At
		}
	case a.Cure == words.AskSuggest:
		cure.Words = "none was found that does no harm"
		cure.Condition = cmp.Or(s.TradeOff, s.Obstacle)
	}
	return cure
}

// adviceFor returns advice that cures an action's example, or the zero value. Where a PodDisruptionBudget is the cause,
// advice on that comes first. isAtCause is false if other advice had to be taken, which belongs in the workload.
func adviceFor(all []verify.Advice, a Action) (_ verify.Advice, isAtCause bool) {
	var other verify.Advice
	for _, advice := range all {
		switch {
		case !slices.Contains(advice.Cures, a.Example.Check):
		case advice.ChangesBudget || !a.IsInBudget():
			return advice, true
		case other.Change == "":
			other = advice
		}
	}
	return other, false
}

func wordsOfConstraints(s *Suggestion) string {
	if len(s.Written) == 0 {
		return "spread the pods"
	}
	return "change how the pods are spread"
}

// suggestCall returns the arguments that write a workload's cure, or nil if suggest cannot edit where it comes from.
func (r *Report) suggestCall(w Workload, flags ...string) []string {
	if len(r.SuggestArgs) == 0 || w.At.File == "" || strings.HasSuffix(strings.TrimSuffix(w.At.File, ".json"), ".tf") {
		return nil
	}
	return slices.Concat([]string{"suggest", "-w"}, flags, r.SuggestArgs)
}

func linesOfDeadlocks(deadlocks []verify.Deadlock) (lines []string) {
	for _, d := range deadlocks {
		selector := nodeOf(d.NamespaceSelector, nil)
		expressions := selector.Get("matchExpressions").Elements()
		hadSelector := len(expressions) > 1 || selector.Get("matchLabels") != nil
		signIf := func(isOld bool) string { return map[bool]string{true: " ", false: "+"}[isOld] }
		lines = append(lines,
			" - name: "+manifest.NewString(d.Webhook).OneLine()+" # in "+d.Configuration,
			signIf(hadSelector)+"  namespaceSelector:",
			signIf(len(expressions) > 1)+"    matchExpressions:",
			"+      - "+expressions[len(expressions)-1].OneLine())
	}
	return lines
}

// oneCommand returns the sentence that ends the answer, and the arguments that follow it. It has neither if no action
// has a command, or if the only workload has only one.
func (r *Report) oneCommand(actions []Action) (sentence string, command []string) {
	var flags []string
	var written []Action
	isCured, areAllTried := map[ID]bool{}, true
	for _, a := range atMost(actions, maxCures) {
		call := r.CureOf(a).Command
		if call == nil {
			continue
		}
		written = append(written, a)
		for _, flag := range []string{budgetsFlag, assumeZonesFlag} {
			if slices.Contains(call, flag) && !slices.Contains(flags, flag) {
				flags = append(flags, flag)
			}
		}
	}
	// The command also reaches the later actions that have the same cause.
	for _, a := range actions {
		if slices.ContainsFunc(written, func(tried Action) bool { return tried.ID == a.ID }) {
			for _, w := range a.Workloads {
				isCured[w.ID], areAllTried = true, areAllTried && w.Suggestion != nil && len(a.Workloads) == 1
			}
		}
	}
	if len(written) == 0 || len(written) == 1 && len(r.Workloads) == 1 {
		return "", nil
	}
	count := phrase.Count(len(isCured), "workload")
	if !areAllTried {
		count = "up to " + count
	}
	sentence = fmt.Sprintf("One command cures %s:", count)
	if slices.Contains(flags, assumeZonesFlag) {
		sentence = fmt.Sprintf("On three zones, one command cures %s:", count)
	}
	return sentence, r.suggestCall(written[0].Workloads[0], flags...)
}
