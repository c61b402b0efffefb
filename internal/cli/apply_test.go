package cli_test

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/topospread/topospread/cue"
	"github.com/topospread/topospread/internal/cli"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/spread"
)

type result struct {
	code           int
	stdout, stderr string
}

func run(stdin string, args ...string) result {
	var stdout, stderr strings.Builder
	code := cli.Run(args, strings.NewReader(stdin), &stdout, &stderr)
	return result{code, stdout.String(), stderr.String()}
}

func (r result) ok(t *testing.T) string {
	t.Helper()
	if r.code != 0 {
		t.Fatalf("exit code %d: %s", r.code, r.stderr)
	}
	return r.stdout
}

func tempFile(t *testing.T, name string, content []byte) string {
	path := filepath.Join(t.TempDir(), name)
	return fixture.Must(path, os.WriteFile(path, content, 0o600))(t)
}

func read(t *testing.T, path string) string { return string(fixture.Must(os.ReadFile(path))(t)) }

func eachCorpusFile(t *testing.T, test func(t *testing.T, path string)) {
	folder := fixture.External(t, "corpus")
	fixture.Must(0, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && filepath.Ext(path) != ".tsv" {
			t.Run(strings.TrimPrefix(path, folder), func(t *testing.T) { test(t, path) })
		}
		return err
	}))(t)
}

// asKubectlReads decodes a stream with kubectl's YAML library, after change has seen each object.
func asKubectlReads(t *testing.T, text string, change func(*unstructured.Unstructured)) (documents []string) {
	for doc := range manifest.Split(strings.NewReader(text)) {
		data := fixture.Must(yaml.YAMLToJSON(doc.Text))(t)
		if u := (&unstructured.Unstructured{}); change != nil && json.Unmarshal(data, &u.Object) == nil && u.Object != nil {
			if list, err := u.ToList(); u.IsList() && err == nil {
				for i := range list.Items {
					change(&list.Items[i])
				}
			} else {
				change(u)
			}
			data = fixture.Must(json.Marshal(u.Object))(t)
		}
		documents = append(documents, fixture.Canonical(t, data))
	}
	return documents
}

func TestApplyOverTheCorpus(t *testing.T) {
	t.Parallel()
	b := spread.New(spread.Across(spread.Zone), spread.Across(spread.Hostname).WithMatchLabelKeys(spread.PodTemplateHash)).
		WithMatchLabels(map[string]string{"a": "no", "b": "1.20", "c": "007"})
	params := tempFile(t, "params.json", fixture.Must(b.Parameter())(t))
	changedFiles := 0
	eachCorpusFile(t, func(t *testing.T, path string) {
		before := read(t, path)
		for mode, change := range map[string]func(*unstructured.Unstructured) error{
			"replace": func(u *unstructured.Unstructured) error { return b.Apply(u) },
			"merge":   func(u *unstructured.Unstructured) error { return b.Merge(u) },
		} {
			after := run(before, "apply", "-p", params, "--mode", mode).ok(t)
			changed := false
			want := asKubectlReads(t, before, func(u *unstructured.Unstructured) {
				_, isHook := u.GetAnnotations()["helm.sh/hook"]
				isPassedOver := u.GetKind() == "DaemonSet" || isHook || strings.HasSuffix(path, "strategic-merge-patch.yaml")
				if !isPassedOver && change(u) == nil {
					changed = true
				}
			})
			if diff := cmp.Diff(want, asKubectlReads(t, after, nil)); diff != "" {
				t.Errorf("%s: %s", mode, diff)
			}
			if changed == (after == before) || run(after, "apply", "-p", params, "--mode", mode).ok(t) != after {
				t.Errorf("%s: a run with nothing to do changes the file, or the reverse", mode)
			}
			if changed && mode == "replace" {
				changedFiles++
			}
		}
		after := run(before, "apply", "-p", params, "--mode", "if-absent").ok(t)
		hasEmptyList := strings.Contains(before, "topologySpreadConstraints: []")
		if !hasEmptyList && !fixture.OnlyAdds(before, after, filepath.Ext(path) != ".json") {
			t.Errorf("more than additions:\n%s", cmp.Diff(before, after))
		}
		if imported := run(before, "import").stdout; imported != "" {
			if err := cue.Vet("imported.yaml", []byte(imported)).Err(); err != nil {
				t.Error(err)
			}
		}
	})
	t.Logf("%d files changed", changedFiles)
	if changedFiles < 40 {
		t.Error("too few")
	}
}

func TestApplyGivesWhatTheKyvernoSampleGives(t *testing.T) {
	sample := manifest.Parse("", []byte(read(t, fixture.External(t, "reference/kyverno-policy.yaml"))))[0].Root
	list := sample.At(`spec.rules[0].mutate.patchStrategicMerge.spec.template.spec["+(topologySpreadConstraints)"]`)
	params := tempFile(t, "params.yaml", manifest.NewMap("constraints", list).YAML())
	before := read(t, fixture.External(t, "reference/kyverno-deployment.yaml"))
	args := []string{"apply", "-p", params, "--mode", "if-absent", "-l", "distributed=required"}

	after := run(before, args...).ok(t)
	asJSON := fixture.Must(yaml.YAMLToJSON([]byte(before)))(t)
	want := fixture.WithValue(t, asJSON, "spec.template.spec.topologySpreadConstraints", list.AppendJSON(nil))
	if diff := cmp.Diff([]string{fixture.Canonical(t, want)}, asKubectlReads(t, after, nil)); diff != "" {
		t.Error(diff)
	}
	for _, untouched := range []string{strings.Replace(after, "maxSkew: 1", "maxSkew: 7", 1), strings.Replace(before, "required", "optional", 1)} {
		if diff := cmp.Diff(untouched, run(untouched, args...).ok(t)); diff != "" {
			t.Error(diff)
		}
	}
}

const barePod = "apiVersion: v1\nkind: Pod\nmetadata:\n  labels:\n    app: web # é\nspec:\n  hostname: a\n"

func TestWritingKeepsEncodingModeAndLinks(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs modes and links")
	}
	params := tempFile(t, "params.yaml", []byte("constraints: [{maxSkew: 1, topologyKey: zone}]"))
	asPowerShellSaves := func(text string) []byte {
		return manifest.UTF16LE.Encode([]byte("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")))
	}
	file := tempFile(t, "pod.yaml", asPowerShellSaves(barePod))
	link := filepath.Join(t.TempDir(), "link.yaml")
	fixture.Must(0, os.Chmod(file, 0o750))(t)
	fixture.Must(0, os.Symlink(file, link))(t)

	run("", "apply", "-p", params, "-w", link, filepath.Dir(link)).ok(t)
	if want := asPowerShellSaves(run(barePod, "apply", "-p", params).ok(t)); !bytes.Equal(want, []byte(read(t, file))) {
		t.Errorf("got %q", read(t, file))
	}
	mode := fixture.Must(os.Stat(file))(t).Mode()
	target := fixture.Must(os.Readlink(link))(t)
	if left := fixture.Must(os.ReadDir(filepath.Dir(file)))(t); mode != 0o750 || target != file || len(left) != 1 {
		t.Errorf("mode %v, link to %s, files %v", mode, target, left)
	}
}

func TestOutputLargerThanTheSpoolsMemory(t *testing.T) {
	params := tempFile(t, "params.yaml", []byte("constraints: [{maxSkew: 1, topologyKey: zone}]"))
	doc := "---\n" + barePod + "# " + strings.Repeat("x", 1<<20) + "\n"
	if run(strings.Repeat(doc, 10), "apply", "-p", params).ok(t) != strings.Repeat(run(doc, "apply", "-p", params).ok(t), 10) {
		t.Error("ten documents do not come out as ten times one")
	}
}
