package flux_test

import (
	"testing"

	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/follow"
	"github.com/topospread/topospread/internal/testkit/gitops"
)

const ownSource = "sourceRef: {kind: GitRepository, name: flux-system}"

// object returns a document of one of Flux's kinds, or of a ConfigMap or a Secret.
func object(kind, name, fields string) string {
	apiVersion := map[string]string{
		"Kustomization": "kustomize.toolkit.fluxcd.io/v1", "HelmRelease": "helm.toolkit.fluxcd.io/v2",
		"FluxInstance": "fluxcd.controlplane.io/v1", "ConfigMap": "v1", "Secret": "v1",
	}[kind]
	if apiVersion == "" {
		apiVersion = "source.toolkit.fluxcd.io/v1"
	}
	return "---\n{apiVersion: " + apiVersion + ", kind: " + kind + ", metadata: {name: " + name + "}, " + fields + "}\n"
}

// kustomization begins prod/apps.yaml with the Kustomization web.
func kustomization(spec string) string {
	return "-- prod/apps.yaml --\n" + object("Kustomization", "web", "spec: {"+spec+"}")
}

func deployment(file, name, replicas string) string {
	return "-- " + file + " --\n" + gitops.Deployment(name, replicas)
}

func withVariables(variables map[string]string) follow.Request {
	return follow.Request{Given: render.Given{Variables: variables}}
}

func TestWhatAKustomizationDeploys(t *testing.T) {
	const web = ownSource + ", path: ./web"
	plain, variable := deployment("web/web.yaml", "web", "3"), deployment("web/web.yaml", "web", "${SIZE:=1}")
	const from = web + ", postBuild: {substituteFrom: [{kind: Secret, name: vars}]"
	gitops.Run(t, []gitops.Case{
		{Name: "targetNamespace", Files: kustomization(web+", targetNamespace: shop") + plain, Want: []string{"prod: shop/web=3"}},
		{Name: "patches", Files: kustomization(web+", patches: [{target: {kind: Deployment}, patch: '[{op: add, path: /spec/replicas, value: 4}]'}]") + plain, Want: []string{"prod: web=4"}},
		{Name: "a hidden folder is built, and what is ignored is not", Want: []string{"prod: a=1"}, Files: kustomization(web) + deployment("web/.more/a.yaml", "a", "1") +
			deployment("web/.github/b.yaml", "b", "1") + deployment("web/c.yaml", "c", "1") + "-- .sourceignore --\nc.yaml\n"},
		{Name: "a folder with a kustomization stands for itself", Want: []string{"prod: my-a=1"}, Files: kustomization(web) + deployment("web/a/a.yaml", "a", "1") +
			deployment("web/a/b.yaml", "b", "1") + "-- web/a/kustomization.yaml --\n{resources: [a.yaml], namePrefix: my-}\n"},
		{Name: "kubeConfig with a Secret", Files: kustomization(web+", kubeConfig: {secretRef: {name: east}}") + plain, Want: []string{"east: web=3"}},
		{Name: "kubeConfig with a ConfigMap", Files: kustomization(web+", kubeConfig: {configMapRef: {name: west}}") + plain, Want: []string{"west: web=3"}},
		{Name: "a path that is not there", Files: kustomization(web), Want: []string{`the Kustomization web fails: there is no "./web"`}},
		{Name: "an artifact made of one folder", Want: []string{"k8s/prod: web=3"}, Files: "-- k8s/prod/apps.yaml --\n" +
			object("Kustomization", "web", "spec: {sourceRef: {kind: OCIRepository, name: flux-system}, path: web}") + deployment("k8s/web/web.yaml", "web", "3")},

		{Name: "no variables leave a default as it is", Files: kustomization(web) + variable, Want: []string{"prod: web=${SIZE:=1}"}},
		{Name: "unless the strategy is Always", Files: kustomization(web+", postBuild: {substituteStrategy: Always}") + variable, Want: []string{"prod: web=1"}},
		{Name: "a variable from a Secret", Files: kustomization(from+"}") + object("Secret", "vars", "data: {SIZE: NA==}") + variable, Want: []string{"prod: web=4"}},
		{Name: "substitute wins over it", Files: kustomization(from+", substitute: {SIZE: '5'}}") + object("Secret", "vars", "data: {SIZE: NA==}") + variable, Want: []string{"prod: web=5"}},
		{Name: "a missing Secret could hide the default", Files: kustomization(from+"}") + variable, Want: []string{"prod: web=${SIZE}"}},
		{Name: "a given variable settles that", Files: kustomization(from+"}") + variable, Request: withVariables(map[string]string{"SIZE": "6"}), Want: []string{"prod: web=6"}},
		{Name: "but never replaces a known one", Files: kustomization(from+", substitute: {SIZE: '5'}}") + variable, Request: withVariables(map[string]string{"SIZE": "6"}), Want: []string{"prod: web=5"}},
		{Name: "a path with an unknown variable", Files: kustomization(from+"}") + "-- web/inner.yaml --\n" + object("Kustomization", "inner", "spec: {"+ownSource+", path: './${ENV}'}"), Want: []string{
			"the Kustomization inner is unseen: the value of ./${ENV} is not known; add to .topospread.yaml: variables: {ENV: VALUE}",
		}},
	})
}

func TestWhereASourceIs(t *testing.T) {
	const fromOther = "sourceRef: {kind: GitRepository, name: other}, path: ./web"
	other := object("GitRepository", "other", "spec: {url: 'https://example.test/other'}")
	mapped, copyOfOther := map[string]string{"https://example.test/other": "copy"}, deployment("copy/web/web.yaml", "web", "2")
	including := func(path string) string {
		return kustomization(ownSource+", path: "+path) + other +
			object("GitRepository", "flux-system", "spec: {url: '"+gitops.URL+"', include: [{repository: {name: other}, toPath: all/shared}]}")
	}
	const overlay = "-- app/kustomization.yaml --\nresources: [../all/shared/web/web.yaml]\n"
	const lacksOther = "the Kustomization web is unseen: the repository https://example.test/other is not at hand"
	gitops.Run(t, []gitops.Case{
		{Name: "not in the input", Files: kustomization(fromOther), Want: []string{"the GitRepository other is not in the input; add to .topospread.yaml: objects: [{kind: GitRepository, metadata: {name: other}, spec: {url: URL}}]"}},
		{Name: "given in the project file", Files: kustomization(fromOther) + copyOfOther, Mapped: mapped, Request: follow.Request{Given: render.Given{Objects: gitops.Objects(other)}}, Want: []string{"prod: web=2"}},
		{Name: "another repository", Files: kustomization(fromOther) + other, Want: []string{lacksOther}},
		{Name: "a Bucket", Files: kustomization("sourceRef: {kind: Bucket, name: b}, path: web") + object("Bucket", "b", "spec: {endpoint: example.test, bucketName: other}") + copyOfOther, Mapped: mapped, Want: []string{"prod: web=2"}},
		{Name: "a FluxInstance names it", Want: []string{"prod: web=3"}, Files: kustomization("sourceRef: {kind: GitRepository, name: fleet}, path: web") + deployment("web/web.yaml", "web", "3") +
			"-- prod/flux.yaml --\n" + object("FluxInstance", "flux", "spec: {sync: {name: fleet, kind: GitRepository, url: '"+gitops.URL+"', ref: refs/heads/main, path: prod}}")},
		{Name: "a FluxInstance elsewhere starts the cluster", Want: []string{"prod: web=3"}, Files: deployment("prod/web.yaml", "web", "3") +
			"-- install/flux.yaml --\n" + object("FluxInstance", "flux", "spec: {sync: {kind: GitRepository, url: '"+gitops.URL+"', path: ./prod}}")},
		{Name: "an include that is needed", Files: including("app") + overlay, Want: []string{lacksOther}},
		{Name: "an include that is not", Files: including("web") + deployment("web/web.yaml", "web", "3"), Want: []string{"prod: web=3"}},
		{Name: "an include as a resource", Files: including("app") + overlay + copyOfOther, Mapped: mapped, Want: []string{"prod: web=2"}},
		{Name: "an include as the path", Files: including("all/shared/web") + copyOfOther, Mapped: mapped, Want: []string{"prod: web=2"}},
		{Name: "an include under the path", Files: including("all") + copyOfOther + deployment("all/a.yaml", "a", "1"), Mapped: mapped, Want: []string{"prod: web=2", "prod: a=1"}},
	})
}

func artifactGenerator(operations string) string {
	return object("ArtifactGenerator", "all", "spec: {sources: [{alias: repo, kind: GitRepository, name: flux-system}], artifacts: [{name: web, copy: ["+operations+"]}]}")
}

func TestWhatAnArtifactGeneratorCopies(t *testing.T) {
	copying := func(path, operations string) string {
		return kustomization("sourceRef: {kind: ExternalArtifact, name: web}, path: "+path) + artifactGenerator(operations) +
			deployment("apps/web/a.yaml", "a", "1") + deployment("apps/web/b.yaml", "b", "2") + deployment("apps/db/c.yaml", "c", "3")
	}
	both := []string{"prod: a=1", "prod: b=2"}
	const two = "{from: '@repo/apps/web/**', to: '@artifact/web/'}, {from: '@repo/apps/db/**', to: '@artifact/db/'}"
	const several = "the ExternalArtifact web is made of several folders; if you have a copy, give --source ExternalArtifact/web=DIR"
	chart := "-- prod/apps.yaml --\n" + object("HelmRelease", "web", "spec: {chartRef: {kind: ExternalArtifact, name: web}}")
	gitops.Run(t, []gitops.Case{
		{Name: "the content of a folder", Files: copying(".", "{from: '@repo/apps/web/**', to: '@artifact/'}"), Want: both},
		{Name: "the folder itself", Files: copying("web", "{from: '@repo/apps/web/', to: '@artifact/'}"), Want: both},
		{Name: "exclude", Files: copying(".", "{from: '@repo/apps/web/**', to: '@artifact/', exclude: ['**/b.yaml']}"), Want: both[:1]},
		{Name: "one of two folders", Files: copying("db", two), Want: []string{"prod: c=3"}},
		{Name: "two folders together", Files: copying(".", two), Want: []string{several}},
		{Name: "a file from elsewhere", Files: copying(".", "{from: '@repo/apps/web/**', to: '@artifact/'}, {from: '@repo/apps/db/c.yaml', to: '@artifact/'}"), Want: []string{several}},
		{Name: "a mapped artifact", Files: copying(".", two), Mapped: map[string]string{"ExternalArtifact/web": "apps/web"}, Want: both},
		{Name: "values that are merged into a chart's", Want: []string{"web=1"}, Files: chart +
			artifactGenerator("{from: '@repo/charts/web/**', to: '@artifact/'}, {from: '@repo/one.yaml', to: '@artifact/values.yaml', strategy: Merge}") + gitops.Chart + "-- one.yaml --\nreplicas: 1\n"},
		{Name: "a template that is excluded", Files: chart + artifactGenerator("{from: '@repo/charts/web/**', to: '@artifact/', exclude: ['templates/web.yaml']}") + gitops.Chart},
	})
}
