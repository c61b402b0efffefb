package base_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/source/base"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

// inRepository commits an archive as the branch main, and then runs a script, in which "commit" commits everything.
func inRepository(t *testing.T, archive, script string) {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") == "" {
		t.Skip("this test needs git")
	}
	fixture.InFolder(t, archive)
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	const start = `commit() { git add -A; git -c user.name=test -c user.email=test@example.com commit -qm test; }
git init -q -b main; commit; git checkout -q -b change
`
	if out, err := exec.CommandContext(t.Context(), "sh", "-ec", start+script).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func open(t *testing.T, name string) (*base.Revision, error) {
	checkout := files.NewCheckout()
	checkout.AddAround(".")
	r, err := base.Open(t.Context(), checkout, name, ".")
	if err != nil {
		return nil, err
	}
	t.Cleanup(r.Close)
	return r, r.Complete(t.Context(), func(path string) bool { return path != "unread.yaml" })
}

func TestTheBaseIsWhereTheBranchStarted(t *testing.T) {
	inRepository(t, "-- web.yaml --\nfirst\n", `
git checkout -q main; echo main >web.yaml; commit
git checkout -q change; echo change >web.yaml; echo new >new.yaml; commit`)
	r := fixture.Must(open(t, "main"))(t)
	if got := fixture.Text(t, r.Then("web.yaml")); got != "first\n" || r.MergeBase == "" || r.IfThere("new.yaml") != "new.yaml" {
		t.Errorf("the base %q has %q, want the merge base and none of the change's files", r.MergeBase, got)
	}
	if got := fixture.Must(r.Touched(t.Context()))(t); !slices.Equal(got, []string{"new.yaml", "web.yaml"}) {
		t.Errorf("the change touches %q", got)
	}
	if got := r.Today(r.Then("web.yaml")) + r.InTodaysNames(" in "+r.Then("web.yaml")); got != "web.yaml in web.yaml" {
		t.Errorf("a path of the copy is shown as %q", got)
	}
}

func TestAMissingBaseIsExplained(t *testing.T) {
	for script, want := range map[string]string{
		"git branch -qD main":                                   `git knows no revision "main"`,
		"git checkout -q --orphan other; touch b; commit":       "have no commit in common",
		"git branch -qD main; git rev-parse HEAD >.git/shallow": "is not in this shallow clone",
	} {
		inRepository(t, "-- a --\n", script)
		_, err := open(t, "main")
		fixture.WantError(t, err, want)
	}
}

func TestTheBaseGetsWhatGitIgnoresUnlessItAsksForAnotherVersion(t *testing.T) {
	const chart = "dependencies: [{name: lib, version: 1.0.0, repository: 'https://example.com'}]\n"
	inRepository(t, "-- .gitignore --\ncharts/\n*.yaml\n!Chart.yaml\n-- same/Chart.yaml --\n"+chart+"-- raised/Chart.yaml --\n"+chart, `
mkdir same/charts raised/charts; touch same/charts/lib-1.0.0.tgz raised/charts/lib-2.0.0.tgz local.yaml unread.yaml
echo 'dependencies: [{name: lib, version: 2.0.0}]' >raised/Chart.yaml
git init -q clone; touch clone/file`)
	r := fixture.Must(open(t, "main"))(t)
	for path, want := range map[string]bool{
		"same/charts/lib-1.0.0.tgz": true, "local.yaml": true, "clone/file": true, "raised/charts/lib-2.0.0.tgz": false, "unread.yaml": false,
	} {
		if r.Has(path) != want {
			t.Errorf("the base has %s: %t, want %t", path, !want, want)
		}
	}
	if !r.IsBorrowed("local.yaml") || !r.Ignores(t.Context(), "local.yaml") || len(r.Gaps) != 1 || r.Gaps[0].Path != "raised/Chart.yaml" {
		t.Errorf("want local.yaml as ignored and borrowed, and a gap for raised; the gaps are %+v", r.Gaps)
	}
}

func TestAFileInLFSComesFromTheClonesStoreOrIsAGap(t *testing.T) {
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte("then\n")))
	pointer := func(digest string) string {
		return "version https://git-lfs.github.com/spec/v1\noid sha256:" + digest + "\nsize 5\n"
	}
	store := ".git/lfs/objects/" + digest[:2] + "/" + digest[2:4]
	inRepository(t, "-- stored.yaml --\n"+pointer(digest)+"-- lost.yaml --\n"+pointer(strings.Repeat("0", 64)),
		"mkdir -p "+store+"; echo then >"+store+"/"+digest+"; echo now | tee stored.yaml lost.yaml")
	r := fixture.Must(open(t, "main"))(t)
	if got := fixture.Text(t, r.Then("stored.yaml")); got != "then\n" || len(r.Gaps) != 1 || r.Gaps[0].Path != "lost.yaml" {
		t.Errorf("the stored file has %q, and the gaps are %+v", got, r.Gaps)
	}
}

func TestASubmoduleIsCopiedAtTheBasesCommitOrIsAGap(t *testing.T) {
	const withSubmodule = "git init -q sub; (cd sub; echo then >file; commit); commit\n"
	inRepository(t, "-- a --\n", withSubmodule+"(cd sub; echo now >file; commit); commit")
	if got := fixture.Text(t, fixture.Must(open(t, "HEAD^"))(t).Then("sub/file")); got != "then\n" {
		t.Errorf("the submodule's file has %q", got)
	}
	inRepository(t, "-- a --\n", withSubmodule+"rm -rf sub; git init -q sub; (cd sub; echo other >file; commit); commit")
	if gaps := fixture.Must(open(t, "HEAD^"))(t).Gaps; len(gaps) != 1 || gaps[0].Path != "sub" {
		t.Errorf("the gaps are %+v, want the submodule", gaps)
	}
}
