package inventory

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/kube/workload"
)

// A mutation is what can be told of the change that a policy makes, without running it.
type mutation struct {
	// fields are the [placementFields] that its text names.
	fields []string
	// fillsInConstraints says that all it does is to give constraints to pods that have none.
	fillsInConstraints bool
	// isPreference says that it writes nothing but preferred affinity and constraints with ScheduleAnyway.
	isPreference bool
	// mayReplace says that what it writes may take the place of the pods' own rules.
	mayReplace bool
}

const (
	affinityField  = "affinity"
	preferredField = "preferredDuringSchedulingIgnoredDuringExecution"
)

var placementFields = []string{
	workload.ConstraintsField, affinityField, "nodeSelector", "tolerations", "schedulerName", "nodeName", "replicas",
}

func fieldsNamedIn(text []byte) []string {
	return slices.DeleteFunc(slices.Clone(placementFields), func(field string) bool {
		return !bytes.Contains(text, []byte(field))
	})
}

func (m mutation) leavesAlone(pod *corev1.PodSpec) bool {
	return m.fillsInConstraints && len(pod.TopologySpreadConstraints) > 0
}

func (m mutation) onlyPrefers(pod *corev1.PodSpec) bool {
	if !m.mayReplace {
		return m.isPreference
	}
	isHard := func(c corev1.TopologySpreadConstraint) bool { return c.WhenUnsatisfiable != corev1.ScheduleAnyway }
	losesConstraint := slices.Contains(m.fields, workload.ConstraintsField) &&
		slices.ContainsFunc(pod.TopologySpreadConstraints, isHard)
	losesAffinity := slices.Contains(m.fields, affinityField) &&
		hasRequiredAffinity(ptr.Deref(pod.Affinity, corev1.Affinity{}))
	return m.isPreference && !losesConstraint && !losesAffinity
}

func hasRequiredAffinity(a corev1.Affinity) bool {
	return a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil ||
		a.PodAffinity != nil && len(a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0 ||
		a.PodAntiAffinity != nil && len(a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0
}

// kyvernoMutation reads the field mutate of a rule.
func kyvernoMutation(text json.RawMessage) mutation {
	m := mutation{fields: fieldsNamedIn(text)}
	m.fillsInConstraints = len(m.fields) == 1 && bytes.Contains(text, []byte("+("+workload.ConstraintsField))
	var mutate struct {
		Merge   json.RawMessage `json:"patchStrategicMerge"`
		Patches string          `json:"patchesJson6902"`
		Foreach json.RawMessage `json:"foreach"`
	}
	var patches []struct {
		Op, Path string
		Value    json.RawMessage
	}
	if json.Unmarshal(text, &mutate) != nil || mutate.Foreach != nil ||
		yaml.Unmarshal([]byte(mutate.Patches), &patches) != nil {
		return m
	}
	isAllRead := slices.Equal(m.fields, fieldsNamedIn(slices.Concat(mutate.Merge, []byte(mutate.Patches))))
	m.isPreference = isAllRead && writesOnlyPreferences(nil, mutate.Merge)
	// A merge matches constraints by their topologyKey, so a soft one may overwrite a hard one.
	m.mayReplace = bytes.Contains(mutate.Merge, []byte(`"`+workload.ConstraintsField+`"`))
	for _, patch := range patches {
		one := assignment(strings.Split(patch.Path, "/"), patch.Value)
		if len(one.fields) > 0 || patch.Op == "move" {
			m.isPreference = m.isPreference && one.isPreference && (patch.Op == "add" || patch.Op == "replace")
			m.mayReplace = m.mayReplace || one.mayReplace
		}
	}
	return m
}

// assignment reads a mutation that sets the value at a path.
func assignment(path []string, value json.RawMessage) mutation {
	m := mutation{fields: fieldsNamedIn(append([]byte(strings.Join(path, " ")), value...))}
	m.isPreference = value != nil && writesOnlyPreferences(path, value)
	m.mayReplace = !slices.Contains(path, preferredField) && path[len(path)-1] != "-"
	return m
}

// celMutation goes by the words of the expressions, and takes only the plainest for a preference.
func celMutation(mutations, variables json.RawMessage) mutation {
	m := mutation{fields: fieldsNamedIn(mutations)}
	has := func(word string) bool { return bytes.Contains(mutations, []byte(word)) }
	if has("variables.") {
		m.fields = fieldsNamedIn(slices.Concat(mutations, variables))
	}
	m.isPreference = slices.Equal(m.fields, []string{affinityField}) && has(preferredField) &&
		!slices.ContainsFunc([]string{"requiredDuring", "variables.", "params.", "null"}, has)
	m.mayReplace = has("JSONPatch")
	return m
}

// writesOnlyPreferences reports whether a value, written at a path, adds no hard rule and changes no other field that
// bears on placement. For example, {affinity: {nodeAffinity: {preferred...: [...]}}} does not.
func writesOnlyPreferences(path []string, value json.RawMessage) bool {
	if slices.Contains(path, preferredField) {
		return true
	}
	if slices.Contains(path, workload.ConstraintsField) {
		var list []struct{ WhenUnsatisfiable string }
		if json.Unmarshal(value, &list) != nil {
			value = slices.Concat([]byte("["), value, []byte("]")) // it may be one item of the list
		}
		isHard := func(c struct{ WhenUnsatisfiable string }) bool {
			return c.WhenUnsatisfiable != string(corev1.ScheduleAnyway)
		}
		return json.Unmarshal(value, &list) == nil && len(list) > 0 && !slices.ContainsFunc(list, isHard)
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(value, &fields) != nil || len(fields) == 0 {
		return len(fieldsNamedIn(append([]byte(strings.Join(path, " ")), value...))) == 0
	}
	for key, inner := range fields {
		withoutAnchor := strings.Trim(key, "+=<()") // as in Kyverno's +(affinity)
		if !writesOnlyPreferences(append(slices.Clip(path), withoutAnchor), inner) {
			return false
		}
	}
	return true
}
