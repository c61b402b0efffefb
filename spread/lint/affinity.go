package lint

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/text/phrase"
)

// An indexedTerm is a required term of pod affinity or anti-affinity, with its index in its list.
type indexedTerm struct {
	corev1.PodAffinityTerm
	index int
}

// termsOnOwnPods returns the terms whose selector matches the workload's own pods.
func (s *Subject) termsOnOwnPods(terms []corev1.PodAffinityTerm) (own []indexedTerm) {
	for i, term := range terms {
		_, misses := s.unmetRequirement(term.LabelSelector)
		isElsewhere := len(term.Namespaces) > 0 && !slices.Contains(term.Namespaces, s.pods.Namespace())
		if term.LabelSelector != nil && !misses && !isElsewhere && len(term.MismatchLabelKeys) == 0 {
			own = append(own, indexedTerm{term, i})
		}
	}
	return own
}

// requiredAntiAffinity returns the required terms that keep the workload's pods from each other.
func (s *Subject) requiredAntiAffinity() []indexedTerm {
	if s.pods.Spec.Affinity == nil || s.pods.Spec.Affinity.PodAntiAffinity == nil {
		return nil
	}
	return s.termsOnOwnPods(s.pods.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
}

// antiAffinityAcrossRevisions returns the required terms that also keep a rollout's new pods from its old ones.
// A term with matchLabelKeys: [pod-template-hash] does not.
func (s *Subject) antiAffinityAcrossRevisions() []indexedTerm {
	return slices.DeleteFunc(s.requiredAntiAffinity(), func(term indexedTerm) bool {
		return slices.ContainsFunc(term.MatchLabelKeys, s.pods.PodsHave)
	})
}

func (s *Subject) hasAntiAffinityOn(key string) bool {
	return slices.ContainsFunc(s.requiredAntiAffinity(), func(term indexedTerm) bool { return term.TopologyKey == key })
}

// usualZones is how many zones a cluster is taken to have when its nodes are not known.
const usualZones = 3

func antiAffinityRollout(s *Subject) *draft {
	replicas := s.pods.Replicas
	_, unavailable, rolls := s.pods.RollingUpdate(replicas)
	if s.pods.Kind != workload.Deployment || !rolls || unavailable > 0 || replicas == 0 {
		return nil
	}
	const advice = "a rollout stalls, because no old pod may go before a new one runs; " +
		"set maxSurge: 0 and maxUnavailable: 1"
	terms := s.pods.Kind.PodSpec().Join("affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution")
	for _, term := range s.antiAffinityAcrossRevisions() {
		path := terms.Index(term.index)
		switch domains := s.usableDomains(term.TopologyKey); {
		case domains > replicas:
		case domains > 0:
			return found(path, "allows one pod in each of only %s, and there are %s, so "+advice,
				phrase.Count(domains, "domain"), phrase.Count(replicas, "replica"))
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

func affinityConflict(c constraint) *draft {
	affinity := c.pods.Spec.Affinity
	if affinity == nil || affinity.PodAffinity == nil || c.hasOneReplica() || !c.spreadsOwnPods() {
		return nil
	}
	terms := c.pods.Kind.PodSpec().Join("affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution")
	for _, term := range c.termsOnOwnPods(affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution) {
		// Other workloads' pods could draw these to several domains.
		isOwnOnly := c.pods.SelectsOnlyOwn(term.LabelSelector, term.MatchLabelKeys)
		if !isOwnOnly || term.TopologyKey != c.TopologyKey && term.TopologyKey != corev1.LabelHostname {
			continue
		}
		effect := "nothing is spread"
		if c.isHard() && !c.hasAtMost(int(c.MaxSkew)) {
			effect = "no more than " + phrase.Count(int(c.MaxSkew), "pod") + " can run"
		}
		return found(terms.Index(term.index), "keeps the pods together in one domain of %s, so %s; "+
			"make the affinity preferred, or remove the constraint", c.TopologyKey, effect)
	}
	return nil
}
