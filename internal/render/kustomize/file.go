// Package kustomize renders kustomizations with the user's own program.
package kustomize

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
)

var fileNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// IsFile reports whether a name is that of a kustomization.
func IsFile(name string) bool { return slices.Contains(fileNames, filepath.Base(name)) }

// A File is a kustomization.
type File struct {
	render.Resource
	Folder string
	files  *render.Files
	// shownAs names one of a remote base, whose folder means nothing to the user.
	shownAs string
}

// In returns a folder's kustomization, or nil.
func In(f *render.Files, folder string) *File {
	for _, name := range fileNames {
		path := filepath.Join(folder, name)
		if f.IsFile(path) || f.Check(path) != nil && f.IsFolder(folder) { // a link that leads out is refused later
			k := &File{Resource: f.First(path), Folder: filepath.Clean(folder), files: f}
			if strings.Contains(k.Text("apiVersion"), "fluxcd.io") {
				return nil // Flux's kind of that name is an object like any other
			}
			return k
		}
	}
	return nil
}

// fault returns why the kustomization cannot be read, if it is a file.
func (k *File) fault() error {
	if !k.files.Has(k.File) {
		return k.files.Check(k.File)
	}
	return k.files.Fault(k.File)
}

// IsComponent reports whether it is only for others to include.
func (k *File) IsComponent() bool { return k.Text("kind") == "Component" }

func (k *File) path(written string) string {
	if filepath.IsAbs(written) {
		return written
	}
	return filepath.Join(k.Folder, filepath.FromSlash(written))
}

// listed returns the paths under some keys, each written plainly or as an entry's path.
func listed(root *manifest.Node, keys ...string) (paths []string) {
	for _, key := range keys {
		for _, entry := range root.Get(key).Elements() {
			if path := cmp.Or(entry.Get("path").Scalar(), entry.Scalar()); path != "" && !strings.Contains(path, "\n") {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

var (
	pluginKeys = []string{"generators", "transformers", "validators"}
	patchKeys  = []string{"patches", "patchesStrategicMerge", "patchesJson6902"}
)

// An Outline is a kustomization with all that it includes.
type Outline struct {
	// Layers are the kustomizations, the outermost first.
	Layers []*File
	// Pieces are files, and folders that have no kustomization.
	Pieces []string
}

// Outline follows a kustomization to all its files.
func (k *File) Outline() Outline {
	o := Outline{Layers: []*File{k}}
	seen := map[string]bool{k.Folder: true}
	for i := 0; i < len(o.Layers) && i < maxLayers; i++ {
		layer := o.Layers[i]
		o.Pieces = append(o.Pieces, layer.File)
		for _, written := range layer.allNamed() {
			path := layer.path(written)
			switch inner := In(k.files, path); {
			case seen[path]:
			case inner != nil:
				o.Layers = append(o.Layers, inner)
			case k.files.Has(path), k.files.IsFolder(path):
				o.Pieces = append(o.Pieces, path)
			}
			seen[path] = true
		}
	}
	return o
}

// allNamed includes the paths that its generators and transformers name.
func (k *File) allNamed() []string {
	paths, charts := pathsIn(k.Node), k.charts()
	for _, plugin := range k.plugins() {
		paths = append(paths, pathsIn(plugin.Node)...)
		if plugin.Kind == chartGenerator {
			charts = append(charts, chart{plugin.Node, plugin.Text("chartHome")})
		}
	}
	for _, c := range charts {
		paths = append(paths, c.paths()...)
	}
	return paths
}

func (k *File) plugins() (plugins []render.Resource) {
	for _, key := range pluginKeys {
		for i, entry := range k.Node.Get(key).Elements() {
			if strings.Contains(entry.Scalar(), "\n") {
				plugins = append(plugins, k.Embedded(fieldpath.Path(key).Index(i))...)
			} else if k.files.IsFile(k.path(entry.Scalar())) {
				plugins = append(plugins, k.files.Objects(k.path(entry.Scalar()))...)
			}
		}
	}
	return plugins
}

// PatchFiles lists those that it names as patches.
func (k *File) PatchFiles() (names []string) {
	for _, written := range listed(k.Node, patchKeys...) {
		names = append(names, k.path(written))
	}
	for _, plugin := range k.plugins() {
		for _, written := range pathsIn(plugin.Node.Only("path", "paths")) {
			names = append(names, k.path(written))
		}
	}
	return names
}
