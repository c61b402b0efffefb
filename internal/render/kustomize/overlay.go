package kustomize

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/files"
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
	Resources func() []string
	// Repository, if set, is a folder anywhere in which files may be loaded.
	Repository string

	// Render sets these. home is the folder that holds all the pieces.
	top     *File
	outline Outline
	home    string
}

func (o *Overlay) String() string { return "the kustomization " + o.Folder }

// Render runs kustomize on a copy of the pieces, so that it can be edited and asked where each object came from.
func (o *Overlay) Render(ctx context.Context, s *render.Session) (out render.Output, err error) {
	if err := o.Prepare(s.Files); err != nil {
		return out, err
	}
	out.NamePrefix, out.NameSuffix = o.top.Text("namePrefix"), o.top.Text("nameSuffix")
	out.Pieces = o.outline.Pieces
	for _, layer := range o.outline.Layers {
		out.Folders = append(out.Folders, layer.Folder)
	}
	if s.IsOffline && len(o.outline.Remotes) > 0 {
		return out, render.Unseen("it downloads " + o.outline.Remotes[0] + ", which takes --build")
	}
	call := render.Call{Tree: render.Tree{}, Home: o.home}
	for _, piece := range o.outline.Pieces {
		if o.Repository != "" && piece != o.top.File &&
			!render.Within(files.RealPath(piece), files.RealPath(o.Repository)) {
			return out, fmt.Errorf("%s lies outside its repository", piece)
		}
		call.Tree.Add(s.Files, piece, o.inHome(piece))
	}
	asked := manifest.NewList(manifest.NewString("originAnnotations"), manifest.NewString("transformerAnnotations"))
	if text, _ := s.Files.Read(o.top.File); o.top.Doc.Root != nil || len(text) == 0 {
		// else kustomize says what is wrong
		call.Tree[o.inHome(o.top.File)] = o.top.Node.With("buildMetadata", asked).YAML()
	}
	args := []string{filepath.Join(".", o.inHome(o.Folder)) + string(filepath.Separator)}
	if o.Repository != "" {
		args = append(args, "--load-restrictor=LoadRestrictionsNone")
	}
	if slices.ContainsFunc(o.outline.Layers, func(k *File) bool { return k.Node.Get("helmCharts") != nil }) {
		args = append(args, "--enable-helm")
	}
	out.Text, err = run(ctx, s, call, args...)
	if err != nil && strings.Contains(err.Error(), "is not in or below") {
		err = errors.New("it loads a file outside its folder, which kustomize refuses and Flux allows; " +
			"add the Flux Kustomization that deploys it to the input, or pipe in your own build")
	}
	return out, err
}

// Prepare finds the pieces.
func (o *Overlay) Prepare(files *render.Files) error {
	own := In(files, o.Folder)
	switch {
	case own == nil && o.Resources == nil:
		return errors.New("it has no kustomization.yaml")
	case own == nil:
		own = &File{Folder: filepath.Clean(o.Folder), files: files}
		own.File, own.Doc = filepath.Join(o.Folder, fileNames[0]), &manifest.Document{}
		resources := manifest.NewList()
		for _, name := range o.Resources() {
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
	o.home = o.Folder
	for _, piece := range slices.Concat(o.outline.Pieces, o.outline.passed) {
		for !render.Within(piece, o.home) && !isTop(o.home) {
			o.home = filepath.Join(o.home, "..")
		}
	}
	return nil
}

// WithoutMissingComponents returns the edits for a folder with only the components that are there.
func WithoutMissingComponents(edits *manifest.Node, folder string) *manifest.Node {
	isMissing := func(c *manifest.Node) bool { return !render.IsFolder(filepath.Join(folder, c.Scalar())) }
	present := slices.DeleteFunc(slices.Clone(edits.Get("components").Elements()), isMissing)
	return edits.With("components", manifest.NewList(present...))
}

// Pieces returns those that [Overlay.Prepare] has found.
func (o *Overlay) Pieces() []string { return o.outline.Pieces }

func isTop(folder string) bool { return len(render.Upward(folder)) == 1 }

func (o *Overlay) inHome(path string) string {
	home, _ := filepath.Abs(o.home)
	path, _ = filepath.Abs(path)
	relative, _ := filepath.Rel(home, path) // on another drive it is missed, and kustomize says so
	return relative
}

func run(ctx context.Context, s *render.Session, call render.Call, args ...string) ([]byte, error) {
	switch {
	case render.IsInstalled("kustomize"):
		call.Program, call.Args = "kustomize", append([]string{"build"}, args...)
	case render.IsInstalled("kubectl"):
		call.Program, call.Args = "kubectl", append([]string{"kustomize"}, args...)
	default:
		return nil, errors.New("neither kustomize nor kubectl is on PATH; install one, " +
			"or leave the folder out with --exclude")
	}
	return s.Run(ctx, call)
}

// Transform applies the patches and images of a kustomization to some objects.
func Transform(ctx context.Context, s *render.Session, objects []byte, fields *manifest.Node) ([]byte, error) {
	const name = "objects.yaml"
	kustomization := fields.Only(slices.Concat(patchKeys, []string{"images"})...).
		With("resources", manifest.NewList(manifest.NewString(name)))
	return run(ctx, s, render.Call{Tree: render.Tree{name: objects, fileNames[0]: kustomization.YAML()}}, ".")
}
