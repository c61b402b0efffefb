// Package edit changes manifests, and no other byte of them: it applies
// constraints, prunes them, and makes lint's fixes.
package edit

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/topospread/topospread/internal/edit/origin"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

// A Destination says what becomes of edited files. With neither Write nor Diff, they go to Out.
type Destination struct {
	Write, Diff bool
	Out         io.Writer
	// OutIsTerminal makes a diff safe to show.
	OutIsTerminal bool
}

func (d Destination) check(inputs []source.Input) error {
	if d.Write && d.Diff {
		return errors.New("-w and --diff exclude each other; choose one")
	}
	if i := slices.IndexFunc(inputs, func(in source.Input) bool { return !in.IsFile() }); d.Write && i >= 0 {
		return fmt.Errorf("%s cannot be changed in place; name the files, or use --diff", inputs[i].Name)
	}
	return nil
}

// A Tally is what an edit did, or with Diff would do. Nothing was delivered if a diagnostic is an error.
type Tally struct {
	// Changes names each thing that was changed, and Kept counts those that were left, by the reason.
	Changes     []string
	Kept        map[string]int
	Files       int
	Diagnostics diag.List
}

// A plan is what is to be done to one document, and what there is to say of it.
type plan struct {
	edits       []manifest.Edit
	diagnostics diag.List
	changes     []string
	kept        []string
	// splices are worked out from the edits, unless the planner sets them.
	splices []manifest.Splice
	// added are those for new documents.
	added []manifest.Splice
}

// add puts an object after a document, and reports whether the file can take one there.
func (p *plan) add(doc *source.Document, object *manifest.Node) bool {
	splice, ok := doc.After(object)
	if ok {
		p.added = append(p.added, splice)
	}
	return ok
}

// rewrite edits inputs as planner says, and delivers them, or nothing if there is a fault or an error.
func rewrite(
	r *source.Reader, inputs []source.Input, to Destination, planner func(*source.Document) plan,
) (Tally, error) {
	out := Tally{Kept: map[string]int{}}
	if err := to.check(inputs); err != nil {
		return out, err
	}
	sink := newSink(r.Checkout(), to, inputs)
	defer sink.close()
	faults, err := source.Scan[plan]{
		Work: func(doc *source.Document) plan { return planner(doc).spliced(doc) },
		Each: func(doc *source.Document, p *plan) {
			sink.add(doc.Document, p.splices)
			p.splices = nil
		},
		File: func(in source.Input, plans []plan) error {
			for _, p := range plans {
				out.add(p)
			}
			if sink.changed {
				out.Files++
			}
			return sink.endFile(in.Name)
		},
		Skip: sink.dropFile,
	}.Run(r, inputs)
	if out.hasFailed(faults, err) {
		return out, err
	}
	return out, sink.deliver()
}

// hasFailed takes in how a scan has ended.
func (o *Tally) hasFailed(faults diag.List, err error) bool {
	o.Diagnostics = append(o.Diagnostics, faults...)
	if err == nil && o.Diagnostics.Err() == nil {
		return false
	}
	// Notes and warnings would speak of changes that are not made.
	o.Diagnostics = slices.DeleteFunc(o.Diagnostics, func(d diag.Diagnostic) bool { return d.Severity != diag.Error })
	return true
}

func (p plan) spliced(doc *source.Document) plan {
	if doc.IsEncrypted() && len(p.edits)+len(p.splices)+len(p.added) > 0 {
		warning := diag.Diagnostic{
			Rule: rule.Edit, Severity: diag.Warning, Message: origin.Encrypted("this file").Error(),
			File: doc.Input.Name, Line: doc.Line, Column: 1,
		}
		return plan{diagnostics: diag.List{warning}}
	}
	if p.splices != nil {
		return p
	}
	splices, refusal := doc.Edit(p.edits...)
	if refusal != nil {
		d := refusal.Diagnostic(doc.Input.Name)
		d.Rule = rule.Edit
		p.diagnostics = append(p.diagnostics, d)
	}
	p.splices = slices.Concat(splices, p.added)
	p.edits = nil
	return p
}

func (o *Tally) add(p plan) {
	o.Changes = append(o.Changes, p.changes...)
	o.Diagnostics = append(o.Diagnostics, p.diagnostics...)
	for _, reason := range p.kept {
		o.Kept[reason]++
	}
}
