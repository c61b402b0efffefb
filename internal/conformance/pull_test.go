package conformance

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/topospread/topospread/internal/conformance/program"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/manual"
)

const releaseOfChart = `---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: %s}, spec: {%s}}
`

func TestChartsArePulledOnceForEachVersion(t *testing.T) {
	manual.BuildCommand(t, root)
	dir := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	var downloads, requests atomic.Int32
	serve := func(handler http.Handler, download string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			if r.Method == http.MethodGet && strings.Contains(r.URL.Path, download) {
				downloads.Add(1)
			}
			handler.ServeHTTP(w, r)
		}))
		t.Cleanup(server.Close)
		return server.Listener.Addr().String()
	}
	repository := serve(http.FileServer(http.Dir(dir)), ".tgz")
	oci := serve(registry.New(registry.Logger(log.New(io.Discard, "", 0))), "/manifests/")
	chart := fixture.Must(filepath.Abs(filepath.Join(root, "examples/flux/charts/app")))(t)
	program.Run(t, dir, "helm", "package", chart)
	program.Run(t, dir, "helm", "repo", "index", ".")
	program.Run(t, dir, "helm", "push", "--plain-http", "app-1.0.0.tgz", "oci://"+oci+"/charts")

	text := fmt.Appendf(nil, `{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: own}, spec: {url: "http://%s"}}
---
{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: own},
 spec: {url: "oci://%s/charts/app", insecure: true, ref: {tag: 1.0.0}}}
`, repository, oci)
	for _, name := range []string{"a", "b"} {
		text = fmt.Appendf(text, releaseOfChart, name, "chartRef: {kind: OCIRepository, name: own}")
		text = fmt.Appendf(text, releaseOfChart, name+name, "chart: {spec: {chart: app, version: 1.0.0, sourceRef: {kind: HelmRepository, name: own}}}")
	}
	program.WriteFile(t, dir, "releases.yaml", text)

	requests.Store(0)
	downloads.Store(0)
	if _, err := program.Try(t, dir, "topospread", "verify", "releases.yaml"); err == nil || requests.Load() > 0 {
		t.Errorf("without --build: %d requests, and the error %v", requests.Load(), err)
	}
	for range 2 {
		out := program.Run(t, dir, "topospread", "verify", "--build", "--verbose", "releases.yaml")
		if strings.Count(string(out), ": 1 pod must stay ready") != 4 || downloads.Load() != 2 {
			t.Errorf("%d downloads gave:\n%s", downloads.Load(), out)
		}
	}

	cached := fixture.Must(filepath.Glob(filepath.Join(os.Getenv("XDG_CACHE_HOME"), "topospread/charts/*/unpacked")))(t)
	fixture.Must(0, os.Remove(filepath.Join(cached[0], "Chart.yaml")))(t)
	fixture.Must(0, os.Remove(filepath.Join(cached[1], "templates/deployment.yaml")))(t)
	out := program.Run(t, dir, "topospread", "verify", "--build", "--verbose", "releases.yaml")
	if strings.Count(string(out), ": 1 pod must stay ready") != 4 || downloads.Load() != 4 {
		t.Errorf("two damaged charts should be downloaded again, but %d downloads in all gave:\n%s", downloads.Load(), out)
	}
}

func TestChartsArePulledWithHelmsLoginAndByFluxsReferences(t *testing.T) {
	manual.BuildCommand(t, root)
	dir := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	serve := func(handler http.Handler) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if user, password, _ := r.BasicAuth(); user != "reader" || password != "made-up" {
				w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			handler.ServeHTTP(w, r)
		}))
		t.Cleanup(server.Close)
		return server.Listener.Addr().String()
	}
	repository, oci := serve(http.FileServer(http.Dir(dir))), serve(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	login := []string{"--username=reader", "--password=made-up"}
	program.Run(t, dir, "helm", "package", "--version=v1.2.0", fixture.Must(filepath.Abs(filepath.Join(root, "examples/flux/charts/app")))(t))
	program.Run(t, dir, "helm", "repo", "index", ".")
	program.Run(t, dir, "helm", append([]string{"repo", "add", "private", "http://" + repository}, login...)...)
	program.Run(t, dir, "helm", append([]string{"registry", "login", "--plain-http", oci}, login...)...)
	program.Run(t, dir, "helm", "push", "--plain-http", "app-v1.2.0.tgz", "oci://"+oci+"/charts")

	text := fmt.Appendf(nil, `{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: own}, spec: {url: "http://%s"}}
---
{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: own},
 spec: {url: "oci://%s/charts/app", insecure: true, ref: {semver: 1.x}}}
`, repository, oci)
	text = fmt.Appendf(text, releaseOfChart, "a", "chartRef: {kind: OCIRepository, name: own}")
	text = fmt.Appendf(text, releaseOfChart, "b", "chart: {spec: {chart: app, sourceRef: {kind: HelmRepository, name: own}}}")
	program.WriteFile(t, dir, "releases.yaml", text)
	if out := program.Run(t, dir, "topospread", "verify", "--build", "-o", "json", "releases.yaml"); !strings.Contains(string(out), `"workloads": 2`) {
		t.Errorf("both releases should be judged:\n%s", out)
	}
}

func TestBuildsEndWithTheCommand(t *testing.T) {
	manual.BuildCommand(t, root)
	program.Require(t, "kustomize")
	asked, hungUp := make(chan bool, 10), make(chan bool, 10)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		asked <- true
		<-r.Context().Done()
		hungUp <- true
	}))
	defer server.Close()
	dir, temporary := t.TempDir(), t.TempDir()
	program.WriteFile(t, dir, "kustomization.yaml", []byte("resources: ["+server.URL+"/base.yaml]"))
	cmd := exec.CommandContext(t.Context(), "topospread", "verify", "--build", dir)
	cmd.Env = append(os.Environ(), "TMPDIR="+temporary)
	fixture.Must(0, cmd.Start())(t)
	<-asked
	fixture.Must(0, cmd.Process.Signal(syscall.SIGTERM))(t)
	err := cmd.Wait()
	<-hungUp
	if left := fixture.Must(os.ReadDir(temporary))(t); err == nil || len(left) > 0 {
		t.Errorf("it ended with %v, and left %v", err, left)
	}
}
