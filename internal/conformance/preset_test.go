package conformance

import (
	"slices"
	"testing"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/cue"
	"github.com/topospread/topospread/internal/conformance/program"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/story"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/policy"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

// oneLineApplication has one replica count and one trait line. Its label is the one by which a life knows its pods.
const oneLineApplication = `
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: shop, namespace: shop}
spec:
  components:
    - name: web
      type: webservice
      properties: {image: example.invalid/web, labels: {` + story.Part + `: web}}
      traits:
        - {type: scaler, properties: {replicas: 3}}
        - type: zonal
`

func TestAnApplicationWithOneTraitLineStaysUp(t *testing.T) {
	trait := fixture.Must(cue.Definition{Name: "zonal", Defaults: spread.RequireZones(), Budget: true, Strict: true}.CUE())(t)
	byCluster, warnings, err := cue.Objects("shop.yaml", []byte(oneLineApplication), cue.Definitions("zonal.cue", trait))
	objects := fixture.Must(byCluster, err)(t)[cue.LocalCluster]
	if len(warnings) > 0 || len(objects) != 2 {
		t.Fatalf("want a Deployment and its budget, got %v with %v", objects, warnings)
	}
	h := story.History{Story: story.Story{Name: "shop", Nodes: sim.Zones(2, 2, 2)}}
	for _, obj := range objects {
		if budget, isBudget := obj.(*policyv1.PodDisruptionBudget); isBudget {
			h.Budget = budget
		} else {
			h.Workload, h.Workloads = obj, []runtime.Object{obj}
		}
	}
	h.Events = []actor.Event{
		{Verb: actor.Rollout, Workload: h.ID("web")},
		{Verb: actor.Upgrade},
		{Verb: actor.Outage, Key: spread.Zone, Value: h.Nodes[0].Labels[spread.Zone]},
		{Verb: actor.Recover},
		{Verb: actor.Drain, Value: h.Nodes[2].Name},
	}

	cp := startForStories(t)
	l := lifeOf(t, cp, h, 1)
	for _, check := range verify.Checks() {
		if !l.isGuaranteed("web", check) {
			t.Errorf("%s is not guaranteed", check)
		}
	}
	live(t, cp, []*life{l}) // it fails the test if the API server refuses an object, or a guarantee breaks
	for _, check := range verify.Checks() {
		if l.kept[[2]string{"web", string(check)}] == 0 {
			t.Errorf("%s was never seen to hold in %d of %d events", check, l.played, len(l.Events))
		}
	}
	t.Logf("the checks held at these many moments: %v", l.kept)
}

// testPresets holds a policy to giving each kind what the preset's Apply gives it.
func testPresets(t *testing.T, e engine) {
	kinds := slices.DeleteFunc(workload.KindNames(), func(name string) bool { return name == workload.DaemonSet.Name })
	for _, preset := range []spread.Builder{spread.RequireZones(), spread.PreferZones()} {
		var objects []*unstructured.Unstructured
		for _, kind := range workload.Kinds {
			objects = append(objects, sample(t, kind, "default", "web"))
		}
		text := fixture.Must(e.export(preset, policy.Options{Kinds: kinds, KubeVersion: "1.34"}))(t)
		for i, got := range e.run(t, text, objects) {
			want := objects[i].DeepCopy()
			fixture.Must(0, preset.Apply(want))(t)
			sameList(t, preset.String(), want, got)
		}
	}
}

// explicitopen is an experiment from CUE v0.15, and the rule from v0.18. So is aliasv2.
func TestTheSchemaMeansTheSameUnderTheRulesOfCUE018(t *testing.T) {
	dir := t.TempDir()
	program.WriteFile(t, dir, "before.cue", cue.Schema())
	program.WriteFile(t, dir, "after.cue", append([]byte("@experiment(explicitopen,aliasv2)\n"), cue.Schema()...))
	const selector = `selector: matchLabels: app: "web"`
	const entry = `{maxSkew: 1, topologyKey: "zone"}`
	const withExtra = `{maxSkew: 1, topologyKey: "zone", extra: 1}`
	const extraInSelector = `{maxSkew: 1, topologyKey: "zone", labelSelector: extra: 1}`
	for expression, isAccepted := range map[string]bool{
		"#LenientParameter & {constraints: [" + withExtra + "], other: 1}":          true,
		"#LenientParameter & {constraints: [" + extraInSelector + "]}":              false,
		"(#Template & {parameter: constraints: [" + withExtra + "]}).patch":         true,
		"#Parameter & {constraints: [" + entry + "]}":                               true,
		"#Parameter & {constraints: [" + withExtra + "]}":                           false,
		"#Parameter & {constraints: [" + entry + ", " + entry + "]}":                false,
		"(#Render & {constraints: [" + entry + "]}).patch":                          true,
		"#TraitConstraint & " + withExtra:                                           false,
		"#Constraints & [" + entry + "]":                                            true,
		"#Constraints & [" + withExtra + "]":                                        false,
		"(#WithSelector & {input: [" + entry + "], " + selector + "}).constraints":  true,
		"(#RequireZones & {" + selector + "}).constraints":                          true,
		"(#PreferZones & {" + selector + "}).constraints":                           true,
		"(#RequireZones & {kinds: 1, " + selector + "})":                            false,
		`#Budget & {metadata: {name: "a", namespace: "b"}, spec: ` + selector + "}": true,
	} {
		before, err := program.Try(t, dir, "cue", "export", "before.cue", "-e", expression)
		if (err == nil) != isAccepted {
			t.Errorf("%s: accepted should be %v; the error is %v", expression, isAccepted, err)
		}
		after, err := program.Try(t, dir, "cue", "export", "after.cue", "-e", expression)
		samePatch(t, "under explicitopen, "+expression, isAccepted, before, after, err)
	}
}
