package follow

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/helm"
)

// Outside is what some releases of a repository read: those that a run has not rendered, because they are not among its
// input or cannot be known. No rendering shows what an edit to such a file does to them.
type Outside struct {
	files *render.Files
	top   string
	// values and folders match paths from the top.
	values, folders []*regexp.Regexp
	named           Pieces
}

// OutsideOf takes the top of the repository, and the files and the builds of a run.
func OutsideOf(files *render.Files, top string, named []string, builds []*render.Build) *Outside {
	o := &Outside{files: files, top: top, named: Pieces{}}
	o.named.Add(named...)
	used, unbuilt := PiecesOf(builds), Pieces{}
	for _, b := range builds {
		if b.Err != nil {
			unbuilt.Add(b.Pieces...)
		}
		if b.Err != nil && b.Declared != nil {
			o.add(b.Declared.Node.Get("spec"), "")
		}
	}
	names, _ := files.List(top) // what cannot be listed is not read by a release either
	for _, name := range names {
		isYAML := slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(name))
		isFollowed := (o.named.Has(name) || used.Has(name)) && !unbuilt.Has(name)
		if isYAML && !isFollowed && !isTooLarge(files, name) {
			for _, release := range releasesIn(files, name) {
				o.add(release.Node.Get("spec"), "")
			}
		}
	}
	return o
}

// add finds the paths in a part of a release. folder is that of the source which the part belongs to.
func (o *Outside) add(part *manifest.Node, folder string) {
	if own := part.Get("path").Scalar() + part.Get("chart").Scalar(); own != "" {
		folder = own
		o.folders = append(o.folders, patternOf(folder))
	}
	for _, file := range part.Get("valuesFiles").Elements() {
		o.values = append(o.values, patternOf(file.Scalar()))
	}
	for _, file := range part.Get("valueFiles").Elements() {
		name := path.Join(folder, file.Scalar())
		if first, rest, _ := strings.Cut(file.Scalar(), "/"); first == "" || strings.HasPrefix(first, "$") {
			name = rest
		}
		o.values = append(o.values, patternOf(name))
	}
	for _, f := range part.Without("values", "valuesObject", "patches", "postRenderers", "generators").Entries() {
		o.add(f.Value, folder)
		for _, item := range f.Value.Elements() {
			o.add(item, folder)
		}
	}
}

var wildcard = regexp.MustCompile(`\{\{.*?\}\}|\$\{.*?\}|\*+`)

// patternOf lets a variable stand for anything.
func patternOf(written string) *regexp.Regexp {
	parts := wildcard.Split(path.Join(".", strings.ToValidUTF8(written, "*")), -1)
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(part)
	}
	return regexp.MustCompile("(?s)^" + strings.Join(parts, ".*") + "$")
}

// Reads reports whether a release outside may read a file.
// One that deploys a file of the input is taken to be the way in which that input is deployed.
func (o *Outside) Reads(name string) bool {
	matches := func(patterns []*regexp.Regexp, name string) bool {
		relative, _ := filepath.Rel(files.Absolute(o.top), files.Absolute(name)) // on another drive it matches nothing
		return slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool {
			return p.MatchString(filepath.ToSlash(relative))
		})
	}
	if matches(o.values, name) {
		return true
	}
	return slices.ContainsFunc(files.Ancestors(name)[1:], func(folder string) bool {
		isRead := !o.named.Has(name)
		if helm.IsChart(o.files, folder) {
			isRead = files.Absolute(name) == filepath.Join(folder, "values.yaml")
		}
		return isRead && matches(o.folders, folder)
	})
}
