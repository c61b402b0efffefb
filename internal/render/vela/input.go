package vela

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/text/phrase"
)

// An input fills in a value while the workflow runs, so the file does not say what is deployed. For example,
//
//	inputs: [{from: count, parameterKey: "objects[0].spec.replicas"}]
//
// replaces the number of replicas. An input is taken to bear on placement unless it is known not to.

// harmlessProperties are those of the built-in component types that do not bear on where pods go.
var harmlessProperties = []string{
	"annotations", "args", "cmd", "env", "exposeType", "hostAliases", "image", "imagePullPolicy", "imagePullSecrets",
	"livenessProbe", "port", "ports", "readinessProbe", "schedule",
}

// harmlessKinds are the kinds of object that have no pods, and say nothing of where pods go.
var harmlessKinds = []string{"ConfigMap", "Secret", "ServiceAccount"}

// harmlessField matches the paths in a workload that do not bear on where its pods go.
var harmlessField = regexp.MustCompile(
	`\.(containers|initContainers)\[\d+]\.(args|command|env|envFrom|image)($|[.\[])`)

// firstStep splits a path such as traits[1].properties.replicas into traits, 1 and properties.replicas.
var firstStep = regexp.MustCompile(`^(\w*)(?:\[(\d+)])?\.?(.*)$`)

func splitPath(path string) (field string, index int, rest string) {
	parts := firstStep.FindStringSubmatch(path)
	if parts == nil {
		return "", -1, ""
	}
	index, err := strconv.Atoi(parts[2])
	if err != nil {
		index = -1
	}
	return parts[1], index, parts[3]
}

func parameterKey(input Entry) string {
	return strings.TrimSpace(input.Node.Get("parameterKey").Scalar())
}

func unknownInput(input Entry, receiver string) Unknown {
	unknown := unknownEntry("the input "+phrase.Quote(input.Node.Get("from").Scalar())+" of "+receiver, input)
	unknown.Why = "the workflow fills it into " + parameterKey(input)
	return unknown
}

// doubtInputs records the inputs of the component, and those of its workflow step, that may bear on placement.
func (r *renderer) doubtInputs(ofStep []Entry) {
	ofComponent := entriesAt(r.app.Node, r.component.Path.Child("inputs"))
	for _, input := range slices.Concat(ofComponent, ofStep) {
		if key := parameterKey(input); key != "" && !r.isHarmlessInput(key) {
			r.doubt(unknownInput(input, r.component.Name))
		}
	}
}

// isHarmlessInput reads a parameterKey as convertStepProperties does, in the application controller's generator.go.
func (r *renderer) isHarmlessInput(key string) bool {
	field, index, rest := splitPath(key)
	if field == "traits" && index >= 0 && index < len(r.component.Traits) {
		trait := r.component.Traits[index].Type
		return slices.Contains(harmlessTraits, trait) && !r.Definitions.HasTrait(trait, r.app.Namespace()) &&
			strings.HasPrefix(rest, "properties")
	}
	if field == "properties" {
		key = rest
		field, index, rest = splitPath(key)
	}
	properties := r.component.Properties()
	switch componentType := r.component.Type; {
	case len(r.Definitions.find(componentDefinition, componentType, r.app.Namespace())) > 0:
		return false // a template may do anything with a parameter
	case componentType == "k8s-objects" && field == "objects" && index >= 0:
		return isHarmlessIn(properties.At(fieldpath.Path("objects").Index(index)), rest)
	case componentType == "apply-object" && field == "value":
		return isHarmlessIn(properties.Get("value"), rest)
	case componentType == "apply-object":
		return isHarmlessIn(properties.Get("value"), key)
	case componentType == "raw":
		return isHarmlessIn(properties, key)
	case componentKinds[componentType] != nil:
		return slices.Contains(harmlessProperties, field)
	}
	return r.component.Type != "k8s-objects" // a component of any other type is unknown as a whole already
}

// isHarmlessIn reports whether no value at a path in the object could bear on where pods go.
func isHarmlessIn(object *manifest.Node, path string) bool {
	staysHarmless := path != "" && path != "kind" && slices.Contains(harmlessKinds, object.Get("kind").Scalar())
	return staysHarmless || harmlessField.MatchString(path)
}
