package check

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/model"
)

// This file is about two things that only the user can tell: the labels of the nodes, and which policies matter.

// keysOfAffinity returns the node labels over which a template's pod affinity counts pods.
func keysOfAffinity(t *model.Template) (keys []string) {
	for _, term := range t.Terms {
		keys = append(keys, term.TopologyKey)
	}
	return keys
}

// addGivenLabels adds those of [Options.NodeLabels] that the pods spread over, unless they select a value themselves.
func (c *Checker) addGivenLabels(labels map[string]string, t *model.Template) {
	constraints := t.Spec.TopologySpreadConstraints
	if len(constraints) == 0 {
		constraints = c.profiles[cmp.Or(t.Spec.SchedulerName, corev1.DefaultSchedulerName)].Defaults
	}
	keys := keysOfAffinity(t)
	for _, constraint := range constraints {
		keys = append(keys, constraint.TopologyKey)
	}
	for _, label := range slices.Backward(c.NodeLabels) { // the last one for a key wins
		key, value, _ := strings.Cut(label, "=")
		if _, isSet := labels[key]; !isSet && slices.Contains(keys, key) {
			labels[key] = value
		}
	}
}

// missingLabels returns the topology keys of a member that no node has.
func (s *scenario) missingLabels(member int) []string {
	keys := keysOfAffinity(s.start.Template(member))
	for _, constraint := range s.start.Constraints(member) {
		keys = append(keys, constraint.TopologyKey)
	}
	return slices.DeleteFunc(keys, func(key string) bool {
		return len(s.start.State.Nodes.Topology(key).Values) > 0
	})
}

// remedies returns the lines of the project file that would settle the members' missing labels, their policies and
// their claims.
func (s *scenario) remedies() (remedies []string) {
	var labels, policies, claims []string
	for member := range s.members {
		for _, key := range s.missingLabels(member) {
			selected := strings.Join(valuesIn(key, nodeDemands(s.members[member].Spec)), ",")
			labels = append(labels, fmt.Sprintf("%q: %q", key, cmp.Or(selected, "{zone}")))
		}
		for _, policy := range slices.Concat(s.start.UnseenPolicies(member)) {
			policies = append(policies, strconv.Quote(policy.Name))
		}
		namespace, names := s.start.UnseenClaims(member)
		for _, name := range names {
			claims = append(claims, fmt.Sprintf("{kind: PersistentVolumeClaim, metadata: {name: %q, namespace: %q}, "+
				"spec: {accessModes: [MODE]}}", name, namespace))
		}
	}
	list := func(items []string) string {
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(items))), ", ")
	}
	if len(labels) > 0 && s.madeUp != nil {
		remedies = append(remedies, "add nodeLabels: {"+list(labels)+"} to .topospread.yaml, "+
			`with "{node}" if each node has a value of its own, or with the one value that all have`)
	}
	if len(policies) > 0 {
		remedies = append(remedies, "add disregardPolicies: ["+list(policies)+"] to .topospread.yaml "+
			"to judge the manifests as they are written, or verify the running pods with --live")
	}
	if len(claims) > 0 {
		remedies = append(remedies, "add objects: ["+list(claims)+"] to .topospread.yaml, "+
			"with ReadWriteOnce or ReadWriteMany, as the claim has")
	}
	return remedies
}
