package follow

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/flux"
)

// This file saves the builds that cannot bear on the one cluster which a request has chosen.

// errOtherCluster is the error of a build that was not rendered, since it is for another cluster.
var errOtherCluster = errors.Join(ErrExcluded, errors.New("it is for another cluster"))

func (f *follower) isChosen(cluster string) bool {
	return f.Cluster == "" || strings.HasPrefix(cluster+"/", f.Cluster+"/")
}

// fluxClusterOf returns the name that the cluster of a root will have, or "" if the root has no Kustomization.
func (f *follower) fluxClusterOf(r Root) string {
	if name := f.clusterOf(r); name != "" || !slices.ContainsFunc(r.releases, flux.IsKustomization) {
		return name
	}
	return f.ClusterNamedAfter(filepath.Dir(r.File))
}

// dropOtherRoots is for a chosen cluster that is a folder of Flux. No other root can deploy to that.
func (f *follower) dropOtherRoots() {
	if f.Cluster == "" {
		return
	}
	chosen := slices.DeleteFunc(slices.Clone(f.roots), func(r Root) bool { return !f.isChosen(f.fluxClusterOf(r)) })
	if len(chosen) == 0 {
		return
	}
	// A folder that another root applies is no cluster.
	isApplied := f.appliedByOthers(f.roots)
	if chosen = slices.DeleteFunc(chosen, isApplied); len(chosen) > 0 {
		f.roots = chosen
	}
}

// renderIfNeeded renders a build of another cluster only if that may have releases, which can name the chosen cluster.
func (f *follower) renderIfNeeded(ctx context.Context, b *render.Build, s *render.Session) {
	if !f.isChosen(b.Cluster) && !f.mayDeployReleases(b) && !f.namesChosen(b) {
		b.Err, b.Pieces = errOtherCluster, render.InputsOf(b.Renderer, s.Files)
		return
	}
	b.Output, b.Err = f.renderWithinLimits(ctx, b, s)
	b.Err = b.WithoutSecrets(b.Err)
	if b.Err != nil && !b.IsPartial {
		b.Text = nil
	}
	if isWorthIndexing(b.Text) {
		b.Objects() // parsed here, on all cores
	}
}

// asReported returns a failed build without the part of its output that it may have. If it is for another cluster, but
// may have releases, then the chosen cluster may lack something, and so the failure is reported there.
func (f *follower) asReported(b *render.Build) *render.Build {
	if b.Err == nil {
		return b
	}
	failed := anew(b)
	failed.Output, failed.Err = b.Output, b.Err
	failed.Text = nil
	if !f.isChosen(b.Cluster) && !errors.Is(b.Err, ErrExcluded) && f.mayDeployReleases(b) {
		failed.Cluster, failed.IsElsewhere = f.Cluster, true
	}
	return failed
}

func (f *follower) mayDeployReleases(b *render.Build) bool {
	return b.Declared != nil && b.Declared.Kind == "ApplicationSet" || f.readsText(b, mayHoldRelease)
}

// namesChosen is for a published chart that makes Applications, whose destinations then stand in its values.
func (f *follower) namesChosen(b *render.Build) bool {
	return b.Declared != nil && hasAny(f.Cluster)(b.Declared.Node.AppendJSON(nil)) ||
		b.Cluster == "" && b.Declared != nil && f.readsText(b, hasAny(f.Cluster))
}

// readsText reports whether one of the files that a build reads passes a test.
func (f *follower) readsText(b *render.Build, passes func(text []byte) bool) bool {
	files := f.session.Files
	return slices.ContainsFunc(render.InputsOf(b.Renderer, files), func(input string) bool {
		names := []string{input}
		if files.IsFolder(input) {
			names, _ = files.List(input) // what cannot be read cannot be rendered either
		}
		return slices.ContainsFunc(names, func(name string) bool {
			text, _ := files.Read(name)
			return passes(text)
		})
	})
}
