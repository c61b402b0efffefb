// Package helm renders charts with the user's own program, as an install would.
package helm

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/render"
)

// ChartFile is the one that makes a folder a chart.
const ChartFile = "Chart.yaml"

// A Chart is in a folder, or else in a repository.
type Chart struct {
	Folder string
	// Files are those that hold the Folder. They default to the session's.
	Files *render.Files
	// Repository is the URL of a chart repository, or of the place in an OCI registry that has Name.
	Repository, Name, Version string
	// IsPlainHTTP says that a registry has no TLS.
	IsPlainHTTP bool
	// Reference, if set, chooses among the artifacts in a registry in place of Version.
	Reference *Reference

	// isOptional says that it is a dependency which the values can turn off.
	isOptional bool
}

// IsChart reports whether a folder is one. That is also so if its Chart.yaml is a link that will be refused.
func IsChart(f *render.Files, folder string) bool {
	info, err := f.Stat(filepath.Join(folder, ChartFile))
	return err == nil && info.Mode().IsRegular() || files.IsOutside(err) && f.IsFolder(folder)
}

// RootAt returns the root that a file stands for, if the file is a Chart.yaml.
func RootAt(f *render.Files, name string) (root render.Root, isRoot bool) {
	if filepath.Base(name) != ChartFile {
		return root, false
	}
	folder := filepath.Dir(name)
	root.Renderer, root.Pieces = &Release{Chart: Chart{Folder: folder}}, Parts(folder)[1:]
	for _, dependency := range Dependencies(f, folder) {
		root.Pieces = append(root.Pieces, dependency.Folder)
	}
	root.IsOnlyIncluded = f.First(name).Text("type") == "library"
	return root, true
}

// Parts lists what helm reads of a chart's folder for its own sake. The folder may hold other things too.
func Parts(folder string) (parts []string) {
	for _, name := range []string{ChartFile, "values.yaml", "values.schema.json", "templates", "charts", "crds"} {
		parts = append(parts, filepath.Join(folder, name))
	}
	return parts
}

// Dependencies returns those of a chart that are not in its folder charts.
func Dependencies(f *render.Files, folder string) (missing []Chart) {
	locked := map[string]string{}
	for _, entry := range f.First(filepath.Join(folder, "Chart.lock")).Node.Get("dependencies").Elements() {
		locked[entry.Get("name").Scalar()] = entry.Get("version").Scalar()
	}
	for _, entry := range slices.Concat(
		f.First(filepath.Join(folder, ChartFile)).Node.Get("dependencies").Elements(),
		f.First(filepath.Join(folder, "requirements.yaml")).Node.Get("dependencies").Elements(),
	) {
		c := Chart{Repository: entry.Get("repository").Scalar(), Name: entry.Get("name").Scalar()}
		c.Version = cmp.Or(locked[c.Name], entry.Get("version").Scalar())
		c.isOptional = entry.Get("condition") != nil || entry.Get("tags") != nil
		if path, isLocal := strings.CutPrefix(c.Repository, "file://"); isLocal {
			c.Folder, c.Files = filepath.Join(folder, filepath.FromSlash(path)), f
			if filepath.IsAbs(path) {
				c.Folder = path
			}
		}
		if c.Repository != "" && !isVendored(f, filepath.Join(folder, "charts"), c.Name) {
			missing = append(missing, c)
		}
	}
	return missing
}

// isVendored reports whether a folder has a chart, packed or not.
func isVendored(f *render.Files, folder, name string) bool {
	entries, _ := f.ReadDir(folder) // most charts have no such folder
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), name+"-") && strings.HasSuffix(entry.Name(), ".tgz") {
			return true
		}
	}
	return IsChart(f, filepath.Join(folder, name))
}

func (c Chart) url() string { return strings.TrimRight(c.Repository, "/") + "/" + c.Name }

// find returns the chart's folder. It downloads a chart that is not at hand.
func (c Chart) find(ctx context.Context, s *render.Session) (render.Folder, error) {
	if c.Folder != "" {
		return render.Folder{Files: cmp.Or(c.Files, s.Files), Path: c.Folder}, nil
	}
	// A source may stand for the chart, for a folder of charts, or for a repository with this one chart.
	if mapped := s.Sources.Folder(c.url()); mapped != "" {
		if err := s.Files.Check(mapped); err != nil || IsChart(s.Files, mapped) {
			return render.Folder{Files: s.Files, Path: mapped}, err
		}
		if whole := filepath.Dir(mapped); s.Files.First(filepath.Join(whole, ChartFile)).Text("name") == c.Name {
			return render.Folder{Files: s.Files, Path: whole}, nil
		}
		if s.Sources.Mapping(c.url()) != "" { // whoever maps a source does not expect it to be downloaded
			return render.Folder{}, render.Unreachable{
				Source: render.Shown(c.url()), Complaint: "it is mapped to " + mapped + ", which is no chart",
			}
		}
	}
	address := fmt.Sprint(c.url(), "@", c.Version, c.Reference)
	return s.Download(address, func() (string, error) { return c.pull(ctx, s) })
}
