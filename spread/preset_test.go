package spread_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/spread"
)

var webLabels = map[string]string{"app": "web"}

// looseWorkload returns a workload named web of any kind, in unstructured form.
func looseWorkload(t *testing.T, kindName string, replicas int) *unstructured.Unstructured {
	kind := workload.Lookup("", kindName)
	u := &unstructured.Unstructured{}
	u.SetAPIVersion(kind.APIVersion())
	if kind == workload.Custom {
		u.SetAPIVersion("example.com/v1")
	}
	u.SetKind(kindName)
	u.SetName("web")
	fixture.Must(0, unstructured.SetNestedStringMap(u.Object, webLabels, kind.PodLabels().Keys()...))(t)
	containers := []any{map[string]any{"name": "web", "image": "web"}}
	fixture.Must(0, unstructured.SetNestedSlice(u.Object, containers, kind.PodSpec().Child("containers").Keys()...))(t)
	if kind.Group == "apps" {
		fixture.Must(0, unstructured.SetNestedStringMap(u.Object, webLabels, "spec", "selector", "matchLabels"))(t)
		fixture.Must(0, unstructured.SetNestedField(u.Object, int64(replicas), "spec", "replicas"))(t)
	}
	return u
}

// typedWorkload is looseWorkload as its API type, whose kind field is empty as it is in a client.
func typedWorkload(t *testing.T, kindName string, replicas int) runtime.Object {
	w, _, err := workload.Of(looseWorkload(t, kindName, replicas))
	obj := fixture.Must(w, err)(t).Typed
	obj.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	return obj
}

func listOf(t *testing.T, obj runtime.Object) string {
	return fixture.Must(spread.FromWorkload(obj))(t).String()
}

func TestAPresetFitsEachKind(t *testing.T) {
	const (
		hard  = "topology.kubernetes.io/zone (DoNotSchedule, maxSkew 1, minDomains 2"
		honor = hard + ", nodeTaintsPolicy Honor"
		soft  = "topology.kubernetes.io/zone (ScheduleAnyway, maxSkew 1"
	)
	list := func(zone, key string) string {
		if key != "" {
			key = ", matchLabelKeys [" + key + "]"
		}
		end := key + ", labelSelector {app=web})"
		return "[" + zone + end + "; kubernetes.io/hostname (ScheduleAnyway, maxSkew 1" + end + "]"
	}
	for _, kind := range append(workload.KindNames(), "Rollout", "CloneSet") {
		required, preferred := list(honor, ""), list(soft, "")
		switch kind {
		case "Deployment":
			required, preferred = list(honor, "pod-template-hash"), list(soft, "pod-template-hash")
		case "Rollout":
			required, preferred = list(honor, "rollouts-pod-template-hash"), list(soft, "rollouts-pod-template-hash")
		case "StatefulSet":
			required = list(hard, "")
		case "DaemonSet":
			required, preferred = "[]", "[]"
		}
		for i, preset := range []spread.Builder{spread.RequireZones(), spread.PreferZones()} {
			want := []string{required, preferred}[i]
			var fromJSON spread.Builder
			fixture.Must(0, json.Unmarshal(fixture.Must(json.Marshal(preset.ForKind(kind)))(t), &fromJSON))(t)
			for way, put := range map[string]func(runtime.Object) error{"Apply": preset.Apply, "Merge": preset.Merge, "JSON": fromJSON.Apply} {
				objects := []runtime.Object{looseWorkload(t, kind, 3)}
				if slices.Contains(workload.KindNames(), kind) {
					objects = append(objects, typedWorkload(t, kind, 3))
				}
				for _, obj := range objects {
					fixture.Must(0, put(obj))(t)
					fixture.Must(0, put(obj))(t)
					if got := listOf(t, obj); got != want {
						t.Errorf("%s to a %s as %T:\n got %s\nwant %s", way, kind, obj, got, want)
					}
				}
			}
			built := fixture.Must(preset.ForKind(kind).WithMatchLabels(webLabels).Build())(t)
			if got := spread.From(built...).String(); got != want {
				t.Errorf("Build for a %s:\n got %s\nwant %s", kind, got, want)
			}
		}
	}
}

func TestWithoutAKindAPresetIsADeployments(t *testing.T) {
	for _, preset := range []spread.Builder{spread.RequireZones(), spread.PreferZones()} {
		forDeployment := preset.ForKind("Deployment")
		template := &corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: webLabels}}
		fixture.Must(0, preset.ApplyToTemplate(template))(t)
		want := fixture.Must(forDeployment.WithMatchLabels(webLabels).Build())(t)
		diff := cmp.Diff(want, template.Spec.TopologySpreadConstraints) +
			cmp.Diff(want, fixture.Must(preset.WithMatchLabels(webLabels).Build())(t)) +
			cmp.Diff(forDeployment.Spec(), preset.Spec()) + cmp.Diff(preset, preset.ForKind(""))
		if diff != "" {
			t.Error(diff)
		}
	}
}

func TestAPodGetsWhatItsControllersKindGets(t *testing.T) {
	for controller, labels := range map[string]map[string]string{
		"DaemonSet":   {"app": "web"},
		"StatefulSet": {"app": "web", appsv1.ControllerRevisionHashLabelKey: "web-1", appsv1.PodIndexLabel: "0"},
	} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: labels}}
		pod.OwnerReferences = []metav1.OwnerReference{{Kind: controller, Controller: ptr.To(true)}}
		owner := looseWorkload(t, controller, 3)
		for _, obj := range []runtime.Object{pod, owner} {
			fixture.Must(0, spread.RequireZones().Apply(obj))(t)
		}
		if got, want := listOf(t, pod), listOf(t, owner); got != want {
			t.Errorf("a %s's pod:\n got %s\nwant %s", controller, got, want)
		}
	}

	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "web", spread.PodTemplateHash: "abc"}}}
	pod.OwnerReferences = []metav1.OwnerReference{{Kind: "ReplicaSet", Controller: ptr.To(true)}}
	fixture.Must(0, spread.RequireZones().Apply(pod))(t)
	if got := listOf(t, pod); strings.Count(got, "pod-template-hash=abc") != 2 {
		t.Errorf("a Deployment's pod does not count its own revision: %s", got)
	}
}

func TestWhatTheCallerSetsOnAPresetHoldsForEveryKind(t *testing.T) {
	b := spread.RequireZones().Remove(spread.Hostname).Update(spread.Zone, func(c spread.Constraint) spread.Constraint {
		return c.WithNodeTaintsPolicy(spread.Honor).WithMatchLabelKeys(spread.PodTemplateHash, "track")
	})
	const want = "[topology.kubernetes.io/zone (DoNotSchedule, maxSkew 1, minDomains 2, nodeTaintsPolicy Honor, matchLabelKeys [pod-template-hash track])]"
	if got := b.ForKind("StatefulSet").String(); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	unkeyed := spread.PreferZones().Constraints()[0].WithoutMatchLabelKeys()
	if got := spread.New(unkeyed).ForKind("Rollout").String(); strings.Contains(got, "hash") {
		t.Errorf("the key came back: %s", got)
	}
	own := spread.Across("rack").WithMatchLabelKeys(spread.PodTemplateHash)
	if diff := cmp.Diff(spread.New(own), spread.RequireZones().Add(own).ForKind("DaemonSet")); diff != "" {
		t.Error(diff)
	}
}

func TestBudgetIsOnlyForKindsWithReplicas(t *testing.T) {
	for _, kind := range append(workload.KindNames(), "Rollout", "CloneSet") {
		obj := looseWorkload(t, kind, 3)
		obj.SetNamespace("shop")
		budget, err := spread.Budget(obj)
		switch kind {
		case "Deployment", "StatefulSet", "ReplicaSet", "ReplicationController", "Rollout":
			fixture.Must(0, err)(t)
			got := fmt.Sprint(budget.Namespace, "/", budget.Name, " ", metav1.FormatLabelSelector(budget.Spec.Selector), " ",
				budget.Spec.MaxUnavailable, " ", *budget.Spec.UnhealthyPodEvictionPolicy)
			if want := "shop/web app=web 1 AlwaysAllow"; got != want {
				t.Errorf("%s: got %s, want %s", kind, got, want)
			}
		default:
			if !strings.Contains(fmt.Sprint(err), "for a "+kind+" could block every drain") {
				t.Errorf("%s: got %v and %v", kind, budget, err)
			}
		}
	}
}

func TestBudgetRefusesWhatItCannotNameOrSelect(t *testing.T) {
	for says, obj := range map[string]runtime.Object{
		"is nil":             (*appsv1.Deployment)(nil),
		"not a built-in":     &corev1.Service{},
		"has no name":        &appsv1.Deployment{},
		"neither a selector": &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "web"}},
	} {
		if _, err := spread.Budget(obj); !strings.Contains(fmt.Sprint(err), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}

	deployment := typedWorkload(t, "Deployment", 3).(*appsv1.Deployment)
	fixture.Must(spread.Budget(deployment))(t).Spec.Selector.MatchLabels["app"] = "other"
	if deployment.Spec.Selector.MatchLabels["app"] != "web" {
		t.Error("the budget shares its selector with the workload")
	}
}
