package argocd_test

import (
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/follow"
	"github.com/topospread/topospread/internal/testkit/gitops"
)

// applicationSet returns apps.yaml with an ApplicationSet whose Applications are named by the parameter name.
// language is "." for Go's templates, and "" for the older ones.
func applicationSet(language, generator, source string) string {
	isGo := map[string]string{".": "true", "": "false"}[language]
	return "-- apps.yaml --\napiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: set}\nspec:\n" +
		"  goTemplate: " + isGo + "\n  generators: [{" + generator + "}]\n" +
		"  template:\n    metadata: {name: '{{" + language + "name}}'}\n" +
		"    spec:\n      destination: {name: in-cluster}\n      source: {" + inRepository + source + "}\n"
}

// sized returns a repository whose Applications have as many replicas as a template gives.
func sized(language, generator, replicas string) string {
	return gitops.Chart + applicationSet(language, generator, "path: charts/web, helm: {values: 'replicas: "+replicas+"'}")
}

func clusterSecret(name, labels string) string {
	return "-- clusters/" + name + ".yaml --\n{apiVersion: v1, kind: Secret, metadata: {name: " + name +
		", labels: {argocd.argoproj.io/secret-type: cluster, " + labels + "}}, stringData: {name: " + name +
		", server: 'https://" + name + ".example.test'}}\n"
}

const chartIsNamed = "the chart charts/web fails: a release that was not followed names it"

func TestWhatAGeneratorMakes(t *testing.T) {
	const git = "git: {" + inRepository
	clusters := clusterSecret("east", "env: prod, size: '5'") + clusterSecret("west", "env: test, size: '1'")
	const offered = `{kind: Secret, metadata: {name: NAME, labels: {argocd.argoproj.io/secret-type: cluster, env: "prod", tier: "a", zone: "VALUE"}}, stringData: {name: NAME, server: "https://NAME"}}`
	selecting := sized("", "clusters: {selector: {matchLabels: {env: prod}, matchExpressions: [{key: tier, operator: In, values: [a, b]}, {key: zone, operator: Exists}]}}", "2")
	gitops.Run(t, []gitops.Case{
		{Name: "a selector drops rows", Want: []string{"a=1"}, Files: sized("", "list: {elements: [{name: a}, {name: b}]}, selector: {matchLabels: {name: a}}", "1")},
		{Name: "an excluded folder and a hidden one", Want: []string{"x=1"}, Files: "-- env/a/f --\n-- env/b/f --\n-- env/.c/f --\n" +
			sized(".", "matrix: {generators: [{list: {elements: [{name: x}]}}, {"+git+"directories: [{path: 'env/*'}, {path: env/b, exclude: true}]}}]}", `{{ index (dict "a" 1 "b" 2) .path.basename }}`)},
		{Name: "a folder's name selects its files", Want: []string{"a=2"}, Files: "-- env/a/c.yaml --\n{name: a, size: 2}\n" + sized("", git+"files: [{path: env}]}", "{{size}}")},
		{Name: "a broken file of parameters", Want: []string{"the ApplicationSet set fails: env", chartIsNamed}, Files: "-- env/c.yaml --\n{name: [\n" + sized("", git+"files: [{path: env}]}", "1")},
		{Name: "in a matrix the first generator wins", Want: []string{"a=1"}, Files: sized(".", "matrix: {generators: [{list: {elements: [{name: a, size: 1}]}}, {list: {elements: [{size: 2}]}}]}", "{{.size}}")},
		{Name: "without goTemplate that is a conflict", Want: []string{`the ApplicationSet set fails: both generators of a matrix set "size"`, chartIsNamed}, Files: sized("", "matrix: {generators: [{list: {elements: [{name: a, size: 1}]}}, {list: {elements: [{size: 2}]}}]}", "{{size}}")},
		{Name: "a merge is deep, and drops new rows", Want: []string{"a=12", "b=34"}, Files: sized(".", "merge: {mergeKeys: [name], generators: [{list: {elements: [{name: a, v: {p: 1, q: 9}}, {name: b, v: {p: 3, q: 4}}]}}, {list: {elements: [{name: a, v: {q: 2}}, {name: c}]}}]}", "{{.v.p}}{{.v.q}}")},
		{Name: "a merge takes each key once", Want: []string{"the ApplicationSet set fails: a generator of a merge gives the same name twice", chartIsNamed}, Files: sized("", "merge: {mergeKeys: [name], generators: [{list: {elements: [{name: a}, {name: a}]}}, {list: {elements: []}}]}", "1")},
		{Name: "a list overrides the values of a cluster", Want: []string{"east=7", "west=2", "in-cluster=2"}, Files: clusters + sized("", "merge: {mergeKeys: [nameNormalized], generators: [{clusters: {values: {size: '2'}}}, {list: {elements: [{nameNormalized: east, values.size: '7'}]}}]}", "{{values.size}}")},
		{Name: "a selector leaves out in-cluster", Want: []string{"east=5"}, Files: clusters + sized(".", "clusters: {selector: {matchLabels: {env: prod}}}", "{{.metadata.labels.size}}")},
		{Name: "a matrix passes its row to the selector of clusters", Want: []string{"west=1"}, Files: clusters + sized("", "matrix: {generators: [{list: {elements: [{env: test}]}}, {clusters: {selector: {matchLabels: {env: '{{env}}'}}}}]}", "{{metadata.labels.size}}")},
		{Name: "flatList", Want: []string{"all=3"}, Files: clusters + sized(".", "matrix: {generators: [{list: {elements: [{name: all}]}}, {clusters: {flatList: true}}]}", "{{len .clusters}}")},
		{Name: "no Secret is selected", Files: clusters + selecting, Want: []string{"add to .topospread.yaml: objects: [" + offered + "]", chartIsNamed}},
		{Name: "the Secret that was offered settles it", Files: selecting, Request: follow.Request{Given: render.Given{Objects: gitops.Objects(strings.ReplaceAll(offered, "NAME", "north"))}}, Want: []string{"north=2"}},
		{Name: "an encrypted Secret is none", Files: strings.Replace(clusterSecret("east", ""), "'https://east.example.test'", "'ENC[AES256_GCM,x]'", 1) + sized("", "clusters: {}", "1"), Want: []string{"the input lacks the Secrets of the clusters", chartIsNamed}},
		{Name: "the Secret of its own cluster tells nothing of others", Files: strings.Replace(clusterSecret("own", ""), "own.example.test", "kubernetes.default.svc", 1) + sized("", "clusters: {}", "1"), Want: []string{"own=1", "the input lacks the Secrets of the clusters"}},
		{Name: "a generator that asks a service", Files: sized("", "pullRequest: {}", "1"), Want: []string{"the generator pullRequest asks a service", chartIsNamed}},
	})
}

func TestTheFunctionsOfTemplates(t *testing.T) {
	var cases []gitops.Case
	for call, want := range map[string]string{
		`toYaml (dict "a" 1) | trimPrefix "a: "`:           "1",
		`(fromYaml "a: 2").a`:                              "2",
		`fromYamlArray "[a, b, c]" | len`:                  "3",
		`normalize "A_b.c-"`:                               "a-b.c",
		`slugify "Feat/A..b"`:                              "feat-a-b",
		`slugify 9 "feat/long-name"`:                       "feat-long",
		`slugify 7 "feat/long-name"`:                       "feat",
		`slugify 7 false "feat/long-name"`:                 "feat-lo",
		`(mergeOverwrite (dict "a" 1) (dict "a" 4)).a`:     "4",
		`ternary 5 6 (semverCompare ">=1.2" "v1.10.0")`:    "5",
		`camelcase "two_words" | kebabcase | trimAll "ts"`: "wo-word",
	} {
		cases = append(cases, gitops.Case{Name: call, Files: sized(".", "list: {elements: [{name: a}]}", "{{ "+call+" }}"), Want: []string{"a=" + want}})
	}
	for _, call := range []string{`env "HOME"`, `expandenv "$HOME"`, `now`} {
		cases = append(cases, gitops.Case{Name: call, Files: sized(".", "list: {elements: [{name: a}]}", "{{ "+call+" }}"), Want: []string{"the ApplicationSet set is unseen: its template calls a function", chartIsNamed}})
	}
	gitops.Run(t, cases)
}
