// Package argocd renders what Argo CD's Applications and ApplicationSets deploy. It follows Argo CD 3.6, whose files
// the comments name, and is tested against answers that were recorded from it.
package argocd

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/helm"
)

// Group is the API group of Argo CD.
const Group = "argoproj.io"

// IsApplication reports whether an object is an Application of Argo CD.
func IsApplication(o render.Resource) bool { return o.Kind == "Application" && o.Group() == Group }

// HasSource reports whether an Application says what to deploy. One that does not is a patch.
func HasSource(app render.Resource) bool {
	return slices.ContainsFunc(sourcesOf(app, nil, nil), func(src source) bool { return src.Text("repoURL") != "" })
}

// Application returns a renderer for each source of an Application that has objects.
func Application(app render.Resource, s *render.Session, lookup render.Lookup) (targets []render.Target, _ bool) {
	sources := slices.DeleteFunc(sourcesOf(app, s, lookup), source.onlyHoldsValues)
	for i, src := range sources {
		a := application{
			name: "the Application " + app.Name(), namespace: app.Text("spec", "destination", "namespace"),
			revision: src.revision(),
		}
		if len(sources) > 1 {
			a.name = fmt.Sprintf("source %d of %s", i+1, a.name)
		}
		a.overrideFiles = src.applyOverrideFiles()
		renderer, err := src.renderer()
		for _, name := range a.overrideFiles {
			err = cmp.Or(s.Files.Fault(name), err)
		}
		a.Renderer = renderer
		if err != nil {
			a.Renderer = render.Failed{Err: err}
		}
		targets = append(targets, render.Target{Renderer: a, Cluster: destinationOf(app, lookup)})
	}
	return targets, false
}

// An application renders one source of an Application, under the Application's name and in its namespace.
type application struct {
	render.Renderer
	name, namespace, revision string
	// overrideFiles are the .argocd-source files that have changed the source.
	overrideFiles []string
}

func (a application) String() string { return a.name }

func (a application) Render(ctx context.Context, s *render.Session) (render.Output, error) {
	out, err := a.Renderer.Render(ctx, s)
	out.Namespace, out.Revision = a.namespace, a.revision
	out.Pieces = slices.Concat(out.Pieces, a.overrideFiles)
	return out, err
}

func (a application) Inputs(files *render.Files) []string { return render.InputsOf(a.Renderer, files) }

// Template returns the file of a chart that makes an object, and "" if the source is no chart.
func (a application) Template(built render.Resource) string {
	if release, isChart := a.Renderer.(*helm.Release); isChart {
		return release.Template(built)
	}
	return ""
}

// Folders returns the folders of an Application's sources, as far as their repositories are at hand.
func Folders(app render.Resource, s *render.Session, lookup render.Lookup) (folders []string) {
	for _, src := range sourcesOf(app, s, lookup) {
		if repository := s.Sources.Folder(src.Text("repoURL")); repository != "" && src.Text("path") != "" {
			folders = append(folders, filepath.Join(repository, filepath.FromSlash(src.Text("path"))))
		}
	}
	return folders
}

// destinationOf names the cluster that an Application deploys to, and is "" for the one that Argo CD runs in.
// An Application may give either the name or the URL of a cluster, so a URL gives way to the name that its Secret has.
func destinationOf(app render.Resource, lookup render.Lookup) string {
	name, server := app.Text("spec", "destination", "name"), app.Text("spec", "destination", "server")
	for _, c := range clustersIn(lookup) {
		if name == c.name || name == "" && hostOf(server) == hostOf(c.server) {
			name, server = c.name, c.server
		}
	}
	if name == inClusterName || isInCluster(server) {
		return ""
	}
	return cmp.Or(name, hostOf(server))
}

func hostOf(server string) string {
	return strings.TrimRight(strings.TrimPrefix(render.Shown(server), "https://"), "/")
}

func isInCluster(server string) bool {
	return strings.HasPrefix(hostOf(server), hostOf(inClusterServer))
}
