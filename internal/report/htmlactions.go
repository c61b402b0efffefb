package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread/diag"
)

// An htmlAnswer is what the page opens with. It says the same as the text does.
type htmlAnswer struct {
	Sentence string
	// Shares draw the counts of the sentence as a bar.
	Shares         []htmlShare
	Actions        []htmlAction
	SingleReplicas string
	// LastLine says how many workloads the LastCommand cures.
	LastLine, LastCommand string
	NotJudged             []htmlOmission
	// IsOnMadeUpNodes and Caveats say what bears on all the verdicts.
	IsOnMadeUpNodes bool
	Caveats         []string

	singles []Workload
}

type htmlShare struct {
	Class, Word string
	Count       int
}

type htmlAction struct {
	Number   int
	Severity diag.Severity
	// Sentence says what goes down and when, and Cause why.
	Sentence, Cause string
	Workloads       htmlList

	// Place is where the Change goes, and Condition what it needs or costs.
	Cure, Place, Condition, Command string
	Change                          []diffLine

	// Story is that of the workload Example, which is empty if the action has only one.
	Story   htmlStory
	Example string
	IsOpen  bool

	ids []ID
}

type htmlOmission struct {
	Sentence string
	Lines    []string
}

// A diffLine starts with "+", "-" or a space.
type diffLine string

// IsAdded reports whether the change adds the line.
func (l diffLine) IsAdded() bool { return l[0] == '+' }

// IsRemoved reports whether the change removes the line.
func (l diffLine) IsRemoved() bool { return l[0] == '-' }

func (t Text) answerInHTML(r *Report) htmlAnswer {
	plan, totals := r.plan(), totalsOf(r.Workloads)
	answer := htmlAnswer{
		Sentence:        cmp.Or(totals.sentence(), "No workload was judged."),
		SingleReplicas:  lineOfSingles(plan.singles, phrase.Printable, t.limit(maxNames)),
		singles:         plan.singles,
		IsOnMadeUpNodes: slices.ContainsFunc(r.Workloads, func(w Workload) bool { return w.MadeUpCluster != "" }),
	}
	for _, caveat := range r.Caveats {
		answer.Caveats = append(answer.Caveats, phrase.Sentence(caveat))
	}
	if r.Base != "" {
		answer.Sentence = r.against(phrase.Printable) + r.summaryOfChange() + "."
	} else if len(r.Workloads) > few {
		answer.Shares = sharesOf(totals)
	}
	for i, a := range plan.actions {
		answer.Actions = append(answer.Actions, t.actionInHTML(r, a, i+1))
	}
	lastLine, command := r.oneCommand(plan.actions)
	answer.LastLine, answer.LastCommand = lastLine, t.callInHTML(command)
	for _, line := range t.linesOfUnknowns(plan.unknowns, t.limit(maxPerSection)) {
		answer.NotJudged = append(answer.NotJudged, htmlOmission{Sentence: line})
	}
	answer.NotJudged = append(answer.NotJudged, t.omissionsInHTML(r.Account)...)
	if len(r.OldFailures) > 0 {
		const sentence = "What cannot be built or read, with or without this change:"
		answer.NotJudged = append(answer.NotJudged, htmlOmission{sentence, r.OldFailures})
	}
	return answer
}

func sharesOf(t totals) []htmlShare {
	return slices.DeleteFunc([]htmlShare{
		{"up", "up", t.stayUp},
		{"down", "can go down", t.canGoDown},
		{"single", "one replica", t.oneReplica},
		{"unknown", "not known", t.notKnown},
		{"unchecked", "no check", t.unchecked},
	}, func(share htmlShare) bool { return share.Count == 0 })
}

func (t Text) actionInHTML(r *Report, a Action, number int) htmlAction {
	const mostNames, mostStories = 5, 20
	cure := r.CureOf(a)
	action := htmlAction{
		Number: number, Severity: a.Severity, Sentence: phrase.Sentence(a.Sentence), Cause: a.Title,
		Cure: cure.Words + ".", Place: placeOf(cure.At.File, cure.At.Line, cure.At.Origin),
		Condition: asSentence(cure.Condition), Command: t.callInHTML(cure.Command),
		// A story fills the room beside the lines of a change.
		IsOpen: number == 1 && !a.IsPlain || len(cure.Lines) > 0 && len(a.Example.Story) <= few,
	}
	for _, line := range cure.Lines {
		action.Change = append(action.Change, diffLine(phrase.Printable(line[:1]+" "+line[1:])))
	}
	var names []string
	for _, w := range a.Workloads {
		names, action.ids = append(names, r.briefNameOf(w.ID)), append(action.ids, w.ID)
	}
	if len(r.Workloads) > 1 {
		action.Workloads = listInHTML(names, t.limit(mostNames))
	}
	if number <= t.limit(mostStories) {
		action.Story = t.storyInHTML(a.Example)
	}
	if len(names) > 1 {
		action.Example = names[0]
	}
	switch {
	case action.Place == "", len(names) == 1:
	case a.At.File != "":
		action.Place += ", for " + allOf(len(names))
	default:
		action.Place += ", for " + names[0]
	}
	return action
}

// callInHTML returns a command of topospread that can be pasted into a shell, or "" for no arguments.
func (t Text) callInHTML(args []string) string { return strings.TrimSpace(t.call("", args)) }

// omissionsInHTML leaves out what cannot hold pods.
func (t Text) omissionsInHTML(a Account) (omissions []htmlOmission) {
	for _, group := range a.NotJudged {
		if !group.mayHidePods() {
			continue
		}
		sentence := fmt.Sprintf("%d %s; %s.", group.Count, group.Description, group.Next)
		omissions = append(omissions, htmlOmission{sentence, group.lines(t.verbose)})
	}
	if a.Unbuilt != "" {
		omissions = append(omissions, htmlOmission{Sentence: "--build would add what comes of " + a.Unbuilt + "."})
	}
	return omissions
}
