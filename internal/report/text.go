package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread/diag"
)

// A Text is a style of output for people. [Printer.TextFor] returns one.
type Text struct {
	// program and verbose are as in a [Printer].
	program string
	verbose bool
	color   bool
	// showsNotes also tells of the verdicts that are only notes.
	showsNotes bool
	// showsRule ends each diagnostic with the ID of its rule.
	showsRule bool
	// source, if set, returns a file's content so that the offending line can be quoted.
	source func(file string) []byte
}

// limit returns how many items of a list to show. --verbose shows them all.
func (t Text) limit(usual int) int {
	if t.verbose {
		return math.MaxInt
	}
	return usual
}

// some lists items, and only counts those beyond the usual limit.
func (t Text) some(items []string, usual int) string {
	if t.verbose {
		return phrase.And(items)
	}
	return phrase.Some(items, usual)
}

var severityColors = map[diag.Severity]string{diag.Error: "31", diag.Warning: "33", diag.Note: "36"}

// Diagnostics returns one line for each diagnostic. On a terminal, the line that it points at follows.
func (t Text) Diagnostics(list diag.List) string {
	var b strings.Builder
	lines := lineFinder{source: t.source}
	for _, d := range list {
		line := d.Error()
		if t.showsRule {
			line += " [" + d.Rule + "]"
		}
		label := string(d.Severity) + ":"
		line = strings.Replace(line, " "+label, " "+t.paint(label, d.Severity), 1) + "\n"
		if t.source != nil && d.Line > 0 {
			line += t.quote(d, lines.line(d))
		}
		b.WriteString(line)
	}
	return b.String()
}

func (t Text) paint(text string, severity diag.Severity) string {
	if !t.color {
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
