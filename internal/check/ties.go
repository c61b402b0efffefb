package check

import (
	"slices"

	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
)

// Ties returns enough ties to connect those of some workloads that bear on each other.
func (c *Checker) Ties(workloads []*inventory.Deployed) []actor.Tie {
	ties := actor.New(c.config(workloads, model.NewNodes(nil))).Ties()
	ties = append(ties, tiesByAnnotation(workloads)...)
	if c.HasNodes() {
		return ties
	}
	// Nodes are made up for each workload, so two that want one host port never meet.
	return slices.DeleteFunc(ties, func(tie actor.Tie) bool { return tie.Kind == actor.ByHostPort })
}

func (c *Checker) config(workloads []*inventory.Deployed, nodes *model.Nodes) actor.Config {
	return actor.Config{
		Inventory: c.Inventory, Workloads: workloads, Nodes: nodes, Profiles: c.profiles, Features: c.features,
	}
}

// Partition puts together the workloads that are tied. It leaves out the sets that have only workloads in the
// background.
func Partition(workloads []*inventory.Deployed, ties []actor.Tie) (sets [][]*inventory.Deployed) {
	leaders := make([]int, len(workloads))
	for i := range leaders {
		leaders[i] = i
	}
	leaderOf := func(i int) int {
		for leaders[i] != i {
			leaders[i] = leaders[leaders[i]]
			i = leaders[i]
		}
		return i
	}
	for _, tie := range ties {
		leaders[leaderOf(tie.One)] = leaderOf(tie.Other)
	}
	positions := map[int]int{}
	for i, w := range workloads {
		leader := leaderOf(i)
		if _, known := positions[leader]; !known {
			positions[leader] = len(sets)
			sets = append(sets, nil)
		}
		sets[positions[leader]] = append(sets[positions[leader]], w)
	}
	return slices.DeleteFunc(sets, func(members []*inventory.Deployed) bool {
		return !slices.ContainsFunc(members, func(w *inventory.Deployed) bool { return !w.IsBackground })
	})
}
