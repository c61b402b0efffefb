package follow

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/argocd"
	"github.com/topospread/topospread/internal/render/flux"
	"github.com/topospread/topospread/internal/render/helm"
	"github.com/topospread/topospread/internal/render/kustomize"
)

// A Root is a chart, a kustomization or a file of releases that nothing is known to include.
type Root struct {
	// File stands for it. Folder is "" for a file of releases.
	File, Folder string
	IsChart      bool
	// deployers are the objects in it that are followed.
	deployers []render.Resource
}

// RootsAmong finds them in some files, without running anything.
func RootsAmong(files *render.Files, names []string) (roots []Root) {
	included, environments := Pieces{}, Pieces{}
	for _, name := range names {
		switch folder := filepath.Dir(name); {
		case filepath.Base(name) == helm.ChartFile:
			included.Add(helm.Parts(folder)[1:]...)
			for _, dependency := range helm.Dependencies(files, folder) {
				included.Add(dependency.Folder)
			}
			if !helm.IsLibrary(files, folder) {
				roots = append(roots, Root{File: name, Folder: folder, IsChart: true})
			}
		case kustomize.IsFile(name) && kustomize.In(files, folder) != nil:
			k := kustomize.In(files, folder)
			outline := k.Outline()
			pieces := outline.Pieces
			included.Add(pieces[1:]...)
			environments.Add(overlaysBeside(outline)...)
			if !k.IsComponent() {
				roots = append(roots, Root{File: name, Folder: folder, deployers: deployersIn(files, pieces...)})
			}
		default:
			if deployers := deployersIn(files, name); len(deployers) > 0 {
				roots = append(roots, Root{File: name, deployers: deployers})
			}
		}
	}
	return slices.DeleteFunc(roots, func(r Root) bool { return included.Has(r.File) && !environments.Has(r.File) })
}

// overlaysBeside returns those that a kustomization includes from a folder next to its own, as prod-dr may include
// prod.
// Unlike a base, such a one is likely to be deployed as it is, too.
func overlaysBeside(outline kustomize.Outline) (names []string) {
	parent := filepath.Dir(files.Absolute(outline.Layers[0].Folder))
	for _, layer := range outline.Layers[1:] {
		isOutside := func(k *kustomize.File) bool { return !k.IsComponent() && !files.Within(k.Folder, layer.Folder) }
		if filepath.Dir(files.Absolute(layer.Folder)) == parent && slices.ContainsFunc(layer.Outline().Layers, isOutside) {
			names = append(names, layer.File)
		}
	}
	return names
}

func deployersIn(files *render.Files, names ...string) (deployers []render.Resource) {
	for _, name := range names {
		for _, o := range objectsIf(files, name, "fluxcd.io/", "argoproj.io/") {
			if Deploys(o) && o.Node.Get("spec") != nil {
				deployers = append(deployers, o)
			}
		}
	}
	return deployers
}

// nextRoots takes out of some those that no build has used, and that no other is likely to.
func (f *follower) nextRoots(roots *[]Root, deploysOnly bool) (next []Root) {
	used := PiecesOf(f.builds)
	*roots = slices.DeleteFunc(*roots, func(r Root) bool { return used.Has(r.File) })
	isDue := func(r Root) bool { return !deploysOnly || len(r.deployers) > 0 }
	reachedBy := map[string][]string{}
	for _, r := range *roots {
		for _, piece := range f.likelyPieces(r) {
			reachedBy[files.Absolute(piece)] = append(reachedBy[files.Absolute(piece)], r.File)
		}
	}
	isReached := func(r Root) bool {
		return slices.ContainsFunc(files.Ancestors(r.File), func(path string) bool {
			return slices.ContainsFunc(reachedBy[path], func(other string) bool { return other != r.File })
		})
	}
	first := slices.IndexFunc(*roots, isDue)
	next = slices.DeleteFunc(slices.Clone(*roots), func(r Root) bool { return !isDue(r) || isReached(r) })
	if len(next) == 0 && first >= 0 { // they reach each other
		next = []Root{(*roots)[first]}
	}
	*roots = slices.DeleteFunc(*roots, func(r Root) bool {
		return slices.ContainsFunc(next, func(taken Root) bool { return taken.File == r.File })
	})
	return next
}

// likelyPieces returns what the objects of a root deploy, as far as that shows before anything is rendered.
func (f *follower) likelyPieces(r Root) (pieces []string) {
	for _, o := range r.deployers {
		t := task{Resource: o, root: r.File}
		if argocd.IsApplication(o) {
			pieces = append(pieces, argocd.Folders(o, f.session)...)
		} else if flux.IsKustomization(o) {
			pieces = append(pieces, flux.Pieces(o, f.session, f.index.lookup(t, true))...)
		}
	}
	return pieces
}

func (f *follower) start(ctx context.Context, roots []Root) {
	var wave []*render.Build
	for _, r := range roots {
		cluster := f.clusterOf(r)
		if r.Folder != "" && cluster == "" {
			wave = append(wave, f.buildOf(Declared{Folder: r.Folder, IsChart: r.IsChart}))
			continue
		}
		for _, o := range r.deployers {
			switch {
			case r.Folder != "" && !f.managesItself(r, o):
			case flux.IsKustomization(o):
				f.waiting = append(f.waiting, task{o, r.File, cluster})
			default:
				f.waiting = append(f.waiting, task{o, r.File, ""})
			}
		}
	}
	f.run(ctx, wave)
}

// clusterOf names the cluster of a root that is Flux's own, or a file with Kustomizations: by the folder that
// Flux applies. It is "" for any other.
func (f *follower) clusterOf(r Root) string {
	for _, o := range r.deployers {
		if f.managesItself(r, o) {
			return filepath.ToSlash(filepath.Clean(o.Text("spec", "path")))
		}
	}
	if r.Folder == "" && slices.ContainsFunc(r.deployers, flux.IsKustomization) {
		return filepath.ToSlash(filepath.Dir(r.File))
	}
	return ""
}

// managesItself reports whether an object is a Kustomization that applies the file that it is in.
func (f *follower) managesItself(r Root, o render.Resource) bool {
	own := Pieces{}
	own.Add(f.likelyPieces(Root{File: r.File, deployers: []render.Resource{o}})...)
	return flux.IsKustomization(o) && own.Has(o.File)
}

// withoutUsedRoots drops each chart or kustomization, but for so many first builds, that a release of another root has
// turned out to use.
func withoutUsedRoots(builds []*render.Build, kept int) []*render.Build {
	usedBy := map[string]string{}
	for _, b := range builds {
		for i := 0; b.Declared != nil && i < len(b.Pieces); i++ {
			if piece := files.Absolute(b.Pieces[i]); filepath.Dir(piece) != files.Absolute(b.Root) {
				usedBy[piece] = b.Root
			}
		}
	}
	dropped := map[string]bool{}
	for _, b := range builds[kept:] {
		isUsed := func(piece string) bool {
			user, isUsed := usedBy[files.Absolute(piece)]
			isTop := filepath.Base(piece) == helm.ChartFile || kustomize.IsFile(piece)
			return isUsed && !dropped[user] && isTop && filepath.Dir(piece) == b.Root
		}
		if b.Declared == nil && slices.ContainsFunc(b.Pieces, isUsed) {
			dropped[b.Root] = true
		}
	}
	return slices.DeleteFunc(builds, func(b *render.Build) bool { return dropped[b.Root] })
}
