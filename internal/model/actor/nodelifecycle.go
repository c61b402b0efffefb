package actor

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/model"
)

// The nodeLifecycle controller taints the nodes that are down. It acts as part of an event, and so has no moves. It
// follows pkg/controller/nodelifecycle/node_lifecycle_controller.go.
type nodeLifecycle struct{}

func (nodeLifecycle) moves(_ *World, _ *owner, numbers []int) []int { return numbers }

func (nodeLifecycle) move(*World, *owner, int, explore.Chooser) {}

func (nodeLifecycle) reads() []Fact { return []Fact{StatusFact, RegionFact} }

// fail makes nodes unreachable. Their pods are no longer ready, and go only if the node gets the NoExecute taint.
func failNodes(w *World, nodes []int, by explore.Chooser) {
	w.State.Nodes = w.State.Nodes.With(nodes, model.Down, 0)
	for _, o := range w.owners {
		for i, pod := range w.State.Pods(o.index) {
			if w.State.Nodes.Is(int(pod.Node), model.Down) && pod.Phase != model.Terminating {
				w.State.SetPhase(o.index, i, model.Unreachable)
			}
		}
	}
	taintDownNodes(w, nodes, by)
}

// A zone is, to the node lifecycle controller, a pair of region and zone labels.
type zone struct {
	nodes, down int
	// untainted lists the nodes that are down and wait for the NoExecute taint.
	untainted []int
}

// isPartlyDisrupted reports whether so many of a zone's nodes are down that the controller suspects the network, and
// taints no more. That is so for 3 of 5 nodes, but not for 2 of 3, nor for all 5.
func (z *zone) isPartlyDisrupted() bool {
	const smallZone = 50
	return z.down >= 3 && z.down < z.nodes && z.down*100 >= z.nodes*55 && z.nodes <= smallZone
}

const excludeFromDisruption = "node.kubernetes.io/exclude-disruption"

func lifecycleZone(node *corev1.Node) string {
	return cmp.Or(node.Labels[corev1.LabelFailureDomainBetaRegion], node.Labels[corev1.LabelTopologyRegion]) + "/" +
		cmp.Or(node.Labels[corev1.LabelFailureDomainBetaZone], node.Labels[corev1.LabelTopologyZone])
}

func lifecycleZones(w *World) (zones []*zone) {
	nodes, byName := w.State.Nodes, map[string]*zone{}
	for _, i := range nodes.InZoneOrder() {
		name := lifecycleZone(nodes.At(i))
		if byName[name] == nil {
			byName[name] = &zone{}
			zones = append(zones, byName[name])
		}
		z := byName[name]
		if nodes.Is(i, model.Down) && !nodes.Is(i, model.Evicting) {
			z.untainted = append(z.untainted, i)
		}
		if _, isExcluded := nodes.At(i).Labels[excludeFromDisruption]; isExcluded {
			continue
		}
		z.nodes++
		if nodes.Is(i, model.Down) {
			z.down++
		}
	}
	return zones
}

// taintDownNodes gives the NoExecute taint to the nodes that the controller gets round to, and marks the pods that the
// taint expels. justFailed are the nodes that failed in this event.
func taintDownNodes(w *World, justFailed []int, by explore.Chooser) {
	zones := lifecycleZones(w)
	// With no node left, it suspects itself. Where nodes come and go, the autoscaler itself runs on some other.
	if !w.IsAutoscaled() && !slices.ContainsFunc(zones, func(z *zone) bool { return z.down < z.nodes }) {
		return
	}
	var tainted []int
	for _, z := range zones {
		if !z.isPartlyDisrupted() {
			tainted = append(tainted, z.untainted...)
			continue
		}
		// One node can be tainted before the controller has seen them all fail.
		early := slices.DeleteFunc(z.untainted, func(node int) bool { return !slices.Contains(justFailed, node) })
		if chosen := explore.Choose(by, explore.Choice{Options: len(early) + 1}); chosen > 0 {
			tainted = append(tainted, early[chosen-1])
		}
	}
	if len(tainted) == 0 {
		return
	}
	w.State.Nodes = w.State.Nodes.With(tainted, model.Evicting, 0)
	for _, o := range w.owners {
		pods := w.State.Pods(o.index)
		for i, pod := range pods {
			isOnTainted := pod.Phase == model.Unreachable && w.State.Nodes.Is(int(pod.Node), model.Evicting)
			if isOnTainted && !pod.Template.Matcher.OutlastsOutage() {
				pods[i].Mark |= model.ToExpire
			}
		}
	}
}

// recoverNodes brings back every node that is down, cordoned or being replaced. Its kubelet confirms the deletions, and
// starts the other pods.
func recoverNodes(w *World) {
	const trouble = model.Cordoned | model.Drained | model.Down | model.Evicting | model.Upgrading | model.Retiring
	for node := range w.State.Nodes.Len() {
		if w.State.Nodes.Is(node, model.Replaced) {
			w.State.Nodes = w.State.Nodes.With([]int{node}, 0, model.Removed|model.Replaced)
		}
	}
	w.State.Nodes = w.State.Nodes.With(slices.Concat(w.nodesWith(trouble), w.State.Nodes.Offers()), 0, trouble)
	for _, o := range w.owners {
		w.unmark(o, model.ToEvict|model.ToExpire)
		for i, pod := range slices.Backward(w.State.Pods(o.index)) {
			switch pod.Phase {
			case model.Terminating:
				w.State.Unbind(o.index, i)
			case model.Unreachable:
				w.State.SetPhase(o.index, i, phaseOf(w, pod))
			default:
			}
		}
	}
}

func removeNodes(w *World, nodes []int, by explore.Chooser) {
	deleteNodes(w, nodes)
	taintDownNodes(w, nil, by) // a zone may no longer be partly disrupted
}

// replaceNodes deletes nodes until the next recovery, as a node group of a fixed size does with one that has died. The
// node that joins then is like the old one in all that the model knows, its name and its local volumes too.
func replaceNodes(w *World, nodes []int) {
	w.State.Nodes = w.State.Nodes.With(nodes, model.Removed|model.Replaced, ^model.Status(0))
	collectOrphanedPods(w)
}

func deleteNodes(w *World, nodes []int) {
	w.State.RemoveNodes(nodes)
	collectOrphanedPods(w)
}

// collectOrphanedPods deletes by force the pods whose node is gone, as pkg/controller/podgc/gc_controller.go does.
func collectOrphanedPods(w *World) {
	for _, o := range w.owners {
		for i, pod := range slices.Backward(w.State.Pods(o.index)) {
			if !w.State.Nodes.Is(int(pod.Node), model.Removed) {
				continue
			}
			w.State.Unbind(o.index, i)
			if pod.Phase != model.Terminating {
				w.replace(o, pod)
			}
		}
	}
}

// addNode adds a node like the first of a zone, or of the cluster, without its taints. It is of the same pool.
func addNode(w *World, zone string) {
	nodes := w.State.Nodes
	original := 0
	for i := nodes.Len() - 1; i >= 0; i-- {
		if nodes.At(i).Labels[corev1.LabelTopologyZone] == zone {
			original = i
		}
	}
	node := model.Like(nodes.At(original), nodes.NewName())
	node.Labels, node.Spec.Taints = model.Relabelled(node.Labels, corev1.LabelTopologyZone, zone), nil
	w.State.AddNode(node, nodes.Pool(original))
}
