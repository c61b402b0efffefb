package cue

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render/evaluate"
	"github.com/topospread/topospread/internal/render/vela"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

// MaxSize is the size in bytes of the largest input.
const MaxSize = 1 << 20

// A use is one set of parameters: a document of a parameter file, or a trait's properties in an Application.
type use struct {
	object                 manifest.Object
	path                   fieldpath.Path // from the object to the parameters
	application, component string
	isOverride             bool   // it stands in an override policy
	isOnCronJob            bool   // its definition puts the list under spec.jobTemplate
	patch                  []byte // as JSON, once CUE has accepted the parameters
}

func (u *use) parameter() *manifest.Node { return u.object.Node.At(u.path) }

func (u *use) at(path fieldpath.Path, atKey bool) place {
	return placeIn(u.object, u.path.Join(path), atKey)
}

// A place is where a diagnostic points.
type place struct {
	manifest.Position
	object string
	path   fieldpath.Path
}

func placeIn(o manifest.Object, path fieldpath.Path, atKey bool) place {
	return place{Position: o.Node.Locate(path, atKey), object: o.String(), path: path}
}

var top = place{Position: manifest.Position{Line: 1, Column: 1}}

// read finds the uses in src.
func (f *file) read(src []byte) {
	for _, doc := range f.documents(src) {
		for object := range doc.Objects() {
			known := len(f.uses)
			f.classify(object)
			for _, u := range f.uses[known:] {
				f.refuseDuplicates(u, doc.Duplicates)
			}
		}
	}
}

// documents parses src, reports what cannot be read, and keeps the definitions in it.
func (f *file) documents(src []byte) []*manifest.Document {
	if len(src) > MaxSize {
		message := fmt.Sprintf("the file is larger than the limit of %d MiB for parameters", MaxSize>>20)
		f.report(top, diag.Error, rule.Limit, message)
		return nil
	}
	if mayBeCUE(f.name) {
		if d := vela.DefinitionInCUE(src); d != nil {
			f.definitions = []*vela.Definition{d}
			return nil
		}
	}
	docs := parse(f.name, src)
	for _, doc := range docs {
		f.definitions = append(f.definitions, vela.DefinitionsOf(doc)...)
		if doc.Err != nil {
			f.report(place{Position: doc.Err.Position}, diag.Error, doc.Err.Rule(), doc.Err.Message)
		}
	}
	return docs
}

func mayBeCUE(name string) bool {
	return !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
}

func parse(name string, src []byte) []*manifest.Document {
	if strings.EqualFold(path.Ext(name), ".cue") {
		return []*manifest.Document{evaluate.File(src)}
	}
	docs := manifest.Parse(name, src)
	// CUE with a hidden field can also be YAML, but means something else.
	isHidden := func(f manifest.Field) bool { return strings.HasPrefix(f.Key.Text, "_") }
	isInDoubt := len(docs) == 1 && (docs[0].Err != nil || slices.ContainsFunc(docs[0].Root.Entries(), isHidden))
	if mayBeCUE(name) && isInDoubt {
		if doc := evaluate.File(src); doc.Err == nil {
			return []*manifest.Document{doc}
		}
	}
	return docs
}

func (f *file) classify(o manifest.Object) {
	refuse := func(path fieldpath.Path, message string) {
		f.report(placeIn(o, path, true), diag.Error, rule.NotParameters, message)
	}
	app, isApplication := vela.Read(o)
	switch n := o.Node; {
	case isApplication:
		f.readApplication(o, app)
	case n.Get("constraints") != nil, misspeltConstraints(n) != "":
		f.uses = append(f.uses, &use{object: o})
	case o.Kind != "":
		if f.firstOtherKind == nil {
			f.firstOtherKind = ptr.To(placeIn(o, "kind", false))
		}
	case n.Kind == manifest.List:
		refuse("", `a parameter file is not a bare list; put the line "constraints:" above it`)
	case n.Get(workload.ConstraintsField) != nil:
		refuse(workload.ConstraintsField,
			`this is the field's name in a pod spec; in a parameter file, write "constraints:"`)
	case n.Get("topologyKey") != nil, n.Get("maxSkew") != nil:
		refuse("", `this is a single constraint; make it an entry of a list under "constraints:"`)
	case n.Get("properties", "constraints") != nil:
		refuse("properties", `this is a trait of an Application; in a parameter file, start with "constraints:"`)
	default:
		refuse("", "this is neither a parameter file nor a KubeVela Application; "+
			`a parameter file is a list under "constraints:"`)
	}
}

func misspeltConstraints(parameter *manifest.Node) string {
	for _, field := range parameter.Entries() {
		_, near := phrase.Nearest(field.Key.Text, []string{"constraints"})
		if near && field.Value.Kind == manifest.List {
			return field.Key.Text
		}
	}
	return ""
}

func (f *file) refuseDuplicates(u *use, duplicates []manifest.Duplicate) {
	for _, d := range duplicates {
		if parameters := u.object.Path.Join(u.path); d.Path.Within(parameters) {
			rest := string(d.Path[len(parameters):])
			path := u.path.Join(fieldpath.Path(strings.TrimPrefix(rest, ".")))
			at := place{Position: d.Again, object: u.object.String(), path: path}
			f.report(at, diag.Error, rule.Syntax, d.Message())
		}
	}
}

// requireUse explains a file without parameters.
// ifUnused is the severity for an Application that does not use the trait.
func (f *file) requireUse(ifUnused diag.Severity) {
	switch {
	case len(f.uses) > 0, f.diagnostics.Err() != nil, f.usesPreset && ifUnused == diag.Note:
	case f.usesPreset:
		f.report(*f.firstApplication, ifUnused, rule.NotParameters,
			"no component gives the trait constraints of its own, and its preset is not known here")
	case f.firstApplication != nil:
		names := append([]string{traitName}, f.options.traitNames...)
		f.report(*f.firstApplication, ifUnused, rule.NotParameters, "no component uses the trait "+phrase.Or(names))
	case len(f.definitions) > 0:
		f.report(top, ifUnused, rule.NotParameters, "this is a definition; give it with the Applications that use it")
	case f.firstOtherKind != nil:
		f.report(*f.firstOtherKind, diag.Error, rule.NotParameters,
			"this is a manifest, not a parameter file or a KubeVela Application; "+
				"check it with topospread lint, or get its parameters with topospread import")
	default:
		f.report(top, diag.Error, rule.NotParameters,
			`the file is empty; a parameter file is a list under "constraints:"`)
	}
}
