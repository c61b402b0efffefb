package follow

import (
	"bytes"
	"slices"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/argocd"
	"github.com/topospread/topospread/internal/render/flux"
	"github.com/topospread/topospread/internal/render/helm"
	"github.com/topospread/topospread/internal/render/kustomize"
	"github.com/topospread/topospread/internal/render/vela"
)

// A tool is one way in which a repository says what to deploy. It is found by a file, by a release, or by an object
// that stands for others, and sets the fields for one of the three.
type tool struct {
	// rootAt recognises a file that stands for a folder to build, such as Chart.yaml.
	rootAt func(f *render.Files, name string) (render.Root, bool)

	// group and kind are those of a release: an object that asks for something to be built.
	group, kind string
	// targets returns a renderer for each thing that the release deploys.
	// isWaiting says that it refers to an object that was not found, and that a later build may have.
	targets func(render.Resource, *render.Session, render.Lookup) (_ []render.Target, isWaiting bool)
	// pieces, if set, returns the files that the release deploys, as far as that shows before anything is rendered.
	pieces func(render.Resource, *render.Session, render.Lookup) []string
	// comesLast says that it is built after the other releases, so that it knows all that its cluster has.
	comesLast bool

	// expand returns the objects that an object stands for, or nil. definitions are those among the input.
	expand func(site manifest.Site, definitions vela.Definitions) *render.Expansion
}

// tools is the one list of them. An object that none of them knows is a plain manifest, and [render.Itself].
var tools = []tool{
	{rootAt: helm.RootAt},
	{rootAt: kustomize.RootAt},
	{group: flux.KustomizeGroup, kind: "Kustomization", targets: flux.Kustomization, pieces: flux.Pieces},
	{group: flux.HelmGroup, kind: "HelmRelease", targets: flux.HelmRelease, comesLast: true},
	{group: argocd.Group, kind: "Application", targets: argocd.Application, pieces: argocd.Folders},
	{group: argocd.Group, kind: "ApplicationSet", targets: argocd.ApplicationSet},
	{expand: vela.Expand},
}

// toolOf returns the tool that follows a release, or nil for another object.
func toolOf(o render.Resource) *tool {
	for i, t := range tools {
		if t.targets != nil && t.kind == o.Kind && t.group == o.Group() {
			return &tools[i]
		}
	}
	return nil
}

// IsRelease reports whether an object asks for something to be built, and is followed.
func IsRelease(o render.Resource) bool { return toolOf(o) != nil }

// mayHoldRelease saves parsing the text of most files and builds.
func mayHoldRelease(text []byte) bool {
	return slices.ContainsFunc(tools, func(t tool) bool {
		return t.targets != nil && bytes.Contains(text, []byte(t.group+"/"))
	})
}

// rootAt returns the root that a file stands for, if any.
func rootAt(f *render.Files, name string) (render.Root, bool) {
	for _, t := range tools {
		if t.rootAt == nil {
			continue
		}
		if root, isRoot := t.rootAt(f, name); isRoot {
			return root, true
		}
	}
	return render.Root{}, false
}

// Expand returns the objects that an object stands for, or nil for a plain manifest.
func Expand(site manifest.Site, definitions vela.Definitions) *render.Expansion {
	for _, t := range tools {
		if t.expand == nil {
			continue
		}
		if expansion := t.expand(site, definitions); expansion != nil {
			return expansion
		}
	}
	return nil
}
