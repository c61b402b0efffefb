package conformance

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/conformance/program"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/gitops"
)

func TestRecordingsOfArgoCDWithRealHelmAndKustomize(t *testing.T) {
	program.Require(t, "helm", "kustomize")
	published := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	program.Run(t, published, "helm", "package", fixture.Must(filepath.Abs(filepath.Join(root, gitops.PublishedChart)))(t))
	program.Run(t, published, "helm", "repo", "index", ".")
	server := httptest.NewServer(http.FileServer(http.Dir(published)))
	defer server.Close()

	programs := &render.Programs{}
	defer programs.Close()
	for _, recording := range gitops.Recordings(t) {
		t.Run(recording.Name, func(t *testing.T) {
			fixture.InFolder(t, strings.ReplaceAll(recording.Archive(), gitops.ChartRepository, server.URL))
			recording.Compare(t, &render.Session{Files: fixture.Must(render.FilesIn("."))(t), Programs: programs})
		})
	}
}
