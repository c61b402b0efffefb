package vela_test

import (
	"regexp"
	"strings"
	"testing"
)

const (
	softZone = "{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}"
	hardZone = "{maxSkew: 2, topologyKey: zone}"
	softNode = "{maxSkew: 1, topologyKey: node, whenUnsatisfiable: ScheduleAnyway}"

	pairWarning = "warning strategic-patch at spec.components[0].traits[0].properties.constraints[1].topologyKey"
)

func spreading(componentType string, constraints ...string) string {
	return "components: [{name: web, type: " + componentType + ", traits: [{type: topologyspreadconstraints, " +
		"properties: {constraints: [" + strings.Join(constraints, ", ") + "]}}]}]\n"
}

func policyWithRule(policyType, selector, strategy string) string {
	return "policies: [{name: p, type: " + policyType + ", properties: {enable: true, rules: [{selector: " + selector +
		", strategy: " + strategy + "}]}}]\n"
}

func TestThePolicyInTheWarningCuresIt(t *testing.T) {
	for _, componentType := range []string{"webservice", "statefulset"} {
		pair := spreading(componentType, softZone, hardZone)
		policy := regexp.MustCompile(`\{name: .*`).FindString(render(t, application(pair)).Remarks[0].Message)
		if cured := render(t, application(pair+"policies: ["+policy+"]")); len(cured.Remarks)+len(cured.Objects[0].Unknowns) > 0 {
			t.Errorf("with %s, a %s is still %q", policy, componentType, summary(cured))
		}
	}
}

func TestWhichRulesCureAPair(t *testing.T) {
	pair := spreading("webservice", softZone, hardZone)
	replacing := func(selector string) string { return policyWithRule("resource-update", selector, "{op: replace}") }
	cured, lost := lines("local Deployment/hub/web x1"), lines("local Deployment/hub/web in doubt", pairWarning)
	checkSummaries(t, []summaryCase{
		{"no rule", pair, lost},
		{"a duplicate is invalid, and no pair", spreading("webservice", hardZone, hardZone), lines("local Deployment/hub/web")},
		{"no pair", spreading("webservice", softNode, hardZone), lines("local Deployment/hub/web")},
		{"by component", pair + replacing("{componentNames: [web], componentTypes: [webservice], oamTypes: [WORKLOAD]}"), cured},
		{"by name", pair + replacing("{resourceNames: [web]}"), cured},
		{"another kind", pair + replacing("{resourceTypes: [StatefulSet]}"), lost},
		{"one list of two misses", pair + replacing("{resourceTypes: [Deployment], componentNames: [api]}"), lost},
		{"a trait's objects", pair + replacing("{traitTypes: [topologyspreadconstraints]}"), lost},
		{"an empty selector", pair + replacing("{}"), lost},
		{
			"an earlier rule patches", pair + `policies: [{name: p, type: resource-update, properties: {rules: [
  {selector: {componentNames: [web]}, strategy: {op: patch}}, {selector: {resourceTypes: [Deployment]}, strategy: {op: replace}}]}}]`,
			lost,
		},
		{"a Job is never updated", spreading("task", softZone, hardZone), lines("local Job/hub/shop-web")},
		{
			"a custom kind gets its list whole",
			spreading("raw, properties: {apiVersion: a.io/v1, kind: Set, spec: {template: {spec: {containers: []}}}}", softZone, hardZone),
			lines("local Set/hub/web"),
		},
		{"an unknown component", spreading("mine", softZone, hardZone), lines(`unknown: the component type "mine" of web`, pairWarning)},
		{"an unknown component that is replaced", spreading("mine", softZone, hardZone) + replacing("{componentNames: [web]}"), lines(`unknown: the component type "mine" of web`)},
		{
			"in an object that is spelt out",
			"components: [{name: web, type: raw, properties: {apiVersion: apps/v1, kind: Deployment, spec: {template: {spec: {topologySpreadConstraints: [" + softZone + ", " + hardZone + "]}}}}}]",
			lines("local Deployment/hub/web in doubt", "warning strategic-patch at spec.components[0].properties.spec.template.spec.topologySpreadConstraints[1].topologyKey"),
		},
	})
}

func TestPoliciesThatKeepAnUpdateFromArriving(t *testing.T) {
	const all, scaled = "{resourceTypes: [Deployment]}", "components: [{name: web, type: webservice, traits: [{type: hpa}]}]\n"
	inDoubt := func(why string) []string {
		return lines("local Deployment/hub/web in doubt", "unknown: the effect of the policy p ("+why+")")
	}
	asWritten := lines("local Deployment/hub/web")
	checkSummaries(t, []summaryCase{
		{"read-only", web + policyWithRule("read-only", all, "{}"), inDoubt("KubeVela never writes Deployment/hub/web")},
		{"read-only for others", web + policyWithRule("read-only", "{resourceTypes: [Secret]}", "{}"), asWritten},
		{"shared", web + policyWithRule("shared-resource", all, "{}"), inDoubt("another Application may be the one that writes Deployment/hub/web")},
		{"all is applied once", web + policyWithRule("apply-once", all, "{path: ['*']}"), inDoubt("an update leaves * of Deployment/hub/web as it is in the cluster")},
		{"replicas are applied once", web + policyWithRule("apply-once", all, "{path: [spec.replicas]}"), inDoubt("an update leaves spec.replicas of Deployment/hub/web as it is in the cluster")},
		{"replicas are left to an autoscaler", scaled + policyWithRule("apply-once", all, "{path: [spec.replicas]}"), lines("local Deployment/hub/web", "local HorizontalPodAutoscaler/hub/web")},
		{"the image is applied once", web + policyWithRule("apply-once", all, "{path: ['spec.template.spec.containers[0].image']}"), asWritten},
		{"only drift is allowed", web + policyWithRule("apply-once", all, "{path: ['*'], affect: onStateKeep}"), asWritten},
		{"a rollout recreates it", web + policyWithRule("resource-update", all, "{recreateFields: [spec]}"), inDoubt("a change to spec deletes Deployment/hub/web with all its pods")},
		{"scaling recreates it", web + policyWithRule("resource-update", all, "{recreateFields: [spec.replicas]}"), inDoubt("a change to spec.replicas deletes Deployment/hub/web with all its pods")},
		{"apply-once is off", web + strings.Replace(policyWithRule("apply-once", all, "{path: ['*']}"), "true", "false", 1), asWritten},
		{
			"a read-only budget", "components: [{name: o, type: raw, properties: " + budget + "}]\n" + policyWithRule("read-only", "{componentNames: [o]}", "{}"),
			lines("local PodDisruptionBudget/hub/pdb in doubt", "unknown: the effect of the policy p (KubeVela never writes PodDisruptionBudget/hub/pdb)"),
		},
		{
			"a replacement keeps the replicas that are applied once", scaled + `policies: [
  {name: a, type: apply-once, properties: {enable: true, rules: [{selector: ` + all + `, strategy: {path: [spec.replicas]}}]}},
  {name: b, type: resource-update, properties: {rules: [{selector: ` + all + `, strategy: {op: replace}}]}}]`,
			lines("local Deployment/hub/web", "local HorizontalPodAutoscaler/hub/web"),
		},
		{"an immutable field recreates it", web + policyWithRule("resource-update", all, "{recreateFields: [spec.selector]}"), asWritten},
	})
}
