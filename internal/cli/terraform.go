package cli

import (
	"bytes"
	"errors"
	"path/filepath"
	"strings"

	"github.com/topospread/topospread/internal/fieldpath"
	"github.com/topospread/topospread/internal/files"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/terraform"
)

var manifestAndTerraformExtensions = append([]string{".tf"}, manifestExtensions...)

func splitTerraform(inputs []files.Input) (manifests, terraformFiles []files.Input) {
	for _, in := range inputs {
		if strings.EqualFold(filepath.Ext(in.Name), ".tf") {
			terraformFiles = append(terraformFiles, in)
		} else {
			manifests = append(manifests, in)
		}
	}
	return manifests, terraformFiles
}

// readTerraform returns the Kubernetes objects that .tf files declare, and their syntax errors.
func (a *app) readTerraform(inputs []files.Input) (sites []manifest.Site, faults diag.List, err error) {
	var errs []error
	for _, in := range inputs {
		src, err := a.readAtMost(in.Name, terraform.MaxSize)
		if text, _ := manifest.Text(src); err != nil || in.Walked && !bytes.Contains(text, []byte("kubernetes_")) {
			errs = append(errs, err)
			continue
		}
		resources, err := terraform.Read(in.Name, src)
		var unread diag.List
		errors.As(err, &unread)
		faults = append(faults, unread...)
		for _, r := range resources {
			sites = append(sites, terraformSite(in.Name, r))
		}
	}
	return sites, faults, errors.Join(errs...)
}

func terraformSite(file string, r terraform.Resource) manifest.Site {
	root, _ := manifest.FromValue(r.Object.Object) // it came from JSON
	site := manifest.Site{File: file, Object: manifest.Object{Node: root, APIVersion: r.Object.GetAPIVersion(), Kind: r.Object.GetKind()}}
	site.Locate = func(path fieldpath.Path, _ bool) manifest.Position {
		line, column := r.Position(string(path))
		return manifest.Position{Line: line, Column: column}
	}
	for _, path := range r.Unknown {
		site.Unknown = append(site.Unknown, fieldpath.Path(path))
	}
	return site
}
