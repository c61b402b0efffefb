package validation_test

import (
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/yaml"

	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

func pathsOf(faults []validation.Fault) string {
	var paths []string
	for _, fault := range faults {
		paths = append(paths, string(fault.Path))
	}
	return strings.Join(paths, " ")
}

func constraints(t *testing.T, fields string) []corev1.TopologySpreadConstraint {
	list := []corev1.TopologySpreadConstraint{{MaxSkew: 1, TopologyKey: "zone", WhenUnsatisfiable: corev1.DoNotSchedule}}
	fixture.Must(0, yaml.UnmarshalStrict([]byte("{"+fields+"}"), &list[0]))(t)
	return list
}

func TestTheFieldOfAConstraintThatIsRefused(t *testing.T) {
	expression := func(fields string) string { return "labelSelector: {matchExpressions: [{" + fields + "}]}" }
	for fields, want := range map[string]string{
		"":                         "",
		"maxSkew: 0":               "[0].maxSkew",
		"topologyKey: ''":          "[0].topologyKey",
		"whenUnsatisfiable: Never": "[0].whenUnsatisfiable",
		"minDomains: 0":            "[0].minDomains",
		"nodeTaintsPolicy: Honour": "[0].nodeTaintsPolicy",
		"minDomains: 2, whenUnsatisfiable: ScheduleAnyway":                "[0].minDomains",
		"matchLabelKeys: [app]":                                           "",
		"matchLabelKeys: [app, app]":                                      "[0].matchLabelKeys[1]",
		"matchLabelKeys: [app], labelSelector: {matchLabels: {app: web}}": "[0].matchLabelKeys[0]",
		"labelSelector: {matchLabels: {app: a b}}":                        "[0].labelSelector.matchLabels.app",
		expression("key: app, operator: In"):                              "[0].labelSelector.matchExpressions[0].values",
		expression("key: app, operator: Exists, values: [a]"):             "[0].labelSelector.matchExpressions[0].values",
		expression("key: app, operator: Is"):                              "[0].labelSelector.matchExpressions[0].operator",
		expression("key: a b, operator: Exists"):                          "[0].labelSelector.matchExpressions[0].key",
	} {
		faults := validation.Parameters.Check(constraints(t, fields), nil)
		if got := pathsOf(faults); got != want || len(validation.Errors(faults)) < len(faults) {
			t.Errorf("with %q the faults are at %q, want %q, each with the API server's error", fields, got, want)
		}
	}
}

func TestWhatElseIsRefused(t *testing.T) {
	strategy := func(text string) string {
		return pathsOf(validation.DeploymentStrategy(fixture.FromYAML[appsv1.DeploymentStrategy](t, text)))
	}
	update := func(text string) string {
		return pathsOf(validation.StatefulSetStrategy(fixture.FromYAML[appsv1.StatefulSetUpdateStrategy](t, text)))
	}
	budget := func(text string) string {
		return pathsOf(validation.Budget(fixture.FromYAML[policyv1.PodDisruptionBudgetSpec](t, text)))
	}
	for _, tc := range []struct{ name, got, want string }{
		{"a duplicate", pathsOf(validation.Rules{}.Check(slices.Repeat(constraints(t, ""), 2), nil)), "[0]"},
		{"matchLabelKeys without a selector", pathsOf(validation.Rules{}.Check(constraints(t, "matchLabelKeys: [app]"), nil)), "[0].matchLabelKeys"},
		{"a default with a selector", pathsOf(validation.CheckDefaults(constraints(t, "labelSelector: {}"))), "[0].labelSelector"},
		{"minDomains on 1.26", pathsOf(validation.Version(26).Lacks(constraints(t, "minDomains: 2, nodeTaintsPolicy: Honor"))), "[0].minDomains"},
		{"no surge and none unavailable", strategy("rollingUpdate: {maxSurge: 0, maxUnavailable: 0%}"), "spec.strategy.rollingUpdate.maxUnavailable"},
		{"a surge of 200%", strategy("rollingUpdate: {maxSurge: 200%}"), ""},
		{"a number in quotes", strategy("rollingUpdate: {maxSurge: '1'}"), "spec.strategy.rollingUpdate.maxSurge"},
		{"Recreate with limits", strategy("{type: Recreate, rollingUpdate: {}}"), "spec.strategy.rollingUpdate"},
		{"an unknown update", update("type: Later"), "spec.updateStrategy.type"},
		{"a negative partition", update("rollingUpdate: {partition: -1}"), "spec.updateStrategy.rollingUpdate.partition"},
		{"both limits", budget("{minAvailable: 1, maxUnavailable: 1}"), "spec.maxUnavailable"},
		{"more than all", budget("minAvailable: 101%"), "spec.minAvailable"},
		{"a maximum below the minimum", pathsOf(validation.Autoscaler(3, 2)), "spec.maxReplicas"},
		{"a minimum of 0", pathsOf(validation.Autoscaler(0, 1)), ""},
	} {
		if tc.got != tc.want {
			t.Errorf("%s: the faults are at %q, want %q", tc.name, tc.got, tc.want)
		}
	}
}

func TestVersions(t *testing.T) {
	for text, want := range map[string]bool{"1.34": false, "v1.35.3-eks-1": true, "1.35.4": false, "1.35": false, "": true} {
		if features := fixture.Must(validation.FeaturesOf(text))(t); features.StatefulSetsRollInBatches != want {
			t.Errorf("on %q a StatefulSet's maxUnavailable acts: %t", text, !want)
		}
	}
	for _, text := range []string{"1.17", "2.30", "latest"} {
		if _, err := validation.ParseVersion(text); err == nil {
			t.Errorf("%s is accepted", text)
		}
	}
}
