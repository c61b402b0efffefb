package vela_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/render/vela"
)

func TestEditsChangeOnlyTheWorkloadsThatWantThem(t *testing.T) {
	type list = []corev1.TopologySpreadConstraint
	hard := corev1.TopologySpreadConstraint{
		MaxSkew: 1, TopologyKey: "zone", WhenUnsatisfiable: corev1.DoNotSchedule,
		LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}},
	}
	soft := hard
	soft.WhenUnsatisfiable = corev1.ScheduleAnyway
	const twoClusters = "policies: [{name: t, type: topology, properties: {clusters: [eu, us]}}]"
	const deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: []}}}}"
	const inTrait = "spec.components[0].traits[0].properties.constraints"
	spread := spreading("webservice", softNode)
	for _, c := range []struct {
		name, spec string
		// wanted is by the index of the object.
		wanted     map[int]list
		wantPaths  []string
		wantServed int
	}{
		{"a trait is added", web, map[int]list{0: {hard}}, lines("spec.components[0].traits"), 1},
		{"the trait is changed", spread, map[int]list{0: {hard}}, lines(inTrait), 1},
		{"no pair is written", spread, map[int]list{0: {hard, soft}}, nil, 0},
		{"a pair is written if it is replaced", spread + policyWithRule("resource-update", "{resourceNames: [web]}", "{op: replace}"), map[int]list{0: {hard, soft}}, lines(inTrait), 1},
		{"a pair is not changed", spreading("webservice", softZone, hardZone), map[int]list{0: {hard}}, nil, 0},
		{"two clusters want the same", spread + twoClusters, map[int]list{0: {hard}, 1: {hard}}, lines(inTrait), 2},
		{"two clusters want different lists", spread + twoClusters, map[int]list{0: {hard}, 1: {soft}}, nil, 0},
		{"one of two clusters wants a change", spread + twoClusters, map[int]list{0: {hard}}, nil, 0},
		{"a trait is not known", "components: [{name: web, type: webservice, traits: [{type: mine}]}]", map[int]list{0: {hard}}, nil, 0},
		{
			"a second object has no trait", "components: [{name: o, type: k8s-objects, properties: {objects: [" + budget + ", " + deployment + "]}}]",
			map[int]list{1: {hard}},
			lines("spec.components[0].properties.objects[1].spec.template.spec.topologySpreadConstraints"), 1,
		},
		{
			"nor has a step's object", "workflow: {steps: [{name: s, type: apply-object, properties: {value: " + deployment + "}}]}",
			map[int]list{0: {hard}},
			lines("spec.workflow.steps[0].properties.value.spec.template.spec.topologySpreadConstraints"), 1,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := render(t, application(c.spec))
			wanted := vela.Lists{}
			for i, constraints := range c.wanted {
				wanted[&r.Objects[i]] = constraints
			}
			edits, served := r.Edits(wanted)
			var paths []string
			for _, edit := range edits {
				paths = append(paths, string(edit.Path))
			}
			if !cmp.Equal(paths, c.wantPaths) || len(served) != c.wantServed {
				t.Errorf("the edits at %q serve %d workloads; want %q and %d", paths, len(served), c.wantPaths, c.wantServed)
			}
		})
	}
}
