package argocd

import (
	"cmp"
	"path/filepath"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/helm"
)

// releaseInRepository returns the release of a chart in a folder of a git repository.
func (src source) releaseInRepository(folder, repository string) (*helm.Release, error) {
	r := src.release(helm.Chart{Folder: folder})
	return r, src.setValues(r, chartPlace{src.session.Files, folder, repository})
}

// publishedRelease returns the release of a chart that has yet to be downloaded. Its values files may lie in the chart,
// so they are found again once that is at hand.
func (src source) publishedRelease(chart helm.Chart) (*helm.Release, error) {
	r := src.release(chart)
	r.OnceFound = func(r *helm.Release, found render.Folder) error {
		return src.setValues(r, chartPlace{found.Files, found.Path, found.Path})
	}
	return r, src.setValues(r, chartPlace{})
}

func (src source) release(chart helm.Chart) *helm.Release {
	options := src.Node.Get("helm")
	return &helm.Release{
		Chart: chart, Declaration: &src.app, IsOnlyTemplated: true,
		Name:        cmp.Or(options.Get("releaseName").Scalar(), src.app.Name()),
		Namespace:   cmp.Or(options.Get("namespace").Scalar(), src.app.Text("spec", "destination", "namespace")),
		KubeVersion: options.Get("kubeVersion").Scalar(),
		APIs:        render.Scalars(options.Get("apiVersions")),
		SkipsSchema: options.Get("skipSchemaValidation").IsTrue(),
	}
}

// setValues follows helmTemplate in reposerver/repository/repository.go: first the valueFiles in their order, then
// valuesObject or else values, and last the parameters.
func (src source) setValues(r *helm.Release, chart chartPlace) (err error) {
	r.Values, err = src.valueFiles(chart, r.Chart.Folder == "")
	if err != nil {
		return err
	}
	object, inline := src.Part("helm.valuesObject"), src.Embedded("helm.values")
	r.Spare = nil
	switch {
	case object.Node.IsUnset() && len(inline) > 0:
		r.Values = append(r.Values, helm.Values{Resource: inline[0], Text: []byte(src.Text("helm", "values"))})
	case object.Node.IsUnset() && endsWithOwnFile(r.Values, chart):
		r.Spare = ptr.To(object) // a change goes to that file, unless it serves other releases too
	default:
		r.Values = append(r.Values, helm.Values{Resource: object})
	}
	r.Parameters, err = src.parameters(chart)
	return err
}

// endsWithOwnFile reports whether the values that win are in a file of the release's, rather than of the chart's.
func endsWithOwnFile(values []helm.Values, chart chartPlace) bool {
	if len(values) == 0 {
		return false
	}
	last := values[len(values)-1]
	return !last.IsPublished && last.File != filepath.Join(chart.folder, "values.yaml")
}

func (src source) parameters(chart chartPlace) (parameters []helm.Parameter, _ error) {
	for _, p := range src.Node.Get("helm", "parameters").Elements() {
		value := escapeCommas(src.expand(p.Get("value").Scalar()))
		parameter := helm.Parameter{Argument: p.Get("name").Scalar() + "=" + value}
		if p.Get("forceString").IsTrue() {
			parameter.Flag = "--set-string"
		}
		parameters = append(parameters, parameter)
	}
	for _, p := range src.Node.Get("helm", "fileParameters").Elements() {
		entry, err := src.resolve(p.Get("path").Scalar(), chart)
		if err != nil {
			return nil, err
		}
		if entry.files == nil {
			continue
		}
		if len(entry.names) == 0 {
			return nil, entry.missing()
		}
		text, err := entry.files.Read(entry.names[0])
		if err != nil {
			return nil, err
		}
		parameters = append(parameters,
			helm.Parameter{Flag: "--set-file", Argument: p.Get("name").Scalar(), File: append([]byte{}, text...)})
	}
	return parameters, nil
}

// escapeCommas follows cleanSetParameters in util/helm/cmd.go, which leaves a list in braces as it is.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return strings.NewReplacer(`\,`, `\,`, ",", `\,`).Replace(value)
}
