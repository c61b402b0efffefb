package helm_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/render/helm"
	"github.com/topospread/topospread/internal/render/sandbox"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/standin"
)

// pull renders a published chart in a run of its own. It returns the arguments of helm pull, or "" if none was needed.
func pull(t *testing.T, c helm.Chart) (arguments string) {
	t.Helper()
	s := standin.Session(t)
	s.Substitute = func(command sandbox.Command) ([]byte, error) {
		if command.Args[0] != "pull" {
			return standin.Run(command)
		}
		arguments = strings.Join(command.Args, " ")
		return nil, os.CopyFS(filepath.Join(command.Folder, "app"), os.DirFS("app"))
	}
	out, err := (&helm.Release{Chart: c}).Render(t.Context(), s)
	if err != nil || !strings.Contains(string(out.Text), "kind: Deployment") {
		t.Errorf("got the error %v, and the output %q", err, out.Text)
	}
	return arguments
}

func withCache(t *testing.T) string {
	fixture.InFolder(t, chart+"version: 1.0.0\n")
	for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(variable, t.TempDir())
	}
	return filepath.Join(fixture.Must(os.UserCacheDir())(t), "topospread", "charts")
}

func TestHelmPullGetsOnlyAURLANameAndAVersion(t *testing.T) {
	withCache(t)
	for want, c := range map[string]helm.Chart{
		"pull --untar --version=1.x --repo=https://example.com -- -app": {Repository: "https://example.com", Name: "-app", Version: "1.x"},
		"pull --untar --plain-http -- oci://example.com/charts/app":     {Repository: "oci://example.com/charts/", Name: "app", IsPlainHTTP: true},
		"pull --untar --repo=@a:/b -- app":                              {Repository: "@a:/b", Name: "app"},
		"pull --untar -- stable/app":                                    {Repository: "@stable", Name: "app"},
	} {
		if got := pull(t, c); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

func TestAVersionIsDownloadedOnceUnlessItIsDamaged(t *testing.T) {
	cache := withCache(t)
	exact := helm.Chart{Repository: "https://example.com", Name: "app", Version: "1.0.0"}
	if pull(t, exact) == "" || pull(t, exact) != "" {
		t.Error("an exact version must be downloaded by the first run, and not by the second")
	}
	for _, lost := range []string{"templates/web.yaml", "Chart.yaml"} {
		fixture.Must(0, os.Remove(fixture.Must(filepath.Glob(filepath.Join(cache, "*", "*", lost)))(t)[0]))(t)
		if pull(t, exact) == "" {
			t.Errorf("a cached chart without its %s was trusted", lost)
		}
	}
	inRange := helm.Chart{Repository: "https://example.com", Name: "app", Version: "1.x"}
	for range 2 {
		if pull(t, inRange) == "" {
			t.Error("a range of versions must be looked up in each run")
		}
	}
}
