// Package pool works out which nodes a cluster's autoscalers can add.
package pool

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/model"
)

// Pools are those of one list of nodes. Goroutines may share them.
type Pools struct {
	nodes     *model.Nodes
	nodePools []*NodePool
	// byName has Karpenter's, with those that are known only from their nodes.
	byName map[string]*model.Pool
	// others is that of the workers that Karpenter does not run, or nil if those stay.
	others *model.Pool
	// extended holds a func() *model.Nodes for each set of demands.
	extended sync.Map `fingerprint:"-"`
}

// New returns nil if no node comes or goes. isAutoscaled says that the workers outside Karpenter's pools do.
func New(nodes *model.Nodes, nodePools []*NodePool, isAutoscaled bool) *Pools {
	p := &Pools{nodes: nodes, byName: map[string]*model.Pool{}}
	for _, nodePool := range nodePools {
		p.byName[nodePool.Name] = nodePool.pool()
		if nodePool.Launches() {
			p.nodePools = append(p.nodePools, nodePool)
		}
	}
	comeAndGo := len(p.nodePools) > 0
	for i := range nodes.Len() {
		name := nodes.At(i).Labels[nodePoolLabel]
		if _, isKnown := p.byName[name]; name != "" && !isKnown {
			p.byName[name] = &model.Pool{Name: name, IsKarpenters: true}
			comeAndGo = true
		}
		isAutoscaled = isAutoscaled || hasAutoscalersMark(nodes.At(i))
	}
	if isAutoscaled && nodes.Len() > 0 {
		p.others = &model.Pool{}
	} else if !comeAndGo {
		return nil
	}
	return p
}

func hasAutoscalersMark(node *corev1.Node) bool {
	for key := range node.Annotations {
		if strings.HasPrefix(key, "cluster-autoscaler.kubernetes.io/") {
			return true
		}
	}
	return slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool {
		return t.Key == model.DeletionCandidateTaint || t.Key == model.ToBeDeletedTaint
	})
}

// HasNodePools reports whether any of Karpenter's is known as an object.
func (p *Pools) HasNodePools() bool { return p != nil && len(p.nodePools) > 0 }

// CopiesNodes reports whether any new nodes are taken to be like given ones.
func (p *Pools) CopiesNodes() bool {
	isCopied := func(pool *model.Pool) bool { return pool != nil && !pool.FitsNodesToPods }
	return p != nil && (p.others != nil || slices.ContainsFunc(slices.Collect(maps.Values(p.byName)), isCopied))
}

func (p *Pools) poolOf(node *corev1.Node) *model.Pool {
	if name := node.Labels[nodePoolLabel]; name != "" {
		return p.byName[name]
	}
	if _, isControlPlane := node.Labels[model.ControlPlaneRole]; isControlPlane {
		return nil
	}
	return p.others
}

// A Demand is what one workload's pods look at in a node.
type Demand struct {
	Spec *corev1.PodSpec
	// Keys are the topology keys of their constraints and affinity, and VolumeKeys the labels that volumes name.
	Keys, VolumeKeys []string
}

func (d Demand) String() string {
	keys, _ := json.Marshal([][]string{d.Keys, d.VolumeKeys}) // strings always encode
	return fmt.Sprint(model.Demands(d.Spec), string(keys), extendedResources(d))
}

func extendedResources(d Demand) []corev1.ResourceName {
	names := slices.Sorted(maps.Keys(model.UsageOf(d.Spec).Others))
	return slices.DeleteFunc(names, func(name corev1.ResourceName) bool { return !model.IsExtended(name) })
}

// Extend returns the nodes with an offer for each kind that some pods can tell from the others.
func (p *Pools) Extend(demands []Demand) *model.Nodes {
	distinct := map[string]Demand{}
	for _, d := range demands {
		distinct[d.String()] = d
	}
	order := slices.Sorted(maps.Keys(distinct))
	once, _ := p.extended.LoadOrStore(strings.Join(order, "\n"), sync.OnceValue(func() *model.Nodes {
		var sorted []Demand
		for _, key := range order {
			sorted = append(sorted, distinct[key])
		}
		return p.nodes.WithOffers(p.offers(sorted), p.poolOf)
	}))
	return once.(func() *model.Nodes)()
}

func (p *Pools) offers(demands []Demand) []model.Offer {
	var offers []model.Offer
	known := p.survey(demands)
	for _, nodePool := range p.nodePools {
		for _, node := range nodePool.nodes(demands, known) {
			offers = append(offers, model.Offer{Node: node, Pool: p.byName[nodePool.Name]})
		}
	}
	isUsable := func(offer model.Offer) bool {
		return slices.ContainsFunc(demands, func(d Demand) bool { return model.MatcherFor(d.Spec).Accepts(offer.Node) })
	}
	if len(p.nodes.Topology(nodePoolLabel).Values) == 0 && !slices.ContainsFunc(offers, isUsable) {
		offers = nil // Karpenter has nothing to do with these pods
	}
	for i := range p.nodes.Len() {
		if pool := p.poolOf(p.nodes.At(i)); pool != nil && !pool.FitsNodesToPods {
			offers = append(offers, model.Offer{Node: model.Like(p.nodes.At(i), "(new)"), Pool: pool})
		}
	}
	offers = unlike(offers, demands)
	slices.SortStableFunc(offers, func(a, b model.Offer) int {
		return cmp.Compare(a.Labels[corev1.LabelTopologyZone], b.Labels[corev1.LabelTopologyZone])
	})
	return offers
}

// unlike keeps the first of the offers that no demand tells apart.
func unlike(offers []model.Offer, demands []Demand) []model.Offer {
	keys := []string{corev1.LabelTopologyZone}
	matchers := make([]model.Matcher, len(demands))
	for i, d := range demands {
		keys = slices.Concat(keys, d.Keys, d.VolumeKeys)
		matchers[i] = model.MatcherFor(d.Spec)
	}
	keys = slices.Compact(slices.Sorted(slices.Values(keys)))
	seen := map[string]bool{}
	return slices.DeleteFunc(offers, func(offer model.Offer) bool {
		text := fmt.Appendln(nil, offer.Pool.Name, offer.Spec.Taints, roughSize(offer.Node))
		for _, key := range keys {
			value, has := offer.Labels[key]
			text = fmt.Appendln(text, has, value)
		}
		for _, m := range matchers {
			text = fmt.Appendln(text, m.Selects(offer.Node), m.Preference(offer.Node))
		}
		isRepeat := seen[string(text)]
		seen[string(text)] = true
		return isRepeat
	})
}

// roughSize is the same for machines of one type, whose memory and disks differ by a little.
func roughSize(node *corev1.Node) map[corev1.ResourceName]int64 {
	size := map[corev1.ResourceName]int64{}
	for name, quantity := range node.Status.Allocatable {
		size[name] = quantity.MilliValue()
		if name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage {
			size[name] = quantity.Value() >> 30
		}
	}
	return size
}
