package model

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/kube/workload"
)

// A Topology numbers the values of one node label.
type Topology struct {
	// Domain is each node's index into Values, or Absent.
	Domain []int32
	Values []string
}

// Absent is the domain of a node that lacks the label.
const Absent = -1

// EachNode is a key under which every node is a domain of its own, whatever its labels.
const EachNode = ""

// Topology returns the domains of a key.
func (m *machines) Topology(key string) *Topology {
	if t, known := m.topologies.Load(key); known {
		return t.(*Topology)
	}
	var t *Topology
	if m.earlier == nil {
		t = topologyOf(m.nodes, key)
	} else {
		t = m.earlier.Topology(key).plus(m.nodes[len(m.nodes)-1], key)
	}
	stored, _ := m.topologies.LoadOrStore(key, t)
	return stored.(*Topology)
}

func domainOf(node *corev1.Node, key string) (value string, hasOne bool) {
	if key == EachNode {
		return node.Name, true
	}
	value, hasOne = node.Labels[key]
	return value, hasOne
}

func topologyOf(nodes []*corev1.Node, key string) *Topology {
	t := &Topology{Domain: make([]int32, len(nodes))}
	numbers := map[string]int32{}
	for i, node := range nodes {
		value, hasOne := domainOf(node, key)
		number, known := numbers[value]
		if !hasOne {
			number = Absent
		} else if !known {
			number = int32(len(t.Values))
			numbers[value] = number
			t.Values = append(t.Values, value)
		}
		t.Domain[i] = number
	}
	return t
}

// plus returns the topology with one more node.
func (t *Topology) plus(node *corev1.Node, key string) *Topology {
	value, hasOne := domainOf(node, key)
	number, values := slices.Index(t.Values, value), t.Values
	if !hasOne {
		number = Absent
	} else if number < 0 {
		number, values = len(values), append(slices.Clip(values), value)
	}
	return &Topology{append(slices.Clip(t.Domain), int32(number)), values}
}

// A Census is how the nodes look to one constraint.
type Census struct {
	*Topology
	// Counts marks the nodes whose pods count, and Counted lists their domains.
	Counts  []bool
	Counted []int32
	// IsOpen says for each domain whether a node of it that counts has no taint against the pods.
	IsOpen []bool
}

// Census goes through the nodes for a constraint of the pods that m describes.
// A node that lacks one of alsoNeeded does not count.
func (n *Nodes) Census(c *corev1.TopologySpreadConstraint, m Matcher, alsoNeeded ...*Topology) Census {
	census := Census{Topology: n.Topology(c.TopologyKey), Counts: make([]bool, n.Len())}
	census.IsOpen = make([]bool, len(census.Values))
	seen := make([]bool, len(census.Values))
	for i, domain := range census.Domain {
		if n.Is(i, Removed) {
			continue
		}
		node := n.At(i)
		census.Counts[i] = HasAll(alsoNeeded, i) && m.Counts(c, node)
		if !census.Counts[i] || domain == Absent {
			continue
		}
		if !seen[domain] {
			seen[domain] = true
			census.Counted = append(census.Counted, domain)
		}
		census.IsOpen[domain] = census.IsOpen[domain] || m.UntoleratedTaint(node) == nil
	}
	return census
}

// HasAll reports whether a node is in a domain of each topology.
func HasAll(topologies []*Topology, node int) bool {
	for _, t := range topologies {
		if t.Domain[node] == Absent {
			return false
		}
	}
	return true
}

// DefaultSelector returns what the scheduler's default constraints count for a workload's pods: what their owner
// and their Services demand. labels are the pods', with those that their controller adds.
func DefaultSelector(
	w workload.Workload, labels map[string]string, services []corev1.Service,
) (all []metav1.LabelSelectorRequirement) {
	switch {
	case w.Kind == workload.Deployment, w.Kind == workload.Custom:
		// The owner is a ReplicaSet, which selects one revision.
		all = workload.Merged(w.OwnSelector(), RevisionLabels(w.Kind), labels)
	case w.ControllerSelects():
		all = workload.Requirements(w.OwnSelector())
	}
	for i := range services {
		if w.SelectedBy(&services[i]) {
			all = append(all, workload.Requirements(&metav1.LabelSelector{MatchLabels: services[i].Spec.Selector})...)
		}
	}
	return all
}

// RevisionLabels returns the labels that a kind's controller gives all pods of one revision.
func RevisionLabels(kind *workload.Kind) []string {
	if kind == workload.Custom {
		return []string{workload.RolloutHashLabel}
	}
	return kind.SharedLabels
}
