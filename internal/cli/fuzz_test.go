package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/topospread/topospread/internal/testkit/fixture"
)

// addScriptFiles seeds a fuzz test with the files of some scripts whose names match a pattern.
func addScriptFiles(f *testing.F, pattern string, scripts ...string) {
	for _, script := range scripts {
		for _, file := range fixture.Must(txtar.ParseFile(script))(f).Files {
			if regexp.MustCompile(pattern).MatchString(file.Name) {
				f.Add(file.Data)
			}
		}
	}
}

// fuzzFile writes any input to a file in a folder of its own, and runs commands there. None may crash.
// Only with mayRefuseCall may one exit with 2, as for a file that the input names and that is missing.
func fuzzFile(f *testing.F, name string, mayRefuseCall bool, commands ...string) {
	f.Fuzz(func(t *testing.T, content []byte) {
		t.Chdir(filepath.Dir(tempFile(t, name, content)))
		t.Setenv("PATH", "") // so that no build is run
		fixture.Must(0, os.WriteFile("web.yaml", fixture.Manifest(0), 0o600))(t)
		for _, command := range commands {
			r := run("", strings.Fields(command)...)
			if r.code > 1 && !mayRefuseCall || r.code > 0 && r.stdout+r.stderr == "" {
				t.Errorf("%s: exit code %d: %s", command, r.code, r.stderr)
			}
		}
	})
}

func FuzzProjectFile(f *testing.F) {
	addScriptFiles(f, `topospread\.yaml$`, "testdata/project.txtar", "../testkit/compatibility/testdata/project_v1.txtar")
	const given = `apiVersions: [keda.sh/v1alpha1], variables: {REPLICAS: 3}, nodeLabels: {pool: "{zone}"},
  disregardPolicies: [add-zone], objects: [{kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce]}}]`
	f.Add([]byte("{version: 1, " + given + "}"))
	f.Add([]byte("{version: 1, clusters: [{name: prod, paths: [web.yaml], " + given + "}]}"))
	f.Add([]byte("{version: 1, sources: {'oci://example.test/a': .}, workloads: [{selector: a=b, minAvailable: majority}]}"))
	fuzzFile(f, ".topospread.yaml", true, "lint --build web.yaml", "verify"+fewChecks+"web.yaml")
}

func FuzzBaseline(f *testing.F) {
	addScriptFiles(f, `^baseline`, "../testkit/compatibility/testdata/project_v1.txtar")
	fuzzFile(f, "baseline.yaml", false, "lint --baseline baseline.yaml web.yaml")
}

func FuzzKustomization(f *testing.F) {
	addScriptFiles(f, `kustomization\.yaml$`, "testdata/account.txtar", "../conformance/testdata/build/kustomize.txtar")
	fuzzFile(f, "kustomization.yaml", true, "lint .", "lint --build .")
}

func FuzzApplication(f *testing.F) {
	addScriptFiles(f, `^(app|shared).*yaml$`, "testdata/application.txtar", "testdata/suggest.txtar")
	fuzzFile(f, "app.yaml", false, "vet app.yaml", "lint app.yaml", "suggest --diff --depth 0 --disable rolls-out app.yaml")
}

func FuzzTerraformJSON(f *testing.F) {
	addScriptFiles(f, `\.tf\.json$`, "testdata/account.txtar", "testdata/import.txtar")
	f.Add([]byte(`{"resource": {"kubernetes_pod_v1": {"a": {"spec": [{"topology_spread_constraint": [{"max_skew": 1}]}]}}}}`))
	fuzzFile(f, "main.tf.json", false, "lint main.tf.json", "import main.tf.json")
}

// FuzzModelInput covers the readers of volumes, budgets, autoscalers and running pods.
func FuzzModelInput(f *testing.F) {
	addScriptFiles(f, `\.yaml$`, "testdata/model.txtar", "testdata/lint_harm.txtar")
	for seed := range 10 {
		f.Add(fixture.Manifest(seed))
	}
	fuzzFile(f, "all.yaml", false, "lint --diff all.yaml", "suggest --diff --depth 0 --disable rolls-out,survives-zone all.yaml")
}

func FuzzReleases(f *testing.F) {
	const scripts = "../conformance/testdata/build/"
	addScriptFiles(f, `(apps|root|argo|cart|vault|valued)\.yaml$`, scripts+"flux.txtar", scripts+"argocd.txtar", scripts+"origins.txtar")
	f.Add([]byte("releases:\n  - name: web\n    chart: ./charts/{{ .Values.name }}\n")) // a helmfile
	fuzzFile(f, "release.yaml", true, "lint --build --source https://git.example.com/ops.git=. .")
}

func FuzzPlaceholders(f *testing.F) {
	addScriptFiles(f, `^(harmless|bearing)`, "testdata/placeholders.txtar")
	fuzzFile(f, "app.yaml", true, "verify --depth 0 -o markdown app.yaml")
}
