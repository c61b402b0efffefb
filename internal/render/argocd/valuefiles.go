package argocd

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/helm"
	"github.com/topospread/topospread/internal/text/phrase"
)

// A chartPlace is where the paths of a Helm source start. It is zero for a chart that has not been downloaded yet.
type chartPlace struct {
	files *render.Files
	// A relative path starts at folder, and an absolute one at top. None may lead out of top.
	folder, top string
}

// A valuesEntry is an entry of valueFiles or fileParameters, with the files that it names.
type valuesEntry struct {
	written string
	// files is nil if the entry lies in a chart that has not been downloaded yet.
	files     *render.Files
	names     []string
	isInChart bool
}

func (e valuesEntry) missing() error {
	return errors.New("there is no values file " + phrase.Quote(e.written))
}

// valueFiles follows getResolvedValueFiles in reposerver/repository/repository.go. A file counts only where it first
// comes, and a pattern passes over the files that are also listed by name.
func (src source) valueFiles(chart chartPlace, isPublished bool) (values []helm.Values, _ error) {
	var entries []valuesEntry
	var listedByName []string
	for _, written := range src.Node.Get("helm", "valueFiles").Elements() {
		entry, err := src.resolve(written.Scalar(), chart)
		if err != nil {
			return nil, err
		}
		if entry.files != nil && len(entry.names) == 0 && !src.Node.Get("helm", "ignoreMissingValueFiles").IsTrue() {
			return nil, entry.missing()
		}
		if !isPattern(entry.written) {
			listedByName = append(listedByName, entry.names...)
		}
		entries = append(entries, entry)
	}
	isTaken := map[string]bool{}
	for _, entry := range entries {
		for _, name := range entry.names {
			if isTaken[name] || isPattern(entry.written) && slices.Contains(listedByName, name) {
				continue
			}
			isTaken[name] = true
			text, err := entry.files.Read(name)
			if err != nil {
				return nil, err
			}
			layer := helm.ValuesOf(name, text)
			layer.IsPublished = isPublished && entry.isInChart
			values = append(values, layer)
		}
	}
	return values, nil
}

// resolve finds the files that a path names: in the chart, from the top of its repository, or with $REF/ in another
// source.
func (src source) resolve(written string, place chartPlace) (entry valuesEntry, err error) {
	entry = valuesEntry{written: src.expand(written), isInChart: true}
	pattern := entry.written
	switch first, rest, _ := strings.Cut(pattern, "/"); {
	case strings.Contains(pattern, "://"):
		return entry, render.Unseen{
			Reason: "it downloads the values " + render.Shown(pattern), Remedy: render.RenderItYourself,
		}
	case strings.HasPrefix(first, "$"):
		place, err = src.referredPlace(first[1:])
		pattern, entry.isInChart = rest, false
	case first == "":
		place.folder = place.top
	}
	if err != nil || place.files == nil {
		return entry, err
	}
	entry.files = place.files
	entry.names, err = glob(place.files, place.folder, pattern)
	for _, name := range entry.names {
		relative, _ := filepath.Rel(place.top, name) // both start at the same folder
		if _, err := place.files.Inside(place.top, relative); err != nil {
			return entry, err
		}
	}
	return entry, err
}

// referredPlace returns the repository of the source that has a ref.
func (src source) referredPlace(ref string) (chartPlace, error) {
	for _, other := range src.siblings() {
		if other.Text("ref") == ref {
			repository, err := src.session.Sources.Repository(other.Text("repoURL"))
			return chartPlace{src.session.Files, repository, repository}, err
		}
	}
	return chartPlace{}, errors.New("no source has the ref " + phrase.Quote(ref))
}

func isPattern(path string) bool { return strings.ContainsAny(path, "*?[{") }

// glob returns the files that a pattern matches, those of a folder before those below it.
func glob(f *render.Files, folder, pattern string) ([]string, error) {
	if !isPattern(pattern) {
		name := filepath.Join(folder, filepath.FromSlash(pattern))
		if !f.IsFile(name) {
			return nil, f.Check(name)
		}
		return []string{name}, nil
	}
	start, rest := doublestar.SplitPattern(pattern)
	folder = filepath.Join(folder, filepath.FromSlash(start))
	if !f.IsFolder(folder) {
		return nil, f.Check(folder)
	}
	names, err := f.List(folder)
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		relative, _ := filepath.Rel(folder, name) // the one is under the other
		return !doublestar.MatchUnvalidated(rest, filepath.ToSlash(relative))
	})
	steps := func(name string) []string { return strings.Split(filepath.Dir(name), string(filepath.Separator)) }
	slices.SortStableFunc(names, func(a, b string) int { return slices.Compare(steps(a), steps(b)) })
	return names, err
}
