package vela_test

import (
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/testkit/fixture"
)

func TestHowAPatchMeetsTheWorkload(t *testing.T) {
	base := component("base", `output: {apiVersion: "a.io/v1", kind: "Set", spec: {
	size: *1 | int, name: "a", items: [{name: "x", value: 1}, {name: "y", value: 2}]}}`)
	const x, y = `{"name":"x","value":1}`, `{"name":"y","value":2}`
	for _, c := range []struct{ name, patch, field, want string }{
		{"a default stays", "patch: {}", "size", "1"},
		{"a value settles a default", "patch: spec: size: 3", "size", "3"},
		{"a second default", "patch: spec: size: *2 | int", "", "it gives spec.size a second default"},
		{"another type", `patch: spec: size: "big"`, "", "KubeVela refuses the Application: in the component c, spec.size is"},
		{"another value", `patch: spec: name: "b"`, "", "KubeVela refuses the Application: in the component c, spec.name is"},
		{"retainKeys replaces a value", "patch: spec: {\n// +patchStrategy=retainKeys\nname: \"b\"}", "name", `"b"`},
		{"a shorter list", "patch: spec: items: [{}]", "", "spec.items is a list of 2 already, and the patch has one of 1"},
		{"an open list", "patch: spec: items: [...{on: true}]", "items", `[{"name":"x","on":true,"value":1},{"name":"y","on":true,"value":2}]`},
		{
			"by key", "patch: spec: {\n// +patchKey=name\nitems: [{name: \"z\"}, {name: \"y\", on: true}]}",
			"items", "[" + x + `,{"name":"y","on":true,"value":2},{"name":"z"}]`,
		},
		{
			"by key with retainKeys", "patch: spec: {\n// +patchKey=name\n// +patchStrategy=retainKeys\nitems: [{name: \"x\"}]}",
			"items", `[{"name":"x"},` + y + "]",
		},
		{"replace", "patch: spec: {\n// +patchStrategy=replace\nitems: [{name: \"z\"}]}", "items", `[{"name":"z"}]`},
		{"by two keys", "patch: spec: {\n// +patchKey=name,value\nitems: []}", "", "it merges spec.items by several keys"},
		{
			"a repeated key in what replaces", "patch: {\n// +patchStrategy=retainKeys\nspec: {\n// +patchKey=name\nitems: [{name: \"x\"}, {name: \"x\"}]}}",
			"", "it has a list in spec that its keys cannot merge",
		},
		{"a merge patch", "// +patchStrategy=jsonMergePatch\npatch: {spec: name: \"b\"}", "name", `"b"`},
		{"a JSON patch", "// +patchStrategy=jsonPatch\npatch: {operations: [{op: \"remove\", path: \"/spec/items/0\"}]}", "items", "[" + y + "]"},
		{"errs", `errs: ["too small"]`, "", "KubeVela refuses the Application: in the component c, too small"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := render(t, application("components: [{name: c, type: base, traits: [{type: p}]}]"), base, trait("p", c.patch))
			said := strings.Join(summary(r), "\n")
			if c.field == "" {
				if len(r.Remarks) > 0 {
					said = r.Remarks[0].Message
				}
				if !strings.Contains(said, c.want) {
					t.Errorf("got %q, want %q in it", said, c.want)
				}
				return
			}
			if said != "local Set/hub/c" {
				t.Fatalf("the patch was not applied: %s %v", said, r.Remarks)
			}
			if got := fixture.Canonical(t, r.Objects[0].Node.Get("spec", c.field).AppendJSON(nil)); got != fixture.Canonical(t, []byte(c.want)) {
				t.Errorf("spec.%s is %s, want %s", c.field, got, c.want)
			}
		})
	}
}

func TestTraitsThatMissOrCannotBeFollowed(t *testing.T) {
	with := func(componentType, trait string) string {
		return "components: [{name: web, type: " + componentType + ", traits: [" + trait + "]}]\n"
	}
	inDoubt := func(trait string) []string {
		return lines("local Deployment/hub/web in doubt", "unknown: the trait "+trait)
	}
	const atTrait, toEU = " at spec.components[0].traits[0].type", "policies: [{name: t, type: topology, properties: {clusters: [eu], namespace: prod}}]"
	const output = `outputs: pdb: {apiVersion: "policy/v1", kind: "PodDisruptionBudget"}`
	checkSummaries(t, []summaryCase{
		{"on a CronJob", spreading("cron-task", hardZone), lines("local CronJob/hub/web", "warning trait-on-cronjob"+atTrait)},
		{"on another first object", spreading("raw, properties: "+budget, hardZone), lines("local PodDisruptionBudget/hub/pdb", "warning trait-misses-workload"+atTrait)},
		{"the strategy of another kind", with("statefulset", "{type: k8s-update-strategy}"), lines("local StatefulSet/hub/web", "warning trait-misses-workload"+atTrait)},
		{
			"a misspelt field", spreading("webservice", "{maxSkew: 1, topologyKey: zone, whenUnsatisfiabel: ScheduleAnyway}"),
			lines("local Deployment/hub/web", "warning unknown-field at spec.components[0].traits[0].properties.constraints[0].whenUnsatisfiabel"),
		},
		{"a claim", with("webservice", "{type: storage, properties: {pvc: [{name: data}]}}"), inDoubt(`"storage" of web`)},
		{"a host port", with("webservice", "{type: container-ports, properties: {ports: [{hostPort: 80}]}}"), inDoubt(`"container-ports" of web`)},
		{"two definitions", with("webservice", "{type: twice}"), inDoubt(`"twice" of web (the input has different definitions of it)`)},
		{"a field that is left out", with("webservice", "{type: reader}"), inDoubt(`"reader" of web (it reads the ports of a built-in component, which are not known here)`)},
		{"manageWorkload", with("webservice", "{type: manager}"), inDoubt(`"manager" of web (it deploys the workload in KubeVela's place)`)},
		{"an output goes with its workload", with("webservice", "{type: budget}") + toEU, lines("eu Deployment/prod/web", "eu PodDisruptionBudget/prod/web-pdb")},
		{"controlPlaneOnly", with("webservice", "{type: hub}") + toEU, lines("eu Deployment/prod/web", "local PodDisruptionBudget/hub/web-pdb")},
	},
		trait("twice", "patch: a: 1"), trait("twice", "patch: a: 2"), trait("budget", output),
		trait("reader", "patch: a: context.output.spec.template.spec.containers[0].ports"),
		"hub: {type: \"trait\", attributes: {podDisruptive: false, controlPlaneOnly: true}}\ntemplate: {"+output+"}",
		`{apiVersion: core.oam.dev/v1beta1, kind: TraitDefinition, metadata: {name: manager}, spec: {manageWorkload: true, schematic: {cue: {template: "patch: {}"}}}}`,
	)
}
