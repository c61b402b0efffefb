package actor

import (
	"iter"
	"slices"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/scheduler"
)

// An autoscaler adds nodes for the pods that wait, one at a time and in any order. Each node turns Ready later. It
// stands for both cluster-autoscaler/core/scaleup/orchestrator/orchestrator.go in kubernetes/autoscaler and
// pkg/controllers/provisioning/provisioner.go in kubernetes-sigs/karpenter.
type autoscaler struct{}

// A growth is a booting node that turns Ready, or else an offer from which a node joins for a pod.
type growth struct {
	node int
	pod  scheduler.Request
}

func (autoscaler) moves(w *World, o *owner, numbers []int) []int {
	for range growths(w, o) {
		return append(numbers, 0)
	}
	return numbers
}

func (autoscaler) reads() []Fact { return []Fact{StatusFact, PoolFact} }

// move lets one node join or turn Ready. The harmful choice makes the first node Ready before another joins, so that it
// takes all the pods that it may.
func (autoscaler) move(w *World, o *owner, _ int, by explore.Chooser) {
	options := slices.Collect(growths(w, o))
	keys := func() []string {
		nodes := make([]int, len(options))
		for i := range options {
			nodes[i] = options[i].node
		}
		return w.NodeKeys(nodes)
	}
	harmful := func() int {
		isDown := func(g growth) bool { return w.State.Nodes.Is(g.node, model.Down) }
		return max(slices.IndexFunc(options, isDown), 0)
	}
	next := options[explore.Choose(by, explore.Choice{Options: len(options), Keys: keys, Harmful: harmful})]
	if w.State.Nodes.IsOffer(next.node) {
		joinNode(w, next.node, next.pod.Template, by)
	} else {
		w.State.Nodes = w.State.Nodes.With([]int{next.node}, 0, model.Booting)
	}
}

// growths yields the booting nodes that can turn Ready, and then the offers that can launch a node for the owner's
// pods. To try an offer is slow, so a caller that needs only one growth stops early.
func growths(w *World, o *owner) iter.Seq[growth] {
	return func(yield func(growth) bool) {
		nodes, waiting := w.State.Nodes, w.states[o.index].countPending()
		if len(nodes.Offers()) == 0 || o.index > 0 && waiting == 0 {
			return
		}
		booting := w.nodesWith(model.Booting)
		for _, node := range booting {
			if !nodes.Is(node, model.Down) && !yield(growth{node: node}) {
				return
			}
		}
		var launched []int
		for _, q := range w.states[o.index].pending {
			if !w.isActive(o) || q.Template.IsDaemon || hasEnoughNodesComing(w, q.Template, waiting, booting) ||
				w.scheduler.Fits(w.State, q.Request) {
				continue
			}
			for _, offer := range nodes.Offers() {
				if slices.Contains(launched, offer) || !wouldLaunch(w, offer, q.Request) {
					continue
				}
				launched = append(launched, offer)
				if !yield(growth{offer, q.Request}) {
					return
				}
			}
		}
	}
}

// hasEnoughNodesComing reports whether the booting nodes will do for so many waiting pods. A node in a zone that is
// down counts, although it never arrives.
func hasEnoughNodesComing(w *World, t *model.Template, waiting int, booting []int) bool {
	nodes, coming := w.State.Nodes, 0
	keepApart := len(t.Spec.TopologySpreadConstraints)+len(t.Terms)+len(t.Ports) > 0
	for _, node := range booting {
		if offer, _ := nodes.OfferOf(node); !w.Suits(offer, t) {
			continue
		}
		if !keepApart && !nodes.Is(node, model.Snug) {
			return true
		}
		coming++
	}
	return coming >= waiting
}

// Suits reports whether a pod selects the nodes of an offer, and tolerates them.
func (w *World) Suits(offer int, t *model.Template) bool {
	return t.Matcher.Accepts(w.State.Nodes.At(offer))
}

func wouldLaunch(w *World, offer int, pod scheduler.Request) bool {
	nodes := w.State.Nodes
	isKarpenters := nodes.Pool(offer).IsKarpenters
	if nodes.Is(offer, model.Down) && !isKarpenters { // any other turns to another zone once a node fails to come
		return false
	}
	if !w.Suits(offer, pod.Template) || hasIdleNode(w, offer) || isAtLimit(w, offer, &pod.Template.Usage) {
		return false
	}
	whatIf, node := w.State.WithNodeOf(offer)
	return w.scheduler.Takes(whatIf, pod, node) && (!isKarpenters || karpenterAllows(w, whatIf, pod.Template, node))
}

// hasIdleNode reports whether a node of an offer is booting or has no pod, so that another node would not help.
func hasIdleNode(w *World, offer int) bool {
	nodes := w.State.Nodes
	for node := nodes.Len() - 1; !nodes.IsOffer(node); node-- {
		from, hasJoined := nodes.OfferOf(node)
		if !hasJoined || from != offer || nodes.Is(node, model.Removed) {
			continue
		}
		used := w.State.Usage(node)
		if nodes.Is(node, model.Booting) || used.Pods == used.Daemons && !nodes.Is(node, model.Cordoned|model.Down) {
			return true
		}
	}
	return false
}

func joinNode(w *World, offer int, pod *model.Template, by explore.Chooser) {
	status := model.Booting | w.State.Nodes.Status(offer)&model.Down
	if w.State.Nodes.Pool(offer).FitsNodesToPods && pod.Usage.CPU+pod.Usage.Memory > 0 {
		status |= sizeOfNewNodes(w, by)
	}
	w.State.Join(offer, status)
	reconcileDaemonSets(w)
}

// joinUnasked lets a node of any offer join, or none. That happens for the pods of another workload, or for a pod that
// has found another node since.
func joinUnasked(w *World, pod *model.Template, by explore.Chooser) (hasJoined bool) {
	offers := slices.DeleteFunc(slices.Clone(w.State.Nodes.Offers()), func(offer int) bool {
		return hasIdleNode(w, offer) || w.State.Nodes.Is(offer, model.Down) || isAtLimit(w, offer, &pod.Usage)
	})
	chosen := explore.Choose(by, explore.Choice{Options: len(offers) + 1})
	if chosen > 0 {
		joinNode(w, offers[chosen-1], pod, by)
	}
	return chosen > 0
}

func reconcileDaemonSets(w *World) {
	for _, o := range w.owners {
		if o.template(0, 0).IsDaemon {
			w.reconcile(o)
		}
	}
}
