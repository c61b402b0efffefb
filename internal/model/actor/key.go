package actor

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/model"
)

// podCode encodes a pod without its node.
// Revisions count back from the latest, so that a finished rollout leaves no trace.
func podCode(w *World, owner int, pod model.Pod) uint64 {
	age := w.states[owner].revision - pod.Template.Revision
	if w.owners[owner].set == nil {
		pod.Ordinal = 0
	} else if age > 1 {
		age = laterRevisions(w, owner, pod.Template.Revision)
	}
	return uint64(owner)<<52 | uint64(pod.Ordinal)<<32 | uint64(pod.Template.Variant)<<20 |
		uint64(age)<<8 | uint64(pod.Phase)<<4 | uint64(pod.Mark)
}

// laterRevisions counts the revisions after one. It counts only those that have pods, since a StatefulSet's old pods
// may outlast any number of rollouts.
func laterRevisions(w *World, owner, revision int) int {
	later := []int{w.states[owner].revision}
	for _, pod := range w.State.Pods(owner) {
		later = append(later, max(pod.Template.Revision, revision))
	}
	for _, q := range w.states[owner].pending {
		later = append(later, max(q.Template.Revision, revision))
	}
	slices.Sort(later)
	return len(slices.DeleteFunc(slices.Compact(later), func(r int) bool { return r == revision }))
}

// nodeCodes encodes each node with its pods. The result is valid until the next call.
func nodeCodes(w *World, oldPods OldPods) [][]byte {
	s, classes := &w.symmetry, w.NodeClasses()
	for len(s.codes) < len(classes) {
		s.codes = append(s.codes, nil)
		s.pods = append(s.pods, nil)
	}
	for node := range classes {
		s.pods[node] = s.pods[node][:0]
	}
	for owner := range w.owners {
		for _, pod := range w.State.Pods(owner) {
			if oldPods == ByNode || pod.Template.Revision == w.states[owner].revision {
				s.pods[pod.Node] = append(s.pods[pod.Node], podCode(w, owner, pod))
			}
		}
	}
	for node, class := range classes {
		slices.Sort(s.pods[node])
		code := binary.AppendUvarint(s.codes[node][:0], uint64(class))
		code = binary.AppendUvarint(code, uint64(len(s.pods[node])))
		for _, pod := range s.pods[node] {
			code = binary.AppendUvarint(code, pod)
		}
		s.codes[node] = code
	}
	return s.codes[:len(classes)]
}

// zoneCodes encodes each zone with its nodes and volumes. The first is for the nodes without a zone.
func zoneCodes(w *World, nodeCodes [][]byte) [][]byte {
	s, topology := &w.symmetry, w.State.Nodes.Topology(corev1.LabelTopologyZone)
	for len(s.zones) <= len(topology.Values) {
		s.zones = append(s.zones, nil)
	}
	zones := s.zones[:len(topology.Values)+1]
	for i := range zones {
		zones[i] = zones[i][:0]
	}
	order := s.order[:0]
	for node := range nodeCodes {
		if !w.State.Nodes.IsGone(node) {
			order = append(order, node)
		}
	}
	s.order = order
	slices.SortFunc(order, func(a, b int) int {
		if byZone := topology.Domain[a] - topology.Domain[b]; byZone != 0 { // most lists are in that order already
			return int(byZone)
		}
		return bytes.Compare(nodeCodes[a], nodeCodes[b])
	})
	for _, node := range order {
		zone := topology.Domain[node] + 1
		zones[zone] = append(zones[zone], 'n')
		zones[zone] = append(zones[zone], nodeCodes[node]...)
	}
	for claim, volume := range w.State.BoundVolumes() {
		switch {
		case volume == nil:
		case volume.Key == corev1.LabelTopologyZone:
			zone := slices.Index(topology.Values, volume.Value) + 1
			zones[zone] = binary.AppendUvarint(append(zones[zone], 'v'), uint64(claim))
		default:
			zones[0] = fmt.Appendf(zones[0], "w%d%q%q", claim, volume.Name, volume.Value)
		}
	}
	return zones
}

// Key returns bytes that are the same for two worlds of one model only if the same things can happen
// to both, up to the names of nodes and zones. They are valid until the next call.
func (w *World) Key() []byte {
	zones := zoneCodes(w, nodeCodes(w, oldPodsInKey(w)))
	slices.SortFunc(zones[1:], bytes.Compare)
	key := w.symmetry.key[:0]
	for owner := range w.owners {
		key = binary.AppendUvarint(key, uint64(len(w.State.Pods(owner))))
	}
	for _, zone := range zones {
		key = binary.AppendUvarint(key, uint64(len(zone)))
		key = append(key, zone...)
	}
	w.symmetry.key = appendOwners(w, key)
	return w.symmetry.key
}

// ExactKey is like [World.Key], but tells all nodes apart.
func (w *World) ExactKey() []byte {
	var key []byte
	for _, code := range nodeCodes(w, ByNode) {
		key = append(key, code...)
	}
	for claim, volume := range w.State.BoundVolumes() {
		if volume != nil {
			key = fmt.Appendf(key, "w%d%q%q", claim, volume.Name, volume.Value)
		}
	}
	return appendOwners(w, key)
}

func appendOwners(w *World, key []byte) []byte {
	u := w.event.upgrade
	key = appendFlags(key, w.hasSlowPods, w.event.podsAreSlow, u.isChoosing, u.isOver, u.isHeldByOthers)
	key = binary.AppendUvarint(key, uint64(u.atOnce))
	key = appendTexts(key, string(w.event.nodeSize))
	for owner, s := range w.states {
		// Below a partition the first revision is made anew, so it matters whether that is still the latest.
		isPartitioned := w.owners[owner].set != nil && w.owners[owner].partition() > 0 && s.revision > 0
		key = appendFlags(key, s.isDeployed, s.isOutOfBounds, isPartitioned)
		key = binary.AppendUvarint(key, uint64(s.replicas))
		key = binary.AppendUvarint(key, uint64(s.surplus))
		queues := make([][2]uint64, len(s.pending))
		for i, q := range s.pending {
			code := podCode(w, owner, model.Pod{Template: q.Template, Ordinal: q.Ordinal})
			queues[i] = [2]uint64{code, uint64(q.count)}
		}
		slices.SortFunc(queues, func(a, b [2]uint64) int { return slices.Compare(a[:], b[:]) })
		key = binary.AppendUvarint(key, uint64(len(queues)))
		for _, q := range queues {
			key = binary.AppendUvarint(key, q[0])
			key = binary.AppendUvarint(key, q[1])
		}
	}
	return key
}

func appendFlags(key []byte, flags ...bool) []byte {
	var bits byte
	for i, isSet := range flags {
		if isSet {
			bits |= 1 << i
		}
	}
	return append(key, bits)
}

// NodeKeys returns a key for each of some nodes.
// Two with the same key can be swapped, with their zones, and nothing changes.
func (w *World) NodeKeys(nodes []int) []string {
	codes := nodeCodes(w, oldPodsInKey(w))
	zones := zoneCodes(w, codes)
	topology := w.State.Nodes.Topology(corev1.LabelTopologyZone)
	keys := make([]string, len(nodes))
	for i, node := range nodes {
		keys[i] = string(codes[node]) + string(zones[topology.Domain[node]+1])
	}
	return keys
}

// podKeys returns a key for each of an owner's pods at some indexes. Two pods with the same key can be swapped.
func podKeys(w *World, o *owner, indexes []int) []string {
	pods, nodes := w.State.Pods(o.index), make([]int, len(indexes))
	for i, index := range indexes {
		nodes[i] = int(pods[index].Node)
	}
	keys := w.NodeKeys(nodes)
	for i, index := range indexes {
		keys[i] += strconv.FormatUint(podCode(w, o.index, pods[index]), 36)
	}
	return keys
}
