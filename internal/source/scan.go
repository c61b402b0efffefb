package source

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"sync"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/follow"
	"github.com/topospread/topospread/internal/render/operator"
	"github.com/topospread/topospread/internal/render/vela"
	"github.com/topospread/topospread/spread/diag"
)

// A Document is a document of a manifest, an item of a long List, or a whole Terraform file.
type Document struct {
	Input Input
	// Document has no text for Terraform.
	*manifest.Document
	// Objects are as they are written. [Document.Deployed] has what they make.
	Objects []Item
	// Account is where the work on this document records what it judges and passes over.
	Account Account

	// definitions are for its Applications and its operators' resources.
	definitions follow.Definitions
	faults      diag.List
	// cause is why the file is passed over if none of its documents is wanted.
	cause *Cause
	// isWanted says that it has, or was meant to have, a Kubernetes object.
	isWanted bool
}

// A Scan reads inputs for a command. It decides which files of a folder hold nothing for it.
type Scan[T any] struct {
	// Work runs in parallel on each document that can be read.
	Work func(*Document) T
	// Each, if set, sees every document in order, before it is known whether its file is wanted.
	// The objects are gone by then.
	Each func(*Document, *T)
	// File, if set, gets the results of a file that is wanted. Skip, if set, is called for one that is not.
	File func(Input, []T) error
	Skip func()
}

// A scanned is what came of a document, or with no document marks the end of a file.
type scanned[T any] struct {
	input  Input
	doc    *Document
	result T
	err    error
}

// An InputError says why one input could not be read or built.
type InputError struct {
	Input Input
	Err   error
}

func (e *InputError) Error() string { return e.Err.Error() }
func (e *InputError) Unwrap() error { return e.Err }

// Run returns the faults that keep documents from being read, and an error for the inputs that could not be.
func (s Scan[T]) Run(r *Reader, inputs []Input) (faults diag.List, err error) {
	var errs []error
	var file fileState[T]
	for next := range inParallel(s.jobs(r, inputs)) {
		if next.doc != nil {
			if s.Each != nil {
				s.Each(next.doc, &next.result)
			}
			file.add(next.doc, next.result)
			continue
		}
		switch {
		case next.err == nil && !file.hasWanted && r.passOverProgram(next.input):
			if s.Skip != nil {
				s.Skip()
			}
		case next.err == nil && file.isWanted(next.input):
			faults = append(faults, file.faults...)
			next.err = s.accept(r, next.input, &file)
		default:
			next.err = s.skip(r, next, &file)
		}
		if next.err != nil {
			errs = append(errs, &InputError{next.input, next.err})
		}
		file = fileState[T]{}
	}
	return faults, errors.Join(errs...)
}

// Collect runs work on each document, and returns the results of the files that are wanted.
func Collect[T any](r *Reader, inputs []Input, work func(*Document) T) (all []T, faults diag.List, err error) {
	faults, err = Scan[T]{Work: work, File: func(_ Input, results []T) error {
		all = append(all, results...)
		return nil
	}}.Run(r, inputs)
	return all, faults, err
}

func (s Scan[T]) accept(r *Reader, in Input, file *fileState[T]) error {
	r.Account.add(file.account)
	r.Account.Files++
	if file.isBroken {
		r.Account.PassOverFile(Unreadable, in.Name)
	}
	if s.File == nil {
		return nil
	}
	return s.File(in, file.results)
}

func (s Scan[T]) skip(r *Reader, end scanned[T], file *fileState[T]) error {
	if s.Skip != nil {
		s.Skip()
	}
	if b := end.input.Build; b != nil && b.Err != nil {
		return r.Account.passOverBuild(b)
	}
	r.Account.PassOverFile(file.cause(end.err), end.input.Name)
	return end.err
}

func (s Scan[T]) jobs(r *Reader, inputs []Input) iter.Seq[job[scanned[T]]] {
	return func(yield func(job[scanned[T]]) bool) {
		definitions := sync.OnceValue(func() vela.Definitions { return r.definitionsFor(inputs) })
		adapters := r.adapters()
		for _, in := range inputs {
			end := scanned[T]{input: in}
			for doc, err := range r.documents(in, adapters, definitions) {
				if err != nil {
					end.err = err
				} else if !yield(job[scanned[T]]{doc.size, func() scanned[T] { return s.work(doc.read()) }}) {
					return
				}
			}
			if !yield(job[scanned[T]]{1, func() scanned[T] { return end }}) {
				return
			}
		}
	}
}

func (s Scan[T]) work(doc *Document) scanned[T] {
	out := scanned[T]{input: doc.Input, doc: doc}
	if doc.Err == nil && doc.cause == nil {
		out.result = s.Work(doc)
		doc.isWanted = doc.isWanted || doc.Account.Workloads+doc.Account.Lists > 0
	}
	doc.Root, doc.Objects = nil, nil
	return out
}

// An unread is a document that has been cut from its input, and can be read on any core.
type unread struct {
	size int
	read func() *Document
}

// documents ends after an error.
func (r *Reader) documents(
	in Input, adapters operator.Adapters, definitions func() vela.Definitions,
) iter.Seq2[unread, error] {
	return func(yield func(unread, error) bool) {
		if read, limit := wholeFileReader(in); read != nil {
			src, err := r.ReadAtMost(in, limit)
			yield(unread{len(src), func() *Document { return read(in, src) }}, err)
			return
		}
		from, err := r.open(in)
		if err != nil {
			yield(unread{}, err)
			return
		}
		var run vela.DryRun
		for doc, err := range r.notingDefinitions(in, manifest.Split(from)) {
			if err != nil {
				yield(unread{}, errors.Join(from.Close(), err))
				return
			}
			next := &Document{Input: in, Document: doc, definitions: follow.Definitions{Adapters: adapters}}
			if vela.MayHoldApplication(doc.Text) {
				next.definitions.Vela = definitions()
			}
			read := next.parse
			if in.topology != "" && cmp.Or(run.Advance(doc), in.topology) != in.topology {
				read = func() *Document { return next }
			}
			if !yield(unread{len(doc.Text), read}, nil) {
				_ = from.Close() // nobody is left to hear of it
				return
			}
		}
		if err := from.Close(); err != nil {
			yield(unread{}, err)
		}
	}
}

// A fileState gathers the documents of one file.
type fileState[T any] struct {
	results []T
	faults  diag.List
	account Account

	hasWanted, isBroken, isTemplate, namesConstraints bool
	// givenCause is the reason to pass over the file that one of its documents has given.
	givenCause *Cause
}

func (f *fileState[T]) add(doc *Document, result T) {
	f.account.add(doc.Account)
	f.faults = append(f.faults, doc.faults...)
	f.hasWanted = f.hasWanted || doc.isWanted
	f.namesConstraints = f.namesConstraints || TemplateCause(doc.Text) == TemplateWithConstraints
	switch {
	case doc.cause != nil:
		f.givenCause = doc.cause
	case doc.Err != nil:
		f.isBroken = true
		f.isTemplate = f.isTemplate || doc.IsTemplate()
	default:
		f.results = append(f.results, result)
	}
}

// isWanted takes a broken manifest for a fault even in a folder. A template is not one yet.
func (f *fileState[T]) isWanted(in Input) bool {
	return !in.Walked || f.hasWanted && !f.isTemplate
}

func (f *fileState[T]) cause(err error) *Cause {
	switch {
	case f.givenCause != nil:
		return f.givenCause
	case f.isTemplate && f.namesConstraints:
		return TemplateWithConstraints
	case f.isTemplate:
		return Template
	case f.isBroken, err != nil:
		return Unreadable
	}
	return OtherFile
}

// wholeFileReader returns how to read a file that is no manifest, and its limit. It returns nil for a manifest.
func wholeFileReader(in Input) (read func(Input, []byte) *Document, limit int64) {
	switch extension := extensionOf(in.Name); {
	case in.isOutput():
	case isTerraform(in.Name):
		return readTerraform, terraformLimit
	case extension == ".cue":
		return readCUE, manifest.MaxObjectSize
	case in.Walked && slices.Contains(render.TemplateExtensions, extension):
		return readTemplate, manifest.MaxObjectSize
	}
	return nil, 0
}

func readTemplate(in Input, src []byte) *Document {
	return &Document{Input: in, Document: &manifest.Document{}, cause: TemplateCause(src)}
}
