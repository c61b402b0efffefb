package model

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
)

// A Pool is nodes that an autoscaler adds and deletes.
type Pool struct {
	Name string
	// IsKarpenters says that Karpenter runs it, which counts domains in its own way and does not know of outages.
	IsKarpenters bool
	// FitsNodesToPods says that a new node may be of any size that holds the pod for which it comes.
	FitsNodesToPods bool
	// Limits bound the sum over its nodes. The resource "nodes" is their number.
	Limits corev1.ResourceList
	// Least is the size of its smallest node, as far as that is known.
	Least corev1.ResourceList
	// DrainDeadline is a NodePool's terminationGracePeriod, after which a drain deletes the pods that are left, or "".
	DrainDeadline string
	// IsAllSpot says that it has only nodes which the cloud may take back.
	IsAllSpot bool
}

// LeastOf returns how much of a resource each of the pool's nodes has at least, or 0.
func (p *Pool) LeastOf(name corev1.ResourceName) int64 { return AmountOf(name, p.Least[name]) }

// An Offer is a kind of node that a pool can add.
type Offer struct {
	*corev1.Node
	Pool *Pool
}

// An origin says where a node is from. The zero value is for one that stays.
type origin struct {
	pool *Pool
	// offer is the index of the one that it was made from, if hasJoined.
	offer     int
	hasJoined bool
}

// WithOffers returns the list with offers at its end, as nodes that are Removed for good.
// poolOf returns the pool of each node that is there already, or nil.
func (n *Nodes) WithOffers(offers []Offer, poolOf func(*corev1.Node) *Pool) *Nodes {
	nodes, origins := slices.Clone(n.nodes), make([]origin, n.Len())
	for i, node := range nodes {
		origins[i].pool = poolOf(node)
	}
	for i, offer := range offers {
		nodes = append(nodes, Like(offer.Node, fmt.Sprintf("(offer %d)", i+1)))
		origins = append(origins, origin{pool: offer.Pool})
	}
	next := NewNodes(nodes)
	next.origins = origins
	for i := n.Len(); i < next.Len(); i++ {
		next.status[i] = Removed
		next.offers = append(next.offers, i)
	}
	next.InZoneOrder() // worked out once for all goroutines
	return next
}

// Offers returns their indexes. There are none unless nodes come and go.
func (n *Nodes) Offers() []int { return n.offers }

// IsOffer reports whether an index is among [Nodes.Offers].
func (n *Nodes) IsOffer(index int) bool {
	return len(n.offers) > 0 && n.offers[0] <= index && index <= n.offers[len(n.offers)-1]
}

// IsGone reports whether a node was deleted.
func (n *Nodes) IsGone(index int) bool { return n.Is(index, Removed) && !n.IsOffer(index) }

// Pool returns that of a node or an offer, or nil for a node that stays.
func (n *Nodes) Pool(index int) *Pool {
	if n.origins == nil {
		return nil
	}
	return n.origins[index].pool
}

// OfferOf returns the offer that a node was made from. ok is false for one that was given.
func (n *Nodes) OfferOf(index int) (offer int, ok bool) {
	if n.origins == nil {
		return 0, false
	}
	return n.origins[index].offer, n.origins[index].hasJoined
}

// joining returns the list with a node of an offer. It takes the place of one that is gone, so that lists recur.
func (n *Nodes) joining(offer int, status Status) (_ *Nodes, index int) {
	const allBits = ^Status(0)
	from := origin{n.Pool(offer), offer, true}
	for i := n.offers[len(n.offers)-1] + 1; i < n.Len(); i++ {
		if n.origins[i] == from && n.Is(i, Removed) && !n.Is(i, Replaced) {
			return n.With([]int{i}, status, allBits), i
		}
	}
	key := "+" + strconv.Itoa(offer)
	if n.versions[key] == nil {
		n.versions[key] = n.plus(Like(n.nodes[offer], n.NewName()), from)
	}
	grown := *n.versions[key]
	grown.status, grown.changed = append(slices.Clip(n.status), Removed), n.changed
	return grown.With([]int{n.Len()}, status, allBits), n.Len()
}

// NewName returns new1 for the first node that is added, and so on. It passes over a name that a node has had.
func (n *Nodes) NewName() string {
	for i := n.Len() - len(n.byName) + 1; ; i++ {
		name := "new" + strconv.Itoa(i)
		if _, isTaken := n.indexOf(name); !isTaken {
			return name
		}
	}
}

// Like returns a node with another name, and with the labels, size and lasting taints of one.
func Like(original *corev1.Node, name string) *corev1.Node {
	node := &corev1.Node{Status: corev1.NodeStatus{Allocatable: original.Status.Allocatable}}
	node.Name = name
	node.Labels = Relabelled(original.Labels, corev1.LabelHostname, name)
	node.Spec.Taints = slices.DeleteFunc(slices.Clone(original.Spec.Taints), IsPassing)
	return node
}

// Relabelled returns labels with another value for a key. Providers repeat a node's zone and name in labels
// of their own, so each label with the old value gets the new one.
func Relabelled(labels map[string]string, key, value string) map[string]string {
	replacements := map[string]string{labels[key]: value}
	delete(replacements, "")
	changed := make(map[string]string, len(labels)+1)
	for other, old := range labels {
		changed[other] = cmp.Or(replacements[old], old)
	}
	changed[key] = value
	return changed
}

// The taints that cluster-autoscaler gives a node that it may delete, and one that it is deleting.
const (
	DeletionCandidateTaint = "DeletionCandidateOfClusterAutoscaler"
	ToBeDeletedTaint       = "ToBeDeletedByClusterAutoscaler"
)

var passingTaints = []string{
	corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable, corev1.TaintNodeUnschedulable, corev1.TaintNodeOutOfService,
	corev1.TaintNodeMemoryPressure, corev1.TaintNodeDiskPressure, corev1.TaintNodePIDPressure,
	corev1.TaintNodeNetworkUnavailable, "node.cloudprovider.kubernetes.io/uninitialized",
	"karpenter.sh/disrupted", "karpenter.sh/unregistered", DeletionCandidateTaint, ToBeDeletedTaint,
}

// IsPassing reports whether a taint tells how a node is doing, rather than what it is for.
func IsPassing(taint corev1.Taint) bool { return slices.Contains(passingTaints, taint.Key) }
