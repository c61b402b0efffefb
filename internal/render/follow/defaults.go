package follow

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/helm"
)

// DeployedOtherwise is the error of a chart that is not judged by its default values, since something that was not
// followed deploys it with others.
type DeployedOtherwise render.Unseen

func (d DeployedOtherwise) Error() string { return d.Reason }

// A mention is a path by which a release or another tool names a chart.
type mention struct {
	// folders match the absolute paths that it can mean.
	folders []*regexp.Regexp
	// root is that of the release's chain, if it is a release.
	root string
	err  DeployedOtherwise
}

// HasOnlyDefaults reports whether a build is that of a chart which was given no values at all.
func HasOnlyDefaults(b *render.Build) bool {
	release, isChart := b.Renderer.(*helm.Release)
	return isChart && b.Declared == nil && len(release.Values)+len(release.Parameters) == 0
}

// withoutUndeployedDefaults puts an error in place of each chart that was built with its default values, although a
// release that was not followed names it, or a file of another tool. The first builds are the project file's, and stay.
func (f *follower) withoutUndeployedDefaults(builds []*render.Build, declared int) []*render.Build {
	if !slices.ContainsFunc(builds[declared:], HasOnlyDefaults) {
		return builds
	}
	mentions := slices.Concat(f.mentionsByReleases(builds), f.mentionsByOtherTools(builds))
	isReplaced := map[string]bool{}
	for i, b := range builds {
		if i < declared || !HasOnlyDefaults(b) {
			continue
		}
		folder := strings.TrimPrefix(filepath.ToSlash(files.Absolute(b.Root)), "/")
		for _, m := range mentions {
			matches := func(p *regexp.Regexp) bool { return p.MatchString(folder) }
			if m.root != b.Root && !isReplaced[b.Root] && slices.ContainsFunc(m.folders, matches) {
				isReplaced[b.Root] = true
				builds[i] = &render.Build{
					Renderer: render.Failed{Name: b.String(), Err: m.err}, Err: m.err, Root: b.Root,
					Output: render.Output{Pieces: b.Pieces},
				}
			}
		}
	}
	return slices.DeleteFunc(builds, func(b *render.Build) bool { return isReplaced[b.Root] && b.Declared != nil })
}

func (f *follower) mentionsByReleases(builds []*render.Build) (mentions []mention) {
	for _, b := range builds {
		if b.Declared == nil || b.Err == nil || errors.Is(b.Err, ErrExcluded) {
			continue
		}
		file, _ := b.Declared.Place("", false)
		for _, written := range pathsOf(b.Declared.Node.Get("spec")).folders {
			mentions = append(mentions, mention{f.meanings(file, written), b.Root, DeployedOtherwise{
				Reason: "a release that was not followed names it",
				Remedy: "settle that release, or name only the chart's folder to judge its default values",
			}})
		}
	}
	return mentions
}

// chartKey matches where helmfile, Skaffold, Fleet, Terraform and a ResourceSet of Flux name a chart, and captures the
// path. It goes by the text, since many such files are templates.
var chartKey = regexp.MustCompile(
	`(?m)(?:^|[\s{,])(?:chart|chartPath) *[:=] *["']?((?:\{\{.*?\}\}|\$\{.*?\}|[\w./-])+)`)

func (f *follower) mentionsByOtherTools(builds []*render.Build) (mentions []mention) {
	used := PiecesOf(builds)
	for _, name := range f.index.names {
		text, _ := f.session.Files.Read(name) // it is read again for its own sake, with the error
		if !hasAny("chart")(text) || f.isAccountedFor(name, used) && !hasAny("ResourceSet")(text) {
			continue
		}
		for _, match := range chartKey.FindAllSubmatch(text, -1) {
			if written := string(match[1]); strings.Trim(wildcard.ReplaceAllString(written, ""), "-_") != "" {
				mentions = append(mentions, mention{folders: f.meanings(name, written), err: DeployedOtherwise{
					Reason: name + " names it, and is not followed", Remedy: render.RenderItYourself,
				}})
			}
		}
	}
	return mentions
}

// isAccountedFor reports whether a file is not another tool's way to deploy: it is part of a build, has releases that
// are followed, is a project file, or is a workflow of GitHub, which names a chart in order to lint or publish it.
func (f *follower) isAccountedFor(name string, used Pieces) bool {
	top := f.session.Files.First(name)
	isProjectFile := top.Text("version") == "1" && top.Node.Get("clusters") != nil
	return used.Has(name) || len(releasesIn(f.session.Files, name)) > 0 || isProjectFile ||
		strings.Contains("/"+filepath.ToSlash(name), "/.github/")
}

// meanings returns a pattern for each folder that a path in a file may start at: the file's own, and those above it.
func (f *follower) meanings(file, written string) (patterns []*regexp.Regexp) {
	for _, folder := range f.session.Files.Upward(file) {
		if f.session.Files.Check(folder) == nil {
			patterns = append(patterns, patternOf(filepath.ToSlash(files.Absolute(folder))+"/"+written))
		}
	}
	return patterns
}
