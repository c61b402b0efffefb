package vela_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render/vela"
)

// application returns the Application shop, in the namespace hub, with the given lines as its spec.
func application(spec string) string {
	indented := strings.ReplaceAll(strings.TrimSpace(spec), "\n", "\n  ")
	return "apiVersion: core.oam.dev/v1beta1\nkind: Application\nmetadata: {name: shop, namespace: hub}\nspec:\n  " +
		indented + "\n"
}

// render renders an Application with definitions, each of which is a file in CUE or YAML.
func render(t *testing.T, text string, definitionFiles ...string) *vela.Rendering {
	t.Helper()
	var definitions vela.Definitions
	for _, file := range definitionFiles {
		found := vela.DefinitionsIn("definition", []byte(file))
		if len(found) == 0 {
			t.Fatalf("this is no definition:\n%s", file)
		}
		definitions.Own = append(definitions.Own, found...)
	}
	doc := manifest.Parse("app.yaml", []byte(text))[0]
	for o := range doc.Objects() {
		if app, ok := vela.Read(o); ok {
			rendering := app.Render(manifest.Site{File: "app.yaml", Object: o}, definitions)
			return &rendering
		}
	}
	t.Fatalf("this is no Application (%v):\n%s", doc.Err, text)
	return nil
}

// summary has a line for each object, unknown part and remark. An object's line is its cluster and its name,
// then its replicas as x3, and then whether it is replaced or in doubt.
func summary(r *vela.Rendering) (lines []string) {
	for _, o := range r.Objects {
		line := o.Cluster + " " + o.String()
		if replicas := o.Node.At("spec.replicas"); replicas != nil {
			line += " x" + replicas.Text
		}
		if o.IsReplaced {
			line += " replaced"
		}
		if len(o.Unknowns) > 0 {
			line += " in doubt"
		}
		lines = append(lines, line)
	}
	for _, unknown := range r.Unknown {
		lines = append(lines, "unknown: "+unknown.String())
	}
	for _, remark := range r.Remarks {
		lines = append(lines, fmt.Sprintf("%s %s at %s", remark.Severity, remark.Rule, remark.Path))
	}
	return lines
}

// A summaryCase is the spec of an Application, and the lines of its summary.
type summaryCase struct {
	name, spec string
	want       []string
}

func checkSummaries(t *testing.T, cases []summaryCase, definitionFiles ...string) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if diff := cmp.Diff(c.want, summary(render(t, application(c.spec), definitionFiles...))); diff != "" {
				t.Errorf("the rendering differs (-want +got):\n%s", diff)
			}
		})
	}
}

func lines(all ...string) []string { return all }

// trait and component return a definition in CUE.
func trait(name, template string) string {
	return fmt.Sprintf("%q: type: \"trait\"\ntemplate: {\n%s\n}\n", name, template)
}

func component(name, template string) string {
	return strings.Replace(trait(name, template), `"trait"`, `"component"`, 1)
}

const (
	web       = "components: [{name: web, type: webservice}]\n"
	webAndAPI = "components: [{name: web, type: webservice}, {name: api, type: worker}]\n"
	budget    = "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: pdb}}"
)
