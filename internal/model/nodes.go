// Package model holds nodes, pods and volumes as a state that can be forked
// and compared. It also says which nodes a pod may use, and which domains its
// constraints count.
package model

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
)

// A Status is what has happened to a node.
type Status uint16

// The bits of a status.
const (
	Cordoned Status = 1 << iota
	// Drained is a cordon that is meant to empty the node.
	Drained
	// Down is unreachable or not ready. Evicting says that the node also has the NoExecute taint.
	Down
	Evicting
	Removed
	// Upgrading is drained by the upgrade that is under way.
	Upgrading
	// Booting has joined the cluster, and is not Ready yet.
	Booting
	// Retiring is drained, and is deleted once it is empty.
	Retiring
	// Snug was made no larger than one pod needs, beside those of DaemonSets.
	Snug
	// Replaced is Removed until a like node joins in its place.
	Replaced
)

// The taints that a status stands for.
var (
	Cordon      = corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	unreachable = corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule}
	notReady    = corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}
)

// Nodes is a list of nodes, known by their index, at one moment. It never changes.
type Nodes struct {
	*machines
	status []Status
	// changed holds the nodes whose status is not the one that they came with.
	changed map[int]*corev1.Node
	// versions makes equal lists one, so that what is worked out for a list is found again.
	versions map[string]*Nodes `fingerprint:"-"`
	// order caches the answer of InZoneOrder.
	order []int `fingerprint:"-"`
}

// machines is what all versions of a list share, also between goroutines.
type machines struct {
	nodes       []*corev1.Node
	allocatable []Resources
	// byName has those that the list began with. earlier is the list without the last, if that was added.
	byName  map[string]int
	earlier *machines
	// topologies caches the answers of Topology.
	topologies sync.Map `fingerprint:"-"`
	// origins is nil if no node comes or goes, and offers lists the nodes that only stand for those to come.
	origins []origin
	offers  []int
}

// NewNodes returns a list of nodes with different names, which it does not change.
func NewNodes(nodes []*corev1.Node) *Nodes {
	m := &machines{nodes: nodes, byName: make(map[string]int, len(nodes))}
	n := &Nodes{machines: m, versions: map[string]*Nodes{}}
	for i, node := range nodes {
		m.byName[node.Name] = i
		m.allocatable = append(m.allocatable, resourcesOf(node.Status.Allocatable))
		n.status = append(n.status, statusOf(node))
	}
	return n
}

func isLifecycleTaint(t corev1.Taint) bool {
	return t.Key == corev1.TaintNodeUnreachable || t.Key == corev1.TaintNodeNotReady
}

func statusOf(node *corev1.Node) (status Status) {
	if node.Spec.Unschedulable {
		status |= Cordoned
	}
	for _, taint := range node.Spec.Taints {
		if isLifecycleTaint(taint) {
			status |= Down
		}
		if isLifecycleTaint(taint) && taint.Effect == corev1.TaintEffectNoExecute {
			status |= Evicting
		}
	}
	return status
}

// Len counts the removed nodes too, since they keep their index.
func (n *Nodes) Len() int { return len(n.nodes) }

// At returns a node, for reading.
func (n *Nodes) At(index int) *corev1.Node { return cmp.Or(n.changed[index], n.nodes[index]) }

// Is reports whether a node has any of the bits.
func (n *Nodes) Is(index int, bits Status) bool { return n.status[index]&bits != 0 }

// Status returns all the bits of a node.
func (n *Nodes) Status(index int) Status { return n.status[index] }

// Allocatable returns a node's size.
func (n *Nodes) Allocatable(index int) *Resources { return &n.allocatable[index] }

// Find returns the index of the node with a name.
func (n *Nodes) Find(name string) (index int, ok bool) {
	index, ok = n.indexOf(name)
	return index, ok && !n.Is(index, Removed)
}

func (m *machines) indexOf(name string) (index int, ok bool) {
	if index, ok = m.byName[name]; ok {
		return index, true
	}
	added := slices.IndexFunc(m.nodes[len(m.byName):], func(node *corev1.Node) bool { return node.Name == name })
	return len(m.byName) + added, added >= 0
}

// With returns the list in which some nodes have gained and lost bits of their status.
func (n *Nodes) With(indexes []int, gained, lost Status) *Nodes {
	const onStack = 32 // most calls find a version that is known, and keep neither list
	status, key := append(make([]Status, 0, onStack), n.status...), make([]byte, 0, 2*onStack)
	for _, i := range indexes {
		status[i] = status[i]&^lost | gained
	}
	for _, s := range status {
		key = binary.LittleEndian.AppendUint16(key, uint16(s))
	}
	if known := n.versions[string(key)]; known != nil {
		return known
	}
	next := &Nodes{
		machines: n.machines, status: slices.Clone(status), changed: map[int]*corev1.Node{}, versions: n.versions,
	}
	maps.Copy(next.changed, n.changed)
	for _, i := range indexes {
		isAsItCame := (status[i]|statusOf(n.nodes[i]))&(Cordoned|Down|Booting) == 0
		if isAsItCame || status[i]&Removed != 0 {
			delete(next.changed, i)
		} else {
			next.changed[i] = withStatus(*n.nodes[i], status[i])
		}
	}
	if (gained|lost)&Removed == 0 {
		next.order = n.order
	}
	n.versions[string(key)] = next
	return next
}

// withStatus leaves out the NoExecute taint, which admission lets every pod tolerate for a while.
func withStatus(node corev1.Node, status Status) *corev1.Node {
	node.Spec.Unschedulable = status&Cordoned != 0
	node.Spec.Taints = slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(t corev1.Taint) bool {
		return isLifecycleTaint(t) || t.Key == Cordon.Key
	})
	if status&Cordoned != 0 {
		node.Spec.Taints = append(node.Spec.Taints, Cordon)
	}
	if status&Down != 0 {
		node.Spec.Taints = append(node.Spec.Taints, unreachable)
	} else if status&Booting != 0 {
		node.Spec.Taints = append(node.Spec.Taints, notReady)
	}
	return &node
}

// plus returns the list with one more node.
func (n *Nodes) plus(node *corev1.Node, from origin) *Nodes {
	m := &machines{
		nodes:       append(slices.Clip(n.nodes), node),
		allocatable: append(slices.Clip(n.allocatable), resourcesOf(node.Status.Allocatable)),
		byName:      n.byName,
		earlier:     n.machines,
		offers:      n.offers,
	}
	if n.origins != nil {
		m.origins = append(slices.Clip(n.origins), from)
	}
	status := append(slices.Clip(n.status), statusOf(node))
	return &Nodes{machines: m, status: status, changed: n.changed, versions: map[string]*Nodes{}}
}

// Detached returns an equal list that another goroutine may use.
func (n *Nodes) Detached() *Nodes {
	return &Nodes{
		machines: n.machines,
		status:   n.status,
		changed:  n.changed,
		versions: map[string]*Nodes{},
		order:    n.order,
	}
}

// InZoneOrder lists the nodes that exist, one from each zone in turn, as the scheduler goes through them.
func (n *Nodes) InZoneOrder() []int {
	if n.order != nil {
		return n.order
	}
	zones := map[int32][]int{}
	for i, zone := range n.Topology(corev1.LabelTopologyZone).Domain {
		if !n.Is(i, Removed) {
			zones[zone] = append(zones[zone], i)
		}
	}
	left := slices.Sorted(maps.Keys(zones))
	for round := 0; len(left) > 0; round++ {
		for _, zone := range left {
			n.order = append(n.order, zones[zone][round])
		}
		left = slices.DeleteFunc(left, func(zone int32) bool { return len(zones[zone]) == round+1 })
	}
	return n.order
}
