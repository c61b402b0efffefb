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
	// unknownKeys are those of them that give a single value, for which a placeholder of the same name stands.
	unknownKeys []string
}

// HelmRelease returns the renderer for a HelmRelease.
// isWaiting says that it refers to something that was not found.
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
	h.Release, h.revision = withGivenValues(h.Release, s.Given.Variables), r.revision
	return r.targets(h, err)
}

// releaseName follows GetReleaseName in helm-controller's API, and ShortenName in its internal/release/name.go.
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
	switch {
	case reference == nil:
		return r.addHelmChart(h, r.Node.Get("spec", "chart", "spec"), r.Namespace())
	case reference.Get("kind").Scalar() == "ExternalArtifact":
		return r.addChartFolder(h, reference, r.Namespace(), ".")
	}
	source, err := r.find(reference, r.Namespace())
	if err != nil {
		return err
	}
	if source.Kind == "HelmChart" {
		return r.addHelmChart(h, source.Node.Get("spec"), source.Namespace())
	}
	url, ref := source.Text("spec", "url"), source.Part("spec.ref")
	repository, name := path.Split(url)
	h.Chart = helm.Chart{
		Repository: repository, Name: name, IsPlainHTTP: source.Node.Get("spec", "insecure").IsTrue(),
		Reference: &helm.Reference{
			Digest: ref.Text("digest"), Range: ref.Text("semver"), Filter: ref.Text("semverFilter"),
			Tag: ref.Text("tag"),
		},
	}
	return r.requireKnownChart(h.Chart, render.Scalars(ref.Node)...)
}

// requireKnownChart lets the version of a chart be unknown if the user has mapped the chart to a folder.
func (r *resolver) requireKnownChart(chart helm.Chart, version ...string) error {
	if r.session.Sources.Mapping(strings.TrimRight(chart.Repository, "/")+"/"+chart.Name) != "" {
		return nil
	}
	return r.requireKnown(append(version, chart.Repository, chart.Name)...)
}

// addHelmChart takes the spec of a HelmChart. Its valuesFiles stand in place of the chart's values.yaml.
func (r *resolver) addHelmChart(h *helmRelease, spec *manifest.Node, namespace string) error {
	name, reference := spec.Get("chart").Scalar(), spec.Get("sourceRef")
	valuesFiles, mayLack := render.Scalars(spec.Get("valuesFiles")), spec.Get("ignoreMissingValuesFiles").IsTrue()
	if reference.Get("kind").Scalar() == "HelmRepository" {
		source, err := r.find(reference, namespace)
		h.Chart = helm.Chart{
			Repository: source.Text("spec", "url"), Name: name, Version: spec.Get("version").Scalar(),
			IsPlainHTTP: source.Node.Get("spec", "insecure").IsTrue(),
		}
		h.ReplacesDefaults, h.MayLackChartValues = len(valuesFiles) > 0, mayLack
		for _, file := range valuesFiles {
			h.ChartValues = append(h.ChartValues, filepath.FromSlash(file))
		}
		return cmp.Or(err, r.requireKnownChart(h.Chart, h.Chart.Version))
	}
	if err := r.addChartFolder(h, reference, namespace, name); err != nil {
		return err
	}
	for _, file := range valuesFiles {
		found, err := r.locate(reference, namespace, file)
		if err == nil {
			h.ReplacesDefaults, err = true, r.addValuesFile(h, found.path)
		}
		if files.IsOutside(err) || err != nil && !mayLack {
			return err
		}
	}
	return nil
}

func (r *resolver) addChartFolder(h *helmRelease, reference *manifest.Node, namespace, path string) error {
	folder, err := r.locate(reference, namespace, path)
	h.Chart.Folder, h.Omits = folder.path, folder.ignored.ExcludesAsFlux
	for _, name := range folder.mergedValues {
		err = cmp.Or(err, r.addValuesFile(h, name))
	}
	return err
}

func (r *resolver) addValuesFile(h *helmRelease, name string) error {
	text, err := r.session.Files.Read(name)
	if err == nil {
		h.Values = append(h.Values, helm.ValuesOf(name, text))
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
	out.Revision, out.UnknownVariables = h.revision, h.unknownKeys
	if err != nil {
		return out, h.explain(ctx, s, err)
	}
	out.Unknowns = slices.Concat(h.unknowns, h.unknownsIn(ctx, s, out.Text), out.Unknowns)
	for _, kustomization := range h.postRenderers() {
		if err == nil && strings.TrimSpace(string(out.Text)) != "" {
			out.Text, err = kustomize.Transform(ctx, s, out.Text, kustomization.Node)
		}
	}
	return out, err
}

// patchesOn returns the patches of the postRenderers that may have changed an object, the last first.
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

// Slots ends with a new postRenderer, which serves where the chart has no value that sets the path.
func (h *helmRelease) Slots(built render.Resource, at fieldpath.Path) (slots []render.Slot) {
	for _, p := range h.patchesOn(built) {
		if own, isSet, _ := p.PathOf(at); isSet {
			slots = append(slots, p.Slots(own)...)
		}
	}
	slots = append(slots, h.Release.Slots(built, at)...)
	present := h.Declaration.Node.At(postRenderersPath)
	for _, list := range h.Declaration.Slots(postRenderersPath) {
		list.PatchesChart = true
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
