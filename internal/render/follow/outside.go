package follow

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/helm"
	"github.com/topospread/topospread/internal/render/kustomize"
)

// Outside knows the files that are read by releases which a run has not rendered, because those are not among its input
// or cannot be known offline. No rendering can show what an edit to such a file does to them.
type Outside struct {
	files *render.Files
	top   string
	// values and folders match paths from the top.
	values, folders []*regexp.Regexp
	named           Pieces
	// included returns the pieces of the kustomizations that are, or may be, built apart from the run.
	included func() Pieces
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
	o.included = sync.OnceValue(func() Pieces { return o.piecesOfOtherOverlays(names, builds) })
	return o
}

// piecesOfOtherOverlays goes through the kustomizations among some files that no build of the run begins with.
// One that a build includes counts only if it also looks deployed on its own.
func (o *Outside) piecesOfOtherOverlays(names []string, builds []*render.Build) Pieces {
	used, tops, alsoDeployed := Pieces{}, Pieces{}, Pieces{}
	for _, b := range builds {
		if b.Err == nil && len(b.Pieces) > 0 {
			used.Add(b.Pieces...)
			tops.Add(b.Pieces[0])
			root, _ := kustomize.RootAt(o.files, b.Pieces[0])
			alsoDeployed.Add(root.AlsoDeployed...)
		}
	}
	pieces := Pieces{}
	for _, name := range names {
		if !kustomize.IsFile(name) || tops.Has(name) {
			continue
		}
		if !used.Has(name) || alsoDeployed.Has(name) || o.matches(o.folders, filepath.Dir(name)) {
			root, _ := kustomize.RootAt(o.files, name)
			pieces.Add(root.Pieces...)
		}
	}
	return pieces
}

// Includes reports whether a file of a base may serve a build that the run does not have.
func (o *Outside) Includes(name string) bool {
	return !files.Within(files.Absolute(name), files.Absolute(o.top)) || o.included().Has(name)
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
	if o.matches(o.values, name) {
		return true
	}
	return slices.ContainsFunc(files.Ancestors(name)[1:], func(folder string) bool {
		isRead := !o.named.Has(name)
		if helm.IsChart(o.files, folder) {
			isRead = files.Absolute(name) == filepath.Join(folder, "values.yaml")
		}
		return isRead && o.matches(o.folders, folder)
	})
}

func (o *Outside) matches(patterns []*regexp.Regexp, name string) bool {
	relative, _ := filepath.Rel(files.Absolute(o.top), files.Absolute(name)) // on another drive it matches nothing
	return slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool {
		return p.MatchString(filepath.ToSlash(relative))
	})
}
