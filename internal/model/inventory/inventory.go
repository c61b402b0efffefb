// Package inventory sorts Kubernetes objects into what the model needs: workloads with their autoscalers and
// running pods, nodes, storage and budgets.
package inventory

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/pool"
	"github.com/topospread/topospread/spread/diag"
)

// An Inventory never changes once it is made, so goroutines may share it.
type Inventory struct {
	Nodes     []*corev1.Node
	Workloads []*Deployed
	Storage   *model.Storage
	// Services and Budgets are by namespace.
	Services  map[string][]corev1.Service
	Budgets   map[string][]*policyv1.PodDisruptionBudget
	NodePools []*pool.NodePool
	// Devices are the extended resources that a DeviceClass supplies.
	Devices []corev1.ResourceName
	Census  Census

	// hasAllVolumes says that a volume which the input lacks does not exist.
	hasAllVolumes bool
	namespaces    map[string]map[string]string
	// priorities has the global default under "".
	priorities map[string]*schedulingv1.PriorityClass
	policies   []Policy
	// limitRanges and quotas are by namespace.
	limitRanges map[string][]corev1.LimitRangeItem
	quotas      map[string][]*quota
	// autoscalers and rollouts are by the ID of the workload that they refer to.
	autoscalers map[workload.ID]replicaRange
	rollouts    map[workload.ID]*unstructured.Unstructured
	// autoscalerUnknowns has those of the autoscalers, by the same ID.
	autoscalerUnknowns map[workload.ID][]workload.Unknown
	// covered has the workloads under each PodDisruptionBudget.
	covered map[types.NamespacedName]*Covered
}

// A Deployed is a workload of the input, or one that is known only from its running pods.
type Deployed struct {
	workload.Workload
	// Replicas is how many pods it starts with.
	Replicas int
	// Least and Most are its autoscaler's bounds, or 0.
	Least, Most int
	// ReachesZero says that its autoscaler also scales it to no pods, and up again.
	ReachesZero bool
	// IsPaused says that KEDA holds it at its Replicas, whatever its range and its manifest say.
	IsPaused bool
	Running  []*PodSet
	// Index is that of its object in the input, or -1 if it has none.
	Index int
	// IsBackground says that it was not among the objects, nor were its pods.
	IsBackground bool
	// Faults say why Kubernetes would refuse it.
	Faults diag.List

	// asRead is the workload before any change was tried, and addedLabels what all its running pods have besides.
	// Both are unset if it has none.
	asRead      workload.Workload
	addedLabels map[string]string
	// contradictions are between its running pods and its adapter.
	contradictions []workload.Unknown
}

// IDs returns the ID of each workload.
func IDs(workloads []*Deployed) []workload.ID {
	ids := make([]workload.ID, len(workloads))
	for i, w := range workloads {
		ids[i] = w.ID()
	}
	return ids
}

// Counts returns the fewest pods above none, and the most, that the workload has at rest. Both are 0 if it has none.
func (w *Deployed) Counts() (least, most int) {
	if w.Most == 0 || w.Replicas == 0 && !w.ReachesZero {
		return w.Replicas, w.Replicas
	}
	return w.Least, w.Most
}

// AppliedReplicas returns the replicas that the manifest states, and whether they are outside the bounds of its
// autoscaler. Each apply of the manifest then sets them, until the autoscaler's next pass.
func (w *Deployed) AppliedReplicas() (stated int, isOutOfBounds bool) {
	stated, isStated := w.Workload.Replicas()
	return stated, isStated && w.Most > 0 && stated != w.Replicas && w.Index >= 0 && !w.IsFromCluster()
}

// MostReplicas returns the most replicas that it has at any time, also for a moment after an apply.
func (w *Deployed) MostReplicas() int {
	_, most := w.Counts()
	if stated, isOutOfBounds := w.AppliedReplicas(); isOutOfBounds {
		return max(most, stated)
	}
	return most
}

// Peak returns the most pods that it has at any time, other than those that are Terminating.
func (w *Deployed) Peak() int {
	most := w.MostReplicas()
	surge, _, _ := w.RollingUpdate(most)
	return max(most, countLive(w.Running)) + surge
}

// RefusesDisruption reports whether its pods have the annotation that keeps Karpenter from evicting them. Where there
// is a template, that decides: a running pod may have been annotated by hand, for a while.
func (w *Deployed) RefusesDisruption() bool {
	if w.Index >= 0 {
		return pool.RefusesDisruption(w.Annotations)
	}
	return slices.ContainsFunc(w.Running, func(set *PodSet) bool { return set.refusesDisruption })
}

// sorter holds the objects while they are gone through.
type sorter struct {
	*Inventory
	storage model.StorageObjects
	pods    PodSets
	// templates are the PodTemplates, which a Rollout may refer to.
	templates            []*Deployed
	hasDeschedulerPolicy bool
	// autoscalerFaults is by the ID of the workload.
	autoscalerFaults map[workload.ID][]string
}

func newSorter() *sorter {
	return &sorter{autoscalerFaults: map[workload.ID][]string{}, Inventory: &Inventory{
		Services:           map[string][]corev1.Service{},
		Budgets:            map[string][]*policyv1.PodDisruptionBudget{},
		namespaces:         map[string]map[string]string{},
		priorities:         systemPriorities(),
		limitRanges:        map[string][]corev1.LimitRangeItem{},
		quotas:             map[string][]*quota{},
		autoscalers:        map[workload.ID]replicaRange{},
		autoscalerUnknowns: map[workload.ID][]workload.Unknown{},
		rollouts:           map[workload.ID]*unstructured.Unstructured{},
	}}
}

// OfRelated is [New] for objects that are no workloads. It leaves out those that do not decode.
func OfRelated(objects []runtime.Object) *Inventory {
	s := newSorter()
	for _, obj := range objects {
		_ = s.addRelated(obj)
	}
	s.Storage = model.NewStorage(s.storage)
	return s.Inventory
}

// New sorts objects, typed or unstructured. running are further pods, whose workloads stay in the background.
func New(objects []runtime.Object, running []corev1.Pod) (*Inventory, error) {
	s := newSorter()
	isSuperseded := workload.Superseded(objects)
	for i, obj := range objects {
		if isSuperseded(obj) {
			continue
		}
		if err := s.add(i, obj); err != nil {
			return nil, fmt.Errorf("object %d: %w", i, err)
		}
	}
	inForeground := len(s.pods.All)
	for i := range running {
		s.pods.Add(&running[i])
	}
	s.hasAllVolumes = s.showsAllVolumes()
	s.resolveRollouts()
	s.applyLimitRanges()
	s.adopt(inForeground)
	s.Storage = model.NewStorage(s.withUnbindableClaims())
	s.addFaultsOfRelated()
	for _, w := range s.Workloads {
		s.SetReplicas(w)
	}
	s.Census = s.takeCensus()
	s.countUnderBudgets()
	s.chargeQuotas()
	return s.Inventory, nil
}

func (s *sorter) add(index int, obj runtime.Object) error {
	w, isWorkload, err := workload.Of(obj)
	if err != nil {
		return err
	}
	if application, ok := workload.AsUnrendered(obj); ok {
		return application
	}
	switch {
	case !isWorkload:
		return s.addRelated(obj)
	case w.Kind == workload.PodTemplate:
		s.templates = append(s.templates, &Deployed{Workload: w, Index: index, Faults: faultsOf(w)})
	case w.Kind == workload.Pod && isFromACluster(w.Typed.(*corev1.Pod)):
		s.pods.Add(w.Typed.(*corev1.Pod))
	case w.Kind == workload.ReplicaSet && metav1.GetControllerOfNoCopy(w.Meta) != nil: // its Deployment stands for it
	default:
		s.Workloads = append(s.Workloads, &Deployed{Workload: w, Index: index, Faults: faultsOf(w)})
	}
	return nil
}

func isFromACluster(pod *corev1.Pod) bool {
	return pod.Status.Phase != "" || metav1.GetControllerOfNoCopy(pod) != nil
}

// SetReplicas gives a workload its autoscaler's bounds, and the number of pods that it starts with.
func (inv *Inventory) SetReplicas(w *Deployed) {
	replicas, isStated := w.Workload.Replicas()
	autoscaler := inv.autoscalers[w.ID()]
	if autoscaler.pausedAt != nil {
		w.Replicas, w.IsPaused = *autoscaler.pausedAt, true
		return
	}
	w.Least, w.Most, w.ReachesZero = autoscaler.least, autoscaler.most, autoscaler.reachesZero
	if w.Most > 0 && !isStated {
		replicas = countLive(w.Running)
	}
	// A HorizontalPodAutoscaler leaves alone what was scaled to 0.
	if w.Most > 0 && (replicas > 0 || !isStated || autoscaler.wakes && !autoscaler.reachesZero) {
		replicas = min(max(replicas, w.Least), w.Most)
	}
	w.Replicas = replicas
}

// NamespaceLabels returns a namespace's labels. Of one that is not in the input, only its name is known.
func (inv *Inventory) NamespaceLabels(name string) (labels map[string]string, isKnown bool) {
	if labels := inv.namespaces[name]; labels != nil {
		return labels, true
	}
	return map[string]string{corev1.LabelMetadataName: name}, false
}
