package cue

import (
	"encoding/json"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/encoding/openapi"

	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/spread"
)

// A form is the part of an OpenAPI schema that a platform shows to the trait's users.
type form struct {
	Description string
	Default     json.RawMessage
	Minimum     *int
	Required    []string
	Items       *form
	Properties  map[string]form
}

// formOf converts a definition's parameter block as KubeVela does.
func formOf(t *testing.T, d Definition) form {
	context := cuecontext.New()
	definition := context.CompileString(string(fixture.Must(d.CUE())(t)) + "context: _")
	parameter := definition.LookupPath(cue.ParsePath("template.parameter"))
	root := context.CompileString("#parameter: {...}").FillPath(cue.MakePath(cue.Def("parameter")), parameter)
	document := fixture.Must(openapi.Generate(root, &openapi.Config{ExpandReferences: true}))(t)
	schema := context.BuildFile(document).LookupPath(cue.ParsePath("components.schemas.parameter"))
	return fixture.Decode[form](t, fixture.Must(schema.MarshalJSON())(t))
}

func TestTheDropInsFormRequiresConstraintsAsTheOriginalsDoes(t *testing.T) {
	for _, flavor := range []Flavor{KubeVela, Spectro} {
		if required := formOf(t, Definition{Flavor: flavor}).Required; len(required) != 1 || required[0] != "constraints" {
			t.Errorf("%s requires %v", flavor, required)
		}
	}
}

func TestAStrictFormCarriesItsMinimums(t *testing.T) {
	for _, isStrict := range []bool{false, true} {
		entry := formOf(t, Definition{Strict: isStrict}).Properties["constraints"].Items
		for _, name := range []string{"maxSkew", "minDomains"} {
			minimum := entry.Properties[name].Minimum
			if isOne := minimum != nil && *minimum == 1; isOne != isStrict {
				t.Errorf("strict is %v, and %s has a minimum of 1: %v", isStrict, name, isOne)
			}
		}
	}
}

func TestNoFormShowsHonorAsTheDefaultUnexplained(t *testing.T) {
	for _, d := range []Definition{{}, {Flavor: Spectro}, {Strict: true}, {Mode: Merge}, {Defaults: spread.RequireZones()}} {
		policy := formOf(t, d).Properties["constraints"].Items.Properties["nodeTaintsPolicy"]
		if !strings.Contains(policy.Description, "when absent, Kubernetes uses Ignore") {
			t.Errorf("%+v describes nodeTaintsPolicy as %q", d, policy.Description)
		}
		if hasDefault := policy.Default != nil; hasDefault != d.isDropIn() {
			t.Errorf("%+v shows the default %s, which only a drop-in keeps", d, policy.Default)
		}
	}
}

func TestAPresetSaysWhatItApplies(t *testing.T) {
	d := Definition{Defaults: spread.RequireZones(), Budget: true}
	description := d.defaultDescription()
	for _, text := range []string{description, formOf(t, d).Properties["constraints"].Description} {
		for _, c := range d.Defaults.Constraints() {
			if !strings.Contains(text, c.String()) {
				t.Errorf("%q does not name %s", text, c)
			}
		}
	}
	if !strings.Contains(description, "PodDisruptionBudget") || !strings.Contains(string(fixture.Must(d.CUE())(t)), description) {
		t.Errorf("the definition lacks the description %q, or that lacks the budget", description)
	}
}
