package conformance

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/topospread/topospread/internal/conformance/program"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/manual"
)

const guarded = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: $replicas
  strategy: $strategy
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: $image}]
      nodeSelector: $nodeSelector
      topologySpreadConstraints: $constraints
---
$budget
`

var guardedValues = map[string]string{
	"replicas": "3", "strategy": "{}", "image": "web", "nodeSelector": "{}",
	"constraints": "[{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, minDomains: 2, " +
		"nodeTaintsPolicy: Honor, matchLabelKeys: [pod-template-hash], labelSelector: {matchLabels: {app: web}}}]",
	"budget": budgetOf("web", "1"),
}

func budgetOf(app, maxUnavailable string) string {
	return "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, " +
		"spec: {selector: {matchLabels: {app: " + app + "}}, maxUnavailable: " + maxUnavailable + "}}"
}

// writeGuarded writes the workload as a manifest and as a chart, with one value changed.
func writeGuarded(t *testing.T, dir, key, value string) {
	valueOf := func(name string) string { return map[bool]string{true: value, false: guardedValues[name]}[name == key] }
	var values strings.Builder
	template := os.Expand(guarded, func(name string) string {
		values.WriteString(name + ": " + valueOf(name) + "\n")
		return "{{ toJson .Values." + name + " }}"
	})
	program.WriteFile(t, dir, "plain/web.yaml", []byte(os.Expand(guarded, valueOf)))
	program.WriteFile(t, dir, "chart/Chart.yaml", []byte("{apiVersion: v2, name: web, version: 1.0.0}"))
	program.WriteFile(t, dir, "chart/templates/web.yaml", []byte(template))
	program.WriteFile(t, dir, "chart/values.yaml", []byte(values.String()))
}

const commitAll = "git add . && git -c user.name=x -c user.email=x@example.com commit -qm x"

func guardedRepository(t *testing.T) string {
	dir := t.TempDir()
	writeGuarded(t, dir, "", "")
	program.Run(t, dir, "sh", "-c", "git init -q && "+commitAll)
	return dir
}

func TestWhatMakesAWorkloadLessSafeFailsAgainstItsBase(t *testing.T) {
	manual.BuildCommand(t, root)
	program.Require(t, "git", "helm")
	type change struct {
		Check, Before, After string
		Worse                bool
		Edits                []struct{ File string }
	}
	dir := guardedRepository(t)
	for _, tc := range []struct{ name, key, value, worse string }{
		{"a new image", "image", "other", ""},
		{"more replicas", "replicas", "30", ""},
		{"the budget deleted", "budget", "null", "survives-upgrade"},
		{"the budget mistyped", "budget", budgetOf("wbe", "1"), "survives-upgrade"},
		{"the budget made 100%", "budget", budgetOf("web", "100%"), "survives-upgrade"},
		{"the budget made 0", "budget", budgetOf("web", "0"), "drains"},
		{"Recreate", "strategy", "{type: Recreate}", "survives-rollout"},
		{"maxUnavailable 100%", "strategy", "{rollingUpdate: {maxUnavailable: 100%}}", "survives-rollout"},
		{"one replica", "replicas", "1", "survives-node"},
		{"the constraints deleted", "constraints", "[]", "survives-zone"},
		{"one zone pinned", "nodeSelector", "{topology.kubernetes.io/zone: zone-a}", "schedules"},
		{"no longer judged", "replicas", "[", "survives-zone"},
	} {
		writeGuarded(t, dir, tc.key, tc.value)
		for path, edited := range map[string]string{"plain": "plain/web.yaml", "chart": "chart/values.yaml"} {
			status := program.Run(t, dir, "git", "status", "--porcelain")
			out, err := program.Try(t, dir, "topospread", "verify", "--build", "--base", "HEAD", "-o", "json", path)
			changes := fixture.Decode[struct{ Changes []change }](t, out).Changes
			i := slices.IndexFunc(changes, func(c change) bool { return c.Worse && c.Check == tc.worse })
			if (err != nil) != (tc.worse != "") || (i >= 0) != (tc.worse != "") {
				t.Errorf("%s in %s: %+v, %v", tc.name, path, changes, err)
			} else if i >= 0 && changes[i].After != "unknown" && changes[i].Edits[0].File != edited {
				t.Errorf("%s in %s: the edits are %v", tc.name, path, changes[i].Edits)
			}
			if diff := cmp.Diff(status, program.Run(t, dir, "git", "status", "--porcelain")); diff != "" {
				t.Errorf("the checkout has changed:\n%s", diff)
			}
		}
	}
}

func TestAMissingBaseIsExplained(t *testing.T) {
	manual.BuildCommand(t, root)
	dir, shallow := guardedRepository(t), t.TempDir()
	program.Run(t, dir, "sh", "-c", "touch new && "+commitAll)
	program.Run(t, shallow, "git", "clone", "--depth=1", "file://"+dir, ".")
	command := string(program.Run(t, dir, "sh", "-c", "printf %s $(command -v topospread)"))
	for _, tc := range []struct{ dir, script, want string }{
		{dir, "topospread verify --base origin/main plain", "git knows no revision"},
		{dir, "topospread verify --base=--help plain", "git knows no revision"},
		{shallow, "topospread verify --base HEAD~1 plain", "fetch-depth: 0"},
		{dir, "PATH= " + command + " verify --base HEAD plain", "git is not on PATH"},
	} {
		if _, err := program.Try(t, tc.dir, "sh", "-c", tc.script); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s: %v", tc.script, err)
		}
	}
	program.Run(t, filepath.Join(dir, "plain"), "topospread", "verify", "--base", "HEAD~1", ".")
}

func TestNamesStayTextInMarkdown(t *testing.T) {
	manual.BuildCommand(t, root)
	program.Require(t, "cmark-gfm")
	inCode := regexp.MustCompile(`(?s)<code[^>]*>.*?</code>`)
	for _, name := range []string{
		"@awkward #1", "[awkward](http://example.com)", "<img src=awkward>", "a`awkward", "``` awkward", "a|awkward", `a\|awkward`,
		"**awkward**", "a\n# awkward", "</details>awkward", "http://awkward.example.com", "`awkward`",
	} {
		dir := t.TempDir()
		quoted := string(fixture.Must(json.Marshal(name))(t))
		for folder, replicas := range map[string]string{"then": "3", "now": "1"} {
			text := os.Expand(guarded, func(key string) string {
				return map[string]string{"replicas": replicas, "image": "web", "budget": budgetOf("web", map[string]string{"3": "1", "1": "0"}[replicas])}[key]
			})
			file := folder + "/" + strings.ReplaceAll(name, "/", "") + ".yaml"
			program.WriteFile(t, dir, file, []byte(strings.ReplaceAll(text, "name: web", "name: "+quoted)))
		}
		for _, args := range [][]string{{"verify", "."}, {"verify", "--base", "../then", "."}, {"suggest", "--budgets", "../then"}} {
			page := program.Run(t, dir+"/now", "topospread", append(args, "--fail-on", "never", "-o", "markdown")...)
			html := string(program.Run(t, dir, "cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough",
				program.WriteFile(t, dir, "page.md", page)))
			if !strings.Contains(html, "awkward") || strings.Contains(inCode.ReplaceAllString(html, ""), "awkward") {
				t.Errorf("%q in %v:\n%s", name, args, html)
			}
		}
	}
}

func TestTheGateWithRealGit(t *testing.T) {
	manual.BuildCommand(t, root)
	program.Require(t, "git", "git-lfs", "helm", "helmfile", "kustomize")
	testscript.Run(t, testscript.Params{Dir: "testdata/gate", Setup: func(env *testscript.Env) error {
		// The scripts share their manifests, and a user for git.
		env.Setenv("HOME", env.WorkDir)
		return os.CopyFS(env.WorkDir, os.DirFS("testdata/gate/shared"))
	}})
}

func BenchmarkBase(b *testing.B) {
	manual.BuildCommand(b, root)
	dir := manyReleases(b, 1000)
	program.Run(b, dir, "sed", "-i", "s/replicas: 3/replicas: 6/", "releases/app1.yaml")
	growth(b, process(b, 1, dir, "topospread", "verify", "--build", "."),
		process(b, 1, dir, "topospread", "verify", "--build", "--base", "HEAD", "."))
}
