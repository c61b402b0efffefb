package kustomize

import (
	"path/filepath"
	"slices"

	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/render"
)

// RootAt returns the root that a file stands for, if the file is a kustomization.
func RootAt(f *render.Files, name string) (root render.Root, isRoot bool) {
	if !IsFile(name) {
		return root, false
	}
	k := In(f, filepath.Dir(name))
	if k == nil {
		return root, false
	}
	outline := k.Outline()
	return render.Root{
		Renderer: &Overlay{Folder: k.Folder}, Pieces: outline.Pieces[1:], Manifests: outline.withoutPatches(),
		AlsoDeployed: overlaysBeside(outline), IsOnlyIncluded: k.IsComponent(),
	}, true
}

// withoutPatches returns the pieces that no kustomization names as a patch.
func (o Outline) withoutPatches() []string {
	isPatch := map[string]bool{}
	for _, layer := range o.Layers {
		for _, name := range layer.PatchFiles() {
			isPatch[name] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(o.Pieces), func(name string) bool { return isPatch[name] })
}

// overlaysBeside returns the overlays that a kustomization includes from a folder next to its own. If overlays/prod-dr
// includes overlays/prod, then prod is likely to be deployed as it is, too. A base is not.
func overlaysBeside(outline Outline) (names []string) {
	parent := filepath.Dir(files.Absolute(outline.Layers[0].Folder))
	for _, layer := range outline.Layers[1:] {
		isItsBase := func(k *File) bool { return !k.IsComponent() && !files.Within(k.Folder, layer.Folder) }
		isBeside := filepath.Dir(files.Absolute(layer.Folder)) == parent
		if isBeside && filepath.Base(layer.Folder) != "base" && slices.ContainsFunc(layer.Outline().Layers, isItsBase) {
			names = append(names, layer.File)
		}
	}
	return names
}
