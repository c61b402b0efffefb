package report

import (
	"slices"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/spread/verify"
)

// htmlClusters set the clusters or builds side by side, with a column for each.
type htmlClusters struct {
	Names  []string
	Events []htmlEvent
	// Differing has the workloads that are in several of them, with other verdicts in one than in another.
	Differing     []htmlComparison
	MoreDiffering int
}

// An htmlEvent counts, for each cluster, how the workloads fare in one kind of event.
type htmlEvent struct {
	Title  string
	Counts []fates
}

type htmlComparison struct {
	Kind, Name string
	// Cells has for each cluster the checks whose verdicts differ. It is empty if the cluster lacks the workload.
	Cells [][]htmlCheck
}

type htmlCheck struct {
	Title string
	htmlVerdict
}

// clustersInHTML returns nil for a report with one scope.
func clustersInHTML(r *Report) *htmlClusters {
	const mostCells = 600
	if len(r.Scopes) < 2 {
		return nil
	}
	var clusters htmlClusters
	columns := map[Scope]int{}
	for i, scope := range r.Scopes {
		clusters.Names, columns[scope.Scope] = append(clusters.Names, scope.name()), i
	}
	for _, event := range survivalEvents {
		counts := make([]fates, len(r.Scopes))
		for _, w := range r.Workloads {
			counts[columns[w.ID.Scope()]].add(fateIn(w, event.check))
		}
		clusters.Events = append(clusters.Events, htmlEvent{Title: event.name, Counts: counts})
	}
	inAnyScope := func(w Workload) workload.ID { return workload.NewID(w.ID.Kind, w.ID.Namespace, w.ID.Name) }
	for _, namesakes := range groupBy(r.worstFirst(), inAnyScope) {
		switch checks := differingChecks(namesakes); {
		case len(checks) == 0:
		case len(clusters.Differing)*len(r.Scopes) >= mostCells:
			clusters.MoreDiffering++
		default:
			clusters.Differing = append(clusters.Differing, comparisonInHTML(namesakes, checks, columns))
		}
	}
	return &clusters
}

func differingChecks(workloads []Workload) []verify.Check {
	return slices.DeleteFunc(verify.Checks(), func(check verify.Check) bool {
		verdictOf := func(w Workload) htmlVerdict { return verdictInHTML(outcomeOf(check, w.Checks)) }
		return len(groupBy(workloads, verdictOf)) == 1
	})
}

func comparisonInHTML(namesakes []Workload, checks []verify.Check, columns map[Scope]int) htmlComparison {
	first := namesakes[0].ID
	row := htmlComparison{Kind: first.Kind, Name: nameWithoutKind(first), Cells: make([][]htmlCheck, len(columns))}
	for _, w := range namesakes {
		var cell []htmlCheck
		for _, check := range checks {
			cell = append(cell, htmlCheck{checkTitle(check), verdictInHTML(outcomeOf(check, w.shown()))})
		}
		row.Cells[columns[w.ID.Scope()]] = cell
	}
	return row
}
