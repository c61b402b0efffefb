package follow

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/flux"
	"github.com/topospread/topospread/internal/render/helm"
	"github.com/topospread/topospread/internal/render/kustomize"
)

// A Root is a chart, a kustomization or a file of releases that nothing is known to include.
type Root struct {
	// File stands for it.
	File string
	// Renderer is nil for a file of releases.
	render.Renderer
	// releases are those that can be seen in it before it is built.
	releases []render.Resource
}

// RootsAmong finds them in some files, without running anything.
func RootsAmong(files *render.Files, names []string) (roots []Root) {
	included, alsoDeployed := Pieces{}, Pieces{}
	for _, name := range names {
		folder, isFolder := rootAt(files, name)
		included.Add(folder.Pieces...)
		alsoDeployed.Add(folder.AlsoDeployed...)
		root := Root{File: name, Renderer: folder.Renderer}
		switch {
		case !isFolder:
			root.releases = releasesIn(files, name)
		case folder.MayHoldReleases:
			root.releases = releasesIn(files, folder.Pieces...)
		}
		if isFolder && !folder.IsOnlyIncluded || !isFolder && len(root.releases) > 0 {
			roots = append(roots, root)
		}
	}
	return slices.DeleteFunc(roots, func(r Root) bool { return included.Has(r.File) && !alsoDeployed.Has(r.File) })
}

// FolderRootsAmong is [RootsAmong] without the files of releases, and so parses none of those.
func FolderRootsAmong(files *render.Files, names []string) []Root {
	return RootsAmong(files, slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, isFolder := rootAt(files, name)
		return !isFolder
	}))
}

func releasesIn(files *render.Files, names ...string) (releases []render.Resource) {
	for _, name := range names {
		for _, o := range objectsIf(files, name, mayHoldRelease) {
			if IsRelease(o) && o.Node.Get("spec") != nil {
				releases = append(releases, o)
			}
		}
	}
	return releases
}

// nextRoots removes from the roots, and returns, those that are due: no build has used them, and no other root is
// likely to. With releasesOnly, a root without releases is not due yet.
func (f *follower) nextRoots(roots *[]Root, releasesOnly bool) (next []Root) {
	used := PiecesOf(f.builds)
	*roots = slices.DeleteFunc(*roots, func(r Root) bool { return used.Has(r.File) })
	isDue := func(r Root) bool { return !releasesOnly || len(r.releases) > 0 }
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
	for _, o := range r.releases {
		if piecesOf := toolOf(o).pieces; piecesOf != nil {
			lookup := f.index.lookup(task{Resource: o, root: r.File}, true)
			pieces = append(pieces, piecesOf(o, f.session, lookup)...)
		}
	}
	return pieces
}

func (f *follower) start(ctx context.Context, roots []Root) {
	var wave []*render.Build
	for _, r := range roots {
		cluster := f.clusterOf(r)
		if r.Renderer != nil && cluster == "" {
			wave = append(wave, f.standingAlone(filepath.Dir(r.File), r.Renderer))
			continue
		}
		for _, o := range r.releases {
			switch {
			case r.Renderer != nil && !f.managesItself(r, o):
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
	for _, o := range r.releases {
		if f.managesItself(r, o) {
			return filepath.ToSlash(filepath.Clean(o.Text("spec", "path")))
		}
	}
	if r.Renderer == nil && slices.ContainsFunc(r.releases, flux.IsKustomization) {
		return filepath.ToSlash(filepath.Dir(r.File))
	}
	return ""
}

// managesItself reports whether an object is a Kustomization that applies the file that it is in.
func (f *follower) managesItself(r Root, o render.Resource) bool {
	own := Pieces{}
	own.Add(f.likelyPieces(Root{File: r.File, releases: []render.Resource{o}})...)
	return flux.IsKustomization(o) && own.Has(o.File)
}

// withoutUsedRoots drops each chart or kustomization that was built alone, if a release of another root has turned out
// to use it. The first builds, which the project file declares, are kept.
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
