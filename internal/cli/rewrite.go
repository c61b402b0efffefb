package cli

import (
	"bytes"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"github.com/topospread/topospread/internal/files"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/phrase"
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

// A sink gathers edited documents into files, a stream or a diff.
type sink struct {
	to      destination
	several bool // files go into one stream
	escape  bool // a diff goes to a terminal
	spool   files.Spool
	batch   *files.Batch

	// Of the current file:
	start    int64 // in spool
	changed  bool
	endsLine bool
	before   []byte       // for a diff
	edits    []udiff.Edit // to before
}

func (s *sink) add(doc *manifest.Document, splices []manifest.Splice) {
	s.changed = s.changed || len(splices) > 0
	switch text := manifest.Apply(doc.Text, splices); {
	case s.to.diff:
		for _, splice := range splices {
			s.edits = append(s.edits, udiff.Edit{Start: len(s.before) + splice.Start, End: len(s.before) + splice.End, New: splice.Text})
		}
		s.before = append(s.before, doc.Text...)
	case s.to.write || !s.several:
		s.spool.Append(doc.Encoding.Encode(text))
	default:
		// One stream can have but one encoding.
		text = bytes.TrimPrefix(text, []byte("\ufeff"))
		if s.start > 0 && s.spool.Len() == s.start && !bytes.HasPrefix(text, []byte("---")) {
			s.spool.Append([]byte("---\n"))
		}
		s.spool.Append(text)
		s.endsLine = bytes.HasSuffix(text, []byte("\n"))
	}
}

func (s *sink) endFile(name string) (err error) {
	defer s.dropFile()
	switch {
	case s.to.write && s.changed:
		return s.batch.Stage(name, &s.spool)
	case s.to.write:
		return nil
	case s.to.diff && s.changed:
		err = s.appendDiff(name)
	case !s.to.diff && s.several && s.spool.Len() > s.start && !s.endsLine:
		s.spool.Append([]byte("\n"))
	}
	s.start = s.spool.Len()
	return err
}

func (s *sink) appendDiff(name string) error {
	name = phrase.Printable(strings.TrimPrefix(filepath.ToSlash(filepath.Clean(name)), "/"))
	diff, err := udiff.ToUnified("a/"+name, "b/"+name, string(s.before), wholeLines(s.before, s.edits), udiff.DefaultContextLines)
	for line := range strings.Lines(diff) {
		if s.escape {
			line = phrase.Printable(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")) + "\n"
		}
		s.spool.Append([]byte(line))
	}
	return err
}

// wholeLines turns an insertion at the end of a line into one at the start of the next, so that the line does not show as changed.
func wholeLines(text []byte, edits []udiff.Edit) []udiff.Edit {
	for i, e := range edits {
		for _, newline := range []string{"\n", "\r\n"} {
			added, isLines := strings.CutPrefix(e.New, newline)
			isLast := i == len(edits)-1 || edits[i+1].Start >= e.End+len(newline)
			if isLines && isLast && e.Start == e.End && bytes.HasPrefix(text[e.End:], []byte(newline)) {
				edits[i] = udiff.Edit{Start: e.End + len(newline), End: e.End + len(newline), New: added + newline}
			}
		}
	}
	return edits
}

// dropFile forgets whatever of the current file has not been delivered.
func (s *sink) dropFile() {
	s.spool.Truncate(s.start)
	s.changed, s.before, s.edits = false, s.before[:0], s.edits[:0]
}
