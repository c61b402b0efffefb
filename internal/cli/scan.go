package cli

import (
	"bytes"
	"errors"
	"io"

	"github.com/topospread/topospread/internal/decode"
	"github.com/topospread/topospread/internal/fieldpath"
	"github.com/topospread/topospread/internal/files"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/phrase"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/rule"
	"github.com/topospread/topospread/spread/diag"
)

var manifestExtensions = []string{".yaml", ".yml", ".json", ".kyaml"}

// A scan reads manifests for a command, and decides which files of a folder are none.
type scan[T any] struct {
	// work runs in parallel on each readable document. It reports whether the
	// document concerns the command even if it is no Kubernetes object.
	work func(in files.Input, doc *manifest.Document) (result T, concerned bool)
	// each, if set, sees every document in order, before it is known whether its file counts.
	each func(doc *manifest.Document, result T)
	// file gets the results of a file that counts; skip, if set, is called for one that does not.
	file func(in files.Input, results []T) error
	skip func()
}

type scanned[T any] struct {
	result             T
	counts, isTemplate bool
}

// run returns the syntax errors, and an error for the files that could not be read.
func (s scan[T]) run(a *app, inputs []files.Input) (faults diag.List, err error) {
	var errs []error
	var state fileState[T]
	skipped := 0
	for r := range manifest.Stream(a.manifestFiles(inputs), func(i int, doc *manifest.Document) scanned[T] { return s.document(inputs[i], doc) }) {
		in := inputs[r.File]
		if r.Doc != nil {
			state.add(in, r.Doc, r.Value)
			if s.each != nil {
				s.each(r.Doc, r.Value.result)
			}
			continue
		}
		switch {
		case r.Err != nil:
			errs = append(errs, r.Err)
		case !in.Walked || state.counts && (len(state.faults) == 0 || !state.isTemplate):
			faults = append(faults, state.faults...)
			errs = append(errs, s.file(in, state.results))
		default:
			if skipped++; s.skip != nil {
				s.skip()
			}
		}
		state = fileState[T]{}
	}
	if skipped > 0 && !a.quiet {
		a.sayf("skipped %s without manifests, such as templates and other YAML", phrase.Count(skipped, "file"))
	}
	return faults, errors.Join(errs...)
}

func (s scan[T]) document(in files.Input, doc *manifest.Document) (out scanned[T]) {
	if doc.Err != nil {
		// A broken manifest is a fault even in a folder. A template is not one yet.
		out.isTemplate = manifest.IsTemplate(doc.Text)
		out.counts = len(doc.Text) == 0 || bytes.Contains(doc.Text, []byte("apiVersion")) && bytes.Contains(doc.Text, []byte("kind"))
		return out
	}
	out.result, out.counts = s.work(in, doc)
	out.counts = out.counts || doc.Root.Get("kind").Scalar() != "" && doc.Root.Get("apiVersion").Scalar() != ""
	return out
}

type fileState[T any] struct {
	results            []T
	faults             diag.List
	counts, isTemplate bool
}

func (f *fileState[T]) add(in files.Input, doc *manifest.Document, s scanned[T]) {
	f.counts, f.isTemplate = f.counts || s.counts, f.isTemplate || s.isTemplate
	if doc.Err != nil {
		f.faults = append(f.faults, doc.Err.Diagnostic(in.Name))
	} else {
		f.results = append(f.results, s.result)
	}
}

func (a *app) manifestFiles(inputs []files.Input) []manifest.File {
	list := make([]manifest.File, len(inputs))
	for i, in := range inputs {
		list[i] = manifest.File{Name: in.Name, Open: func() (io.ReadCloser, error) { return a.open(in.Name) }}
	}
	return list
}

// invalid converts faults whose paths start at base.
func invalid(site manifest.Site, base fieldpath.Path, faults ...decode.Fault) diag.List {
	var list diag.List
	for _, f := range faults {
		list = append(list, site.Diagnostic(diag.Error, rule.Invalid, base.Join(f.Path), f.AtKey, f.Message))
	}
	return list
}

// conclude writes diagnostics of any files to stderr, and returns what the command should end with.
func (a *app) conclude(inputs []files.Input, list diag.List, err error) error {
	sortByFile(inputs, list)
	_ = a.text(a.stderr).Write(a.stderr, list) // there is nowhere else to say it
	if err == nil && list.Err() != nil {
		return errFault
	}
	return err
}

func sortByFile(inputs []files.Input, list diag.List) {
	names := make([]string, len(inputs))
	for i, in := range inputs {
		names[i] = in.Name
	}
	report.Sort(list, names...)
}
