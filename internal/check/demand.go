package check

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/text/phrase"
)

// DemandAnnotation gives one workload a demand of its own.
const DemandAnnotation = "topospread/min-available"

// A Demand says how many pods must stay ready: one of a number, a percentage and a majority.
type Demand struct {
	Pods, Percent int
	IsMajority    bool
	// IsInferred says that nobody asked for the majority, and that a budget implies it, or else a quorum Store.
	IsInferred bool
	Store      string
}

// ParseDemand reads a number, a percentage such as 50%, or "majority".
func ParseDemand(text string) (Demand, error) {
	digits, isPercent := strings.CutSuffix(text, "%")
	n, err := strconv.Atoi(digits)
	switch {
	case text == "majority":
		return Demand{IsMajority: true}, nil
	case err != nil, n < 1, isPercent && n > 99:
		return Demand{}, fmt.Errorf("the minimum %s makes no sense; "+
			"write a number from 1, a percentage from 1%% to 99%%, or majority", phrase.Quote(text))
	case isPercent:
		return Demand{Percent: n}, nil
	}
	return Demand{Pods: n}, nil
}

// String returns the demand as [ParseDemand] reads it.
func (d Demand) String() string {
	switch {
	case d.IsMajority:
		return "majority"
	case d.Percent > 0:
		return strconv.Itoa(d.Percent) + "%"
	}
	return strconv.Itoa(d.Pods)
}

// Of returns how many of so many replicas must stay ready. Of no replicas, none must.
func (d Demand) Of(replicas int) int {
	switch {
	case replicas == 0:
		return 0
	case d.IsMajority:
		return replicas/2 + 1
	}
	return d.Pods + (replicas*d.Percent+99)/100
}

// demandOn returns the one demand on the members of a group, which is most often a single workload. It is the highest
// in their annotations, or the checker's, or their adapter's, or else the default for what they run and for their
// budgets.
func (c *Checker) demandOn(world *actor.World, group []int) Demand {
	var stated, adapted []Demand
	var inferred Demand
	replicas := 0
	for _, member := range group {
		w := world.Workloads[member]
		_, most := w.Counts()
		replicas += most
		if text := w.Meta.GetAnnotations()[DemandAnnotation]; text != "" {
			demand, _ := ParseDemand(text) // it was checked
			stated = append(stated, demand)
		}
		if w.Adapted != nil {
			demand, _ := ParseDemand(w.Adapted.MinAvailable) // it was checked
			adapted = append(adapted, demand)
		}
		if store := w.QuorumStore(); store != "" || keepsAMajority(w, world.Budgets(member)) {
			inferred = Demand{IsMajority: true, IsInferred: true, Store: cmp.Or(inferred.Store, store)}
		}
	}
	byPods := func(a, b Demand) int { return cmp.Compare(a.Of(replicas), b.Of(replicas)) }
	switch {
	case len(stated) > 0:
		return slices.MaxFunc(stated, byPods)
	case c.MinAvailable != "":
		demand, _ := ParseDemand(c.MinAvailable) // it was checked
		return demand
	case len(adapted) > 0:
		return slices.MaxFunc(adapted, byPods)
	case inferred.IsInferred && replicas > 1:
		return inferred
	}
	return Demand{Pods: 1}
}

// keepsAMajority reports whether a workload is a StatefulSet of three or more, whose budget keeps a majority.
func keepsAMajority(w *inventory.Deployed, budgets []*actor.Budget) bool {
	least, most := w.Counts()
	if w.Kind != workload.StatefulSet || least < 3 || len(budgets) != 1 {
		return false
	}
	b := budgets[0]
	for replicas := least; replicas <= most; replicas++ {
		if wanted := b.DesiredHealthy(replicas); wanted <= replicas/2 || wanted == actor.AllowsNone {
			return false
		}
	}
	return len(b.Members) == 1 && !b.IsShared
}
