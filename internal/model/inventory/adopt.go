package inventory

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/scheduler"
)

// adopt gives each set of running pods to its workload, and makes up a workload for those without one.
func (s *sorter) adopt(inForeground int) {
	byID := map[workload.ID]*Deployed{}
	for _, w := range s.Workloads {
		if byID[w.ID()] != nil && w.Meta.GetName() != "" {
			w.Faults = append(w.Faults, invalid(w.Workload, "metadata.name",
				"the input has this workload twice; give one version of it, "+
					"or list each environment under clusters in .topospread.yaml"))
			continue
		}
		byID[w.ID()] = w
	}
	adapted := s.adaptedByOwner()
	for i, set := range s.pods.All {
		id := workload.NewID(set.Owner.Kind, set.Owner.Namespace, set.Owner.Name)
		if w := adapted.find(id, set); w != nil {
			id = w.ID()
		}
		if byID[id] == nil {
			byID[id] = &Deployed{Index: -1, IsBackground: i >= inForeground}
			s.Workloads = append(s.Workloads, byID[id])
		}
		byID[id].Running = append(byID[id].Running, set)
	}
	for _, w := range s.Workloads {
		if w.Index < 0 {
			w.Workload = workloadOf(w.Running)
		}
		if len(w.Running) > 0 {
			s.numberBarePods(w)
			w.contradictions = w.contradiction()
			w.learnFromPods()
		}
	}
}

// workloadOf makes up the workload that would have made the pods, with its kind's default strategy.
func workloadOf(sets []*PodSet) workload.Workload {
	newest := Newest(sets)
	kind := workload.Custom
	isOwnersKind := func(k *workload.Kind) bool { return k.Name == newest.Owner.Kind }
	if i := slices.IndexFunc(workload.Kinds, isOwnersKind); i >= 0 {
		kind = workload.Kinds[i]
	}
	claimTemplates, policy := newest.claimTemplates, appsv1.PodManagementPolicyType("")
	if own := ownClaimTemplates(sets); len(own) > 0 { // only a StatefulSet's pods each keep their own claims
		kind, claimTemplates, policy = workload.StatefulSet, own, appsv1.ParallelPodManagement
	}
	meta := metav1.ObjectMeta{Namespace: newest.Owner.Namespace, Name: newest.Owner.Name}
	template := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: commonLabels(ofRevision(sets, newest.Revision()))},
		Spec:       *newest.Spec,
	}
	for _, key := range model.RevisionLabels(kind) {
		delete(template.Labels, key)
	}
	replicas := ptr.To(int32(countLive(sets)))
	selector := &metav1.LabelSelector{MatchLabels: template.Labels}
	var obj runtime.Object
	switch kind {
	case workload.StatefulSet:
		obj = &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
			Replicas: replicas, Selector: selector, Template: template,
			VolumeClaimTemplates: claimTemplates, PodManagementPolicy: policy,
		}}
	case workload.DaemonSet:
		obj = &appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Selector: selector, Template: template}}
	case workload.Job:
		obj = &batchv1.Job{ObjectMeta: meta, Spec: batchv1.JobSpec{Parallelism: replicas, Template: template}}
	case workload.Pod:
		meta.Labels = template.Labels
		obj = &corev1.Pod{ObjectMeta: meta, Spec: template.Spec}
	default:
		obj = &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
			Replicas: replicas, Selector: selector, Template: template,
		}}
	}
	w, _, _ := workload.Of(obj) // each of these is one
	w.Kind, w.KindName = kind, newest.Owner.Kind
	return w
}

// commonLabels returns those that all of some pods have.
func commonLabels(sets []*PodSet) map[string]string {
	common := maps.Clone(sets[0].Labels)
	for _, set := range sets[1:] {
		maps.DeleteFunc(common, func(key, value string) bool { return set.Labels[key] != value })
	}
	return common
}

// withUnbindableClaims adds to the storage which claims keep pods Pending in the cluster.
func (s *sorter) withUnbindableClaims() model.StorageObjects {
	storage := s.storage
	for _, set := range s.pods.All {
		if !slices.Contains(scheduler.RefusalsIn(set.Reason), scheduler.ClaimUnbound) {
			continue
		}
		for _, volume := range set.Spec.Volumes {
			if claim := volume.PersistentVolumeClaim; claim != nil {
				storage.Unbindable = append(storage.Unbindable, [2]string{set.Owner.Namespace, claim.ClaimName})
			}
		}
	}
	return storage
}
