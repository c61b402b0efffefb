package actor

import (
	"slices"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
)

// A Tie is two workloads, by index, of which one bears on the other.
type Tie struct {
	One, Other int
	Kind       TieKind
}

// A TieKind says how far one workload bears on another.
type TieKind uint8

const (
	// ByPlacement means that the pods of one bear on where the other's go, through a selector or a claim.
	ByPlacement TieKind = iota
	// ByBudget means that a shared PodDisruptionBudget bears only on when their pods may be evicted.
	ByBudget
	// ByHostPort means that both want one host port, which matters only if they run on the same nodes.
	ByHostPort
)

// Ties returns enough ties to connect the workloads that bear on each other.
func (w *World) Ties() (ties []Tie) {
	templates := make([]*model.Template, len(w.owners))
	var byLabel workload.Index[int]
	for i := range templates {
		templates[i] = w.Template(i)
		byLabel.Add(templates[i].Namespace, templates[i].Labels, i)
		byLabel.Add(workload.AllNamespaces, templates[i].Labels, i)
	}
	kinds := map[*Budget]TieKind{}
	for i, o := range w.owners {
		for _, other := range selectedBy(w, i, templates, &byLabel) {
			ties = append(ties, Tie{One: i, Other: other})
		}
		for _, b := range o.partialBudgets {
			ties = append(ties, Tie{One: i, Other: b.Members[0]})
		}
		for _, b := range o.budgets {
			if _, isKnown := kinds[b]; !isKnown {
				kinds[b] = tieKindOf(w, b)
			}
			ties = append(ties, Tie{One: i, Other: b.Members[0], Kind: kinds[b]})
		}
	}
	return slices.Concat(ties, tiesByClaim(templates), tiesByPort(templates))
}

// tieKindOf ties the workloads under a budget fully if one has no replicas, such as a Job. The budget counts such pods
// in a way that only a model of all the pods can follow.
func tieKindOf(w *World, b *Budget) TieKind {
	if slices.ContainsFunc(b.Members, func(member int) bool { return !Scales(w.owners[member].Kind) }) {
		return ByPlacement
	}
	return ByBudget
}

// selectedBy returns the workloads whose pods are matched by the affinity terms or the constraints of one.
func selectedBy(w *World, index int, templates []*model.Template, byLabel *workload.Index[int]) (selected []int) {
	own := templates[index]
	for _, term := range own.Terms {
		namespace := own.Namespace
		if len(term.Namespaces) > 0 || term.NamespaceSelector != nil {
			namespace = workload.AllNamespaces
		}
		for other := range byLabel.Candidates(namespace, workload.Requirements(term.LabelSelector)) {
			if term.Matches(&templates[other].Identity) {
				selected = append(selected, other)
			}
		}
	}
	for _, c := range w.Constraints(index) {
		requirements := c.Requirements
		// A selector that revision keys keep apart still makes its workloads one service.
		if len(c.MatchLabelKeys) > 0 && !workload.IsEmpty(c.LabelSelector) {
			requirements = workload.Requirements(c.LabelSelector)
		}
		if len(requirements) == 0 {
			continue
		}
		for other := range byLabel.Candidates(own.Namespace, requirements) {
			if workload.Meets(templates[other].Labels, requirements...) {
				selected = append(selected, other)
			}
		}
	}
	return selected
}

func tiesByClaim(templates []*model.Template) (ties []Tie) {
	users := map[*model.Claim]int{}
	for i, t := range templates {
		for _, claim := range t.Claims(0) {
			if other, isUsed := users[claim]; isUsed {
				ties = append(ties, Tie{One: i, Other: other})
			}
			users[claim] = i
		}
	}
	return ties
}

func tiesByPort(templates []*model.Template) (ties []Tie) {
	var withPorts []int
	for i, t := range templates {
		if len(t.Ports) == 0 {
			continue
		}
		for _, other := range withPorts {
			if t.SharesPort(templates[other]) {
				ties = append(ties, Tie{One: i, Other: other, Kind: ByHostPort})
			}
		}
		withPorts = append(withPorts, i)
	}
	return ties
}
