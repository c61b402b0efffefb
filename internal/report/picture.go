package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/sim"
)

// These keep a picture of any cluster within a terminal.
const (
	maxBars      = 12
	maxWorkloads = 30
	longestBar   = 30
	lineWidth    = 100
)

// Picture draws where the pods are.
func (t Text) Picture(s sim.Snapshot) string {
	var b strings.Builder
	shown := slices.Clone(s.Workloads)
	if len(shown) > maxWorkloads {
		slices.SortStableFunc(shown, func(a, b sim.Placement) int { return cmp.Compare(interest(b), interest(a)) })
		shown = shown[:maxWorkloads]
	}
	for _, p := range shown {
		t.placement(&b, p)
	}
	for _, shared := range s.SharedSelectors[:min(len(s.SharedSelectors), maxWorkloads)] {
		names := phrase.Some(shared.Workloads, 4)
		wrap(&b, "  together: ", fmt.Sprintf("%s, which share %s on %s", names, shared.Selector, shared.TopologyKey))
		bars(&b, shared.Domains, 0)
	}
	if len(shown) < len(s.Workloads) {
		troubled := countTroubled(s.Workloads) - countTroubled(shown)
		fmt.Fprintf(&b, "  and %s, %d of them with pods that do not run or too much skew; -o json has all\n",
			phrase.Count(len(s.Workloads)-len(shown), "more workload"), troubled)
	}
	return b.String()
}

func countTroubled(placements []sim.Placement) (n int) {
	for _, p := range placements {
		if !p.OK() {
			n++
		}
	}
	return n
}

// interest puts trouble first, then the workloads with constraints, then the big ones.
func interest(p sim.Placement) int {
	switch {
	case !p.OK():
		return 2*sim.MaxPods + running(p)
	case p.Concentration != "", len(p.Constraints) > 0:
		return sim.MaxPods + running(p)
	}
	return running(p)
}

func running(p sim.Placement) (pods int) {
	for _, n := range p.Nodes {
		pods += n
	}
	return pods
}

func (t Text) placement(b *strings.Builder, p sim.Placement) {
	fmt.Fprintf(b, "  %s: %d running", phrase.Printable(shortName(p.Kind, p.Namespace, p.Name)), running(p))
	if p.Outdated > 0 {
		fmt.Fprintf(b, " (%d of an earlier revision)", p.Outdated)
	}
	if p.Concentration != "" {
		b.WriteString(", " + t.paint("all in "+phrase.Printable(p.Concentration), diag.Warning))
	}
	for _, count := range []struct {
		pods     int
		what     string
		severity diag.Severity
	}{
		{p.Pending, "Pending", diag.Error},
		{p.NotReady, "not ready", diag.Error},
		{p.Undrained, "on a drained node", diag.Error},
		{p.Terminating, "Terminating", diag.Note},
		{p.Waiting, "not yet created", diag.Error},
	} {
		if count.pods > 0 {
			b.WriteString(", " + t.paint(fmt.Sprint(count.pods, " ", count.what), count.severity))
		}
	}
	b.WriteString("\n")
	for _, s := range p.Constraints {
		t.spread(b, s, "")
	}
	for _, s := range p.Defaults {
		t.spread(b, s, " default")
	}
	if len(p.Constraints)+len(p.Defaults) == 0 && len(p.Nodes) > 0 {
		b.WriteString("    by node\n")
		bars(b, p.Nodes, 0)
	}
	wrap(b, "    why: ", p.Reason)
	for _, advice := range p.Advice {
		wrap(b, "    try: ", advice)
	}
}

func (t Text) spread(b *strings.Builder, s sim.Spread, origin string) {
	strength, severity := "soft", diag.Warning
	if s.WhenUnsatisfiable == corev1.DoNotSchedule {
		strength, severity = "hard", diag.Error
	}
	skew := fmt.Sprintf("skew %d, within maxSkew %d", s.Skew, s.MaxSkew)
	if s.Skew > int(s.MaxSkew) {
		skew = t.paint(strings.Replace(skew, "within", "above", 1), severity)
	} else if len(s.Domains)+s.OmittedEmpty == 0 {
		skew = t.paint("no usable node has this label", severity)
	}
	fmt.Fprintf(b, "    %s (%s%s): %s\n", phrase.Printable(s.TopologyKey), strength, origin, skew)
	bars(b, s.Domains, s.OmittedEmpty)
}

// bars draws a bar for each domain or, if there are many, for each number of pods.
func bars(b *strings.Builder, domains map[string]int, omittedEmpty int) {
	type row struct {
		label string
		pods  int
	}
	var rows []row
	byPods := map[int][]string{}
	for _, name := range slices.Sorted(maps.Keys(domains)) {
		r := row{phrase.Printable(name), domains[name]}
		rows = append(rows, r)
		byPods[r.pods] = append(byPods[r.pods], r.label)
	}
	if omittedEmpty > 0 {
		byPods[0] = make([]string, omittedEmpty)
	}
	if len(rows)+omittedEmpty > maxBars {
		rows = nil
		for _, pods := range slices.Backward(slices.Sorted(maps.Keys(byPods))) {
			label := "each of " + strconv.Itoa(len(byPods[pods]))
			if len(byPods[pods]) == 1 {
				label = cmp.Or(byPods[pods][0], "one")
			}
			rows = append(rows, row{label, pods})
		}
	}
	if len(rows) > maxBars {
		rows = slices.Concat(rows[:maxBars/2], []row{{"...", -1}}, rows[len(rows)-maxBars/2:])
	}
	width, most := 0, longestBar
	for _, r := range rows {
		width = max(width, len(r.label))
		most = max(most, r.pods)
	}
	for _, r := range rows {
		if r.pods < 0 {
			fmt.Fprintf(b, "      %s\n", r.label)
			continue
		}
		bar := strings.Repeat("█", (r.pods*longestBar+most-1)/most)
		fmt.Fprintf(b, "      %-*s  %s\n", width, r.label, strings.TrimSpace(bar+" "+strconv.Itoa(r.pods)))
	}
}

// wrap writes text, if there is any, after a lead and in lines of a readable length.
func wrap(b *strings.Builder, lead, text string) {
	b.WriteString(phrase.Wrap(lead, phrase.Printable(text), lineWidth))
}
