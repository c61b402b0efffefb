package helm_test

import (
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cuelabs.dev/go/oci/ociregistry/ocimem"
	"cuelabs.dev/go/oci/ociregistry/ociserver"
	"github.com/google/go-cmp/cmp"

	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/helm"
	"github.com/topospread/topospread/internal/render/sandbox"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/standin"
)

func TestAReferenceChoosesAsFluxDoes(t *testing.T) {
	registry, digests := ocimem.New(), map[string]string{}
	for _, tag := range []string{"latest", "1.1.0", "v1.2.0", "2.0.0-rc.1", "2.0.0-test.1"} {
		pushed := fixture.Must(registry.PushManifest(t.Context(), "charts/app", tag, []byte(`"`+tag+`"`), "application/json"))(t)
		digests[tag] = string(pushed.Digest)
	}
	server := httptest.NewServer(ociserver.New(registry, nil))
	defer server.Close()
	chart := helm.Chart{Repository: "oci://" + server.Listener.Addr().String() + "/charts", Name: "app", IsPlainHTTP: true}
	for reference, want := range map[helm.Reference]string{
		{}:                                       "app@" + digests["latest"],
		{Tag: "latest"}:                          "app@" + digests["latest"],
		{Tag: "1.1.0"}:                           "--version=1.1.0",
		{Tag: "1.0.0", Digest: digests["1.1.0"]}: "app@" + digests["1.1.0"],
		{Tag: "1.1.0", Range: "1.x"}:             "app@" + digests["v1.2.0"],
		{Range: ">=2.0.0-0", Filter: ".*-rc.*"}:  "app@" + digests["2.0.0-rc.1"],
	} {
		withCache(t)
		if chart.Reference = &reference; !strings.Contains(pull(t, chart), want) {
			t.Errorf("%+v is not pulled as %s", reference, want)
		}
	}
	chart.Reference = &helm.Reference{Range: "3.x"}
	_, err := (&helm.Release{Chart: chart}).Render(t.Context(), standin.Session(t))
	fixture.WantError(t, err, `none of its tags is in the range "3.x"`)
}

// refusing returns a session whose helm pull --repo fails with a complaint, and the list of its downloads.
func refusing(t *testing.T, complaint string) (*render.Session, *[]string) {
	s, calls := standin.Session(t), &[]string{}
	s.Substitute = func(c sandbox.Command) ([]byte, error) {
		call := c.Args[0] + " " + c.Args[len(c.Args)-1]
		if c.Args[0] == "template" {
			return standin.Run(c)
		}
		*calls = append(*calls, call)
		switch call {
		case "repo --output=json":
			return []byte(`[{"name": "other", "url": "https://example.com/other"}, {"name": "private", "url": "https://example.com/private/"}]`), nil
		case "repo private":
			return nil, nil
		case "pull private/app":
			return nil, os.CopyFS(filepath.Join(c.Folder, "app"), os.DirFS("app"))
		}
		return nil, &sandbox.Failure{Command: "helm pull", Stderr: complaint}
	}
	return s, calls
}

func TestAPrivateRepositoryIsPulledByTheNameThatHasItsLogin(t *testing.T) {
	withCache(t)
	s, calls := refusing(t, "failed to fetch https://example.com/private/index.yaml : 401 Unauthorized")
	_, err := (&helm.Release{Chart: helm.Chart{Repository: "https://example.com/private", Name: "app"}}).Render(t.Context(), s)
	fixture.WantError(t, err, "")
	if diff := cmp.Diff([]string{"pull app", "repo --output=json", "repo private", "pull private/app"}, *calls); diff != "" {
		t.Errorf("the calls of helm (-want +got):\n%s", diff)
	}
}

func TestARepositoryThatDoesNotAnswerIsAskedOnce(t *testing.T) {
	withCache(t)
	s, calls := refusing(t, `Get "https://example.com/index.yaml": dial tcp: lookup example.com: no such host`)
	for _, name := range []string{"a", "b"} {
		_, err := (&helm.Release{Chart: helm.Chart{Repository: "https://me:pw@example.com/", Name: name}}).Render(t.Context(), s)
		if want := (render.Unreachable{Source: "https://example.com", Complaint: "no such host"}); !errors.Is(err, want) {
			t.Errorf("got %#v, want %#v", err, want)
		}
	}
	if len(*calls) != 1 {
		t.Errorf("helm was called for %q", *calls)
	}
}

func TestDependenciesThatAreMappedOrCannotBeHad(t *testing.T) {
	const mapped = "-- copy/db/Chart.yaml --\n{name: db, version: 9.0.0}\n"
	for dependency, want := range map[string]string{
		"{name: db, version: ~1.2, repository: 'https://example.com/copy'}":                     `version: "1.2.0"`,
		"{name: db, version: 2.x, repository: 'https://example.com/a', condition: db.enabled}":  `version: "2.0.0"`,
		"{name: db, version: 1.0.0, repository: 'https://example.com/a'}":                       "--source https://example.com/a/db=DIR",
		"{name: cache, version: 1.0.0, repository: 'https://example.com/copy'}":                 "which is no chart",
		"{name: db, version: 1.0.0, repository: 'https://example.com/a', condition: db.needed}": "--source https://example.com/a/db=DIR",
	} {
		withCache(t)
		fixture.InFolder(t, mapped+chart+"dependencies: ["+dependency+"]\n")
		s, got := standin.Session(t), ""
		s.Sources.Mapped = map[string]string{"https://example.com/copy": "copy"}
		s.Substitute = func(c sandbox.Command) ([]byte, error) {
			if c.Args[0] != "template" {
				return standin.Run(c)
			}
			got = fixture.Text(t, c.Folder+"/chart/charts/db/Chart.yaml")
			if strings.Contains(dependency, "needed") { // helm renders a dependency that the values turn on
				return nil, &sandbox.Failure{Stderr: fixture.Text(t, c.Folder+"/chart/charts/db/templates/needed.yaml")}
			}
			return nil, nil
		}
		if _, err := (&helm.Release{Chart: helm.Chart{Folder: "app"}}).Render(t.Context(), s); err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gives %q, which lacks %q", dependency, got, want)
		}
	}
}
