package argocd

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/helm"
	"github.com/topospread/topospread/internal/text/phrase"
)

// release takes values as Argo CD does: the files in their order, then valuesObject or else values,
// and then the parameters. repository is "" for a chart that is downloaded.
func (src source) release(chart helm.Chart, repository string) (*helm.Release, error) {
	options := src.Node.Get("helm")
	r := &helm.Release{
		Chart: chart, Declaration: &src.app,
		Name:        cmp.Or(options.Get("releaseName").Scalar(), src.app.Name()),
		Namespace:   cmp.Or(options.Get("namespace").Scalar(), src.app.Text("spec", "destination", "namespace")),
		KubeVersion: options.Get("kubeVersion").Scalar(),
		SkipsSchema: options.Get("skipSchemaValidation").IsTrue(),
	}
	for _, api := range options.Get("apiVersions").Elements() {
		r.APIs = append(r.APIs, api.Scalar())
	}
	if err := src.addValueFiles(r, repository); err != nil {
		return nil, err
	}
	switch inline := src.Embedded("helm.values"); {
	case options.Get("valuesObject") == nil && len(inline) > 0:
		r.Values = append(r.Values, helm.Values{Resource: inline[0], Text: []byte(options.Get("values").Text)})
	case options.Get("valuesObject") != nil, len(r.Values) == 0 || !src.isOwnFile(r.Values[len(r.Values)-1], chart):
		r.Values = append(r.Values, helm.Values{Resource: src.Part("helm.valuesObject")})
	default:
		r.Spare = ptr.To(src.Part("helm.valuesObject"))
	}
	return r, src.addParameters(r, repository)
}

// isOwnFile reports whether values are a place to write for this release, rather than the chart's defaults.
func (source) isOwnFile(values helm.Values, chart helm.Chart) bool {
	return values.File != filepath.Join(chart.Folder, "values.yaml")
}

func (src source) addValueFiles(r *helm.Release, repository string) error {
	var written []string
	for _, entry := range src.Node.Get("helm", "valueFiles").Elements() {
		written = append(written, src.expand(entry.Scalar()))
	}
	mayBeMissing := src.Node.Get("helm", "ignoreMissingValueFiles").IsTrue()
	for _, pattern := range written {
		if r.Chart.Folder == "" && !strings.HasPrefix(pattern, "$") && !strings.Contains(pattern, "://") {
			r.ChartValues = append(r.ChartValues, filepath.FromSlash(pattern))
			continue
		}
		names, err := src.files(pattern, r.Chart.Folder, repository)
		if err != nil {
			return err
		}
		if len(names) == 0 && !mayBeMissing {
			return fmt.Errorf("there is no values file %s", phrase.Quote(pattern))
		}
		for _, name := range names {
			// A file that is also listed by name takes its turn there.
			isListed := func(other string) bool {
				return other != pattern && strings.HasSuffix(filepath.ToSlash(name), "/"+other)
			}
			if len(names) > 1 && slices.ContainsFunc(written, isListed) {
				continue
			}
			text, err := src.session.Files.Read(name)
			if err != nil {
				return err
			}
			r.Values = append(r.Values, helm.ValuesOf(name, text))
		}
	}
	return nil
}

// files returns those that a pattern names: in the chart, from the top of its repository, or in another source.
func (src source) files(pattern, chart, repository string) ([]string, error) {
	folder := chart
	switch reference, rest, _ := strings.Cut(pattern, "/"); {
	case strings.Contains(pattern, "://"):
		return nil, render.Unseen("it downloads the values " + render.Shown(pattern))
	case strings.HasPrefix(pattern, "$"):
		sources := sourcesOf(src.app, src.session)
		i := slices.IndexFunc(sources, func(other source) bool { return "$"+other.Text("ref") == reference })
		if i < 0 {
			return nil, errors.New("no source has the ref " + phrase.Quote(reference[1:]))
		}
		var err error
		repository, err = src.session.Sources.Repository(sources[i].Text("repoURL"))
		if err != nil {
			return nil, err
		}
		folder, pattern = repository, rest
	case reference == "":
		folder = repository
	}
	names, err := glob(src.session.Files, folder, pattern)
	for _, name := range names {
		relative, _ := filepath.Rel(repository, name) // both start at the same folder
		if _, err := src.session.Files.Inside(repository, relative); err != nil {
			return nil, err
		}
	}
	return names, err
}

// glob returns the files that a pattern matches, those of a folder before those below it.
func glob(f *render.Files, folder, pattern string) ([]string, error) {
	if !strings.ContainsAny(pattern, "*?[{") {
		name := filepath.Join(folder, filepath.FromSlash(pattern))
		if !f.IsFile(name) {
			return nil, f.Check(name)
		}
		return []string{name}, nil
	}
	start, rest := doublestar.SplitPattern(pattern)
	folder = filepath.Join(folder, filepath.FromSlash(start))
	if !f.IsFolder(folder) {
		return nil, f.Check(folder)
	}
	names, err := f.List(folder)
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		relative, _ := filepath.Rel(folder, name) // the one is under the other
		return !doublestar.MatchUnvalidated(rest, filepath.ToSlash(relative))
	})
	steps := func(name string) []string { return strings.Split(filepath.Dir(name), string(filepath.Separator)) }
	slices.SortStableFunc(names, func(a, b string) int { return slices.Compare(steps(a), steps(b)) })
	return names, err
}

func (src source) addParameters(r *helm.Release, repository string) error {
	for _, p := range src.Node.Get("helm", "parameters").Elements() {
		parameter := helm.Parameter{Argument: p.Get("name").Scalar() + "=" +
			escapeCommas(src.expand(p.Get("value").Scalar()))}
		if p.Get("forceString").IsTrue() {
			parameter.Flag = "--set-string"
		}
		r.Parameters = append(r.Parameters, parameter)
	}
	for _, p := range src.Node.Get("helm", "fileParameters").Elements() {
		names, err := src.files(src.expand(p.Get("path").Scalar()), r.Chart.Folder, repository)
		if err != nil || len(names) == 0 {
			return cmp.Or[error](err,
				render.Unseen("the file of the parameter "+p.Get("name").Scalar()+" is not at hand"))
		}
		text, err := src.session.Files.Read(names[0])
		if err != nil {
			return err
		}
		r.Parameters = append(r.Parameters,
			helm.Parameter{Flag: "--set-file", Argument: p.Get("name").Scalar(), File: append([]byte{}, text...)})
	}
	return nil
}

// escapeCommas leaves a list in braces as it is.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return strings.NewReplacer(`\,`, `\,`, ",", `\,`).Replace(value)
}

// expand fills in what is known of Argo CD's build environment.
func (src source) expand(text string) string {
	if !strings.Contains(text, "ARGOCD_") {
		return text
	}
	known := map[string]*manifest.Node{
		"ARGOCD_APP_NAME":                   src.app.Node.Get("metadata", "name"),
		"ARGOCD_APP_NAMESPACE":              src.app.Node.Get("spec", "destination", "namespace"),
		"ARGOCD_APP_PROJECT_NAME":           src.app.Node.Get("spec", "project"),
		"ARGOCD_APP_SOURCE_PATH":            src.Node.Get("path"),
		"ARGOCD_APP_SOURCE_TARGET_REVISION": src.Node.Get("targetRevision"),
	}
	return os.Expand(text, func(name string) string { return cmp.Or(known[name].Scalar(), "$"+name) })
}
