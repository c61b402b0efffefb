package service

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// A setting is a value that a container is started with, under the name of its variable or flag, if it has one.
type setting struct{ name, value string }

// addCalls gives each workload an edge to those whose Service it names in its environment or its arguments.
func (g *Graph) addCalls(configMaps map[types.NamespacedName]map[string]string) {
	if len(g.services) == 0 {
		return
	}
	inConfigMap := g.servicesInConfigMaps(configMaps)
	for _, node := range g.Nodes {
		var named []*Service
		for _, c := range containersOf(node) {
			named = append(named, g.servicesIn(node.Namespace(), settingsOf(c, node.Namespace(), configMaps))...)
		}
		for _, name := range wholeConfigMapsOf(node) {
			named = append(named, inConfigMap[name]...)
		}
		var targets []*Node
		for _, s := range named {
			if !slices.Contains(node.Services, s) { // its own Service may also select its canary
				targets = append(targets, s.Backends...)
			}
		}
		node.Calls = node.withEdges(nil, targets)
	}
}

// servicesInConfigMaps returns the Services that each ConfigMap names for the workloads that take it with envFrom.
// One that several workloads take, and that names several Services, is an address book: it does not say who calls whom.
func (g *Graph) servicesInConfigMaps(
	configMaps map[types.NamespacedName]map[string]string,
) map[types.NamespacedName][]*Service {
	readers := map[types.NamespacedName]int{}
	for _, node := range g.Nodes {
		for _, name := range wholeConfigMapsOf(node) {
			readers[name]++
		}
	}
	found := map[types.NamespacedName][]*Service{}
	for name, count := range readers {
		var settings []setting
		for _, key := range slices.Sorted(maps.Keys(configMaps[name])) {
			settings = append(settings, setting{key, configMaps[name][key]})
		}
		if named := slices.Compact(g.servicesIn(name.Namespace, settings)); count == 1 || len(named) == 1 {
			found[name] = named
		}
	}
	return found
}

func containersOf(node *Node) []corev1.Container {
	return slices.Concat(node.Spec.Containers, node.Spec.InitContainers)
}

func wholeConfigMapsOf(node *Node) (names []types.NamespacedName) {
	for _, c := range containersOf(node) {
		for _, from := range c.EnvFrom {
			if from.ConfigMapRef == nil {
				continue
			}
			name := types.NamespacedName{Namespace: node.Namespace(), Name: from.ConfigMapRef.Name}
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// settingsOf returns a container's variables and arguments, with each $(NAME) filled in as the kubelet does it.
func settingsOf(
	c corev1.Container, namespace string, configMaps map[types.NamespacedName]map[string]string,
) (settings []setting) {
	values := map[string]string{}
	for _, variable := range c.Env {
		value := expand(variable.Value, values)
		switch from := variable.ValueFrom; {
		case from == nil:
		case from.ConfigMapKeyRef != nil:
			name := types.NamespacedName{Namespace: namespace, Name: from.ConfigMapKeyRef.Name}
			value = configMaps[name][from.ConfigMapKeyRef.Key]
		case from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.namespace":
			value = namespace
		}
		if value != "" {
			values[variable.Name], settings = value, append(settings, setting{variable.Name, value})
		}
	}
	// A flag names what follows it, as in "--host=db" and in "--host db".
	flag := ""
	for _, argument := range slices.Concat(c.Command, c.Args) {
		for word := range strings.FieldsSeq(expand(argument, values)) {
			name, value, hasValue := strings.Cut(word, "=")
			switch {
			case hasValue && !strings.Contains(name, "/"):
				settings, flag = append(settings, setting{name, value}), ""
			case strings.HasPrefix(word, "-"):
				flag = word
			default:
				settings, flag = append(settings, setting{flag, word}), ""
			}
		}
	}
	return settings
}

var variableReference = regexp.MustCompile(`\$\([\w.-]+\)`)

// expand fills in only short values, so that variables which refer to each other cannot grow without end.
func expand(text string, values map[string]string) string {
	const longestHost = 253
	if !strings.Contains(text, "$(") {
		return text
	}
	return variableReference.ReplaceAllStringFunc(text, func(reference string) string {
		if value, isSet := values[strings.Trim(reference, "$()")]; isSet && len(value) <= longestHost {
			return value
		}
		return reference
	})
}
