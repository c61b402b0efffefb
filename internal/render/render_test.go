package render_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/sandbox"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/standin"
)

func TestTheFolderOfAURL(t *testing.T) {
	sources := render.Sources{
		Checkout: "here", Remotes: []string{"git@example.com:team/fleet.git"},
		Mapped: map[string]string{"https://example.com/charts": "all", "https://example.com/charts/web": "one"},
	}
	for url, want := range map[string]string{
		"https://me:secret@example.com/Team/fleet/": "here",
		"ssh://git@example.com:22/team/fleet":       "here",
		"https://example.com/team/fleet-2":          "",
		"oci://example.com/charts/api":              "all/api",
		"https://example.com/charts/web":            "one",
		"https://example.com/charts-2":              "",
	} {
		if got := sources.Folder(url); got != want {
			t.Errorf("%s: got %q, want %q", url, got, want)
		}
	}
	_, err := sources.Repository("https://me:secret@example.com/other")
	fixture.WantError(t, err, "the repository https://example.com/other is not at hand")
}

func TestAPathMustStayInItsRepository(t *testing.T) {
	fixture.InFolder(t, "-- one/apps/a --\n-- two/a --\n-- one/link --\n-> ../two")
	files := standin.Session(t).Files
	for path, refusal := range map[string]string{
		"./apps": "", "gone": `there is no "gone" in one`, "../two": "leads out of its repository",
		"link": "leads out of its repository", "../..": "leads out of the checkout",
	} {
		_, err := files.Inside("one", path)
		fixture.WantError(t, err, refusal)
	}
}

func TestListFollowsLinksOnceAndKeepsThoseThatLeadOutForTheRefusal(t *testing.T) {
	fixture.InFolder(t, "-- a/file --\n-- a/loop --\n-> .\n-- a/in --\n-> ../b\n-- a/out --\n-> ../..\n-- a/dangling --\n-> gone\n-- a/.git/config --\n-- b/file --\n")
	if got := fixture.Must(standin.Session(t).Files.List("a"))(t); !slices.Equal(got, []string{"a/file", "a/in/file", "a/out"}) {
		t.Errorf("got %q", got)
	}
}

func TestAProgramRunsOnceForTheSameInput(t *testing.T) {
	fixture.InFolder(t, "")
	s, runs := standin.Session(t), 0
	s.Substitute = func(sandbox.Command) ([]byte, error) { runs++; return nil, nil }
	for _, step := range []struct {
		why, arg, name, text string
		repeat, wantRuns     int
	}{
		{"the first call", "a", "file", "1", 0, 1},
		{"the same call", "a", "file", "1", 0, 1},
		{"another argument", "b", "file", "1", 0, 2},
		{"another file name", "a", "other", "1", 0, 3},
		{"another content", "a", "file", "2", 0, 4},
		{"a repeat", "a", "file", "1", 1, 5},
	} {
		s.Repeat = step.repeat
		fixture.Must(s.Run(t.Context(), render.Call{Args: []string{step.arg}, Tree: render.Tree{step.name: []byte(step.text)}}))(t)
		if runs != step.wantRuns {
			t.Fatalf("after %s, the program has run %d times, want %d", step.why, runs, step.wantRuns)
		}
	}
	_, err := s.Run(t.Context(), render.Call{Tree: render.Tree{"../escaped": nil}})
	fixture.WantError(t, err, "escapes")
}

func TestAnErrorLosesTheSecretsOfItsWholeChain(t *testing.T) {
	above := &render.Build{Output: render.Output{Secrets: []string{"first line\nsecond line", "12"}}}
	b := &render.Build{Declared: &render.Resource{Build: above}}
	err := b.WithoutSecrets(render.Unseen{Reason: "line 12: SECOND LINE at https://me:pw@example.com"})
	if err.Error() != "line 12: ... at https://example.com" || !errors.As(err, new(render.Unseen)) {
		t.Errorf("got the %T %q", err, err)
	}
}

func TestASlotInAStringKeepsEveryOtherByte(t *testing.T) {
	const text = "\ufeff# first\r\nkind: A\r\n---\r\npatch: |\r\n  spec:\r\n    replicas: 1 # why\r\nafter: 1\r\n"
	slot := render.ObjectsOf("a.yaml", []byte(text))[1].Embedded("patch")[0].Part("spec").Slots("replicas")[0]
	toThree := func(*manifest.Node) *manifest.Node { return manifest.NewInt(3) }
	if got := string(fixture.Must(slot.Write([]byte(text), toThree))(t)); got != strings.Replace(text, "replicas: 1", "replicas: 3", 1) {
		t.Errorf("got %q", got)
	}
	_, err := slot.Write([]byte("kind: A\n"), toThree)
	fixture.WantError(t, err, "it has changed")
}

func TestObjectsAreTheSameByKindAndNameUnlessTheirNamespacesDiffer(t *testing.T) {
	object := func(kind, metadata string) manifest.Object {
		return render.Document("", []byte("{apiVersion: v1, kind: "+kind+", metadata: {"+metadata+"}}")).Object
	}
	for _, c := range []struct {
		kind, metadata string
		want           bool
	}{
		{"Pod", "name: a", true}, {"Pod", "name: b", false}, {"Service", "name: a", false}, {"Pod", "name: a, namespace: other", false},
	} {
		if got := render.Same(object("Pod", "name: a, namespace: shop"), object(c.kind, c.metadata)); got != c.want {
			t.Errorf("the %s with %s is the same: %t, want %t", c.kind, c.metadata, got, c.want)
		}
	}
}
