package helm_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/topospread/topospread/internal/render/helm"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/standin"
)

func TestADependencyInAnArchiveCanTellAnUpgradeFromAnInstall(t *testing.T) {
	for template, wantsUpgrade := range map[string]bool{"{{ .Release.IsUpgrade }}": true, "{{ .Release.Name }}": false} {
		fixture.InFolder(t, chart+"-- app/charts/lib-1.0.0.tgz --\n")
		var packed bytes.Buffer
		compressor := gzip.NewWriter(&packed)
		archive := tar.NewWriter(compressor)
		err := archive.AddFS(fstest.MapFS{"lib/templates/a.yaml": {Data: []byte(template)}})
		err = errors.Join(err, archive.Close(), compressor.Close())
		fixture.WantError(t, errors.Join(err, os.WriteFile("app/charts/lib-1.0.0.tgz", packed.Bytes(), 0o644)), "")

		_, args, _ := build(t, standin.Session(t), &helm.Release{Chart: helm.Chart{Folder: "app"}})
		if slices.Contains(args, "--is-upgrade") != wantsUpgrade {
			t.Errorf("the dependency has %s, and the last call of helm is %.80q", template, args)
		}
	}
}
