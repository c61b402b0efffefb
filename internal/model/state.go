package model

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A Phase is how a pod that has a node is doing.
type Phase uint8

// The phases.
const (
	Ready Phase = iota
	// Starting runs, and is not ready yet.
	Starting
	// Unready was found so in a cluster, and stays so.
	Unready
	// Unattached waits for a ReadWriteOnce volume that another node holds.
	Unattached
	// Unreachable is on a node that is down.
	Unreachable
	// Terminating was deleted, and its kubelet has not confirmed it.
	Terminating
)

// A Mark holds the reasons for which a pod is to go.
type Mark uint8

// Unmarked is none.
const Unmarked Mark = 0

// The bits of a mark.
const (
	// ToEvict is for a drain, which budgets can hold up.
	ToEvict Mark = 1 << iota
	// ToExpire is for a NoExecute taint, which they cannot.
	ToExpire
	// Tied is among the pods from which a ReplicaSet that is shrinking takes its next.
	Tied
)

// A Pod has a node.
type Pod struct {
	Template *Template
	Node     int32
	// Ordinal is a StatefulSet's for its pod, and a DaemonSet's is the node.
	Ordinal int32
	// Born is the number of the event after which it was created.
	Born  int32
	Phase Phase
	Mark  Mark
}

// A Change is a pod that came or, with a Delta of -1, went.
type Change struct {
	Pod
	Delta int32
}

// A State is where the pods and volumes are at one moment.
type State struct {
	Nodes *Nodes
	// pods are by owner.
	pods    [][]Pod
	usage   []Usage
	volumes []*Volume // by claim
	// These say that a fork may have the same list, which must then be copied before it is changed.
	sharesUsage, sharesVolumes bool
	// changes lets a reader keep its counts without going through all pods.
	changes []Change
	// hasReader says that the changes have been asked for. Most forks in a search end before that, and record none.
	hasReader bool
}

// NewState returns a state without pods.
func NewState(nodes *Nodes, owners int) *State {
	return &State{Nodes: nodes, pods: make([][]Pod, owners), usage: make([]Usage, nodes.Len())}
}

// Fork returns a state that can change apart from this one.
func (s *State) Fork() *State {
	s.sharesUsage, s.sharesVolumes = true, true
	fork := &State{
		Nodes: s.Nodes, pods: make([][]Pod, len(s.pods)),
		usage: s.usage, sharesUsage: true,
		volumes: s.volumes, sharesVolumes: true,
	}
	for owner, pods := range s.pods {
		fork.pods[owner] = append(make([]Pod, 0, len(pods)+1), pods...)
	}
	return fork
}

func (s *State) unshareUsage() {
	if s.sharesUsage {
		s.usage, s.sharesUsage = slices.Clone(s.usage), false
	}
}

func (s *State) unshareVolumes() {
	if s.sharesVolumes {
		s.volumes, s.sharesVolumes = slices.Clone(s.volumes), false
	}
}

// AddNode adds a node, whose name must be new. pool may be nil.
func (s *State) AddNode(node *corev1.Node, pool *Pool) {
	s.unshareUsage()
	s.Nodes = s.Nodes.plus(node, origin{pool: pool})
	s.usage = append(s.usage, Usage{})
}

// Join adds a node of an offer, and returns its index. It starts with what is taken of the offer.
func (s *State) Join(offer int, status Status) (index int) {
	s.unshareUsage()
	s.Nodes, index = s.Nodes.joining(offer, status)
	if index == len(s.usage) {
		s.usage = append(s.usage, Usage{})
	}
	s.usage[index] = s.usage[offer]
	return index
}

// WithNodeOf returns the state as it would be with a new node of an offer that is Ready. It copies little,
// so the result is only for reading, and only until this state changes or is asked again.
func (s *State) WithNodeOf(offer int) (_ *State, index int) {
	whatIf := &State{pods: s.pods, volumes: s.volumes}
	whatIf.Nodes, index = s.Nodes.joining(offer, 0)
	if index == len(s.usage) {
		s.unshareUsage()
		s.usage = slices.Grow(s.usage, 1)
		whatIf.usage = s.usage[:index+1]
	} else { // it takes the place of a removed node
		whatIf.usage = slices.Clone(s.usage)
	}
	whatIf.usage[index] = s.usage[offer]
	return whatIf, index
}

// RemoveNodes deletes nodes, and with them the volumes that were made on them. Their pods must be unbound too.
func (s *State) RemoveNodes(nodes []int) {
	s.unshareVolumes()
	for claim, volume := range s.volumes {
		isOnNode := func(node int) bool { return volume.IsReachedBy(s.Nodes.At(node)) }
		if volume != nil && volume.Key == corev1.LabelHostname && slices.ContainsFunc(nodes, isOnNode) {
			s.volumes[claim] = &Volume{Key: corev1.LabelHostname, Value: "(deleted)"}
		}
	}
	s.Nodes = s.Nodes.With(nodes, Removed, ^Status(0))
}

// Owners returns how many owners there are.
func (s *State) Owners() int { return len(s.pods) }

// Pods returns an owner's pods. Only their marks may be changed through it.
func (s *State) Pods(owner int) []Pod { return s.pods[owner] }

// Usage returns what the pods of a node ask for. It may be changed through the result only before the first fork.
func (s *State) Usage(node int) *Usage { return &s.usage[node] }

// Changes returns all since it was first called on this state. A fork begins anew.
func (s *State) Changes() []Change {
	s.hasReader = true
	return s.changes
}

// Bind adds a pod.
func (s *State) Bind(owner int, pod Pod) {
	s.pods[owner] = append(s.pods[owner], pod)
	s.record(pod, 1)
}

// Unbind removes a pod. The owner's last one takes its index.
func (s *State) Unbind(owner, index int) {
	pods := s.pods[owner]
	s.record(pods[index], -1)
	pods[index] = pods[len(pods)-1]
	s.pods[owner] = pods[:len(pods)-1]
}

// SetPhase changes a pod's phase.
func (s *State) SetPhase(owner, index int, phase Phase) {
	pod := &s.pods[owner][index]
	before := *pod
	pod.Phase = phase
	if s.hasReader {
		s.changes = append(s.changes, Change{before, -1}, Change{*pod, 1}) // the pod asks for as much as before
	}
}

func (s *State) record(pod Pod, delta int32) {
	s.unshareUsage()
	s.usage[pod.Node].Add(&pod.Template.Usage, int64(delta))
	if s.hasReader {
		s.changes = append(s.changes, Change{pod, delta})
	}
}

// VolumeOf returns the volume that a claim is bound to, or nil.
func (s *State) VolumeOf(claim *Claim) *Volume {
	if claim.index < len(s.volumes) && s.volumes[claim.index] != nil {
		return s.volumes[claim.index]
	}
	return claim.volume
}

// BoundVolumes returns what was bound since the start, by the claims' numbers. It has gaps.
func (s *State) BoundVolumes() []*Volume { return s.volumes }

// BindClaim binds a claim for good.
func (s *State) BindClaim(claim *Claim, volume *Volume) {
	s.unshareVolumes()
	for len(s.volumes) <= claim.index {
		s.volumes = append(s.volumes, nil)
	}
	s.volumes[claim.index] = volume
}

// BindClaims gives those of a pod's claims that are unbound volumes that its node reaches.
func (s *State) BindClaims(claims []*Claim, node int) {
	for _, claim := range claims {
		if s.VolumeOf(claim) == nil {
			s.BindClaim(claim, s.VolumeOn(claim, s.Nodes.At(node)))
		}
	}
}

// VolumeOn returns the volume that an unbound claim would get on a node, or nil: a free one, else a new one.
func (s *State) VolumeOn(claim *Claim, node *corev1.Node) *Volume {
	for _, volume := range claim.candidates {
		if volume.IsReachedBy(node) && !slices.Contains(s.volumes, volume) {
			return volume
		}
	}
	return claim.provisioner.provision(node)
}

// HasVolumeOn reports whether [State.VolumeOn] would give a volume, and makes none.
func (s *State) HasVolumeOn(claim *Claim, node *corev1.Node) bool {
	return claim.provisioner.serves(node) || s.VolumeOn(claim, node) != nil
}

// Holders returns the nodes of the pods that use a claim, and are in a phase that counts.
func (s *State) Holders(claim *Claim, counts func(Phase) bool) (nodes []int32) {
	for _, pods := range s.pods {
		for _, pod := range pods {
			if counts(pod.Phase) && slices.Contains(pod.Template.Claims(pod.Ordinal), claim) {
				nodes = append(nodes, pod.Node)
			}
		}
	}
	return nodes
}
