// Package report writes diagnostics for people and for programs.
package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread/diag"
)

// Sort puts diagnostics in the order of the given files, after any others, and of the text in each.
func Sort(list diag.List, files ...string) {
	rank := make(map[string]int, len(files))
	for i, file := range files {
		rank[file] = i + 1
	}
	slices.SortStableFunc(list, func(a, b diag.Diagnostic) int {
		return cmp.Or(cmp.Compare(rank[a.File], rank[b.File]), cmp.Compare(a.File, b.File),
			cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
}

// Text writes one line for each diagnostic.
type Text struct {
	// Command is what starts topospread, for the calls that are printed.
	Command string
	// WithNotes also tells of verdicts that are notes, and Verbose gives every workload a row.
	WithNotes, Verbose bool
	Color              bool
	// Source, if set, returns a file's content so that the offending line can be quoted.
	Source func(file string) []byte
	// WithRule ends each line with the rule's ID.
	WithRule bool
}

var severityColors = map[diag.Severity]string{diag.Error: "31", diag.Warning: "33", diag.Note: "36"}

// Write writes list to w.
func (t Text) Write(w io.Writer, list diag.List) error {
	lines := lineFinder{source: t.Source}
	for _, d := range list {
		line := d.Error()
		if t.WithRule {
			line += " [" + d.Rule + "]"
		}
		label := string(d.Severity) + ":"
		line = strings.Replace(line, " "+label, " "+t.paint(label, d.Severity), 1) + "\n"
		if t.Source != nil && d.Line > 0 {
			line += t.quote(d, lines.line(d))
		}
		if _, err := io.WriteString(w, line); err != nil {
			return err
		}
	}
	return nil
}

func (t Text) paint(text string, severity diag.Severity) string {
	if !t.Color {
		return text
	}
	return "\x1b[1;" + severityColors[severity] + "m" + text + "\x1b[0m"
}

// A lineFinder reads each file once, for diagnostics that are sorted by file.
type lineFinder struct {
	source func(file string) []byte
	file   string
	lines  manifest.Lines
}

func (f *lineFinder) line(d diag.Diagnostic) string {
	if d.File != f.file {
		text, _ := manifest.Text(f.source(d.File)) // a line with bad bytes is still worth quoting
		f.file = d.File
		f.lines = manifest.LinesOf(text)
	}
	// A whole file may be on one line, and walking it for each diagnostic would take quadratic time.
	const longest = 4 << 10
	if line := f.lines.At(d.Line); len(line) <= longest {
		return line
	}
	return ""
}

// fromColumn returns the rest of a line.
func fromColumn(line string, column int) string {
	chars := []rune(line)
	return string(chars[min(column-1, len(chars)):])
}

// quote shows the part of line around the diagnostic's column, with a mark under it.
func (t Text) quote(d diag.Diagnostic, line string) string {
	const reach = 60
	chars := []rune(strings.ReplaceAll(line, "\t", " "))
	if len(chars) == 0 {
		return ""
	}
	column := min(max(d.Column-1, 0), len(chars))
	before := phrase.Printable(string(chars[max(column-reach, 0):column]))
	after := phrase.Printable(string(chars[column:min(column+reach, len(chars))]))
	mark := strings.Repeat(" ", len([]rune(before))) + t.paint("^", d.Severity)
	return fmt.Sprintf("%6d | %s%s\n       | %s\n", d.Line, before, after, mark)
}
