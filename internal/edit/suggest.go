package edit

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/edit/origin"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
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
	Cures map[source.Ref]Cure

	mu sync.Mutex
	// changes has those of each workload that was found, whether they could be written or not.
	changes map[source.Ref][]*origin.Change
}

// Run edits the inputs, and for those that are built the files that they come from.
func (s *Suggest) Run(ctx context.Context, r *source.Reader, inputs []source.Input, to Destination) (Tally, error) {
	s.changes = map[source.Ref][]*origin.Change{}
	var built []*origin.Change
	for _, in := range inputs {
		if in.Build == nil {
			continue
		}
		for _, w := range r.WorkloadsOf(in.Build) {
			built = append(built, s.propose(w.Ref)...)
		}
	}
	out, err := rewriteWithOrigins(ctx, r, inputs, to, s.plan, built)
	counted := map[source.Ref]bool{}
	for _, change := range built {
		if change.IsWritten && !counted[change.Ref] {
			counted[change.Ref] = true
			out.Changes = append(out.Changes, change.Ref.Input())
		}
	}
	return out, err
}

// propose returns the changes that a workload's cure is made of.
func (s *Suggest) propose(ref source.Ref) (changes []*origin.Change) {
	if cure := s.Cures[ref]; cure.HasList {
		changes = append(changes, &origin.Change{Ref: ref, List: cure.List})
	}
	if cure := s.Cures[ref]; cure.Budget != nil {
		changes = append(changes, &origin.Change{Ref: ref, Budget: cure.Budget})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changes[ref] = changes
	return changes
}

// Obstacles says why [Suggest.Run] has not written the parts of a cure that a workload should have. It is empty if
// all were written. A workload that no file has, or that several clusters want different cures for, gets none.
func (s *Suggest) Obstacles(ref source.Ref, wanted Cure) (obstacles []string) {
	list, budget := &origin.Change{Ref: ref}, &origin.Change{Ref: ref, Budget: wanted.Budget}
	for _, change := range s.changes[ref] {
		if change.Budget == nil {
			list = change
		} else {
			budget = change
		}
	}
	if wanted.HasList && !list.IsWritten {
		obstacles = append(obstacles, list.Obstacle())
	}
	if wanted.Budget != nil && !budget.IsWritten {
		obstacles = append(obstacles, budget.Obstacle())
	}
	return obstacles
}

func (s *Suggest) plan(doc *source.Document) (p plan) {
	for written := range doc.Written() {
		s.planObject(&p, doc, written)
	}
	return p
}

// planObject plans the changes to all the workloads that one written object stands for.
func (s *Suggest) planObject(p *plan, doc *source.Document, written source.Item) {
	expansion, workloads := written.Workloads()
	wanted, changes := render.Lists{}, make([][]*origin.Change, len(workloads))
	for i, o := range workloads {
		changes[i] = s.propose(doc.RefOf(o))
		for _, change := range changes[i] {
			switch {
			case doc.IsEncrypted():
				change.Encrypted = o.File
			case change.Budget == nil:
				wanted[o.Made] = change.List
			case expansion.BudgetAdvice == "":
				change.IsWritten = p.add(doc, change.Budget)
			}
		}
	}
	edits, served := expansion.Edits(wanted)
	p.edits = append(p.edits, edits...)
	for i, o := range workloads {
		isChanged := false
		for _, change := range changes[i] {
			change.IsWritten = change.IsWritten || change.Budget == nil && served[o.Made]
			isChanged = isChanged || change.IsWritten
		}
		if isChanged {
			p.changes = append(p.changes, o.File+": "+o.String())
		}
	}
}
