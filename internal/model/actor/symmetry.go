package actor

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/model"
)

// A Fact is something about a node that an actor reads.
type Fact string

// The facts.
const (
	StatusFact Fact = "status"
	SizeFact   Fact = "size"
	// LoadFact is what the pods outside the world take of the node.
	LoadFact   Fact = "load"
	TaintsFact Fact = "taints"
	// LabelsFact is the node's values for the topology keys of the pods.
	LabelsFact Fact = "labels"
	// AffinityFact is whether the pods select it, and how much they prefer it.
	AffinityFact Fact = "affinity"
	// VolumesFact is which of the pods' volumes it reaches.
	VolumesFact Fact = "volumes"
	// RegionFact is the labels by which the node lifecycle controller sorts it.
	RegionFact Fact = "region"
	// PoolFact is whether an autoscaler may delete it, and which.
	PoolFact Fact = "pool"
)

// Facts returns all the facts that any actor reads, except some.
func Facts(except ...Fact) (facts []Fact) {
	for _, actor := range actors {
		for _, fact := range actor.reads() {
			if !slices.Contains(facts, fact) && !slices.Contains(except, fact) {
				facts = append(facts, fact)
			}
		}
	}
	return facts
}

// symmetry knows which nodes differ only in their names. Two nodes are alike if no pod, volume
// or controller can tell them apart, and two zones if their nodes are.
type symmetry struct {
	// keys are the labels whose values matter, other than the zone and the hostname.
	keys      []string
	templates []*model.Template
	claims    []*model.Claim
	facts     []Fact
	isReady   bool
	// classes numbers the descriptions of nodes, and byNodes holds each node's number.
	classes map[string]uint32
	byNodes map[*model.Nodes][]uint32

	// These are kept only so that each key need not make them anew.
	order        []int
	codes, zones [][]byte
	pods         [][]uint64
	key          []byte
}

// Distinguish says that the domains of a key matter to the caller, so that nodes in different ones are never alike.
// It must come before the first call for a key.
func (w *World) Distinguish(key string) { w.symmetry.keys = append(w.symmetry.keys, key) }

// MergeBy takes nodes for alike if they agree in some facts, and not in all [Facts]. That is right only where the other
// facts cannot matter. It must come before the first call for a key.
func (w *World) MergeBy(facts []Fact) { w.symmetry.facts = facts }

func (m *shared) prepareSymmetry(w *World) {
	s := &m.symmetry
	s.isReady = true
	if s.facts == nil {
		s.facts = Facts()
	}
	s.classes = map[string]uint32{}
	s.byNodes = map[*model.Nodes][]uint32{}
	for _, o := range m.owners {
		s.templates = append(s.templates, o.template(0, 0))
		for _, pod := range w.State.Pods(o.index) {
			if pod.Template.Variant != 0 && !slices.Contains(s.templates, pod.Template) {
				s.templates = append(s.templates, pod.Template)
			}
		}
		// This also numbers the claims in an order that does not depend on the path taken.
		for ordinal := range int32(min(max(o.Replicas, o.Most), fewPods)) {
			s.claims = append(s.claims, o.template(0, 0).Claims(ordinal)...)
		}
	}
	for _, t := range s.templates {
		for _, c := range m.scheduler.Constraints(t) {
			s.keys = append(s.keys, c.TopologyKey)
		}
		for _, term := range t.Terms {
			s.keys = append(s.keys, term.TopologyKey)
		}
	}
	hostnames := w.State.Nodes.Topology(corev1.LabelHostname)
	areHostnamesUnique := len(hostnames.Values) == len(hostnames.Domain)
	s.keys = slices.DeleteFunc(s.keys, func(key string) bool {
		return key == corev1.LabelTopologyZone || key == corev1.LabelHostname && areHostnamesUnique
	})
}

// NodeClasses returns a number for each node, which is the same for nodes that are alike while they have no pods.
func (w *World) NodeClasses() []uint32 {
	s, nodes := &w.symmetry, w.State.Nodes
	if !s.isReady {
		w.prepareSymmetry(w)
	}
	if known := s.byNodes[nodes]; known != nil {
		return known
	}
	classes := make([]uint32, nodes.Len())
	for i := range classes {
		var description []byte
		for _, fact := range s.facts {
			description = append(appendFact(w, description, fact, i), ';')
		}
		if _, known := s.classes[string(description)]; !known {
			s.classes[string(description)] = uint32(len(s.classes))
		}
		classes[i] = s.classes[string(description)]
	}
	s.byNodes[nodes] = classes
	return classes
}

func appendFact(w *World, text []byte, fact Fact, index int) []byte {
	s, nodes := &w.symmetry, w.State.Nodes
	node := nodes.At(index)
	switch fact {
	case StatusFact:
		text = binary.AppendUvarint(text, uint64(nodes.Status(index)))
	case SizeFact:
		text = appendResources(text, nodes.Allocatable(index))
	case LoadFact:
		switch offer, hasJoined := nodes.OfferOf(index); {
		case hasJoined:
			text = fmt.Append(text, *w.State.Usage(offer))
		case nodes.IsOffer(index):
			text = fmt.Append(text, *w.State.Usage(index))
		case index < len(w.Occupied):
			text = fmt.Append(text, w.Occupied[index])
		}
	case PoolFact:
		if pool := nodes.Pool(index); pool != nil {
			_, hasJoined := nodes.OfferOf(index)
			text = appendTexts(strconv.AppendBool(text, hasJoined), pool.Name)
		}
	case TaintsFact:
		for _, taint := range node.Spec.Taints {
			text = appendTexts(text, taint.Key, taint.Value, string(taint.Effect))
		}
	case LabelsFact:
		_, hasZone := node.Labels[corev1.LabelTopologyZone]
		text = appendLabels(strconv.AppendBool(text, hasZone), node, s.keys...)
	case AffinityFact:
		for _, t := range s.templates {
			text = strconv.AppendBool(text, t.Matcher.Selects(node))
			text = strconv.AppendInt(text, t.Matcher.Preference(node), 10)
		}
	case VolumesFact:
		for _, claim := range s.claims {
			text = appendTexts(text, claim.Reach(node))
		}
	case RegionFact:
		text = appendLabels(text, node, corev1.LabelTopologyRegion, corev1.LabelFailureDomainBetaRegion,
			corev1.LabelFailureDomainBetaZone, excludeFromDisruption)
	}
	return text
}

func appendResources(text []byte, r *model.Resources) []byte {
	text = binary.AppendVarint(binary.AppendVarint(binary.AppendVarint(text, r.CPU), r.Memory), r.Pods)
	for _, name := range slices.Sorted(maps.Keys(r.Others)) {
		text = binary.AppendVarint(appendTexts(text, string(name)), r.Others[name])
	}
	return text
}

func appendLabels(text []byte, node *corev1.Node, keys ...string) []byte {
	for _, key := range keys {
		value, has := node.Labels[key]
		text = appendTexts(strconv.AppendBool(text, has), value)
	}
	return text
}

func appendTexts(text []byte, parts ...string) []byte {
	for _, part := range parts {
		text = append(binary.AppendUvarint(text, uint64(len(part))), part...)
	}
	return text
}
