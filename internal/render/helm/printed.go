package helm

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
)

// Charts are those under a folder. They tell where an object comes from that another program has had helm print.
type Charts struct {
	files *render.Files
	// folders returns the folders of the charts by their names.
	folders func() map[string][]string
}

// ChartsIn looks for the charts only when one is needed.
func ChartsIn(f *render.Files, folder string) *Charts {
	return &Charts{f, sync.OnceValue(func() map[string][]string {
		folders := map[string][]string{}
		names, _ := f.List(folder) // without the list, findings stay in the output
		for _, name := range names {
			if filepath.Base(name) == ChartFile {
				chart := f.First(name).Text("name")
				folders[chart] = append(folders[chart], filepath.Dir(name))
			}
		}
		return folders
	})}
}

// Locate finds an object's values in the template that the comment "# Source:" names.
// It returns nil unless exactly one of the charts has that template.
func (c *Charts) Locate(doc *manifest.Document, o manifest.Object) manifest.Locator {
	file := c.template(SourceOf(doc.Text))
	if file == "" {
		return nil
	}
	text, _ := c.files.Read(file) // if it cannot be read, the place is its first line
	printed := *doc               // a scan lets go of its own
	return func(path fieldpath.Path, atKey bool) (string, manifest.Position) {
		return file, placeInTemplate(text, &printed, o.Node, path, atKey)
	}
}

// template takes a source such as shop/charts/web/templates/deployment.yaml, where web is the chart that has the file.
func (c *Charts) template(source string) string {
	steps := strings.Split(source, "/")
	start := slices.Index(steps, "templates")
	if start < 1 || slices.Contains(steps, "..") {
		return ""
	}
	var found []string
	for _, folder := range c.folders()[steps[start-1]] {
		if file := filepath.Join(folder, filepath.Join(steps[start:]...)); c.files.IsFile(file) {
			found = append(found, file)
		}
	}
	if len(found) != 1 {
		return ""
	}
	return found[0]
}
