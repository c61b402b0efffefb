package check

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/model/pool"
)

// A Shape is one of the clusters that a user who has named none may have.
type Shape struct {
	// Name fits after "on".
	Name string

	zones                                   []int
	lacksZones, hasLittleRoom, isAutoscaled bool
}

// Shapes are the clusters on which a change must do no harm, the quickest to judge first.
var Shapes = []Shape{
	{Name: "one node", zones: []int{1}, lacksZones: true},
	{Name: "three nodes without zones", zones: []int{3}, lacksZones: true},
	{Name: "one zone", zones: []int{3}},
	{Name: "two zones", zones: []int{2, 2}},
	{Name: "zones of 4, 3 and 1 nodes", zones: []int{4, 3, 1}},
	{Name: "a zone with little room", zones: []int{2, 2, 1}, hasLittleRoom: true},
	{Name: "three zones", zones: []int{3, 3, 3}},
	{Name: "autoscaled nodes", zones: []int{1, 1, 1}, isAutoscaled: true},
}

// KnowsCluster reports whether nodes, or NodePools that make them, were given.
func (c *Checker) KnowsCluster() bool { return c.HasNodes() || c.Pools.HasNodePools() }

// On returns a checker for some workloads alone on a cluster of a shape, whose nodes have what their pods select.
func (c *Checker) On(shape Shape, workloads []*inventory.Deployed) *Checker {
	layout := c.makeUpCluster(workloads).Layout
	layout.Zones, layout.ControlPlane = shape.zones, 0
	nodes, _ := layout.Nodes() // its labels have been tried, and its sizes are ours
	pointers := make([]*corev1.Node, len(nodes))
	for i := range nodes {
		pointers[i] = &nodes[i]
		if shape.lacksZones {
			delete(nodes[i].Labels, corev1.LabelFailureDomainBetaZone)
			delete(nodes[i].Labels, c.DomainKey)
		}
	}
	if shape.hasLittleRoom {
		nodes[len(nodes)-1].Status.Allocatable[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	}
	on := *c
	on.nodes, on.isAutoscaled = model.NewNodes(pointers), shape.isAutoscaled
	on.Pools = pool.New(on.nodes, nil, shape.isAutoscaled)
	on.occupied, on.room = make([]model.Usage, len(nodes)), newRoom(on.nodes, workloads)
	on.WantsDetail = false
	on.resetFingerprint()
	return &on
}

// Domains returns how many zones the nodes are in, or can come in. Without zones to lose, it is the number of nodes.
func (c *Checker) Domains() int {
	if c.LacksZones() {
		return c.nodes.Len()
	}
	if !c.HasNodes() || c.Pools.HasNodePools() {
		return madeUpZones
	}
	return len(c.nodes.Topology(c.DomainKey).Values)
}

// NodesPerDomain returns how many given nodes there are for each zone.
func (c *Checker) NodesPerDomain() int {
	if !c.HasLabel(c.DomainKey) {
		return 0
	}
	return c.nodes.Len() / c.Domains()
}
