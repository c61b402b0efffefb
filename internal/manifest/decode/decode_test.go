package decode_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
)

func parse(text string) *manifest.Document { return manifest.Parse("a.yaml", []byte(text))[0] }

func TestAFaultIsToldInTermsOfWhatWasWritten(t *testing.T) {
	const rest = "topologyKey: zone, whenUnsatisfiable: DoNotSchedule"
	for _, c := range []struct {
		entry   string
		dialect decode.Dialect
		// path is that of the first fault, and empty for none.
		path   fieldpath.Path
		hasFix bool
	}{
		{"maxSkew: 1, " + rest, decode.Kubernetes, "", false},
		{`maxSkew: "2", ` + rest, decode.Kubernetes, "[0].maxSkew", true},
		{"maxSkew: 1.5, " + rest, decode.Kubernetes, "[0].maxSkew", false},
		{"max_skew: 1, " + rest, decode.Kubernetes, "[0].max_skew", true},
		{"maxSkew: 1, minDomains: null, " + rest, decode.Kubernetes, "", false},
		{"maxSkew: 1, topologyKey: zone", decode.Kubernetes, "[0].whenUnsatisfiable", true},
		{"maxSkew: 1, topologyKey: zone, labelSelector: {}", decode.Trait, "", false},
		{"topologyKey: zone", decode.Patch, "", false},
	} {
		var first decode.Fault
		if faults := decode.Constraints(parse("[{"+c.entry+"}]").Root, c.dialect).ShapeFaults(); len(faults) > 0 {
			first = faults[0]
		}
		if first.Path != c.path || (first.Fix != nil) != c.hasFix {
			t.Errorf("%s: got %+v, want the path %q and a fix: %t", c.entry, first, c.path, c.hasFix)
		}
	}
}

func TestSearchFindsListsWhereverTheyAreWritten(t *testing.T) {
	const list = "topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone}]"
	for text, want := range map[string]int{
		"web: {" + list + "}\napi: {" + list + "}":                                                2,
		"patch: |\n  spec:\n    " + list:                                                          1,
		"[{op: add, path: /spec/template/spec/topologySpreadConstraints, value: [{maxSkew: 1}]}]": 1,
		"tolerations: [{key: zone}]":                                                              0,
	} {
		doc := parse(text)
		object := slices.Collect(doc.Objects())[0]
		if got := decode.Search(doc, manifest.Site{File: "a.yaml", Object: object}); len(got) != want {
			t.Errorf("%q has %d lists, want %d", text, len(got), want)
		}
	}
}

func TestAChangeLeavesWhatATemplateAddsToTheTemplate(t *testing.T) {
	written := parse("[{maxSkew: 2, topologyKey: zone}]").Root
	built := parse("[{maxSkew: 2, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {}}]").Root
	old := decode.Constraints(built, decode.Kubernetes).Constraints
	wanted := slices.Clone(old)
	wanted[0].MaxSkew = 1
	if got := string(decode.WithChanges(written, old, wanted).YAML()); !strings.Contains(got, "maxSkew: 1") || strings.Contains(got, "labelSelector") {
		t.Errorf("got:\n%s", got)
	}
}
