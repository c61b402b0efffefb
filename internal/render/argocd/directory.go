package argocd

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
)

// A directory renders the manifests of a folder as they are.
type directory struct {
	folder  string
	options *manifest.Node
	written []render.Resource
}

func (d *directory) String() string { return "the folder " + d.folder }

func (d *directory) Render(_ context.Context, s *render.Session) (out render.Output, err error) {
	d.written, out.Folders = nil, []string{d.folder}
	names, err := s.Files.List(d.folder)
	for _, name := range names {
		switch extension := filepath.Ext(name); {
		case !d.takes(name):
		case s.Files.Check(name) != nil:
			return out, s.Files.Check(name)
		case extension == ".jsonnet":
			return out, render.Unseen("Jsonnet renders " + name)
		case extension == ".yaml", extension == ".yml", extension == ".json":
			out.Pieces = append(out.Pieces, name)
			err = cmp.Or(err, s.Files.Fault(name))
			d.written = append(d.written, s.Files.Objects(name)...)
		}
	}
	d.written = slices.DeleteFunc(d.written, func(o render.Resource) bool { return o.Kind == "" })
	for _, o := range d.written {
		typed := o.Node.With("apiVersion", manifest.NewString(o.APIVersion)).With("kind", manifest.NewString(o.Kind))
		out.Text = append(typed.AppendJSON(append(out.Text, "---\n"...)), '\n')
	}
	return out, err
}

func (d *directory) takes(name string) bool {
	relative, _ := filepath.Rel(d.folder, name) // the one is under the other
	matches := func(key string) bool { return matchesGreedily(d.options.Get(key).Scalar(), filepath.ToSlash(relative)) }
	isReached := filepath.Dir(relative) == "." || d.options.Get("recurse").IsTrue()
	return isReached && (d.options.Get("include").Scalar() == "" || matches("include")) && !matches("exclude")
}

// matchesGreedily lets a star match a slash too.
func matchesGreedily(pattern, name string) bool {
	isMatch, _ := doublestar.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
	return isMatch
}

// sourceOf returns the object as it is written.
func (d *directory) sourceOf(built render.Resource) render.Resource {
	return d.written[slices.IndexFunc(d.written,
		func(o render.Resource) bool { return render.Same(o.Object, built.Object) })]
}

func (d *directory) Locate(built render.Resource) manifest.Locator {
	return func(path fieldpath.Path, atKey bool) (string, manifest.Position) {
		return d.sourceOf(built).Place(path, atKey)
	}
}

func (d *directory) Slots(built render.Resource, path fieldpath.Path) []render.Slot {
	return d.sourceOf(built).Slots(path)
}
