package actor

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/model/pool"
	"github.com/topospread/topospread/internal/model/scheduler"
)

// withOffers returns the nodes with the offers of their pools. An offer is a node that stands for those of one kind
// that an autoscaler can add. There are none if no node that comes or goes bears on the owners.
func (m *shared) withOffers() *model.Nodes {
	if m.Pools == nil {
		return m.Nodes
	}
	var demands []pool.Demand
	for _, o := range m.owners {
		t := o.template(0, 0)
		d := pool.Demand{Spec: t.Spec}
		for _, c := range m.scheduler.Constraints(t) {
			d.Keys = append(d.Keys, c.TopologyKey)
		}
		for _, term := range t.Terms {
			d.Keys = append(d.Keys, term.TopologyKey)
		}
		if t.ClaimsOf != nil {
			d.VolumeKeys = m.Inventory.Storage.Keys()
		}
		demands = append(demands, d)
	}
	extended := m.Pools.Extend(demands)
	for node := extended.Len() - 1; node >= 0 && len(extended.Offers()) > 0; node-- { // the offers are the likeliest
		if extended.Pool(node) != nil && m.anyOwnerSees(extended.At(node)) {
			return extended
		}
	}
	return m.Nodes
}

// anyOwnerSees reports whether any pods may use a node, or count it for a hard constraint.
func (m *shared) anyOwnerSees(node *corev1.Node) bool {
	return slices.ContainsFunc(m.owners, func(o *owner) bool {
		t := o.template(0, 0)
		counts := func(c scheduler.Constraint) bool {
			return c.IsHard() && t.Matcher.Counts(&c.TopologySpreadConstraint, node)
		}
		return t.Matcher.Accepts(node) || slices.ContainsFunc(m.scheduler.Constraints(t), counts)
	})
}

// occupyOffers charges each offer with a pod of every running DaemonSet that is outside the world.
func occupyOffers(w *World) {
	for _, daemon := range w.Inventory.Census.DaemonSets {
		isInside := func(o *inventory.Deployed) bool { return o.Kind == workload.DaemonSet && o.ID() == daemon.ID() }
		if len(w.State.Nodes.Offers()) == 0 || len(daemon.Running) == 0 || slices.ContainsFunc(w.Workloads, isInside) {
			continue
		}
		t := model.Template{Spec: daemon.Spec, IsDaemon: true}.Complete()
		for _, offer := range w.State.Nodes.Offers() {
			if w.Suits(offer, t) {
				w.State.Usage(offer).Add(&t.Usage, 1)
			}
		}
	}
}

// IsAutoscaled reports whether nodes come and go in a way that bears on the world's pods.
func (w *World) IsAutoscaled() bool { return len(w.State.Nodes.Offers()) > 0 }

// AutoscaledNodes returns the present nodes that an autoscaler may delete.
func (w *World) AutoscaledNodes() []int {
	if !w.IsAutoscaled() {
		return nil
	}
	nodes := w.State.Nodes
	return slices.DeleteFunc(slices.Clone(nodes.InZoneOrder()), func(node int) bool { return nodes.Pool(node) == nil })
}

// OffersFor returns the offers that suit the pods of the workload at an index.
func (w *World) OffersFor(index int) []int {
	isUnsuitable := func(offer int) bool { return !w.Suits(offer, w.Template(index)) }
	return slices.DeleteFunc(slices.Clone(w.State.Nodes.Offers()), isUnsuitable)
}

// CanHappen reports whether the node that an event names is there, in a world where nodes come and go.
func (w *World) CanHappen(e Event) bool {
	namesNode := e.Verb == Drain || e.Verb == Replace || e.Verb == Retire && e.Value != "" ||
		e.Verb == Outage && e.Key == corev1.LabelHostname
	_, isThere := w.State.Nodes.Find(e.Value)
	return isThere || !namesNode
}
