// Package origin writes changes to built workloads where those come from: an overlay, a release, or values.
// It tries the slots that the renderers list, and keeps an edit only if rendering again gives that change and no other.
package origin

import (
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/follow"
	"github.com/topospread/topospread/internal/source"
)

// A Wish is one change to one built workload: its List, or if Budget is set, that new object.
type Wish struct {
	Ref    source.Ref
	List   []corev1.TopologySpreadConstraint
	Budget *manifest.Node
	// IsGranted is set once the files give it.
	IsGranted bool

	// tried counts its attempts that have failed.
	tried int
}

// An attempt returns the files after an edit.
type attempt func(*render.Files) (*render.Files, error)

// A writer holds the files as they have been edited so far, and what comes of them.
type writer struct {
	reader  *source.Reader
	plans   []*source.Plan
	wishes  []*Wish
	built   rendering
	outside *follow.Outside
	// volatile is nil until it is needed.
	volatile map[buildKey][]difference
}

// Write returns the files with the edits that grant as many wishes as can be.
// inputs has all the builds that they bear on.
func Write(
	ctx context.Context, r *source.Reader, inputs []source.Input, files *render.Files, wishes []*Wish,
) *render.Files {
	w := &writer{reader: r, wishes: wishes}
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
	for ctx.Err() == nil {
		open := slices.DeleteFunc(slices.Clone(wishes), func(wish *Wish) bool {
			return wish.IsGranted || w.next(wish) == nil
		})
		if len(open) == 0 {
			break
		}
		w.try(ctx, open)
	}
	return w.built.files
}

// next returns the attempt that is due for a wish, or nil if none is left.
func (w *writer) next(wish *Wish) attempt {
	o, isThere := w.built.find(wish.Ref)
	if !isThere {
		return nil
	}
	attempts := listAttempts(o, wish.List, w.built.files)
	if wish.Budget != nil {
		attempts = budgetAttempts(o, wish.Budget)
	}
	if wish.tried >= len(attempts) {
		return nil
	}
	return attempts[wish.tried]
}

// try makes the next attempt of each wish. Rendering is slow, so it makes them all at once, and parts them only if
// that fails. Each wish is granted afterwards, or has used up its attempt.
func (w *writer) try(ctx context.Context, batch []*Wish) {
	files := w.built.files
	batch = slices.DeleteFunc(slices.Clone(batch), func(wish *Wish) bool {
		edit := w.next(wish)
		if wish.IsGranted || edit == nil {
			return true
		}
		edited, err := edit(files)
		if err != nil || slices.ContainsFunc(editedBetween(files, edited), w.outside.Reads) {
			wish.tried++
			return true
		}
		files = edited
		return false
	})
	if len(batch) == 0 || ctx.Err() != nil {
		return
	}
	after := w.render(ctx, files, 0)
	isUnmet := func(wish *Wish) bool { return !after.grants(wish) }
	if !slices.ContainsFunc(batch, isUnmet) && w.changesNothingElse(ctx, after) {
		w.built = after
		for _, wish := range w.wishes {
			wish.IsGranted = wish.IsGranted || after.grants(wish)
		}
		return
	}
	// A workload that was rendered, and lacks its change, has no use for that attempt.
	left := slices.DeleteFunc(slices.Clone(batch), func(wish *Wish) bool {
		_, isThere := after.find(wish.Ref)
		hasFailed := isThere && isUnmet(wish) || len(batch) == 1
		if hasFailed {
			wish.tried++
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
