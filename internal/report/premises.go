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

// premises says what the verdicts rest on. Without --verbose, it leaves out what holds for every input.
func (t Text) premises(b *strings.Builder, r *Report) {
	if len(r.Workloads) == 0 {
		return
	}
	if !t.verbose {
		t.caveats(b, r)
		return
	}
	t.assumptions(b, r.Workloads)
	if len(r.Workloads) > 1 { // a single workload has these in its row
		demands(b, r)
	}
	for _, premise := range r.Premises {
		wrap(b, "", phrase.Sentence(premise))
	}
	for _, scope := range r.Scopes {
		if len(scope.ZoneLosses) > 0 {
			zoneLossesOf(b, scope)
		}
	}
}

// caveats says what was made up, and what was assumed where that could change a verdict.
func (t Text) caveats(b *strings.Builder, r *Report) {
	t.madeUpAndAssumed(b, r.Workloads)
	for _, caveat := range r.Caveats {
		wrap(b, "", phrase.Sentence(caveat))
	}
	for _, scope := range r.Scopes {
		lacksRoom := func(zone verify.ZoneLoss) bool { return zone.WithoutRoom > 0 }
		if len(scope.ZoneLosses) > 1 && slices.ContainsFunc(scope.ZoneLosses, lacksRoom) {
			zoneLossesOf(b, scope)
		}
	}
}

func (t Text) madeUpAndAssumed(b *strings.Builder, workloads []Workload) {
	if t.verbose {
		t.assumptions(b, workloads)
		return
	}
	if slices.ContainsFunc(workloads, func(w Workload) bool { return w.MadeUpCluster != "" }) {
		wrap(b, "", "Judged on made-up nodes in three zones. "+
			"--live, --nodes, --zones or --autoscaled describes yours.")
	}
	// No assumption bears on a workload without a verdict, or on a single replica unless its volume is to blame.
	isOfVolume := func(o verify.Outcome) bool { return o.Cause == words.HeldByVolume.ID }
	isJudged := func(o verify.Outcome) bool { return o.Verdict != verify.Unknown }
	others := slices.DeleteFunc(slices.Clone(workloads), func(w Workload) bool {
		return w.runsOneReplica() && !slices.ContainsFunc(w.Checks, isOfVolume) ||
			!slices.ContainsFunc(w.Checks, isJudged)
	})
	for i := range others {
		others[i].MadeUpCluster = ""
	}
	t.assumptions(b, others)
}

// An assumption is something that was made up or assumed, with the names of the workloads that it was for.
type assumption struct {
	lead, text string
	names      []string
}

func assumptionsOf(workloads []Workload) (all []assumption) {
	indexes := map[string]int{}
	for _, w := range workloads {
		add := func(lead, text string) {
			if _, isKnown := indexes[lead+text]; !isKnown {
				indexes[lead+text], all = len(all), append(all, assumption{lead: lead, text: text})
			}
			a := &all[indexes[lead+text]]
			a.names = append(a.names, w.Name)
		}
		if w.MadeUpCluster != "" {
			add("Made-up cluster: ", w.MadeUpCluster)
		}
		for _, assumed := range w.Assumed {
			add("Assumed: ", assumed)
		}
	}
	return all
}

// textOf names the workloads of an assumption, unless it is for all of so many.
func (t Text) textOf(a assumption, workloads int) string {
	if len(a.names) < workloads {
		return a.text + " (" + t.some(eachOnce(a.names), 2) + ")."
	}
	return a.text + "."
}

// assumptions says what was made up or assumed.
func (t Text) assumptions(b *strings.Builder, workloads []Workload) {
	all := assumptionsOf(workloads)
	shown := atMost(all, t.limit(maxAssumptions))
	for _, a := range shown {
		wrap(b, a.lead, t.textOf(a, len(workloads)))
	}
	if len(shown) < len(all) {
		fmt.Fprintf(b, "and %s, which --verbose lists\n", phrase.Count(len(all)-len(shown), "more assumption"))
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

// zoneLossesOf says what the loss of each zone costs.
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
