package helm_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/helm"
	"github.com/topospread/topospread/internal/render/sandbox"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/standin"
)

const chart = `
-- app/values.yaml --
tier: chart
api:
  topologySpreadConstraints: []
web:
  topologySpreadConstraints: [{topologyKey: rack}]
-- app/large.yaml --
tier: chart-file
-- app/templates/web.yaml --
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: {tier: "{{ .Values.tier }}", release: {{ .Release.Name }}}
spec:
  replicas: 3
  template:
    spec:
      topologySpreadConstraints: {{ toYaml .Values.web.topologySpreadConstraints | nindent 6 }}
-- app/Chart.yaml --
name: app
`

// build renders a release, and returns the call of helm with the names of the files that it was given.
func build(t *testing.T, s *render.Session, r *helm.Release) (b *render.Build, args, given []string) {
	s.Substitute = func(c sandbox.Command) ([]byte, error) {
		args = c.Args
		copied := fixture.Must(render.FilesIn(c.Folder))(t)
		for _, name := range fixture.Must(copied.List(c.Folder))(t) {
			given = append(given, filepath.ToSlash(strings.TrimPrefix(name, c.Folder)[1:]))
		}
		return standin.Run(c)
	}
	b = &render.Build{Renderer: r}
	b.Output, b.Err = r.Render(t.Context(), s)
	return b, args, given
}

func tier(name string) helm.Values { return helm.ValuesOf(name+".yaml", []byte("tier: "+name)) }

func TestWhichValuesWin(t *testing.T) {
	fixture.InFolder(t, chart)
	for want, release := range map[string]helm.Release{
		"chart":      {Fallback: []helm.Values{tier("fallback")}},
		"chart-file": {ChartValues: []string{"large.yaml"}},
		"last":       {ChartValues: []string{"large.yaml"}, Values: []helm.Values{tier("first"), tier("last")}},
		"parameter":  {Values: []helm.Values{tier("last")}, Parameters: []helm.Parameter{{Argument: "tier=parameter"}}},
		"<no value>": {ReplacesDefaults: true, Values: []helm.Values{helm.ValuesOf("", []byte("web: {topologySpreadConstraints: [{}]}"))}},
	} {
		release.Chart.Folder = "app"
		b, _, _ := build(t, standin.Session(t), &release)
		if b.Err != nil || b.Objects()[0].Text("metadata", "labels", "tier") != want {
			t.Errorf("want the tier %q, got the error %v and:\n%s", want, b.Err, b.Text)
		}
	}
}

func TestHelmIsCalledAsAnInstallWouldBeAndTakesNoNameForAFlag(t *testing.T) {
	fixture.InFolder(t, chart)
	s := standin.Session(t)
	s.KubeVersion, s.APIs = "1.30", []string{"example.com/v1/Thing"}
	_, args, _ := build(t, s, &helm.Release{Chart: helm.Chart{Folder: "app"}, Name: "--post-renderer=x", Namespace: "shop"})
	if end := args[len(args)-3:]; !slices.Equal(end, []string{"--", "--post-renderer=x", "./chart"}) {
		t.Errorf("the name must come after --, but the call ends in %q", end)
	}
	for _, want := range []string{"--namespace=shop", "--kube-version=1.30", "policy/v1/PodDisruptionBudget", "example.com/v1/Thing"} {
		if !strings.Contains(strings.Join(args, " "), want) {
			t.Errorf("the call lacks %s", want)
		}
	}
	if got := helm.NameFor("charts/My_App.v2"); got != "my-app-v2" {
		t.Errorf("a release is named %q after its folder", got)
	}
}

func TestWhatAChartMayBringAlong(t *testing.T) {
	dependsOn := func(repository string) string {
		return fmt.Sprintf("dependencies: [{name: lib, repository: '%s'}]\n-- lib/Chart.yaml --\nname: lib\n", repository)
	}
	for name, c := range map[string]struct{ more, given, flag, refusal string }{
		"a dependency in the checkout": {more: dependsOn("file://../lib"), given: "chart/charts/lib/Chart.yaml"},
		"a vendored dependency":        {more: dependsOn("https://example.com") + "-- app/charts/lib-1.0.0.tgz --\n", given: "chart/charts/lib-1.0.0.tgz"},
		"a mapped dependency":          {more: dependsOn("https://mapped.example.com"), given: "chart/charts/lib/Chart.yaml"},
		"a dependency outside":         {more: dependsOn("file://../../lib"), refusal: "give --allow"},
		"a dependency on itself":       {more: dependsOn("file://."), refusal: "depends on itself"},
		"a repository on this machine": {more: dependsOn("git+file:///home"), refusal: "is on this machine"},
		"a link that leads out":        {more: "-- app/note --\n-> ../../note\n-- ../note --\n", refusal: "app/note leads out of the checkout"},
		"such a link, ignored":         {more: "-- app/note --\n-> ../../note\n-- ../note --\n-- app/.helmignore --\nnote\n"},
		"a schema that names a file":   {more: "-- app/values.schema.json --\n{\"$ref\": \"FILE:///etc/x\"}", refusal: "may read nothing outside the chart"},
		"a subchart's that does":       {more: "-- app/charts/a/values.schema.json --\n{\"$ref\": \"file:///etc/x\"}", refusal: "may read nothing outside the chart"},
		"one that helm never reads":    {more: "-- app/test/values.schema.json --\n{\"$ref\": \"file://../x\"}", flag: "--skip-schema-validation"},
		"a schema that names a URL":    {more: "-- app/values.schema.json --\n{\"$ref\": \"https://example.com\"}", flag: "--skip-schema-validation"},
		"a schema of its own":          {more: "-- app/values.schema.json --\n{\"$schema\": \"http://json-schema.org/draft-07/schema#\", \"$ref\": \"#/a\"}"},
	} {
		t.Run(name, func(t *testing.T) {
			fixture.InFolder(t, chart+c.more)
			s := standin.Session(t)
			s.Sources.Mapped = map[string]string{"https://mapped.example.com": "."}
			b, args, given := build(t, s, &helm.Release{Chart: helm.Chart{Folder: "app"}})
			fixture.WantError(t, b.Err, c.refusal)
			if c.given != "" && !slices.Contains(given, c.given) {
				t.Errorf("helm was given %q, and not %s", given, c.given)
			}
			if slices.Contains(args, "--skip-schema-validation") != (c.flag != "") {
				t.Errorf("the schema must be skipped only if it leads elsewhere: %.80q", args)
			}
		})
	}
}

func TestAnErrorHasTheUsersFileNamesAndNoSecret(t *testing.T) {
	fixture.InFolder(t, chart+"-- app/templates/zz.yaml --\n{{ fail (print \"values-1.yaml has \" .Values.password \" and \" .Values.token) }}")
	secret := helm.ValuesOf("prod.yaml", []byte("password: Zebra7731"))
	secret.IsSecret = true
	b, _, _ := build(t, standin.Session(t), &helm.Release{
		Chart: helm.Chart{Folder: "app"}, Values: []helm.Values{secret},
		Parameters: []helm.Parameter{{Argument: "token=Okapi4410", IsSecret: true}},
	})
	fixture.WantError(t, b.WithoutSecrets(b.Err), "prod.yaml has ... and ...")
}

const prodValues = `web:
  topologySpreadConstraints:
  - topologyKey: zone
    maxSkew: 1
`

func TestAValueIsFoundWhereAPersonWouldEditIt(t *testing.T) {
	fixture.InFolder(t, chart)
	values := helm.ValuesOf("prod.yaml", []byte(prodValues))
	b, _, _ := build(t, standin.Session(t), &helm.Release{Chart: helm.Chart{Folder: "app"}, Values: []helm.Values{values}})
	for path, want := range map[fieldpath.Path]string{
		workload.Deployment.Constraints() + "[0].maxSkew": "prod.yaml:4",
		"spec.replicas":   "app/templates/web.yaml:7",
		"metadata.labels": "app/templates/web.yaml:5",
	} {
		if file, at := b.Objects()[0].Place(path, false); fmt.Sprint(file, ":", at.Line) != want {
			t.Errorf("%s is placed at %s:%d, want %s", path, file, at.Line, want)
		}
	}
}

func TestSlotsStartWithTheValueThatIsNamedLikeTheWorkload(t *testing.T) {
	fixture.InFolder(t, chart)
	encrypted := helm.ValuesOf("secret.yaml", []byte("sops: {mac: 'ENC[x]'}"))
	b, _, _ := build(t, standin.Session(t), &helm.Release{Chart: helm.Chart{Folder: "app"}, Values: []helm.Values{tier("prod"), encrypted}})
	slots := b.Objects()[0].Slots(workload.Deployment.Constraints())
	list := render.Document("", []byte("- topologyKey: zone\n  maxSkew: 1\n")).Node
	for i, want := range []string{"- topologyKey: zone", "topologySpreadConstraints: |", "zone:\n      maxSkew: 1"} {
		text := string(fixture.Must(slots[i].Write([]byte("tier: prod\n"), func(*manifest.Node) *manifest.Node { return list }))(t))
		if slots[i].File != "prod.yaml" || !strings.Contains(text, "web:") || !strings.Contains(text, want) {
			t.Errorf("slot %d must write %q under web in prod.yaml, but makes %s:\n%s", i, want, slots[i].File, text)
		}
	}
	if slots := b.Objects()[0].Slots("spec.replicas"); slots != nil {
		t.Error("no value is known to give the replicas, so there must be no slot")
	}
}

func TestALibraryChartIsNoRootOfItsOwn(t *testing.T) {
	fixture.InFolder(t, chart+"dependencies: [{name: lib, repository: 'file://../lib'}]\n-- lib/Chart.yaml --\ntype: library\n")
	files := standin.Session(t).Files
	app, _ := helm.RootAt(files, "app/Chart.yaml")
	lib, _ := helm.RootAt(files, "lib/Chart.yaml")
	if _, isRoot := helm.RootAt(files, "app/values.yaml"); isRoot || app.IsOnlyIncluded || !lib.IsOnlyIncluded || !slices.Contains(app.Pieces, "lib") {
		t.Errorf("got the roots %+v and %+v", app, lib)
	}
}

func TestAValueThatOnlyATemplateNamesIsASlot(t *testing.T) {
	fixture.InFolder(t, strings.Replace(chart, ".Values.web.topologySpreadConstraints", ".Values.web.podTopologySpread", 1))
	b, _, _ := build(t, standin.Session(t), &helm.Release{Chart: helm.Chart{Folder: "app"}, Parameters: []helm.Parameter{{Argument: "web.podTopologySpread.a=b"}}})
	isTheValue := func(s render.Slot) bool { return s.Path == "web.podTopologySpread" }
	if slots := b.Objects()[0].Slots(workload.Deployment.Constraints()); !slices.ContainsFunc(slots, isTheValue) {
		t.Errorf("web.podTopologySpread is none of %v", slots)
	}
}
