package argocd

import (
	"bytes"
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
)

// A directory renders the manifests of a folder as they are.
// It follows findManifests in Argo CD's reposerver/repository/repository.go.
type directory struct {
	folder  string
	options *manifest.Node
	// written has the objects of the output as they stand in their files. Render sets it.
	written []render.Resource
}

func (d *directory) String() string { return "the folder " + d.folder }

func (d *directory) Inputs(files *render.Files) []string {
	names, _ := files.List(d.folder) // Render reports the error
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !d.takes(name) })
}

func (d *directory) Render(_ context.Context, s *render.Session) (out render.Output, err error) {
	d.written, out.Folders = nil, []string{d.folder}
	_, err = s.Files.List(d.folder)
	for _, name := range d.Inputs(s.Files) {
		text, unreadable := s.Files.Read(name)
		switch {
		case unreadable != nil:
			return out, unreadable
		case bytes.Contains(text, []byte("+argocd:skip-file-rendering")):
		case filepath.Ext(name) == ".jsonnet":
			return out, render.Unseen{Reason: "Jsonnet renders " + name, Remedy: render.RenderItYourself}
		default:
			out.Pieces = append(out.Pieces, name)
			if filepath.Ext(name) == ".json" || looksLikeManifest(text) {
				err = cmp.Or(err, s.Files.Fault(name))
			}
			d.add(s.Files.Objects(name))
		}
	}
	for _, o := range d.written {
		typed := o.Node.With("apiVersion", manifest.NewString(o.APIVersion)).With("kind", manifest.NewString(o.Kind))
		out.Text = append(typed.AppendJSON(append(out.Text, "---\n"...)), '\n')
	}
	return out, err
}

// add lets the later of two objects with one name win, as Argo CD's application controller does.
func (d *directory) add(objects []render.Resource) {
	for _, o := range objects {
		if o.Kind == "" {
			continue
		}
		d.written = slices.DeleteFunc(d.written, func(earlier render.Resource) bool {
			return o.Kind == earlier.Kind && o.Name() != "" && o.Name() == earlier.Name() &&
				o.Namespace() == earlier.Namespace() && o.Group() == earlier.Group()
		})
		d.written = append(d.written, o)
	}
}

// looksLikeManifest tells the broken YAML files that fail an Application from those that it passes over.
func looksLikeManifest(text []byte) bool {
	has := func(key string) bool { return bytes.Contains(text, []byte(key)) }
	return has("apiVersion:") && has("kind:") && has("metadata:")
}

func (d *directory) takes(name string) bool {
	relative, _ := filepath.Rel(d.folder, name) // the one is under the other
	matches := func(option string) bool {
		// In these patterns a star matches a slash too. One that is malformed matches nothing.
		pattern := d.options.Get(option).Scalar()
		isMatch, _ := doublestar.Match(hideSlashes(pattern), hideSlashes(filepath.ToSlash(relative)))
		return isMatch
	}
	isReached := filepath.Dir(relative) == "." || d.options.Get("recurse").IsTrue()
	hasExtension := d.options.Get("disableExtensionFilter").IsTrue() ||
		slices.Contains([]string{".yaml", ".yml", ".json", ".jsonnet"}, filepath.Ext(name))
	isIncluded := d.options.Get("include").Scalar() == "" || matches("include")
	return isReached && hasExtension && isIncluded && !matches("exclude")
}

// sourceOf returns the object as it is written.
func (d *directory) sourceOf(built render.Resource) render.Resource {
	isIt := func(o render.Resource) bool { return render.Same(o.Object, built.Object) }
	return d.written[slices.IndexFunc(d.written, isIt)]
}

func (d *directory) Locate(built render.Resource) manifest.Locator {
	return func(path fieldpath.Path, atKey bool) (string, manifest.Position) {
		return d.sourceOf(built).Place(path, atKey)
	}
}

func (d *directory) Slots(built render.Resource, path fieldpath.Path) []render.Slot {
	return d.sourceOf(built).Slots(path)
}
