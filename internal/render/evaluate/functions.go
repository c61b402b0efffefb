package evaluate

import (
	"errors"
	"regexp"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"
)

// argoFunctions returns those of Argo CD's applicationset/utils/utils.go and template_functions.go. Like Argo CD, it
// leaves out the functions that read the environment or the network. It also leaves out those that give another result
// each time, such as now.
func argoFunctions() template.FuncMap {
	functions := sprig.HermeticTxtFuncMap()
	functions["normalize"] = Normalize
	functions["slugify"] = slugify
	functions["toYaml"] = func(value any) (string, error) { // a template passes whatever its parameters hold
		text, err := yaml.Marshal(value)
		return strings.TrimSuffix(string(text), "\n"), err
	}
	functions["fromYaml"] = fromYAML[map[string]any]
	functions["fromYamlArray"] = fromYAML[[]any]
	return functions
}

func fromYAML[T any](text string) (value T, err error) {
	err = yaml.Unmarshal([]byte(text), &value)
	return value, err
}

var (
	notInAName = regexp.MustCompile(`[^a-z0-9.-]`)
	separators = regexp.MustCompile(`[.-]+`)
)

// Normalize makes a text fit for the name of an object, as Argo CD's function of that name does.
func Normalize(name string) string {
	const longest = 253
	name = notInAName.ReplaceAllString(strings.ToLower(name), "-")
	return strings.Trim(name[:min(len(name), longest)], "-.")
}

// slugify is called as slugify NAME, slugify LENGTH NAME, or slugify LENGTH KEEPS-WHOLE-WORDS NAME.
func slugify(arguments ...any) (string, error) {
	name, longest, keepsWholeWords := "", 50, true
	for i, argument := range arguments {
		hasItsType := true
		switch i {
		case len(arguments) - 1:
			name, hasItsType = argument.(string)
		case 0:
			longest, hasItsType = argument.(int)
		case 1:
			keepsWholeWords, hasItsType = argument.(bool)
		}
		if !hasItsType {
			return "", errors.New("it takes a length, then true or false, and last a name")
		}
	}
	slug := separators.ReplaceAllString(Normalize(name), "-")
	if longest <= 0 || len(slug) <= longest {
		return slug, nil
	}
	if end := strings.LastIndex(slug[:longest+1], "-"); keepsWholeWords && end >= 0 {
		return slug[:end], nil
	}
	return slug[:longest], nil
}
