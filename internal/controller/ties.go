package controller

import (
	"fmt"
	"iter"
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/topospread/topospread/internal/cluster"
	"github.com/topospread/topospread/internal/scheduler"
	"github.com/topospread/topospread/internal/workload"
)

// Ties yields pairs of workloads, by index, of which one bears on the other through a selector, a budget or a claim.
// With sharesNodes, a host port that both want ties them too.
func (w *World) Ties(sharesNodes bool) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		templates := make([]*cluster.Template, len(w.owners))
		for i := range templates {
			templates[i] = w.Template(i)
		}
		for i := range w.owners {
			constraints := w.Constraints(i)
			for other := range w.owners {
				isTied := w.bearsOn(i, other, templates, constraints) ||
					sharesNodes && templates[i].SharesPort(templates[other])
				if other != i && isTied && !yield(i, other) {
					return
				}
			}
		}
	}
}

func (w *World) bearsOn(i, j int, templates []*cluster.Template, constraints []scheduler.Constraint) bool {
	own, other := templates[i], templates[j]
	for k := range own.Terms {
		if own.Terms[k].Matches(&other.Identity) {
			return true
		}
	}
	if own.Namespace != other.Namespace {
		return false
	}
	for k := range constraints {
		if constraints[k].Counts(own, other) {
			return true
		}
	}
	// A selector that revision keys keep apart still makes its workloads one service.
	for _, c := range own.Spec.TopologySpreadConstraints {
		if len(c.MatchLabelKeys) == 0 || workload.IsEmpty(c.LabelSelector) {
			continue
		}
		if workload.Meets(other.Labels, workload.Requirements(c.LabelSelector)...) {
			return true
		}
	}
	isSharedBudget := func(b *budget) bool { return slices.Contains(w.owners[j].budgets, b) }
	isSharedClaim := func(claim *cluster.Claim) bool { return slices.Contains(other.Claims(0), claim) }
	return slices.ContainsFunc(w.owners[i].budgets, isSharedBudget) || slices.ContainsFunc(own.Claims(0), isSharedClaim)
}

// Likeness encodes all that matters of a world with one workload, but no names. Two with the same likeness and nodes
// behave alike. ok is false where that would take more than the workload's own object.
func (w *World) Likeness() (likeness string, ok bool) {
	o := w.owners[0]
	if len(w.owners) > 1 || len(o.Running) > 0 || o.hasPerPodLabels {
		return "", false
	}
	first, second := o.template(0, 0), o.template(1, 0)
	text := fmt.Appendln(nil, o.Kind.Name, o.Replicas, o.Least, o.Most,
		first.Usage, first.Ports, o.SchedulerName(), waitsForTerminating(o.Typed))
	text = fmt.Appendln(text, cluster.Demands(first.Spec), first.Spec.Resources.String())
	if deployment, isDeployment := o.Typed.(*appsv1.Deployment); isDeployment {
		text = fmt.Appendln(text, deployment.Spec.Strategy.String())
	}
	if o.set != nil {
		text = fmt.Appendln(text, o.isOrdered(), o.set.Spec.UpdateStrategy.String())
	}
	for _, c := range w.scheduler.Constraints(first) {
		countsOwn, countsNext := c.Counts(first, first), c.Counts(first, second)
		text = fmt.Appendln(text, c.IsDefault, countsOwn, countsNext, c.LabelSelector == nil, len(c.Requirements) == 0)
		c.LabelSelector, c.MatchLabelKeys = nil, nil
		text = fmt.Appendln(text, c.String())
	}
	for _, term := range first.Terms {
		matchesOwn, matchesNext := term.Matches(&first.Identity), term.Matches(&second.Identity)
		text = fmt.Appendln(text, term.TopologyKey, term.IsAnti, term.Weight, matchesOwn, matchesNext)
	}
	for _, b := range o.budgets {
		spec := b.Spec
		spec.Selector = nil
		text = fmt.Appendln(text, spec.String())
	}
	for i, claim := range first.Claims(0) {
		if !claim.IsAssumed {
			return "", false
		}
		text = fmt.Appendln(text, claim.IsForOneNode, claim.IsForOnePod, claim == first.Claims(1)[i])
	}
	return string(text), true
}
