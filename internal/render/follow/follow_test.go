package follow_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/follow"
	"github.com/topospread/topospread/internal/render/helm"
	"github.com/topospread/topospread/internal/render/sandbox"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/gitops"
	"github.com/topospread/topospread/internal/testkit/standin"
)

const ownSource = "sourceRef: {kind: GitRepository, name: flux-system}"

func file(name string, documents ...string) string {
	return "-- " + name + " --\n" + strings.Join(documents, "\n---\n") + "\n"
}

func kustomization(name, path, more string) string {
	return "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: " + name + "}, spec: {" +
		ownSource + ", path: '" + path + "', " + more + "}}"
}

func helmRelease(more string) string {
	return "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web}, spec: {chart: {spec: {chart: charts/web, " +
		ownSource + "}}, " + more + "}}"
}

func application(name, cluster, path string) string {
	return "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: " + name + "}, spec: {destination: {name: " +
		cluster + "}, source: {repoURL: '" + gitops.URL + "', path: " + path + "}}}"
}

var web = file("web/web.yaml", gitops.Deployment("web", "2"))

func TestWhereChainsBegin(t *testing.T) {
	base := file("base/kustomization.yaml", "resources: [web.yaml]") + file("base/web.yaml", gitops.Deployment("web", "2"))
	const prodPatch = `{patch: '{kind: Kustomization, metadata: {name: flux-system}, spec: {path: ./prod, postBuild: {substitute: {ENV: prod}}}}'}`
	inProd := file("apps/prod/web.yaml", gitops.Deployment("web", "2")) + file("flux/web.yaml", kustomization("web", "./apps/${ENV}", ""))
	gitops.Run(t, []gitops.Case{
		{Name: "a chart alone", Files: gitops.Chart, Want: []string{"web=3"}},
		{Name: "with the values of the command line", Files: gitops.Chart + file("one.yaml", "replicas: 1"), Request: follow.Request{Values: []follow.ValuesFile{{Name: "one.yaml"}}, Namespace: "shop"}, Want: []string{"shop/web=1"}},
		{Name: "or of a pipe", Files: gitops.Chart, Request: follow.Request{Values: []follow.ValuesFile{{Name: "<stdin>", Text: []byte("replicas: 4")}}}, Want: []string{"web=4"}},
		{Name: "the project file's builds", Files: gitops.Chart + base, Want: []string{"front=5", "web=2"}, Request: follow.Request{Declared: []follow.Declared{
			{Folder: "charts/web", IsChart: true, Release: "front", Set: []string{"replicas=5"}}, {Folder: "base"},
		}}},
		{Name: "a base is no root", Files: base + file("prod/kustomization.yaml", "{resources: [../base], namespace: prod}"), Want: []string{"prod/web=2"}},
		{Name: "a chart that a release uses is not built alone", Files: gitops.Chart + file("apps.yaml", helmRelease("values: {replicas: 1}")), Want: []string{"web=1"}},
		{Name: "nor one that a chart's release uses", Want: []string{"front=3"}, Files: gitops.Chart + file("all/Chart.yaml", "name: all") + file("all/templates/a.yaml", application(`{{ "front" }}`, "in-cluster", "charts/web"))},
		{Name: "each folder of Flux is a cluster", Files: web + file("east/a.yaml", kustomization("web", "web", "")) + file("west/a.yaml", kustomization("web", "web", "")), Want: []string{"east: web=2", "west: web=2"}},
		{Name: "Flux manages itself", Want: []string{"prod: web=2"}, Files: web + file("prod/web.yaml", kustomization("web", "web", "")) +
			file("prod/flux-system/kustomization.yaml", "resources: [sync.yaml]") + file("prod/flux-system/sync.yaml", kustomization("flux-system", "./prod", ""))},
		{Name: "a root that a kustomization builds", Want: []string{"prod: web=2"}, Files: inProd + file("flux/root.yaml", kustomization("flux-system", "./${ENV}", "")) +
			file("flux/defaults.yaml", kustomization("defaults", "./none", "")) +
			file("prod/kustomization.yaml", "{resources: [../flux/root.yaml, ../flux/web.yaml], patches: ["+prodPatch+", {path: ../flux/defaults.yaml}]}")},
		{Name: "a root that patches itself", Want: []string{"prod: web=2"}, Files: inProd + file("prod/root.yaml", kustomization("flux-system", "./prod", "")) +
			file("prod/kustomization.yaml", "{resources: [root.yaml, ../flux/web.yaml], patches: ["+prodPatch+"]}")},
		{Name: "a patch is never a release", Files: file("patch.yaml",
			"{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: a}, spec: {values: {}}}",
			"{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}, spec: {source: {path: a}}}")},
		{Name: "nor is a template", Files: file("prod/a.yaml.j2", kustomization("a", "#{ path }#", ""))},
		{Name: "one release that two builds deploy", Want: []string{"prod: web=3"}, Files: gitops.Chart + file("apps/web.yaml", helmRelease("")) + file("prod/a.yaml", kustomization("a", "apps", ""), kustomization("b", "apps", ""))},
		{Name: "a cycle", Want: []string{"it is in a cycle: the Application a deploys the Application b deploys the Application a"}, Files: file("a/b.yaml", application("b", "in-cluster", "b")) + file("b/a.yaml", application("a", "in-cluster", "a")) + file("root.yaml", application("a", "in-cluster", "a"))},
		{Name: "an excluded release", Files: web + file("a.yaml", application("a", "east", "web")), Request: follow.Request{IsExcluded: func(name string) bool { return name == "a.yaml" }}},
		{Name: "a remote resource that cannot be had hides no release", Want: []string{"prod: web=3", "the Kustomization a fails: apps"}, Files: gitops.Chart + file("prod/a.yaml", kustomization("a", "apps", "")) +
			file("apps/kustomization.yaml", "resources: ['https://example.test/a/b//crds', web.yaml]") + file("apps/web.yaml", helmRelease(""))},
	})
}

func TestEachClusterHasItsOwnObjects(t *testing.T) {
	const from = "postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}"
	files := file("web/web.yaml", gitops.Deployment("web", "${SIZE}")) + file("west/a.yaml", kustomization("web", "web", from)) +
		file("east/a.yaml", kustomization("web", "web", from), "{kind: ConfigMap, metadata: {name: vars}, data: {SIZE: '4'}}")
	given := func(size string) render.Given { return render.Given{Variables: map[string]string{"SIZE": size}} }
	gitops.Run(t, []gitops.Case{
		{Name: "in its folder", Files: files, Want: []string{"east: web=4", "west: web=${SIZE}"}},
		{Name: "in the project file", Files: files, Want: []string{"east: web=4", "west: web=6"}, Request: follow.Request{Given: given("5"), GivenByCluster: map[string]render.Given{"west": given("6")}}},
	})
}

func TestAChartIsNotJudgedByDefaultsThatNobodyDeploys(t *testing.T) {
	named := func(name string) []string { return []string{"the chart charts/web fails: " + name + " names it"} }
	helmfile := file("env/helmfile.yaml", "releases:\n- name: {{ .Values.name }}\n  chart: ../charts/web")
	gitops.Run(t, []gitops.Case{
		{Name: "a helmfile", Files: gitops.Chart + helmfile, Want: named("env/helmfile.yaml")},
		{Name: "Terraform", Files: gitops.Chart + file("infra/main.tf", `  chart = "${path.module}/../charts/web"`), Want: named("infra/main.tf")},
		{Name: "Skaffold", Files: gitops.Chart + file("skaffold.yaml", "releases: [{chartPath: charts/web}]"), Want: named("skaffold.yaml")},
		{Name: "a ResourceSet", Files: gitops.Chart + file("set.yaml", "{apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSet, spec: {resources: ["+helmRelease("")+"]}}"), Want: named("set.yaml")},
		{Name: "another chart", Files: gitops.Chart + file("helmfile.yaml", "releases: [{chart: stable/web}]"), Want: []string{"web=3"}},
		{Name: "a workflow that lints it", Files: gitops.Chart + file(".github/workflows/a.yaml", "with: {chart: charts/web}"), Want: []string{"web=3"}},
		{Name: "the user gives values", Files: gitops.Chart + helmfile, Request: follow.Request{Parameters: []helm.Parameter{{Argument: "replicas=1"}}}, Want: []string{"web=1"}},
		{Name: "the project file lists it", Files: gitops.Chart + helmfile, Request: follow.Request{Declared: []follow.Declared{{Folder: "charts/web", IsChart: true}}}, Want: []string{"web=3"}},
	})
}

// runs follows some files, and returns what they deploy and how often a program was started.
func runs(t *testing.T, files string, request follow.Request) (lines []string, count int) {
	fixture.InFolder(t, files)
	session, started := standin.Session(t), make(chan bool, 100)
	session.Substitute = func(c sandbox.Command) ([]byte, error) {
		started <- true
		return standin.Run(c)
	}
	lines = gitops.Lines(gitops.Follow(t, session, request))
	return lines, len(started)
}

func TestOnlyTheChosenClusterIsBuilt(t *testing.T) {
	ofFlux := web + gitops.Chart + file("east/a.yaml", kustomization("web", "web", "")) + file("west/a.yaml", kustomization("web", "web", "targetNamespace: a"))
	ofArgoCD := gitops.Chart + file("root.yaml", application("root", "in-cluster", "apps")) + file("other/kustomization.yaml", "resources: []") +
		file("apps/a.yaml", application("a", "east", "charts/web"), application("b", "west", "charts/web"))
	for files, want := range map[string]string{ofFlux: "east: web=2", ofArgoCD: "east: a=3"} {
		if got, count := runs(t, files, follow.Request{Cluster: "east"}); !slices.Equal(got, []string{want}) || count != 1 {
			t.Errorf("%d runs of a program gave %q, want one that gives %q", count, got, want)
		}
	}
	const set = "{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: set}, spec: {generators: [{clusters: {}}], template: {}}}"
	got, _ := runs(t, file("a.yaml", set), follow.Request{Cluster: "east"})
	if len(got) != 1 || !strings.HasPrefix(got[0], "east: the ApplicationSet set is unseen") {
		t.Errorf("an ApplicationSet that may deploy to the chosen cluster must be named there, but got %q", got)
	}
}

func TestChartsGetTheAPIsOfTheRepositorysCRDs(t *testing.T) {
	const crd = "{kind: CustomResourceDefinition, metadata: {name: a}, spec: {group: keda.sh, names: {kind: ScaledObject}, versions: [{name: v1alpha1, served: true}]}}"
	const api = "keda.sh/v1alpha1/ScaledObject"
	asking := gitops.Chart + file("charts/web/templates/web.yaml", gitops.Deployment("web", `{{ if .Capabilities.APIVersions.Has "`+api+`" }}1{{ else }}3{{ end }}`))
	inProd := asking + file("apps/web.yaml", helmRelease("")) + file("prod/a.yaml", kustomization("apps", "apps", ""))
	operator := file("charts/keda/Chart.yaml", "name: keda") + file("charts/keda/crds/a.yaml", crd) + file("apps/z.yaml", strings.ReplaceAll(helmRelease(""), "web", "keda"))
	given := func(apis ...string) follow.Request {
		return follow.Request{Given: render.Given{APIs: append([]string{}, apis...)}}
	}
	const remedy = "add to .topospread.yaml: apiVersions: [keda.sh/v1alpha1]"
	gitops.Run(t, []gitops.Case{
		{Name: "of a Kustomization", Files: inProd + file("apps/crd.yaml", crd), Want: []string{"prod: web=1"}},
		{Name: "of another chart", Files: inProd + operator, Want: []string{"prod: web=1"}},
		{Name: "of a file, outside any cluster", Files: asking + file("crd.yaml", crd), Want: []string{"web=1"}},
		{Name: "not of another cluster", Files: inProd + file("crds/crd.yaml", crd) + file("test/a.yaml", kustomization("crds", "crds", "")), Want: []string{"prod: web=3", remedy}},
		{Name: "of the project file", Files: inProd, Request: given("keda.sh/v1alpha1"), Want: []string{"prod: web=1"}},
		{Name: "whose list is complete", Files: inProd, Request: given(), Want: []string{"prod: web=3"}},
		{Name: "an API that moves no pod does not matter", Want: []string{"web=3"}, Files: gitops.Chart + file("charts/web/templates/more.yaml", `{{ if .Capabilities.APIVersions.Has "`+api+`" }}kind: ServiceMonitor{{ end }}`)},
		{Name: "a chart that insists", Want: []string{"is unseen: its chart fails unless the cluster has " + api}, Files: gitops.Chart + file("charts/web/templates/more.yaml", `{{ if not (.Capabilities.APIVersions.Has "`+api+`") }}{{ fail "install KEDA" }}{{ end }}`)},
		{Name: "a chart that looks up a Secret", Want: []string{"is unseen: its chart looks up objects in the cluster"}, Files: gitops.Chart + file("charts/web/templates/more.yaml", `{{ if not (lookup "v1" "Secret" "a" "b") }}{{ fail "no Secret" }}{{ end }}`)},
	})
}

func TestAChartThatPlacesItsPodsOtherwiseInAnUpgradeIsUnknown(t *testing.T) {
	withReplicas := func(template string) string {
		return gitops.Chart + file("charts/web/templates/web.yaml", gitops.Deployment("web", template))
	}
	inUpgrade := func(template string) string {
		return gitops.Chart + file("charts/web/templates/more.yaml", "{{ if .Release.IsUpgrade }}"+template+"{{ end }}")
	}
	const unknown = "depends on what the chart makes in an upgrade"
	const hook = "{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {helm.sh/hook: pre-upgrade}}}"
	fewer := withReplicas(`{{ if .Release.IsUpgrade }}1{{ else }}3{{ end }}`)
	gitops.Run(t, []gitops.Case{
		{Name: "other replicas", Files: fewer, Want: []string{"web=3", unknown}},
		{Name: "under Flux", Files: fewer + file("apps/web.yaml", helmRelease("")) + file("prod/a.yaml", kustomization("apps", "apps", "")), Want: []string{"prod: web=3", unknown}},
		{Name: "Argo CD never upgrades", Files: fewer + file("apps.yaml", application("web", "east", "charts/web")), Want: []string{"east: web=3"}},
		{Name: "the replicas that run", Want: []string{"web=3", unknown}, Files: withReplicas(`{{ with lookup "apps/v1" "Deployment" "a" "web" }}{{ .spec.replicas }}{{ else }}3{{ end }}`)},
		{Name: "a replica for each node", Want: []string{"web=3", unknown}, Files: withReplicas(`{{ with lookup "v1" "Node" "" "" }}{{ len .items }}{{ else }}3{{ end }}`)},
		{Name: "another workload", Files: inUpgrade(gitops.Deployment("more", "1")), Want: []string{"web=3", unknown}},
		{Name: "a hook does not last", Files: inUpgrade(hook), Want: []string{"web=3"}},
		{Name: "a refusal says nothing of the pods", Files: inUpgrade(`{{ fail "give the old password" }}`), Want: []string{"web=3"}},
		{Name: "nor does one in a pipeline", Files: inUpgrade(`{{ printf "give %s" "it" | fail -}}`), Want: []string{"web=3"}},
		{Name: "nor a value that is required", Files: inUpgrade(`{{ $old := required "give it" .Values.password }}`), Want: []string{"web=3"}},
		{Name: "a refusal hides nothing", Files: inUpgrade(`{{ fail "give it" }}` + gitops.Deployment("more", "1")), Want: []string{"web=3", unknown}},
		{Name: "an upgrade that cannot be rendered", Files: inUpgrade(`{{ index .Values.old 0 }}`), Want: []string{"web=3", unknown}},
	})
}

func TestProgressOnlyGrows(t *testing.T) {
	var shares []float64
	many := file("apps/a.yaml", application("a", "a", "web"), application("b", "b", "web"), application("c", "c", "web"))
	runs(t, web+many+file("root.yaml", application("root", "in-cluster", "apps")), follow.Request{Progress: func(share float64) { shares = append(shares, share) }})
	if len(shares) != 4 || !slices.IsSorted(shares) || shares[3] > 1 {
		t.Errorf("four builds gave the shares %v", shares)
	}
}

func TestAnEndedContextLeavesWhatWasBuilt(t *testing.T) {
	fixture.InFolder(t, gitops.Chart+file("apps/web.yaml", helmRelease(""), gitops.Deployment("plain", "1"))+file("prod/a.yaml", kustomization("apps", "apps", "")))
	ctx, cancel := context.WithCancelCause(t.Context())
	request := follow.Request{Files: []string{"prod/a.yaml"}, Progress: func(float64) { cancel(errors.New("stopped")) }}
	got := gitops.Lines(follow.Builds(ctx, standin.Session(t), request))
	if want := []string{"prod: plain=1", "prod: the HelmRelease web fails: stopped"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhatReleasesOutsideARunRead(t *testing.T) {
	withValues := strings.Replace(application("a", "east", "charts/web"), "path:", "helm: {valueFiles: ['/env/{{name}}.yaml', own.yaml]}, path:", 1)
	fixture.InFolder(t, gitops.Chart+web+file("apps.yaml", withValues, application("b", "east", "web")))
	outside := follow.OutsideOf(standin.Session(t).Files, ".", []string{"web/web.yaml"}, nil)
	for name, want := range map[string]bool{
		"env/prod.yaml": true, "charts/web/own.yaml": true, "charts/web/values.yaml": true, "web/new.yaml": true,
		"charts/web/other.yaml": false, "web/web.yaml": false, "elsewhere.yaml": false,
	} {
		if got := outside.Reads(name); got != want {
			t.Errorf("Reads(%s) = %t", name, got)
		}
	}
}
