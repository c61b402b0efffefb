package report

import (
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread/verify"
)

// A stake says how much is lost with a workload.
type stake int

const (
	// dependedOn is a workload that another one depends on. The zero stake is that of one on which none does.
	dependedOn stake = iota + 1
	// exposed is one that users or the API server reach, or on which such a one rests at any distance.
	exposed
)

func stakesOf(workloads []Workload) map[ID]stake {
	stakes, dependencies := map[ID]stake{}, map[ID][]ID{}
	var reached []ID
	for _, w := range workloads {
		dependencies[w.ID] = w.dependencies()
		for _, id := range dependencies[w.ID] {
			stakes[id] = dependedOn
		}
		if w.Exposure == verify.ExposurePublic || w.Exposure == verify.ExposureCluster {
			reached = append(reached, w.ID)
		}
	}
	for ; len(reached) > 0; reached = reached[1:] {
		if id := reached[0]; stakes[id] != exposed {
			stakes[id], reached = exposed, append(reached, dependencies[id]...)
		}
	}
	return stakes
}

// callersIn leaves out the workloads that need another only as a webhook. Their pods go on running without it.
func callersIn(workloads []Workload) dependents {
	callers := dependents{}
	for _, w := range workloads {
		for _, name := range w.DependsOn {
			if id := w.ID.Scope().idOf(name); !slices.Contains(w.AdmittedBy, name) {
				callers[id] = append(callers[id], w.ID)
			}
		}
	}
	return callers
}

// sentenceWith says what goes down and when, as in "a lost zone can take down checkout, and with it storefront".
// quote marks a name.
func (a Action) sentenceWith(quote func(string) string) string {
	names := namesInSentence(a.Workloads, quote)
	var events, some []string
	for _, e := range survivalEvents {
		if slices.Contains(a.Checks, e.check) {
			some = append(some, e.name)
		}
		withstands := func(w Workload) bool { return outcomeOf(e.check, w.Checks).Verdict != verify.Fails }
		if slices.Contains(a.Checks, e.check) && !slices.ContainsFunc(a.Workloads, withstands) {
			events = append(events, e.name)
		}
	}
	if len(events) == 0 { // no one event takes them all down
		events = some
	}
	switch {
	case a.ID == words.WebhookDeadlock.ID:
		return "once down, " + names + " cannot start again, nor can any pod that the webhook matches"
	case a.ID == words.NoReadinessProbe.ID:
		return "in each rollout, requests go to pods of " + names + " that cannot answer yet"
	case a.ID == words.LocalTraffic.ID:
		return "some nodes drop the traffic for " + names
	case len(events) > 0 && strings.HasPrefix(string(a.Example.Check), "survives-"):
		withThem := ", and with them "
		if len(bareNames(a.Workloads, quote)) == 1 {
			withThem = ", and with it "
		}
		return phrase.Or(events) + " can take down " + names + prefixed(withThem, namesInSentence(a.callers, quote), "")
	case a.Example.Check == verify.Schedules:
		return "pods of " + names + " can stay Pending"
	case a.Example.Check == verify.RollsOut:
		return "a rollout of " + names + " can stall"
	case a.Example.Check == verify.Drains:
		return "a node drain, and so an upgrade, can hang on " + names
	case a.Example.Check == verify.Recovers:
		return "the loss of a node or a zone can leave " + names + " short of pods until it is back"
	}
	return "the check " + string(a.Example.Check) + " fails for " + names
}

// namesInSentence gives the first bare names. A workload that several clusters have is named once.
func namesInSentence(workloads []Workload, quote func(string) string) string {
	var names []string
	for _, namesakes := range groupBy(workloads, func(w Workload) string { return w.Name }) {
		name := quote(namesakes[0].Name)
		switch namesakes[0].Exposure {
		case verify.ExposurePublic:
			name += " (public)"
		case verify.ExposureCluster:
			name += " (which the API server calls)"
		}
		names = append(names, name)
	}
	return phrase.Some(names, 2)
}

// callersOf returns the workloads that call some others at any distance, the most exposed first.
func (r *Report) callersOf(down []Workload, callers dependents) []Workload {
	var ids []ID
	for _, w := range down {
		ids = append(ids, w.ID)
	}
	isImpaired := map[ID]bool{}
	for _, id := range callers.of(ids...) {
		isImpaired[id] = true
	}
	if len(isImpaired) == 0 {
		return nil
	}
	impaired := slices.DeleteFunc(slices.Clone(r.Workloads), func(w Workload) bool { return !isImpaired[w.ID] })
	slices.SortStableFunc(impaired, func(a, b Workload) int { return mostExposedFirst(a.Exposure, b.Exposure) })
	return impaired
}
