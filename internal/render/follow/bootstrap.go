package follow

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/flux"
	"github.com/topospread/topospread/internal/render/kustomize"
)

// A cluster of Flux starts from a Kustomization that applies the folder which it lies in. That Kustomization is often
// patched by the same folder:
//
//	apps/flux/root.yaml               path: ./clusters/${ENVIRONMENT}
//	clusters/prod/kustomization.yaml  resources: [../../apps/flux/root.yaml]
//	                                  patches: path: ./clusters/prod, postBuild: {substitute: {ENVIRONMENT: prod}}
//
// So the folder is built once to find the Kustomization, as flux bootstrap does, and then again as that says.

// ClusterNamedAfter returns the name of the cluster whose Flux applies a folder.
func (r Request) ClusterNamedAfter(folder string) string {
	if r.InWorkingTree != nil {
		folder = r.InWorkingTree(folder)
	}
	return clusterAt(folder)
}

// clusterAt returns the name of the cluster whose Flux applies a path of the repository.
func clusterAt(path string) string { return filepath.ToSlash(filepath.Clean(path)) }

// clusterOf names the cluster of a root whose Kustomizations can be followed as they are written.
// It is "" for a root that has none, or that must be built first.
func (f *follower) clusterOf(r Root) string {
	for _, o := range r.releases {
		if r.Renderer == nil && flux.IsSynced(o) || f.applies(pending{Resource: o, root: r.File}, o.File) {
			return clusterAt(o.Text("spec", "path"))
		}
	}
	if r.Renderer == nil && slices.ContainsFunc(r.releases, flux.IsKustomization) {
		return f.ClusterNamedAfter(filepath.Dir(r.File))
	}
	return ""
}

// applies reports whether a release is a Kustomization whose build reads a file.
func (f *follower) applies(release pending, file string) bool {
	if !flux.IsKustomization(release.Resource) {
		return false
	}
	inputs := Pieces{}
	inputs.Add(flux.Pieces(release.Resource, f.session, f.lookupFor(release, true))...)
	return inputs.Has(file)
}

// takeAsBootstrap reports whether a build has found the Kustomization that is to take its place, which then waits.
func (f *follower) takeAsBootstrap(b *render.Build) bool {
	own, isFound := f.ownKustomization(b)
	if !isFound {
		return false
	}
	b.IsBootstrap, b.Cluster = true, cmp.Or(b.Cluster, clusterAt(own.Text("spec", "path")))
	for _, o := range b.Objects() {
		f.index.add(b, o)
	}
	f.waiting = append(f.waiting, pending{own, b.Root, b.Cluster})
	return true
}

// ownKustomization looks in the output of a root for a Kustomization that applies that root, and that differs from the
// one which has been followed, if any has.
func (f *follower) ownKustomization(b *render.Build) (own render.Resource, isFound bool) {
	isFirstOfChain := b.Declared == nil || b.Declared.Build == nil
	if !isFirstOfChain || !mayHoldRelease(b.Text) {
		return own, false
	}
	for _, o := range releasesAmong(b.Objects(), b.Declared == nil) {
		if b.Declared != nil {
			isPatched := !manifest.Equal(o.Node.Get("spec"), b.Declared.Node.Get("spec"))
			isFound = flux.IsKustomization(o) && render.Same(o.Object, b.Declared.Object) && isPatched
		} else if root := kustomize.In(f.session.Files, b.Root); root != nil {
			isFound = f.applies(pending{Resource: o, root: b.Root}, root.File)
		}
		if isFound {
			return o, true
		}
	}
	return own, false
}

// allowAsFlux lets a kustomization that holds Flux's releases load files from anywhere in its repository, since it is
// Flux that builds it.
func (f *follower) allowAsFlux(r Root) {
	isOfFlux := func(o render.Resource) bool { return o.Group() == flux.KustomizeGroup || o.Group() == flux.HelmGroup }
	overlay, isOverlay := r.Renderer.(*kustomize.Overlay)
	if !isOverlay || !slices.ContainsFunc(r.releases, isOfFlux) {
		return
	}
	overlay.Repository = f.session.Sources.Checkout
	for _, folder := range f.session.Files.Upward(r.File) {
		if f.session.Sources.Checkout == "" && f.session.Files.Check(folder) == nil {
			overlay.Repository = folder // outside git, the outermost one that may be read
		}
	}
}
