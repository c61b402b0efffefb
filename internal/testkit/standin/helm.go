package standin

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"sigs.k8s.io/yaml"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
)

// chartData is what a template sees. Values can be anything, as they can for helm.
type chartData struct {
	Values       map[string]any
	Release      struct{ Name, Namespace string }
	Capabilities struct{ APIVersions apiVersions }
}

type apiVersions []string

// Has is what a template calls.
func (a apiVersions) Has(api string) bool { return slices.Contains(a, api) }

// helmTemplate executes the templates of one chart. It knows --values, --set with one value, --namespace
// and --api-versions.
func helmTemplate(folder string, args []string) ([]byte, error) {
	chart := filepath.Join(folder, args[len(args)-1])
	var data chartData
	data.Release.Name = args[len(args)-2]
	values := read(filepath.Join(chart, "values.yaml"))
	for _, arg := range args {
		switch flag, value, _ := strings.Cut(arg, "="); flag {
		case "--namespace":
			data.Release.Namespace = value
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
	var out bytes.Buffer
	names, _ := filepath.Glob(filepath.Join(chart, "templates", "*")) // the pattern is valid
	for _, name := range names {
		text, _ := os.ReadFile(name) // we have put it there
		parsed, err := template.New("chart/templates/" + filepath.Base(name)).Funcs(functions).Parse(string(text))
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(&out, "---\n# Source: chart/templates/%s\n", filepath.Base(name))
		if err := parsed.Execute(&out, data); err != nil {
			return nil, err
		}
	}
	return out.Bytes(), nil
}

var functions = template.FuncMap{
	"toYaml": func(value any) (string, error) {
		text, err := yaml.Marshal(value)
		return strings.TrimSuffix(string(text), "\n"), err
	},
	"nindent": func(width int, text string) string {
		return strings.ReplaceAll("\n"+text, "\n", "\n"+strings.Repeat(" ", width))
	},
	"lookup":       func(...string) map[string]string { return nil },
	"randAlphaNum": func(int) string { return rand.Text() },
	"fail":         func(message string) (string, error) { return "", errors.New(message) },
}

// read returns the first document of a file, or an empty map.
func read(name string) *manifest.Node {
	text, _ := os.ReadFile(name) // a chart need not have values
	if node := render.Document(name, text).Node; node.Is(manifest.Map) {
		return node
	}
	return &manifest.Node{Kind: manifest.Map}
}
