package check

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/model"
)

// This file gives made-up nodes the labels that the pods select.

// nodeDemands returns the ways in which a node can meet a pod's node selector and its required node affinity. There is
// one for each term of the affinity, and at least one.
func nodeDemands(spec *corev1.PodSpec) (ways [][]corev1.NodeSelectorRequirement) {
	var selected []corev1.NodeSelectorRequirement
	for _, key := range slices.Sorted(maps.Keys(spec.NodeSelector)) {
		selected = append(selected, corev1.NodeSelectorRequirement{
			Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{spec.NodeSelector[key]},
		})
	}
	affinity := ptr.Deref(ptr.Deref(spec.Affinity, corev1.Affinity{}).NodeAffinity, corev1.NodeAffinity{})
	required := ptr.Deref(affinity.RequiredDuringSchedulingIgnoredDuringExecution, corev1.NodeSelector{})
	for _, term := range required.NodeSelectorTerms {
		ways = append(ways, slices.Concat(selected, term.MatchExpressions, term.MatchFields))
	}
	if len(ways) == 0 {
		return append(ways, selected)
	}
	return ways
}

// selectsControlPlane reports whether pods can run only on nodes with the role of the control plane.
func selectsControlPlane(spec *corev1.PodSpec) bool {
	demandsRole := func(d corev1.NodeSelectorRequirement) bool {
		isRole := d.Key == model.ControlPlaneRole || d.Key == "node-role.kubernetes.io/master"
		return isRole && (d.Operator == corev1.NodeSelectorOpIn || d.Operator == corev1.NodeSelectorOpExists)
	}
	return !slices.ContainsFunc(nodeDemands(spec), func(way []corev1.NodeSelectorRequirement) bool {
		return !slices.ContainsFunc(way, demandsRole)
	})
}

// isZoneKey reports whether a label tells the zones apart. Clouds and their disk drivers each have such a label beside
// the standard one, as topology.ebs.csi.aws.com/zone.
func (c *Checker) isZoneKey(key string) bool {
	return key == c.DomainKey && key != corev1.LabelHostname ||
		strings.HasSuffix(key, "/zone") || strings.HasSuffix(key, "/zone-id")
}

// addSelected adds the labels that make a node meet a pod's node selector, and the first term of its node affinity.
// The zones get the names that any term gives.
func (c *Checker) addSelected(m *madeUpCluster, labels map[string]string, t *model.Template) {
	ways := nodeDemands(t.Spec)
	for _, d := range ways[0] {
		usual, isStandard := model.Zones(1)[0].Labels[d.Key]
		present, isSet := labels[d.Key]
		isIn := d.Operator == corev1.NodeSelectorOpIn && len(d.Values) > 0
		value := ""
		switch {
		case isIn && c.isZoneKey(d.Key):
			value = m.nameZones(d.Key, ways, t)
		case d.Operator == corev1.NodeSelectorOpNotIn && isStandard && slices.Contains(d.Values, usual) &&
			!isSet && !c.isZoneKey(d.Key) && d.Key != corev1.LabelHostname:
			value = "other"
		case d.Operator == corev1.NodeSelectorOpNotIn, d.Operator == corev1.NodeSelectorOpDoesNotExist,
			d.Operator == corev1.NodeSelectorOpExists && isStandard,
			isIn && isSet && slices.Contains(d.Values, present):
			continue
		case spreadsOver(t, d.Key) && allowsSeveral(d, ways):
			continue // the values decide the verdicts, so only Options.NodeLabels may give them
		case d.Operator == corev1.NodeSelectorOpExists:
		case isIn && d.Key != corev1.LabelHostname && d.Key != "metadata.name":
			value = d.Values[0]
		default:
			m.lacks = append(m.lacks, "the nodes that the pods select by "+d.Key)
			continue
		}
		if isSet && present != value {
			m.lacks = append(m.lacks, "the nodes of each value of "+d.Key)
		}
		labels[d.Key] = value
	}
}

// nameZones returns the values of a zone label for the made-up zones, as a list. The zones that the pods select come
// first. For the terms "zone in (east)" and "zone in (west)", that is "east,west,zone-b".
func (m *madeUpCluster) nameZones(key string, ways [][]corev1.NodeSelectorRequirement, t *model.Template) string {
	isOfKey := func(d corev1.NodeSelectorRequirement) bool { return d.Key == key }
	rest := slices.DeleteFunc(slices.Clone(ways[0]), isOfKey)
	for _, way := range ways[1:] {
		if !reflect.DeepEqual(slices.DeleteFunc(slices.Clone(way), isOfKey), rest) {
			m.lacks = append(m.lacks, "the nodes that meet each term of its node affinity")
		}
	}
	names := valuesIn(key, ways)
	asksForMore := func(c corev1.TopologySpreadConstraint) bool { return ptr.Deref(c.MinDomains, 1) > madeUpZones }
	if len(names) > madeUpZones && slices.ContainsFunc(t.Spec.TopologySpreadConstraints, asksForMore) {
		m.lacks = append(m.lacks, "the nodes of each value of "+key)
	}
	for _, name := range []string{"zone-b", "zone-c", "zone-a"} {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names[:madeUpZones], ",")
}

// valuesIn returns, each once, the values of a label that any term asks for with the operator In.
func valuesIn(key string, ways [][]corev1.NodeSelectorRequirement) (values []string) {
	for _, d := range slices.Concat(ways...) {
		for _, value := range d.Values {
			if d.Key == key && d.Operator == corev1.NodeSelectorOpIn && !slices.Contains(values, value) {
				values = append(values, value)
			}
		}
	}
	return values
}

// allowsSeveral reports whether the nodes that a pod selects can have different values of a demand's label.
func allowsSeveral(d corev1.NodeSelectorRequirement, ways [][]corev1.NodeSelectorRequirement) bool {
	return d.Operator == corev1.NodeSelectorOpExists || len(valuesIn(d.Key, ways)) > 1
}

// spreadsOver reports whether a constraint or a pod affinity counts pods by a label that made-up nodes lack.
func spreadsOver(t *model.Template, key string) bool {
	_, isStandard := model.Zones(1)[0].Labels[key]
	hasKey := func(c corev1.TopologySpreadConstraint) bool { return c.TopologyKey == key }
	return !isStandard &&
		(slices.ContainsFunc(t.Spec.TopologySpreadConstraints, hasKey) || slices.Contains(keysOfAffinity(t), key))
}
