package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/ignore"
	"github.com/topospread/topospread/internal/render"
)

// maxCharts bounds a chart with its dependencies at all depths. The largest umbrella charts have a few dozen.
const maxCharts = 200

// An assembly is a chart with the dependencies that it lacks, as helm dependency build would leave it.
type assembly struct {
	tree render.Tree
	// folders has that of the chart, and then those of the dependencies that were added.
	folders []render.Folder
	// lacking has the errors of the dependencies for which it has stand-ins.
	lacking []error
}

func (a *assembly) add(ctx context.Context, s *render.Session, chart render.Folder, to string) error {
	if len(a.folders) == maxCharts {
		return fmt.Errorf("the chart depends on itself, or on more than the limit of %d others", maxCharts)
	}
	a.folders = append(a.folders, chart)
	ignoreFile, _ := chart.Files.Read(filepath.Join(chart.Path, ".helmignore")) // few charts have one
	isIgnored := func(name string) bool {
		patterns := ignore.ParseFile(string(ignoreFile), chart.Path)
		return patterns.ExcludesFile(name) || patterns.ExcludeNamed(name, true)
	}
	if err := a.tree.AddFolder(chart.Files, chart.Path, to, isIgnored); err != nil {
		return err
	}
	for _, dependency := range Dependencies(chart.Files, chart.Path) {
		if err := a.addDependency(ctx, s, chart, dependency, to); err != nil {
			return err
		}
	}
	return nil
}

func (a *assembly) addDependency(ctx context.Context, s *render.Session, of render.Folder, c Chart, to string) error {
	folder := filepath.Join(to, "charts", filepath.Base(c.Name))
	found, err := c.find(ctx, s)
	if err == nil {
		err = found.Files.Check(found.Path)
	}
	if err != nil {
		err = fmt.Errorf("%s has the dependency %s: %w", filepath.Join(of.Path, ChartFile), c.Name, err)
	}
	switch {
	case c.isOptional && errors.As(err, new(render.Unreachable)):
		a.addStandIn(c, folder)
		a.lacking = append(a.lacking, err)
		return nil
	case err != nil:
		return err
	}
	err = a.add(ctx, s, found, folder)
	if c.Folder == "" && found.Files == s.Files {
		a.setVersion(c, folder)
	}
	return err
}

// addStandIn takes the place of an optional dependency that cannot be downloaded. helm wants every dependency to be
// there, but renders only those that the values turn on. This one fails if it is rendered.
func (a *assembly) addStandIn(dependency Chart, folder string) {
	text := manifest.NewString
	a.tree[filepath.Join(folder, ChartFile)] = manifest.NewMap("apiVersion", text("v2")).
		With("name", text(dependency.Name)).With("version", text(cmp.Or(versionIn(dependency.Version), "0.0.0"))).YAML()
	failing := fmt.Appendf(nil, `{{ fail "%s%d" }}`, neededMark, len(a.lacking))
	a.tree[filepath.Join(folder, "templates", "needed.yaml")] = failing
}

const neededMark = "topospread needs dependency "

var needed = regexp.MustCompile(neededMark + `(\d+)`)

// explain returns the error of the dependency whose stand-in has made helm fail. Any other failure may be for want of
// one too, and takes the first. It returns nil if nothing is lacking.
func (a *assembly) explain(failure error) error {
	if failure == nil || len(a.lacking) == 0 {
		return nil
	}
	if match := needed.FindStringSubmatch(failure.Error()); match != nil {
		if i, _ := strconv.Atoi(match[1]); i < len(a.lacking) {
			return a.lacking[i]
		}
	}
	return a.lacking[0]
}

// setVersion gives a dependency that the user has mapped to a folder the version that is asked for. With any other,
// helm would ignore the dependency's alias, and so its values.
func (a *assembly) setVersion(dependency Chart, folder string) {
	name := filepath.Join(folder, ChartFile)
	if version := versionIn(dependency.Version); version != "" {
		a.tree[name] = render.Document(name, a.tree[name]).Node.With("version", manifest.NewString(version)).YAML()
	}
}

var lowestVersion = regexp.MustCompile(`^[~^>= ]*v?(\d+)(?:\.(\d+|[xX*]))?(?:\.(\d+|[xX*]))?(-[\w.-]+)?`)

// versionIn returns the lowest version of a range such as ~1.2 or 1.x, or "" if that is not plain to see.
func versionIn(versions string) string {
	match := lowestVersion.FindStringSubmatch(versions)
	if match == nil {
		return ""
	}
	number := func(part string) string { return cmp.Or(strings.Trim(part, "xX*"), "0") }
	return match[1] + "." + number(match[2]) + "." + number(match[3]) + match[4]
}
