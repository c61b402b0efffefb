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

// RootsAmong finds the roots in some files, without running anything.
func RootsAmong(files *render.Files, names []string) (roots []Root) {
	included, alsoDeployed := Pieces{}, Pieces{}
	for _, name := range names {
		folder, isFolder := rootAt(files, name)
		included.Add(folder.Pieces...)
		alsoDeployed.Add(folder.AlsoDeployed...)
		root := Root{File: name, Renderer: folder.Renderer}
		if isFolder {
			root.releases = releasesIn(files, folder.Manifests...)
		} else {
			root.releases = slices.DeleteFunc(releasesIn(files, name), IsPartOfRelease)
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
		releases = append(releases, releasesAmong(objectsIf(files, name, mayHoldRelease), true)...)
	}
	return releases
}

// startRoots builds the roots that no build has used. Those that may deploy other roots go first, so that a root is
// seldom built alone and then found to be part of another.
func (f *follower) startRoots(ctx context.Context) {
	deploysFolders := func(o render.Resource) bool { return !toolOf(o).comesLast }
	for _, isDue := range []func(Root) bool{
		func(r Root) bool { return slices.ContainsFunc(r.releases, deploysFolders) },
		func(r Root) bool { return len(r.releases) > 0 },
		func(Root) bool { return true },
	} {
		for next := f.takeRoots(isDue); len(next) > 0; next = f.takeRoots(isDue) {
			f.start(ctx, next)
		}
	}
}

// takeRoots removes from the roots, and returns, those that are due and that no other root is likely to apply.
func (f *follower) takeRoots(isDue func(Root) bool) (next []Root) {
	used := PiecesOf(f.builds)
	f.roots = slices.DeleteFunc(f.roots, func(r Root) bool { return used.Has(r.File) })
	first := slices.IndexFunc(f.roots, isDue)
	if first < 0 {
		return nil
	}
	isApplied := f.appliedByOthers(f.roots)
	next = slices.DeleteFunc(slices.Clone(f.roots), func(r Root) bool { return !isDue(r) || isApplied(r) })
	if len(next) == 0 { // they apply each other
		next = []Root{f.roots[first]}
	}
	f.roots = slices.DeleteFunc(f.roots, func(r Root) bool {
		return slices.ContainsFunc(next, func(taken Root) bool { return taken.File == r.File })
	})
	return next
}

// appliedByOthers returns a test for whether a release of another root deploys a root, as far as that shows before
// anything is rendered.
func (f *follower) appliedByOthers(roots []Root) func(Root) bool {
	appliedBy := map[string][]string{}
	for _, r := range roots {
		for _, piece := range f.likelyPieces(r) {
			appliedBy[piece] = append(appliedBy[piece], r.File)
		}
	}
	return func(r Root) bool {
		return slices.ContainsFunc(files.Ancestors(r.File), func(path string) bool {
			return slices.ContainsFunc(appliedBy[path], func(other string) bool { return other != r.File })
		})
	}
}

// likelyPieces returns the absolute paths of what the releases of a root deploy.
func (f *follower) likelyPieces(r Root) []string {
	pieces, _ := f.piecesByRoot.Do(r.File, func() (pieces []string, _ error) {
		for _, o := range r.releases {
			if piecesOf := toolOf(o).pieces; piecesOf != nil {
				for _, piece := range piecesOf(o, f.session, f.lookupFor(pending{Resource: o, root: r.File}, true)) {
					pieces = append(pieces, files.Absolute(piece))
				}
			}
		}
		return pieces, nil
	})
	return pieces
}

func (f *follower) start(ctx context.Context, roots []Root) {
	var wave []*render.Build
	for _, r := range roots {
		cluster := f.clusterOf(r)
		if r.Renderer != nil && cluster == "" {
			f.allowAsFlux(r)
			wave = append(wave, f.standingAlone(filepath.Dir(r.File), r.Renderer))
			continue
		}
		// A Kustomization that applies its own file brings the other releases of the root with it.
		appliesItself := func(o render.Resource) bool { return f.applies(pending{Resource: o, root: r.File}, o.File) }
		for _, o := range r.releases {
			switch {
			case r.Renderer != nil && !appliesItself(o):
			case flux.IsKustomization(o):
				f.waiting = append(f.waiting, pending{o, r.File, cluster})
			default:
				f.waiting = append(f.waiting, pending{o, r.File, ""})
			}
		}
	}
	f.run(ctx, wave)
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
