package files_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

const repository = `
-- .git/config --
a login
-- apps/web.yaml --
inside
-- ../outside/web.yaml --
outside
-- ../outside/.git/config --
-- file-in --
-> apps/web.yaml
-- folder-in --
-> apps
-- file-out --
-> ../outside/web.yaml
-- folder-out --
-> ../outside
-- there-and-back --
-> ../checkout/apps
-- to-git --
-> .git/config
-- dangling --
-> ../outside/new.yaml
`

func checkoutAround(path string) *files.Checkout {
	checkout := files.NewCheckout()
	checkout.AddAround(path)
	checkout.AddNamed(path)
	return checkout
}

func TestOnlyTheCheckoutIsReadAndWritten(t *testing.T) {
	const outside, inGit = "leads out of the checkout; if you trust that, give --allow", "git's own folder"
	for path, refusal := range map[string]string{
		"apps/web.yaml": "", "file-in": "", "folder-in/web.yaml": "", "there-and-back/web.yaml": "",
		"../outside/web.yaml": outside, "file-out": outside, "folder-out/web.yaml": outside,
		"folder-out/../outside/web.yaml": outside,
		".git/config":                    inGit, ".GIT/config": inGit, "to-git": inGit,
	} {
		t.Run(path, func(t *testing.T) {
			fixture.InFolder(t, repository)
			checkout := checkoutAround("apps")
			_, err := checkout.ReadFile(path)
			fixture.WantError(t, err, refusal)
			fixture.WantError(t, checkout.WriteFile(path, []byte("new")), refusal)
			if checkout.IsFile(path) != (refusal == "") {
				t.Errorf("IsFile is %t", checkout.IsFile(path))
			}
			if got := fixture.Text(t, "../outside/web.yaml") + fixture.Text(t, ".git/config"); got != "outside\na login\n" {
				t.Errorf("what is no part of the checkout was written: %q", got)
			}
		})
	}
}

func TestALinkToNothingCreatesNoFileOutside(t *testing.T) {
	fixture.InFolder(t, repository)
	err := checkoutAround(".").WriteFile("dangling", []byte("new"))
	if _, statErr := os.Stat("../outside/new.yaml"); err == nil || statErr == nil {
		t.Errorf("the write went through the link, with the error %v", err)
	}
}

func TestTheCommandLineWidensTheCheckout(t *testing.T) {
	fixture.InFolder(t, repository)
	if checkoutAround("folder-out").IsFile("folder-out/web.yaml") {
		t.Error("a link is the repository's word, and naming it must not open what it leads to")
	}

	checkout := checkoutAround(".")
	checkout.AddNamed("../outside/web.yaml")
	if !checkout.IsFile("../outside/web.yaml") || checkout.IsFolder("../outside") {
		t.Error("naming a file must add that file, and not its folder")
	}
	fixture.WantError(t, checkout.WriteFile("../outside/web.yaml", []byte("new")), "")

	fixture.WantError(t, checkout.Allow("../outside"), "")
	if entries, err := checkout.ReadDir("folder-out"); err != nil || len(entries) != 2 {
		t.Errorf("after Allow, the folder has %d entries and the error %v", len(entries), err)
	}
	fixture.WantError(t, checkout.Check("../outside/.git/config"), "whatever --allow says")
	fixture.WantError(t, checkout.Allow("../missing"), "cannot open ../missing: no such file")
}

func TestWithoutGitTheCheckoutIsTheWorkingFolderOrThePathsOwn(t *testing.T) {
	fixture.InFolder(t, "-- a/x --\n-- b/x --\n-- ../other/in/x --\n-- ../other/in/y --\n-- ../other/z --\n")
	for _, c := range []struct{ named, inside, outside string }{
		{"a", "b/x", "../other/z"},
		{"../other/in", "../other/in/y", "../other/z"},
		{"../other/in/x", "../other/in/y", "a/x"},
	} {
		if checkout := checkoutAround(c.named); !checkout.IsFile(c.inside) || checkout.IsFile(c.outside) {
			t.Errorf("the checkout around %s must have %s, and not %s", c.named, c.inside, c.outside)
		}
	}
}

func TestRepositoryIsRelativeIfThePathIs(t *testing.T) {
	fixture.InFolder(t, repository)
	t.Chdir("apps")
	checkout := files.NewCheckout()
	if got := checkout.Repository("web.yaml"); got != ".." {
		t.Errorf("got %q, want ..", got)
	}
	if got := checkout.Repository(files.RealPath("web.yaml")); got != filepath.Dir(files.RealPath(".")) {
		t.Errorf("got %q, want the absolute path of the folder above", got)
	}
}

func TestReadFileRefusesWhatCouldNeverEnd(t *testing.T) {
	fixture.InFolder(t, "-- folder/x --\n-- large --\n")
	fixture.Must(0, os.Truncate("large", files.MaxFileSize+1))(t)
	for name, want := range map[string]string{"folder": "not a regular file", "large": "the limit of 100 MiB"} {
		_, err := checkoutAround(".").ReadFile(name)
		fixture.WantError(t, err, want)
	}
}
