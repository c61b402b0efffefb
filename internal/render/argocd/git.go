package argocd

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render/evaluate"
)

// gitRows returns a row for each folder that the git generator selects, or else the rows in the files that it selects.
func (g *generator) gitRows(spec *manifest.Node) ([]*manifest.Node, error) {
	repository, err := g.session.Sources.Repository(spec.Get("repoURL").Scalar())
	if err != nil {
		return nil, err
	}
	names, err := g.session.Files.List(repository)
	if err != nil {
		return nil, err
	}
	paths := make([]string, len(names))
	for i, name := range names {
		relative, _ := filepath.Rel(repository, name) // the one is under the other
		paths[i] = filepath.ToSlash(relative)
	}
	if len(spec.Get("directories").Elements()) > 0 {
		return folderRows(spec, paths), nil
	}
	return g.fileRows(spec, repository, paths)
}

// folderRows leaves out the hidden folders, at any depth.
func folderRows(spec *manifest.Node, filePaths []string) (rows []*manifest.Node) {
	var folders []string
	for _, file := range filePaths {
		for folder := path.Dir(file); folder != "."; folder = path.Dir(folder) {
			if !strings.Contains("/"+folder, "/.") {
				folders = append(folders, folder)
			}
		}
	}
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(folders))) {
		if isSelected(spec.Get("directories"), folder, matchesPath) {
			rows = append(rows, pathParameters(spec, folder, ""))
		}
	}
	return rows
}

// fileRows takes a file as one row, or as a list of rows.
func (g *generator) fileRows(spec *manifest.Node, repository string, paths []string) (rows []*manifest.Node, _ error) {
	for _, file := range paths {
		if !isSelected(spec.Get("files"), file, matchesPathspec) {
			continue
		}
		name := filepath.Join(repository, filepath.FromSlash(file))
		g.filesRead = append(g.filesRead, name)
		if err := g.session.Files.Fault(name); err != nil {
			return nil, err
		}
		content := g.session.Files.First(name).Node
		own := []*manifest.Node{content}
		if content.Is(manifest.List) {
			own = content.Items
		}
		for _, row := range own {
			rows = append(rows, row.Without().Merged(pathParameters(spec, path.Dir(file), path.Base(file))))
		}
	}
	return rows, nil
}

// isSelected reports whether one of some entries matches a path, and none of those that exclude.
func isSelected(entries *manifest.Node, name string, matches func(pattern, name string) bool) (isIncluded bool) {
	for _, entry := range entries.Elements() {
		if !matches(entry.Get("path").Scalar(), name) {
			continue
		}
		if entry.Get("exclude").IsTrue() {
			return false
		}
		isIncluded = true
	}
	return isIncluded
}

// matchesPath is for folders: ** is the same as *, and braces are text.
func matchesPath(pattern, name string) bool {
	isMatch, _ := path.Match(pattern, name) // Argo CD too passes over a malformed pattern
	return isMatch
}

// matchesPathspec is for files, which Argo CD finds with git ls-files. There a star matches a slash too, and the
// name of a folder matches all that is in it.
func matchesPathspec(pattern, name string) bool {
	pattern = path.Clean(pattern)
	isInFolder := pattern == "." || strings.HasPrefix(name, pattern+"/")
	return isInFolder || matchesPath(hideSlashes(pattern), hideSlashes(name))
}

func hideSlashes(text string) string { return strings.ReplaceAll(text, "/", "\x00") }

// pathParameters returns the row that describes a folder, or a file in it.
func pathParameters(spec *manifest.Node, folder, file string) *manifest.Node {
	text := manifest.NewString
	segments := manifest.NewList()
	for segment := range strings.SplitSeq(folder, "/") {
		segments.Items = append(segments.Items, text(segment))
	}
	described := manifest.NewMap("path", text(folder)).With("segments", segments).
		With("basename", text(path.Base(folder))).
		With("basenameNormalized", text(evaluate.Normalize(path.Base(folder))))
	if file != "" {
		described = described.With("filename", text(file)).With("filenameNormalized", text(evaluate.Normalize(file)))
	}
	row := manifest.NewMap("path", described)
	if prefix := spec.Get("pathParamPrefix").Scalar(); prefix != "" {
		return manifest.NewMap(prefix, row)
	}
	return row
}
