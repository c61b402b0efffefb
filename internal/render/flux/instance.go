package flux

import (
	"cmp"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
)

// IsSynced reports whether an object is one that [Synced] has made.
func IsSynced(o render.Resource) bool { return o.Node.Get("kind").Scalar() == "FluxInstance" }

// Synced returns the source and the Kustomization that the Flux Operator makes of a FluxInstance's spec.sync, as in its
// api/v1/fluxinstance_types.go. ok is false for any other object.
func Synced(o render.Resource) (source, kustomization render.Resource, ok bool) {
	sync := o.Node.Get("spec", "sync")
	if o.Kind != "FluxInstance" || o.Group() != OperatorGroup || sync.Get("url") == nil {
		return source, kustomization, false
	}
	text := manifest.NewString
	name, kind := text(cmp.Or(sync.Get("name").Scalar(), o.Namespace(), bootstrapSource)), sync.Get("kind").Scalar()
	made := func(group, kind string, spec *manifest.Node) render.Resource {
		object := o.ReadOnly()
		object.APIVersion, object.Kind = group+"/v1", kind
		metadata := o.Node.Get("metadata").Only("namespace").With("name", name)
		object.Node = o.Node.Only("kind").With("metadata", metadata).With("spec", spec)
		object.Locate = func(fieldpath.Path, bool) (string, manifest.Position) { return o.Place("spec.sync", true) }
		return object
	}
	ref := manifest.NewMap("name", text(sync.Get("ref").Scalar()))
	sourceRef := manifest.NewMap("kind", text(kind)).With("name", name)
	return made("source.toolkit.fluxcd.io", kind, sync.Only("url").With("ref", ref)),
		made(KustomizeGroup, "Kustomization", sync.Only("path").With("sourceRef", sourceRef)), true
}
