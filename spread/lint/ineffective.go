package lint

import "slices"

// isPinned reports whether the pods may use only one domain of the constraint's key.
func (c constraint) isPinned() bool { return len(allowedValues(c.pods.Spec, c.TopologyKey)) == 1 }

func domainPinned(c constraint) *draft {
	if !c.isPinned() || c.hasOneReplica() || !c.spreadsOwnPods() || minDomainsAffinity(c) != nil {
		return nil
	}
	return found(c.field("topologyKey"),
		"the node selector or affinity allows only %s, so nothing is spread over this key; "+
			"allow more domains, or remove the constraint", allowedValues(c.pods.Spec, c.TopologyKey)[0])
}

// allowsAllInOneDomain reports whether a hard constraint never filters a node, as with maxSkew 3 and 3 replicas.
// That cannot be said if the selector may count other workloads' pods too.
func (c constraint) allowsAllInOneDomain() bool {
	countsOnlyOwn := c.pods.SelectsOnlyOwn(c.LabelSelector, c.MatchLabelKeys) ||
		slices.ContainsFunc(c.MatchLabelKeys, c.pods.ControllerAdds)
	return c.isHard() && c.hasAtMost(int(c.MaxSkew)) && countsOnlyOwn
}

func maxSkewAllowsAll(c constraint) *draft {
	if c.hasOneReplica() || !c.spreadsOwnPods() || !c.allowsAllInOneDomain() || c.hasAntiAffinityOn(c.TopologyKey) {
		return nil
	}
	if c.nodeSurvey() != nil && !c.keyIsOnANode() {
		return nil // no node has the key, so no pod is scheduled at all, which another rule reports
	}
	replicas, _ := c.mostReplicas()
	return found(c.field("maxSkew"), "this constraint allows all %d replicas in one domain, so it spreads nothing; "+
		"lower maxSkew", replicas)
}
