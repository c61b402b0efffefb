// Package origin writes changes to built workloads where those come from: an overlay, a release, or values.
// It tries the slots that the renderers list, and keeps an edit only if rendering again gives that change and no other.
package origin

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/follow"
	"github.com/topospread/topospread/internal/source"
)

// A Change is to one workload. It gives the workload a List or, if Budget is set, adds that object.
type Change struct {
	Ref    source.Ref
	List   []corev1.TopologySpreadConstraint
	Budget *manifest.Node
	// IsWritten is set once the files give it.
	IsWritten bool

	// Encrypted names a file that would have taken it, if SOPS had not encrypted that file.
	Encrypted string

	// tried counts its attempts that have failed.
	tried int
	// inBase, while it is set, is what to write into the base in place of this change and of those like it.
	inBase *Change
	// sharesTemplate says that a chart's template writes the list, for this release and for others that want a change.
	sharesTemplate bool
}

// Obstacle says why a change was not written, and what to do.
func (c *Change) Obstacle() string {
	switch {
	case c.Encrypted != "":
		return Encrypted(c.Encrypted).Error()
	case c.sharesTemplate:
		return "the chart's template writes this list, and no value changes it; " +
			"make the change here, once for all its releases"
	case c.Budget == nil:
		return "no patch or value was found that gives this workload its list and changes nothing else; " +
			"make the change here"
	}
	return cmp.Or(c.Ref.BudgetAdvice, "no file was found that can take its budget; add that by hand")
}

// Encrypted is the refusal to edit the file of that name, for the sake of SOPS.
type Encrypted string

func (e Encrypted) Error() string {
	return "SOPS has encrypted " + string(e) + ", which would no longer decrypt after an edit; " +
		"make the change with sops edit"
}

// An attempt returns the files after an edit.
type attempt func(*render.Files) (*render.Files, error)

// A writer holds the files as they have been edited so far, and what comes of them.
type writer struct {
	reader  *source.Reader
	plans   []*source.Plan
	changes []*Change
	built   rendering
	outside *follow.Outside
	// workloads has those of each build that has been looked at.
	workloads map[*render.Build][]source.BuiltWorkload
	// volatile is nil until it is needed.
	volatile map[buildKey][]difference
}

// Write returns the files with the edits that make as many of the changes as can be made.
// inputs has all the builds that they bear on.
func Write(
	ctx context.Context, r *source.Reader, inputs []source.Input, files *render.Files, changes []*Change,
) *render.Files {
	w := &writer{reader: r, changes: changes, workloads: map[*render.Build][]source.BuiltWorkload{}}
	for _, in := range inputs {
		if in.Plan != nil && !slices.Contains(w.plans, in.Plan) {
			w.plans = append(w.plans, in.Plan)
		}
	}
	w.built = w.render(ctx, files, 0)
	top, named := ".", source.FileNames(inputs)
	for _, plan := range w.plans {
		top, named = cmp.Or(plan.Sources.Checkout, top), append(named, plan.Files...)
	}
	w.outside = follow.OutsideOf(files, top, named, slices.Collect(maps.Values(w.built.builds)))
	w.markSharedTemplates()
	w.writeIntoBases(ctx)
	w.tryAll(ctx, changes)
	return w.built.files
}

// tryAll goes on until each of some changes is written, or has no attempt left.
func (w *writer) tryAll(ctx context.Context, changes []*Change) {
	for ctx.Err() == nil {
		open := slices.DeleteFunc(slices.Clone(changes), func(change *Change) bool {
			return change.IsWritten || w.next(change) == nil
		})
		if len(open) == 0 {
			return
		}
		w.try(ctx, open)
	}
}

// next returns the attempt that is due for a change, or nil if none is left.
func (w *writer) next(change *Change) attempt {
	o, isThere := w.built.find(change.Ref)
	if !isThere {
		return nil
	}
	var attempts []attempt
	switch isForBase := change.inBase != nil; {
	case change.Budget != nil && isForBase:
		attempts = []attempt{budgetHomeOf(o.Resource).appending(o.Resource, change.inBase.Budget)}
	case change.Budget != nil:
		attempts = budgetAttempts(o.Resource, change.Budget)
	case o.Expansion.IsOfOperator:
		attempts = resourceAttempts(o, w.wantedOf(o.Expansion), w.slotsFor(change, o, isForBase))
	default:
		attempts = listAttempts(o.Resource, cmp.Or(change.inBase, change).List, w.slotsFor(change, o, isForBase))
	}
	if change.tried >= len(attempts) {
		return nil
	}
	return attempts[change.tried]
}

// slotsFor returns the slots for a workload's list that are in a base, or else the others.
func (w *writer) slotsFor(change *Change, o source.BuiltWorkload, inBase bool) []render.Slot {
	return slices.DeleteFunc(o.Slots(listPathOf(o)), func(slot render.Slot) bool {
		return slot.IsInBase != inBase || slot.PatchesChart && change.sharesTemplate || !w.built.files.Has(slot.File)
	})
}

func listPathOf(o source.BuiltWorkload) fieldpath.Path {
	if o.Expansion.IsOfOperator {
		return o.Made.ListPath
	}
	return decode.WorkloadKind(o.Object).Constraints()
}

// isReadOutside reports whether an edit to a file could reach a build that the run does not have. A new file is read
// only through the kustomization that names it, which is edited too.
func (w *writer) isReadOutside(name string, change *Change) bool {
	return w.built.files.Has(name) && w.outside.Reads(name) || change.inBase != nil && w.outside.Includes(name)
}

// wantedOf returns the lists that the changes give to the workloads of one operator's resource.
func (w *writer) wantedOf(expansion *render.Expansion) render.Lists {
	wanted := render.Lists{}
	for _, change := range w.changes {
		if o, isThere := w.built.find(change.Ref); isThere && o.Expansion == expansion && change.Budget == nil {
			wanted[o.Made] = change.List
		}
	}
	return wanted
}

// try makes the next attempt of each change. Rendering is slow, so it makes them all at once, and parts them only if
// that fails. Each change is written afterwards, or has used up its attempt.
func (w *writer) try(ctx context.Context, batch []*Change) {
	files := w.built.files
	batch = slices.DeleteFunc(slices.Clone(batch), func(change *Change) bool {
		edit := w.next(change)
		if change.IsWritten || edit == nil {
			return true
		}
		edited, err := edit(files)
		if encrypted := Encrypted(""); errors.As(err, &encrypted) {
			change.Encrypted = string(encrypted)
		}
		isReadOutside := func(name string) bool { return w.isReadOutside(name, change) }
		if err != nil || slices.ContainsFunc(editedBetween(files, edited), isReadOutside) {
			change.tried++
			return true
		}
		files = edited
		return false
	})
	if len(batch) == 0 || ctx.Err() != nil {
		return
	}
	after := w.render(ctx, files, 0)
	isUnmet := func(change *Change) bool { return !after.has(change) }
	if !slices.ContainsFunc(batch, isUnmet) && w.changesNothingElse(ctx, after) {
		w.built = after
		for _, change := range w.changes {
			change.IsWritten = change.IsWritten || after.has(change)
		}
		return
	}
	// A workload that was rendered, and lacks its change, has no use for that attempt.
	left := slices.DeleteFunc(slices.Clone(batch), func(change *Change) bool {
		_, isThere := after.find(change.Ref)
		hasFailed := isThere && isUnmet(change) || len(batch) == 1
		if hasFailed {
			change.tried++
		}
		return hasFailed
	})
	if len(left) < len(batch) {
		w.try(ctx, left)
		return
	}
	w.try(ctx, left[:len(left)/2])
	w.try(ctx, left[len(left)/2:])
}
