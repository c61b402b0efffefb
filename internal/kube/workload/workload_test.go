package workload_test

import (
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

func workloadIn(t *testing.T, manifest string) workload.Workload {
	t.Helper()
	w, isWorkload, err := workload.Of(fixture.Objects(t, []byte(manifest))[0])
	if !fixture.Must(isWorkload, err)(t) {
		t.Fatalf("no workload: %s", manifest)
	}
	return w
}

func TestEveryKindIsReadAndCloned(t *testing.T) {
	const spec = "spec: {containers: [{name: main}]}"
	const template = "template: {metadata: {labels: {app: web}}, " + spec + "}"
	for _, tc := range []struct {
		manifest, id, revisionKey string
		replicas, surge           int
	}{
		{fixture.Workload("Deployment", "web", "replicas: 5", ""), "Deployment/default/web", "pod-template-hash", 5, 2},
		{fixture.Workload("Deployment", "web", "replicas: 5, strategy: {rollingUpdate: {maxSurge: 1}}", ""), "Deployment/default/web", "pod-template-hash", 5, 1},
		{fixture.Workload("StatefulSet", "web", "replicas: 3", ""), "StatefulSet/default/web", "", 3, 0},
		{fixture.Workload("ReplicaSet", "web", "replicas: 2", ""), "ReplicaSet/default/web", "", 2, 0},
		{fixture.Object("v1", "ReplicationController", "web", "spec: {replicas: 2, "+template+"}"), "ReplicationController/default/web", "", 2, 0},
		{fixture.Object("batch/v1", "Job", "web", "spec: {parallelism: 4, completions: 2, "+template+"}"), "Job/default/web", "", 2, 0},
		{fixture.Object("batch/v1", "CronJob", "web", "spec: {jobTemplate: {spec: {"+template+"}}}"), "CronJob/default/web", "", 1, 0},
		{fixture.Object("v1", "Pod", "web, namespace: shop, labels: {app: web}", spec), "Pod/shop/web", "", 1, 0},
		{fixture.Object("argoproj.io/v1alpha1", "Rollout", "web", "spec: {replicas: 4, selector: {matchLabels: {app: web}}, "+template+"}"), "Rollout/default/web", "rollouts-pod-template-hash", 4, 1},
	} {
		w := workloadIn(t, tc.manifest)
		replicas, _ := w.Replicas()
		surge, _, _ := w.RollingUpdate(replicas)
		if w.ID().String() != tc.id || replicas != tc.replicas || surge != tc.surge || w.RevisionKey() != tc.revisionKey {
			t.Errorf("%s has %d replicas, a surge of %d and the key %q; want %+v", w.ID(), replicas, surge, w.RevisionKey(), tc)
		}
		if workload.ParseID(w.String()) != w.ID() || !workload.Meets(w.Labels, workload.Requirements(w.OwnSelector())...) {
			t.Errorf("%s: its name does not give its ID, or its own selector misses its pods", tc.id)
		}
		w.Clone().Spec.SchedulerName = "other"
		if w.SchedulerName() != corev1.DefaultSchedulerName {
			t.Errorf("%s: a change to a clone reaches the original", tc.id)
		}
	}
}

func TestANameIsShortOnlyWhereItIsUnique(t *testing.T) {
	web, set, api := workload.NewID("Deployment", "", "web"), workload.NewID("StatefulSet", "", "web"), workload.NewID("Deployment", "", "api")
	all := []workload.ID{web, set, api}
	if web.ShortestAmong(all) != "Deployment/default/web" || api.ShortestAmong(all) != "api" {
		t.Errorf("the names are %s and %s", web.ShortestAmong(all), api.ShortestAmong(all))
	}
}

func TestSelectors(t *testing.T) {
	w := workloadIn(t, fixture.Workload("Deployment", "web", "", ""))
	var index workload.Index[string]
	index.Add("default", w.Labels, "web")
	for _, tc := range []struct {
		selector                            string
		meets, onlyOwn, onlyExcludes, slips bool
	}{
		{"matchLabels: {app: web}", true, true, false, false},
		{"matchLabels: {app: Web}", false, false, false, true},
		{"matchLabels: {tier: database}", false, false, false, false},
		{"matchExpressions: [{key: app, operator: In, values: [api, web]}]", true, false, false, false},
		{"matchExpressions: [{key: app, operator: Exists}]", true, false, false, false},
		{"matchExpressions: [{key: app, operator: NotIn, values: [api]}]", true, false, true, false},
		{"matchExpressions: [{key: app, operator: DoesNotExist}]", false, false, true, false},
	} {
		selector := fixture.FromYAML[*metav1.LabelSelector](t, tc.selector)
		requirements := workload.Requirements(selector)
		got := [...]bool{workload.Meets(w.Labels, requirements...), w.SelectsOnlyOwn(selector, nil), workload.OnlyExcludes(selector), workload.MissesBySlips(selector, w.Labels)}
		if want := [...]bool{tc.meets, tc.onlyOwn, tc.onlyExcludes, tc.slips}; got != want {
			t.Errorf("%s: matches, selects only its own, only excludes, misses by a slip: %v, want %v", workload.Describe(requirements...), got, want)
		}
		if tc.meets && !slices.Contains(slices.Collect(index.Candidates("default", requirements)), "web") {
			t.Errorf("the index leaves out what %s matches", tc.selector)
		}
	}
	if merged := workload.Merged(&metav1.LabelSelector{}, []string{"app", "absent"}, w.Labels); len(merged) != 1 || merged[0].Values[0] != "web" {
		t.Errorf("matchLabelKeys merge to %v, want only app=web", merged)
	}
}

func TestWhichLabelsPodsHave(t *testing.T) {
	w := workloadIn(t, fixture.Workload("StatefulSet", "db", "volumeClaimTemplates: [{metadata: {name: data}}]", ""))
	for key, want := range map[string]bool{"app": true, appsv1.StatefulSetPodNameLabel: true, appsv1.ControllerRevisionHashLabelKey: true, appsv1.DefaultDeploymentUniqueLabelKey: false} {
		if w.PodsHave(key) != want {
			t.Errorf("a StatefulSet's pods have %s: %t", key, !want)
		}
	}
	if shared := workload.SharedLabels(map[string]string{"app": "db", appsv1.StatefulSetPodNameLabel: "db-0"}); len(shared) != 1 {
		t.Errorf("the labels that all pods share are %v", shared)
	}
	service := &corev1.Service{Spec: corev1.ServiceSpec{Selector: w.Labels}}
	if !w.HasClaims() || !w.ControllerSelects() || !w.SelectedBy(service) || w.SelectedBy(&corev1.Service{}) {
		t.Error("it has claims and a selector, and only a Service with a selector selects it")
	}
}

func TestAnAdmittedPodGivesItsConstraintsAsTheyWereWritten(t *testing.T) {
	w := workloadIn(t, fixture.Object("v1", "Pod", "web, uid: a, labels: {app: web}", `status: {phase: Running}, spec: {containers: [{name: main}], topologySpreadConstraints:
  [{maxSkew: 1, topologyKey: zone, matchLabelKeys: [app], labelSelector: {matchExpressions: [{key: app, operator: In, values: [web]}]}}]}`))
	if selector := w.Constraints()[0].LabelSelector; !workload.IsEmpty(selector) {
		t.Errorf("the selector still has what the API server merged into it: %v", selector)
	}
}

func TestUpsertReplacesInPlaceAndAppends(t *testing.T) {
	got := workload.Upsert([]string{"a1", "b1"}, []string{"c2", "a2"}, func(s string) byte { return s[0] })
	if want := []string{"a2", "b1", "c2"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAsReadsOnlyTheKindThatIsAskedFor(t *testing.T) {
	objects := fixture.Objects(t, []byte(fixture.Object("v1", "Node", "a1", "")+fixture.Object("core.oam.dev/v1beta1", "Application", "shop", "spec: {components: []}")))
	if node, isNode := workload.As[corev1.Node](objects[0], "Node"); !isNode || node.Name != "a1" {
		t.Error("a Node is not read as one")
	}
	if _, isNode := workload.As[corev1.Node](objects[1], "Node"); isNode {
		t.Error("an Application is read as a Node")
	}
	if application, isOne := workload.AsUnrendered(objects[1]); !isOne || !strings.HasPrefix(application.Error(), "Application/shop: ") {
		t.Errorf("an Application is not named as unrendered: %v", application)
	}
}

func TestASelectorLeavesOutTheKeysOfMatchLabelKeys(t *testing.T) {
	w := workloadIn(t, strings.ReplaceAll(fixture.Workload("Deployment", "web", "", ""), "app: web", "app: web, track: stable"))
	if got := workload.Describe(workload.Requirements(w.SelectorFor([]string{"track"}))...); got != "app=web" {
		t.Errorf("beside matchLabelKeys: [track] the selector is %s, which Kubernetes would refuse", got)
	}
}
