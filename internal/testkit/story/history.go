package story

import (
	"math/rand/v2"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/actor"
)

// Part is the label that tells the pods of a history's workloads apart, by their names.
const Part = "part"

// A History is a long story of everyday events and upgrades. Each drain, outage and replacement of a node is followed
// by its recovery.
type History struct {
	Story
	// Workloads are web and, in some, api, whose pods are counted together.
	Workloads []runtime.Object
	// AreOneService says that they survive together.
	AreOneService bool
	// Autoscaler is web's, if it has one.
	Autoscaler *autoscalingv1.HorizontalPodAutoscaler
	// others are a Service for api, which only the model is given.
	others []runtime.Object
}

// NewHistory returns the history for a seed, in a namespace.
func NewHistory(seed int, name string) History {
	d := dice{rand.New(rand.NewPCG(uint64(seed), 3))}
	h := History{Story: d.nodes(name)}
	meta, replicas := metav1.ObjectMeta{Name: "web", Namespace: name}, 2+d.Int32N(2)
	h.Workload = pick[runtime.Object](d,
		d.deployment(meta, replicas), d.deployment(meta, replicas), d.statefulSet(meta, replicas))
	if seed%3 == 1 { // a third keep their data, on nodes that can take it
		h.Story = OnNodes(name, pick(d, []int{2, 2, 2}, []int{2, 2, 2}, []int{2, 2}, []int{2, 1, 1})...)
		set := d.statefulSet(meta, replicas)
		addVolumes(set, "late")
		h.Workload = set
	}
	stated := replicas
	if seed%6 == 2 { // each apply resets the autoscaler's count
		stated = 1
	}
	h.Workloads = []runtime.Object{asPart(h.Workload, "web", stated)}
	w, _, _ := workload.Of(h.Workload)
	if seed%3 == 0 {
		h.Workloads = []runtime.Object{asPart(h.Workload, "web", 2), asPart(h.Workload, "api", 1)}
		replicas, h.AreOneService = 2, len(w.Constraints()) > 0 && d.oneIn(2)
	}
	if h.AreOneService {
		for _, part := range h.Workloads {
			part.(metav1.Object).SetAnnotations(map[string]string{"topospread/group": "shop"})
		}
	} else {
		service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "api", Namespace: name}}
		service.Spec.Selector = map[string]string{Part: "api"}
		h.others = append(h.others, service)
	}
	if seed%6 != 1 {
		h.Autoscale(replicas)
	}
	if !d.oneIn(4) {
		h.Budget = d.budget(name)
	}
	h.Events = d.everydayEvents(h, int(replicas))
	return h
}

// Autoscale gives web an autoscaler from so many replicas to one more.
func (h *History) Autoscale(least int32) {
	h.Autoscaler = &autoscalingv1.HorizontalPodAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Name: "web", Namespace: h.Name},
		Spec: autoscalingv1.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv1.CrossVersionObjectReference{
				APIVersion: "apps/v1", Kind: h.ID("web").Kind, Name: "web",
			},
			MinReplicas: ptr.To(least), MaxReplicas: least + 1,
		},
	}
}

// StatedReplicas returns the replicas in web's manifest. resets says that they are below its autoscaler's minimum.
func (h History) StatedReplicas() (replicas int, isStated, resets bool) {
	w, _, _ := workload.Of(h.Workloads[0]) // it is one
	replicas, isStated = w.Replicas()
	return replicas, isStated, h.Autoscaler != nil && replicas < int(*h.Autoscaler.Spec.MinReplicas)
}

// HasVolumes reports whether web is a StatefulSet with volumes.
func (h History) HasVolumes() bool {
	set, isSet := h.Workload.(*appsv1.StatefulSet)
	return isSet && len(set.Spec.VolumeClaimTemplates) > 0
}

func asPart(obj runtime.Object, name string, replicas int32) runtime.Object {
	labels := map[string]string{"app": "web", Part: name}
	switch part := obj.DeepCopyObject().(type) {
	case *appsv1.Deployment:
		part.Name, part.Spec.Replicas = name, &replicas
		part.Spec.Selector.MatchLabels, part.Spec.Template.Labels = labels, labels
		return part
	case *appsv1.StatefulSet:
		part.Name, part.Spec.Replicas = name, &replicas
		part.Spec.Selector.MatchLabels, part.Spec.Template.Labels = labels, labels
		return part
	}
	return nil
}

// ID returns the ID of the workload web or api.
func (h History) ID(name string) workload.ID {
	w, _, _ := workload.Of(h.Workload) // it is one
	return workload.NewID(w.KindName, w.Namespace(), name)
}

// Objects returns what the model needs, other than the nodes.
func (h History) Objects() []runtime.Object {
	objects := slices.Concat(h.Workloads, h.Story.Objects()[1:], h.others)
	if h.Autoscaler != nil {
		objects = append(objects, h.Autoscaler)
	}
	return objects
}

func (d dice) everydayEvents(h History, least int) (events []actor.Event) {
	for range 5 + d.IntN(2) {
		node, part := pick(d, h.Nodes...), pick(d, []string{"web", "api"}[:len(h.Workloads)]...)
		e := pick(d,
			actor.Event{Verb: actor.Scale, Workload: h.ID("web"), Replicas: least + d.IntN(2)},
			actor.Event{Verb: actor.Rollout, Workload: h.ID(part)},
			actor.Event{Verb: actor.Rollout, Workload: h.ID(part)},
			actor.Event{Verb: actor.DeletePods, Workload: h.ID(part)},
			actor.Event{Verb: actor.Drain, Value: node.Name},
			actor.Event{Verb: actor.Upgrade},
			actor.Event{Verb: actor.Upgrade},
			actor.Event{Verb: actor.Upgrade, AtOnce: actor.MostDrainedAtOnce(len(h.Nodes))},
			actor.Event{Verb: actor.Replace, Value: node.Name},
			actor.Event{Verb: actor.Outage, Key: zone, Value: node.Labels[zone]},
			actor.Event{Verb: actor.Outage, Key: host, Value: node.Name},
		)
		switch _, _, resets := h.StatedReplicas(); {
		case e.Verb == actor.Rollout && resets:
			e.Verb = actor.Apply
		case e.Verb == actor.Scale && h.Autoscaler == nil:
			e = actor.Event{Verb: actor.Upgrade}
		}
		events = append(events, e)
		if e.Verb == actor.Drain || e.Verb == actor.Outage || e.Verb == actor.Replace {
			events = append(events, actor.Event{Verb: actor.Recover})
		}
	}
	return events
}
