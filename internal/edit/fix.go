package edit

import (
	"context"
	"slices"

	"github.com/topospread/topospread/internal/edit/origin"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

// A Fix is the repairs to the inputs of one cluster.
type Fix struct {
	Inputs []source.Input
	// Find returns the findings on a document that come with a repair.
	Find func(doc *source.Document) []Repairable
	// Harm takes the workloads as they are written and as they would be repaired, in the same order.
	// It returns those that are to stay as they are, each with the reason.
	Harm func(written, repaired []source.Object) (map[source.Ref]string, error)

	// withheld has the workloads that stay as they are, and offset those that also get the repairs that offset a harm.
	withheld, offset map[source.Ref]string
}

// RunFixes edits the inputs, and warns of each repair that cannot be made safely.
// An input that several clusters share is fixed for the first.
func RunFixes(ctx context.Context, r *source.Reader, fixes []*Fix, to Destination) (Tally, error) {
	var inputs []source.Input
	var built []builtRepair
	fixOf := map[string]*Fix{}
	for _, f := range fixes {
		var drafts []source.Input
		for _, in := range f.Inputs {
			if fixOf[in.ID()] == nil || in.Build != nil {
				inputs = append(inputs, in.ForTopology(""))
			}
			if fixOf[in.ID()] == nil && (in.Build == nil || in.Build.Err == nil) {
				fixOf[in.ID()] = f
				drafts = append(drafts, in.ForTopology("").AsDraft())
			}
		}
		if err := to.check(withoutBuilt(drafts)); err != nil {
			return Tally{}, err
		}
		own, err := f.prepare(r.Uncounted(), drafts) // only the last pass gives the account
		if err != nil {
			return Tally{}, err
		}
		built = append(built, own...)
	}

	var changes []*origin.Change
	for _, repair := range built {
		if repair.change != nil {
			changes = append(changes, repair.change)
		}
	}
	planner := func(doc *source.Document) plan { return fixOf[doc.Input.ID()].plan(doc) }
	out, err := rewriteWithOrigins(ctx, r, inputs, to, planner, changes)
	for _, repair := range built {
		switch {
		case repair.change == nil:
		case repair.change.IsWritten:
			out.Changes = append(out.Changes, repair.rules...)
			continue
		default:
			repair.warning.Message = "not fixed: " + repair.change.Obstacle()
		}
		out.Diagnostics = append(out.Diagnostics, repair.warning)
	}
	return out, err
}

// prepare finds out which repairs do harm, and returns those to workloads that are built.
func (f *Fix) prepare(r *source.Reader, inputs []source.Input) ([]builtRepair, error) {
	if err := r.Keep(inputs); err != nil {
		return nil, err
	}
	offset, err := f.harmsOfRepairs(r, inputs)
	if err != nil {
		return nil, err
	}
	if f.offset = offset; len(offset) > 0 {
		if f.withheld, err = f.harmsOfRepairs(r, inputs); err != nil {
			return nil, err
		}
	}
	isInAFile := func(in source.Input) bool { return in.Build == nil }
	repairs, _, err := source.Collect(r, slices.DeleteFunc(slices.Clone(inputs), isInAFile), f.repairsToBuilt)
	return slices.Concat(repairs...), err
}

// harmsOfRepairs makes the repairs in memory, and asks Harm about the result.
func (f *Fix) harmsOfRepairs(r *source.Reader, inputs []source.Input) (map[source.Ref]string, error) {
	pairs, _, err := source.Collect(r, inputs, versionsOf(f.findHarmless))
	if err != nil {
		return nil, err
	}
	var written, repaired []source.Object
	for _, pair := range slices.Concat(pairs...) {
		written, repaired = append(written, pair.written), append(repaired, pair.repaired)
	}
	return f.Harm(written, repaired)
}

// versions are a workload before and after its repairs.
type versions struct{ written, repaired source.Object }

// versionsOf leaves out a workload that is invalid: whatever makes it valid does no harm.
func versionsOf(find func(*source.Document) []Repairable) func(*source.Document) []versions {
	return func(doc *source.Document) (all []versions) {
		after := map[source.Ref]source.Object{}
		if repaired, _ := repair(doc, find); repaired != doc {
			for _, o := range repaired.Read().Objects {
				after[o.Ref] = o
			}
		}
		for _, o := range doc.Read().Objects {
			if repaired, isRepaired := after[o.Ref]; o.IsWorkload() && isRepaired {
				all = append(all, versions{o, repaired})
			} else if o.IsWorkload() {
				all = append(all, versions{o, o})
			}
		}
		return all
	}
}

// findHarmless is Find without the repairs that are withheld, or that have no harm to offset.
func (f *Fix) findHarmless(doc *source.Document) []Repairable {
	return slices.DeleteFunc(f.Find(doc), func(found Repairable) bool {
		return f.withheld[found.Ref] != "" || found.OnlyToOffset && f.offset[found.Ref] == ""
	})
}

func (f *Fix) plan(original *source.Document) plan {
	repaired, p := repair(original, f.findHarmless)
	for _, o := range original.Repairable() {
		if harm := f.withheld[original.RefOf(o)]; harm != "" {
			warning := o.Diagnostic(diag.Warning, rule.Edit, o.Workload.Constraints(), true, harm)
			p.diagnostics = append(p.diagnostics, warning)
		}
	}
	p.splices = splicesBetween(original.Text, repaired.Text)
	return p
}

// A builtRepair is the repairs to the list of a workload that is built.
type builtRepair struct {
	// change is nil if the repairs would do harm.
	change *origin.Change
	rules  []string
	// warning is for when they are not made.
	warning diag.Diagnostic
}

// repairsToBuilt repairs a draft of a build's output, to learn what its lists should be.
func (f *Fix) repairsToBuilt(draft *source.Document) (repairs []builtRepair) {
	repaired, p := repair(draft, f.findHarmless)
	after := repaired.Repairable()
	for i, o := range draft.Repairable() {
		if o.Workload == nil || i >= len(after) {
			continue
		}
		path, ref := o.Workload.Constraints(), draft.RefOf(o)
		site := draft.Input.Build.ObjectOf(draft.Document, o.Object).Site
		warning := site.Diagnostic(diag.Warning, rule.Edit, path, true, f.withheld[ref])
		switch list := after[i].Node.At(path); {
		case f.withheld[ref] != "":
			repairs = append(repairs, builtRepair{warning: warning})
		case !manifest.Equal(list, o.Node.At(path)):
			change := &origin.Change{Ref: ref, List: decode.Constraints(list, decode.Kubernetes).Constraints}
			repairs = append(repairs, builtRepair{change, p.changes, warning})
			p.changes = nil // those of a List are counted once
		}
	}
	return repairs
}
