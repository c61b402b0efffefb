package cli

import (
	"path/filepath"
	"strings"

	"github.com/topospread/topospread/internal/files"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/spread/diag"
)

const terraformExtension = ".tf"

func splitTerraform(inputs []files.Input) (manifests, terraformFiles []files.Input) {
	for _, in := range inputs {
		if strings.EqualFold(filepath.Ext(in.Name), terraformExtension) {
			terraformFiles = append(terraformFiles, in)
		} else {
			manifests = append(manifests, in)
		}
	}
	return manifests, terraformFiles
}

func (a *app) readTerraform([]files.Input) ([]manifest.Site, diag.List, error) { return nil, nil, nil }
