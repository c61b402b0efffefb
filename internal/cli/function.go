package cli

import (
	"errors"
	"slices"

	"github.com/topospread/topospread/cue"
	"github.com/topospread/topospread/internal/decode"
	"github.com/topospread/topospread/internal/fieldpath"
	"github.com/topospread/topospread/internal/files"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/phrase"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/diag"
)

// configureAsFunction reads apply's settings from the functionConfig of a ResourceList on stdin, and leaves stdin to be read again.
func (a *app) configureAsFunction(job *applier, inputs []files.Input) (spread.Builder, error) {
	if len(inputs) != 1 || inputs[0].Name != files.Stdin {
		return spread.Builder{}, errNoParams
	}
	src, err := a.keepStdin()
	if err != nil {
		return spread.Builder{}, err
	}
	docs := manifest.Parse(files.Stdin, src)
	if len(docs) == 0 || docs[0].Root.Get("kind").Scalar() != "ResourceList" {
		return spread.Builder{}, errNoParams
	}
	list := manifest.Site{File: files.Stdin, Object: manifest.Object{Node: docs[0].Root}}

	// The settings are under spec, under a ConfigMap's data, or beside kind.
	path := fieldpath.Path("functionConfig")
	for _, key := range []string{"spec", "data"} {
		if list.Node.At(path.Child(key)) != nil {
			path = path.Child(key)
			break
		}
	}
	settings := list.Node.At(path).Without("apiVersion", "kind", "metadata")
	b, diagnostics := functionConstraints(list, path, settings.Get("constraints"))
	diagnostics = append(diagnostics, invalid(list, path, job.configure(settings.Without("constraints"))...)...)
	return b, a.conclude(inputs, diagnostics, nil)
}

func functionConstraints(list manifest.Site, path fieldpath.Path, constraints *manifest.Node) (spread.Builder, diag.List) {
	if constraints == nil {
		return spread.Builder{}, invalid(list, path, decode.Fault{Path: "constraints", Message: "is required; add the list of constraints"})
	}
	// A ConfigMap can hold only text.
	if docs := manifest.Parse("", []byte(constraints.Scalar())); len(docs) == 1 && docs[0].Root != nil {
		constraints = docs[0].Root
	}
	b, diagnostics, err := cue.Load("functionConfig.json", manifest.NewMap("constraints", constraints).AppendJSON(nil))
	var faults diag.List
	errors.As(err, &faults)
	diagnostics = append(diagnostics, faults...)
	for i, d := range diagnostics {
		diagnostics[i] = list.Diagnostic(d.Severity, d.Rule, path.Join(fieldpath.Path(d.Path)), false, d.Message)
	}
	return b, diagnostics
}

// configure takes settings that are named like apply's flags.
func (j *applier) configure(settings *manifest.Node) (faults []decode.Fault) {
	texts := map[string]*string{"mode": &j.mode, "selector": &j.selector, "path": &j.path}
	lists := map[string]*[]string{"kinds": &j.kinds, "names": &j.names, "namespaces": &j.namespaces}
	for _, f := range settings.Fields {
		fault := decode.Fault{Path: fieldpath.Path("").Child(f.Key.Text)}
		switch text, list := texts[f.Key.Text], lists[f.Key.Text]; {
		case text == nil && list == nil:
			fault.AtKey, fault.Message = true, phrase.NotOneOf(f.Key.Text, []string{"constraints", "mode", "selector", "kinds", "names", "namespaces", "path"})
		case list != nil && f.Value.Kind == manifest.List:
			for _, item := range f.Value.Items {
				*list = append(*list, item.Scalar())
			}
		case f.Value.Kind != manifest.String:
			fault.Message = decode.Mismatch(f.Value, manifest.String)
		case list != nil:
			*list = append(*list, f.Value.Text)
		case text == &j.mode && !slices.Contains(applyModes, f.Value.Text):
			fault.Message = phrase.NotOneOf(f.Value.Text, applyModes)
		default:
			*text = f.Value.Text
		}
		if fault.Message != "" {
			faults = append(faults, fault)
		}
	}
	return faults
}
