package run_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/run"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/sim"
)

// files maps names to contents.
type files map[string]string

// inFolder makes a new folder with the files the working folder.
func inFolder(t *testing.T, all files) {
	t.Helper()
	t.Chdir(t.TempDir())
	write(t, all)
}

func write(t *testing.T, all files) {
	t.Helper()
	for name, text := range all {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
}

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// deployment returns the manifest of a Deployment without constraints. A line that is appended goes into its pod spec.
func deployment(name string, replicas int) string {
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  replicas: %[2]d
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      containers: [{name: main, image: "example.com/%[1]s:1"}]
`, name, replicas)
}

func inNamespace(namespace, manifest string) string {
	return strings.ReplaceAll(manifest, "\nmetadata: {", "\nmetadata: {namespace: "+namespace+", ")
}

func budget(name, limit string) string {
	return fmt.Sprintf(`---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: %[1]s}
spec: {%[2]s, selector: {matchLabels: {app: %[1]s}}}
`, name, limit)
}

// blocked returns a Deployment whose PodDisruptionBudget blocks every drain, which is an error.
func blocked(name string) string { return deployment(name, 3) + budget(name, "maxUnavailable: 0") }

const (
	brokenManifest = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: [\n"
	configMap      = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n"
)

func paths(names ...string) run.Input { return run.Input{Paths: names} }

func newReader() *source.Reader { return source.NewReader(nil, false) }

// reportOf returns a function that takes what a command has returned, and checks its exit code.
func reportOf(t *testing.T, want report.ExitCode) func(*report.Report, error) *report.Report {
	return func(r *report.Report, err error) *report.Report {
		t.Helper()
		if err != nil {
			t.Fatalf("there is no report: %v", err)
		}
		if r.ExitCode != want {
			t.Fatalf("the exit code is %d, want %d\nfindings: %v\nfaults: %v\nerror: %v", r.ExitCode, want, r.Findings, r.Faults, r.Err)
		}
		return r
	}
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("the error is %v, want one that says %q", err, want)
	}
}

// objectsWith returns the IDs of the findings of a rule, each after its scope if it has one.
func objectsWith(rule string, r *report.Report) (ids []string) {
	for _, f := range r.Findings {
		if f.Rule == rule {
			ids = append(ids, strings.TrimSpace(f.ID.Cluster+f.ID.Build+" "+f.ID.String()))
		}
	}
	return ids
}

func TestAWrongCallGivesNoReport(t *testing.T) {
	inFolder(t, files{"web.yaml": deployment("web", 1), "bad.txt": "version: 1\nworkloads: [{minAvailable: most, disable: [invalid]}]\n"})
	for want, change := range map[string]func(*run.VerifyOptions){
		"cannot open nowhere":    func(o *run.VerifyOptions) { o.Input.Paths = []string{"nowhere"} },
		"did you mean drains?":   func(o *run.VerifyOptions) { o.Filter.Disable = []string{"drain"} },
		"add --build":            func(o *run.VerifyOptions) { o.Input.Set = []string{"a=b"} },
		"--source:":              func(o *run.VerifyOptions) { o.Input.Build, o.Input.Sources = true, []string{"url=nowhere"} },
		"--values:":              func(o *run.VerifyOptions) { o.Input.Build, o.Input.Values = true, []string{"nowhere"} },
		"add --live":             func(o *run.VerifyOptions) { o.Input.Kubectl.Context = "prod" },
		"--live reads the nodes": func(o *run.VerifyOptions) { o.Input.IsLive, o.Input.Facts.Zones = true, []int{1} },
		"either --nodes FILE or": func(o *run.VerifyOptions) { o.Input.Facts = config.Facts{Nodes: "web.yaml", Zones: []int{1}} },
		"there are no nodes":     func(o *run.VerifyOptions) { o.Input.Facts.Zones = []int{0} },
		"more than the limit":    func(o *run.VerifyOptions) { o.Input.Facts.Zones = []int{sim.MaxNodes, 1} },
		"--node-label is for": func(o *run.VerifyOptions) {
			o.Input.Facts = config.Facts{Nodes: "web.yaml", NodeLabels: []string{"a=b"}}
		},
		"is not a label":          func(o *run.VerifyOptions) { o.Input.Facts.NodeLabels = []string{"rack"} },
		"--node-size is for":      func(o *run.VerifyOptions) { o.Input.Facts.NodeSizes = []string{"cpu=1"} },
		"--control-plane is":      func(o *run.VerifyOptions) { o.Input.Facts.ControlPlane = 1 },
		"with --write-baseline":   func(o *run.VerifyOptions) { o.Filter.Baseline = "nowhere" },
		"minAvailable":            func(o *run.VerifyOptions) { o.Input.ProjectFile = "bad.txt" },
		"workloads[0].disable[0]": func(o *run.VerifyOptions) { o.Input.ProjectFile = "bad.txt" },
	} {
		o := run.VerifyOptions{Input: paths("web.yaml")}
		change(&o)
		_, err := run.Verify(t.Context(), newReader(), o)
		expectError(t, err, want)
	}
}

func TestTheAccountSaysWhatWasPassedOver(t *testing.T) {
	inFolder(t, files{
		"web.yaml": deployment("web", 1), "nodes.txt": "apiVersion: v1\nkind: Node\nmetadata: {name: a1}\n", "old.yaml": configMap,
		"overlay/kustomization.yaml": "resources: [../web.yaml]\n",
	})
	in := run.Input{Paths: []string{"."}, Exclude: []string{"old.yaml"}, Facts: config.Facts{Nodes: "nodes.txt"}}
	r := reportOf(t, report.Passed)(run.Lint(t.Context(), newReader(), run.LintOptions{Input: in}))
	var causes []string
	for _, group := range r.Account.NotJudged {
		causes = append(causes, fmt.Sprint(group.Count, " ", group.Description))
	}
	expect(t, "the counts, which leave out the file with the nodes", r.Account.Judged, report.Counts{Files: 2, Workloads: 1})
	expect(t, "the omissions", causes, []string{"1 kustomization, read only in pieces", "1 excluded file or folder"})
	expect(t, "what --build would add", r.Account.Unbuilt, "1 kustomization")
}

func TestAnInputWithoutWorkloadsFailsUnlessItIsFromAHook(t *testing.T) {
	inFolder(t, files{"settings.yaml": configMap})
	in := paths("settings.yaml")
	for _, want := range []report.ExitCode{report.Failed, report.Passed} {
		reportOf(t, want)(run.Lint(t.Context(), newReader(), run.LintOptions{Input: in}))
		reportOf(t, want)(run.Verify(t.Context(), newReader(), run.VerifyOptions{Input: in}))
		reportOf(t, want)(run.Suggest(t.Context(), newReader(), run.SuggestOptions{Input: in}))
		in.SkipOtherFiles = true
	}
}

func TestFindKeepsToTheProjectFile(t *testing.T) {
	inFolder(t, files{".topospread.yaml": "version: 1\nexclude: [old.yaml]\n", "old.yaml": configMap, "new.yaml": configMap})
	inputs, err := run.Find(newReader(), paths("."), nil)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "the files", source.FileNames(inputs), []string{"new.yaml"})
}

func TestSimulate(t *testing.T) {
	pinned := "      nodeSelector: {disk: none}\n"
	inFolder(t, files{
		"dev/web.yaml": deployment("web", 1), "prod/web.yaml": deployment("web", 3) + pinned, "settings.yaml": configMap,
		"broken.txt": brokenManifest,
	})
	simulate := func(scope string, names ...string) (*report.Report, error) {
		in := run.Input{Paths: names, Facts: config.Facts{Zones: []int{1, 1}}}
		return run.Simulate(t.Context(), newReader(), run.SimulateOptions{Input: in, Scope: scope, Model: sim.Options{Runs: 1}})
	}
	r := reportOf(t, report.Passed)(simulate("dev", "."))
	expect(t, "the workloads in the account", r.Account.Judged.Workloads, 1)
	r = reportOf(t, report.Failed)(simulate("prod", "."))
	expect(t, "the Pending pods", r.Simulation.Steps[0].Workloads[0].Pending, 3)
	r = reportOf(t, report.Failed)(simulate("", "settings.yaml"))
	expect(t, "the fault", r.Faults[0].Rule, "nothing-checked")

	_, err := simulate("", ".")
	expectError(t, err, "choose one with --scope")
	_, err = simulate("stage", ".")
	expectError(t, err, "no such build or folder")
	if _, err := simulate("", "dev", "broken.txt"); !errors.As(err, new(diag.List)) {
		t.Errorf("a broken manifest gives %v, want its fault", err)
	}
	_, err = run.Simulate(t.Context(), newReader(), run.SimulateOptions{Input: paths("dev")})
	expectError(t, err, "describe the cluster")
}
