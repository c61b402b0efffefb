package render

import (
	"context"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
)

// A Lookup finds the objects that a release refers to, among those of its cluster.
type Lookup interface {
	// Find returns the object with a name. An empty namespace, on either side, matches any.
	Find(kind, namespace, name string) (Resource, bool)
	// All returns the objects of a kind that have a mark anywhere in them, such as the key of a label:
	// those of the nearest files, then those that are built, and last those of the project file.
	All(kind, mark string) []Resource
}

// A Target is a renderer that an object asks for.
type Target struct {
	Renderer
	// Cluster names where its objects go, if that is not where the object is.
	Cluster string
}

// A Root is a folder that can be built without any release asking for it, such as a chart.
type Root struct {
	Renderer
	// Pieces are the other files and folders that go into it, and so are no roots themselves.
	// AlsoDeployed are those of them that are likely to be deployed on their own as well.
	Pieces, AlsoDeployed []string
	// Manifests are the pieces that hold whole objects, in which releases can be seen before it is built.
	Manifests []string
	// IsOnlyIncluded says that it deploys nothing by itself, as a library chart or a kustomize Component.
	IsOnlyIncluded bool
}

// Failed is a renderer for a source that cannot be rendered.
type Failed struct {
	Name string
	Err  error
}

func (f Failed) String() string { return f.Name }

// Render returns the error.
func (f Failed) Render(context.Context, *Session) (Output, error) { return Output{}, f.Err }

// Locate is never needed, since there are no objects.
func (Failed) Locate(Resource) manifest.Locator { return nil }

// Slots is never needed either.
func (Failed) Slots(Resource, fieldpath.Path) []Slot { return nil }
