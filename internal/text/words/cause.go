// Package words puts into sentences what the model and the checks have found.
package words

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/model/actor"
)

// Cause says what keeps pods from running or from leaving, and what would cure it.
func Cause(c actor.Cause) (reason string, advice []string) {
	const tolerateLess = "tolerate only the taints that the pods need to"
	one := func(reason, advice string) (string, []string) { return reason, []string{advice} }
	switch c.Kind {
	case actor.NoNodeFits:
		return pending(c)
	case actor.NewNodeIsInLostZone:
		return one("the other nodes take no more, and Karpenter can launch the new one in the zone that is down, "+
			"which it does not know of", "keep spare room in each zone, or take a failed zone out of the NodePool")
	case actor.UnreadyPodIsAwaited:
		return one("the controller waits for a pod that is not ready in the cluster", "repair that pod, or delete it")
	case actor.ClaimIsAttachedElsewhere:
		return one("the pods share a ReadWriteOnce claim, which only one node can attach",
			"give each pod its own claim in a StatefulSet, use ReadWriteMany, "+
				"or run one replica with the strategy Recreate")
	case actor.PodsOutlastOutage:
		return one("the pods tolerate "+corev1.TaintNodeUnreachable+
			" without tolerationSeconds, so they stay on the node and are not replaced",
			"give the toleration tolerationSeconds, and "+tolerateLess)
	case actor.PodsAreBoundToDownNode:
		return one("the pods tolerate the NoSchedule taint of an unreachable node, "+
			"so some are bound to one and never start", tolerateLess)
	case actor.ZoneIsPartlyDown:
		return one("most of a zone's nodes are down but not all, or no node is up, "+
			"so Kubernetes suspects the network and evicts nothing",
			"bring the nodes back, delete them, or taint them "+corev1.TaintNodeOutOfService)
	case actor.TerminatingPodIsAwaited:
		return one("the controller waits for a pod that stays Terminating on an unreachable node",
			"bring the node back, delete it, or taint it "+corev1.TaintNodeOutOfService)
	case actor.PodsTolerateCordon:
		return one("the pods tolerate the cordon, so some came back to the drained node", tolerateLess)
	case actor.PodsRefuseDisruption:
		return one("Karpenter does not evict pods with the annotation karpenter.sh/do-not-disrupt", DoNotDisrupt.Cure)
	case actor.BudgetHoldsPods:
		return one(heldByBudget(c))
	}
	return "", nil
}

func pending(c actor.Cause) (reason string, advice []string) {
	message := strings.TrimSuffix(c.Message, ".")
	switch {
	case c.UnusableDomain != "":
		return message + "; Karpenter adds no node, since it also counts " + c.UnusableDomain + ", which takes no pod",
			[]string{"list the domains that the pods can use in a required node affinity"}
	case c.FullPool != "":
		return message + "; the NodePool " + c.FullPool + " is at its limit", []string{"raise the NodePool's limits"}
	}
	return c.Message, ForPending(c.Refusals, c.Spreads)
}

func heldByBudget(c actor.Cause) (reason, advice string) {
	switch name := c.Budgets[0]; {
	case len(c.Budgets) > 1:
		return "the budgets " + name + " and " + c.Budgets[1] + " both select the pods, so every eviction is refused",
			"keep one budget for these pods"
	case c.HasNoLimit:
		return "the budget " + name + " sets neither minAvailable nor maxUnavailable, so it allows no eviction",
			"give it maxUnavailable: 1"
	case c.Wanted == actor.AllowsNone && c.Unscalable != "":
		return "the budget " + name + " also selects finished pods of " + c.Unscalable +
				", so it cannot tell how many pods there should be, and allows no eviction",
			"give those pods other labels, or give the budget minAvailable as a number"
	case c.Unready > 0 && c.Wanted != actor.AllowsNone:
		const format = "the budget %s wants %d ready and has %d, since %d are not ready in the cluster"
		return fmt.Sprintf(format, name, c.Wanted, c.Healthy, c.Unready),
			"repair those pods, and set unhealthyPodEvictionPolicy: AlwaysAllow"
	case c.Wanted == actor.AllowsNone:
		return "the budget " + name + " cannot tell how many pods there should be, so it allows no eviction",
			"give it minAvailable as a number"
	default:
		const format = "the budget %s wants %d ready and has %d, so it allows no eviction"
		return fmt.Sprintf(format, name, c.Wanted, c.Healthy),
			"run more replicas, or let the budget allow one pod to be down, as with maxUnavailable: 1"
	}
}
