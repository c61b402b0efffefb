package actor

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/pool"
	"github.com/topospread/topospread/internal/model/scheduler"
)

// KarpenterCounts reports whether Karpenter counts an offer's domain for a constraint, with or without a node there.
// The pod need not select the offer's pool, and the pool may be at its limit. It follows
// pkg/controllers/provisioning/scheduling/topology.go in kubernetes-sigs/karpenter.
func KarpenterCounts(nodes *model.Nodes, offer int, t *model.Template, c *scheduler.Constraint) bool {
	node := nodes.At(offer)
	value, isLabelled := node.Labels[c.TopologyKey]
	isShutOut := model.HonorsTaints(&c.TopologySpreadConstraint) && t.Matcher.UntoleratedTaint(node) != nil
	return nodes.Pool(offer).IsKarpenters && isLabelled && !isShutOut && pool.Permits(t.Spec, c.TopologyKey, value)
}

// karpenterAllows reports whether a node that the scheduler accepts is within the skew by Karpenter's count too.
// Karpenter counts the same pods, but also the domains that have no node yet. It follows nextDomainTopologySpread in
// pkg/controllers/provisioning/scheduling/topologygroup.go.
func karpenterAllows(w *World, state *model.State, t *model.Template, node int) bool {
	nodes := state.Nodes
	for _, c := range w.scheduler.HardSpreads(state, t) {
		if c.IsDefault || c.TopologyKey == corev1.LabelHostname {
			continue
		}
		isUnseen := func(offer int) bool {
			isCounted := slices.Contains(c.Domains, nodes.At(offer).Labels[c.TopologyKey])
			return !isCounted && KarpenterCounts(nodes, offer, t, c.Constraint)
		}
		pods := c.Pods[slices.Index(c.Domains, nodes.At(node).Labels[c.TopologyKey])]
		if c.Counts(t, t) {
			pods++
		}
		if pods > int(c.MaxSkew) && slices.ContainsFunc(nodes.Offers(), isUnseen) {
			return false
		}
	}
	return true
}

// sizeOfNewNodes chooses once in each event how large Karpenter's nodes are, since the instance types are not known.
func sizeOfNewNodes(w *World, by explore.Chooser) model.Status {
	if w.event.nodeSize == "" {
		sizes := []NodeSize{Roomy, Snug}
		harmful := func() int { return slices.Index(sizes, cmp.Or(w.Mode.HarmfulNodeSize, Roomy)) }
		w.event.nodeSize = sizes[explore.Choose(by, explore.Choice{Options: len(sizes), Harmful: harmful})]
	}
	if w.event.nodeSize == Snug {
		return model.Snug
	}
	return 0
}

// NodesLimit is the key of a pool's limit on the number of its nodes.
const NodesLimit corev1.ResourceName = "nodes"

// isAtLimit reports whether a pool may not add a node for a pod.
// A new node, whose size is not known, counts as the least that its pool and its pods allow.
func isAtLimit(w *World, offer int, pod *model.Usage) bool {
	nodes := w.State.Nodes
	for name, limit := range nodes.Pool(offer).Limits {
		least := nodes.Pool(offer).LeastOf(name)
		sum := max(pod.Amount(name), least)
		if name == NodesLimit || name == corev1.ResourceCPU || name == corev1.ResourceMemory {
			sum = max(sum, 1) // every node has some
		}
		for _, node := range nodes.InZoneOrder() {
			switch _, hasJoined := nodes.OfferOf(node); {
			case nodes.Pool(node) != nodes.Pool(offer):
			case name == NodesLimit:
				sum++
			case hasJoined:
				sum += max(w.State.Usage(node).Amount(name), least)
			default:
				sum += nodes.Allocatable(node).Amount(name)
			}
		}
		if sum > model.AmountOf(name, limit) {
			return true
		}
	}
	return false
}

// WaitsOnLostZone reports whether the Pending pods of the workload at an index wait for a node that Karpenter has
// launched in a zone that is down, where a new one elsewhere would take them.
func (w *World) WaitsOnLostZone(index int) bool {
	nodes := w.State.Nodes
	isLost := func(node int) bool { return nodes.Is(node, model.Down) }
	if !slices.ContainsFunc(w.nodesWith(model.Booting), isLost) {
		return false
	}
	return len(w.states[index].pending) > 0 && !slices.ContainsFunc(w.states[index].pending, func(q pendingGroup) bool {
		return !slices.ContainsFunc(nodes.Offers(), func(offer int) bool {
			whatIf, node := w.State.WithNodeOf(offer)
			return !isLost(offer) && w.scheduler.Takes(whatIf, q.Request, node)
		})
	})
}

// unusableDomain names a domain that keeps Karpenter from adding a node which the scheduler would accept, or returns
// "".
func unusableDomain(w *World, o *owner) string {
	nodes, q := w.State.Nodes, w.states[o.index].pending[0]
	for _, offer := range nodes.Offers() {
		whatIf, node := w.State.WithNodeOf(offer)
		if !nodes.Pool(offer).IsKarpenters || !w.scheduler.Takes(whatIf, q.Request, node) ||
			karpenterAllows(w, whatIf, q.Template, node) {
			continue
		}
		for _, c := range w.scheduler.HardSpreads(whatIf, q.Template) {
			for _, other := range nodes.Offers() {
				value := nodes.At(other).Labels[c.TopologyKey]
				isClosed := !w.Suits(other, q.Template) || isAtLimit(w, other, &q.Template.Usage)
				if isClosed && !slices.Contains(c.Domains, value) && c.TopologyKey != corev1.LabelHostname &&
					KarpenterCounts(nodes, other, q.Template, c.Constraint) {
					return value + " of the NodePool " + nodes.Pool(other).Name
				}
			}
		}
	}
	return ""
}

// unknownOfNewNodes returns what an owner's pods need to know of the nodes of a NodePool, and the input does not tell.
func unknownOfNewNodes(w *World, o *owner) string {
	nodes, t := w.State.Nodes, o.template(0, 0)
	i := slices.IndexFunc(nodes.Offers(), func(offer int) bool {
		return nodes.Pool(offer).FitsNodesToPods && w.Suits(offer, t)
	})
	if i < 0 {
		return ""
	}
	offer := nodes.At(nodes.Offers()[i])
	for _, c := range w.scheduler.Constraints(t) {
		if _, has := offer.Labels[c.TopologyKey]; !has && pool.IsOfInstance(c.TopologyKey) {
			return "the values of " + c.TopologyKey + " on the nodes of its NodePools"
		}
		if c.IsDefault && c.IsHard() {
			return "the scheduler's hard default constraints, which Karpenter does not know of"
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.Usage.Others)) {
		if model.IsExtended(name) {
			return "which NodePools have instances with " + string(name)
		}
	}
	if w.Pools.AssumesZones() && slices.ContainsFunc(t.Claims(0), (*model.Claim).NamesNodes) {
		return "the zones of its NodePools, which its volumes must be in"
	}
	return ""
}
