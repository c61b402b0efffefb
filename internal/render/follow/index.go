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

// An index finds the sources, ConfigMaps and Secrets that releases refer to, and the APIs that each cluster has.
type index struct {
	files *render.Files
	names []string
	// built has the objects of the builds so far, and builtByKind has them without regard to names.
	built       map[objectKey][]render.Resource
	builtByKind map[objectKey][]render.Resource
	// apis maps a cluster to the set of custom APIs that it is known to have.
	apis map[string]map[string]bool
	// written returns the objects of the files. It reads them when they are first needed, as marked does.
	written func() map[objectKey][]render.Resource
	marked  render.Memo[string, []render.Resource]
}

// An objectKey finds the objects of one kind and name. Its scope is empty for those of the files.
type objectKey struct{ scope, kind, name string }

// scopeOf keeps clusters apart, and outside any cluster the roots, which may be alternatives of each other.
func scopeOf(cluster, root string) string { return cmp.Or(cluster, "\n"+root) }

func newIndex(files *render.Files, names []string) *index {
	x := &index{
		files: files, names: names, apis: map[string]map[string]bool{},
		built: map[objectKey][]render.Resource{}, builtByKind: map[objectKey][]render.Resource{},
	}
	x.written = sync.OnceValue(func() map[objectKey][]render.Resource {
		written := map[objectKey][]render.Resource{}
		for _, name := range names {
			for _, o := range objectsIf(files, name, hasAny("fluxcd.", "ConfigMap", "Secret")) {
				enter(written, "", o)
			}
		}
		return written
	})
	return x
}

// enter adds an object to a map under its own name, and under the names of the sources that it makes.
func enter(objects map[objectKey][]render.Resource, scope string, o render.Resource) {
	add := func(kind, name string, found render.Resource) {
		key := objectKey{scope, kind, name}
		objects[key] = append(objects[key], found)
	}
	add(o.Kind, o.Name(), o)
	for _, name := range flux.ArtifactsOf(o) {
		add("ExternalArtifact", name, o)
	}
	if source, _, isInstance := flux.Synced(o); isInstance {
		add(source.Kind, source.Name(), source)
	}
}

// objectsIf returns the objects of a file if its text passes a quick test, which saves parsing most files.
func objectsIf(files *render.Files, name string, isWorthParsing func(text []byte) bool) []render.Resource {
	if slices.Contains(render.TemplateExtensions, filepath.Ext(name)) {
		return nil // it may be valid YAML, but nothing deploys it as it is
	}
	text, _ := files.Read(name) // it is read again for its own sake, with the error
	isUTF16 := bytes.IndexByte(text, 0) >= 0
	if isUTF16 || isWorthParsing(text) {
		return files.Objects(name)
	}
	return nil
}

func hasAny(words ...string) func(text []byte) bool {
	return func(text []byte) bool {
		return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) })
	}
}

// isWorthIndexing reports whether a build's output may have a release, or something that a release needs.
func isWorthIndexing(text []byte) bool {
	return mayHoldRelease(text) ||
		hasAny("fluxcd.", "CustomResourceDefinition", "argocd-cm", "argocd.argoproj.io/secret-type")(text)
}

func (x *index) add(b *render.Build, o render.Resource) {
	enter(x.built, scopeOf(b.Cluster, b.Root), o)
	ofKind := objectKey{scope: scopeOf(b.Cluster, b.Root), kind: o.Kind}
	x.builtByKind[ofKind] = append(x.builtByKind[ofKind], o)
	x.addAPIs(b.Cluster, o.DefinedAPIs()...)
	if b.Cluster != "" && strings.Contains(o.Group(), ".") { // the cluster must serve what is deployed to it
		x.addAPIs(b.Cluster, o.APIVersion, o.APIVersion+"/"+o.Kind)
	}
}

func (x *index) addAPIs(cluster string, apis ...string) {
	if x.apis[cluster] == nil {
		x.apis[cluster] = map[string]bool{}
	}
	for _, api := range apis {
		x.apis[cluster][api] = true
	}
}

func (x *index) apisIn(cluster string) []string { return slices.Sorted(maps.Keys(x.apis[cluster])) }

// inFilesWith returns the objects of the files whose text has a mark.
func (x *index) inFilesWith(mark string) []render.Resource {
	found, _ := x.marked.Do(mark, func() (found []render.Resource, _ error) {
		for _, name := range x.names {
			found = append(found, objectsIf(x.files, name, hasAny(mark))...)
		}
		return found, nil
	})
	return found
}

// A lookup is the index as one release sees it.
type lookup struct {
	*index
	release pending
	given   []render.Resource
	// triesFiles lets Find take an object from the files if no build of the release's cluster has it.
	triesFiles bool
}

// Find lets an object of the project file fill in, or stand for, the one that is found.
func (l lookup) Find(kind, namespace, name string) (render.Resource, bool) {
	isWanted := func(o render.Resource) bool {
		return o.Namespace() == namespace || o.Namespace() == "" || namespace == ""
	}
	found, isFound := l.findInInput(kind, name, isWanted)
	for _, o := range l.given {
		if o.Kind == kind && o.Name() == name && isWanted(o) {
			o.Node = found.Node.Merged(o.Node)
			found, isFound = o, true
		}
	}
	return found, isFound
}

func (l lookup) findInInput(kind, name string, isWanted func(render.Resource) bool) (render.Resource, bool) {
	for _, o := range slices.Backward(l.built[objectKey{scopeOf(l.release.cluster, l.release.root), kind, name}]) {
		if isWanted(o) {
			return o, true
		}
	}
	if !l.triesFiles && !flux.IsBootstrapSource(kind, name) { // no release waits for that one
		return render.Resource{}, false
	}
	folders := l.files.Upward(l.release.root)
	if l.release.cluster != "" && (kind == "ConfigMap" || kind == "Secret") {
		folders = folders[:1] // one elsewhere is another cluster's
	}
	if nearest := nearestOf(l.written()[objectKey{"", kind, name}], folders, isWanted); len(nearest) > 0 {
		return nearest[0], true
	}
	return render.Resource{}, false
}

func (l lookup) All(kind, mark string) []render.Resource {
	isWanted := func(o render.Resource) bool {
		return o.Kind == kind && bytes.Contains(o.Node.AppendJSON(nil), []byte(mark))
	}
	var written []render.Resource
	if candidates := l.inFilesWith(mark); len(candidates) > 0 {
		written = nearestOf(candidates, l.files.Upward(l.release.root), isWanted)
	}
	scope := scopeOf(l.release.cluster, l.release.root)
	others := slices.Concat(l.builtByKind[objectKey{scope: scope, kind: kind}], l.given)
	return append(written, slices.DeleteFunc(others, func(o render.Resource) bool {
		return len(o.Doc.Text) > 0 && !bytes.Contains(o.Doc.Text, []byte(mark)) || !isWanted(o)
	})...)
}

// nearestOf returns the wanted objects under the first of some folders that has any.
func nearestOf(objects []render.Resource, folders []string, isWanted func(render.Resource) bool) []render.Resource {
	objects = slices.DeleteFunc(slices.Clone(objects), func(o render.Resource) bool { return !isWanted(o) })
	for _, folder := range folders {
		isElsewhere := func(o render.Resource) bool { return !files.Within(filepath.Dir(o.File), folder) }
		if within := slices.DeleteFunc(slices.Clone(objects), isElsewhere); len(within) > 0 {
			return within
		}
	}
	return nil
}
