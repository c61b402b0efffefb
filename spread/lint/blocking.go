package lint

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/text/phrase"
)

// withHonorFix gives a finding the fix nodeTaintsPolicy: Honor, or says what would have to go with it.
func (c constraint) withHonorFix(f *draft) *draft {
	switch {
	case c.NodeTaintsPolicy != nil, c.env.version < validation.HasNodePolicies:
	case ptr.Deref(c.MinDomains, 1) > 1:
		f.message += "; with Honor, lower minDomains too, since fewer domains then count"
	case c.pods.HasClaims():
		f.message += "; Honor does not free a pod from its volume, and can put new volumes in too few domains"
	default:
		withSetFix(f, c.field("nodeTaintsPolicy"), corev1.NodeInclusionPolicyHonor)
	}
	return f
}

func outageBlocks(c constraint) *draft {
	if !c.isHard() || !c.spreadsOwnPods() || c.hasAtMost(int(c.MaxSkew)) || taintedDomain(c) != nil {
		return nil
	}
	if c.NodeTaintsPolicy == nil {
		return c.withHonorFix(found(c.field("nodeTaintsPolicy"),
			"a domain that is drained or down still counts as empty, "+
				"so the pods that replace its own can stay Pending; "+
				"set nodeTaintsPolicy: Honor, or use ScheduleAnyway"))
	}
	nodes := c.nodeSurvey()
	if nodes == nil || c.MinDomains == nil || len(nodes.domains) != int(*c.MinDomains) || c.env.isAutoscaled() {
		return nil
	}
	if replicas, _ := c.mostReplicas(); replicas <= (len(nodes.domains)-1)*int(c.MaxSkew) {
		return nil
	}
	return found(c.field("minDomains"),
		"there are exactly this many domains, so while one is drained or down its pods stay Pending; "+
			"lower minDomains by one")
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
	if c.MinDomains == nil || allowed == nil || len(allowed) >= int(*c.MinDomains) || !c.spreadsOwnPods() {
		return nil
	}
	if !model.HonorsAffinity(c.TopologySpreadConstraint) || slices.ContainsFunc(allowed, phrase.IsPlaceholder) {
		return nil
	}
	return found(c.field("minDomains"),
		"the node selector or affinity allows only %s, so no more than %s can ever run; "+
			"allow more, or lower minDomains to %d",
		firstFew(allowed), phrase.Count(len(allowed)*int(c.MaxSkew), "pod"), len(allowed))
}

func nodeAffinityIgnored(c constraint) *draft {
	spec := c.pods.Spec
	affinity := ptr.Deref(ptr.Deref(spec.Affinity, corev1.Affinity{}).NodeAffinity, corev1.NodeAffinity{})
	selectsNodes := len(spec.NodeSelector) > 0 || affinity.RequiredDuringSchedulingIgnoredDuringExecution != nil
	if !selectsNodes || model.HonorsAffinity(c.TopologySpreadConstraint) || !c.isHard() || !c.spreadsOwnPods() {
		return nil
	}
	const message = "domains that the node selector or affinity rules out still count as empty, " +
		"so %s; remove this field, whose default is Honor"
	open := len(allowedValues(spec, c.TopologyKey))
	if nodes := c.nodeSurvey(); nodes != nil {
		open = c.usableDomains(c.TopologyKey)
		if open >= len(nodes.domains)-len(nodes.closed) {
			return nil
		}
	}
	if open == 0 {
		const effect = "if there is one, each other takes at most maxSkew pods"
		return found(c.field("nodeAffinityPolicy"), message, effect).asNote()
	}
	most := open * int(c.MaxSkew)
	f := found(c.field("nodeAffinityPolicy"), message, "no more than "+phrase.Count(most, "pod")+" can run")
	if c.hasAtMost(most) {
		return f.asNote()
	}
	return f
}

// usableDomains returns how many values of a label the nodes open to the pods have, or 0 if that is not known.
func (s *Subject) usableDomains(key string) int {
	if len(s.env.Nodes) == 0 {
		return len(allowedValues(s.pods.Spec, key))
	}
	honoring := &corev1.TopologySpreadConstraint{
		TopologyKey:      key,
		NodeTaintsPolicy: ptr.To(corev1.NodeInclusionPolicyHonor),
	}
	return len(constraint{honoring, s, 0}.cachedNodeSurvey().domains)
}
