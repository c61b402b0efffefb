// Package scheduler is a model of kube-scheduler v1.34 with its default plugins:
// which nodes may take a pod, and which of them score highest.
package scheduler

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A Cluster is nodes, known by their index, with pods on them.
type Cluster struct {
	nodes  []node
	byName map[string]int
	// groups are by namespace, and repelling are those with required anti-affinity.
	groups    map[string][]*Group
	repelling []*Group

	// What follows is derived from the nodes, and dropped when they change.
	topologies map[string]*topology
	order      []int
	// placer serves the group that was placed last, and is told of every pod that comes or goes.
	placer *placer
	// start is where in order the next search begins.
	start int
}

type node struct {
	*corev1.Node
	allocatable, requested resources
	// scored counts a container without a request as asking for a little, as the scheduler's score does.
	scored resources
}

// New returns a cluster with the nodes, which it does not change.
func New(nodes []corev1.Node) *Cluster {
	c := &Cluster{byName: make(map[string]int, len(nodes)), groups: map[string][]*Group{}, nodes: make([]node, 0, len(nodes))}
	for i := range nodes {
		c.AddNode(&nodes[i])
	}
	return c
}

// AddNode adds a node, whose name must be new.
func (c *Cluster) AddNode(n *corev1.Node) {
	c.byName[n.Name] = len(c.nodes)
	c.nodes = append(c.nodes, node{Node: n, allocatable: resourcesOf(n.Status.Allocatable)})
	c.topologies, c.order, c.placer = nil, nil, nil
}

// Len returns the number of nodes.
func (c *Cluster) Len() int { return len(c.nodes) }

// Node returns a node, for reading.
func (c *Cluster) Node(index int) *corev1.Node { return c.nodes[index].Node }

// Find returns the index of the node with a name.
func (c *Cluster) Find(name string) (index int, ok bool) {
	index, ok = c.byName[name]
	return index, ok
}

// Taint gives a node more taints. The one that marks a cordon also makes it unschedulable.
func (c *Cluster) Taint(index int, taints ...corev1.Taint) {
	changed := *c.nodes[index].Node
	changed.Spec.Taints = slices.Concat(changed.Spec.Taints, taints)
	changed.Spec.Unschedulable = changed.Spec.Unschedulable || slices.Contains(taints, Cordon)
	c.nodes[index].Node, c.placer = &changed, nil
}

// Cordon is the taint of an unschedulable node.
var Cordon = corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}

// Bind puts a pod of the group on a node.
func (c *Cluster) Bind(g *Group, index int) { c.adjust(g, index, 1) }

// Unbind takes a pod of the group off a node.
func (c *Cluster) Unbind(g *Group, index int) { c.adjust(g, index, -1) }

func (c *Cluster) adjust(g *Group, index, delta int) {
	n := &c.nodes[index]
	n.requested.add(g.requests, int64(delta))
	n.scored.add(g.scored, int64(delta))
	if g.on[index] += delta; g.on[index] == 0 {
		delete(g.on, index)
	}
	if c.placer != nil {
		c.placer.count(g, index, delta)
	}
}

// A topology numbers the values of one node label.
type topology struct {
	// domain is each node's number, or absent.
	domain []int32
	values []string
}

const absent = -1

func (c *Cluster) topology(key string) *topology {
	if t := c.topologies[key]; t != nil {
		return t
	}
	t, numbers := &topology{domain: make([]int32, len(c.nodes))}, map[string]int32{}
	for i, n := range c.nodes {
		value, labelled := n.Labels[key]
		number, known := numbers[value]
		if !labelled {
			number = absent
		} else if !known {
			number = int32(len(t.values))
			numbers[value], t.values = number, append(t.values, value)
		}
		t.domain[i] = number
	}
	if c.topologies == nil {
		c.topologies = map[string]*topology{}
	}
	c.topologies[key] = t
	return t
}

// searchOrder takes a node from each zone in turn, so that a search that stops early has seen every zone.
func (c *Cluster) searchOrder() []int {
	if c.order != nil {
		return c.order
	}
	zones := map[int32][]int{}
	for i, zone := range c.topology(corev1.LabelTopologyZone).domain {
		zones[zone] = append(zones[zone], i)
	}
	for round, left := 0, slices.Sorted(maps.Keys(zones)); len(left) > 0; round++ {
		for _, zone := range left {
			c.order = append(c.order, zones[zone][round])
		}
		left = slices.DeleteFunc(left, func(zone int32) bool { return len(zones[zone]) == round+1 })
	}
	return c.order
}
