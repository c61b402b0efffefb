package kustomize

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/render"
)

// A Patch is a strategic merge, a list of operations, or a count of replicas.
type Patch struct {
	render.Resource
	// target is nil for one that names its object itself.
	target *manifest.Node
	// isCount says that it is an entry of the key replicas, such as {name: web, count: 3}.
	isCount bool
}

// PatchesOf returns those under the keys of a kustomization, the last first. read may be nil if none is in a file.
func PatchesOf(holder render.Resource, read func(path string) []render.Resource) (patches []Patch) {
	for _, key := range patchKeys {
		for i, entry := range holder.Node.Get(key).Elements() {
			at := fieldpath.Path(key).Index(i)
			objects := holder.Embedded(at.Child("patch"))
			if path := cmp.Or(entry.Get("path").Scalar(), entry.Scalar()); strings.Contains(path, "\n") {
				objects = holder.Embedded(at)
			} else if path != "" && read != nil {
				objects = read(path)
			}
			for _, o := range objects {
				patches = append(patches, Patch{Resource: o, target: entry.Get("target")})
			}
		}
	}
	for i, entry := range holder.Node.Get("replicas").Elements() { // kustomize applies these after its patches
		target := manifest.NewMap("name", manifest.NewString(regexp.QuoteMeta(entry.Get("name").Scalar()))).
			With("kind", manifest.NewString("Deployment|StatefulSet|ReplicaSet|ReplicationController"))
		count := holder.Part(fieldpath.Path("replicas").Index(i))
		patches = append(patches, Patch{Resource: count, target: target, isCount: true})
	}
	slices.Reverse(patches)
	return patches
}

func (k *File) patches() []Patch {
	read := func(path string) []render.Resource { return k.files.Objects(k.path(path)) }
	written := k.Resource
	if k.files.IsFile(k.File) {
		written = k.files.First(k.File) // without the edits
	}
	patches := PatchesOf(written, read)
	for _, plugin := range k.plugins() {
		objects := plugin.Embedded("patch")
		for _, path := range pathsIn(plugin.Node.Only("path", "paths")) {
			objects = append(objects, read(path)...)
		}
		for _, o := range objects {
			patches = slices.Insert(patches, 0, Patch{Resource: o, target: plugin.Node.Get("target")})
		}
	}
	return patches
}

// MayApplyTo reports whether the patch can be for an object, which had another name where it was written.
func (p Patch) MayApplyTo(built manifest.Object, writtenName string) bool {
	if p.target == nil {
		return p.Kind == built.Kind && strings.Contains(built.Name(), p.Name()) &&
			strings.Contains(p.Name(), writtenName)
	}
	matches := func(key string, values ...string) bool {
		pattern, err := regexp.Compile("^(?:" + cmp.Or(p.target.Get(key).Scalar(), ".*") + ")$")
		return err == nil && slices.ContainsFunc(values, pattern.MatchString)
	}
	selector, err := labels.Parse(p.target.Get("labelSelector").Scalar())
	return matches("kind", built.Kind) && matches("name", built.Name(), writtenName) &&
		(err != nil || selector.Matches(labels.Set(decode.Labels(built))))
}

// PathOf returns where the patch has, or would have, the value for a path of its object. isSet says that it has one.
// ok is false for operations of which none writes it.
func (p Patch) PathOf(path fieldpath.Path) (own fieldpath.Path, isSet, ok bool) {
	if p.isCount {
		return "count", path == "spec.replicas", path == "spec.replicas"
	}
	if !p.Node.Is(manifest.List) {
		return path, p.Node.At(path) != nil, true
	}
	for i, operation := range slices.Backward(p.Node.Items) {
		written := fromPointer(operation.Get("path").Scalar())
		if operation.Get("value") != nil && path.Within(written) {
			own = fieldpath.Path("").Index(i).Child("value") + path[len(written):]
			return own, p.Node.At(own) != nil, true
		}
	}
	return "", false, false
}

func fromPointer(pointer string) (path fieldpath.Path) {
	for _, key := range strings.Split(pointer, "/")[1:] {
		path = path.Child(strings.NewReplacer("~1", "/", "~0", "~").Replace(key))
	}
	return path
}

// NewPatch returns the entry of a kustomization's patches that gives an object a value. nil removes the value.
func NewPatch(built manifest.Object, name string, path fieldpath.Path, value *manifest.Node) *manifest.Node {
	text := manifest.NewString
	patch := manifest.NewMap("apiVersion", text(built.APIVersion)).With("kind", text(built.Kind)).
		With("metadata.name", text(name)).With(path, cmp.Or(value, &manifest.Node{}))
	// A merge would go by topologyKey, and keep the entries that are to go.
	if strings.HasSuffix(string(path), workload.ConstraintsField) && decode.WorkloadKind(built) != nil {
		operation := manifest.NewMap("op", text("remove")).With("path", text("/"+strings.Join(path.Keys(), "/")))
		if value != nil {
			operation = operation.With("op", text("add")).With("value", value)
		}
		patch = manifest.NewList(operation)
	}
	pattern := strings.ReplaceAll(name, ".", `\.`)
	target := manifest.NewMap("kind", text(built.Kind)).With("name", text(pattern))
	return manifest.NewMap("target", target).With("patch", text(string(patch.YAML())))
}

// Locator finds the values of a built object in the first of some patches that sets them, or else asks another.
func Locator(built manifest.Object, patches func() []Patch, otherwise manifest.Locator) manifest.Locator {
	return func(path fieldpath.Path, atKey bool) (string, manifest.Position) {
		if kind := decode.WorkloadKind(built); kind != nil && path.Within(kind.Constraints()) {
			var lists []decode.Place
			for _, p := range patches() {
				lists = append(lists, decode.Search(p.Doc, p.Site)...)
			}
			list := kind.Constraints()
			if place, inPlace, ok := render.WrittenIn(lists, built.Node.At(list), path[len(list):]); ok {
				return place.Place(inPlace, atKey)
			}
			return otherwise(path, atKey)
		}
		for _, p := range patches() {
			if own, isSet, _ := p.PathOf(path); isSet && path != "" {
				return p.Place(own, atKey)
			}
		}
		return otherwise(path, atKey)
	}
}
