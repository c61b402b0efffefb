package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread/verify"
)

// premises says what the verdicts rest on.
func (t Text) premises(b *strings.Builder, r *Report) {
	if len(r.Workloads) == 0 {
		return
	}
	b.WriteString("\n")
	t.assumptions(b, r.Workloads)
	if len(r.Workloads) > 1 { // a single workload has these in its row
		demands(b, r)
	}
	for _, premise := range r.Premises {
		wrap(b, "", phrase.Sentence(premise))
	}
	t.zoneLosses(b, r.Scopes)
}

// assumptions says what was made up or assumed, and for which workloads unless it was for all.
func (t Text) assumptions(b *strings.Builder, workloads []Workload) {
	type assumption struct{ lead, text string }
	var order []assumption
	names := map[assumption][]string{}
	for _, w := range workloads {
		add := func(a assumption) {
			if names[a] == nil {
				order = append(order, a)
			}
			names[a] = append(names[a], w.Name)
		}
		if w.MadeUpCluster != "" {
			add(assumption{"Made-up cluster: ", w.MadeUpCluster})
		}
		for _, assumed := range w.Assumed {
			add(assumption{"Assumed: ", assumed})
		}
	}
	shown := atMost(order, t.limit(maxAssumptions))
	for _, a := range shown {
		text := a.text
		if len(names[a]) < len(workloads) {
			text += " (" + t.some(names[a], 2) + ")"
		}
		wrap(b, a.lead, text+".")
	}
	if len(shown) < len(order) {
		fmt.Fprintf(b, "and %s, which --verbose lists\n", phrase.Count(len(order)-len(shown), "more assumption"))
	}
}

// demands says how many pods had to stay ready, and how large a cluster that takes.
func demands(b *strings.Builder, r *Report) {
	counts := map[string]int{}
	for _, w := range r.Workloads {
		if w.MinAvailable != "" {
			counts[w.MinAvailable]++
		}
	}
	if len(counts) == 0 {
		return
	}
	var parts []string
	for _, demand := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, words.Demand(demand)+" in "+phrase.Count(counts[demand], "workload"))
	}
	wrap(b, "Must stay ready: ", phrase.Sentence(strings.Join(parts, "; ")))
	if needs := r.needs(); needs != nil {
		text := words.Needs(needs.Zones, needs.NodesPerZone)
		withNeeds := slices.DeleteFunc(slices.Clone(r.Workloads), func(w Workload) bool { return w.Needs == nil })
		if others := len(r.Workloads) - len(withNeeds); others > 0 {
			text += "; none can be stated for " + phrase.Count(others, "workload")
		}
		wrap(b, "Largest need: ", text+".")
	}
}

// zoneLosses says what the loss of each zone costs. Among several scopes, it only counts those that it does not harm.
func (t Text) zoneLosses(b *strings.Builder, scopes []ScopeResult) {
	harms := func(zone verify.ZoneLoss) bool { return len(zone.DownWorkloads)+zone.WithoutRoom > 0 }
	unharmed := 0
	for _, scope := range scopes {
		switch {
		case len(scope.ZoneLosses) == 0:
		case len(scopes) == 1, t.verbose, slices.ContainsFunc(scope.ZoneLosses, harms):
			zoneLossesOf(b, scope)
		default:
			unharmed++
		}
	}
	if unharmed > 0 {
		wrap(b, "", fmt.Sprintf("In one run with all workloads on the nodes, %d of %d clusters or builds keep a pod "+
			"of every workload when a zone is lost, and have room for the rest.", unharmed, len(scopes)))
	}
}

func zoneLossesOf(b *strings.Builder, scope ScopeResult) {
	wrap(b, "", joinNonEmpty(" of ", "In one run with all workloads on the nodes", scope.describe())+":")
	for _, zone := range scope.ZoneLosses {
		down, room := "every workload keeps a pod", "the other zones have room"
		if len(zone.DownWorkloads) > 0 {
			down = "none is left of " + phrase.Some(zone.DownWorkloads, 3)
		}
		if zone.WithoutRoom > 0 {
			room = "the other zones lack room for " + phrase.Count(zone.WithoutRoom, "pod")
		}
		if len(scope.ZoneLosses) == 1 {
			room = "there is no other zone"
		}
		text := fmt.Sprintf("takes %s; %s; %s.", phrase.Count(zone.LostPods, "pod"), down, room)
		wrap(b, "  Losing "+phrase.Printable(zone.Zone)+" ", text)
	}
}
