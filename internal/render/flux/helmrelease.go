package flux

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/helm"
	"github.com/topospread/topospread/internal/render/kustomize"
)

// A helmRelease is a release whose output goes through its postRenderers.
type helmRelease struct {
	*helm.Release
	name, revision string
	// unknowns are the ConfigMaps and Secrets whose values are missing.
	unknowns []workload.Unknown
}

// HelmRelease returns the renderer for one. isWaiting says that it refers to something that was not found.
func HelmRelease(o render.Resource, s *render.Session, lookup render.Lookup) (_ []render.Target, isWaiting bool) {
	r := &resolver{Resource: o, session: s, lookup: lookup}
	h := &helmRelease{name: r.describe(), Release: &helm.Release{
		Name: releaseName(o), Namespace: cmp.Or(o.Text("spec", "targetNamespace"), o.Namespace()), Declaration: &o,
		SkipsSchema: o.Node.Get("spec", "install", "disableSchemaValidation").IsTrue(),
	}}
	err := r.addChart(h)
	if err == nil {
		err = r.addValues(h)
	}
	h.revision = r.revision
	return r.targets(h, err)
}

func releaseName(o render.Resource) string {
	const longest, hashed = 53, 12
	name := o.Name()
	if namespace := o.Text("spec", "targetNamespace"); namespace != "" {
		name = namespace + "-" + name
	}
	name = cmp.Or(o.Text("spec", "releaseName"), name)
	if len(name) <= longest {
		return name
	}
	return name[:longest-hashed-1] + "-" + fmt.Sprintf("%x", sha256.Sum256([]byte(name)))[:hashed]
}

func (r *resolver) addChart(h *helmRelease) error {
	reference := r.Node.Get("spec", "chartRef")
	if reference == nil {
		return r.addTemplatedChart(h, r.Node.Get("spec", "chart", "spec"), r.Namespace())
	}
	if reference.Get("kind").Scalar() == "ExternalArtifact" {
		folder, err := r.artifact(reference, r.Namespace())
		h.Chart.Folder = folder
		return err
	}
	source, err := r.find(reference, r.Namespace())
	if err != nil {
		return err
	}
	if source.Kind == "HelmChart" {
		return r.addTemplatedChart(h, source.Node.Get("spec"), source.Namespace())
	}
	repository, name := path.Split(source.Text("spec", "url"))
	h.Chart = helm.Chart{
		Repository: repository, Name: name, IsPlainHTTP: source.Node.Get("spec", "insecure").IsTrue(),
		Version: cmp.Or(source.Text("spec", "ref", "semver"), source.Text("spec", "ref", "tag")),
	}
	if digest := source.Text("spec", "ref", "digest"); digest != "" && h.Chart.Version == "" {
		h.Chart.Name += "@" + digest
	}
	return nil
}

// addTemplatedChart takes the spec of a HelmChart.
func (r *resolver) addTemplatedChart(h *helmRelease, spec *manifest.Node, namespace string) error {
	name, reference := spec.Get("chart").Scalar(), spec.Get("sourceRef")
	if reference.Get("kind").Scalar() == "HelmRepository" {
		source, err := r.find(reference, namespace)
		h.Chart = helm.Chart{
			Repository: source.Text("spec", "url"), Name: name, Version: spec.Get("version").Scalar(),
			IsPlainHTTP: source.Node.Get("spec", "insecure").IsTrue(),
		}
		for _, file := range spec.Get("valuesFiles").Elements() {
			h.ChartValues, h.ReplacesDefaults = append(h.ChartValues, filepath.FromSlash(file.Scalar())), true
		}
		return err
	}
	repository, err := r.repository(reference, namespace, name)
	if err != nil {
		return err
	}
	h.Chart.Folder, err = r.session.Files.Inside(repository, name)
	for _, file := range spec.Get("valuesFiles").Elements() {
		name, missing := r.session.Files.Inside(repository, file.Scalar())
		if files.IsOutside(missing) || missing != nil && !spec.Get("ignoreMissingValuesFiles").IsTrue() {
			return missing
		}
		if text, unread := r.session.Files.Read(name); unread == nil {
			h.Values, h.ReplacesDefaults = append(h.Values, helm.ValuesOf(name, text)), true
		}
	}
	return err
}

func (h *helmRelease) String() string { return h.name }

func (h *helmRelease) postRenderers() (kustomizations []render.Resource) {
	for i := range h.Declaration.Node.Get("spec", "postRenderers").Elements() {
		kustomizations = append(kustomizations, h.Declaration.Part(postRenderersPath.Index(i).Child("kustomize")))
	}
	return kustomizations
}

const postRenderersPath fieldpath.Path = "spec.postRenderers"

func (h *helmRelease) Render(ctx context.Context, s *render.Session) (render.Output, error) {
	out, err := h.Release.Render(ctx, s)
	out.Unknowns, out.Revision = h.unknowns, h.revision
	if err == nil {
		out.Unknowns = slices.Concat(h.unknowns, unknownsIn(ctx, s, h.Release, out.Text))
	}
	for _, kustomization := range h.postRenderers() {
		if err == nil && strings.TrimSpace(string(out.Text)) != "" {
			out.Text, err = kustomize.Transform(ctx, s, out.Text, kustomization.Node)
		}
	}
	return out, err
}

// patchesOn returns those that may have changed an object, the last first.
func (h *helmRelease) patchesOn(built render.Resource) (patches []kustomize.Patch) {
	for _, kustomization := range slices.Backward(h.postRenderers()) {
		patches = append(patches, kustomize.PatchesOf(kustomization, nil)...)
	}
	return slices.DeleteFunc(patches, func(p kustomize.Patch) bool { return !p.MayApplyTo(built.Object, built.Name()) })
}

func (h *helmRelease) Locate(built render.Resource) manifest.Locator {
	patches := func() []kustomize.Patch { return h.patchesOn(built) }
	return kustomize.Locator(built.Object, patches, h.Release.Locate(built))
}

// Slots ends with a new postRenderer, which serves for a chart that has no value for it.
func (h *helmRelease) Slots(built render.Resource, at fieldpath.Path) (slots []render.Slot) {
	for _, p := range h.patchesOn(built) {
		if own, isSet, _ := p.PathOf(at); isSet {
			slots = append(slots, p.Slots(own)...)
		}
	}
	slots = append(slots, h.Release.Slots(built, at)...)
	present := h.Declaration.Node.At(postRenderersPath)
	for _, list := range h.Declaration.Slots(postRenderersPath) {
		// A patch of the HelmRelease replaces the whole list, so it must have what is there.
		list = list.Through(func(update render.Update) render.Update {
			return func(written *manifest.Node) *manifest.Node { return update(cmp.Or(written, present)) }
		})
		slots = append(slots, list.Appending(built.Node.At(at), func(value *manifest.Node) *manifest.Node {
			patch := kustomize.NewPatch(built.Object, built.Name(), at, value)
			return manifest.NewMap("kustomize", manifest.NewMap("patches", manifest.NewList(patch)))
		}))
	}
	return slots
}
