package inventory

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/pool"
)

// An Owner is the workload that a running pod belongs to.
type Owner struct{ Kind, Namespace, Name string }

func ownerOf(pod *corev1.Pod) Owner {
	namespace, controller := NamespaceOf(pod), metav1.GetControllerOfNoCopy(pod)
	if controller == nil || controller.Kind == "Node" { // a static pod
		return Owner{workload.Pod.Name, namespace, pod.Name}
	}
	// A ReplicaSet is named after its owner and the hash.
	hashLabels := map[string]string{
		workload.Deployment.Name: appsv1.DefaultDeploymentUniqueLabelKey,
		workload.RolloutKind:     workload.RolloutHashLabel,
	}
	for kind, label := range hashLabels {
		name, isRevision := strings.CutSuffix(controller.Name, "-"+pod.Labels[label])
		if isRevision && controller.Kind == workload.ReplicaSet.Name {
			return Owner{kind, namespace, name}
		}
	}
	return Owner{controller.Kind, namespace, controller.Name}
}

// A PodSet is running pods of one owner that ask for the same, and have the same labels apart from those that
// differ for each pod or come from its node.
type PodSet struct {
	Owner   Owner
	Labels  map[string]string
	Members []Member
	// Spec is the first pod's, without what the API server and the controllers put in for that pod.
	Spec *corev1.PodSpec
	// Reason is why one is Pending.
	Reason string
	// DeletionCost is higher for the pods that a ReplicaSet would rather keep.
	DeletionCost int32

	// claimsOfPods is for bare pods, by the name of the pod and of the volume.
	claimsOfPods   map[string]map[string]string
	claimTemplates []corev1.PersistentVolumeClaim
	created        time.Time // of the newest
	// isCurrent says that they are of their workload's template as it was read.
	isCurrent bool
	// refusesDisruption says that Karpenter does not evict one of them.
	refusesDisruption bool
	// wasChanged says that a spec was changed after its pod was made.
	wasChanged bool
}

// A Member is one pod of a set. Its Node is empty while it is Pending.
type Member struct {
	Name, Node             string
	IsReady, IsTerminating bool
	// IsUnschedulable says that the scheduler has found no node for it.
	IsUnschedulable bool

	// place, counted from 1, is set for a bare pod that a StatefulSet stands for.
	place int
}

// Ordinal returns the number that ends a StatefulSet's pod's name.
func (m Member) Ordinal() int {
	if m.place > 0 {
		return m.place - 1
	}
	ordinal, _ := strconv.Atoi(m.Name[strings.LastIndex(m.Name, "-")+1:])
	return ordinal
}

// PodSets keeps one of the pods that are alike, and the names of the others.
type PodSets struct {
	All []*PodSet
	// Finished has only the owners and labels of the pods that have ended, which budgets still select.
	Finished []*PodSet
	index    map[podSetKey]*PodSet
	seen     map[[2]string]bool
}

type podSetKey struct {
	owner        Owner
	labels       string
	cpu, memory  int64
	deletionCost int32
	isFinished   bool
}

// isOfNode reports whether a label is one that, from Kubernetes 1.35, a pod gets from its node.
func isOfNode(key string) bool {
	return key == corev1.LabelTopologyZone || key == corev1.LabelTopologyRegion
}

// labelsOf keeps a label of the node only if the pod's own constraints look at it, since then its template has it.
func labelsOf(pod *corev1.Pod) map[string]string {
	labels := workload.SharedLabels(pod.Labels)
	maps.DeleteFunc(labels, func(key, _ string) bool {
		return isOfNode(key) && !slices.Contains(selectorKeysOf(&pod.Spec), key)
	})
	return labels
}

func keyOf(pod *corev1.Pod, labels map[string]string) podSetKey {
	encoded, _ := json.Marshal(labels) // strings always encode, and the keys come sorted
	key := podSetKey{owner: ownerOf(pod), labels: string(encoded)}
	key.isFinished = pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		key.cpu += c.Resources.Requests.Cpu().MilliValue()
		key.memory += c.Resources.Requests.Memory().Value()
	}
	cost, _ := strconv.ParseInt(pod.Annotations[corev1.PodDeletionCost], 10, 32) // a malformed one counts as 0
	key.deletionCost = int32(cost)
	return key
}

// Add passes over a pod that was added before.
func (s *PodSets) Add(pod *corev1.Pod) {
	if s.index == nil {
		s.index = map[podSetKey]*PodSet{}
		s.seen = map[[2]string]bool{}
	}
	id := [2]string{NamespaceOf(pod), pod.Name}
	if s.seen[id] && pod.Name != "" {
		return
	}
	s.seen[id] = true
	labels := labelsOf(pod)
	key := keyOf(pod, labels)
	set := s.index[key]
	if set == nil {
		set = &PodSet{Owner: key.owner, Labels: labels, DeletionCost: key.deletionCost}
		s.index[key] = set
		if key.isFinished {
			s.Finished = append(s.Finished, set)
		} else {
			set.takeSpec(pod.DeepCopy())
			s.All = append(s.All, set)
		}
	}
	if !key.isFinished {
		set.add(pod)
	}
}

func (s *PodSet) add(pod *corev1.Pod) {
	s.wasChanged = s.wasChanged || pod.Generation > 1
	s.refusesDisruption = s.refusesDisruption || pool.RefusesDisruption(pod.Annotations)
	if pod.CreationTimestamp.After(s.created) {
		s.created = pod.CreationTimestamp.Time
	}
	if s.isBare() {
		if s.claimsOfPods == nil {
			s.claimsOfPods = map[string]map[string]string{}
		}
		s.claimsOfPods[pod.Name] = claimsByVolume(&pod.Spec)
	}
	member := Member{
		Name:          pod.Name,
		Node:          pod.Spec.NodeName,
		IsReady:       pod.Status.Phase != corev1.PodPending,
		IsTerminating: pod.DeletionTimestamp != nil,
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			member.IsReady = condition.Status == corev1.ConditionTrue
		}
		if condition.Type == corev1.PodScheduled && pod.Spec.NodeName == "" {
			member.IsUnschedulable = condition.Reason == corev1.PodReasonUnschedulable
			s.Reason, _, _ = strings.Cut(condition.Message, " no new claims")
			s.Reason, _, _ = strings.Cut(s.Reason, " preemption:")
		}
	}
	s.Members = append(s.Members, member)
}

func (s *PodSet) takeSpec(pod *corev1.Pod) {
	w, _, _ := workload.Of(pod)
	pod.Spec.TopologySpreadConstraints = w.Constraints()
	pod.Spec.NodeName = ""
	s.Spec = &pod.Spec
	if s.Owner.Kind == workload.StatefulSet.Name {
		for _, v := range pod.Spec.Volumes {
			if v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == v.Name+"-"+pod.Name {
				template := corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: v.Name}}
				s.claimTemplates = append(s.claimTemplates, template)
			}
		}
	}
	affinity := pod.Spec.Affinity
	if affinity == nil {
		return
	}
	if s.Owner.Kind == workload.DaemonSet.Name {
		affinity.NodeAffinity = nil // the controller has put the pod's node in its place
	}
	if a := affinity.PodAffinity; a != nil {
		unmerge(a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if a := affinity.PodAntiAffinity; a != nil {
		unmerge(a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
}

// unmerge takes out of the terms' selectors what the API server made of their label keys.
func unmerge(required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
	terms := slices.Clone(required)
	for _, term := range preferred {
		terms = append(terms, term.PodAffinityTerm)
	}
	for _, term := range terms {
		isMerged := func(e metav1.LabelSelectorRequirement) bool {
			return slices.Contains(term.MatchLabelKeys, e.Key) || slices.Contains(term.MismatchLabelKeys, e.Key)
		}
		if selector := term.LabelSelector; selector != nil {
			selector.MatchExpressions = slices.DeleteFunc(selector.MatchExpressions, isMerged)
		}
	}
}

// Revision returns the hash that the pods' controller gave their template.
func (s *PodSet) Revision() string {
	return s.Labels[appsv1.DefaultDeploymentUniqueLabelKey] +
		s.Labels[appsv1.ControllerRevisionHashLabelKey] +
		s.Labels[workload.RolloutHashLabel]
}

// Newest returns the set with the pod that was created last.
func Newest(sets []*PodSet) *PodSet {
	return slices.MaxFunc(sets, func(a, b *PodSet) int { return a.created.Compare(b.created) })
}

func countLive(sets []*PodSet) (pods int) {
	for _, set := range sets {
		for _, member := range set.Members {
			// A StatefulSet makes no pod in place of one that is Terminating, so that one still stands for a replica.
			if !member.IsTerminating || set.Owner.Kind == workload.StatefulSet.Name {
				pods++
			}
		}
	}
	return pods
}
