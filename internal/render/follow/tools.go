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
	"github.com/topospread/topospread/internal/render/operator"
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
	// isWhole tells a release from a patch to one.
	isWhole func(render.Resource) bool
	// pieces, if set, returns the files that the release deploys, as far as that shows before anything is rendered.
	pieces func(render.Resource, *render.Session, render.Lookup) []string
	// comesLast says that it is built after the other releases, so that it knows all that its cluster has.
	comesLast bool

	// expand returns the objects that an object stands for, or nil.
	expand func(manifest.Site, Definitions) *render.Expansion
}

// Definitions are those among the input that say what an object stands for.
type Definitions struct {
	Vela     vela.Definitions
	Adapters operator.Adapters
}

// tools is the one list of them. An object that none of them knows is a plain manifest, and [render.Itself].
var tools = []tool{
	{rootAt: helm.RootAt},
	{rootAt: kustomize.RootAt},
	{
		group: flux.KustomizeGroup, kind: "Kustomization",
		targets: flux.Kustomization, isWhole: flux.HasSource, pieces: flux.Pieces,
	},
	{group: flux.HelmGroup, kind: "HelmRelease", targets: flux.HelmRelease, isWhole: flux.HasSource, comesLast: true},
	{
		group: argocd.Group, kind: "Application",
		targets: argocd.Application, isWhole: argocd.HasSource, pieces: argocd.Folders,
	},
	{group: argocd.Group, kind: "ApplicationSet", targets: argocd.ApplicationSet, isWhole: argocd.HasGenerators},
	{expand: func(site manifest.Site, d Definitions) *render.Expansion { return vela.Expand(site, d.Vela) }},
	{expand: func(site manifest.Site, d Definitions) *render.Expansion { return operator.Expand(site, d.Adapters) }},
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

// IsPartOfRelease reports whether an object has the kind of a release, but does not say what to deploy, as a patch.
func IsPartOfRelease(o render.Resource) bool { return IsRelease(o) && !toolOf(o).isWhole(o) }

// releasesAmong returns the releases among some objects. A FluxInstance stands for its Kustomization only at the start
// of a chain: one that a release deploys has that release's own chain for its Kustomization.
func releasesAmong(objects []render.Resource, startChains bool) (releases []render.Resource) {
	for _, o := range objects {
		if _, kustomization, isInstance := flux.Synced(o); isInstance && startChains {
			releases = append(releases, kustomization)
		} else if IsRelease(o) {
			releases = append(releases, o)
		}
	}
	return releases
}

// mayHoldRelease saves parsing the text of most files and builds.
func mayHoldRelease(text []byte) bool {
	has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	return has(flux.OperatorGroup+"/v") || slices.ContainsFunc(tools, func(t tool) bool {
		return t.targets != nil && has(t.group+"/v") && has(t.kind)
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
func Expand(site manifest.Site, definitions Definitions) *render.Expansion {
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
