package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

// This file sums up verify's verdicts for people. Text, Markdown and HTML share it.

// survivalEvents has the checks on staying up, each with the event that it is about.
var survivalEvents = []struct {
	check verify.Check
	name  string
}{
	{verify.SurvivesRollout, "a rollout"},
	{verify.SurvivesUpgrade, "a node upgrade"},
	{verify.SurvivesNode, "a lost node"},
	{verify.SurvivesZone, "a lost zone"},
}

// totals counts each workload once, by whether it stays up through all the events that it was checked for.
type totals struct {
	stayUp, canGoDown, oneReplica, notKnown int
	// notProved are among those that stay up. unchecked have no check on staying up, as a Job or a DaemonSet has none.
	notProved, unchecked int
}

func totalsOf(workloads []Workload) (t totals) {
	for _, w := range workloads {
		has := map[verify.Verdict]bool{}
		for _, event := range survivalEvents {
			has[outcomeOf(event.check, w.Checks).Verdict] = true
		}
		switch {
		case has[verify.Fails] && w.runsOneReplica():
			t.oneReplica++
		case has[verify.Fails]:
			t.canGoDown++
		case has[verify.Unknown]:
			t.notKnown++
		case has[verify.Likely]:
			t.stayUp, t.notProved = t.stayUp+1, t.notProved+1
		case has[verify.Guaranteed]:
			t.stayUp++
		default:
			t.unchecked++
		}
	}
	return t
}

// counted is a part of a sentence that agrees with its number, as in "1 stays up" and "2 stay up".
type counted struct {
	count     int
	one, many string
}

// ofAll returns a sentence such as "Of 3 workloads, 1 stays up and 2 can go down." It leaves out what is 0.
// For one workload, that is "The workload stays up."
func ofAll(total int, counts ...counted) string {
	var parts []string
	for _, c := range counts {
		switch {
		case c.count == 0:
		case total == 1:
			return "The workload " + c.one + "."
		case c.count == 1:
			parts = append(parts, "1 "+c.one)
		default:
			parts = append(parts, fmt.Sprint(c.count, " ", c.many))
		}
	}
	if total == 0 {
		return ""
	}
	return "Of " + phrase.Count(total, "workload") + ", " + phrase.And(parts) + "."
}

// sentence opens the answer. It is empty if there is no workload.
func (t totals) sentence() string {
	stayUp := counted{t.stayUp, "stays up", "stay up"}
	switch t.notProved {
	case 0:
	case t.stayUp:
		stayUp.one, stayUp.many = "is likely to stay up", "are likely to stay up"
	default:
		stayUp.many += fmt.Sprintf(" (%d of them not proved)", t.notProved)
	}
	return ofAll(t.stayUp+t.canGoDown+t.oneReplica+t.notKnown+t.unchecked, stayUp,
		counted{t.canGoDown, "can go down", "can go down"},
		counted{t.oneReplica, "runs one replica", "run one replica"},
		counted{t.notKnown, "is not known", "are not known"},
		counted{
			t.unchecked, "has no check on staying up, like a Job or a DaemonSet",
			"have no check on staying up, like Jobs and DaemonSets",
		})
}

// lineOfSingles returns the sentence for the single replicas that get no action, or "". quote marks a name.
func lineOfSingles(singles []Workload, quote func(string) string, most int) string {
	if len(singles) == 0 {
		return ""
	}
	return "One replica, and nothing exposed rests on it: " + phrase.Some(bareNames(singles, quote), most) + "."
}

// bareNames has each name once, with the number of workloads if several namespaces or clusters have one of that name.
func bareNames(workloads []Workload, quote func(string) string) (names []string) {
	for _, namesakes := range groupBy(workloads, func(w Workload) string { return w.Name }) {
		name := quote(namesakes[0].Name)
		if len(namesakes) > 1 {
			name += fmt.Sprintf(" (%d times)", len(namesakes))
		}
		names = append(names, name)
	}
	return names
}

// linesOfUnknowns returns a sentence for each thing that verdicts depend on, with what would settle it.
func (t Text) linesOfUnknowns(unknowns [][]failure, most int) (lines []string) {
	for _, alike := range atMost(unknowns, most) {
		var workloads []Workload
		for _, own := range groupBy(alike, func(f failure) *Workload { return f.workload }) {
			workloads = append(workloads, *own[0].workload)
		}
		why := strings.Replace(alike[0].Reason, words.Unjudged, "since that depends on ", 1)
		remedy := cmp.Or(strings.Join(workloads[0].Remedies, "; "), words.CannotBeJudged.Cure)
		lines = append(lines, fmt.Sprintf("%s, %s. %s",
			t.some(bareNames(workloads, phrase.Printable), 2), why, phrase.Sentence(remedy)))
	}
	if len(unknowns) > most {
		lines = append(lines, "others, for "+phrase.Count(len(unknowns)-most, "more cause")+", which --verbose lists.")
	}
	return lines
}

// reported returns the outcomes of the checks in [Workload.Reported].
func (w Workload) reported() (outcomes []verify.Outcome) {
	for _, o := range w.Checks {
		if slices.Contains(w.Reported, o.Check) {
			outcomes = append(outcomes, o)
		}
	}
	return outcomes
}

// shown returns all outcomes as a table shows them: a failure that has been accepted has no severity.
func (w Workload) shown() []verify.Outcome {
	outcomes := slices.Clone(w.Checks)
	for i, o := range outcomes {
		if !slices.Contains(w.Reported, o.Check) {
			outcomes[i].Severity = ""
		}
	}
	return outcomes
}

func (w Workload) countReported(severity diag.Severity) (count int) {
	for _, o := range w.Checks {
		if o.Severity == severity && slices.Contains(w.Reported, o.Check) {
			count++
		}
	}
	return count
}

// worstFirst orders the workloads by their number of errors, then of warnings, and then of notes.
func (r *Report) worstFirst() []Workload {
	return slices.SortedStableFunc(slices.Values(r.Workloads), func(a, b Workload) int {
		more := func(severity diag.Severity) int { return b.countReported(severity) - a.countReported(severity) }
		return cmp.Or(more(diag.Error), more(diag.Warning), more(diag.Note))
	})
}

// needs returns the smallest cluster that meets the needs of every workload, or nil if none states any.
func (r *Report) needs() *verify.Needs {
	var all verify.Result
	for _, w := range r.Workloads {
		all.Workloads = append(all.Workloads, w.Workload)
	}
	return all.Needs()
}

// needsOfAll is nil if no need can be stated for one of the workloads on made-up nodes. A program compares this with
// its cluster, and that workload may need more than all the others.
func (r *Report) needsOfAll() *verify.Needs {
	if slices.ContainsFunc(r.Workloads, func(w Workload) bool { return w.MadeUpCluster != "" && w.Needs == nil }) {
		return nil
	}
	return r.needs()
}
