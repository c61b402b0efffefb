package kustomize

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/helm"
)

// chartKeys are those of a kustomization for which kustomize would start helm.
var chartKeys = []string{"helmCharts", "helmGlobals"}

// chartGenerator is the kind of the plugin that is the other form of helmCharts.
const chartGenerator = "HelmChartInflationGenerator"

// fromHelmAnnotation marks the objects of a chart. From 5.8 on, kustomize leaves the namespaces of those alone.
const fromHelmAnnotation = "internal.config.kubernetes.io/helm-generated"

// A chart is an entry of helmCharts, or the configuration of a [chartGenerator]. It is rendered here, like any other
// chart, and kustomize gets the output as a resource. With --enable-helm, kustomize would load plugins of helm from
// wherever the kustomization says.
//
// The fields are read as in kustomize's api/internal/builtins/HelmChartInflationGenerator.go.
type chart struct {
	fields *manifest.Node
	// home is the folder of the charts that are at hand, if not the usual one.
	home string
}

// charts returns the entries of helmCharts.
func (k *File) charts() (charts []chart) {
	for _, entry := range k.Node.Get("helmCharts").Elements() {
		charts = append(charts, chart{entry, k.Text("helmGlobals", "chartHome")})
	}
	return charts
}

func (c chart) text(key string) string { return c.fields.Get(key).Scalar() }
func (c chart) name() string           { return c.text("name") }

// folder returns where kustomize looks for the chart before it downloads it.
func (c chart) folder() string {
	home := cmp.Or(c.home, "charts")
	if c.text("repo") != "" && c.text("version") != "" {
		home = filepath.Join(home, c.name()+"-"+c.text("version"))
	}
	return filepath.Join(home, c.name())
}

// paths lists the folder and the files that the chart may read.
func (c chart) paths() []string {
	paths := append(render.Scalars(c.fields.Get("valuesFile")), cmp.Or(c.home, "charts"))
	return append(paths, render.Scalars(c.fields.Get("additionalValuesFiles"))...)
}

func (l *layer) addChart(c chart) error {
	if l.err != nil {
		return l.err // no helm is started for a build that has failed
	}
	release, err := l.releaseOf(c)
	if err != nil {
		return err
	}
	out, err := release.Render(l.ctx, l.session)
	l.pieces = append(l.pieces, out.Pieces...)
	var text []byte
	for _, o := range render.ObjectsOf("", out.Text) {
		annotation := fieldpath.Path("metadata.annotations").Child(fromHelmAnnotation)
		marked := o.Node.With(annotation, manifest.NewString("true"))
		text = slices.Concat(text, []byte("---\n"), marked.YAML())
	}
	l.charts = append(l.charts, manifest.NewString(l.addText("chart", text)))
	return err
}

func (l *layer) releaseOf(c chart) (*helm.Release, error) {
	release := &helm.Release{
		Chart:       helm.Chart{Repository: c.text("repo"), Name: c.name(), Version: c.text("version")},
		Name:        cmp.Or(c.text("releaseName"), "release-name"),
		Namespace:   cmp.Or(c.text("namespace"), l.Text("namespace")),
		KubeVersion: c.text("kubeVersion"), APIs: render.Scalars(c.fields.Get("apiVersions")),
		IsOnlyTemplated: true,
	}
	for _, flag := range [][2]string{
		{"includeCRDs", "--include-crds"}, {"skipHooks", "--no-hooks"}, {"skipTests", "--skip-tests"},
	} {
		if c.fields.Get(flag[0]).IsTrue() {
			release.Flags = append(release.Flags, flag[1])
		}
	}
	switch folder := l.path(c.folder()); {
	case l.files.Check(folder) != nil:
		return nil, l.files.Check(folder)
	case l.files.IsFolder(folder):
		release.Chart = helm.Chart{Folder: folder, Files: l.files}
	case c.text("repo") == "":
		return nil, errors.New("it has no repo, and there is no " + folder)
	}
	return release, l.addValues(release, c)
}

// addValues takes valuesFile and valuesInline in the order that valuesMerge says, and then additionalValuesFiles.
func (l *layer) addValues(release *helm.Release, c chart) error {
	file, err := l.readValues(render.Scalars(c.fields.Get("valuesFile")))
	if err != nil {
		return err
	}
	var inline []helm.Values
	if values := c.fields.Get("valuesInline"); len(values.Entries()) > 0 {
		inline = append(inline, helm.ValuesOf("", values.YAML()))
	}
	switch merge := c.text("valuesMerge"); {
	case merge == "merge":
		release.Values = slices.Concat(inline, file)
		if len(file) == 0 { // the chart's own values are the file, and win
			release.Fallback, release.Values = inline, nil
		}
	case merge == "replace" && inline != nil:
		release.Values = inline
	default:
		release.Values = slices.Concat(file, inline)
	}
	additional, err := l.readValues(render.Scalars(c.fields.Get("additionalValuesFiles")))
	release.Values = append(release.Values, additional...)
	return err
}

func (l *layer) readValues(paths []string) (all []helm.Values, _ error) {
	for _, written := range paths {
		file, err := l.locate(asFile, written)
		if err != nil {
			return nil, err
		}
		text, err := file.Files.Read(file.Path)
		if err != nil {
			return nil, err
		}
		all = append(all, helm.ValuesOf(file.Path, text))
	}
	return all, nil
}
