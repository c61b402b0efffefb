package edit

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/edit/origin"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/render/vela"
	"github.com/topospread/topospread/internal/source"
)

// A Cure is what is to be written for one workload.
type Cure struct {
	// List counts only if HasList is set.
	List    []corev1.TopologySpreadConstraint
	HasList bool
	// Budget, if set, is a new object.
	Budget *manifest.Node
}

// A Suggest gives workloads the lists and budgets that were suggested for them. It changes only the fields that differ.
type Suggest struct {
	Changes map[source.Ref]Cure

	// lists and budgets have the Refs of the workloads that have got theirs.
	lists, budgets sync.Map
}

// Run edits the inputs, and for those that are built the files that they come from.
func (s *Suggest) Run(ctx context.Context, r *source.Reader, inputs []source.Input, to Destination) (Tally, error) {
	var wishes []*origin.Wish
	for ref := range builtWorkloads(inputs) {
		if change := s.Changes[ref]; change.HasList {
			wishes = append(wishes, &origin.Wish{Ref: ref, List: change.List})
		}
		if change := s.Changes[ref]; change.Budget != nil {
			wishes = append(wishes, &origin.Wish{Ref: ref, Budget: change.Budget})
		}
	}
	out, err := rewriteWithOrigins(ctx, r, inputs, to, s.plan, wishes)
	for _, wish := range wishes {
		if !wish.IsGranted {
			continue
		}
		if !s.HasList(wish.Ref) && !s.HasBudget(wish.Ref) {
			out.Changes = append(out.Changes, wish.Ref.Input())
		}
		if wish.Budget == nil {
			s.lists.Store(wish.Ref, true)
		} else {
			s.budgets.Store(wish.Ref, true)
		}
	}
	return out, err
}

// HasList reports whether Run could give a workload its list.
func (s *Suggest) HasList(ref source.Ref) bool {
	_, has := s.lists.Load(ref)
	return has
}

// HasBudget reports whether Run could give a workload its budget.
func (s *Suggest) HasBudget(ref source.Ref) bool {
	_, has := s.budgets.Load(ref)
	return has
}

func (s *Suggest) plan(doc *source.Document) (p plan) {
	for written := range doc.Written() {
		if written.Application != nil {
			s.planApplication(&p, doc, written)
			continue
		}
		ref := doc.RefOf(written)
		change, isWanted := s.Changes[ref]
		if !isWanted || written.Workload == nil {
			continue
		}
		if change.HasList {
			path := written.Workload.Constraints()
			value := decode.UpdatedList(written.Node.At(path), decode.Kubernetes, change.List)
			p.edits = append(p.edits, manifest.Edit{Path: written.Path.Join(path), Value: value})
			s.lists.Store(ref, true)
		}
		if change.Budget != nil && p.add(doc, change.Budget) {
			s.budgets.Store(ref, true)
		}
		if s.HasList(ref) || s.HasBudget(ref) {
			p.changes = append(p.changes, written.File+": "+written.String())
		}
	}
	return p
}

// planApplication writes no budget, since an Application may deploy to other clusters than its own file goes to.
func (s *Suggest) planApplication(p *plan, doc *source.Document, app source.Item) {
	wanted := vela.Lists{}
	for _, o := range app.Made() {
		if change := s.Changes[doc.RefOf(o)]; change.HasList && o.Workload != nil && !o.Component.IsReplaced {
			wanted[o.Component] = change.List
		}
	}
	edits, served := app.Application.Edits(wanted)
	p.edits = append(p.edits, edits...)
	for _, o := range app.Made() {
		if served[o.Component] {
			s.lists.Store(doc.RefOf(o), true)
			p.changes = append(p.changes, o.File+": "+o.String())
		}
	}
}
