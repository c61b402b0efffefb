package vela

import (
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
)

// Expand returns what an Application makes, or nil for another object.
func Expand(site manifest.Site, definitions Definitions) *render.Expansion {
	app, isApplication := Read(site.Object)
	if !isApplication || site.Kind != "Application" {
		return nil
	}
	r := app.Render(site, definitions)
	e := &render.Expansion{Remarks: r.Remarks, BudgetAdvice: budgetAdvice}
	for _, o := range r.Objects {
		made := &render.Made{Site: o.Site, Unknowns: o.Unknowns, IsReplaced: o.IsReplaced}
		if !o.IsLocal() {
			made.Cluster = o.Cluster
		}
		e.Objects = append(e.Objects, made)
	}
	for _, u := range r.Unknown {
		e.Gaps = append(e.Gaps, render.Gap{What: u.String(), Path: u.Path, Line: u.Line, Workload: u.Component})
	}
	e.Edits = func(wanted render.Lists) ([]manifest.Edit, map[*render.Made]bool) {
		own, served := Lists{}, map[*render.Made]bool{}
		for i, made := range e.Objects {
			if list, isWanted := wanted[made]; isWanted {
				own[&r.Objects[i]] = list
			}
		}
		edits, ownServed := r.Edits(own)
		for i, made := range e.Objects {
			served[made] = ownServed[&r.Objects[i]]
		}
		return edits, served
	}
	return e
}

// budgetAdvice stands in for a PodDisruptionBudget beside the Application, which may deploy to other clusters than
// its own file goes to.
const budgetAdvice = "an Application gets its PodDisruptionBudget from a trait; " +
	"make one with topospread definition --budget"
