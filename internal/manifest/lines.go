package manifest

import (
	"bytes"
	"regexp"
	"strings"
)

// Lines is a text cut into lines, without their ends.
type Lines []string

// LinesOf cuts a text at each LF, CRLF or lone CR.
func LinesOf(text []byte) Lines {
	plain := strings.ReplaceAll(string(bytes.TrimPrefix(text, bom)), "\r\n", "\n")
	return strings.Split(strings.ReplaceAll(plain, "\r", "\n"), "\n")
}

// At returns the line with a number, counting from 1, or "" if there is none.
func (l Lines) At(number int) string {
	if number < 1 || number > len(l) {
		return ""
	}
	return l[number-1]
}

// HasTemplateMark reports whether text has the marks of a Helm, Jinja or ERB template.
func HasTemplateMark(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "{%") || strings.Contains(text, "<%")
}

var (
	quotedOrComment = regexp.MustCompile(`"(\\.|[^"\\])*"|'[^']*'|(^|\s)#.*`)
	startsBlock     = regexp.MustCompile(`[:-]\s+[|>][-+0-9]*\s*$`)
	// YAML takes a mark for text anywhere but at the start of a line or a value.
	leadingMark = regexp.MustCompile(`(^|[:-]\s|[\[,])\s*(\{\{|\{%|<%)`)
	// Elsewhere it breaks a scalar only by what it holds: a quote, or a colon and a space.
	markWithSyntax = regexp.MustCompile(`(\{\{|\{%|<%)[^}]*(["']|: )`)
)

// markBreaks reports whether a line has the mark of a template that YAML cannot take for text.
func markBreaks(line string) bool {
	return leadingMark.MatchString(line) || markWithSyntax.MatchString(line)
}

// IsTemplate reports whether a document that cannot be read has yet to be rendered.
// A mark in a string, as in an alerting rule or an ApplicationSet, makes it so only if it is what breaks it.
func (d *Document) IsTemplate() bool {
	if d.Err == nil || !HasTemplateMark(string(d.Text)) {
		return false
	}
	lines := LinesOf(d.Text)
	if markBreaks(lines.At(d.Err.Line - d.Line + 1)) {
		return true
	}
	blockIndent := -1 // that of the line which started the current block scalar
	for _, line := range lines {
		indent := len(line) - len(strings.TrimLeft(line, " "))
		if blockIndent >= 0 && (indent > blockIndent || indent == len(line)) {
			continue
		}
		bare := quotedOrComment.ReplaceAllString(line, "")
		if leadingMark.MatchString(bare) {
			return true
		}
		blockIndent = -1
		if startsBlock.MatchString(bare) {
			blockIndent = indent
		}
	}
	return false
}

// LosesComment reports whether an edit may have removed a comment. A # in a removed value counts too, to be safe.
func LosesComment(before, after []byte) bool {
	return bytes.Count(after, []byte("#")) < bytes.Count(before, []byte("#"))
}
