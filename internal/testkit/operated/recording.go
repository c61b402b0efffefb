// Package operated holds adapters to what real operators have made. The conformance tests run the operators and
// record what they make, and the tests of the adapters replay those recordings.
package operated

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/operator"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

// A Recording is a resource, and the objects that the real operator has made of it.
type Recording struct {
	Operator string            `json:"operator"`
	Version  string            `json:"version"`
	Name     string            `json:"name"`
	Resource json.RawMessage   `json:"resource"`
	Objects  []json.RawMessage `json:"objects"`
}

// objects are those of a recording or of an adapter, by type.
type objects struct {
	workloads []workload.Workload
	pods      []corev1.Pod
	claims    map[string]corev1.PersistentVolumeClaim
	budgets   []*policyv1.PodDisruptionBudget
	services  []string
}

func sortObjects(t testing.TB, all []json.RawMessage) objects {
	o := objects{claims: map[string]corev1.PersistentVolumeClaim{}}
	for _, text := range all {
		switch head := fixture.Decode[metav1.PartialObjectMetadata](t, text); head.Kind {
		case "StatefulSet":
			w, _, _ := workload.Of(fixture.Decode[*appsv1.StatefulSet](t, text))
			o.workloads = append(o.workloads, w)
		case "Deployment":
			w, _, _ := workload.Of(fixture.Decode[*appsv1.Deployment](t, text))
			o.workloads = append(o.workloads, w)
		case "Pod":
			o.pods = append(o.pods, fixture.Decode[corev1.Pod](t, text))
		case "PersistentVolumeClaim":
			o.claims[head.Name] = fixture.Decode[corev1.PersistentVolumeClaim](t, text)
		case "PodDisruptionBudget":
			o.budgets = append(o.budgets, fixture.Decode[*policyv1.PodDisruptionBudget](t, text))
		case "Service":
			o.services = append(o.services, head.Name)
		}
	}
	return o
}

// Compare fails the test wherever the adapter gives other workloads or budgets than the operator has made.
func (r Recording) Compare(t testing.TB) {
	t.Helper()
	expansion := operator.Expand(render.Document("resource.json", r.Resource).Site, nil)
	if expansion == nil || len(expansion.Gaps)+len(expansion.Remarks) > 0 {
		t.Fatalf("the adapter does not follow %s: %+v", r.Resource, expansion)
	}
	var made []json.RawMessage
	for _, o := range expansion.Objects {
		made = append(made, o.Node.AppendJSON(nil))
	}
	c := comparison{TB: t, adapted: sortObjects(t, made), real: sortObjects(t, r.Objects)}
	if len(c.real.pods) > 0 {
		c.barePods()
	} else {
		c.workloads()
	}
	c.budgets()
	for _, name := range c.adapted.services {
		if len(c.real.services) > 0 && !slices.Contains(c.real.services, name) { // not every recording has them
			t.Errorf("the operator has made no Service %s, only %v", name, c.real.services)
		}
	}
	if t.Failed() {
		t.Logf("the resource: %s", r.Resource)
	}
}

type comparison struct {
	testing.TB
	adapted, real objects
}

func same[T any](t testing.TB, what string, adapted, made T) {
	t.Helper()
	if !equality.Semantic.DeepEqual(adapted, made) {
		t.Errorf("%s: the adapter gives\n%s\nand the operator has made\n%s",
			what, fixture.Must(json.Marshal(adapted))(t), fixture.Must(json.Marshal(made))(t))
	}
}

func (c comparison) workloads() {
	same(c, "the number of workloads", len(c.adapted.workloads), len(c.real.workloads))
	for _, w := range c.adapted.workloads {
		name := w.Adapted.MadeAs
		i := slices.IndexFunc(c.real.workloads, func(o workload.Workload) bool { return o.Meta.GetName() == name })
		if i < 0 {
			c.Errorf("the operator has made no %s", name)
			continue
		}
		made := c.real.workloads[i]
		same(c, name+": kind and count", describe(w), describe(made))
		same(c, name+": selector", w.Selector, made.Selector)
		c.pod(name, w, made.Labels, made.Spec)
		if set, isSet := made.Typed.(*appsv1.StatefulSet); isSet {
			same(c, name+": claims", claimsOf(w), describeClaims(set.Spec.VolumeClaimTemplates))
		}
	}
}

// describe has a workload's kind, its replicas, and how they are replaced.
func describe(w workload.Workload) string {
	replicas, _ := w.Replicas()
	set, isSet := w.Typed.(*appsv1.StatefulSet)
	if !isSet {
		surge, unavailable, rolls := w.RollingUpdate(replicas)
		return fmt.Sprint(w.Kind.Name, " ", replicas, surge, unavailable, rolls)
	}
	strategy := cmp.Or(set.Spec.UpdateStrategy.Type, appsv1.RollingUpdateStatefulSetStrategyType)
	isMadeByECK := w.Labels["common.k8s.elastic.co/type"] != "" && w.Adapted == nil
	if isMadeByECK && strategy == appsv1.OnDeleteStatefulSetStrategyType {
		strategy = appsv1.RollingUpdateStatefulSetStrategyType // ECK itself deletes the pods, one at a time
	}
	return fmt.Sprint(w.Kind.Name, " ", replicas, " ", set.Spec.PodManagementPolicy, " ", strategy)
}

func (c comparison) barePods() {
	same(c, "the number of workloads", len(c.adapted.workloads), 1)
	w := c.adapted.workloads[0]
	replicas, _ := w.Replicas()
	same(c, "the number of pods", replicas, len(c.real.pods))
	for _, pod := range c.real.pods {
		c.pod(pod.Name, w, pod.Labels, &pod.Spec)
		var claims []corev1.PersistentVolumeClaim
		for _, v := range pod.Spec.Volumes {
			if v.PersistentVolumeClaim != nil {
				claim := c.real.claims[v.PersistentVolumeClaim.ClaimName]
				claim.Name = v.Name
				claims = append(claims, claim)
			}
		}
		same(c, pod.Name+": claims", claimsOf(w), describeClaims(claims))
	}
}

func (c comparison) pod(name string, w workload.Workload, labels map[string]string, spec *corev1.PodSpec) {
	known := maps.Clone(labels)
	maps.DeleteFunc(known, func(key, _ string) bool {
		_, isGiven := w.Labels[key]
		return !isGiven && slices.Contains(w.Adapted.OtherLabels, key)
	})
	same(c, name+": labels", w.Labels, known)
	same(c, name+": placement", placementOf(w.Spec), placementOf(spec))
	same(c, name+": requests", model.UsageOf(w.Spec), model.UsageOf(spec))
	for _, container := range w.Spec.Containers {
		if !slices.ContainsFunc(spec.Containers, func(o corev1.Container) bool { return o.Name == container.Name }) {
			c.Errorf("%s: the operator has made no container %s", name, container.Name)
		}
	}
}

// placementOf returns the fields that say where a pod may go, without what the API server fills in.
func placementOf(spec *corev1.PodSpec) corev1.PodSpec {
	isAdmitted := func(t corev1.Toleration) bool { return strings.HasPrefix(t.Key, "node.kubernetes.io/") }
	return corev1.PodSpec{
		Affinity:                  cmp.Or(spec.Affinity, &corev1.Affinity{}),
		NodeSelector:              spec.NodeSelector,
		Tolerations:               slices.DeleteFunc(slices.Clone(spec.Tolerations), isAdmitted),
		TopologySpreadConstraints: spec.TopologySpreadConstraints,
		PriorityClassName:         spec.PriorityClassName,
		SchedulerName:             cmp.Or(spec.SchedulerName, corev1.DefaultSchedulerName),
		HostNetwork:               spec.HostNetwork,
	}
}

func claimsOf(w workload.Workload) []string {
	return describeClaims(w.Typed.(*appsv1.StatefulSet).Spec.VolumeClaimTemplates)
}

// DefaultClass is the StorageClass that the API server of the recordings gives to a claim that names none.
const DefaultClass = "zonal"

func describeClaims(claims []corev1.PersistentVolumeClaim) (described []string) {
	for _, claim := range claims {
		class, size := ptr.Deref(claim.Spec.StorageClassName, DefaultClass), claim.Spec.Resources.Requests.Storage()
		described = append(described, fmt.Sprint(claim.Name, " ", class, " ", claim.Spec.AccessModes, " ", size))
	}
	return slices.Sorted(slices.Values(described))
}

// budgets compares how many pods the budgets keep. Those of CloudNativePG each select one role, and so add up.
func (c comparison) budgets() {
	pods := 0
	for _, w := range c.adapted.workloads {
		replicas, _ := w.Replicas()
		pods += replicas
	}
	kept := func(budgets []*policyv1.PodDisruptionBudget) (count int) {
		for _, b := range budgets {
			count += (&actor.Budget{PodDisruptionBudget: b}).DesiredHealthy(pods)
		}
		return count
	}
	same(c, "whether there is a budget", len(c.adapted.budgets) > 0, len(c.real.budgets) > 0)
	same(c, "the pods that the budgets keep", kept(c.adapted.budgets), kept(c.real.budgets))
	for _, b := range c.adapted.budgets {
		i := slices.IndexFunc(c.real.budgets, func(o *policyv1.PodDisruptionBudget) bool { return o.Name == b.Name })
		if i < 0 {
			c.Errorf("the operator has made no budget %s", b.Name)
		} else if len(c.real.pods) == 0 {
			same(c, b.Name+": selector", b.Spec.Selector, c.real.budgets[i].Spec.Selector)
		}
	}
}
