package edit

import (
	"errors"
	"slices"

	"github.com/topospread/topospread/cue"
	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread/diag"
)

// Configure takes the constraints and the settings from the functionConfig of a ResourceList, as a KRM function does.
func (a *Apply) Configure(list manifest.Site) diag.List {
	// The settings are under spec, under a ConfigMap's data, or beside kind.
	path := fieldpath.Path("functionConfig")
	for _, key := range []string{"spec", "data"} {
		if list.Node.At(path.Child(key)) != nil {
			path = path.Child(key)
			break
		}
	}
	settings := list.Node.At(path).Without("apiVersion", "kind", "metadata")
	diagnostics := a.loadConstraints(list, path, settings.Get("constraints"))
	return append(diagnostics, decode.Invalid(list, path, a.takeSettings(settings.Without("constraints"))...)...)
}

func (a *Apply) loadConstraints(list manifest.Site, path fieldpath.Path, constraints *manifest.Node) diag.List {
	if constraints == nil {
		fault := decode.Fault{Path: "constraints", Message: "is required; add the list of constraints"}
		return decode.Invalid(list, path, fault)
	}
	// A ConfigMap can hold only text.
	if docs := manifest.Parse("", []byte(constraints.Scalar())); len(docs) == 1 && docs[0].Root != nil {
		constraints = docs[0].Root
	}
	b, diagnostics, err := cue.Load("functionConfig.json", manifest.NewMap("constraints", constraints).AppendJSON(nil))
	var faults diag.List
	errors.As(err, &faults)
	a.Builder = b
	diagnostics = append(diagnostics, faults...)
	for i, d := range diagnostics {
		diagnostics[i] = list.Diagnostic(d.Severity, d.Rule, path.Join(fieldpath.Path(d.Path)), false, d.Message)
	}
	return diagnostics
}

// takeSettings takes those that are named like apply's flags.
func (a *Apply) takeSettings(settings *manifest.Node) (faults []decode.Fault) {
	texts := map[string]*string{"mode": &a.Mode, "selector": &a.Selector, "path": &a.Path}
	lists := map[string]*[]string{"kinds": &a.Kinds, "names": &a.Names, "namespaces": &a.Namespaces}
	for _, f := range settings.Fields {
		fault := decode.Fault{Path: fieldpath.Path("").Child(f.Key.Text)}
		text, list := texts[f.Key.Text], lists[f.Key.Text]
		switch {
		case text == nil && list == nil:
			known := []string{"constraints", "mode", "selector", "kinds", "names", "namespaces", "path"}
			fault.AtKey = true
			fault.Message = phrase.NotOneOf(f.Key.Text, known)
		case list != nil && f.Value.Kind == manifest.List:
			for _, item := range f.Value.Items {
				*list = append(*list, item.Scalar())
			}
		case f.Value.Kind != manifest.String:
			fault.Message = decode.Mismatch(f.Value, manifest.String)
		case list != nil:
			*list = append(*list, f.Value.Text)
		case text == &a.Mode && !slices.Contains(Modes, f.Value.Text):
			fault.Message = phrase.NotOneOf(f.Value.Text, Modes)
		default:
			*text = f.Value.Text
		}
		if fault.Message != "" {
			faults = append(faults, fault)
		}
	}
	return faults
}
