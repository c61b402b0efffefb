package model

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"
)

// A Volume is a PersistentVolume, as far as it ties a pod to nodes.
type Volume struct {
	// Name is that of one in the input.
	// One that is provisioned has none, and is reached by the nodes with one label, or by all.
	Name       string
	Key, Value string

	// Required is the node affinity of one in the input, if it has any.
	Required *corev1.NodeSelector

	affinity   *nodeaffinity.LazyErrorNodeSelector
	labels     map[string]string
	isAttached bool
	isLocal    bool
}

func (s *Storage) volumeOf(pv *corev1.PersistentVolume) *Volume {
	v := &Volume{Name: pv.Name, labels: pv.Labels, isAttached: s.isAttached(pv)}
	v.isLocal = pv.Spec.Local != nil || slices.Contains(keysOf(pv), corev1.LabelHostname)
	if pv.Spec.NodeAffinity != nil && pv.Spec.NodeAffinity.Required != nil {
		v.Required = pv.Spec.NodeAffinity.Required
		v.affinity = nodeaffinity.NewLazyErrorNodeSelector(v.Required)
	}
	return v
}

// isAttached goes by a volume's source. File systems and folders of a node are only mounted.
func (s *Storage) isAttached(pv *corev1.PersistentVolume) bool {
	source := &pv.Spec.PersistentVolumeSource
	if source.CSI != nil {
		return s.driverAttaches(source.CSI.Driver)
	}
	return source.NFS == nil && source.CephFS == nil && source.Glusterfs == nil && source.AzureFile == nil &&
		source.HostPath == nil && source.Local == nil
}

// keysOf returns the node labels that a volume's affinity names.
func keysOf(pv *corev1.PersistentVolume) (keys []string) {
	required := ptr.Deref(pv.Spec.NodeAffinity, corev1.VolumeNodeAffinity{}).Required
	for _, term := range ptr.Deref(required, corev1.NodeSelector{}).NodeSelectorTerms {
		for _, e := range term.MatchExpressions {
			keys = append(keys, e.Key)
		}
	}
	return keys
}

// isLocated reports whether a volume of the input is out of reach of some nodes.
func (v *Volume) isLocated() bool {
	for key := range zoneLabels {
		if _, has := v.labels[key]; has {
			return true
		}
	}
	return v.Required != nil
}

// IsReachedBy reports whether a node meets the volume's node affinity.
func (v *Volume) IsReachedBy(node *corev1.Node) bool {
	if v.affinity == nil {
		return v.Key == "" || node.Labels[v.Key] == v.Value
	}
	matches, _ := v.affinity.Match(node) // a malformed term matches nothing
	return matches
}

// zoneLabels maps each label that the VolumeZone plugin reads to its current name.
var zoneLabels = map[string]string{
	corev1.LabelTopologyZone:            corev1.LabelTopologyZone,
	corev1.LabelTopologyRegion:          corev1.LabelTopologyRegion,
	corev1.LabelFailureDomainBetaZone:   corev1.LabelTopologyZone,
	corev1.LabelFailureDomainBetaRegion: corev1.LabelTopologyRegion,
}

// IsInZoneOf reports whether the volume's own zone and region labels allow a node. One without any such label passes.
func (v *Volume) IsInZoneOf(node *corev1.Node) bool {
	if len(v.labels) == 0 {
		return true
	}
	hasAny, matches := false, true
	for key, current := range zoneLabels {
		_, has := node.Labels[key]
		hasAny = hasAny || has
		if zones, isDemanded := v.labels[key]; isDemanded {
			ofNode := cmp.Or(node.Labels[key], node.Labels[current])
			matches = matches && slices.Contains(strings.Split(zones, "__"), ofNode)
		}
	}
	return matches || !hasAny
}
