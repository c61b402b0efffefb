package kustomize

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/render"
)

// The annotations in which kustomize tells where an object came from, and which kustomizations have changed it.
const (
	OriginAnnotation          = "config.kubernetes.io/origin"
	TransformationsAnnotation = "alpha.config.kubernetes.io/transformations"
)

func annotation(built render.Resource, key string) *manifest.Node {
	return manifest.Parse("", []byte(built.Text("metadata", "annotations", key)))[0].Root
}

// originalOf returns the file of the checkout that a path in one of those annotations stands for, or "".
func (o *Overlay) originalOf(path *manifest.Node) string {
	if path == nil {
		return ""
	}
	return o.originals[filepath.Join(o.topInTree, filepath.FromSlash(path.Scalar()))]
}

// baseOf returns the object that a built one started as. Its name may have gained a prefix and a suffix.
func (o *Overlay) baseOf(built render.Resource) (base render.Resource, ok bool) {
	origin := annotation(built, OriginAnnotation)
	if o.originalOf(origin.Get("path")) == "" {
		return base, false
	}
	for _, written := range o.top.files.Objects(o.originalOf(origin.Get("path"))) {
		// A variable in the name has been substituted since.
		start, _, _ := strings.Cut(written.Name(), "${")
		isSource := written.Kind == built.Kind && strings.Contains(built.Name(), start)
		if isSource && (!ok || len(written.Name()) > len(base.Name()) || render.Same(written.Object, built.Object)) {
			base, ok = written, true
		}
	}
	return base, ok
}

// patchesOn returns those that may have changed an object, the last first.
func (o *Overlay) patchesOn(built render.Resource) []Patch {
	patches := PatchesOf(o.Patcher, nil)
	var passed []string
	for _, transformation := range annotation(built, TransformationsAnnotation).Elements() {
		passed = append(passed, filepath.Dir(o.originalOf(transformation.Get("configuredIn"))))
	}
	for _, layer := range o.outline.Layers {
		if slices.Contains(passed, layer.Folder) {
			patches = append(patches, layer.patches()...)
		}
	}
	name := built.Name()
	if base, hasBase := o.baseOf(built); hasBase {
		name = base.Name()
	}
	return slices.DeleteFunc(patches, func(p Patch) bool { return !p.MayApplyTo(built.Object, name) })
}

// Locate points to the patch that sets a value, and else to the file that the object came from.
func (o *Overlay) Locate(built render.Resource) manifest.Locator {
	patches := func() []Patch { return o.patchesOn(built) }
	return Locator(built.Object, patches, func(path fieldpath.Path, atKey bool) (string, manifest.Position) {
		if base, hasBase := o.baseOf(built); hasBase {
			return base.Place(path, atKey)
		}
		if !o.top.files.IsFile(o.top.File) && o.Patcher.Node != nil {
			return o.Patcher.Place("", false)
		}
		return o.top.File, manifest.Position{Line: 1, Column: 1}
	})
}

// Slots marks those outside the overlay's own folder, which may serve other builds too.
func (o *Overlay) Slots(built render.Resource, path fieldpath.Path) []render.Slot {
	var setting, others []render.Slot
	for _, p := range o.patchesOn(built) {
		switch own, isSet, ok := p.PathOf(path); {
		case isSet:
			setting = append(setting, p.Slots(own)...)
		case ok:
			others = append(others, p.Slots(own)...)
		}
	}
	names := []string{built.Name()}
	if base, hasBase := o.baseOf(built); hasBase {
		setting, names = append(setting, base.Slots(path)...), append(names, base.Name())
	}
	slots := slices.Concat(setting, others)
	for i, s := range slots {
		slots[i].IsInBase = !files.Within(s.File, o.Folder) && s.File != o.Patcher.File
	}
	if steps, _ := path.Steps(); slices.ContainsFunc(steps, func(step fieldpath.Step) bool { return step.IsIndex }) {
		return slots // a new patch cannot change one item of a list
	}
	holders := []render.Resource{o.Patcher} // the last resort, for a folder that several releases deploy
	if o.top.files.IsFile(o.top.File) {
		holders = slices.Insert(holders, 0, o.top.files.First(o.top.File))
	}
	for _, holder := range holders {
		for _, name := range slices.Compact(names) {
			for _, list := range holder.Slots("patches") {
				slots = append(slots, list.Appending(built.Node.At(path), func(value *manifest.Node) *manifest.Node {
					return NewPatch(built.Object, name, path, value)
				}))
			}
		}
	}
	return slots
}
