package cue_test

import (
	"fmt"
	"strings"

	"github.com/topospread/topospread/cue"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/lint"
)

func ExampleVet_showAUserTheirMistake() {
	src := []byte(`constraints:
  - maxSkew: 1
    topologyKey: topology.kubernetes.io/zone
    whenUnsatisfiable: ScheduleAnyWay
    labelSelector: {matchLabels: {app: web}}
`)
	for _, d := range cue.Vet("params.yaml", src) {
		fmt.Println(d)
	}
	// Output:
	// params.yaml:4:24: error: constraints[0].whenUnsatisfiable: "ScheduleAnyWay" is not DoNotSchedule or ScheduleAnyway; did you mean ScheduleAnyway?
}

func ExampleRender_getTheTraitsPatchWithoutKubeVela() {
	src := []byte(`constraints: [{maxSkew: 1, topologyKey: "rack", labelSelector: matchLabels: app: "web"}]`)
	patches, _, err := cue.Render("params.cue", src)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(string(patches[0].JSON))
	// Output:
	// {"spec":{"template":{"spec":{"topologySpreadConstraints":[{"maxSkew":1,"topologyKey":"rack","whenUnsatisfiable":"DoNotSchedule","labelSelector":{"matchLabels":{"app":"web"}}}]}}}}
}

func ExampleLoad_addToAUsersParameters() {
	src := []byte(`{"constraints": [{"maxSkew": 1, "topologyKey": "rack"}]}`)
	b, _, err := cue.Load("params.json", src)
	if err != nil {
		fmt.Println(err)
		return
	}
	list, err := b.Add(spread.Across(spread.Zone)).WithMatchLabels(map[string]string{"app": "web"}).Build()
	fmt.Println(len(list), err)
	// Output:
	// 2 <nil>
}

func ExampleDefinition_shipAPresetTrait() {
	manifest, err := cue.Definition{
		Name:     "zonal",
		Strict:   true,
		Defaults: spread.New(spread.Across(spread.Zone)),
	}.YAML()
	head, _, _ := strings.Cut(string(manifest), "  annotations:")
	fmt.Print(head, err)
	// Output:
	// apiVersion: core.oam.dev/v1beta1
	// kind: TraitDefinition
	// metadata:
	//   name: zonal
	//   namespace: vela-system
	// <nil>
}

func ExampleObjects_lintAnApplication() {
	src := []byte(`
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: shop}
spec:
  components:
  - name: web
    type: webservice
    traits:
    - type: topologyspreadconstraints
      properties: {constraints: [{maxSkew: 0, topologyKey: rack}]}
  policies:
  - {name: where, type: topology, properties: {clusters: [eu-1], namespace: prod}}
`)
	byCluster, warnings, err := cue.Objects("app.yaml", src)
	if err != nil || len(warnings) > 0 {
		fmt.Println(err, warnings)
		return
	}
	findings, _ := lint.Check(byCluster["eu-1"], lint.Options{})
	for _, f := range findings {
		fmt.Println(f.Object, f.Path, f.Rule)
	}
	// Output:
	// Deployment/prod/web spec.template.spec.topologySpreadConstraints[0].maxSkew invalid
}
