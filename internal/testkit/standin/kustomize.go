package standin

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
)

const (
	originAnnotation          = "config.kubernetes.io/origin"
	transformationsAnnotation = "alpha.config.kubernetes.io/transformations"
)

// kustomizeBuild knows resources, patches, namespace and namePrefix. A strategic patch replaces whole lists.
func kustomizeBuild(folder, top string) (out []byte, err error) {
	objects, err := buildLayer(filepath.Join(folder, top), ".")
	for _, object := range objects {
		out = slices.Concat(out, []byte("---\n"), object.YAML())
	}
	return out, err
}

// buildLayer takes the path of a kustomization's folder from the top one, as the annotations have it.
func buildLayer(top, layer string) (objects []*manifest.Node, _ error) {
	file := filepath.Join(layer, "kustomization.yaml")
	kustomization := read(filepath.Join(top, file))
	for _, resource := range kustomization.Get("resources").Elements() {
		more, err := load(top, filepath.Join(layer, resource.Scalar()))
		if err != nil {
			return nil, err
		}
		objects = append(objects, more...)
	}
	for i, object := range objects {
		for _, entry := range kustomization.Get("patches").Elements() {
			patch := render.Document("", []byte(entry.Get("patch").Scalar())).Node
			if path := entry.Get("path").Scalar(); path != "" {
				text, _ := os.ReadFile(filepath.Join(top, layer, path)) // we have put it there
				patch = render.Document("", text).Node
			}
			object = patched(object, patch, entry.Get("target"))
		}
		if namespace := kustomization.Get("namespace"); namespace != nil {
			object = object.With("metadata.namespace", namespace)
		}
		name := kustomization.Get("namePrefix").Scalar() + object.Get("metadata", "name").Scalar()
		object = object.With("metadata.name", manifest.NewString(name))
		objects[i] = annotated(object, transformationsAnnotation, "- configuredIn: "+filepath.ToSlash(file))
	}
	return objects, nil
}

func load(top, path string) (objects []*manifest.Node, _ error) {
	if info, err := os.Stat(filepath.Join(top, path)); err == nil && info.IsDir() {
		return buildLayer(top, path)
	}
	text, err := os.ReadFile(filepath.Join(top, path))
	for _, o := range render.ObjectsOf(path, text) {
		objects = append(objects, annotated(o.Node, originAnnotation, "path: "+filepath.ToSlash(path)))
	}
	return objects, err
}

// annotated adds a line to an annotation.
func annotated(object *manifest.Node, key, line string) *manifest.Node {
	path := fieldpath.Path("metadata.annotations").Child(key)
	return object.With(path, manifest.NewString(object.At(path).Scalar()+line+"\n"))
}

func patched(object, patch, target *manifest.Node) *manifest.Node {
	kind, name := patch.Get("kind").Scalar(), patch.Get("metadata", "name").Scalar()
	ownKind, ownName := object.Get("kind").Scalar(), object.Get("metadata", "name").Scalar()
	if target != nil {
		kind, name = cmp.Or(target.Get("kind").Scalar(), ownKind), cmp.Or(target.Get("name").Scalar(), ownName)
	}
	if kind != ownKind || name != ownName {
		return object
	}
	if !patch.Is(manifest.List) {
		return object.Merged(patch.Without("metadata"))
	}
	for _, operation := range patch.Items {
		var path fieldpath.Path
		for _, key := range strings.Split(operation.Get("path").Scalar(), "/")[1:] {
			path = path.Child(key)
		}
		object = object.With(path, operation.Get("value"))
	}
	return object
}
