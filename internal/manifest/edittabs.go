package manifest

import (
	"iter"
	"strings"
)

// kubectl's parser is stricter than ours about a blank line or a comment that is indented with a tab: it takes one
// only straight after a bare scalar. An edit must not leave such a line behind anything else.

// tabbedLinesAfter yields the start of each such line that follows a value's end.
func (s *source) tabbedLinesAfter(end int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for line := s.nextLine(end); line < len(s.text) && s.endsLine(line); line = s.nextLine(line) {
			if strings.Contains(s.indentation(line), "\t") && !yield(line) {
				return
			}
			if s.at(s.skipSpaces(line)) == '#' {
				return
			}
		}
	}
}

// withTabbedLines extends a value's end over the tabbed lines that follow it, so that they stay with it.
func (s *source) withTabbedLines(end int) int {
	for line := range s.tabbedLinesAfter(end) {
		end = s.lineEnd(line)
	}
	return end
}

// untabLinesAfter takes the tabs out of the lines that follow a value that is replaced or removed.
func (e *editor) untabLinesAfter(end int) {
	for line := range e.tabbedLinesAfter(end) {
		first := e.skipSpaces(line)
		indentation := ""
		if e.at(first) == '#' {
			indentation = strings.Repeat(" ", first-line)
		}
		e.splice(line, first, indentation)
	}
}
