package conformance

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/chartutil"
	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/topospread/topospread/internal/conformance/program"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/follow"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

// deployed returns the objects that the releases of a file lead to, in a folder that is Flux's own source.
func deployed(t *testing.T, dir, file string) (objects []render.Resource) {
	session := &render.Session{Files: fixture.Must(render.FilesIn(dir))(t), Programs: &render.Programs{}, Sources: render.Sources{Checkout: dir}}
	request := follow.Request{Files: []string{filepath.Join(dir, file)}, Progress: func(float64) {}}
	for _, b := range follow.Builds(t.Context(), session, request) {
		objects = append(objects, fixture.Must(b.Objects(), b.Err)(t)...)
	}
	return objects
}

func oneOf(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

// The controller's own labels, and the annotations that we ask kustomize for, are all that may differ.
func TestKustomizationsBuildAsFluxBuildsThem(t *testing.T) {
	program.Require(t, "flux", "kustomize")
	byName := func(objects []render.Resource) map[string]string {
		specs := map[string]string{}
		for _, o := range objects {
			specs[o.String()] = string(fixture.Must(yaml.JSONToYAML(o.Node.Without("metadata").AppendJSON(nil)))(t))
		}
		return specs
	}
	for seed := range uint64(24) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			kustomization := writeKustomization(t, dir, rand.New(rand.NewPCG(seed, 0)))
			built := program.Run(t, dir, "flux", "build", "kustomization", "apps",
				"--path=apps", "--kustomization-file=root.yaml", "--dry-run")
			want, got := byName(render.ObjectsOf("", built)), byName(deployed(t, dir, "root.yaml"))
			if diff := cmp.Diff(want, got); diff != "" || len(want) < 2 {
				t.Errorf("%s(-flux +ours):\n%s", kustomization, diff)
			}
		})
	}
}

func writeKustomization(t *testing.T, dir string, random *rand.Rand) string {
	write := func(name, text string) { program.WriteFile(t, dir, name, []byte(text)) }
	for _, name := range []string{"web", "inner/cart", "inner/more/search"} {
		write("apps/"+name+".yaml", fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata:
  name: %s
  annotations: {%s}
spec:
  replicas: %s
  template:
    spec:
      containers: [{name: main, image: example.com/web:1}]
      priorityClassName: %s
`, filepath.Base(name), oneOf(random, "a: b", "a: b", "kustomize.toolkit.fluxcd.io/substitute: disabled"),
			oneOf(random, "2", "${SIZE}", "${SIZE:=4}", "${OTHER:-5}"),
			oneOf(random, "high", "x${CLASS}", "x${CLASS/i/o}", "x${CLASS:1:2}", "x$${CLASS}", "x$CLASS", "x${CLASS^^}")))
	}
	if random.IntN(2) == 0 {
		write("apps/inner/kustomization.yaml", "{resources: [cart.yaml], nameSuffix: -inner}")
	}
	if random.IntN(2) == 0 {
		write("apps/kustomization.yaml", "resources: [web.yaml, inner/more/search.yaml]\n"+oneOf(random, "", "namespace: own",
			"namePrefix: own-", `patches: [{target: {kind: Deployment}, patch: "- {op: add, path: /spec/replicas, value: 9}"}]`))
	}
	write("extra/kustomization.yaml", `{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component,
  patches: [{target: {kind: Deployment}, patch: "- {op: add, path: /spec/minReadySeconds, value: 1}"}]}`)
	var fields []string
	text := `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  path: ./apps
  sourceRef: {kind: GitRepository, name: flux-system}
`
	for _, field := range []string{
		"targetNamespace: shop", "namePrefix: flux-", "components: [../extra]",
		"images: [{name: example.com/web, newTag: two}]",
		`patches: [{target: {name: web}, patch: "- {op: add, path: /spec/replicas, value: 7}"}]`,
		"postBuild: {substitute: {" + oneOf(random, `SIZE: "3", CLASS: high`, "CLASS: middle") + "}}",
	} {
		if random.IntN(5) < 3 {
			fields = append(fields, "  "+field+"\n")
		}
	}
	text += strings.Join(fields, "")
	write("root.yaml", text)
	return text
}

// configMaps is as much of a client as Flux's merging of values needs.
type configMaps struct {
	client.Client
	texts map[string]string
}

func (c configMaps) Get(_ context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	obj.(*corev1.ConfigMap).Data = map[string]string{"values.yaml": c.texts[key.Name]}
	return nil
}

func TestValuesMergeAsInFluxsLibrary(t *testing.T) {
	program.Require(t, "helm")
	for seed := range uint64(120) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, dir := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
			inline, holders := someValues(random), configMaps{texts: map[string]string{}}
			var references []meta.ValuesReference
			var text strings.Builder
			for i := range 1 + random.IntN(3) {
				reference := meta.ValuesReference{Kind: "ConfigMap", Name: fmt.Sprint("values", i)}
				reference.TargetPath = oneOf(random, "", "", "n", "map.n", "map.inner.n", "list[0].n", "list[1].n", `map.a\.b`)
				holders.texts[reference.Name] = someValues(random)
				if reference.TargetPath != "" {
					holders.texts[reference.Name] = oneOf(random, "77", "'77'", "true", "word", "007")
				}
				references = append(references, reference)
				fmt.Fprintf(&text, "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {values.yaml: %q}}\n---\n",
					reference.Name, holders.texts[reference.Name])
			}
			fmt.Fprintf(&text, `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web}, spec: {
  chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: flux-system}}}, values: %s, valuesFrom: %s}}`,
				inline, fixture.Must(json.Marshal(references))(t))
			program.WriteFile(t, dir, "release.yaml", []byte(text.String()))
			program.WriteFile(t, dir, "chart/Chart.yaml", []byte("{apiVersion: v2, name: app, version: 1.0.0}"))
			program.WriteFile(t, dir, "chart/templates/all.yaml", []byte("apiVersion: v1\nkind: All\nvalues: {{ toJson .Values | squote }}"))

			var values map[string]any // as Flux takes them
			fixture.Must(0, yaml.Unmarshal([]byte(inline), &values))(t)
			merged := fixture.Must(chartutil.ChartValuesFromReferences(t.Context(), logr.Discard(), holders, "", values, references...))(t)
			want, got := fixture.Must(json.Marshal(merged))(t), deployed(t, dir, "release.yaml")[0].Text("values")
			if got != string(want) {
				t.Errorf("got  %s\nwant %s\n%s", got, want, &text)
			}
		})
	}
}

func someValues(random *rand.Rand) string {
	text := "{" + oneOf(random, "", "'n': N, ") + oneOf(random, "", "list: [{'n': N, m: N}], ") +
		oneOf(random, "", "map: {'n': N}", "map: {m: N, inner: {'n': N}}") + "}"
	return strings.ReplaceAll(text, "N", fmt.Sprint(random.IntN(50)))
}
