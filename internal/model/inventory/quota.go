package inventory

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
)

// A quota is a ResourceQuota, with what its namespace's workloads can take of it at rest.
type quota struct {
	*corev1.ResourceQuota
	// total also has what a cluster has charged for pods that are not in the input.
	total map[corev1.ResourceName]int64
	// pods has how many of each workload's are in the total, by its ID.
	pods map[workload.ID]int
}

func (s *sorter) addQuota(q *corev1.ResourceQuota) {
	namespace := NamespaceOf(q)
	if !slices.ContainsFunc(s.quotas[namespace], func(known *quota) bool { return known.Name == q.Name }) {
		uncharged := &quota{q, map[corev1.ResourceName]int64{}, map[workload.ID]int{}}
		s.quotas[namespace] = append(s.quotas[namespace], uncharged)
	}
}

func (s *sorter) chargeQuotas() {
	running := map[*quota]map[corev1.ResourceName]int64{}
	for _, w := range s.Workloads {
		for _, q := range s.quotas[w.Namespace()] {
			if !q.covers(w) {
				continue
			}
			if running[q] == nil {
				running[q] = map[corev1.ResourceName]int64{}
			}
			q.pods[w.ID()] = s.podsAtRest(w)
			for name := range q.Spec.Hard {
				q.total[name] += chargeOf(w.Spec, name) * int64(q.pods[w.ID()])
				running[q][name] += chargeOf(w.Spec, name) * int64(countLive(w.Running))
			}
		}
	}
	for q, known := range running {
		for name, used := range q.Status.Used {
			q.total[name] += max(model.AmountOf(resourceOf(name), used)-known[name], 0)
		}
	}
}

func (inv *Inventory) podsAtRest(w *Deployed) int {
	if w.Kind == workload.DaemonSet {
		return max(countLive(w.Running), len(inv.Nodes), 1)
	}
	_, most := w.Counts()
	return most
}

// resourceOf returns the resource that a key of a quota is about.
func resourceOf(name corev1.ResourceName) corev1.ResourceName {
	for _, prefix := range []string{"requests.", "limits.", "count/"} {
		if rest, has := strings.CutPrefix(string(name), prefix); has {
			return corev1.ResourceName(rest)
		}
	}
	return name
}

// chargeOf returns what one pod takes of a key of a quota. That is nothing for a key about other objects.
func chargeOf(spec *corev1.PodSpec, name corev1.ResourceName) int64 {
	if strings.HasPrefix(string(name), "limits.") {
		return limitsOf(spec).Amount(resourceOf(name))
	}
	usage := model.UsageOf(spec)
	return usage.Amount(resourceOf(name))
}

func (q *quota) covers(w *Deployed) bool {
	var scopes []corev1.ScopedResourceSelectorRequirement
	if q.Spec.ScopeSelector != nil {
		scopes = slices.Clip(q.Spec.ScopeSelector.MatchExpressions)
	}
	for _, name := range q.Spec.Scopes {
		scopes = append(scopes, corev1.ScopedResourceSelectorRequirement{
			ScopeName: name, Operator: corev1.ScopeSelectorOpExists,
		})
	}
	return !slices.ContainsFunc(scopes, func(scope corev1.ScopedResourceSelectorRequirement) bool {
		return !isInScope(w.Spec, scope)
	})
}

func isInScope(spec *corev1.PodSpec, scope corev1.ScopedResourceSelectorRequirement) bool {
	isBestEffort := chargeOf(spec, corev1.ResourceCPU)+chargeOf(spec, corev1.ResourceMemory) == 0
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating:
		return spec.ActiveDeadlineSeconds != nil
	case corev1.ResourceQuotaScopeNotTerminating:
		return spec.ActiveDeadlineSeconds == nil
	case corev1.ResourceQuotaScopeBestEffort:
		return isBestEffort
	case corev1.ResourceQuotaScopeNotBestEffort:
		return !isBestEffort
	case corev1.ResourceQuotaScopePriorityClass:
		class := map[string]string{}
		if spec.PriorityClassName != "" {
			class["name"] = spec.PriorityClassName
		}
		return workload.Meets(class, metav1.LabelSelectorRequirement{
			Key: "name", Operator: metav1.LabelSelectorOperator(scope.Operator), Values: scope.Values,
		})
	default:
		return true
	}
}

// QuotaAgainst names a ResourceQuota that could refuse a pod of a workload that has so many more than at rest.
// It returns "" if there is none.
func (inv *Inventory) QuotaAgainst(w *Deployed, extra int) string {
	for _, q := range inv.quotas[w.Namespace()] {
		if !q.covers(w) {
			continue
		}
		more := int64(inv.podsAtRest(w) - q.pods[w.ID()] + extra)
		for name, hard := range q.Spec.Hard {
			charge := chargeOf(w.Spec, name)
			if charge > 0 && q.total[name]+more*charge > model.AmountOf(resourceOf(name), hard) || omits(w.Spec, name) {
				return q.Name
			}
		}
	}
	return ""
}

// omits reports whether a container does not state an amount of CPU or memory that a quota demands of each.
func omits(spec *corev1.PodSpec, name corev1.ResourceName) bool {
	resource := resourceOf(name)
	if resource != corev1.ResourceCPU && resource != corev1.ResourceMemory || workload.PodResources(spec) != nil {
		return false
	}
	return slices.ContainsFunc(slices.Concat(spec.InitContainers, spec.Containers), func(c corev1.Container) bool {
		_, hasLimit := c.Resources.Limits[resource]
		_, hasRequest := c.Resources.Requests[resource]
		return !hasLimit && (!hasRequest || strings.HasPrefix(string(name), "limits."))
	})
}
