package kustomize

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/sandbox"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/standin"
)

// layers ends inside the overlay's kustomization, so that a test can add to that.
const layers = `
-- base/kustomization.yaml --
resources: [web.yaml]
-- base/web.yaml --
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 1
  template: {spec: {hostname: a}}
-- ../outside/kustomization.yaml --
-- ../outside/file.yaml --
-- prod/charts/app/Chart.yaml --
-- prod/charts/app/values.yaml --
name: chart
-- prod/charts/app/templates/a.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Values.name }}}}
-- prod/file.yaml --
name: file
-- prod/more.yaml --
name: more
-- prod/kustomization.yaml --
`

func build(t *testing.T, s *render.Session, o *Overlay) *render.Build {
	b := &render.Build{Renderer: o}
	b.Output, b.Err = o.Render(t.Context(), s)
	return b
}

func namesIn(b *render.Build) string {
	var names []string
	for _, o := range b.Objects() {
		names = append(names, o.Name())
	}
	return strings.Join(names, " ")
}

func TestWhatAKustomizationMayName(t *testing.T) {
	const outside = "leads out of the checkout"
	for kustomization, refusal := range map[string]string{
		"resources: [../base]":                                               "",
		"resources: [../../outside]":                                         outside,
		"RESOURCES: [../../outside]":                                         outside,
		"patches: [{path: ../../outside/file.yaml}]":                         outside,
		"configMapGenerator: [{files: [a=../../outside/file.yaml]}]":         outside,
		"helmGlobals: {chartHome: ../../outside}\nhelmCharts: [{name: app}]": outside,
		"transformers: ['{apiVersion: builtin, kind: PatchTransformer, path: ../../outside/file.yaml}']": outside,
		"generators: ['{apiVersion: example.com/v1, kind: Script}']":                                     "the plugin Script is a program, and is not run",
		"resources: [../base/web.yaml]":                                                                  "outside its folder, which kustomize refuses by default",
		`resources: ["{}"]`:                                                                              "no such file",
		"patchesStrategicMerge: ['{kind: Deployment}']":                                                  "",
		"resources: [charts]":                                                                            "that folder has no kustomization.yaml",
		"resources: [missing.yaml]":                                                                      `prod/kustomization.yaml names "missing.yaml"`,
		"patches: [{path: ../base}]":                                                                     "that is a folder, and not a file",
		"resources: [file:///home/repository]":                                                           "that repository is on this machine",
		"helmCharts: [{name: other}]":                                                                    "it has no repo",
		"resources: [":                                                                                   "prod/kustomization.yaml:",
	} {
		t.Run(kustomization, func(t *testing.T) {
			fixture.InFolder(t, layers+kustomization)
			fixture.WantError(t, build(t, standin.Session(t), &Overlay{Folder: "prod"}).Err, refusal)
		})
	}
}

func TestTheValuesOfAChartMergeAsInKustomize(t *testing.T) {
	for fields, want := range map[string]string{
		"":                      "chart",
		"valuesFile: file.yaml": "file",
		"valuesInline: {name: inline}, valuesFile: file.yaml":                         "inline",
		"valuesInline: {name: inline}, valuesFile: file.yaml, valuesMerge: merge":     "file",
		"valuesInline: {name: inline}, valuesMerge: merge":                            "chart",
		"valuesInline: {other: 1}, valuesFile: file.yaml, valuesMerge: replace":       "chart",
		"valuesInline: {name: inline}, additionalValuesFiles: [file.yaml, more.yaml]": "more",
	} {
		for _, form := range []string{"helmCharts: [{name: app, %s}]", "generators: ['{apiVersion: builtin, kind: HelmChartInflationGenerator, name: app, %s}']"} {
			fixture.InFolder(t, layers+fmt.Sprintf(form, fields))
			if b := build(t, standin.Session(t), &Overlay{Folder: "prod"}); b.Err != nil || namesIn(b) != want {
				t.Errorf("%s: got %q and the error %v, want %q", fmt.Sprintf(form, fields), namesIn(b), b.Err, want)
			}
		}
	}
}

func TestParseRemote(t *testing.T) {
	for written, want := range map[string]string{
		"https://example.com/org/repo//deploy/prod?ref=v1": "https://example.com/org/repo deploy/prod v1",
		"https://example.com/a/b/repo.git/deploy":          "https://example.com/a/b/repo.git deploy ",
		"github.com/org/repo/deploy?version=v2":            "https://github.com/org/repo deploy v2",
		"git@example.com:org/repo/deploy":                  "git@example.com:org/repo deploy ",
		"git::https://example.com/org/p/_git/repo/deploy":  "https://example.com/org/p/_git/repo deploy ",
	} {
		base := parseRemote(written)
		if got := base.repository + " " + base.path + " " + base.ref; got != want {
			t.Errorf("%s: got %q, want %q", written, got, want)
		}
	}
}

func TestARemoteBaseIsDownloadedApartFromRendering(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: served}}"))
	}))
	defer server.Close()
	fixture.InFolder(t, layers+"resources:\n- "+server.URL+"/a.yaml\n- https://example.com/org/repo//base?ref=--upload-pack=x\n- https://example.com/org/mapped//base")
	s := standin.Session(t)
	s.Sources.Mapped = map[string]string{"https://example.com/org/mapped": "."}
	var gitCalls []string
	s.Substitute = func(c sandbox.Command) ([]byte, error) {
		if c.Program != "git" {
			return standin.Run(c)
		}
		gitCalls = append(gitCalls, strings.Join(c.Args, " "))
		if c.Args[0] == "checkout" {
			return nil, os.CopyFS(c.Folder, os.DirFS("."))
		}
		return nil, nil
	}
	if b := build(t, s, &Overlay{Folder: "prod"}); b.Err != nil || namesIn(b) != "served web web" {
		t.Errorf("got %q and the error %v", namesIn(b), b.Err)
	}
	all := strings.Join(gitCalls, "\n")
	if !strings.Contains(all, "-- origin --upload-pack=x") || strings.Contains(all, "mapped") {
		t.Errorf("git must get the revision after --, and nothing that is mapped:\n%s", all)
	}
}

const patches = `resources: [../base]
namePrefix: prod-
patches:
- path: replicas.yaml
- target: {kind: Deployment, name: other}
  patch: '[{op: add, path: /spec/replicas, value: 9}]'
- target: {kind: Deployment}
  patch: |
    - op: add
      path: /spec/template/spec/topologySpreadConstraints
      value:
      - {topologyKey: zone, maxSkew: 1}
-- prod/replicas.yaml --
kind: Deployment
metadata: {name: web}
spec: {replicas: 3}
`

func TestReplicasAreFoundInTheCountThatWinsOverThePatches(t *testing.T) {
	const counts = "replicas:\n- {name: web, count: 3}\n- {name: other, count: 9}\n"
	fixture.InFolder(t, layers+counts+patches)
	web := build(t, standin.Session(t), &Overlay{Folder: "prod"}).Objects()[0]
	for path, want := range map[fieldpath.Path]string{
		"spec.replicas": "prod/kustomization.yaml:2", "spec.template.spec.hostname": "base/web.yaml:6",
	} {
		if file, at := web.Place(path, false); fmt.Sprint(file, ":", at.Line) != want {
			t.Errorf("%s is placed at %s:%d, want %s", path, file, at.Line, want)
		}
	}
}

func TestAValueIsFoundInThePatchThatSetsIt(t *testing.T) {
	fixture.InFolder(t, layers+patches)
	web := build(t, standin.Session(t), &Overlay{Folder: "prod"}).Objects()[0]
	for path, want := range map[fieldpath.Path]string{
		"spec.replicas":                                   "prod/replicas.yaml:3",
		"spec.template.spec.hostname":                     "base/web.yaml:6",
		workload.Deployment.Constraints() + "[0].maxSkew": "prod/kustomization.yaml:12",
	} {
		if file, at := web.Place(path, false); fmt.Sprint(file, ":", at.Line) != want {
			t.Errorf("%s is placed at %s:%d, want %s", path, file, at.Line, want)
		}
	}
}

func TestReplicasAreFoundInTheKustomizationThatCountsThem(t *testing.T) {
	for entry, want := range map[string]string{
		"{name: web, count: 1}":   "prod/kustomization.yaml:3",
		"{name: other, count: 1}": "base/web.yaml:5",
	} {
		fixture.InFolder(t, layers+"resources: [../base]\nreplicas:\n- "+entry+"\n")
		web := build(t, standin.Session(t), &Overlay{Folder: "prod"}).Objects()[0]
		if file, at := web.Place("spec.replicas", true); fmt.Sprint(file, ":", at.Line) != want {
			t.Errorf("with the entry %s, the replicas are placed at %s:%d, want %s", entry, file, at.Line, want)
		}
	}
}

func TestSlotsOutsideTheOverlaysOwnFolderAreMarked(t *testing.T) {
	fixture.InFolder(t, layers+patches)
	web := build(t, standin.Session(t), &Overlay{Folder: "prod"}).Objects()[0]
	slots := web.Slots("spec.replicas")
	if slots[0].File != "prod/replicas.yaml" || slices.ContainsFunc(slots, func(s render.Slot) bool { return s.IsInBase != (s.File == "base/web.yaml") }) {
		t.Errorf("the patch that sets the value must come first, and only the base be marked: %v", slots)
	}
	last := slots[len(slots)-1]
	text := fixture.Must(last.Write([]byte(fixture.Text(t, last.File)), func(*manifest.Node) *manifest.Node { return manifest.NewInt(5) }))(t)
	if !fixture.OnlyAdds(fixture.Text(t, last.File), string(text), true) || !strings.Contains(string(text), "replicas: 5") {
		t.Errorf("the last slot must add a patch:\n%s", text)
	}
}

func TestANewPatchReplacesAWholeList(t *testing.T) {
	web := render.Document("", []byte("{apiVersion: apps/v1, kind: Deployment}"))
	for value, want := range map[*manifest.Node]string{manifest.NewList(): "op: add", nil: "op: remove"} {
		patch := NewPatch(web.Object, "web.v2", workload.Deployment.Constraints(), value)
		if !strings.Contains(patch.Get("patch").Scalar(), want) || patch.Get("target", "name").Scalar() != `web\.v2` {
			t.Errorf("want %q and a name that is no pattern, got:\n%s", want, patch.YAML())
		}
	}
}

func TestAFolderWithoutAKustomizationGetsOneWithTheEdits(t *testing.T) {
	fixture.InFolder(t, layers+"-- plain/a.yaml --\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")
	s := standin.Session(t)
	overlay := &Overlay{Folder: "plain", Edits: manifest.NewMap("namePrefix", manifest.NewString("eu-"))}
	fixture.WantError(t, build(t, s, overlay).Err, "it has no kustomization.yaml")
	overlay.Resources = func() ([]string, error) { return []string{"plain/a.yaml"}, nil }
	if b := build(t, s, overlay); namesIn(b) != "eu-a" {
		t.Errorf("got %q and the error %v", namesIn(b), b.Err)
	}
	edits := render.Document("", []byte("components: [../base, ../gone]")).Node
	if left := WithoutMissingComponents(s.Files, edits, "plain").Get("components"); len(left.Items) != 1 {
		t.Errorf("the components that are there: %s", left.YAML())
	}
}

func TestAFailedBuildKnowsItsSecrets(t *testing.T) {
	fixture.InFolder(t, layers+"resources: [secret.yaml, missing]\nsecretGenerator: [{literals: [a=Zebra], envs: [env]}]\n"+
		"-- prod/secret.yaml --\n{apiVersion: v1, kind: Secret, stringData: {b: Okapi}}\n-- prod/env --\nc=Tapir")
	b := build(t, standin.Session(t), &Overlay{Folder: "prod"})
	fixture.WantError(t, b.WithoutSecrets(fmt.Errorf("Zebra, OKAPI and Tapir in %s", b)), "..., ... and ... in the kustomization prod")
}

func TestAPostRenderersPatchesCanNameNoFile(t *testing.T) {
	fixture.InFolder(t, layers)
	s := standin.Session(t)
	s.Substitute = func(c sandbox.Command) ([]byte, error) { return os.ReadFile(c.Folder + "/kustomization.yaml") }
	fields := render.Document("", []byte("{patches: [{path: /etc/a, patch: kept}], resources: [/etc/b], patchesStrategicMerge: [{kind: Pod}]}")).Node
	given := string(fixture.Must(Transform(t.Context(), s, nil, fields))(t))
	if strings.Contains(given, "/etc") || !strings.Contains(given, "kept") || !strings.Contains(given, "kind: Pod") {
		t.Errorf("kustomize is given:\n%s", given)
	}
}

func TestAnOverlayBesideIsDeployedTooButABaseIsNot(t *testing.T) {
	fixture.InFolder(t, layers+patches+"-- prod-dr/kustomization.yaml --\nresources: [../prod]")
	files := standin.Session(t).Files
	root, _ := RootAt(files, "prod-dr/kustomization.yaml")
	if !slices.Equal(root.AlsoDeployed, []string{"prod/kustomization.yaml"}) || !slices.Contains(root.Pieces, "base/web.yaml") {
		t.Errorf("got %+v", root)
	}
	if got := In(files, "prod").PatchFiles(); !slices.Equal(got, []string{"prod/replicas.yaml"}) {
		t.Errorf("the patches are %q", got)
	}
}
