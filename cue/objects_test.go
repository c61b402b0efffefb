package cue_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/topospread/topospread/cue"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/spread/lint"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

func applicationWith(component string) []byte {
	return []byte("{apiVersion: core.oam.dev/v1beta1, kind: Application, metadata: {name: shop}, spec: {components: [" + component + "]}}")
}

func TestAnApplicationAmongWorkloadsIsNeverPassed(t *testing.T) {
	src := applicationWith("{name: web, type: webservice}")
	var app unstructured.Unstructured
	if err := app.UnmarshalJSON(fixture.Must(yaml.YAMLToJSON(src))(t)); err != nil {
		t.Fatal(err)
	}
	byCluster, _, _ := cue.Objects("app.yaml", src)
	objects := []runtime.Object{&app, byCluster[cue.LocalCluster][0]}

	findings := fixture.Must(lint.Check(objects, lint.Options{}))(t)
	if len(findings) != 1 || findings[0].Rule != "not-evaluated" || findings[0].Object != "Application/shop" {
		t.Errorf("lint.Check gives %v", findings)
	}
	result := fixture.Must(verify.Run(sim.Cluster{}, objects, verify.Options{}))(t)
	if last := result.Findings[len(result.Findings)-1]; result.OK() || last.Rule != "not-evaluated" || last.Index != 0 {
		t.Errorf("verify.Run gives %v", result.Findings)
	}
	if len(result.Workloads) != 1 || result.Workloads[0].Index != 1 {
		t.Errorf("the workload beside it should be judged, under its own index: %+v", result.Workloads)
	}
	_, suggestErr := verify.Suggest(sim.Cluster{}, objects, verify.Options{})
	for name, err := range map[string]error{"Suggest": suggestErr, "Survives": verify.Survives(objects...)} {
		if err == nil || !strings.Contains(err.Error(), "cue.Objects") {
			t.Errorf("verify.%s gives %v, which does not name the way out", name, err)
		}
	}
}

func TestObjectsGiveNoVerdictThatRestsOnAnUnknownPart(t *testing.T) {
	byCluster, warnings, err := cue.Objects("app.yaml", applicationWith("{name: web, type: webservice, traits: [{type: mine}]}"))
	if err != nil || len(warnings) != 1 || warnings[0].Rule != "not-evaluated" {
		t.Fatalf("got %v and %v, want one warning", err, warnings)
	}
	result := fixture.Must(verify.Run(sim.Cluster{}, byCluster[cue.LocalCluster], verify.Options{}))(t)
	for _, outcome := range result.Workloads[0].Checks {
		if outcome.Verdict != verify.Unknown {
			t.Errorf("%s is %s", outcome.Check, outcome.Verdict)
		}
	}
}

func TestObjectsFailWhereAWorkloadWouldBeMissing(t *testing.T) {
	unknownType := applicationWith("{name: db, type: mine}")
	for want, src := range map[string][]byte{
		`the component type "mine"`: unknownType,
		"no KubeVela Application":   []byte("constraints: []"),
		"not valid YAML":            []byte("a: ["),
		"replicas":                  applicationWith("{name: web, type: webservice, traits: [{type: scaler, properties: {replicas: many}}]}"),
	} {
		if _, _, err := cue.Objects("app.yaml", src); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", src, err, want)
		}
	}
	if _, warnings, err := cue.Objects("app.yaml", unknownType, cue.Lenient()); err != nil || len(warnings) != 1 {
		t.Errorf("with Lenient, got %v and %v; want one warning", err, warnings)
	}
}
