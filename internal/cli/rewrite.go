package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/topospread/topospread/internal/files"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/rule"
	"github.com/topospread/topospread/spread/diag"
)

// A destination says what becomes of edited files. With neither field set, they go to stdout.
type destination struct{ write, diff bool }

func (d *destination) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&d.write, "write", "w", false, "change the files in place")
	cmd.Flags().BoolVar(&d.diff, "diff", false, "print a unified diff, and exit with 1 if there is one")
}

func (d destination) check(inputs []files.Input) error {
	if d.write && d.diff {
		return errors.New("-w and --diff exclude each other; choose one")
	}
	if d.write && slices.ContainsFunc(inputs, func(in files.Input) bool { return in.Name == files.Stdin }) {
		return errors.New("stdin cannot be changed in place; name the files")
	}
	return nil
}

// verb chooses the form for a summary.
func (d destination) verb(infinitive, past string) string {
	if d.diff {
		return "would " + infinitive
	}
	return past
}

// verdict makes a diff that is not empty end the command with 1.
func (d destination) verdict(changedFiles int) error {
	if d.diff && changedFiles > 0 {
		return errFault
	}
	return nil
}

// A plan is what a command wants done to one document, and what it has to say of it.
type plan[T any] struct {
	edits       []manifest.Edit
	diagnostics diag.List
	remarks     []T
	// splices are worked out from the edits, unless the planner sets them.
	splices []manifest.Splice
}

// A rewritten is the outcome of a rewrite.
type rewritten[T any] struct {
	remarks     []T
	diagnostics diag.List
	files       int // that change
}

// rewrite edits inputs as planner says, and delivers them, or nothing if there
// is a fault or an error. planner returns nil for a document that does not concern it.
func rewrite[T any](a *app, inputs []files.Input, to destination, planner func(files.Input, *manifest.Document) *plan[T]) (out rewritten[T], err error) {
	if err := to.check(inputs); err != nil {
		return out, err
	}
	sink := &sink{to: to, several: len(inputs) > 1, escape: a.stdout.terminal}
	defer sink.spool.Close()
	if to.write {
		sink.batch = files.NewBatch(inputs)
		defer sink.batch.Close()
	}
	faults, err := scan[*plan[T]]{
		work: func(in files.Input, doc *manifest.Document) (*plan[T], bool) {
			p := planner(in, doc)
			if p != nil && p.splices == nil {
				var refusal *manifest.Error
				if p.splices, refusal = doc.Edit(p.edits...); refusal != nil {
					d := refusal.Diagnostic(in.Name)
					d.Rule = rule.Edit
					p.diagnostics = append(p.diagnostics, d)
				}
				p.edits = nil
			}
			return p, p != nil
		},
		each: func(doc *manifest.Document, p *plan[T]) {
			if p == nil {
				sink.add(doc, nil)
				return
			}
			sink.add(doc, p.splices)
			p.splices = nil
		},
		file: func(in files.Input, plans []*plan[T]) error {
			for _, p := range plans {
				if p != nil {
					out.remarks, out.diagnostics = append(out.remarks, p.remarks...), append(out.diagnostics, p.diagnostics...)
				}
			}
			if sink.changed {
				out.files++
			}
			return sink.endFile(in.Name)
		},
		skip: sink.dropFile,
	}.run(a, inputs)
	if out.diagnostics = append(out.diagnostics, faults...); err != nil || out.diagnostics.Err() != nil {
		return out, err
	}
	if to.write {
		return out, sink.batch.Commit()
	}
	_, err = sink.spool.WriteTo(a.stdout)
	return out, err
}
