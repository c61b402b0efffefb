package argocd_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/topospread/topospread/internal/render/follow"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/gitops"
	"github.com/topospread/topospread/internal/testkit/standin"
)

// FuzzApplicationSet follows any set, whose generators find folders, clusters, and a file of any parameters.
func FuzzApplicationSet(f *testing.F) {
	const git = "git: {" + inRepository
	generators := []string{
		"list: {elements: [{name: a, size: 1}, {name: b}]}, selector: {matchLabels: {name: a}}",
		git + "files: [{path: 'env/**/*.yaml'}], values: {size: '{{.size}}'}}",
		"clusters: {selector: {matchExpressions: [{key: env, operator: In, values: [prod]}]}, values: {size: '2'}}",
		"matrix: {generators: [{clusters: {}}, {" + git + "directories: [{path: 'env/*'}, {path: b, exclude: true}]}}]}",
		"matrix: {generators: [{" + git + "files: [{path: env}]}}, {list: {elementsYaml: '{{ .apps | toJson }}'}}]}",
		"merge: {mergeKeys: [name], generators: [{clusters: {}}, {list: {elements: [{name: east, size: 7}]}}]}",
	}
	const parameters = "{name: a, size: 2, apps: [{app: web}]}"
	const patch = "  goTemplateOptions: [missingkey=zero]\n" +
		"  templatePatch: '{metadata: {name: {{ .name | slugify 9 | normalize | quote }} } }'\n"
	for _, generator := range generators {
		for language, more := range map[string]string{"": "", ".": patch} {
			archive := applicationSet(language, generator, "path: 'apps/{{"+language+"name}}'") + more
			f.Add(txtar.Parse([]byte(archive)).Files[0].Data, []byte(parameters))
		}
	}

	const outside = "from-outside-the-checkout"
	repository := clusterSecret("east", "env: prod") + "-- env/a/parameters.yaml --\n" +
		"-- apps/a/web.yaml --\n" + gitops.Deployment("web", "2") +
		"-- apps/east/db.yaml --\n" + gitops.Deployment("db", "1") +
		"-- ../a/web.yaml --\n" + gitops.Deployment(outside, "1")
	f.Fuzz(func(t *testing.T, set, parameters []byte) {
		fixture.InFolder(t, repository)
		fixture.Must(0, os.WriteFile("set.yaml", set, 0o600))(t)
		fixture.Must(0, os.WriteFile("env/a/parameters.yaml", parameters, 0o600))(t)
		builds := gitops.Follow(t, standin.Session(t), follow.Request{})
		for _, b := range builds {
			if b.Root == "" || b.Err != nil && strings.TrimSpace(b.Err.Error()) == "" {
				t.Errorf("%s lacks its place or its cause: in %q, %v", b, b.Root, b.Err)
			}
		}
		deployed := gitops.Lines(builds)
		if slices.ContainsFunc(deployed, func(line string) bool { return strings.Contains(line, outside) }) {
			t.Errorf("a file outside the checkout was read: %q", deployed)
		}
		again := gitops.Lines(gitops.Follow(t, standin.Session(t), follow.Request{}))
		if diff := cmp.Diff(deployed, again); diff != "" {
			t.Errorf("the same files give another result (-first +second):\n%s", diff)
		}
	})
}
