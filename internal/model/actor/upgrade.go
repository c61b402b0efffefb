package actor

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/model"
)

// An upgrade drains the nodes in any order, one or several at a time, and gives each back as soon as its pods are
// gone. It does not wait for their replacements. It usually takes each node once. But it may be called off or begun
// again at any point, so what can happen next does not depend on which nodes have had their turn.
//
// Three actors play it: upgradeCordon takes nodes, upgradeUncordon gives them back, and upgradeEnd has the last word.
type upgrade struct {
	// atOnce is how many nodes it may drain at a time. It is 0 if no upgrade is under way.
	atOnce int
	// isChoosing says that it is taking its next nodes, and isOver that it will take no more.
	isChoosing, isOver bool
	// pausesBeforeForce says that the world comes to rest where the drains would be forced.
	pausesBeforeForce bool
	// isHeldByOthers says that no node is given back before the drains are forced. See [Mode.OthersHoldNodes].
	isHeldByOthers bool
	// taken lists the nodes that have had their turn. Forks share the list, so it is never changed in place.
	taken []int
}

// MostDrainedAtOnce returns how many of a cluster's nodes an upgrade may drain at a time: a third, and at least two.
func MostDrainedAtOnce(nodes int) int { return max(nodes/3, 2) }

// fewAtOnce is the most nodes that an upgrade chooses one by one.
const fewAtOnce = 8

type upgradeCordon struct{}

func (upgradeCordon) moves(w *World, o *owner, numbers []int) []int {
	if !w.event.upgrade.isChoosing || o.index > 0 {
		return numbers
	}
	return append(numbers, 0)
}

func (upgradeCordon) reads() []Fact { return []Fact{StatusFact} }

// move drains one more node, or stops choosing. A large upgrade takes the chosen node and those after it in one move.
func (upgradeCordon) move(w *World, _ *owner, _ int, by explore.Chooser) {
	u := &w.event.upgrade
	due, others := nodesToUpgrade(w)
	const noNode = -1
	options := slices.Concat(due, []int{noNode}, others)
	choice := explore.Choice{Options: len(options), Usual: max(len(due), 1), Keys: func() []string {
		return slices.Insert(w.NodeKeys(slices.Concat(due, others)), len(due), "")
	}}
	if u.atOnce > 1 {
		choice.Harmful = func() int { return harmfulNodeToUpgrade(w, due) }
	}
	chosen := explore.Choose(by, choice)
	draining := len(w.nodesWith(model.Upgrading))
	if options[chosen] == noNode {
		u.isChoosing, u.isOver = false, draining == 0
		return
	}
	batch := options[chosen : chosen+1]
	if min(u.atOnce, len(due)) > fewAtOnce && chosen < len(due) {
		w.hasSkippedChoices = true
		batch = slices.Concat(due[chosen:], due[:chosen])[:min(u.atOnce-draining, len(due))]
	}
	drainNodes(w, batch, model.Upgrading)
	// A search takes the same nodes thousands of times in a row, which must not lengthen the list.
	if isFirstBatch(w) || !slices.Contains(u.taken, batch[0]) {
		u.taken = slices.Concat(u.taken, batch)
	}
	u.isChoosing = draining+len(batch) < u.atOnce
}

// harmfulNodeToUpgrade returns an index into the nodes that are due, or their number to take none.
func harmfulNodeToUpgrade(w *World, due []int) int {
	if w.Mode.HarmfulUpgrade == ClosesZones && isFirstBatch(w) {
		return 0
	}
	draining := w.nodesWith(model.Upgrading)
	for i := 0; w.Mode.HarmfulUpgrade == SparesLastNodes && i+1 < len(due); i++ {
		zone := w.zoneOf(due[i])
		if zone == w.zoneOf(due[i+1]) && (len(draining) == 0 || zone == w.zoneOf(draining[0])) {
			return i
		}
	}
	return len(due)
}

// nodesToUpgrade returns the nodes that an upgrade could drain now. Those that are due have not had their turn, and
// come zone by zone, the smallest zone first. None is due once all the pods are on nodes that have had theirs.
func nodesToUpgrade(w *World) (due, others []int) {
	nodes, hasPods := w.State.Nodes, nodesInUse(w)
	isTaken, zoneSizes := make([]bool, nodes.Len()), w.newZoneCounts()
	due, others = make([]int, 0, nodes.Len()), make([]int, 0, nodes.Len())
	for _, node := range w.event.upgrade.taken {
		isTaken[node] = true
	}
	takesEmptyNodes := emptyNodesMatter(w)
	for _, node := range nodes.InZoneOrder() {
		*zoneSizes.of(node)++
		switch {
		case nodes.Is(node, model.Cordoned|model.Down|model.Booting), !hasPods[node] && !takesEmptyNodes:
		case isTaken[node]:
			others = append(others, node)
		default:
			due = append(due, node)
		}
	}
	if !slices.ContainsFunc(due, func(node int) bool { return hasPods[node] }) && !isFirstBatch(w) {
		return nil, append(others, due...)
	}
	slices.SortFunc(due, func(a, b int) int {
		return cmp.Or(cmp.Compare(*zoneSizes.of(a), *zoneSizes.of(b)), w.byPlace(a, b))
	})
	return due, others
}

func isFirstBatch(w *World) bool { return len(w.event.upgrade.taken) < w.event.upgrade.atOnce }

// emptyNodesMatter reports whether to cordon a node without pods can change where pods go. If a pod may go to any node
// that passes the filters, a cordon only takes options away, unless a hard constraint then leaves the node uncounted
// or other workloads keep it cordoned.
func emptyNodesMatter(w *World) bool {
	isWide := w.event.upgrade.atOnce > 1
	if w.Mode.Scheduling == BestScore || w.Mode.OthersHoldNodes && isWide {
		return isWide
	}
	skipsCordoned := func(c corev1.TopologySpreadConstraint) bool { return isHard(c) && model.HonorsTaints(&c) }
	return slices.ContainsFunc(w.owners, func(o *owner) bool { return o.hasConstraint(skipsCordoned) })
}

type upgradeUncordon struct{}

// moves has one move, under the first owner, once the pods have left a node. Where scores count, the scheduler is
// taken to be quicker than the upgrade.
func (upgradeUncordon) moves(w *World, o *owner, numbers []int) []int {
	if w.event.upgrade.atOnce == 0 || o.index > 0 || len(emptiedNodes(w)) == 0 {
		return numbers
	}
	if w.event.upgrade.isHeldByOthers && w.AwaitsForce() {
		return numbers
	}
	canSchedule := func(other *owner) bool { return len(scheduling{}.moves(w, other, nil)) > 0 }
	if w.Mode.Scheduling == BestScore && slices.ContainsFunc(w.owners, canSchedule) {
		return numbers
	}
	return append(numbers, 0)
}

func (upgradeUncordon) reads() []Fact { return []Fact{StatusFact} }

func (upgradeUncordon) move(w *World, _ *owner, _ int, by explore.Chooser) {
	// To hold all the emptied nodes is enough, since the upgrade can give them back and take some of them again.
	canBeHeld := w.Mode.OthersHoldNodes && w.AwaitsForce()
	w.event.upgrade.isHeldByOthers = canBeHeld && explore.Choose(by, explore.Choice{Options: 2, Usual: 1}) == 1
	if w.event.upgrade.isHeldByOthers {
		return
	}
	w.State.Nodes = w.State.Nodes.With(emptiedNodes(w), 0, model.Upgrading|model.Cordoned|model.Drained)
	w.event.upgrade.isChoosing = true
}

// harmfulMoveInUpgrade gives no node back while anything else can happen, so that the pods have the fewest nodes. For
// the same reason it evicts a pod of the node that has the most left.
func harmfulMoveInUpgrade(w *World, moves []move) func() int {
	podsOnItsNode := func(m move) int {
		node := w.State.Pods(m.owner)[m.number].Node
		return w.countPods(w.owners[m.owner], func(pod model.Pod) bool {
			return pod.Node == node && pod.Mark&model.ToEvict != 0
		})
	}
	return func() int {
		keepsNodes := func(m move) bool { return actors[m.actor].Actor != upgradeUncordon{} }
		worst := max(slices.IndexFunc(moves, keepsNodes), 0)
		for i := worst; i < len(moves) && actors[moves[i].actor].Actor == (eviction{}); i++ {
			if podsOnItsNode(moves[i]) > podsOnItsNode(moves[worst]) {
				worst = i
			}
		}
		return worst
	}
}

// emptiedNodes returns the nodes that the upgrade is draining, and whose pods have left.
func emptiedNodes(w *World) []int {
	nodes := w.nodesWith(model.Upgrading)
	for owner := range w.owners {
		for _, pod := range w.State.Pods(owner) {
			if pod.Mark&model.ToEvict != 0 || pod.Phase == model.Terminating {
				nodes = slices.DeleteFunc(nodes, func(node int) bool { return node == int(pod.Node) })
			}
		}
	}
	return nodes
}

// upgradeEnd ends an upgrade that has taken its last node. Where PodDisruptionBudgets hold up several drains at once,
// it deletes the pods in spite of them, as a cloud does after its deadline. A single drain that is held up stays so,
// since that is a failure to be seen.
type upgradeEnd struct{}

func (upgradeEnd) moves(w *World, o *owner, numbers []int) []int {
	u := w.event.upgrade
	forces := u.atOnce > 1 && !u.pausesBeforeForce && w.countPods(o, w.isHeldByUpgrade) > 0
	if u.isOver && o.index == 0 || forces {
		return append(numbers, 0)
	}
	return numbers
}

func (upgradeEnd) reads() []Fact { return []Fact{StatusFact} }

func (upgradeEnd) move(w *World, _ *owner, _ int, _ explore.Chooser) {
	if w.event.upgrade.isOver {
		w.event.upgrade, w.event.podsAreSlow = upgrade{}, w.hasSlowPods
		return
	}
	w.ForceDrains()
}

// PauseBeforeForce makes the upgrade that is under way, if any, come to rest wherever it would force its drains. A
// caller can then look at that moment, and go on with [World.ForceDrains].
func (w *World) PauseBeforeForce() { w.event.upgrade.pausesBeforeForce = true }

// AwaitsForce reports whether a world at rest has paused before it forces the drains of an upgrade.
func (w *World) AwaitsForce() bool {
	isHeld := func(o *owner) bool { return w.countPods(o, w.isHeldByUpgrade) > 0 }
	return w.event.upgrade.atOnce > 1 && slices.ContainsFunc(w.owners, isHeld)
}

// ForceDrains has all the pods deleted that an upgrade has yet to evict, whatever their PodDisruptionBudgets say.
func (w *World) ForceDrains() {
	for owner := range w.owners {
		pods := w.State.Pods(owner)
		for i, pod := range pods {
			if w.isHeldByUpgrade(pod) {
				pods[i].Mark |= model.ToExpire
			}
		}
	}
}

// ReadyAndHeldByUpgrade counts the ready pods of the workload at an index that an upgrade has yet to evict.
func (w *World) ReadyAndHeldByUpgrade(index int) int {
	return w.countPods(w.owners[index], func(pod model.Pod) bool {
		return pod.Phase == model.Ready && w.isHeldByUpgrade(pod)
	})
}

func (w *World) isHeldByUpgrade(pod model.Pod) bool {
	return pod.Mark == model.ToEvict && w.State.Nodes.Is(int(pod.Node), model.Upgrading)
}

func (w *World) nodesWith(bits model.Status) (nodes []int) {
	for _, node := range w.State.Nodes.InZoneOrder() {
		if w.State.Nodes.Is(node, bits) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}
