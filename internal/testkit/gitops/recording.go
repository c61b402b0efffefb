package gitops

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/follow"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

// The recordings take PublishedChart, whose path starts at the top of the project, from ChartRepository.
const (
	PublishedChart  = "internal/render/argocd/testdata/published-chart"
	ChartRepository = "http://127.0.0.1:18080"
)

// A Recording is a repository, with what the generators and the repository server of Argo CD 3.6.2 made of it.
type Recording struct {
	Name  string            `json:"name"`
	Files map[string]string `json:"files"`
	// Answer has an entry for each source of each Application.
	Answer []struct {
		App         string `json:"app"`
		Destination struct {
			Namespace string `json:"namespace"`
		} `json:"destination"`
		Objects []json.RawMessage `json:"objects"`
		Error   string            `json:"error"`
	} `json:"answer"`
}

// Recordings returns all of them.
//
// The one of the hydrator has only an error, since its branch with the rendered manifests did not exist. The hydrator
// renders its drySource as any other source, so that recording takes the answer for the same chart with the same
// values, which is the one of h-file-twice.
func Recordings(t *testing.T) []Recording {
	all := fixture.Rows[Recording](t, "internal/render/argocd/testdata/argocd.jsonl")
	byName := map[string]*Recording{}
	for i := range all {
		byName[all[i].Name] = &all[i]
	}
	byName["m-hydrator"].Answer = byName["h-file-twice"].Answer
	return all
}

// Archive returns the recording's files as a txtar archive.
func (r Recording) Archive() (archive string) {
	for name, text := range r.Files {
		archive += "-- " + name + " --\n" + strings.TrimSuffix(text, "\n") + "\n"
	}
	return archive
}

// Compare fails the test unless the working folder gives the same Applications as Argo CD did, each with the same
// objects in every field, or with an error if it had one. Of two objects with one name, the later counts.
func (r Recording) Compare(t *testing.T, session *render.Session) {
	want, got := map[string]string{}, map[string]string{}
	for _, answer := range r.Answer {
		if answer.Error != "" {
			want[answer.App] = "an error"
		}
		for _, text := range answer.Objects {
			o := render.Document("", text)
			if o.Namespace() == "" {
				o.Node = o.Node.With("metadata.namespace", manifest.NewString(answer.Destination.Namespace))
			}
			want[answer.App+": "+o.String()] = fixture.Canonical(t, o.Node.AppendJSON(nil))
		}
	}
	for _, b := range Follow(t, session, follow.Request{}) {
		if b.Declared == nil { // a chart or a kustomization that no Application deploys
			continue
		}
		if b.Err != nil {
			t.Logf("%s: %v", b, b.Err)
			got[b.Declared.Name()] = "an error"
		}
		for _, o := range b.Objects() {
			if b.Declared.Kind == "Application" {
				got[b.Declared.Name()+": "+o.String()] += fixture.Canonical(t, withoutOrigins(o.Node).AppendJSON(nil))
			}
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("Argo CD differs (-Argo CD +ours):\n%s", diff)
	}
}

// withoutOrigins removes the annotations that we ask kustomize for, in order to find where an object is written.
func withoutOrigins(object *manifest.Node) *manifest.Node {
	annotations := object.Get("metadata", "annotations").
		Without("config.kubernetes.io/origin", "alpha.config.kubernetes.io/transformations")
	if len(annotations.Fields) == 0 {
		return object.With("metadata", object.Get("metadata").Without("annotations"))
	}
	return object.With(fieldpath.Path("metadata.annotations"), annotations)
}
