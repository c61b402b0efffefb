package sim

import (
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/text/phrase"
)

// notes holds remarks, each with the names of what it is about.
type notes map[remark][]string

type remark struct {
	text         string
	isAssumption bool
}

func (n notes) add(r remark, name string) {
	// A sentence names only a few, and says how many more there are.
	if names := n[r]; len(names) == 0 || names[len(names)-1] != name {
		n[r] = append(names, name)
	}
}

func (n notes) lines(assumptions bool) []string {
	lines := []string{}
	for r, names := range n {
		if r.isAssumption == assumptions {
			distinct := slices.Compact(slices.Sorted(slices.Values(names)))
			lines = append(lines, strings.TrimSuffix(r.text+": "+phrase.Some(distinct, 3), ": "))
		}
	}
	slices.Sort(lines)
	return lines
}

func (n notes) addRescuers(w *actor.World) {
	for i, wl := range w.Workloads {
		for _, gap := range w.Gaps(i, actor.PendingPods) {
			n.add(remark{text: gap.What}, wl.String())
		}
	}
}

// addGaps names what bears on this scenario and is not modeled.
func (s *scenario) addGaps(n notes, w *actor.World) {
	for i, wl := range s.Workloads {
		if wl.IsBackground {
			continue
		}
		aspects := []actor.Aspect{actor.Everything, actor.Placement, actor.Scores, actor.RunningPods}
		rollsItOut := func(step Step) bool { return step.event.Verb == actor.Rollout && step.actsOn(wl) }
		if slices.ContainsFunc(s.steps, rollsItOut) {
			aspects = append(aspects, actor.Rollouts, actor.Surge)
		}
		for _, gap := range w.Gaps(i, aspects...) {
			n.add(remark{text: gap.What}, wl.String())
		}
		if w.AssumesZonal(i) {
			n.add(remark{actor.ZonalAssumption, true}, wl.String())
		}
	}
	for _, name := range s.unsized {
		n.add(remark{text: "the size of nodes that state none, taken as 32 CPUs and 128 GiB"}, name)
	}
	if len(s.Workloads) > 0 {
		for _, gap := range w.Gaps(0, actor.TieBreaks) {
			n.add(remark{text: gap.What}, "")
		}
	}
}
