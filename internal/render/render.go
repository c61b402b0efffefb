// Package render holds what the renderers share: a build and its objects, the slots where a change to those can be
// written, and the way to run the user's own programs. Package follow puts the renderers together.
package render

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
)

// A Renderer turns a source into objects.
type Renderer interface {
	// String names the source, as in "the chart web".
	fmt.Stringer
	// Render fills in the pieces of its output even if it fails.
	Render(ctx context.Context, s *Session) (Output, error)
	// Locate finds the values of a built object where a person would edit them.
	Locate(built Resource) manifest.Locator
	// Slots lists where a value of a built object could be written, the best place first.
	// Only rendering again shows whether one has that effect.
	Slots(built Resource, path fieldpath.Path) []Slot
}

// An Output is what a renderer has made.
type Output struct {
	// Text is a stream of YAML documents.
	Text []byte
	// IsPartial says that the renderer has failed, but that Text has a part of its objects. Those are not judged, but
	// the releases among them are followed.
	IsPartial bool
	// Namespace, if set, is that of the objects that name none.
	Namespace string
	// NamePrefix and NameSuffix are what it adds to the name of every object.
	NamePrefix, NameSuffix string
	// Pieces are the files and folders that went into it.
	Pieces []string
	// Folders are those of which it takes only some files.
	Folders []string
	// Unknowns may change its workloads.
	Unknowns []workload.Unknown
	// Revision, if set, is the tag, commit or branch that its source names, and that the files on disk stand for.
	Revision string
	// Templates has, by an object's kind and name, its name and labels as they are written with variables, by their
	// values.
	Templates map[[2]string]map[string]string
	// Secrets are the values that it took from a Secret or from --set, which no error may quote.
	Secrets []string
	// UnknownVariables are the names of those that it has left as placeholders, since their values cannot be read.
	UnknownVariables []string
	// DefinedAPIs are those of the CRDs that it installs apart from its Text, as a chart does with its folder crds.
	// MissedAPIs are those that its chart has asked for, and that the cluster was not known to have.
	DefinedAPIs, MissedAPIs []string
}

// InputsOf returns the files and folders of the checkout that a renderer will read, as far as that shows without
// running anything.
func InputsOf(r Renderer, files *Files) []string {
	if reader, canTell := r.(interface{ Inputs(*Files) []string }); canTell {
		return reader.Inputs(files)
	}
	return nil
}

// A Build is one run of a renderer.
type Build struct {
	Renderer
	Output
	Err error
	// Declared is the object that asks for it, and nil for a chart or a kustomization that stands alone.
	Declared *Resource
	// Root is the file or folder where its chain begins.
	Root string
	// Cluster is where its objects go, or "" for that of the files.
	Cluster string
	// IsElsewhere says that a release has named that cluster.
	IsElsewhere bool
	// IsBootstrap says that it has only served to find the Flux Kustomization that applies the same folder.
	// The build of that Kustomization takes its place, and a chain leaves it out.
	IsBootstrap bool

	parse   sync.Once
	objects []Resource
}

// Chain lists the build, and then each that has led to it.
func (b *Build) Chain() (chain []*Build) {
	for b != nil {
		chain = append(chain, b)
		if b.Declared == nil {
			break
		}
		if b = b.Declared.Build; b != nil && b.IsBootstrap {
			break
		}
	}
	return chain
}

// Origin names the chain, as in "the HelmRelease shop/web, through the Kustomization flux-system/apps".
func (b *Build) Origin() string {
	var names []string
	for _, link := range b.Chain() {
		names = append(names, link.String())
	}
	return strings.Join(names, ", through ")
}

// ID is the same for a build each time that the same files are followed, and differs from any other's.
func (b *Build) ID() string { return b.Cluster + "\n" + b.Root + "\n" + b.Origin() }

// AllUnknowns returns those of the build, and of each that has led to it. The build may be nil.
func (b *Build) AllUnknowns() (unknowns []workload.Unknown) {
	for _, link := range b.Chain() {
		unknowns = append(unknowns, link.Unknowns...)
	}
	return unknowns
}

// Revisions returns those of the build, and of each that has led to it.
func (b *Build) Revisions() (revisions []string) {
	for _, link := range b.Chain() {
		if link.Revision != "" && !slices.Contains(revisions, link.Revision) {
			revisions = append(revisions, link.Revision)
		}
	}
	return revisions
}

// Objects returns those of the output that can be read.
func (b *Build) Objects() []Resource {
	b.parse.Do(func() {
		for _, doc := range manifest.Parse("", b.Text) {
			for o := range doc.Objects() {
				b.objects = append(b.objects, b.ObjectOf(doc, o))
			}
		}
	})
	return b.objects
}

// GiveWayTo takes out of the output the objects that another build has too.
func (b *Build) GiveWayTo(other *Build) {
	var kept []byte
	for _, doc := range manifest.Parse("", b.Text) {
		isReplaced := false
		for o := range doc.Objects() {
			name := b.ObjectOf(doc, o).String()
			isReplaced = slices.ContainsFunc(other.Objects(), func(later Resource) bool {
				return later.String() == name
			})
		}
		if !isReplaced {
			kept = append(kept, doc.Text...)
		}
	}
	b.Text, b.parse, b.objects = kept, sync.Once{}, nil
}

// ObjectOf gives one of the output's objects its namespace, its origin and its places.
func (b *Build) ObjectOf(doc *manifest.Document, o manifest.Object) Resource {
	if b.Namespace != "" && o.Namespace() == "" && o.Kind != "" && o.Node.Get("metadata").Is(manifest.Map) {
		o.Node = o.Node.With("metadata.namespace", manifest.NewString(b.Namespace))
	}
	built := Resource{Site: manifest.Site{File: b.Root, Object: o, Origin: b.Origin()}, Doc: doc, Build: b}
	built.Locate = b.Locate(built)
	return built
}
