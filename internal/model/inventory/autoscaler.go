package inventory

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/kube/workload"
)

// PausedReplicasAnnotation on a ScaledObject makes KEDA hold the workload at that count.
const PausedReplicasAnnotation = "autoscaling.keda.sh/paused-replicas"

// A replicaRange is what an autoscaler does to the replicas of one workload.
type replicaRange struct {
	least, most int
	reachesZero bool
	// wakes says that it also scales a workload that has no replicas, as only KEDA does.
	wakes bool
	// pausedAt, if set, is the count that takes the place of the range.
	pausedAt *int
}

func rangeOf(least, most int32) replicaRange {
	return replicaRange{least: int(max(least, 1)), most: int(max(least, most, 1)), reachesZero: least == 0}
}

func (s *sorter) addHorizontal(
	autoscaler metav1.Object, target autoscalingv1.CrossVersionObjectReference, minReplicas *int32, maxReplicas int32,
) {
	least := ptr.Deref(minReplicas, 1)
	s.addAutoscaler(autoscaler, target.Kind, target.Name, rangeOf(least, maxReplicas))
	if len(ProvenanceOf(autoscaler).Unknowns) == 0 { // else a bound may have been a placeholder
		id := workload.NewID(target.Kind, NamespaceOf(autoscaler), target.Name)
		s.autoscalerFaults[id] = refusals("autoscaler", autoscaler.GetName(), validation.Autoscaler(least, maxReplicas))
	}
}

func (s *sorter) addScaledObject(u *unstructured.Unstructured) {
	var keda struct {
		Spec struct {
			ScaleTargetRef  autoscalingv1.CrossVersionObjectReference `json:"scaleTargetRef"`
			MinReplicaCount int32                                     `json:"minReplicaCount"`
			MaxReplicaCount int32                                     `json:"maxReplicaCount"`
		} `json:"spec"`
	}
	if runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &keda) != nil {
		return
	}
	const defaultMost = 100
	replicas := rangeOf(keda.Spec.MinReplicaCount, cmp.Or(keda.Spec.MaxReplicaCount, defaultMost))
	replicas.wakes = true
	if count, err := strconv.ParseUint(u.GetAnnotations()[PausedReplicasAnnotation], 10, 31); err == nil {
		replicas.pausedAt = ptr.To(int(count))
	}
	target := keda.Spec.ScaleTargetRef
	s.addAutoscaler(u, cmp.Or(target.Kind, "Deployment"), target.Name, replicas)
}

// addAutoscaler keeps the first autoscaler of a workload. But a ScaledObject goes before a HorizontalPodAutoscaler,
// which in a cluster is the one that KEDA has made of it.
func (s *sorter) addAutoscaler(autoscaler metav1.Object, kind, name string, replicas replicaRange) {
	id := workload.NewID(kind, NamespaceOf(autoscaler), name)
	if known, isKnown := s.autoscalers[id]; !isKnown || replicas.wakes && !known.wakes {
		s.autoscalers[id], s.autoscalerUnknowns[id] = replicas, ProvenanceOf(autoscaler).Unknowns
	}
}

// ReferredName returns the name of the workload that an autoscaler or a Rollout refers to, or "".
func ReferredName(obj runtime.Object) string {
	inv := OfRelated([]runtime.Object{obj})
	ids := slices.Concat(slices.Collect(maps.Keys(inv.autoscalers)), slices.Collect(maps.Keys(inv.rollouts)))
	if len(ids) == 0 {
		return ""
	}
	return ids[0].Name
}
