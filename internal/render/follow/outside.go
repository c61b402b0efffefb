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

// Outside knows the files that are read by releases which a run has not rendered, because those are not among its input
// or cannot be known offline. No rendering can show what an edit to such a file does to them.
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
			o.add(b.Declared.Node.Get("spec"))
		}
	}
	names, _ := files.List(top) // what cannot be listed is not read by a release either
	for _, name := range names {
		isYAML := slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(name))
		isFollowed := (o.named.Has(name) || used.Has(name)) && !unbuilt.Has(name)
		if isYAML && !isFollowed && !isTooLarge(files, name) {
			for _, release := range releasesIn(files, name) {
				o.add(release.Node.Get("spec"))
			}
		}
	}
	return o
}

func (o *Outside) add(spec *manifest.Node) {
	paths := pathsOf(spec)
	for _, folder := range paths.folders {
		o.folders = append(o.folders, patternOf(folder))
	}
	for _, file := range paths.values {
		o.values = append(o.values, patternOf(file))
	}
}

// releasePaths are the folders and the values files that a release names, from the top of its repository.
// They may have variables in them.
type releasePaths struct{ folders, values []string }

func pathsOf(spec *manifest.Node) (paths releasePaths) {
	paths.add(spec, "")
	return paths
}

// add finds the paths in a part of a release. folder is that of the source which the part belongs to.
func (p *releasePaths) add(part *manifest.Node, folder string) {
	if own := part.Get("path").Scalar() + part.Get("chart").Scalar(); own != "" {
		folder = own
		p.folders = append(p.folders, folder)
	}
	p.values = append(p.values, render.Scalars(part.Get("valuesFiles"))...)
	for _, file := range render.Scalars(part.Get("valueFiles")) {
		name := path.Join(folder, file)
		if first, rest, _ := strings.Cut(file, "/"); first == "" || strings.HasPrefix(first, "$") {
			name = rest
		}
		p.values = append(p.values, name)
	}
	for _, f := range part.Without("values", "valuesObject", "patches", "postRenderers", "generators").Entries() {
		p.add(f.Value, folder)
		for _, item := range f.Value.Elements() {
			p.add(item, folder)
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
