package helm

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/render"
)

// SourceOf returns the template that helm names in the comments above a document, or "".
func SourceOf(text []byte) string {
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		if source, ok := bytes.CutPrefix(line, []byte("# Source: ")); ok {
			return string(source)
		}
		if len(line) > 0 && line[0] != '#' && !bytes.HasPrefix(line, []byte("---")) {
			break
		}
	}
	return ""
}

// Locate points to the values that set a list, and else to the template. For a chart that was downloaded,
// it points to the release instead.
func (r *Release) Locate(built render.Resource) manifest.Locator {
	return func(path fieldpath.Path, atKey bool) (string, manifest.Position) {
		if list, isInList := listOf(path); isInList {
			if place, inPlace, ok := render.WrittenIn(r.listsFor(built), built.Node.At(list), path[len(list):]); ok {
				return place.Place(inPlace, atKey)
			}
		}
		if r.isPulled && r.Declaration != nil {
			return r.Declaration.Place("", false)
		}
		made := r.asTemplated(built)
		file := r.templateOf(made)
		text, _ := r.folders[0].Files.Read(file) // a packed chart has no such file, and so no lines
		return file, placeInTemplate(text, made.Doc, made.Node, path, atKey)
	}
}

// listOf returns the list of constraints that a path leads into, be that in a workload or in an operator's resource.
func listOf(path fieldpath.Path) (list fieldpath.Path, isInList bool) {
	holder, _, isInList := strings.Cut(string(path), "."+workload.ConstraintsField)
	list = fieldpath.Path(holder).Child(workload.ConstraintsField)
	return list, isInList && path.Within(list)
}

// placeInTemplate finds a path of an object, which stands in a document that helm has printed, in its template.
func placeInTemplate(
	template []byte, printed *manifest.Document, object *manifest.Node, path fieldpath.Path, atKey bool,
) manifest.Position {
	at := object.Locate(path, atKey)
	at.Line -= printed.Line - 1
	inList := strings.Contains(string(path), workload.ConstraintsField)
	return templatePosition(manifest.LinesOf(template), manifest.LinesOf(printed.Text), at, inList)
}

// layers returns the values that a person can read, those that win first.
// One that SOPS has encrypted is among them only as the last resort, so that the user hears why it is not edited.
func (r *Release) layers() (layers []render.Resource) {
	for i, values := range slices.Backward(r.Values) {
		if !values.IsSecret && !values.IsPublished && (!values.Doc.IsEncrypted() || len(layers) == 0 && i == 0) {
			layers = append(layers, values.Resource)
		}
	}
	if !r.isPulled && len(r.folders) > 0 {
		layers = append(layers, r.folders[0].Files.First(filepath.Join(r.folders[0].Path, "values.yaml")))
	}
	return layers
}

// listsFor returns the lists of constraints in the values. In each layer, those that are named like a workload
// come first.
func (r *Release) listsFor(built render.Resource) (lists []decode.Place) {
	for _, layer := range r.layers() {
		if layer.Node == nil {
			continue
		}
		own := decode.Search(layer.Doc, layer.Site)
		slices.SortStableFunc(own, func(a, b decode.Place) int {
			return cmp.Compare(nameScore(b.Path, built), nameScore(a.Path, built))
		})
		lists = append(lists, own...)
	}
	return lists
}

// asTemplated returns an object as helm has printed it, with the comment that names its template.
func (r *Release) asTemplated(built render.Resource) render.Resource {
	if SourceOf(built.Doc.Text) != "" {
		return built
	}
	for _, made := range render.ObjectsOf("", r.text) {
		if render.Same(made.Object, built.Object) {
			return made
		}
	}
	return built
}

// Template returns the file of the chart that makes an object.
func (r *Release) Template(built render.Resource) string {
	if made := r.asTemplated(built); r.isPulled {
		return SourceOf(made.Doc.Text)
	}
	return r.templateOf(r.asTemplated(built))
}

func (r *Release) templateOf(made render.Resource) string {
	// Helm starts the path with the chart's name, which need not be its folder's.
	_, inChart, _ := strings.Cut(SourceOf(made.Doc.Text), "/")
	file := filepath.Join(r.folders[0].Path, filepath.FromSlash(cmp.Or(inChart, ChartFile)))
	if i := strings.LastIndex(inChart, "templates/"); i > 0 && !r.folders[0].Files.IsFile(file) {
		for _, dependency := range r.folders[1:] {
			if own := filepath.Join(dependency.Path, filepath.FromSlash(inChart[i:])); dependency.Files.IsFile(own) {
				return own
			}
		}
	}
	return file
}

// templatePosition looks for the same line, else for one with the same key, else for where the constraints are written.
func templatePosition(template, rendered manifest.Lines, at manifest.Position, inList bool) manifest.Position {
	listStart := func(lines manifest.Lines) int {
		return slices.IndexFunc(lines, func(line string) bool {
			return inList && strings.Contains(line, workload.ConstraintsField)
		})
	}
	keyOf := func(line string) string {
		key, _, _ := strings.Cut(strings.TrimLeft(line, " -"), ":")
		return key
	}
	wanted := rendered.At(at.Line)
	for _, normalize := range []func(string) string{strings.TrimSpace, keyOf} {
		alike := func(lines manifest.Lines) (numbers []int) {
			for i := max(listStart(lines), 0); i < len(lines); i++ {
				if normalize(lines[i]) == normalize(wanted) {
					numbers = append(numbers, i+1)
				}
			}
			return numbers
		}
		if found := alike(template); len(found) > 0 && wanted != "" {
			// The nth such line of the output comes from the nth of the template, or else from its last.
			nth := max(slices.Index(alike(rendered), at.Line), 0)
			line := found[min(nth, len(found)-1)]
			column := at.Column + indentOf(template.At(line)) - indentOf(wanted)
			return manifest.Position{Line: line, Column: max(column, 1)}
		}
	}
	line := max(listStart(template), 0) + 1
	return manifest.Position{Line: line, Column: indentOf(template.At(line)) + 1}
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
