package argocd_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/follow"
	"github.com/topospread/topospread/internal/render/sandbox"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/gitops"
	"github.com/topospread/topospread/internal/testkit/standin"
)

const inRepository = "repoURL: '" + gitops.URL + "', "

// application returns apps.yaml with the Application web, whose spec has some more fields.
func application(fields string) string {
	return "-- apps.yaml --\n{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: web},\n" +
		" spec: {destination: {name: in-cluster, namespace: shop}, " + fields + "}}\n"
}

func chartWith(helm string) string {
	return application("source: {"+inRepository+"path: charts/web, helm: {"+helm+"}}") + gitops.Chart
}

func TestWhatAnApplicationDeploys(t *testing.T) {
	reachingOut := application("source: {"+inRepository+"path: web}") +
		"-- web/kustomization.yaml --\nresources: [../base/web.yaml]\n-- base/web.yaml --\n" + gitops.Deployment("web", "2")
	const allowing = "{kind: ConfigMap, metadata: {name: argocd-cm}, data: {kustomize.buildOptions: --load-restrictor LoadRestrictionsNone}}"
	gitops.Run(t, []gitops.Case{
		{Name: "valuesObject hides values", Files: chartWith("values: 'replicas: 4', valuesObject: {replicas: 5}"), Want: []string{"shop/web=5"}},
		{Name: "a valuesObject with nothing does not", Files: chartWith("values: 'replicas: 4', valuesObject: null"), Want: []string{"shop/web=4"}},
		{Name: "a parameter wins over both", Files: chartWith("valuesObject: {replicas: 5}, parameters: [{name: replicas, value: '6'}]"), Want: []string{"shop/web=6"}},
		{Name: "values from a URL", Files: chartWith("valueFiles: ['https://example.test/v.yaml']"), Want: []string{
			"the Application web is unseen: it downloads the values https://example.test/v.yaml; give the command",
			"the chart charts/web fails: a release that was not followed names it",
		}},
		{Name: "a ref that no source has", Files: application("sources: [{repoURL: example.test/charts, chart: web, helm: {valueFiles: [$other/v.yaml]}}]"), Want: []string{`the Application web fails: no source has the ref "other"`}},
		{Name: "the hydrator hides the source", Want: []string{"shop/web=1"}, Files: gitops.Chart + application(
			"source: {"+inRepository+"path: none}, sourceHydrator: {drySource: {"+inRepository+"path: charts/web, helm: {values: 'replicas: 1'}}}")},
		{Name: "a source without a path renders nothing", Want: []string{"shop/web=3"}, Files: gitops.Chart + application(
			"sources: [{"+inRepository+"path: charts/web}, {repoURL: 'https://example.test/other'}]")},
		{Name: "options for two tools", Want: []string{"the Application web fails: its source has options for kustomize and directory"}, Files: application(
			"source: {" + inRepository + "path: ., kustomize: {namePrefix: a}, directory: {recurse: true}}")},
		{Name: "another repository", Files: application("source: {repoURL: 'https://me:hunter2@example.test/other', path: web}"), Want: []string{
			"the repository https://example.test/other is not at hand; if you have a copy, give --source https://example.test/other=DIR",
		}},
		{Name: "a chart in a registry", Files: application("source: {repoURL: 'oci://example.test/charts/web', path: .}"), Want: []string{"the Application web fails: helm pull failed"}},
		{Name: "Jsonnet", Files: application("source: {"+inRepository+"path: web}") + "-- web/main.jsonnet --\n{}\n", Want: []string{"the Application web is unseen: Jsonnet renders"}},
		{Name: "a broken manifest", Files: application("source: {"+inRepository+"path: web}") + "-- web/a.yaml --\n" + gitops.Deployment("web", "[1"), Want: []string{"the Application web fails: web"}},
		{Name: "the load restrictor is on by default", Files: reachingOut, Want: []string{"if your Argo CD allows that, add to .topospread.yaml: objects: [" + allowing + "]"}},
		{Name: "argocd-cm lifts it", Files: reachingOut + "-- argocd-cm.yaml --\n" + allowing, Want: []string{"shop/web=2"}},
		{Name: "so does the line that was offered", Files: reachingOut, Request: follow.Request{Given: render.Given{Objects: gitops.Objects(allowing)}}, Want: []string{"shop/web=2"}},
		{Name: "and the operator's resource", Files: reachingOut + "-- argocd.yaml --\n{kind: ArgoCD, spec: {kustomizeBuildOptions: --load-restrictor=LoadRestrictionsNone}}", Want: []string{"shop/web=2"}},
		{Name: "a cluster has one name, however it is given", Want: []string{"east: shop/web=3"}, Files: clusterSecret("east", "") +
			strings.Replace(chartWith(""), "name: in-cluster", "server: 'https://east.example.test/'", 1)},
	})
}

func TestWhatKustomizeIsTold(t *testing.T) {
	for options, want := range map[string]string{
		"images: ['a=b:1', 'host:80/c:2', 'd@sha256:f', 'e=*:3']":                          `"images":[{"name":"a","newName":"b","newTag":"1"},{"name":"host:80/c","newName":"host:80/c","newTag":"2"},{"name":"d","newName":"d","digest":"sha256:f"},{"name":"e","newTag":"3"}]`,
		"commonLabels: {app: '${ARGOCD_APP_NAME}'}":                                        `"commonLabels":{"app":"web"}`,
		"commonLabels: {a: b}, labelWithoutSelector: true, labelIncludeTemplates: true":    `"labels":[{"pairs":{"a":"b"},"includeTemplates":true}]`,
		"commonAnnotations: {a: $ARGOCD_APP_NAME}":                                         `"commonAnnotations":{"a":"$ARGOCD_APP_NAME"}`,
		"commonAnnotations: {a: $ARGOCD_APP_NAMESPACE}, commonAnnotationsEnvsubst: true":   `"commonAnnotations":{"a":"shop"}`,
		"replicas: [{name: web, count: '2'}]":                                              `"replicas":[{"name":"web","count":2}]`,
		"components: [../none, ../docs], ignoreMissingComponents: true, namePrefix: front": `"components":[]`,
	} {
		fixture.InFolder(t, application("source: {"+inRepository+"path: web, kustomize: {"+options+"}}")+"-- web/kustomization.yaml --\nresources: []\n-- docs/README.md --\n")
		session, got := standin.Session(t), ""
		session.Substitute = func(c sandbox.Command) ([]byte, error) {
			got = string(render.Document("", []byte(fixture.Text(t, c.Folder+"/layer-0/kustomization.yaml"))).Node.AppendJSON(nil))
			return nil, nil
		}
		gitops.Follow(t, session, follow.Request{})
		if !strings.Contains(got, want) {
			t.Errorf("with %s, kustomize gets\n%s\nwhich lacks %s", options, got, want)
		}
	}
}

func TestWhereAnObjectIsWritten(t *testing.T) {
	builds := gitops.Case{Files: applicationSet("", "list: {elements: [{name: a}]}", "path: web") + "-- web/web.yaml --\n" + gitops.Deployment("web", "1")}.Builds(t)
	app, web := builds[0].Objects()[0], builds[1].Objects()[0]
	place := func(file string, at manifest.Position) string { return fmt.Sprint(file, ":", at.Line) }
	if got := place(web.Place("spec.replicas", false)); got != "web/web.yaml:6" || web.Slots("spec.replicas")[0].File != "web/web.yaml" {
		t.Errorf("the replicas are placed at %s, and not in their file", got)
	}
	if slot := app.Slots("spec.source")[0]; slot.Path != "spec.template.spec.source" {
		t.Errorf("a change to a generated Application goes to %s, and not to the template", slot.Path)
	}
}
