package argocd_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/gitops"
	"github.com/topospread/topospread/internal/testkit/standin"
)

// needRealPrograms are the recordings that turn on more of helm or kustomize than the stand-ins know.
// The conformance module compares these, and all the others, with the real programs.
var needRealPrograms = []string{
	"h-file-parameter", "h-force-string", "h-local-dependency", "h-values-two-docs", "k-annotations", "k-components",
	"k-directory-false", "k-images", "k-labels", "k-labels-force", "k-labels-no-selector", "k-prefix", "k-replicas",
}

func TestRecordingsOfArgoCD(t *testing.T) {
	chart := os.DirFS(fixture.Must(filepath.Abs("testdata/published-chart"))(t))
	for _, recording := range gitops.Recordings(t) {
		if slices.Contains(needRealPrograms, recording.Name) {
			continue
		}
		t.Run(recording.Name, func(t *testing.T) {
			fixture.InFolder(t, recording.Archive())
			fixture.Must(0, os.CopyFS(".published/web", chart))(t)
			session := standin.Session(t)
			session.Sources.Mapped = map[string]string{gitops.ChartRepository: ".published"}
			recording.Compare(t, session)
		})
	}
}
