package evaluate_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render/evaluate"
)

func TestATemplateSeesItsParameterAndContextAsText(t *testing.T) {
	const awkward = `"} & _|_ \(context.name)`
	parameter := manifest.NewMap("texts", manifest.NewList(manifest.NewString(awkward)))
	got := evaluate.Template("output: text: parameter.texts[0]\noutputs: more: name: context.name",
		parameter, manifest.NewMap("name", manifest.NewString("web")))
	if got.Output.Get("text").Scalar() != awkward || got.Outputs.Get("more", "name").Scalar() != "web" {
		t.Errorf("got the output %s and the outputs %s of %+v", got.Output.AppendJSON(nil), got.Outputs.AppendJSON(nil), got)
	}
}

func TestWhyATemplateGivesNothing(t *testing.T) {
	for template, want := range map[string]evaluate.Result{
		"output: a: 1 & 2":                      {Conflict: "conflicting values"},
		`errs: ["one", "two"]`:                  {Conflict: "one; two"},
		"output: a: parameter.absent":           {Incomplete: "absent"},
		"output: {":                             {Unsupported: "not valid CUE"},
		"import \"vela/kube\"\noutput: kube.#A": {Unsupported: "imports vela/kube"},
		"output: a: [1] + [2]":                  {Unsupported: "superseded by"},
		"processing: {}":                        {Unsupported: "calls a server"},
		"patch: labels: [string]: \"a\"":        {Unsupported: "sets every field of labels by a pattern"},
	} {
		empty := &manifest.Node{Kind: manifest.Map}
		got := evaluate.Template(template, empty, empty)
		agrees := func(got, want string) bool { return strings.Contains(got, want) && (got == "") == (want == "") }
		if !agrees(got.Conflict, want.Conflict) || !agrees(got.Incomplete, want.Incomplete) || !agrees(got.Unsupported, want.Unsupported) {
			t.Errorf("%s: got %+v, want %+v", template, got, want)
		}
	}
}

func TestAPatchKeepsItsDirectivesAndWhatIsOpen(t *testing.T) {
	got := evaluate.Template(`patch: {
	// +patchKey=name
	// +patchStrategy=retainKeys
	open: [{name: "a"}, ...{ready: true}]
	// +patchKey=is only prose here
	closed: [1]
	size: *1 | int
}
patchOutputs: service: port: 80`, nil, nil)
	want := map[fieldpath.Path]evaluate.Directive{"open": {Key: "name", Strategy: "retainKeys"}}
	if diff := cmp.Diff(want, got.Patch.Directives); diff != "" {
		t.Errorf("the directives differ (-want +got):\n%s", diff)
	}
	patch := got.Patch.Value
	if !evaluate.Rest(patch.Get("open")).Get("ready").IsTrue() || evaluate.Rest(patch.Get("closed")) != nil {
		t.Error("the open list should have the rest {ready: true}, and the closed list none")
	}
	size := patch.Get("size")
	if !size.Is(manifest.Unresolved) || len(size.Items) != 1 || size.Items[0].Text != "1" {
		t.Errorf("size is %+v, want it unresolved with the default 1", size)
	}
	if unified := evaluate.Unify(size, manifest.NewInt(3)); unified.Output.Text != "3" {
		t.Errorf("*1 | int with 3 gives %+v", unified)
	}
	if unified := evaluate.Unify(size, manifest.NewString("a")); unified.Conflict == "" {
		t.Errorf("*1 | int with a string gives no conflict: %+v", unified)
	}
	if port := got.PatchOutputs["service"].Value.Get("port"); port.Text != "80" {
		t.Errorf("the patch to the service has the port %+v", port)
	}
}

func TestADefinitionFileGivesATemplateWithItsImports(t *testing.T) {
	d, ok := evaluate.ParseDefinition([]byte(`import "strings"
"my-trait": {type: "trait", attributes: {podDisruptive: true, manageWorkload: false}}
template: patch: name: strings.ToUpper("a")`))
	if !ok || d.Name != "my-trait" || d.Type != "trait" || !slices.Equal(d.TrueAttributes, []string{"podDisruptive"}) {
		t.Fatalf("got %+v, %v", d, ok)
	}
	if got := evaluate.Template(d.Template, nil, nil); got.Patch == nil || got.Patch.Value.Get("name").Scalar() != "A" {
		t.Errorf("its template gives %+v", got)
	}
	for _, other := range []string{"constraints: []", "template: a: 1", `a: type: "trait"`, "{"} {
		if _, ok := evaluate.ParseDefinition([]byte(other)); ok {
			t.Errorf("%s is taken for a definition", other)
		}
	}
}

func TestReadsFindsTheFieldsThatATemplateSelects(t *testing.T) {
	ofContext, others := evaluate.Reads(`a: context.output.spec["replicas"], b: parameter.size.max, c: context["cluster"]
for k, v in a if k == "env" {d: v}`)
	names := func(set map[string]bool) string {
		return strings.Join(strings.Fields(strings.Join(slices.Sorted(maps.Keys(set)), " ")), " ")
	}
	if names(ofContext) != "cluster output" || names(others) != "env replicas spec" {
		t.Errorf("got %q of the context, and %q", names(ofContext), names(others))
	}
}

func TestAFileGivesDataWithPositions(t *testing.T) {
	doc := evaluate.File([]byte("_hidden: 2\n\"é\": [_hidden, 1.5, true, null, *\"a\" | string]\n"))
	if doc.Err != nil {
		t.Fatal(doc.Err.Message)
	}
	if got, want := string(doc.Root.AppendJSON(nil)), `{"é":[2,1.5,true,null,"a"]}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := doc.Root.Get("é").Items[1].Position, (manifest.Position{Line: 2, Column: 16}); got != want {
		t.Errorf("1.5 is at %v, want %v: columns count characters", got, want)
	}
	if doc := evaluate.File([]byte("// nothing\n")); doc.Root != nil || doc.Err != nil {
		t.Errorf("an empty file gives %+v", doc)
	}
}

func TestAFileThatCannotBeEvaluatedSaysWhereAndWhy(t *testing.T) {
	for _, c := range []struct {
		text, want string
		line       int
	}{
		{"a: 1\nb: }", "not valid CUE", 2},
		{"a: 1\nb: 1 & 2", "does not evaluate: b: conflicting values", 2},
		{"\nimport \"example.com/x\"\na: x.a", "only the standard library can be imported", 2},
		{"@extern(embed)\npackage p", "@extern reads other files", 1},
	} {
		if err := evaluate.File([]byte(c.text)).Err; err == nil || !strings.Contains(err.Message, c.want) || err.Line != c.line {
			t.Errorf("%q: got %+v, want %q on line %d", c.text, err, c.want, c.line)
		}
	}
}
