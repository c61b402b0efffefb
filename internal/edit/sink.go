package edit

import (
	"bytes"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/text/phrase"
)

// A sink gathers edited documents into files, a stream or a diff.
type sink struct {
	checkout *files.Checkout
	to       Destination
	several  bool // files go into one stream
	spool    files.Spool
	batch    *files.Batch

	// Of the current file:
	start    int64 // in spool
	changed  bool
	endsLine bool
	before   []byte       // for a diff
	edits    []udiff.Edit // to before
}

func newSink(checkout *files.Checkout, to Destination, inputs []source.Input) *sink {
	s := &sink{checkout: checkout, to: to, several: len(inputs) > 1}
	if to.Write {
		names := make([]string, len(inputs))
		for i, in := range inputs {
			names[i] = in.Name
		}
		s.batch = checkout.NewBatch(names)
	}
	return s
}

// deliver writes the files, or the output that has been held back.
func (s *sink) deliver() error {
	if s.to.Write {
		return s.batch.Commit()
	}
	_, err := s.spool.WriteTo(s.to.Out)
	return err
}

func (s *sink) close() {
	s.spool.Close()
	if s.batch != nil {
		s.batch.Close()
	}
}

func (s *sink) add(doc *manifest.Document, splices []manifest.Splice) {
	s.changed = s.changed || len(splices) > 0
	text := manifest.Apply(doc.Text, splices)
	switch {
	case s.to.Diff:
		if len(s.before) == 0 && doc.Mark == manifest.UTF8 {
			s.before = append(s.before, doc.Mark...)
		}
		offset := len(s.before)
		for _, splice := range splices {
			edit := udiff.Edit{Start: offset + splice.Start, End: offset + splice.End, New: splice.Text}
			s.edits = append(s.edits, edit)
		}
		s.before = append(s.before, doc.Text...)
	case s.to.Write || !s.several:
		if s.spool.Len() == s.start {
			s.spool.Append([]byte(doc.Mark))
		}
		s.spool.Append(doc.Mark.Encode(text))
	default:
		// One stream can have but one encoding.
		text = bytes.TrimPrefix(text, []byte("\ufeff"))
		if s.start > 0 && s.spool.Len() == s.start && len(text) > 0 && !bytes.HasPrefix(text, []byte("---")) {
			s.spool.Append([]byte("---\n"))
		}
		s.spool.Append(text)
		s.endsLine = bytes.HasSuffix(text, []byte("\n"))
	}
}

func (s *sink) endFile(name string) (err error) {
	defer s.dropFile()
	switch {
	case s.to.Write && s.changed:
		return s.batch.Stage(name, &s.spool)
	case s.to.Write:
		return nil
	case s.to.Diff && s.changed:
		err = s.appendDiff(name)
	case !s.to.Diff && s.several && s.spool.Len() > s.start && !s.endsLine:
		s.spool.Append([]byte("\n"))
	}
	s.start = s.spool.Len()
	return err
}

func (s *sink) appendDiff(name string) error {
	isNew := len(s.before) == 0 && !s.checkout.IsFile(name)
	name = phrase.Printable(strings.TrimPrefix(filepath.ToSlash(filepath.Clean(name)), "/"))
	from := "a/" + name
	if isNew {
		from = "/dev/null"
	}
	diff, err := unified(from, "b/"+name, s.before, s.edits)
	for line := range strings.Lines(diff) {
		if s.to.OutIsTerminal {
			line = phrase.Printable(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")) + "\n"
		}
		s.spool.Append([]byte(line))
	}
	return err
}

// dropFile forgets whatever of the current file has not been delivered.
func (s *sink) dropFile() {
	s.spool.Truncate(s.start)
	s.changed = false
	s.before = s.before[:0]
	s.edits = s.edits[:0]
}
