package lint

import "slices"

// isPinned reports whether the pods may use only one domain of the constraint's key.
func (c constraint) isPinned() bool { return len(allowedValues(c.pods.Spec, c.TopologyKey)) == 1 }

func domainPinned(c constraint) *draft {
	if !c.isPinned() || c.isSingle() || !c.spreadsOwnPods() || minDomainsAffinity(c) != nil {
		return nil
	}
	return found(c.field("topologyKey"),
		"the node selector or affinity allows only %s, so nothing is spread over this key; "+
			"allow more domains, or remove the constraint", allowedValues(c.pods.Spec, c.TopologyKey)[0])
}

// allowsAllInOneDomain is false for a selector that may count other workloads' pods too.
func (c constraint) allowsAllInOneDomain() bool {
	countsOnlyOwn := c.pods.SelectsOnlyOwn(c.LabelSelector, c.MatchLabelKeys) ||
		slices.ContainsFunc(c.MatchLabelKeys, c.pods.ControllerAdds)
	return c.isHard() && c.staysWithin(int(c.MaxSkew)) && countsOnlyOwn
}

func maxSkewAllowsAll(c constraint) *draft {
	if c.isSingle() || !c.spreadsOwnPods() || !c.allowsAllInOneDomain() || c.hasAntiAffinityOn(c.TopologyKey) {
		return nil
	}
	if c.census() != nil && !c.keyIsOnANode() {
		return nil // then it allows none
	}
	replicas, _ := c.mostReplicas()
	return found(c.field("maxSkew"), "this constraint allows all %d replicas in one domain, so it spreads nothing; "+
		"lower maxSkew", replicas)
}
