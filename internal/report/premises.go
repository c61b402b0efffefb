package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/source/judge"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread/verify"
)

// assumptions says what was made up or assumed.
func (t Text) assumptions(b *strings.Builder, workloads []verify.Workload) {
	var order []string
	names := map[string][]string{}
	for _, w := range workloads {
		var own []string
		if w.MadeUpCluster != "" {
			own = append(own, "Made-up cluster: "+w.MadeUpCluster)
		}
		for _, assumed := range w.Assumed {
			own = append(own, "Assumed: "+assumed)
		}
		for _, assumption := range own {
			if names[assumption] == nil {
				order = append(order, assumption)
			}
			names[assumption] = append(names[assumption], w.Name)
		}
	}
	for i, assumption := range order {
		if i == maxAssumptions && !t.Verbose {
			fmt.Fprintf(b, "and %s, which --verbose lists\n", phrase.Count(len(order)-i, "more assumption"))
			break
		}
		lead, text, _ := strings.Cut(assumption, ": ")
		if len(names[assumption]) < len(workloads) {
			text += " (" + t.some(names[assumption], 2) + ")"
		}
		wrap(b, lead+": ", text+".")
	}
}

func premises(b *strings.Builder, result verify.Result) {
	if len(result.Workloads) == 0 {
		return
	}
	demands := map[string]int{}
	for _, w := range result.Workloads {
		if w.MinAvailable != "" {
			demands[w.MinAvailable]++
		}
	}
	var demanded []string
	for _, demand := range slices.Sorted(maps.Keys(demands)) {
		demanded = append(demanded, words.Demand(demand)+" in "+phrase.Count(demands[demand], "workload"))
	}
	if len(result.Workloads) > 1 && len(demanded) > 0 { // else its row has said it
		wrap(b, "Must stay ready: ", phrase.Sentence(strings.Join(demanded, "; ")))
		if needs := result.Needs(); needs != nil {
			wrap(b, "Largest need: ", words.Needs(needs.Nodes, needs.Zones)+".")
		}
	}
	for _, premise := range result.Premises {
		wrap(b, "", phrase.Sentence(premise))
	}
}

// zoneLosses only counts the harmless ones, if there are several scopes.
func (t Text) zoneLosses(b *strings.Builder, scopes []judge.Verified) {
	harms := func(zone verify.ZoneLoss) bool { return len(zone.DownWorkloads)+zone.WithoutRoom > 0 }
	harmless := 0
	for _, v := range scopes {
		if len(scopes) == 1 || t.Verbose || slices.ContainsFunc(v.ZoneLosses, harms) {
			zoneLossesOf(b, strings.TrimSuffix(" of "+describeScope(v.Scope), " of "), v.ZoneLosses)
		} else if len(v.ZoneLosses) > 0 {
			harmless++
		}
	}
	if harmless > 0 {
		wrap(b, "", fmt.Sprintf("In one run with all workloads on the nodes, %d of %d clusters or builds keep a pod "+
			"of every workload when a zone is lost, and have room for the rest.", harmless, len(scopes)))
	}
}

func zoneLossesOf(b *strings.Builder, whose string, zones []verify.ZoneLoss) {
	for i, zone := range zones {
		if i == 0 {
			wrap(b, "", "In one run with all workloads on the nodes"+whose+":")
		}
		down, room := "every workload keeps a pod", "the other zones have room"
		if len(zone.DownWorkloads) > 0 {
			down = "none is left of " + phrase.Some(zone.DownWorkloads, 3)
		}
		if zone.WithoutRoom > 0 {
			room = "the other zones lack room for " + phrase.Count(zone.WithoutRoom, "pod")
		}
		if len(zones) == 1 {
			room = "there is no other zone"
		}
		text := fmt.Sprintf("takes %s; %s; %s.", phrase.Count(zone.LostPods, "pod"), down, room)
		wrap(b, "  Losing "+phrase.Printable(zone.Zone)+" ", text)
	}
}
