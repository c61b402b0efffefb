package vela_test

import "testing"

const five = "{name: five, type: override, properties: {components: [{traits: [{type: scaler, properties: {replicas: 5}}]}]}}"

func TestTopologiesSayWhereObjectsGo(t *testing.T) {
	topology := func(properties string) string {
		return "policies: [{name: where, type: topology, properties: " + properties + "}]\n"
	}
	checkSummaries(t, []summaryCase{
		{"no policy", web, lines("local Deployment/hub/web")},
		{"a namespace", web + topology("{namespace: prod}"), lines("local Deployment/prod/web")},
		{"two clusters", web + topology("{clusters: [eu, local]}"), lines("eu Deployment/hub/web", "local Deployment/hub/web")},
		{"a selector", web + topology("{clusterLabelSelector: {tier: a, region: eu}}"), lines("region=eu,tier=a Deployment/hub/web")},
		{"an empty selector", web + topology("{clusterLabelSelector: {}}"), lines("* Deployment/hub/web")},
		{"no cluster", web + topology("{clusters: []}"), lines("unknown: the component web (no workflow step deploys it)")},
		{
			"a misspelt property", web + topology("{namespaces: [prod]}"),
			lines("local Deployment/hub/web in doubt", `unknown: the property "namespaces" of the policy where (a policy of the type topology has no such property)`),
		},
		{
			"each topology gets every override", web + "policies: [" + five + `,
  {name: a, type: topology, properties: {namespace: stg}}, {name: b, type: topology, properties: {namespace: prod}}]`,
			lines("local Deployment/stg/web x5", "local Deployment/prod/web x5"),
		},
		{
			"the policy's namespace wins over the object's",
			"components: [{name: o, type: raw, properties: {apiVersion: v1, kind: Service, metadata: {namespace: own}}}]\n" + topology("{namespace: prod}"),
			lines("local Service/prod/o"),
		},
		{
			"an object's label wins over the policy's cluster",
			"components: [{name: o, type: raw, properties: {apiVersion: v1, kind: Service, metadata: {labels: {app.oam.dev/cluster: us}}}}]\n" + topology("{clusters: [eu]}"),
			lines("us Service/hub/o"),
		},
		{
			"an override turns environments off", web + "policies: [" + five + ", {name: e, type: env-binding, properties: {envs: [{name: a}]}}]",
			lines("local Deployment/hub/web x5"),
		},
		{
			"environments", webAndAPI + `policies: [{name: envs, type: env-binding, properties: {envs: [
  {name: test, placement: {namespaceSelector: {name: test}}, selector: {components: [api]}},
  {name: prod, placement: {clusterSelector: {labels: {region: eu}}}, selector: {components: [web]}}]}}]`,
			lines("local Deployment/test/api", "region=eu Deployment/hub/web"),
		},
	})
}

func TestTheWorkflowSaysWhatIsDeployed(t *testing.T) {
	const withBudget = "components: [{name: web, type: webservice}, {name: pdb, type: raw, properties: " + budget + "}]\n"
	const applyWeb = "{name: a, type: apply-component, properties: {component: web}}"
	steps := func(list string) string { return "workflow: {steps: [" + list + "]}\n" }
	checkSummaries(t, []summaryCase{
		{
			"a budget that no step deploys", withBudget + steps(applyWeb),
			lines("local Deployment/hub/web", "unknown: the component pdb (no workflow step deploys it)"),
		},
		{
			"a budget that may be skipped with its group",
			withBudget + steps(applyWeb+", {name: g, type: step-group, if: status.a.failed, subSteps: [{name: b, type: apply-component, properties: {component: pdb}}]}"),
			lines("local Deployment/hub/web", "local PodDisruptionBudget/hub/pdb in doubt"),
		},
		{
			"a budget that is skipped only with its workload", withBudget + steps("{name: a, type: deploy, if: inputs.go}"),
			lines("local Deployment/hub/web", "local PodDisruptionBudget/hub/pdb"),
		},
		{
			"apply-component's own destination", web + steps("{name: a, type: apply-component, properties: {component: web, cluster: eu, namespace: prod}}"),
			lines("eu Deployment/prod/web"),
		},
		{
			"a policy that no step names", web + "policies: [" + five + "]\n" + steps("{name: a, type: deploy}, {name: b, type: suspend}"),
			lines("local Deployment/hub/web"),
		},
		{
			"the last version stays", web + "policies: [" + five + "]\n" + steps(applyWeb+", {name: b, type: deploy, properties: {policies: [five]}}"),
			lines("local Deployment/hub/web replaced", "local Deployment/hub/web x5"),
		},
		{"the same version twice", web + steps(applyWeb+", {name: b, type: apply-application}"), lines("local Deployment/hub/web")},
		{
			"apply-remaining", webAndAPI + steps("{name: a, type: apply-remaining, properties: {exceptions: [api]}}"),
			lines("local Deployment/hub/web", "unknown: the component api (no workflow step deploys it)"),
		},
		{"deploy2runtime", web + steps("{name: a, type: deploy2runtime, properties: {clusters: [eu]}}"), lines("eu Deployment/hub/web")},
		{
			"deploy2env", web + "policies: [{name: p, type: env-binding, properties: {envs: [{name: a}, {name: b, placement: {clusterSelector: {name: eu}}}]}}]\n" +
				steps("{name: s, type: deploy2env, properties: {policy: p, env: b}}"),
			lines("eu Deployment/hub/web"),
		},
		{
			"apply-object", web + steps(applyWeb+", {name: b, type: apply-object, properties: {cluster: eu, value: "+budget+"}}"),
			lines("local Deployment/hub/web", "eu PodDisruptionBudget/default/pdb"),
		},
		{
			"apply-deployment", web + steps(applyWeb+", {name: b, type: apply-deployment}"),
			lines("local Deployment/hub/web", `unknown: the workflow step type "apply-deployment"`),
		},
		{
			"a step of an unknown type may deploy the rest", webAndAPI + steps(applyWeb+", {name: b, type: canary}"),
			lines("local Deployment/hub/web", "local Deployment/hub/api in doubt", `unknown: the workflow step type "canary"`),
		},
		{
			"a cloud resource", "components: [{name: db, type: rds}]\n" + steps("{name: a, type: deploy-cloud-resource}"),
			lines("unknown: the component db (no workflow step deploys it, unless it is a Terraform resource)"),
		},
		{"a workflow kept elsewhere", web + "workflow: {ref: release}", lines("local Deployment/hub/web in doubt", "unknown: the workflow release")},
		{
			"a policy kept elsewhere", web + steps("{name: a, type: deploy, properties: {policies: [shared]}}"),
			lines("local Deployment/hub/web in doubt", "unknown: the policy shared"),
		},
	})
}

func TestEveryFieldAndPolicyIsHarmlessOrNamed(t *testing.T) {
	checkSummaries(t, []summaryCase{
		{
			"harmless", `components: [{name: web, type: webservice, dependsOn: [], outputs: [], scopes: {}, externalRevision: v1}]
policies: [{name: a, type: debug}, {name: b, type: garbage-collect}, {name: c, type: take-over}, {name: d, type: apply-once, properties: {enable: true}}]
workflow: {mode: {steps: DAG}, steps: [{name: a, type: deploy, timeout: 1m, meta: {alias: A}}, {name: b, type: notification}]}`,
			lines("local Deployment/hub/web"),
		},
		{
			"a policy of an unknown type", web + "policies: [{name: a, type: downscale}]",
			lines("local Deployment/hub/web in doubt", `unknown: the policy type "downscale"`),
		},
		{
			"misspelt fields", "components: [{name: web, type: webservice, trait: []}]\npolicy: []",
			lines("local Deployment/hub/web", "unknown: the field spec.policy (an Application has no such field)",
				"unknown: the field spec.components[0].trait (an Application has no such field)"),
		},
	})
}

func TestOverrides(t *testing.T) {
	override := func(patch string) string {
		return "policies: [{name: o, type: override, properties: {components: [" + patch + "]}}]"
	}
	const scaled = "components: [{name: web, type: webservice, traits: [{type: scaler, properties: {replicas: 2}}]}]\n"
	checkSummaries(t, []summaryCase{
		{"a trait is disabled", scaled + override("{name: web, traits: [{type: scaler, disable: true}]}"), lines("local Deployment/hub/web")},
		{"another type replaces the component", scaled + override("{name: w*, type: daemon}"), lines("local DaemonSet/hub/web")},
		{"a new name adds one", scaled + override("{name: api, type: worker}"), lines("local Deployment/hub/web x2", "local Deployment/hub/api")},
		{
			"of two traits of one type the last is left", `components: [{name: web, type: webservice, traits: [
  {type: json-merge-patch, properties: {spec: {replicas: 3}}}, {type: json-merge-patch, properties: {spec: {paused: false}}}]}]
` + override("{name: web}"),
			lines("local Deployment/hub/web"),
		},
	})
}

func TestATemplateSeesItsDestinationAndReplicaKey(t *testing.T) {
	const named = "components: [{name: c, type: named}]\n"
	checkSummaries(t, []summaryCase{
		{
			"replicas in a named cluster", named + `policies: [{name: t, type: topology, properties: {clusters: [eu], namespace: prod}},
  {name: r, type: replication, properties: {keys: [a, b], selector: [c]}}]
workflow: {steps: [{name: s, type: deploy, properties: {policies: [t, r]}}]}`,
			lines("eu Service/prod/eu-prod-a", "eu Service/prod/eu-prod-b"),
		},
		{
			"a selector has no name", named + "policies: [{name: t, type: topology, properties: {clusterLabelSelector: {}}}]",
			lines(`unknown: the component type "named" of c (it reads context.cluster, which is not known here)`),
		},
	}, component("named", `output: {apiVersion: "v1", kind: "Service", metadata: name: "\(context.cluster)-\(context.namespace)-\(context.replicaKey)"}`))
}

func TestInputsThatReachPlacementPutTheComponentInDoubt(t *testing.T) {
	const objects = `type: k8s-objects, properties: {objects: [{apiVersion: apps/v1, kind: Deployment}, {apiVersion: v1, kind: ConfigMap}]}`
	const builtIn = "type: webservice, traits: [{type: scaler}, {type: env}]"
	for _, c := range []struct {
		component, key string
		isInDoubt      bool
	}{
		{objects, "objects[0].spec.replicas", true},
		{objects, "properties.objects[0].spec.replicas", true},
		{objects, "objects[0].spec.template.spec.containers[0].resources", true},
		{objects, "objects[0].spec.template.spec.containers[0].env[1].value", false},
		{objects, "objects[1].data.url", false},
		{objects, "objects[1]", true},
		{objects, "objects[1].kind", true},
		{"type: webservice, traits: [{type: sidecar}]", "traits[0].properties.image", true}, // it has a definition
		{objects, "objects[7].spec", true},
		{objects, "objects", true},
		{builtIn, "", false},
		{builtIn, "image", false},
		{builtIn, "properties.env[0].value", false},
		{builtIn, "properties", true},
		{builtIn, "cpu", true},
		{builtIn, `labels["tier"]`, true},
		{builtIn, "traits[0].properties.replicas", true},
		{builtIn, "traits[1].properties.env", false},
		{builtIn, "traits[1].type", true},
		{builtIn, "traits[2].properties", true},
		{"type: raw, properties: {apiVersion: apps/v1, kind: Deployment}", "spec.replicas", true},
		{"type: defined", "image", true},
	} {
		input := "inputs: [{from: value, parameterKey: '" + c.key + "'}]"
		for place, spec := range map[string]string{
			"component": "components: [{name: web, " + c.component + ", " + input + "}]",
			"step":      "components: [{name: web, " + c.component + "}]\nworkflow: {steps: [{name: s, type: apply-component, properties: {component: web}, " + input + "}]}",
		} {
			r := render(t, application(spec), component("defined", `output: {apiVersion: "apps/v1", kind: "Deployment"}`), trait("sidecar", "patch: {}"))
			if isInDoubt := len(r.Objects[0].Unknowns) > 0; isInDoubt != c.isInDoubt || isInDoubt != (len(r.Unknown) > 0) {
				t.Errorf("the %s's input to %q of {%s}: want in doubt to be %v, got %q", place, c.key, c.component, c.isInDoubt, summary(r))
			}
		}
	}
}

func TestOtherInputs(t *testing.T) {
	checkSummaries(t, []summaryCase{
		{
			"to a step's policies", web + "workflow: {steps: [{name: s, type: deploy, inputs: [{from: where, parameterKey: policies}]}]}",
			lines("local Deployment/hub/web in doubt", `unknown: the input "where" of the workflow step s (the workflow fills it into policies)`),
		},
		{
			"to a required parameter, which is then no error", "components: [{name: web, type: sized, inputs: [{from: count, parameterKey: size}]}]",
			lines(`unknown: the input "count" of web (the workflow fills it into size)`,
				`unknown: the component type "sized" of web (spec.replicas has no value; it needs one of type int)`),
		},
	}, component("sized", `parameter: size: int
output: {apiVersion: "apps/v1", kind: "Deployment", spec: replicas: parameter.size}`))
}
