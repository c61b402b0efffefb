package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
)

// This file has what is particular to the pods that an operator makes, with an adapter or without one.

// adaptedByOwner finds the workloads that adapters have given, by the owner that their running pods name. That is the
// StatefulSet or the Deployment that the operator makes, or else the resource itself.
type adaptedByOwner map[workload.ID][]*Deployed

func (s *sorter) adaptedByOwner() adaptedByOwner {
	byOwner := adaptedByOwner{}
	for _, w := range s.Workloads {
		if a := w.Adapted; a != nil {
			made := workload.NewID(w.Kind.Name, w.Namespace(), a.MadeAs)
			resource := workload.NewID(a.Kind, w.Namespace(), a.Resource)
			byOwner[made], byOwner[resource] = append(byOwner[made], w), append(byOwner[resource], w)
		}
	}
	return byOwner
}

// find returns the workload that some pods belong to, or nil. Labels decide only among several of one owner.
func (byOwner adaptedByOwner) find(owner workload.ID, set *PodSet) *Deployed {
	candidates := byOwner[owner]
	for _, w := range candidates {
		if len(candidates) == 1 || workload.Meets(set.Labels, workload.Requirements(w.Selector)...) {
			return w
		}
	}
	return nil
}

// isBare reports whether the pods' owner is no controller of Kubernetes' own, but an operator's resource.
func (s *PodSet) isBare() bool {
	return s.Owner.Kind != workload.RolloutKind && workload.Lookup("", s.Owner.Kind) == workload.Custom
}

// claimsByVolume returns the names of a pod's claims.
func claimsByVolume(spec *corev1.PodSpec) (claims map[string]string) {
	for _, v := range spec.Volumes {
		if v.PersistentVolumeClaim != nil {
			if claims == nil {
				claims = map[string]string{}
			}
			claims[v.Name] = v.PersistentVolumeClaim.ClaimName
		}
	}
	return claims
}

// ownClaimTemplates returns a template for each volume for which bare pods name different claims.
func ownClaimTemplates(sets []*PodSet) (templates []corev1.PersistentVolumeClaim) {
	first, differs := map[string]string{}, map[string]bool{}
	for _, set := range sets {
		for _, claims := range set.claimsOfPods {
			for volume, claim := range claims {
				first[volume] = cmp.Or(first[volume], claim)
				if first[volume] != claim {
					differs[volume] = true
				}
			}
		}
	}
	for _, volume := range slices.Sorted(maps.Keys(differs)) {
		templates = append(templates, corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: volume}})
	}
	return templates
}

// AsMade returns the workload's StatefulSet under the name that it has in a cluster, or nil for another kind.
func (w *Deployed) AsMade() *appsv1.StatefulSet {
	set, _ := w.Typed.(*appsv1.StatefulSet)
	if set == nil || w.Adapted == nil {
		return set
	}
	renamed := *set
	renamed.Name = w.Adapted.MadeAs
	return &renamed
}

// numberBarePods lets bare pods stand in a StatefulSet. The pods db-2 and db-5 get the ordinals 0 and 1, and the claim
// that the StatefulSet would call pgdata-db-1 is taken to be the one that db-5 has.
func (s *sorter) numberBarePods(w *Deployed) {
	set := w.AsMade()
	if set == nil {
		return
	}
	type pod struct {
		*Member
		claims map[string]string
	}
	var pods []pod
	for _, running := range w.Running {
		for i, member := range running.Members {
			if running.isBare() {
				pods = append(pods, pod{&running.Members[i], running.claimsOfPods[member.Name]})
			}
		}
	}
	slices.SortFunc(pods, func(a, b pod) int {
		return cmp.Or(cmp.Compare(a.Ordinal(), b.Ordinal()), cmp.Compare(a.Name, b.Name))
	})
	for ordinal, p := range pods {
		p.place = ordinal + 1
		for volume, claim := range p.claims {
			s.storage.Aliases = append(s.storage.Aliases, model.ClaimAlias{
				Namespace: w.Namespace(), Alias: fmt.Sprint(volume, "-", set.Name, "-", ordinal), Name: claim,
			})
		}
	}
}

// contradiction returns how the pods of a resource that was read from a cluster differ from what its adapter says.
// Pods that differ from a resource in a file only show that a rollout is due.
func (w *Deployed) contradiction() []workload.Unknown {
	if w.Adapted == nil || !w.IsFromCluster() || len(w.Running) == 0 {
		return nil
	}
	replicas, _ := w.Workload.Replicas()
	pods := countMembers(w.Running)
	var what string
	switch {
	case !slices.ContainsFunc(w.Running, func(set *PodSet) bool { return !set.differs(w.Workload) }):
		what = "why no running pod has the containers, labels and placement that its adapter gives"
	case w.Running[0].isBare() && pods != replicas:
		what = fmt.Sprintf("why the operator has made %d pods, where its adapter gives %d", pods, replicas)
	default:
		return nil
	}
	const remedy = "wait until the operator has settled, or write an adapter for its version and settings"
	return []workload.Unknown{{What: what, Remedy: remedy}}
}

func countMembers(sets []*PodSet) (pods int) {
	for _, set := range sets {
		pods += len(set.Members)
	}
	return pods
}

// IsOfUnknownOperator reports whether the workload stands for the bare pods of a resource that has no adapter.
func (w *Deployed) IsOfUnknownOperator() bool { return w.Index < 0 && w.Running[0].isBare() }

// HasUnknownCount reports whether the workload is of a custom kind that has a pod template, and no field replicas.
func (w *Deployed) HasUnknownCount() bool {
	_, isStated := w.Workload.Replicas()
	return w.Kind == workload.Custom && !w.IsRollout && !isStated && w.Most == 0 && !w.IsPaused
}

// OperatorsLabelInUse returns a label whose value the workload's adapter does not know, and that one of its own
// constraints or affinity terms looks at. It returns "" if there is none.
func (w *Deployed) OperatorsLabelInUse() string {
	if w.Adapted == nil {
		return ""
	}
	for _, key := range selectorKeysOf(w.Spec) {
		if _, isKnown := w.Labels[key]; !isKnown && slices.Contains(w.Adapted.OtherLabels, key) {
			return key
		}
	}
	return ""
}
