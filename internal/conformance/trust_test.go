package conformance

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/topospread/topospread/internal/conformance/program"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/manual"
)

// A route is a way in which a checkout could make topospread read something. Its archive in testdata/routes names
// a folder as $DIR, or as $UP from the top of the checkout. A file whose text starts with "-> " is a link.
//
// Each route is tried three times: with that folder outside the checkout, with the same folder inside, and with the
// one outside and --allow. The folder has the files of target.txtar, which all lead to a workload named "marker".
// The comment of an archive may have these lines:
//
//	refusal: TEXT    is what the error says, if that is not "give --allow"
//	never            says that it is refused inside the checkout too; a file named "twin/NAME" then replaces NAME there
type route struct {
	*txtar.Archive
	refusal string
	isNever bool
}

func readRoute(t *testing.T, path string) route {
	r := route{Archive: fixture.Must(txtar.ParseFile(path))(t), refusal: "give --allow"}
	for line := range strings.Lines(string(r.Comment)) {
		if text, isRefusal := strings.CutPrefix(line, "refusal: "); isRefusal {
			r.refusal = strings.TrimSpace(text)
		}
		r.isNever = r.isNever || line == "never\n"
	}
	return r
}

func unpack(t *testing.T, files []txtar.File, dir string, expand *strings.Replacer) {
	for _, f := range files {
		name, text := filepath.Join(dir, f.Name), expand.Replace(string(f.Data))
		fixture.Must(0, os.MkdirAll(filepath.Dir(name), 0o700))(t)
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			fixture.Must(0, os.Symlink(strings.TrimSpace(target), name))(t)
		} else {
			fixture.Must(0, os.WriteFile(name, []byte(text), 0o700))(t)
		}
	}
}

// lay returns a checkout whose route leads to a folder, which is "inside" or "../outside".
func (r route) lay(t *testing.T, folder, server string) (checkout string) {
	checkout = filepath.Join(t.TempDir(), "checkout")
	expand := strings.NewReplacer("$DIR", filepath.Join(checkout, folder), "$UP", folder, "$SERVER", server)
	read := func(name string) []txtar.File { return fixture.Must(txtar.ParseFile("testdata/" + name))(t).Files }
	unpack(t, read("target.txtar"), filepath.Join(checkout, folder), expand)
	unpack(t, read("checkout.txtar"), checkout, expand)
	for _, f := range r.Files {
		name, isTwin := strings.CutPrefix(f.Name, "twin/")
		if !isTwin || folder == "inside" {
			_ = os.Remove(filepath.Join(checkout, name)) // it replaces the one before it, if there is any
			unpack(t, []txtar.File{{Name: name, Data: f.Data}}, checkout, expand)
		}
	}
	return checkout
}

// tryCommand returns all that topospread prints.
func tryCommand(t *testing.T, dir string, environment []string, args ...string) string {
	cmd := exec.CommandContext(t.Context(), "topospread", args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), environment...)
	out, _ := cmd.CombinedOutput() // the callers go by what it prints
	return string(out)
}

func TestNoRouteLeadsOutOfTheCheckout(t *testing.T) {
	manual.BuildCommand(t, root)
	program.Require(t, "helm", "helm-v3", "kustomize")
	helm3 := t.TempDir()
	fixture.Must(0, os.Symlink(fixture.Must(exec.LookPath("helm-v3"))(t), filepath.Join(helm3, "helm")))(t)
	withHelm3 := "PATH=" + helm3 + string(os.PathListSeparator) + os.Getenv("PATH")
	setups := map[string][]string{
		"helm 4": nil, "helm 4 without Landlock": {"TOPOSPREAD_LANDLOCK=off"},
		"helm 3": {withHelm3}, "helm 3 without Landlock": {withHelm3, "TOPOSPREAD_LANDLOCK=off"},
	}
	for _, path := range fixture.Must(filepath.Glob("testdata/routes/*.txtar"))(t) {
		for name, environment := range setups {
			t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar")+"/"+name, func(t *testing.T) {
				t.Parallel()
				tryRoute(t, readRoute(t, path), append([]string{"MARKER=marker", "XDG_CACHE_HOME=" + t.TempDir()}, environment...))
			})
		}
	}
}

func tryRoute(t *testing.T, r route, environment []string) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	verify := func(checkout string, flags ...string) string {
		return tryCommand(t, checkout, environment, append([]string{"verify", "--build", "-v", "--exclude=/inside", "."}, flags...)...)
	}
	const marker = "Deployment/marker"
	outward := r.lay(t, "../outside", server.URL)
	out := verify(outward)
	if strings.Contains(out, marker) || !strings.Contains(out, r.refusal) {
		t.Errorf("the route is not refused with %q:\n%s", r.refusal, out)
	}
	if !strings.Contains(out, "Deployment/bystander: ") && !strings.Contains(out, ".topospread.yaml") {
		t.Errorf("the refusal costs more than its own build:\n%s", out)
	}
	if _, err := os.Stat(filepath.Join(outward, "../outside/ran")); err == nil || requests.Load() > 0 {
		t.Errorf("a program has run, or a renderer has made %d requests:\n%s", requests.Load(), out)
	}
	if out := verify(outward, "--allow=../outside"); strings.Contains(out, marker) == r.isNever {
		t.Errorf("with --allow, the route should be open unless it is never so:\n%s", out)
	}
	if out := verify(r.lay(t, "inside", server.URL)); !strings.Contains(out, marker) {
		t.Errorf("the harmless twin does not work:\n%s", out)
	}
}
