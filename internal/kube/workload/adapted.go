package workload

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// AdaptedAnnotation holds an [Adapted] as JSON, on each object that an adapter gives. The packages that judge take
// plain Kubernetes objects, so it has to travel in the object. It is never written out.
const AdaptedAnnotation = "topospread/adapted"

// Adapted says that an object stands for what an operator makes of a resource. For the Prometheus "main" there is a
// StatefulSet, which goes by the kind Prometheus and the name "main", and is made as "prometheus-main".
// The fields after MadeAs are only for a workload.
type Adapted struct {
	// Kind and Resource are the kind and the name of the resource.
	Kind     string `json:"kind"`
	Resource string `json:"resource"`
	// MadeAs is the name that the operator gives the object.
	MadeAs string `json:"madeAs"`

	// MinAvailable is the demand, unless the user makes another.
	MinAvailable string `json:"minAvailable,omitempty"`
	// Fields says where the resource has what a cure would change.
	Fields ResourceFields `json:"fields"`
	// OtherLabels are keys that the pods may have, with values that the adapter cannot know.
	OtherLabels []string `json:"otherLabels,omitempty"`
	// WaitsForPendingPods says that the operator makes pods in any order, and none while another is Pending.
	WaitsForPendingPods bool `json:"waitsForPendingPods,omitempty"`
	// Switchover is nil unless the operator frees a primary from its PodDisruptionBudget when its node is cordoned.
	Switchover *Switchover `json:"switchover,omitempty"`
	// Assumes lists what the adapter takes for granted.
	Assumes []string `json:"assumes,omitempty"`
}

// A Switchover makes a replica the primary, and leaves the old primary under no PodDisruptionBudget. The operator does
// not wait for Pending pods first, so one switchover after another can take all the pods but one.
type Switchover struct {
	// KeepsOneFrom is the number of replicas from which that one pod is sure to stay. It is 0 if no number is enough.
	KeepsOneFrom int `json:"keepsOneFrom,omitempty"`
}

// Keeps returns how many of some replicas stay ready while one node after another is drained.
func (s Switchover) Keeps(replicas int) int {
	if s.KeepsOneFrom > 0 && replicas >= s.KeepsOneFrom {
		return 1
	}
	return 0
}

// ResourceFields are paths in an operator's resource. Each is empty if the resource has no such field.
type ResourceFields struct {
	Constraints string `json:"constraints,omitempty"`
	Replicas    string `json:"replicas,omitempty"`
	Strategy    string `json:"strategy,omitempty"`
	// Budget is the field that controls the operator's own PodDisruptionBudget.
	Budget string `json:"budget,omitempty"`
}

// AdaptedOf returns nil for an object that no adapter has given.
func AdaptedOf(meta metav1.Object) *Adapted {
	text, isMarked := meta.GetAnnotations()[AdaptedAnnotation]
	if !isMarked {
		return nil
	}
	adapted := &Adapted{}
	if json.Unmarshal([]byte(text), adapted) != nil {
		return nil
	}
	return adapted
}

// Superseded returns a test for the objects of a cluster that an adapter has given too: the StatefulSet that an
// operator has made, say, if its resource is among the objects. Only the adapter's counts, since it has the demand.
func Superseded(objects []runtime.Object) func(runtime.Object) bool {
	isAdapted := map[madeObject]bool{}
	for _, obj := range objects {
		if meta, hasMeta := obj.(metav1.Object); hasMeta && !isNil(obj) {
			if a := AdaptedOf(meta); a != nil {
				resource := NewID(a.Kind, meta.GetNamespace(), a.Resource)
				isAdapted[newMadeObject(resource, obj, a.MadeAs)] = true
			}
		}
	}
	return func(obj runtime.Object) bool {
		meta, hasMeta := obj.(metav1.Object)
		if len(isAdapted) == 0 || !hasMeta || isNil(obj) {
			return false
		}
		owner := metav1.GetControllerOfNoCopy(meta)
		return owner != nil &&
			isAdapted[newMadeObject(NewID(owner.Kind, meta.GetNamespace(), owner.Name), obj, meta.GetName())]
	}
}

// A madeObject names an object that an operator makes for a resource.
type madeObject struct {
	resource   ID
	kind, name string
}

func newMadeObject(resource ID, obj runtime.Object, name string) madeObject {
	kind := obj.GetObjectKind().GroupVersionKind().Kind
	if kind == "PodDisruptionBudget" {
		name = "" // one budget of an adapter may stand for several of the operator's
	}
	return madeObject{resource, kind, name}
}
