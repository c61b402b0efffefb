package follow

import (
	"bytes"
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/flux"
)

// An index finds the sources, ConfigMaps and Secrets that releases refer to.
type index struct {
	files *render.Files
	// built has the objects of the builds so far.
	built map[key][]render.Resource
	// apis has for each cluster the custom kinds that are deployed to it.
	apis map[string]map[string]bool
	// written has those of the files, by kind and name. It is read when it is first needed.
	written func() map[key][]render.Resource
}

func newIndex(files *render.Files, names []string) *index {
	return &index{
		files: files,
		built: map[key][]render.Resource{},
		apis:  map[string]map[string]bool{},
		written: sync.OnceValue(func() map[key][]render.Resource {
			written := map[key][]render.Resource{}
			for _, name := range names {
				for _, o := range objectsIf(files, name, mayHoldReferred) {
					for _, k := range keysOf(o, "") {
						written[k] = append(written[k], o)
					}
				}
			}
			return written
		}),
	}
}

// objectsIf returns those of a file whose text passes a quick test.
func objectsIf(files *render.Files, name string, isWorthParsing func(text []byte) bool) []render.Resource {
	text, _ := files.Read(name) // it is read again for its own sake, with the error
	isUTF16 := bytes.IndexByte(text, 0) >= 0
	if isUTF16 || isWorthParsing(text) {
		return files.Objects(name)
	}
	return nil
}

// mayHoldReferred reports whether a text may have an object that a release refers to.
func mayHoldReferred(text []byte) bool {
	has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	return has("fluxcd.io/") || has("ConfigMap") || has("Secret")
}

func isWorthIndexing(text []byte) bool {
	return mayHoldRelease(text) || bytes.Contains(text, []byte("fluxcd.io/"))
}

// A key finds the objects of one kind and name. scope is empty for those of the files.
type key struct{ scope, kind, name string }

func keysOf(o render.Resource, scope string) []key {
	keys := []key{{scope, o.Kind, o.Name()}}
	for _, name := range flux.ArtifactsOf(o) {
		keys = append(keys, key{scope, "ExternalArtifact", name})
	}
	return keys
}

// scopeOf keeps apart the roots that may be alternatives of each other.
func scopeOf(cluster, root string) string { return cmp.Or(cluster, "\n"+root) }

func (x *index) add(b *render.Build, o render.Resource) {
	for _, k := range keysOf(o, scopeOf(b.Cluster, b.Root)) {
		x.built[k] = append(x.built[k], o)
	}
	if x.apis[b.Cluster] == nil {
		x.apis[b.Cluster] = map[string]bool{}
	}
	if b.Cluster != "" && strings.Contains(o.Group(), ".") && !strings.ContainsAny(o.APIVersion+o.Kind, `," `) {
		x.apis[b.Cluster][o.APIVersion], x.apis[b.Cluster][o.APIVersion+"/"+o.Kind] = true, true
	}
}

func (x *index) apisIn(cluster string) []string { return slices.Sorted(maps.Keys(x.apis[cluster])) }

// lookup searches what has been built for a task's cluster. With triesFiles it then takes the nearest of the files.
func (x *index) lookup(t task, triesFiles bool) render.Lookup {
	return func(kind, namespace, name string) (found render.Resource, isFound bool) {
		isWanted := func(o render.Resource) bool {
			return o.Namespace() == namespace || o.Namespace() == "" || namespace == ""
		}
		for _, o := range slices.Backward(x.built[key{scopeOf(t.cluster, t.root), kind, name}]) {
			if isWanted(o) {
				return o, true
			}
		}
		if !triesFiles {
			return found, false
		}
		for _, folder := range x.files.Upward(t.root) {
			for _, o := range x.written()[key{"", kind, name}] {
				if isWanted(o) && files.Within(filepath.Dir(o.File), folder) {
					return o, true
				}
			}
			if t.cluster != "" && (kind == "ConfigMap" || kind == "Secret") {
				break // one elsewhere is another cluster's
			}
		}
		return found, false
	}
}
