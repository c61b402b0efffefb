package report

import (
	"fmt"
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
	NotJudged      []htmlOmission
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
	Place           string

	Cure    string
	Change  []diffLine
	Command string

	// Story is that of the workload Example, which is empty if the action has only one.
	Story   htmlStory
	Example string
	IsOpen  bool

	ids []ID
}

type htmlOmission struct {
	Sentence string
	Items    htmlList
}

// A diffLine starts with "+", "-" or a space.
type diffLine struct{ Text string }

// IsAdded reports whether the change adds the line.
func (l diffLine) IsAdded() bool { return strings.HasPrefix(l.Text, "+") }

// IsRemoved reports whether the change removes the line.
func (l diffLine) IsRemoved() bool { return strings.HasPrefix(l.Text, "-") }

func (t Text) answerInHTML(r *Report) htmlAnswer {
	answer := htmlAnswer{Sentence: phrase.Sentence(phrase.Count(len(r.Workloads), "workload") + ": " + tally(r.oncePerCause(), r.ShowsNotes))}
	if r.Base != "" {
		answer.Sentence = r.against(phrase.Printable) + r.summaryOfChange() + "."
	}
	for i, c := range r.causes() {
		action := htmlAction{
			Number: i + 1, Severity: c.severity, Sentence: phrase.Sentence(c.Title), Cure: phrase.Sentence(c.Cure),
			Workloads: listInHTML(r.namesOf(c.workloads), maxNames), Story: t.storyInHTML(c.example),
			IsOpen: i == 0,
		}
		if len(c.workloads) == 1 {
			action.Place = c.workloads[0].place()
		} else {
			action.Example = r.nameOf(c.workloads[0].ID)
		}
		for _, line := range linesOf(cureOf(c)) {
			if strings.ContainsAny(line[:1], "+- ") {
				action.Change = append(action.Change, diffLine{line})
			}
		}
		for _, w := range c.workloads {
			action.ids = append(action.ids, w.ID)
		}
		answer.Actions = append(answer.Actions, action)
	}
	for _, group := range r.Account.NotJudged {
		if !group.mayHidePods() {
			continue
		}
		var places []string
		for _, o := range group.Items {
			places = append(places, joinNonEmpty(": ", placeOf(o.File, o.Line, ""), o.Object, o.Detail))
		}
		sentence := fmt.Sprintf("%d %s; %s.", group.Count, group.Description, group.Next)
		answer.NotJudged = append(answer.NotJudged, htmlOmission{sentence, listInHTML(places, t.limit(maxPlaces))})
	}
	return answer
}
