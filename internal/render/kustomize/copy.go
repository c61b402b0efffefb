package kustomize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/sandbox"
	"github.com/topospread/topospread/internal/text/phrase"
)

// A copier makes the tree that kustomize runs on. Each kustomization gets a folder there, with all the files that it
// loads, and its paths are rewritten to match:
//
//	overlays/prod/kustomization.yaml  resources: [../../base]   layer-0/kustomization.yaml  resources: [../layer-1]
//	base/kustomization.yaml           resources: [web.yaml]     layer-1/kustomization.yaml  resources: [./web.yaml]
//
// Remote bases and charts are in the tree too. So kustomize needs no network, no helm and no git, and its load
// restrictor stays on: a path under a key that is not known here can lead nowhere but into its own folder.
type copier struct {
	ctx     context.Context
	session *render.Session
	// repository, if set, is a folder anywhere in which files may be loaded, as Flux allows.
	repository       string
	restrictorRemedy string
	mounts           Mounts

	tree render.Tree
	// layers has the folder in the tree for each kustomization's own.
	layers map[string]string
	// originals has the real path of each file and folder of the tree that comes from the checkout.
	originals map[string]string
	// pieces are those of the charts that were rendered.
	pieces []string
	// lacking is the error of the first resource that could not be downloaded. The tree is made without those.
	lacking error
}

func newCopier(ctx context.Context, s *render.Session, repository string) *copier {
	return &copier{
		ctx: ctx, session: s, repository: repository,
		tree: render.Tree{}, layers: map[string]string{}, originals: map[string]string{},
	}
}

// maxLayers bounds the kustomizations of one build. A cluster's own, with all its applications, has some hundred.
const maxLayers = 5000

// A layer is one kustomization while it is copied.
type layer struct {
	*copier
	*File
	// name is its folder in the tree.
	name string
	// charts are the files there that hold what its charts have rendered.
	charts []*manifest.Node
	err    error
}

// add copies a kustomization with all that it includes, and returns its folder in the tree.
func (c *copier) add(k *File) (string, error) {
	if name, isCopied := c.layers[k.Folder]; isCopied {
		return name, nil // kustomize itself reports a cycle
	}
	if len(c.layers) == maxLayers {
		return "", fmt.Errorf("it includes more than the limit of %d kustomizations", maxLayers)
	}
	if err := cmp.Or(c.ctx.Err(), k.fault()); err != nil {
		return "", err
	}
	l := &layer{copier: c, File: k, name: fmt.Sprint("layer-", len(c.layers))}
	c.layers[k.Folder] = l.name
	l.remember(l.name, k.Folder)
	l.remember(filepath.Join(l.name, fileNames[0]), k.File)

	copied := replacePaths(k.Node.Without(chartKeys...), l.replace)
	for _, chart := range k.charts() {
		l.fail("the chart "+chart.name(), l.addChart(chart))
	}
	if len(l.charts) > 0 {
		resources := slices.Concat(copied.Get("resources").Elements(), l.charts)
		copied = copied.With("resources", manifest.NewList(resources...))
	}
	c.tree[filepath.Join(l.name, fileNames[0])] = copied.YAML()
	return l.name, l.err
}

func (l *layer) remember(inTree, original string) {
	if l.files == l.session.Files {
		l.originals[inTree] = original
	}
}

// fail keeps the first error, with the kustomization that it belongs to.
func (l *layer) fail(what string, err error) {
	if err == nil || l.err != nil {
		return
	}
	l.err = err
	if !errors.As(err, new(*layerError)) {
		l.err = l.named(what, err)
	}
}

func (l *layer) named(what string, err error) error {
	return &layerError{fmt.Errorf("%s names %s: %w", cmp.Or(l.shownAs, l.File.File), what, err)}
}

// A layerError has named its kustomization, so that those which include that need not.
type layerError struct{ error }

func (e *layerError) Unwrap() error { return e.error }

// replace copies what a path leads to, and returns the path that leads there in the tree.
func (l *layer) replace(r role, written string) (replacement string) {
	var err error
	switch {
	case l.err != nil:
	case r == asPlugin:
		replacement, err = l.addPlugins(written)
	case isInline(r, written):
		replacement = written + "\n" // with which kustomize cannot take it for a URL
	default:
		replacement, err = l.addPath(r, written)
	}
	firstLine, _, _ := strings.Cut(render.Shown(written), "\n")
	if r == asResource && errors.As(err, new(render.Unreachable)) && !errors.As(err, new(*layerError)) {
		l.lacking = cmp.Or(l.lacking, l.named(phrase.Quote(firstLine), err))
		return ""
	}
	l.fail(phrase.Quote(firstLine), err)
	return replacement
}

func (l *layer) addPath(r role, written string) (string, error) {
	found, err := l.locate(r, written)
	if err != nil {
		return "", err
	}
	if found.Files.Has(found.Path) {
		return l.addFile(found)
	}
	inner := In(found.Files, found.Path)
	switch {
	case r != asResource && r != asPlugin:
		return "", errors.New("that is a folder, and not a file")
	case inner == nil:
		return "", errors.New("that folder has no kustomization.yaml")
	case files.Within(l.Folder, inner.Folder):
		return "", errors.New("kustomize takes a base that holds its own overlay for a cycle")
	case found.Files != l.session.Files:
		inner.shownAs = "the remote base " + render.Shown(written)
	}
	name, err := l.add(inner)
	return "../" + name, err
}

// locate returns the file or the folder that a path leads to. It downloads what is remote.
func (l *layer) locate(r role, written string) (render.Folder, error) {
	found := render.Folder{Files: l.files, Path: l.path(written)}
	isUnrestricted := l.repository != "" && l.files == l.session.Files
	if isUnrestricted {
		var err error
		if found.Path, err = l.mounts.Resolve(found.Path); err != nil {
			return found, err
		}
	}
	_, err := l.files.Stat(found.Path)
	isFile := l.files.Has(found.Path)
	switch {
	case err != nil && !isFile && isRemote(written):
		return download(l.ctx, l.session, r, written)
	case err != nil && !isFile:
		return found, err
	case isUnrestricted && !l.isInRepository(found.Path):
		return found, errors.New("that lies outside its repository")
	case isFile && l.repository == "" && !files.Within(found.Path, l.Folder):
		const eitherTool = "if Flux or Argo CD deploys it, add the Kustomization or the Application to the input"
		return found, errors.New("it loads a file outside its folder, which kustomize refuses by default; " +
			cmp.Or(l.restrictorRemedy, eitherTool))
	}
	return found, nil
}

func (l *layer) isInRepository(path string) bool {
	holds := func(folder string) bool { return files.Within(l.files.Identity(path), l.files.Identity(folder)) }
	return holds(l.repository) ||
		slices.ContainsFunc(l.mounts, func(m Mount) bool { return m.Err == nil && holds(m.Folder) })
}

// addFile keeps the file's own name, which a generator takes for the key.
func (l *layer) addFile(file render.Folder) (string, error) {
	text, err := file.Files.Read(file.Path)
	relative, _ := filepath.Rel(files.Absolute(l.Folder), files.Absolute(file.Path))
	if file.Files != l.files || !filepath.IsLocal(relative) || IsFile(relative) {
		relative = filepath.Join(l.newName("file"), filepath.Base(file.Path))
	}
	l.tree[filepath.Join(l.name, relative)] = text
	if file.Files == l.session.Files {
		l.originals[filepath.Join(l.name, relative)] = file.Path
	}
	return "./" + filepath.ToSlash(relative), err
}

// newName returns one that nothing in the layer's folder has.
func (l *layer) newName(kind string) string {
	return fmt.Sprintf(".topospread-%s-%d", kind, len(l.tree))
}

// addText adds a file that is made here, and returns its path.
func (l *layer) addText(kind string, text []byte) string {
	name := l.newName(kind) + ".yaml"
	l.tree[filepath.Join(l.name, name)] = text
	l.remember(filepath.Join(l.name, name), l.File.File)
	return "./" + name
}

// addPlugins writes the configurations of generators or transformers anew, with their own paths replaced.
func (l *layer) addPlugins(written string) (string, error) {
	text, err := l.readPlugins(written)
	if err != nil {
		return "", err
	}
	var copied []byte
	for _, doc := range manifest.Parse("", text) {
		if doc.Err != nil {
			return "", doc.Err
		}
		for plugin := range doc.Objects() {
			switch {
			case plugin.APIVersion != "builtin":
				return "", render.Unseen{
					Reason: "the plugin " + plugin.Kind + " is a program, and is not run",
					Remedy: render.RenderItYourself,
				}
			case plugin.Kind == chartGenerator:
				err = errors.Join(err, l.addChart(chart{plugin.Node, plugin.Node.Get("chartHome").Scalar()}))
			default:
				copied = slices.Concat(copied, []byte("---\n"), replacePaths(plugin.Node, l.replace).YAML())
			}
		}
	}
	if len(copied) == 0 {
		return "", err
	}
	return l.addText("plugins", copied), err
}

// readPlugins builds a folder of configurations first, since its patches can put any path into them.
func (l *layer) readPlugins(written string) ([]byte, error) {
	if isInline(asPlugin, written) {
		return []byte(written), nil
	}
	path, err := l.addPath(asPlugin, written)
	if err != nil {
		return nil, err
	}
	if folder, isFolder := strings.CutPrefix(path, "../"); isFolder {
		return l.run(folder)
	}
	return l.tree[filepath.Join(l.name, path)], nil
}

// run has kustomize build a folder of the tree.
func (c *copier) run(folder string) ([]byte, error) {
	call := render.Call{Program: "kustomize", Args: []string{"build", "./" + folder}, Tree: c.tree}
	call.Names = map[string]string{}
	for inTree, original := range c.originals {
		call.Names[inTree], call.Names["../"+inTree] = original, original
	}
	switch {
	case c.session.Substitute != nil, sandbox.IsInstalled("kustomize"):
	case sandbox.IsInstalled("kubectl"):
		call.Program, call.Args[0] = "kubectl", "kustomize"
	default:
		return nil, fmt.Errorf("kustomize %w, nor is kubectl; install one, or leave the folder out with --exclude",
			sandbox.ErrNotInstalled)
	}
	return c.session.Run(c.ctx, call)
}
