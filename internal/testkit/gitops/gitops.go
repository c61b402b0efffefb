// Package gitops tells what a repository deploys, for the tests of the packages that follow Flux and Argo CD.
package gitops

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/follow"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/standin"
)

// URL is that of the repository which the working folder stands for.
const URL = "https://git.example.test/team/deploy.git"

// Chart is the txtar archive of charts/web, whose Deployment is named after the release and has 3 replicas by default.
const Chart = `
-- charts/web/Chart.yaml --
{apiVersion: v2, name: web, version: 1.0.0}
-- charts/web/values.yaml --
replicas: 3
-- charts/web/templates/web.yaml --
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
`

// Deployment returns the manifest of one, with only what a [Case] looks at.
func Deployment(name, replicas string) string {
	return "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: " + name +
		"\nspec:\n  replicas: " + replicas + "\n"
}

// A Case is a repository, with what should come of following it.
type Case struct {
	Name string
	// Files is a txtar archive.
	Files   string
	Request follow.Request
	// Mapped has folders for further URLs.
	Mapped map[string]string
	// Want has a line for each Deployment, such as "clusters/prod: shop/web=3", where the cluster and the namespace may
	// be missing. It has one for each error and each unknown too, of which it need give only a part.
	Want []string
}

// Run follows each case's repository with the stand-ins for helm and kustomize.
func Run(t *testing.T, cases []Case) {
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			got := Lines(c.Builds(t))
			for i, line := range got {
				isPartOfIt := func(want string) bool { return strings.Contains(line, want) }
				isSentence := strings.Contains(line, "the ")
				if j := slices.IndexFunc(c.Want, isPartOfIt); j >= 0 && isSentence {
					got[i] = c.Want[j]
				}
			}
			if diff := cmp.Diff(slices.Sorted(slices.Values(c.Want)), slices.Sorted(slices.Values(got))); diff != "" {
				t.Errorf("what is deployed (-want +got):\n%s", diff)
			}
		})
	}
}

// Builds writes the repository to a new working folder, and follows it with the stand-ins.
func (c Case) Builds(t *testing.T) []*render.Build {
	fixture.InFolder(t, c.Files)
	session := standin.Session(t)
	session.Sources.Mapped = c.Mapped
	return Follow(t, session, c.Request)
}

// Follow builds the working folder, as the checkout of [URL]. The request gets all its files, unless it names some.
func Follow(t *testing.T, session *render.Session, request follow.Request) []*render.Build {
	session.Sources.Checkout, session.Sources.Remotes = ".", []string{URL}
	if request.Files == nil {
		request.Files = fixture.Must(session.Files.List("."))(t)
	}
	return follow.Builds(t.Context(), session, request)
}

// Lines describes some builds as [Case.Want] does. It passes over those that are excluded.
func Lines(builds []*render.Build) (lines []string) {
	for _, b := range builds {
		add := func(format string, args ...any) {
			lines = append(lines, strings.TrimPrefix(b.Cluster+": "+fmt.Sprintf(format, args...), ": "))
		}
		var unseen render.Unseen
		switch {
		case errors.As(b.Err, &unseen):
			add("%s is unseen: %s; %s", b, unseen.Reason, unseen.Remedy)
		case b.Err != nil && !errors.Is(b.Err, follow.ErrExcluded):
			add("%s fails: %v", b, b.Err)
		}
		for _, u := range b.Unknowns {
			add("%s depends on %s; %s", b, u.What, u.Remedy)
		}
		for _, o := range b.Objects() {
			if o.Kind == "Deployment" {
				add("%s=%s", strings.TrimPrefix(o.Namespace()+"/"+o.Name(), "/"), o.Text("spec", "replicas"))
			}
		}
	}
	return lines
}

// Objects reads those that a project file would give.
func Objects(text string) []render.Resource {
	return render.ObjectsOf(".topospread.yaml", []byte(text))
}
