package source

import (
	"errors"
	"regexp"
	"slices"

	"github.com/topospread/topospread/cue"
	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render/vela"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

// ParameterExtensions are those of the files that may hold parameters.
var ParameterExtensions = []string{".yaml", ".yml", ".json", ".cue"}

// A ParameterFile is the text of one, or of an Application.
type ParameterFile struct {
	Name string
	Text []byte
}

// ReadParameters reads the file at a path, which may be "-".
func (r *Reader) ReadParameters(path string) (ParameterFile, error) {
	in, err := r.File(path)
	if err != nil {
		return ParameterFile{}, err
	}
	text, err := r.ReadAtMost(in, cue.MaxSize)
	return ParameterFile{in.Name, text}, err
}

// Place gives diagnostics on a builder their place in the file that it was loaded from.
// They get a line if it is a parameter file in YAML or JSON.
func (f ParameterFile) Place(list diag.List) {
	root := manifest.Parse(f.Name, f.Text)[0].Root
	for i, d := range list {
		list[i].File = f.Name
		if root.Get("constraints") != nil {
			at := root.Locate(fieldpath.Path(d.Path), false)
			list[i].Line, list[i].Column = at.Line, at.Column
		}
	}
}

// A parameterInput is an input that has been read, unless there is an error.
type parameterInput struct {
	Input
	src []byte
	err error
}

// readWithDefinitions returns an option for each input, which adds KubeVela's definitions in it.
func (r *Reader) readWithDefinitions(inputs []Input) (read []parameterInput, definitions []cue.Option) {
	for _, in := range inputs {
		src, err := r.ReadAtMost(in, cue.MaxSize)
		read = append(read, parameterInput{in, src, err})
		if len(inputs) > 1 && len(vela.DefinitionsIn(in.Name, src)) > 0 {
			definitions = append(definitions, cue.Definitions(in.Name, src))
		}
	}
	return read, definitions
}

// Vet checks the parameter files and Applications among inputs.
func (r *Reader) Vet(inputs []Input, options ...cue.Option) (findings diag.List, err error) {
	var errs []error
	read, definitions := r.readWithDefinitions(inputs)
	options = slices.Concat(options, definitions)
	for _, in := range read {
		found, cause := diag.List(nil), Unreadable
		if in.err == nil {
			found, cause = vet(in.Input, in.src, options)
		}
		switch {
		case len(definitions) > 0 && in.holdsOnlyDefinitions():
			found = nil
			r.Account.Files++
		case cause == nil:
			r.Account.Files++
		default:
			r.Account.PassOverFile(cause, in.Name)
		}
		findings = append(findings, found...)
		errs = append(errs, in.err)
	}
	return findings, errors.Join(errs...)
}

// Render renders the parameter files and Applications among inputs. In a folder, other files are passed over.
func (r *Reader) Render(inputs []Input, options ...cue.Option) (patches []cue.Patch, found diag.List, err error) {
	var errs []error
	read, definitions := r.readWithDefinitions(inputs)
	options = slices.Concat(options, definitions)
	for _, in := range read {
		errs = append(errs, in.err)
		if in.err != nil || len(definitions) > 0 && in.holdsOnlyDefinitions() || in.isPassedOver(options) {
			continue
		}
		rendered, warnings, err := cue.Render(in.Name, in.src, options...)
		var faults diag.List
		errors.As(err, &faults)
		patches, found = append(patches, rendered...), slices.Concat(found, warnings, faults)
	}
	return patches, found, errors.Join(errs...)
}

func (in parameterInput) isPassedOver(options []cue.Option) bool {
	if !in.Walked {
		return false
	}
	_, cause := vet(in.Input, in.src, options)
	return cause != nil
}

func (in parameterInput) holdsOnlyDefinitions() bool {
	if len(vela.DefinitionsIn(in.Name, in.src)) == 0 {
		return false
	}
	for _, doc := range manifest.Parse(in.Name, in.src) {
		for o := range doc.Objects() {
			if _, isApplication := vela.Read(o); isApplication {
				return false
			}
		}
	}
	return true
}

// parameterMarks matches the key constraints at the top of YAML, CUE or JSON, or the trait in an Application.
var parameterMarks = regexp.MustCompile(`(?m)^constraints\s*:` +
	`|\A\s*\{\s*"?constraints"?\s*:` +
	`|\btype"?:\s*["']?topologyspreadconstraints`)

// vet returns a cause if the file is not one to check. A file that was merely
// found in a folder and cannot be read is one only if it looks like parameters.
func vet(in Input, src []byte, options []cue.Option) (diag.List, *Cause) {
	if !in.Walked {
		return cue.Vet(in.Name, src, options...), nil
	}
	text, _ := manifest.Text(src)
	marked := parameterMarks.Match(text)
	isCUE := extensionOf(in.Name) == ".cue"
	if !marked && isCUE {
		return nil, OtherFile // evaluating other CUE could take long
	}
	found := cue.Vet(in.Name, src, options...)
	isUnreadable := slices.ContainsFunc(found, func(d diag.Diagnostic) bool {
		return d.Rule == rule.Syntax || d.Rule == rule.Limit
	})
	holdsOther := len(found) > 0 && !slices.ContainsFunc(found, func(d diag.Diagnostic) bool {
		return d.Rule != rule.NotParameters
	})
	switch {
	case marked && isUnreadable && !isCUE && holdsTemplate(in.Name, src):
		return nil, TemplateWithConstraints
	case holdsOther, isUnreadable && !marked:
		return nil, OtherFile
	}
	return found, nil
}

func holdsTemplate(name string, src []byte) bool {
	return slices.ContainsFunc(manifest.Parse(name, src), (*manifest.Document).IsTemplate)
}

// ReadResourceList returns what a KRM function's input holds beside its items. ok is false for any other input.
// The input can be scanned again.
func (r *Reader) ReadResourceList(in Input) (list manifest.Site, ok bool, err error) {
	if err := r.Keep([]Input{in}); err != nil {
		return list, false, err
	}
	list.File = in.Name
	_, err = Scan[*manifest.Node]{
		Work: func(doc *Document) *manifest.Node { return doc.Root.Only("kind", "functionConfig") },
		Each: func(_ *Document, n **manifest.Node) {
			if kind := (*n).Get("kind").Scalar(); kind == "" || kind == "ResourceList" { // a long one comes in pieces
				list.Node = list.Node.Merged(*n)
			}
		},
	}.runUncounted(r, in)
	return list, list.Node.Get("kind").Scalar() == "ResourceList", err
}
