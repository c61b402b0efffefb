package config

import (
	"maps"
	"slices"

	"github.com/topospread/topospread/internal/render/follow"
)

// ForChange returns the project by which a change is judged. p is the base's, and it decides. But it cannot know of
// the paths that the change adds, moves or removes, so for those alone today's project has a say.
//
// isNew reports whether the base lacks a path, and isGone whether the working tree does.
func (p Project) ForChange(today Project, isNew, isGone func(path string) bool) Project {
	isOld := func(path string) bool { return !isNew(path) }
	hasPath := func(b follow.Declared, is func(string) bool) bool {
		return is(b.Folder) || slices.ContainsFunc(b.Values, is)
	}

	p.Clusters = slices.Clone(p.Clusters)
	for i, c := range p.Clusters {
		p.Clusters[i].Builds = without(c.Builds, func(b follow.Declared) bool { return hasPath(b, isGone) })
	}
	for _, c := range today.Clusters {
		c.Paths = without(c.Paths, isOld)
		c.Builds = without(c.Builds, func(b follow.Declared) bool { return !hasPath(b, isNew) })
		if i := slices.IndexFunc(p.Clusters, func(own Cluster) bool { return own.Name == c.Name }); i >= 0 {
			p.Clusters[i] = p.Clusters[i].with(c.Paths, c.Builds)
		} else if len(c.Paths)+len(c.Builds) > 0 {
			p.Clusters = append(p.Clusters, c)
		}
	}

	p.Workloads = slices.Clone(p.Workloads)
	for _, d := range today.Workloads {
		if d.paths = without(d.paths, isOld); len(d.paths) > 0 {
			p.Workloads = append(p.Workloads, d)
		}
	}

	sources := map[string]string{}
	maps.Copy(sources, p.Sources)
	for url, folder := range today.Sources {
		if isNew(folder) {
			sources[url] = folder
		}
	}
	p.Sources = sources

	if p.Baseline != "" && isGone(p.Baseline) {
		p.Baseline = today.Baseline
	}
	return p
}

// with returns the cluster with more paths and builds. A build takes the place of one for the same release.
func (c Cluster) with(paths []string, builds []follow.Declared) Cluster {
	isReplaced := func(own follow.Declared) bool {
		return slices.ContainsFunc(builds, func(b follow.Declared) bool {
			return b.Folder == own.Folder && b.Release == own.Release && b.Namespace == own.Namespace
		})
	}
	c.Paths, c.Builds = slices.Concat(c.Paths, paths), slices.Concat(without(c.Builds, isReplaced), builds)
	return c
}

// without returns a copy of a list that lacks some items.
func without[T any](list []T, isDropped func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), isDropped)
}
