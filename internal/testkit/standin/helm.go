package standin

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
)

// chartData is what a template sees. Values can be anything, as they can for helm.
type chartData struct {
	Values       map[string]any
	Release      release
	Capabilities struct{ APIVersions apiVersions }
}

type release struct {
	Name, Namespace string
	IsUpgrade       bool
}

type apiVersions []string

// Has is what a template calls.
func (a apiVersions) Has(api string) bool { return slices.Contains(a, api) }

// helmTemplate executes the templates of one chart. It knows --values, --set with one value, --namespace,
// --is-upgrade and --api-versions.
func helmTemplate(folder string, args []string) ([]byte, error) {
	chart := filepath.Join(folder, args[len(args)-1])
	var data chartData
	data.Release.Name = args[len(args)-2]
	values := read(filepath.Join(chart, "values.yaml"))
	for _, arg := range args {
		switch flag, value, _ := strings.Cut(arg, "="); flag {
		case "--namespace":
			data.Release.Namespace = value
		case "--is-upgrade":
			data.Release.IsUpgrade = true
		case "--api-versions":
			data.Capabilities.APIVersions = append(data.Capabilities.APIVersions, strings.Split(value, ",")...)
		case "--values":
			values = values.Merged(read(filepath.Join(folder, value)))
		case "--set", "--set-string":
			key, text, _ := strings.Cut(value, "=")
			values = values.With(fieldpath.Path(key), manifest.NewString(text))
		}
	}
	if err := yaml.Unmarshal(values.YAML(), &data.Values); err != nil {
		return nil, err
	}
	return execute(chart, data)
}

// execute prints the templates of a chart. Of those in its folder charts, it takes only the helpers.
func execute(chart string, data chartData) ([]byte, error) {
	all := template.New("").Funcs(sprig.TxtFuncMap()).Funcs(functions)
	all.Funcs(template.FuncMap{"include": func(name string, argument any) (string, error) {
		var out strings.Builder
		err := all.ExecuteTemplate(&out, name, argument)
		return out.String(), err
	}})
	own, _ := filepath.Glob(filepath.Join(chart, "templates", "*")) // the patterns are valid
	ofOthers, _ := filepath.Glob(filepath.Join(chart, "charts", "*", "templates", "_*"))
	var printed []string
	for _, file := range append(ofOthers, own...) {
		text, _ := os.ReadFile(file) // we have put it there
		name := "chart/templates/" + filepath.Base(file)
		if _, err := all.New(name).Parse(string(text)); err != nil {
			return nil, err
		}
		if !strings.HasPrefix(filepath.Base(file), "_") {
			printed = append(printed, name)
		}
	}
	var out bytes.Buffer
	for _, name := range printed {
		fmt.Fprintf(&out, "---\n# Source: %s\n", name)
		if err := all.ExecuteTemplate(&out, name, data); err != nil {
			return nil, err
		}
	}
	return out.Bytes(), nil
}

// functions are those that helm adds to Sprig's.
var functions = template.FuncMap{
	"toYaml": func(value any) (string, error) {
		text, err := yaml.Marshal(value)
		return strings.TrimSuffix(string(text), "\n"), err
	},
	"required": func(why string, value any) (any, error) {
		if value == nil || value == "" {
			return nil, errors.New(why)
		}
		return value, nil
	},
	"lookup": func(...string) map[string]string { return nil },
}

// read returns the first document of a file, or an empty map.
func read(name string) *manifest.Node {
	text, _ := os.ReadFile(name) // a chart need not have values
	if node := render.Document(name, text).Node; node.Is(manifest.Map) {
		return node
	}
	return &manifest.Node{Kind: manifest.Map}
}
