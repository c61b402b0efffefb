package actor

import (
	"cmp"
	"slices"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/model"
)

// shrinkReplicaSet deletes n pods of a revision in a ReplicaSet's order, which knows nothing of zones or constraints:
// the Pending pods, those that are not ready, those with a low deletion cost, and then those on crowded nodes. It marks
// the pods that are tied for the last places. It follows ActivePodsWithRanks in pkg/controller/controller_utils.go.
func shrinkReplicaSet(w *World, o *owner, revision, n int) {
	s := &w.states[o.index]
	for i, q := range s.pending {
		if q.Template.Revision == revision {
			taken := min(n, q.count)
			s.pending[i].count -= taken
			n -= taken
		}
	}
	s.dropEmptyQueues()
	if n == 0 {
		return
	}

	rank := deletionRank(w, o)
	var ranks []int64
	for _, pod := range w.State.Pods(o.index) {
		if pod.Template.Revision == revision && pod.Phase != model.Terminating {
			ranks = append(ranks, rank(pod))
		}
	}
	slices.Sort(ranks)
	last := ranks[len(ranks)-n]
	isAllOfLast := n == len(ranks) || ranks[len(ranks)-n-1] < last
	w.deleteWhere(o, func(pod model.Pod) bool {
		goes := pod.Template.Revision == revision && (rank(pod) > last || rank(pod) == last && isAllOfLast)
		if goes {
			n--
		}
		return goes
	})
	s.surplus = n
	pods := w.State.Pods(o.index)
	for i, pod := range pods {
		if n > 0 && pod.Template.Revision == revision && pod.Phase != model.Terminating && rank(pod) == last {
			pods[i].Mark |= model.Tied
		}
	}
}

// deletionRank returns a function that is highest for the pods that go first. Only a ReplicaSet with an owner looks at
// crowding, and only once for a batch, as getPodsToDelete in pkg/controller/replicaset/replica_set.go does.
func deletionRank(w *World, o *owner) func(model.Pod) int64 {
	crowding := make([]int64, w.State.Nodes.Len())
	for _, pod := range w.State.Pods(o.index) {
		if Rolls(o.Kind) && pod.Phase != model.Terminating {
			crowding[pod.Node]++
		}
	}
	return func(pod model.Pod) int64 {
		const costBit, phaseBit = 20, 54
		rank := crowding[pod.Node] - int64(pod.Template.DeletionCost)<<costBit
		switch pod.Phase {
		case model.Unattached:
			return rank + 2<<phaseBit
		case model.Unreachable, model.Starting, model.Unready:
			return rank + 1<<phaseBit
		default:
			return rank
		}
	}
}

// A replicaSet that is shrinking chooses among the pods that are tied for the last places.
type replicaSet struct{}

func (replicaSet) moves(w *World, o *owner, numbers []int) []int {
	if w.states[o.index].surplus == 0 {
		return numbers
	}
	return append(numbers, 0)
}

func (replicaSet) reads() []Fact { return nil }

// move deletes one of the tied pods. The youngest usually goes, but ages are compared only roughly.
func (replicaSet) move(w *World, o *owner, _ int, by explore.Chooser) {
	s, pods := &w.states[o.index], w.State.Pods(o.index)
	var tied []int
	for i, pod := range pods {
		if pod.Mark&model.Tied != 0 {
			tied = append(tied, i)
		}
	}
	slices.SortStableFunc(tied, func(a, b int) int { return cmp.Compare(pods[b].Born, pods[a].Born) })
	count := 1
	if w.actsInBulk(o) {
		count = s.surplus
	}
	for done := range count {
		left := tied[done:]
		// youngest counts the pods that are as young as the first.
		youngest, _ := slices.BinarySearchFunc(left, pods[left[0]].Born-1, func(i int, born int32) int {
			return cmp.Compare(born, pods[i].Born)
		})
		keys := func() []string { return podKeys(w, o, left) }
		harmful := func() int { return slices.Index(left, podInEmptiestZone(w, pods, left, tied[:done])) }
		chosen := explore.Choose(by, explore.Choice{Options: len(left), Usual: youngest, Keys: keys, Harmful: harmful})
		left[0], left[chosen] = left[chosen], left[0]
	}
	s.surplus -= count
	slices.Sort(tied[:count])
	for _, index := range slices.Backward(tied[:count]) {
		w.deletePod(o, index)
	}
	if s.surplus == 0 {
		w.unmark(o, model.Tied)
	}
}

// podInEmptiestZone returns the pod among some whose zone has the fewest pods, once others are gone. To delete that pod
// gathers the rest.
func podInEmptiestZone(w *World, pods []model.Pod, among, gone []int) int {
	counts := w.newZoneCounts()
	for _, pod := range pods {
		if pod.Phase != model.Terminating {
			*counts.of(int(pod.Node))++
		}
	}
	for _, i := range gone {
		*counts.of(int(pods[i].Node))--
	}
	return slices.MinFunc(among, func(a, b int) int {
		one, other := int(pods[a].Node), int(pods[b].Node)
		return cmp.Or(cmp.Compare(*counts.of(one), *counts.of(other)), w.byPlace(other, one))
	})
}

func (w *World) unmark(o *owner, mark model.Mark) {
	pods := w.State.Pods(o.index)
	for i := range pods {
		pods[i].Mark &^= mark
	}
}
