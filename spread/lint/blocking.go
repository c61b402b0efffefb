package lint

import (
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/cluster"
	"github.com/topospread/topospread/internal/phrase"
	"github.com/topospread/topospread/internal/validation"
	"github.com/topospread/topospread/internal/workload"
)

func (c constraint) honoringTaints(f *draft) *draft {
	if c.NodeTaintsPolicy != nil || c.world.version < validation.HasNodePolicies {
		return f
	}
	return setting(f, c.field("nodeTaintsPolicy"), corev1.NodeInclusionPolicyHonor)
}

func outageBlocks(c constraint) *draft {
	replicas, stated := c.pods.Replicas()
	if !c.isHard() || !c.spreadsOwnPods() || stated && replicas <= int(c.MaxSkew) || taintedDomain(c) != nil {
		return nil
	}
	if c.NodeTaintsPolicy == nil {
		return c.honoringTaints(found(c.field("nodeTaintsPolicy"), "a domain that is drained or down still counts as empty, "+
			"so the pods that replace its own can stay Pending; set nodeTaintsPolicy: Honor, or use ScheduleAnyway"))
	}
	if nodes := c.census(); nodes != nil && c.MinDomains != nil && len(nodes.domains) == int(*c.MinDomains) && replicas > (len(nodes.domains)-1)*int(c.MaxSkew) {
		return found(c.field("minDomains"), "there are exactly this many domains, so while one is drained or down its pods stay Pending; lower minDomains by one")
	}
	return nil
}

// allowedValues returns the values of a node label that the pods are confined to, or nil if they are not.
func allowedValues(spec *corev1.PodSpec, key string) []string {
	if value, ok := spec.NodeSelector[key]; ok {
		return []string{value}
	}
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return nil
	}
	return selectedValues(spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution, key)
}

func selectedValues(selector *corev1.NodeSelector, key string) (values []string) {
	if selector == nil {
		return nil
	}
	for _, term := range selector.NodeSelectorTerms {
		i := slices.IndexFunc(term.MatchExpressions, func(e corev1.NodeSelectorRequirement) bool {
			return e.Key == key && e.Operator == corev1.NodeSelectorOpIn
		})
		if i < 0 {
			return nil
		}
		values = append(values, term.MatchExpressions[i].Values...)
	}
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

func minDomainsAffinity(c constraint) *draft {
	allowed := allowedValues(c.pods.Spec, c.TopologyKey)
	if c.MinDomains == nil || allowed == nil || len(allowed) >= int(*c.MinDomains) || !cluster.HonorsAffinity(c.TopologySpreadConstraint) ||
		slices.ContainsFunc(allowed, phrase.IsPlaceholder) {
		return nil
	}
	return found(c.field("minDomains"), "the node selector or affinity allows only %s, so no more than %s can ever run; allow more, or lower minDomains to %d",
		some(allowed), phrase.Count(len(allowed)*int(c.MaxSkew), "pod"), len(allowed))
}

// usualZones is how many zones a cluster is taken to have when its nodes are not known.
const usualZones = 3

func antiAffinityRollout(s *Subject) *draft {
	replicas, _ := s.pods.Replicas()
	_, unavailable, rolls := s.pods.RollingUpdate(replicas)
	affinity := s.pods.Spec.Affinity
	if s.pods.Kind != workload.Deployment || !rolls || unavailable > 0 || replicas == 0 || affinity == nil || affinity.PodAntiAffinity == nil {
		return nil
	}
	for i, term := range affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
		_, misses := s.unmet(term.LabelSelector)
		if term.LabelSelector == nil || misses || slices.ContainsFunc(term.MatchLabelKeys, s.pods.PodsHave) ||
			len(term.Namespaces) > 0 && !slices.Contains(term.Namespaces, s.pods.Namespace()) {
			continue
		}
		const advice = "a rollout stalls, because no old pod may go before a new one runs; set maxSurge: 0 and maxUnavailable: 1"
		path := s.pods.Kind.PodSpec().Join("affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution").Index(i)
		switch domains := s.usableDomains(term.TopologyKey); {
		case domains > replicas:
		case domains > 0:
			return found(path, "allows one pod in each of only %s, and there are %s, so "+advice, phrase.Count(domains, "domain"), phrase.Count(replicas, "replica"))
		default:
			f := found(path, "unless %s has more than %s, "+advice, term.TopologyKey, phrase.Count(replicas, "value"))
			if term.TopologyKey == corev1.LabelTopologyZone && replicas >= usualZones {
				return f
			}
			return f.asNote()
		}
	}
	return nil
}

// usableDomains returns how many values of a label the nodes open to the pods have, or 0 if that is not known.
func (s *Subject) usableDomains(key string) int {
	if len(s.world.Nodes) == 0 {
		return len(allowedValues(s.pods.Spec, key))
	}
	honoring := &corev1.TopologySpreadConstraint{TopologyKey: key, NodeTaintsPolicy: ptr.To(corev1.NodeInclusionPolicyHonor)}
	return len(constraint{honoring, s, 0}.sharedCensus().domains)
}

func volumeSkew(c constraint) *draft {
	set, isStatefulSet := c.pods.Typed.(*appsv1.StatefulSet)
	if !isStatefulSet || len(c.world.volumes) == 0 || !c.isHard() || !c.spreadsOwnPods() {
		return nil
	}
	counts := map[string]int{}
	if nodes := c.census(); nodes != nil {
		for domain := range nodes.domains {
			counts[domain] = 0
		}
	}
	var pinned []string
	replicas, _ := c.pods.Replicas()
	for ordinal := range replicas {
		domain, ok := c.pinnedDomain(set, ordinal)
		if !ok {
			break
		}
		counts[domain] = 0
		pinned = append(pinned, domain)
	}
	for ordinal, domain := range pinned {
		counts[domain]++
		if counts[domain]-slices.Min(slices.Collect(maps.Values(counts))) > int(c.MaxSkew) {
			return found(c.field("whenUnsatisfiable"), "the volume of pod %s-%d is in %s, where the pod would exceed maxSkew, so it stays Pending; "+
				"move the volume, or use ScheduleAnyway", set.Name, ordinal, domain)
		}
	}
	return nil
}

// pinnedDomain returns the domain to which an existing volume ties a StatefulSet's pod.
func (c constraint) pinnedDomain(set *appsv1.StatefulSet, ordinal int) (string, bool) {
	for _, claim := range set.Spec.VolumeClaimTemplates {
		volume := c.world.volumes[fmt.Sprintf("%s/%s-%s-%d", c.pods.Namespace(), claim.Name, set.Name, ordinal)]
		if volume != nil && volume.Spec.NodeAffinity != nil {
			if domains := selectedValues(volume.Spec.NodeAffinity.Required, c.TopologyKey); len(domains) == 1 {
				return domains[0], true
			}
		}
	}
	return "", false
}
