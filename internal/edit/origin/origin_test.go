package origin_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/edit/origin"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/follow"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/standin"
)

var overZones = []corev1.TopologySpreadConstraint{{MaxSkew: 1, TopologyKey: "zone", WhenUnsatisfiable: corev1.DoNotSchedule}}

const budget = "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {maxUnavailable: 1}}"

// write builds what is under a path, and tries to make a change to each workload named web.
// It returns the last of those changes, and the new texts by file name.
func write(t *testing.T, path string, change origin.Change) (*origin.Change, map[string][]byte) {
	t.Helper()
	reader := source.NewReader(nil, false)
	defer reader.Close()
	reader.Programs().Substitute = standin.Run
	reader.AddPaths([]string{path})
	found := fixture.Must(reader.Find(source.Query{Paths: []string{path}}))(t)
	request := follow.Request{Files: source.FileNames(found), Progress: func(float64) {}}
	outputs, left := reader.Build(t.Context(), source.Plan{Request: request, Sources: render.Sources{Checkout: "."}}, found)
	var changes []*origin.Change
	for _, in := range outputs {
		for _, o := range in.Build.Objects() {
			if o.Kind == "Deployment" && o.Name() == "web" {
				own := change
				own.Ref = source.RefOfBuilt(in.Build, o.Object)
				changes = append(changes, &own)
			}
		}
	}
	if len(changes) == 0 {
		t.Fatalf("nothing was built: %v", outputs[0].Build.Err)
	}
	return changes[len(changes)-1], origin.Write(t.Context(), reader, slices.Concat(outputs, left), reader.Files(), changes).Changed()
}

func deployment(name, podSpec string) string {
	return "---\napiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: " + name + "\nspec:\n  template:\n    spec:\n      hostname: a\n" + podSpec
}

const (
	key       = "topologySpreadConstraints"
	takesList = "{{- with .Values." + key + " }}\n      " + key + ": {{ toYaml . | nindent 6 }}\n{{- end }}\n"
)

func chart(values, template string) string {
	return "-- app/Chart.yaml --\nname: app\n-- app/values.yaml --\n" + values + "\n-- app/templates/all.yaml --\n" + template
}

const release = `-- release.yaml --
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop, namespace: flux-system}
spec:
  chart: {spec: {chart: ./app, sourceRef: {kind: GitRepository, name: flux-system}}}
  values:
    other: 1
`

func TestWhereAChangeIsWritten(t *testing.T) {
	base := "-- base/kustomization.yaml --\nresources: [web.yaml]\n-- base/web.yaml --\n" + deployment("web", "")
	overlay := func(name string) string { return "-- " + name + "/kustomization.yaml --\nresources:\n- ../base\n" }
	two := base + overlay("prod") + overlay("test")
	inOverlays := func(file string) string { return strings.ReplaceAll("prod/FILE test/FILE", "FILE", file) }
	applications := "-- apps.yaml --\n{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: web}, " +
		"spec: {generators: [{clusters: {}}], template: {spec: {source: {path: '{{name}}'}}}}}\n"
	inEnvironments := strings.ReplaceAll(two, "-- prod/", "-- live/prod/")
	inEnvironments = strings.ReplaceAll(strings.ReplaceAll(inEnvironments, "-- test/", "-- live/test/"), "../base", "../../base")
	withList := deployment("web", "      "+key+":\n      - {maxSkew: 2, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}\n")
	fixedList := chart("a: 1", strings.TrimPrefix(withList, "---\n"))
	releases := release + strings.ReplaceAll(strings.ReplaceAll(release, "release.yaml", "second.yaml"), "name: shop, namespace: flux-system", "name: other, namespace: other")
	list, newBudget := origin.Change{List: overZones}, origin.Change{Budget: render.Document("", []byte(budget)).Node}
	for name, c := range map[string]struct {
		files, path string
		change      origin.Change
		// edited has the names of the files, and obstacle is for a change that cannot be made.
		edited, obstacle string
	}{
		"the values of a chart": {chart("a: 1", deployment("web", takesList)), ".", list, "app/values.yaml", ""},
		"the release, and not the chart that others share": {
			chart("a: 1", deployment("web", takesList)) + release, ".", list, "release.yaml", "",
		},
		"a chart that makes up a password": {
			chart("a: 1", deployment("web", takesList)+"---\n{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {a: {{ randAlphaNum 9 }} }}\n"),
			".", list, "app/values.yaml", "",
		},
		"a value that another workload reads too": {
			chart("a: 1", deployment("web", takesList)+deployment("api", takesList)), ".", list, "", "changes nothing else",
		},
		"a value that also changes another field": {
			chart("a: 1", deployment("web", takesList+"{{- if .Values."+key+" }}\n      hostNetwork: true\n{{- end }}\n")), ".", list, "", "changes nothing else",
		},
		"a value that breaks the build": {
			chart("a: 1", deployment("web", takesList+"{{- if .Values."+key+" }}{{ fail \"no\" }}{{ end }}\n")), ".", list, "", "changes nothing else",
		},
		"a chart that takes no list": {chart("a: 1", deployment("web", "")), ".", list, "", "no patch or value was found"},
		"encrypted values":           {chart("sops: {mac: 'ENC[x]'}", deployment("web", takesList)), ".", list, "", "SOPS has encrypted app/values.yaml"},
		"values whose comment would be lost": {
			chart(key+":\n- topologyKey: a # why\n- topologyKey: b # and why\n", deployment("web", takesList)), ".", list, "", "no patch or value",
		},
		"a kustomization's own file":                               {base, ".", list, "base/web.yaml", ""},
		"the overlay, and not its base":                            {base + overlay("prod"), "prod", list, "prod/kustomization.yaml", ""},
		"values that a release outside the input reads":            {chart("a: 1", deployment("web", takesList)) + release, "app", list, "", "no patch or value"},
		"the base, if every overlay wants the change":              {two, ".", list, "base/web.yaml", ""},
		"the base of overlays that are all named":                  {inEnvironments, "live", list, "base/web.yaml", ""},
		"the overlays, if one is not in the input":                 {inEnvironments + overlay("other"), "live", list, "live/prod/kustomization.yaml live/test/kustomization.yaml", ""},
		"the overlays, if a release outside may deploy the base":   {inEnvironments + strings.Replace(applications, "'{{name}}'", "base", 1), "live", list, "live/prod/kustomization.yaml live/test/kustomization.yaml", ""},
		"the overlays, if one wants no change":                     {two + overlay("other") + "namePrefix: old-\n", ".", list, inOverlays("kustomization.yaml"), ""},
		"a patch for the one release of a template":                {fixedList + release, ".", list, "release.yaml", ""},
		"no patch for each of a template's releases":               {fixedList + releases, ".", list, "", "once for all its releases"},
		"a budget in the base, if every overlay wants it":          {two, ".", newBudget, "base/web.yaml", ""},
		"a budget in an overlay that a release outside may deploy": {base + overlay("prod") + applications, "prod", newBudget, "prod/kustomization.yaml prod/web-budget.yaml", ""},
		"a budget beside its workload":                             {base, ".", newBudget, "base/web.yaml", ""},
		"a budget in a new file of the overlay":                    {base + overlay("prod"), "prod", newBudget, "prod/kustomization.yaml prod/web-budget.yaml", ""},
		"a budget whose file name is taken":                        {base + overlay("prod") + "-- prod/web-budget.yaml --\nmine: 1\n", "prod", newBudget, "", "can take its budget"},
		"a budget is never put into a template":                    {chart("a: 1", deployment("web", "")), ".", newBudget, "", "can take its budget"},
	} {
		t.Run(name, func(t *testing.T) {
			fixture.InFolder(t, c.files)
			change, edited := write(t, c.path, c.change)
			if got := strings.Join(slices.Sorted(maps.Keys(edited)), " "); got != c.edited {
				t.Errorf("it edits %q, want %q:\n%s", got, c.edited, edited)
			}
			if change.IsWritten != (c.obstacle == "") || !strings.Contains(change.Obstacle(), c.obstacle) {
				t.Errorf("IsWritten is %t with the obstacle %q, want the obstacle %q", change.IsWritten, change.Obstacle(), c.obstacle)
			}
		})
	}
}

func TestANewFileHasTheLineEndsOfItsKustomization(t *testing.T) {
	fixture.InFolder(t, "-- base/kustomization.yaml --\nresources: [web.yaml]\n-- base/web.yaml --\n"+deployment("web", "")+
		"-- prod/kustomization.yaml --\nresources:\r\n- ../base\r\n")
	_, edited := write(t, "prod", origin.Change{Budget: render.Document("", []byte(budget)).Node})
	if text := string(edited["prod/web-budget.yaml"]); text == "" || strings.Count(text, "\n") != strings.Count(text, "\r\n") {
		t.Errorf("got %q", text)
	}
}
