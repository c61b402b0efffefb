package inventory

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/model"
)

// showsAllVolumes reports whether the input was read from a cluster with its storage, so that a volume which it lacks
// does not exist. A cluster without any volume shows only its StorageClasses and its pods.
func (s *sorter) showsAllVolumes() bool {
	hasVolumes := slices.ContainsFunc(s.storage.Volumes, func(pv *corev1.PersistentVolume) bool { return pv.UID != "" })
	hasClasses := slices.ContainsFunc(s.storage.Classes, func(c *storagev1.StorageClass) bool { return c.UID != "" })
	return hasVolumes || hasClasses && len(s.pods.All) > 0 && len(s.storage.Claims) == 0
}

// MayHaveUnseenVolumes reports whether a pod of the workload may already have a volume that ties it to a place, while
// the input shows neither that volume nor the pod on its node. The model then takes the volume to be new.
func (inv *Inventory) MayHaveUnseenVolumes(w *Deployed) bool {
	if !w.HasClaims() || inv.hasAllVolumes {
		return false
	}
	set := w.AsMade()
	isSet := set != nil
	isOnNode := map[int]bool{}
	for _, pods := range w.Running {
		for _, pod := range pods.Members {
			ordinal := 0
			if isSet {
				ordinal = pod.Ordinal() - int(ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)
			}
			isOnNode[ordinal] = isOnNode[ordinal] || pod.Node != ""
		}
	}
	ordinals := 1 // the pods of any other kind all name the same claims
	if isSet {
		ordinals = max(w.Replicas, w.Most)
	}
	claimsOf := model.NewClaims(inv.Storage).Of(w.Namespace(), w.Spec, set)
	isUnseen := func(claim *model.Claim) bool { return claim.Volume() == nil && !claim.IsEverywhere() }
	for ordinal := range ordinals {
		if !isOnNode[ordinal] && slices.ContainsFunc(claimsOf(ordinal), isUnseen) {
			return true
		}
	}
	return false
}

func (m Member) isUnready() bool { return m.Node != "" && !m.IsReady && !m.IsTerminating }

// HasUnreadyPods reports whether a pod of the workload's present template has a node, and is not ready. The input does
// not show why, and the model takes any pod that replaces it to become ready.
func (w *Deployed) HasUnreadyPods() bool {
	return slices.ContainsFunc(w.Running, func(set *PodSet) bool {
		return set.isCurrent && slices.ContainsFunc(set.Members, Member.isUnready)
	})
}

// WithReadyPods returns a copy of the workload in which the pods that have a node are ready.
func (w *Deployed) WithReadyPods() *Deployed {
	healed := *w
	healed.Running = nil
	for _, set := range w.Running {
		ready := *set
		ready.Members = slices.Clone(set.Members)
		for i, pod := range set.Members {
			ready.Members[i].IsReady = pod.IsReady || pod.isUnready()
		}
		healed.Running = append(healed.Running, &ready)
	}
	return &healed
}
