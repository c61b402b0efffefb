package flux_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/follow"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/gitops"
)

// helmRelease returns the chart, and then begins apps.yaml with a HelmRelease of it.
func helmRelease(spec string) string {
	return gitops.Chart + "-- apps.yaml --\n" + object("HelmRelease", "web", "spec: {chart: {spec: {chart: ./charts/web, "+ownSource+"}}, "+spec+"}")
}

func TestWhatAHelmReleaseDeploys(t *testing.T) {
	const fromConfigMap = "valuesFrom: [{kind: ConfigMap, name: v}]"
	four := object("ConfigMap", "v", "data: {values.yaml: 'replicas: 4', size: '7'}")
	withFiles := func(fields string) string {
		return strings.Replace(helmRelease(""), ownSource, ownSource+", "+fields, 1) + "-- one.yaml --\nreplicas: 1\n"
	}
	published := func(fields string) string {
		return gitops.Chart + "-- charts/web/small.yaml --\nreplicas: 1\n-- apps.yaml --\n" + object("HelmRepository", "all", "spec: {url: 'https://charts.example.test'}") +
			object("HelmChart", "web", "spec: {chart: web, sourceRef: {kind: HelmRepository, name: all}, "+fields+"}") +
			object("HelmRelease", "web", "spec: {chartRef: {kind: HelmChart, name: web}}")
	}
	charts := map[string]string{"https://charts.example.test": "charts", "oci://example.test/charts": "charts"}
	inRegistry := func(ref string) string {
		return "-- apps.yaml --\n" + object("OCIRepository", "web", "spec: {url: 'oci://example.test/charts/web', ref: {"+ref+"}}") +
			object("HelmRelease", "web", "spec: {chartRef: {kind: OCIRepository, name: web}}")
	}
	gitops.Run(t, []gitops.Case{
		{Name: "the name has the targetNamespace", Files: helmRelease("targetNamespace: shop"), Want: []string{"shop/shop-web=3"}},
		{Name: "releaseName wins", Files: helmRelease("targetNamespace: shop, releaseName: front"), Want: []string{"shop/front=3"}},
		{Name: "a long name is hashed", Files: helmRelease("releaseName: " + strings.Repeat("a", 54)), Want: []string{strings.Repeat("a", 40) + "-a3f01b693925=3"}},
		{Name: "valuesFrom", Files: helmRelease(fromConfigMap) + four, Want: []string{"web=4"}},
		{Name: "inline values win over it", Files: helmRelease(fromConfigMap+", values: {replicas: 5}") + four, Want: []string{"web=5"}},
		{Name: "a targetPath", Files: helmRelease("valuesFrom: [{kind: ConfigMap, name: v, valuesKey: size, targetPath: replicas}]") + four, Want: []string{"web=7"}},
		{Name: "a key that is not there", Files: helmRelease("valuesFrom: [{kind: ConfigMap, name: v, valuesKey: none}]") + four, Want: []string{
			`the ConfigMap v has no key "none"`, "the chart charts/web fails: a release that was not followed names it",
		}},
		{Name: "an optional one", Files: helmRelease("valuesFrom: [{kind: ConfigMap, name: v, valuesKey: none, optional: true}]") + four, Want: []string{"web=3"}},
		{Name: "postRenderers", Files: helmRelease("postRenderers: [{kustomize: {patches: [{target: {kind: Deployment}, patch: '[{op: add, path: /spec/replicas, value: 8}]'}]}}]"), Want: []string{"web=8"}},
		{Name: "valuesFiles", Files: withFiles("valuesFiles: [one.yaml, none.yaml], ignoreMissingValuesFiles: true"), Want: []string{"web=1"}},
		{Name: "one that is missing", Files: withFiles("valuesFiles: [none.yaml]"), Want: []string{`the HelmRelease web fails: there is no "none.yaml"`, "the chart charts/web fails"}},
		{Name: "valuesFiles of a published chart", Files: published("valuesFiles: [small.yaml]"), Mapped: charts, Want: []string{"web=1"}},
		{Name: "one that it lacks", Files: published("valuesFiles: [none.yaml]"), Mapped: charts, Want: []string{`the chart has no values file "none.yaml"`}},
		{Name: "one that it may lack", Files: published("valuesFiles: [small.yaml, none.yaml], ignoreMissingValuesFiles: true"), Mapped: charts, Want: []string{"web=1"}},
		{Name: "a mapped registry is not asked", Files: inRegistry("semver: '${RANGE}'") + gitops.Chart, Mapped: charts, Want: []string{"web=3"}},
		{Name: "nor is it if the folder lacks the chart", Files: inRegistry("tag: 1.0.0"), Mapped: charts, Want: []string{"the HelmRelease web fails: it is mapped to charts"}},
		{Name: "a version that is not known", Files: inRegistry("tag: '${TAG}'"), Want: []string{"the HelmRelease web is unseen: the value of ${TAG} is not known"}},
	})
}

func TestEachUnknownValueHasTheLineThatSettlesIt(t *testing.T) {
	fromSecret := helmRelease("valuesFrom: [{kind: Secret, name: v}]")
	const offered = `{kind: Secret, metadata: {name: v}, stringData: {values.yaml: "{}"}}`
	encrypted := object("Secret", "v", "stringData: {values.yaml: 'ENC[AES256_GCM,x]'}")
	givenSecret := follow.Request{Given: render.Given{Objects: gitops.Objects(strings.Replace(offered, "{}", "replicas: 2", 1))}}
	size, oneLetter := "valuesFrom: [{kind: Secret, name: v, valuesKey: size, targetPath: size}]", withVariables(map[string]string{"size": "s"})
	// The later file takes the place of the chart's template.
	template := func(replicas string) string {
		return "-- charts/web/templates/web.yaml --\n" + gitops.Deployment("web", replicas)
	}
	measured := template("{{ len .Values.size }}")
	demanding := template(`{{ if lt (len .Values.size) 3 }}1{{ else }}{{ fail "bad size" }}{{ end }}`)
	gitops.Run(t, []gitops.Case{
		{Name: "a missing Secret", Files: fromSecret, Want: []string{"web=3", "the values in the Secret v; with those of its values that bear on placement, add to .topospread.yaml: objects: [" + offered + "]"}},
		{Name: "is settled", Files: fromSecret, Request: givenSecret, Want: []string{"web=2"}},
		{Name: "an encrypted one too", Files: fromSecret + encrypted, Request: givenSecret, Want: []string{"web=2"}},
		{Name: "a chart that fails without it", Files: fromSecret + template(`{{ fail "no password" }}`), Want: []string{"the HelmRelease web is unseen: its chart fails without the values in the Secret v"}},
		{Name: "a value that the chart changes", Files: helmRelease(size) + measured, Want: []string{"web=7", "the value of ${size}; add to .topospread.yaml: variables: {size: VALUE}"}},
		{Name: "is settled by a variable", Files: helmRelease(size) + measured, Request: oneLetter, Want: []string{"web=1"}},
		{Name: "one that it passes on is judged where it lands", Files: helmRelease(size) + template("{{ .Values.size }}"), Want: []string{"web=${size}"}},
		{Name: "a chart that refuses the placeholder", Files: helmRelease(size) + demanding, Want: []string{"is unseen: its chart fails without the value of ${size}"}},
		{Name: "a chart that fails anyway", Files: helmRelease(size) + template(`{{ fail "broken" }}`), Want: []string{"the HelmRelease web fails: helm template failed"}},
		{Name: "an encrypted value", Files: helmRelease("values: {size: 'ENC[AES256_GCM,x]'}") + measured, Want: []string{"web=17", "the encrypted value size; add to .topospread.yaml: variables: {size: VALUE}"}},
		{Name: "is settled by its key", Files: helmRelease("values: {size: 'ENC[AES256_GCM,x]'}") + measured, Request: oneLetter, Want: []string{"web=1"}},
	})
}

func TestAChangeThatNoValueSetsGoesIntoAPostRenderer(t *testing.T) {
	web := gitops.Case{Files: helmRelease("")}.Builds(t)[0].Objects()[0]
	slots := web.Slots("spec.replicas")
	toFive := func(*manifest.Node) *manifest.Node { return manifest.NewInt(5) }
	edited := fixture.Must(slots[len(slots)-1].Write([]byte(fixture.Text(t, "apps.yaml")), toFive))(t)
	got := gitops.Lines(gitops.Case{Files: gitops.Chart + "-- apps.yaml --\n" + string(edited)}.Builds(t))
	if !slices.Equal(got, []string{"web=5"}) {
		t.Errorf("after the change, it deploys %q:\n%s", got, edited)
	}
}
