package argocd

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/helm"
	"github.com/topospread/topospread/internal/render/kustomize"
	"github.com/topospread/topospread/internal/text/phrase"
)

// A source is one entry of an Application's sources.
type source struct {
	render.Resource
	app     render.Resource
	session *render.Session
	lookup  render.Lookup
}

// sourcesOf lets sourceHydrator hide sources, and that hide source. The hydrator commits what its drySource renders to
// a branch, from which Argo CD then deploys it unchanged.
func sourcesOf(app render.Resource, s *render.Session, lookup render.Lookup) (sources []source) {
	var paths []fieldpath.Path
	switch spec := app.Node.Get("spec"); {
	case spec.Get("sourceHydrator", "drySource") != nil:
		paths = append(paths, "spec.sourceHydrator.drySource")
	case len(spec.Get("sources").Elements()) > 0:
		for i := range spec.Get("sources").Items {
			paths = append(paths, fieldpath.Path("spec.sources").Index(i))
		}
	case spec.Get("source") != nil:
		paths = append(paths, "spec.source")
	}
	for _, path := range paths {
		sources = append(sources, source{app.Part(path), app, s, lookup})
	}
	return sources
}

// onlyHoldsValues reports whether a source is one of several, and has neither a path nor a chart to render.
func (src source) onlyHoldsValues() bool {
	isOneOfSeveral := len(src.app.Node.Get("spec", "sources").Elements()) > 0
	return isOneOfSeveral && src.Text("path")+src.Text("chart") == "" && !src.isInRegistry()
}

func (src source) isInRegistry() bool { return strings.HasPrefix(src.Text("repoURL"), "oci://") }

func (src source) siblings() []source { return sourcesOf(src.app, src.session, src.lookup) }

// applyOverrideFiles merges into the source the files that Argo CD looks for in its folder, and returns their names.
// It follows mergeSourceParameters in reposerver/repository/repository.go.
func (src *source) applyOverrideFiles() (names []string) {
	files := src.session.Files
	repository := src.session.Sources.Folder(src.Text("repoURL"))
	folder, err := files.Inside(repository, src.Text("path"))
	if repository == "" || err != nil {
		return nil
	}
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + src.app.Name() + ".yaml"} {
		if name = filepath.Join(folder, name); files.IsFile(name) || files.Check(name) != nil {
			src.Node = src.Node.Merged(files.First(name).Node.Only("helm", "kustomize", "directory", "plugin"))
			names = append(names, name)
		}
	}
	return names
}

// revision returns the one that the source is pinned to, or else that of the source which holds its values.
func (src source) revision() string {
	for _, other := range append([]source{src}, src.siblings()...) {
		isUsed := other.Node == src.Node || other.Text("ref") != ""
		isOnDisk := other.Text("chart") == "" && src.session.Sources.Folder(other.Text("repoURL")) != ""
		if pinned := render.Pinned(other.Text("targetRevision")); isUsed && isOnDisk && pinned != "" {
			return pinned
		}
	}
	return ""
}

func (src source) renderer() (render.Renderer, error) {
	if src.Node.Get("plugin") != nil {
		return nil, render.Unseen{Reason: "a plugin of Argo CD renders it", Remedy: render.RenderItYourself}
	}
	if chart, isPublished := src.publishedChart(); isPublished {
		return src.publishedRelease(chart)
	}
	repository, err := src.session.Sources.Repository(src.Text("repoURL"))
	if err != nil {
		return nil, err
	}
	folder, err := src.session.Files.Inside(repository, src.Text("path"))
	if err != nil {
		return nil, err
	}
	tool, err := src.toolFor(folder)
	switch {
	case err != nil:
		return nil, err
	case tool == "helm":
		return src.releaseInRepository(folder, repository)
	case tool == "kustomize":
		return src.overlay(folder, repository), nil
	}
	return &directory{folder: folder, options: src.Node.Get("directory")}, nil
}

// publishedChart returns the chart of a source that is a chart repository or an OCI registry.
func (src source) publishedChart() (chart helm.Chart, isPublished bool) {
	url := src.Text("repoURL")
	chart = helm.Chart{Repository: url, Name: src.Text("chart"), Version: src.Text("targetRevision")}
	switch {
	case chart.Name != "" && !strings.Contains(url, "://"):
		chart.Repository = "oci://" + url
	case chart.Name == "" && src.isInRegistry() && src.session.Sources.Folder(url) == "":
		last := strings.LastIndex(url, "/")
		chart.Repository, chart.Name = url[:last], url[last+1:]
	}
	return chart, chart.Name != ""
}

// toolFor returns "helm", "kustomize" or "directory": the one that the source has options for, or else the one that
// the folder's files call for. It follows GetAppSourceType in reposerver/repository/repository.go.
func (src source) toolFor(folder string) (string, error) {
	named := slices.DeleteFunc([]string{"helm", "kustomize", "directory"}, func(tool string) bool {
		return isZero(src.Node.Get(tool))
	})
	switch {
	case len(named) > 1:
		return "", errors.New("its source has options for " + phrase.And(named) + ", and Argo CD takes only one")
	case len(named) == 1:
		return named[0], nil
	case kustomize.In(src.session.Files, folder) != nil:
		return "kustomize", nil
	case helm.IsChart(src.session.Files, folder):
		return "helm", nil
	}
	return "directory", nil
}

// isZero reports whether some options have only zero values, such as {recurse: false}. NormalizeSource in
// util/argo/argo.go removes those.
func isZero(options *manifest.Node) bool {
	if options.Is(manifest.Map) {
		return !slices.ContainsFunc(options.Fields, func(f manifest.Field) bool { return !isZero(f.Value) })
	}
	isFalse := options.Is(manifest.Bool) && !options.IsTrue()
	return options.IsUnset() || isFalse || options.Scalar() == "" && len(options.Elements()) == 0
}

// expand fills in those variables of Argo CD's build environment that are known, such as $ARGOCD_APP_NAME.
func (src source) expand(text string) string {
	if !strings.Contains(text, "ARGOCD_") {
		return text
	}
	known := map[string]string{
		"ARGOCD_APP_NAME":                   src.app.Name(),
		"ARGOCD_APP_NAMESPACE":              src.app.Text("spec", "destination", "namespace"),
		"ARGOCD_APP_PROJECT_NAME":           src.app.Text("spec", "project"),
		"ARGOCD_APP_SOURCE_PATH":            src.Text("path"),
		"ARGOCD_APP_SOURCE_TARGET_REVISION": src.Text("targetRevision"),
	}
	return os.Expand(text, func(name string) string {
		if value := known[name]; value != "" {
			return value
		}
		return "$" + name
	})
}
