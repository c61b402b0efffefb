// Package argocd renders what Argo CD's Applications and ApplicationSets deploy.
package argocd

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/helm"
	"github.com/topospread/topospread/internal/render/kustomize"
)

// Group is the API group of Argo CD.
const Group = "argoproj.io"

// IsApplication reports whether an object is Argo CD's of that kind.
func IsApplication(o render.Resource) bool { return o.Kind == "Application" && o.Group() == Group }

// An application is one source of an Application, under the Application's name and in its namespace.
type application struct {
	render.Renderer
	name, namespace, revision string
	// overrides are the files that have changed the source.
	overrides []string
}

func (a application) String() string { return a.name }

func (a application) Render(ctx context.Context, s *render.Session) (render.Output, error) {
	out, err := a.Renderer.Render(ctx, s)
	out.Namespace, out.Revision = a.namespace, a.revision
	out.Pieces = slices.Concat(out.Pieces, a.overrides)
	return out, err
}

// Template is that of a chart, and "" for another source.
func (a application) Template(built render.Resource) string {
	if release, isChart := a.Renderer.(*helm.Release); isChart {
		return release.Template(built)
	}
	return ""
}

// A source is one of an Application's.
type source struct {
	render.Resource
	app     render.Resource
	session *render.Session
}

func sourcesOf(app render.Resource, s *render.Session) (sources []source) {
	for i := range app.Node.Get("spec", "sources").Elements() {
		sources = append(sources, source{app.Part(fieldpath.Path("spec.sources").Index(i)), app, s})
	}
	if len(sources) == 0 && app.Node.Get("spec", "source") != nil {
		return []source{{app.Part("spec.source"), app, s}}
	}
	return sources
}

// Application returns a renderer for each of its sources that has objects.
func Application(app render.Resource, s *render.Session, _ render.Lookup) (targets []render.Target, isWaiting bool) {
	sources := slices.DeleteFunc(sourcesOf(app, s), func(src source) bool {
		return src.Text("ref") != "" && src.Text("path")+src.Text("chart") == ""
	})
	for i, src := range sources {
		name := "the Application " + app.Name()
		if len(sources) > 1 {
			name = fmt.Sprintf("source %d of %s", i+1, name)
		}
		revision := src.revision()
		overrides := src.override()
		renderer, err := src.renderer()
		for _, name := range overrides {
			err = cmp.Or(s.Files.Fault(name), err)
		}
		if err != nil {
			renderer = render.Failed{Err: err}
		}
		namespace := app.Text("spec", "destination", "namespace")
		targets = append(targets,
			render.Target{
				Renderer: application{renderer, name, namespace, revision, overrides}, Cluster: destinationOf(app),
			})
	}
	return targets, false
}

// override merges into the source the files that Argo CD looks for in its folder, and returns their names.
func (src *source) override() (names []string) {
	repository := src.session.Sources.Folder(src.Text("repoURL"))
	folder, err := src.session.Files.Inside(repository, src.Text("path"))
	if repository == "" || err != nil {
		return nil
	}
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + src.app.Name() + ".yaml"} {
		if name = filepath.Join(folder, name); src.session.Files.IsFile(name) || src.session.Files.Check(name) != nil {
			src.Node = src.Node.Merged(src.session.Files.First(name).Node.Only("helm", "kustomize", "directory",
				"plugin"))
			names = append(names, name)
		}
	}
	return names
}

// revision returns that of the source's files, or else of the values that it takes from another source.
func (src source) revision() string {
	for _, other := range append([]source{src}, sourcesOf(src.app, src.session)...) {
		isUsed := other.Node == src.Node || other.Text("ref") != ""
		isOnDisk := other.Text("chart") == "" && src.session.Sources.Folder(other.Text("repoURL")) != ""
		if pinned := render.Pinned(other.Text("targetRevision")); isUsed && isOnDisk && pinned != "" {
			return pinned
		}
	}
	return ""
}

// Folders returns those of its sources that are at hand.
func Folders(app render.Resource, s *render.Session, _ render.Lookup) (folders []string) {
	for _, src := range sourcesOf(app, s) {
		if repository := s.Sources.Folder(src.Text("repoURL")); repository != "" && src.Text("path") != "" {
			folders = append(folders, filepath.Join(repository, filepath.FromSlash(src.Text("path"))))
		}
	}
	return folders
}

// destinationOf is "" for the cluster that Argo CD runs in.
func destinationOf(app render.Resource) string {
	server := strings.TrimRight(strings.TrimPrefix(render.Shown(app.Text("spec", "destination", "server")), "https://"),
		"/")
	name := cmp.Or(app.Text("spec", "destination", "name"), server)
	if name == "in-cluster" || strings.HasPrefix(name, "kubernetes.default.svc") {
		return ""
	}
	return name
}

// renderer goes by what the source says, and else by what its folder holds.
func (src source) renderer() (render.Renderer, error) {
	url := src.Text("repoURL")
	if src.Node.Get("plugin") != nil {
		return nil, render.Unseen("a plugin renders it")
	}
	if name := src.Text("chart"); name != "" {
		if !strings.Contains(url, "://") {
			url = "oci://" + url
		}
		return src.release(helm.Chart{Repository: url, Name: name, Version: src.Text("targetRevision")}, "")
	}
	if i := strings.LastIndex(url, "/"); strings.HasPrefix(url, "oci://") && src.session.Sources.Folder(url) == "" {
		return src.release(helm.Chart{Repository: url[:i], Name: url[i+1:], Version: src.Text("targetRevision")}, "")
	}
	repository, err := src.session.Sources.Repository(url)
	if err != nil {
		return nil, err
	}
	folder, err := src.session.Files.Inside(repository, src.Text("path"))
	isPlain := src.Node.Get("directory") != nil
	switch {
	case err != nil:
		return nil, err
	case !isPlain && src.Node.Get("kustomize") == nil && helm.IsChart(src.session.Files, folder):
		return src.release(helm.Chart{Folder: folder}, repository)
	case !isPlain && kustomize.In(src.session.Files, folder) != nil:
		return &kustomize.Overlay{Folder: folder, Edits: src.edits(folder), Patcher: src.Part("kustomize")}, nil
	}
	return &directory{folder: folder, options: src.Node.Get("directory")}, nil
}

// edits leaves out the images and annotations, which do not bear on placement.
func (src source) edits(folder string) *manifest.Node {
	options := src.Node.Get("kustomize")
	edits := options.Only("namePrefix", "nameSuffix", "namespace", "patches", "components", "replicas")
	if options.Get("ignoreMissingComponents").IsTrue() {
		edits = kustomize.WithoutMissingComponents(src.session.Files, edits, folder)
	}
	if labels := options.Get("commonLabels"); labels != nil {
		flag := func(isSet bool) *manifest.Node {
			return &manifest.Node{Kind: manifest.Bool, Text: strconv.FormatBool(isSet)}
		}
		entry := manifest.NewMap("pairs", labels).
			With("includeSelectors", flag(!options.Get("labelWithoutSelector").IsTrue())).
			With("includeTemplates", flag(options.Get("labelIncludeTemplates").IsTrue()))
		edits = edits.With("labels", manifest.NewList(entry))
	}
	for i, entry := range edits.Get("replicas").Elements() { // a count may be written as a string
		if count, err := strconv.Atoi(entry.Get("count").Scalar()); err == nil {
			edits = edits.With(fieldpath.Path("replicas").Index(i).Child("count"), manifest.NewInt(count))
		}
	}
	return edits
}
