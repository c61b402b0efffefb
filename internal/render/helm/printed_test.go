package helm_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/helm"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

// FuzzPrintedByAnotherTool takes any output of --render-with, and any template for it to name.
// A finding must point to a line that the template has.
func FuzzPrintedByAnotherTool(f *testing.F) {
	const head = "kind: Deployment\nspec:\n  replicas: "
	const list = "\n  template:\n    spec:\n      topologySpreadConstraints:"
	const printed = head + "2" + list + "\n      - maxSkew: 1\n"
	template := []byte("{{- if .Values.on }}\n" + head + "{{ .Values.n }}" + list + " {{ toYaml .Values.list }}\n{{- end }}\n")
	f.Add([]byte("---\n# Source: web/templates/web.yaml\n"+printed), template)
	f.Add([]byte("a: 1\r\n---\r\n# Source: shop/charts/web/templates/web.yaml\r\n"+printed), []byte("{{ include \"all\" . }}"))
	f.Add([]byte("# Source: web/templates/../../note.yaml\n"+printed), template)

	const constraints = "spec.template.spec.topologySpreadConstraints"
	f.Fuzz(func(t *testing.T, output, template []byte) {
		fixture.InFolder(t, "-- web/Chart.yaml --\nname: web\n-- web/templates/web.yaml --\n-- note.yaml --\n")
		name := filepath.Join("web", "templates", "web.yaml")
		fixture.Must(0, os.WriteFile(name, template, 0o600))(t)
		charts := helm.ChartsIn(fixture.Must(render.FilesIn("."))(t), ".")
		lines := 1
		for _, character := range string(template) {
			if character == '\n' || character == '\r' {
				lines++
			}
		}
		for _, doc := range manifest.Parse("", output) {
			for o := range doc.Objects() {
				locate := charts.Locate(doc, o)
				if locate == nil {
					continue
				}
				for _, path := range []fieldpath.Path{"", "spec.replicas", constraints, constraints + "[0].maxSkew"} {
					if file, at := locate(path, true); file != name || at.Line < 1 || at.Line > lines {
						t.Errorf("%q is placed at %s:%d, and %s has %d lines", path, file, at.Line, name, lines)
					}
				}
			}
		}
	})
}
