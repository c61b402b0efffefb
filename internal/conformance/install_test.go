package conformance

import (
	"bytes"
	"debug/buildinfo"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/mod/module"
	modzip "golang.org/x/mod/zip"

	"github.com/topospread/topospread/internal/conformance/program"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

const (
	modulePath = "github.com/topospread/topospread"
	release    = "v0.9.9"
)

// isolate gives the go command an empty module cache, so that the made-up release stays out of the real one.
// The dependencies come from the real one's downloads, and proxies are tried before those.
func isolate(t *testing.T, proxies ...string) {
	scratch := t.TempDir() // the download adds to go.sum
	for _, name := range []string{"go.mod", "go.sum"} {
		program.WriteFile(t, scratch, name, fixture.Must(os.ReadFile(filepath.Join(root, name)))(t))
	}
	program.Run(t, scratch, "go", "mod", "download", "all")
	downloads := filepath.Join(strings.TrimSpace(string(program.Run(t, "", "go", "env", "GOMODCACHE"))), "cache", "download")
	t.Setenv("GOPROXY", strings.Join(append(proxies, "file://"+downloads), ","))
	t.Setenv("GOMODCACHE", t.TempDir())
	t.Setenv("GOSUMDB", "off")
	t.Setenv("GOFLAGS", "-modcacherw -trimpath") // with -trimpath, the build cache serves every such folder
	t.Setenv("GOBIN", t.TempDir())
}

// fragile is a workload that one node can take down, since its pods must share it.
const fragile = `apiVersion: apps/v1
kind: Deployment
metadata: {name: fragile}
spec:
  replicas: 2
  selector: {matchLabels: {app: fragile}}
  template:
    metadata: {labels: {app: fragile}}
    spec:
      containers: [{name: main, image: example.invalid/app}]
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: fragile}}}
`

// runsTheMainJob runs a binary outside the checkout.
func runsTheMainJob(t *testing.T, binary, version string) {
	t.Helper()
	dir := t.TempDir()
	program.WriteFile(t, dir, "params.yaml", fixture.Must(twoConstraints().Parameter())(t))
	got := program.Run(t, dir, binary, "render", "-o", "json", "params.yaml")
	if diff := cmp.Diff(fixture.Canonical(t, fixture.Must(twoConstraints().Patch())(t)), fixture.Canonical(t, got)); diff != "" {
		t.Error(diff)
	}
	program.WriteFile(t, dir, "web.yaml", []byte(fragile))
	if got, err := program.Try(t, dir, binary, "verify", "web.yaml"); err == nil || !bytes.Contains(got, []byte("FAILS")) {
		t.Errorf("verify gives %v:\n%s", err, got)
	}
	flux := t.TempDir()
	fixture.Must(0, os.CopyFS(flux, os.DirFS(root+"/examples/flux")))(t)
	if got, _ := program.Try(t, flux, binary, "verify", "--build", "."); !bytes.Contains(got, []byte("a budget blocks drains")) {
		t.Errorf("the Flux example gives:\n%s", got)
	}
	if got := string(program.Run(t, dir, binary, "--version")); !strings.HasPrefix(got, "topospread version "+version) {
		t.Errorf("--version says %q", got)
	}
}

func install(t *testing.T) {
	program.Run(t, t.TempDir(), "go", "install", modulePath+"/cmd/topospread@"+release)
	runsTheMainJob(t, filepath.Join(os.Getenv("GOBIN"), "topospread"), release)
}

func TestInstallFromAModuleProxy(t *testing.T) {
	proxy := t.TempDir()
	versions := filepath.Join(proxy, modulePath, "@v")
	program.WriteFile(t, versions, "list", []byte(release+"\n"))
	program.WriteFile(t, versions, release+".info", fmt.Appendf(nil, `{"Version":%q}`, release))
	program.WriteFile(t, versions, release+".mod", fixture.Must(os.ReadFile(filepath.Join(root, "go.mod")))(t))
	archive := fixture.Must(os.Create(filepath.Join(versions, release+".zip")))(t)
	fixture.Must(0, modzip.CreateFromDir(archive, module.Version{Path: modulePath, Version: release}, root))(t)
	fixture.Must(0, archive.Close())(t)
	isolate(t, "file://"+proxy)
	install(t)

	t.Run("another module imports it", func(t *testing.T) {
		dir := t.TempDir()
		program.WriteFile(t, dir, "go.mod", fmt.Appendf(nil, "module example.com/user\n\ngo 1.25.0\n\nrequire %s %s\n", modulePath, release))
		program.WriteFile(t, dir, "main.go", fmt.Appendf(nil, `package main

import (
	"fmt"

	"%s/cue"
	"%[1]s/spread"
)

func main() {
	parameter, _ := spread.New(spread.Across(spread.Zone)).WithMatchLabels(map[string]string{"app": "web"}).Parameter()
	patches, _, err := cue.Render("params.json", parameter)
	fmt.Println(len(patches), err)
}
`, modulePath))
		if got := string(program.Run(t, dir, "go", "run", "-mod=mod", ".")); got != "1 <nil>\n" {
			t.Errorf("got %q", got)
		}
	})
}

// releaseInGit commits the checkout to a new repository, tags it, and returns the repository's path.
func releaseInGit(t *testing.T) string {
	repository := t.TempDir()
	git := func(args ...string) {
		flags := []string{"--git-dir", repository, "-c", "user.name=test", "-c", "user.email=test@example.invalid"}
		program.Run(t, root, "git", append(flags, args...)...)
	}
	git("init", "--bare")
	git("--work-tree=.", "add", ".")
	git("--work-tree=.", "commit", "--no-gpg-sign", "-m", "Release")
	git("tag", release)
	return repository
}

func TestInstallFromGit(t *testing.T) {
	repository := releaseInGit(t)
	isolate(t)
	t.Setenv("GONOPROXY", modulePath)
	t.Setenv("GIT_ALLOW_PROTOCOL", "file")
	config := fmt.Appendf(nil, "[url \"file://%s\"]\n\tinsteadOf = https://%s\n", repository, modulePath)
	t.Setenv("GIT_CONFIG_GLOBAL", program.WriteFile(t, t.TempDir(), "gitconfig", config))
	install(t)
}

func TestStaticBinaries(t *testing.T) {
	t.Setenv("CGO_ENABLED", "0")
	for _, target := range [][2]string{{"linux", "amd64"}, {"darwin", "arm64"}, {"windows", "amd64"}} {
		t.Setenv("GOOS", target[0])
		t.Setenv("GOARCH", target[1])
		binary := filepath.Join(t.TempDir(), "topospread")
		program.Run(t, root, "go", "build", "-trimpath", "-o", binary, "./cmd/topospread")
		info := fixture.Must(buildinfo.ReadFile(binary))(t).String()
		if !strings.Contains(info, "GOOS="+target[0]) || !strings.Contains(info, "CGO_ENABLED=0") {
			t.Errorf("built as:\n%s", info)
		}
		if target[0] == "linux" {
			file := fixture.Must(elf.Open(binary))(t)
			if file.Section(".interp") != nil || file.Close() != nil {
				t.Error("the binary needs a dynamic linker")
			}
		}
		if target == [2]string{runtime.GOOS, runtime.GOARCH} {
			runsTheMainJob(t, binary, "")
		}
	}
}

func TestItWorksAsAKubectlPlugin(t *testing.T) {
	bin, dir := t.TempDir(), t.TempDir()
	program.Run(t, root, "go", "build", "-o", filepath.Join(bin, "kubectl-topospread"), "./cmd/topospread")
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	program.WriteFile(t, dir, "web.yaml", []byte(fragile))
	for call, want := range map[string]string{
		"topospread verify --help":                             "kubectl topospread verify PATH",
		"topospread verify --verbose --fail-on never web.yaml": "kubectl topospread simulate web.yaml",
	} {
		if got := program.Run(t, dir, "kubectl", strings.Fields(call)...); !bytes.Contains(got, []byte(want)) {
			t.Errorf("kubectl %s gives:\n%s", call, got)
		}
	}
}
