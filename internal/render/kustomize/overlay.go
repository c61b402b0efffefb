package kustomize

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
)

// An Overlay renders the kustomization of a folder.
type Overlay struct {
	Folder string
	// Edits has fields of a kustomization, as Flux and Argo CD put them into the folder's own:
	// a list is added to, a map is merged, and anything else is replaced.
	Edits *manifest.Node
	// Patcher has the key patches, if the edits have any that are written somewhere.
	Patcher render.Resource
	// Resources, if set, makes up a kustomization for a folder that has none.
	Resources func() ([]string, error)
	// Repository, if set, is a folder anywhere in which files may be loaded.
	Repository string
	// RestrictorRemedy, if set, says how to have files loaded from outside a kustomization's own folder.
	RestrictorRemedy string
	// Mounts are the other repositories that appear in that one.
	Mounts Mounts

	// Render sets these. originals has the real path for each in the tree that kustomize has run on.
	top       *File
	outline   Outline
	topInTree string
	originals map[string]string
}

func (o *Overlay) String() string { return "the kustomization " + o.Folder }

// Render runs kustomize on a copy of the pieces, so that it can be edited and asked where each object came from.
// If a remote resource cannot be downloaded, it fails, but its Text has what can be built without that.
func (o *Overlay) Render(ctx context.Context, s *render.Session) (out render.Output, err error) {
	if err := o.Prepare(s.Files); err != nil {
		return out, err
	}
	out.NamePrefix, out.NameSuffix = o.top.Text("namePrefix"), o.top.Text("nameSuffix")
	out.Pieces = o.outline.Pieces
	for _, layer := range o.outline.Layers {
		out.Folders = append(out.Folders, layer.Folder)
	}
	asked := *o.top
	asked.Node = asked.Node.With("buildMetadata",
		manifest.NewList(manifest.NewString("originAnnotations"), manifest.NewString("transformerAnnotations")))
	c := newCopier(ctx, s, o.Repository)
	c.restrictorRemedy, c.mounts = o.RestrictorRemedy, o.Mounts
	o.topInTree, err = c.add(&asked)
	o.originals, out.Pieces = c.originals, slices.Concat(out.Pieces, c.pieces)
	if err == nil {
		out.Text, err = c.run(o.topInTree)
	}
	out.IsPartial, err = c.lacking != nil, cmp.Or(c.lacking, err)
	if err != nil {
		out.Secrets = o.secrets()
	}
	return out, err
}

// secrets returns the data of the Secrets that the overlay has or generates.
func (o *Overlay) secrets() (secrets []string) {
	for _, piece := range o.outline.Pieces {
		for _, object := range o.top.files.Objects(piece) {
			if object.Kind == "Secret" {
				secrets = append(secrets, render.Scalars(object.Node.Only("data", "stringData"))...)
			}
		}
	}
	for _, k := range o.outline.Layers {
		for _, generator := range k.Node.Get("secretGenerator").Elements() {
			assignments := render.Scalars(generator.Get("literals"))
			for _, path := range pathsIn(generator) {
				text, _ := k.files.Read(k.path(path)) // what cannot be read cannot be quoted
				assignments = append(assignments, strings.Split(string(text), "\n")...)
			}
			for _, assignment := range assignments {
				secrets = append(secrets, assignment[strings.Index(assignment, "=")+1:])
			}
		}
	}
	return secrets
}

// Prepare finds the pieces.
func (o *Overlay) Prepare(files *render.Files) error {
	own := In(files, o.Folder)
	switch {
	case own == nil && o.Resources == nil:
		return cmp.Or(files.Check(o.Folder), errors.New("it has no kustomization.yaml"))
	case own == nil:
		own = &File{Folder: filepath.Clean(o.Folder), files: files}
		own.File, own.Doc = filepath.Join(o.Folder, fileNames[0]), &manifest.Document{}
		resources := manifest.NewList()
		names, err := o.Resources()
		if err != nil {
			return err
		}
		for _, name := range names {
			relative, _ := filepath.Rel(o.Folder, name) // the one is under the other
			resources.Items = append(resources.Items, manifest.NewString("./"+filepath.ToSlash(relative)))
		}
		own.Node = manifest.NewMap("resources", resources)
	}
	o.top = own
	for _, edit := range o.Edits.Entries() {
		written := own.Node.Get(edit.Key.Text)
		value := written.Merged(edit.Value)
		if edit.Value.Is(manifest.List) {
			value = manifest.NewList(slices.Concat(written.Elements(), edit.Value.Items)...)
		}
		o.top.Node = o.top.Node.With(fieldpath.Path(edit.Key.Text), value)
	}
	o.outline = o.top.Outline()
	return nil
}

// WithoutMissingComponents returns the edits for a folder with only the components that are there.
func WithoutMissingComponents(f *render.Files, edits *manifest.Node, folder string) *manifest.Node {
	isMissing := func(component *manifest.Node) bool {
		_, err := f.Stat(filepath.Join(folder, component.Scalar()))
		return errors.Is(err, fs.ErrNotExist) && !isRemote(component.Scalar())
	}
	present := slices.DeleteFunc(slices.Clone(edits.Get("components").Elements()), isMissing)
	return edits.With("components", manifest.NewList(present...))
}

// LacksKustomization reports whether a path, as a folder's kustomization would name it, is local and has none.
func LacksKustomization(f *render.Files, folder, written string) bool {
	path := filepath.Join(folder, filepath.FromSlash(written))
	return !isRemote(written) && f.Check(path) == nil && In(f, path) == nil
}

// Inputs returns the files that the overlay loads.
func (o *Overlay) Inputs(files *render.Files) []string {
	if o.Prepare(files) != nil {
		return nil
	}
	return o.outline.Pieces
}

// Transform applies the patches and images of a kustomization to some objects. Its patches can name no file.
func Transform(ctx context.Context, s *render.Session, objects []byte, fields *manifest.Node) ([]byte, error) {
	const name = "objects.yaml"
	kustomization := replacePaths(fields.Only(slices.Concat(patchKeys, []string{"images"})...),
		func(role, string) string { return "" })
	kustomization = kustomization.With("resources", manifest.NewList(manifest.NewString(name)))
	if merges := fields.Get("patchesStrategicMerge"); merges != nil { // Flux has these as objects, and not as text
		texts := manifest.NewList()
		for _, patch := range merges.Elements() {
			texts.Items = append(texts.Items, manifest.NewString(cmp.Or(patch.Scalar(), string(patch.YAML()))+"\n"))
		}
		kustomization = kustomization.With("patchesStrategicMerge", texts)
	}
	c := newCopier(ctx, s, "")
	c.tree = render.Tree{name: objects, fileNames[0]: kustomization.YAML()}
	return c.run("")
}
