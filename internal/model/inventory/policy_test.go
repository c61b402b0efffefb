package inventory_test

import (
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/testkit/fixture"
)

// effectOf says what some policies may do to the Deployment default/web, whose pods have the label app: web.
func effectOf(t *testing.T, podSpec string, objects ...string) string {
	t.Helper()
	inv := read(t, append(objects, web("", podSpec))...)
	binding, preferring := inv.PoliciesOn(inv.Workloads[0])
	switch {
	case len(binding) > 0:
		return "binds"
	case len(preferring) > 0:
		return "prefers"
	}
	return "none"
}

func clusterPolicy(rule string) string {
	return fixture.Object("kyverno.io/v1", "ClusterPolicy", "place", "spec: {rules: [{"+rule+"}]}")
}

func TestAPolicyCountsOnlyForTheWorkloadsThatItCanMatch(t *testing.T) {
	const pods = "match: {resources: {kinds: [Pod]}}, "
	for rule, want := range map[string]string{
		"match: {resources: {kinds: [Deployment]}}":                                            "binds",
		"match: {resources: {kinds: [StatefulSet, Node, Service]}}":                            "none",
		"match: {resources: {kinds: [ReplicaSet]}}":                                            "binds",
		"match: {resources: {kinds: [apps/v1/Deployment/scale]}}":                              "binds",
		"match: {resources: {kinds: ['*/Service']}}":                                           "none",
		"match: {resources: {kinds: ['apps/v1/*']}}":                                           "binds",
		"match: {any: [{resources: {namespaces: [def*]}}]}":                                    "binds",
		"match: {any: [{resources: {namespaces: [shop]}}]}":                                    "none",
		"match: {all: [{resources: {kinds: [Pod]}}, {resources: {namespaces: [shop]}}]}":       "none",
		"match: {resources: {kinds: [Deployment], names: [db-*]}}":                             "none",
		"match: {resources: {kinds: [Pod], names: [db-*]}}":                                    "binds",
		"match: {resources: {kinds: [Pod], selector: {matchLabels: {app: db}}}}":               "none",
		"match: {resources: {kinds: [Pod], selector: {matchLabels: {app: 'w*'}}}}":             "binds",
		"match: {resources: {selector: {matchLabels: {pod-template-hash: a}}}}":                "binds",
		"match: {resources: {namespaceSelector: {matchLabels: {team: a}}}}":                    "binds",
		pods + "exclude: {any: [{resources: {namespaces: [kube-system, default]}}]}":           "none",
		pods + "exclude: {resources: {namespaces: [kube-system]}}":                             "binds",
		pods + "exclude: {resources: {selector: {matchLabels: {app: web}}}}":                   "none",
		pods + "exclude: {resources: {names: ['web*']}}":                                       "binds",
		pods + "exclude: {resources: {namespaces: [default], operations: [UPDATE]}}":           "binds",
		pods + "exclude: {resources: {namespaces: [default]}, clusterRoles: [admin]}":          "binds",
		pods + "exclude: {resources: {namespaceSelector: {matchLabels: {team: a}}}}":           "binds",
		pods + "exclude: {any: [{resources: {}}]}":                                             "binds",
		"match: {resources: {kinds: [Pod, Deployment]}}, exclude: {resources: {kinds: [Pod]}}": "binds",
	} {
		if got := effectOf(t, "", clusterPolicy(rule+", mutate: {nodeSelector: {}}")); got != want {
			t.Errorf("%s: got %s, want %s", rule, got, want)
		}
	}

	namespace := "---\n{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {team: b}}}\n"
	admission := func(constraints string) string {
		return fixture.Object("admissionregistration.k8s.io/v1beta1", "MutatingAdmissionPolicy", "place",
			"spec: {mutations: [nodeSelector], matchConstraints: {"+constraints+"}}")
	}
	assign := func(spec string) string {
		return fixture.Object("mutations.gatekeeper.sh/v1", "Assign", "place", "spec: {location: spec.nodeSelector, "+spec+"}")
	}
	for policy, want := range map[string]string{
		clusterPolicy("mutate: {image: x}"): "none",
		clusterPolicy("match: {resources: {kinds: [Secret]}}, mutate: {targets: [{kind: Deployment}], replicas: 0}"): "binds",
		clusterPolicy(pods + "mutate: {targets: [{kind: Node}], replicas: 0}"):                                       "none",
		admission("resourceRules: [{resources: [pods]}]"):                                                            "binds",
		admission("resourceRules: [{resources: [jobs, services]}]"):                                                  "none",
		admission("resourceRules: [{resources: ['*']}], namespaceSelector: {matchLabels: {team: a}}"):                "none",
		admission("resourceRules: [{resources: ['*']}], namespaceSelector: {matchLabels: {team: b}}"):                "binds",
		admission("resourceRules: [{resources: [pods]}], objectSelector: {matchLabels: {app: db}}"):                  "none",
		assign("applyTo: [{kinds: [Pod]}]"):                                                                          "binds",
		assign("applyTo: [{kinds: [Job]}]"):                                                                          "none",
		assign("applyTo: [{kinds: [Pod]}], match: {excludedNamespaces: [def*]}"):                                     "none",
	} {
		if got := effectOf(t, "", namespace, policy); got != want {
			t.Errorf("%s: got %s, want %s", policy, got, want)
		}
	}
}

func TestAPolicyIsAPreferenceOnlyIfItCanAddAndRemoveNoHardRule(t *testing.T) {
	spell := strings.NewReplacer(
		"PREFERRED", "preferredDuringSchedulingIgnoredDuringExecution", "REQUIRED", "requiredDuringSchedulingIgnoredDuringExecution",
		"SOFT", "{topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}", "HARD", "{topologyKey: zone, whenUnsatisfiable: DoNotSchedule}",
	).Replace
	merge := func(spec string) string {
		return clusterPolicy("mutate: {patchStrategicMerge: {spec: {" + spec + "}}}")
	}
	patch := func(op string) string { return clusterPolicy("mutate: {patchesJson6902: '[{" + op + "}]'}") }
	cel := func(expression string) string {
		return fixture.Object("policies.kyverno.io/v1", "MutatingPolicy", "place", "spec: {mutations: ['"+expression+"']}")
	}
	assign := func(location, value string) string {
		return fixture.Object("mutations.gatekeeper.sh/v1", "Assign", "place", "spec: {location: "+location+", parameters: {assign: {value: "+value+"}}}")
	}
	const hardRules = "topologySpreadConstraints: [HARD], affinity: {podAntiAffinity: {REQUIRED: [{topologyKey: zone}]}}"
	for _, c := range []struct{ policy, withoutRules, withHardRules string }{
		{merge("affinity: {+(nodeAffinity): {PREFERRED: [{weight: 1}]}}, containers: [{name: a}]"), "prefers", "prefers"},
		{merge("affinity: {nodeAffinity: {PREFERRED: [], REQUIRED: {nodeSelectorTerms: []}}}"), "binds", "binds"},
		{merge("affinity: {nodeAffinity: {PREFERRED: []}, podAntiAffinity: null}"), "binds", "binds"},
		{merge("affinity: {nodeAffinity: {PREFERRED: []}, $patch: replace}"), "binds", "binds"},
		{merge("affinity: '{{ fromConfigMap }}'"), "binds", "binds"},
		{merge("affinity: {nodeAffinity: {PREFERRED: []}}, tolerations: [{key: spot}]"), "binds", "binds"},
		{merge("+(topologySpreadConstraints): [SOFT]"), "prefers", "none"},
		{merge("+(topologySpreadConstraints): [SOFT, HARD]"), "binds", "none"},
		{merge("topologySpreadConstraints: [SOFT]"), "prefers", "binds"},
		{patch("op: add, path: /spec/topologySpreadConstraints/-, value: SOFT"), "prefers", "prefers"},
		{patch("op: add, path: /spec/topologySpreadConstraints/-, value: HARD"), "binds", "binds"},
		{patch("op: add, path: /spec/affinity, value: {nodeAffinity: {PREFERRED: []}}"), "prefers", "binds"},
		{patch("op: remove, path: /spec/affinity"), "binds", "binds"},
		{cel("Object{spec: {affinity: {nodeAffinity: {PREFERRED: []}}}}"), "prefers", "prefers"},
		{cel("Object{spec: {affinity: {nodeAffinity: {PREFERRED: []}, podAffinity: params.x}}}"), "binds", "binds"},
		{assign("spec.affinity.nodeAffinity.PREFERRED", "[]"), "prefers", "prefers"},
		{assign("spec.affinity", "{nodeAffinity: {REQUIRED: {}}}"), "binds", "binds"},
	} {
		for podSpec, want := range map[string]string{"": c.withoutRules, hardRules: c.withHardRules} {
			if got := effectOf(t, spell(podSpec), spell(c.policy)); got != want {
				t.Errorf("%son pods with {%s}: got %s, want %s", c.policy, podSpec, got, want)
			}
		}
	}
}
