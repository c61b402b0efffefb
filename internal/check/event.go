package check

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
)

// event returns an event for a member. A member that is alone is not named, so that its story serves any workload like
// it.
func (s *scenario) event(verb actor.Verb, member int) actor.Event {
	if len(s.members) == 1 {
		return actor.Event{Verb: verb}
	}
	return actor.Event{Verb: verb, Workload: s.members[member].ID()}
}

func (s *scenario) scaling(member, replicas int) actor.Event {
	e := s.event(actor.Scale, member)
	e.Replicas = replicas
	return e
}

// rollout returns the event that rolls a member out. That is an apply if its manifest resets the replicas.
func (s *scenario) rollout(member int) actor.Event {
	if _, resets := s.members[member].AppliedReplicas(); resets {
		return s.event(actor.Apply, member)
	}
	return s.event(actor.Rollout, member)
}

// leavesRareHistory reports whether what follows an event is rare: a scale-down, a loss, a node that is deleted, or
// several nodes that are drained at once.
func (s *scenario) leavesRareHistory(w *actor.World, e actor.Event) bool {
	return e.Verb == actor.Outage || e.Verb == actor.Retire || e.Verb == actor.Replace || e.AtOnce > 1 ||
		s.scalesDown(w, e)
}

// allows reports whether an event may come next. At the limit on depth, only the events whose end a check is about may
// come.
func (s *scenario) allows(at state, e actor.Event, among histories) bool {
	isRare := s.leavesRareHistory(at.world, e)
	switch {
	case at.during != noEvent, at.events > s.checker.Depth, !at.world.CanHappen(e):
		return false
	case among == ordinaryHistories && isRare, among == withoutWideUpgrades && e.AtOnce > 1:
		return false
	case at.events == s.checker.Depth:
		return e.Verb == actor.Outage || e.Verb != actor.DeletePods && !isRare
	}
	return true
}

// everydayEvents returns all the events that can come next. Those about nodes are for the given nodes only.
func (s *scenario) everydayEvents(at state, nodes []int, among histories) []actor.Event {
	var lists [][]actor.Event
	for member := range s.members {
		lists = append(lists, s.eventsOf(at.world, member))
	}
	events := slices.Concat(append(lists,
		drains(at.world, nodes), s.outages(at.world, nodes), retirements(at.world, nodes),
		replacements(at.world, nodes), s.upgrades())...)
	return slices.DeleteFunc(events, func(e actor.Event) bool { return !s.allows(at, e, among) })
}

func (s *scenario) eventsOf(w *actor.World, member int) (events []actor.Event) {
	wl := s.members[member]
	_, replicas := w.Ready(member)
	if wl.IsBackground || wl.Kind == workload.Pod || wl.Kind == workload.DaemonSet {
		return nil
	}
	if replicas > 0 && actor.Rolls(wl.Kind) {
		events = append(events, s.rollout(member))
	}
	if replicas > 0 {
		events = append(events, s.event(actor.DeletePods, member))
	}
	least, most := wl.Counts()
	events = slices.Grow(events, max(most-least, 0))
	for count := most; count >= least && actor.Scales(wl.Kind); count-- {
		if count != replicas {
			events = append(events, s.scaling(member, count))
		}
	}
	// A Job finishes, and a CronJob also runs again. That matters only to the workloads that count its pods.
	finishes := wl.Kind.Group == "batch" && len(s.members) > 1
	if (wl.ReachesZero || finishes) && replicas > 0 {
		events = append(events, s.scaling(member, 0))
	}
	if finishes && wl.Kind == workload.CronJob && replicas < wl.Replicas {
		events = append(events, s.scaling(member, wl.Replicas))
	}
	return events
}

func drains(w *actor.World, nodes []int) []actor.Event {
	events := make([]actor.Event, 0, len(nodes))
	for _, node := range nodes {
		events = append(events, actor.Event{Verb: actor.Drain, Value: w.State.Nodes.At(node).Name})
	}
	return events
}

// replacements returns the replacement of each of some nodes, other than those that an autoscaler retires.
func replacements(w *actor.World, nodes []int) []actor.Event {
	events := make([]actor.Event, 0, len(nodes))
	for _, node := range nodes {
		if w.State.Nodes.Pool(node) == nil {
			events = append(events, actor.Event{Verb: actor.Replace, Value: w.State.Nodes.At(node).Name})
		}
	}
	return events
}

// upgrades returns the upgrade of one node at a time, and that of several at once. Where nodes come and go, the
// retirement of them all stands for the second.
func (s *scenario) upgrades() []actor.Event {
	events := []actor.Event{{Verb: actor.Upgrade}}
	if s.hasWideUpgrades() {
		events = append(events, actor.Event{Verb: actor.Upgrade, AtOnce: s.drainedAtOnce})
	}
	return events
}

func (s *scenario) hasWideUpgrades() bool {
	return s.start.State.Nodes.Len() > 1 && !s.start.IsAutoscaled()
}

// outages returns the loss of the zone of each of some nodes, and then of each node.
func (s *scenario) outages(w *actor.World, nodes []int) []actor.Event {
	zones := w.State.Nodes.Topology(s.zoneKey)
	events := make([]actor.Event, 0, min(len(zones.Values), len(nodes))+len(nodes))
	for _, node := range nodes {
		if zone := zones.Domain[node]; zone != model.Absent && s.hasZones() {
			e := actor.Event{Verb: actor.Outage, Key: s.zoneKey, Value: zones.Values[zone]}
			if !slices.Contains(events, e) {
				events = append(events, e)
			}
		}
	}
	for _, node := range nodes {
		name := w.State.Nodes.At(node).Name
		events = append(events, actor.Event{Verb: actor.Outage, Key: corev1.LabelHostname, Value: name})
	}
	return events
}

// nodesWithPods returns the live nodes that have a pod to lose. Without any, one node stands for all.
func (s *scenario) nodesWithPods(w *actor.World) (nodes []int) {
	for member, wl := range s.members {
		for _, pod := range w.State.Pods(member) {
			if wl.Kind != workload.DaemonSet && !w.State.Nodes.Is(int(pod.Node), model.Down) {
				nodes = append(nodes, int(pod.Node))
			}
		}
	}
	if len(nodes) == 0 {
		all := w.State.Nodes.InZoneOrder()
		return slices.Clone(all[:min(len(all), 1)])
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// distinctNodes keeps one node of each set that no actor can tell apart.
func distinctNodes(w *actor.World, nodes []int) (unlike []int) {
	keys := w.NodeKeys(nodes)
	for i, node := range nodes {
		if !slices.Contains(keys[:i], keys[i]) {
			unlike = append(unlike, node)
		}
	}
	return unlike
}
