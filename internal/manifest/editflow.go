package manifest

import (
	"bytes"
	"slices"
	"strings"
)

// A flowStyle is how JSON, or YAML in braces and brackets, is laid out.
type flowStyle struct {
	quoteKeys, quoteStrings bool
	space                   string // after a colon or comma
	multiline               bool
	indent, newline         string
	trailingComma           bool
	cuddled                 bool // a list of maps is written [{ ... }, { ... }], as in KYAML
}

// flowStyleOf returns the style of n, or nil if it is in block style. What n does not show comes from outer.
func (e *editor) flowStyleOf(n *Node, outer *flowStyle) *flowStyle {
	if n.style != flow {
		return nil
	}
	style := flowStyle{quoteKeys: e.doc.isJSON, quoteStrings: e.doc.isJSON, space: " ", indent: "  "}
	if outer != nil {
		style = *outer
	} else {
		style.newline = e.newline()
		style.cuddled = bytes.Contains(e.text, []byte("[{"+style.newline))
		hasQuotedValue := func(f Field) bool { return f.Value.style == doubleQuoted }
		style.quoteStrings = style.quoteStrings || slices.ContainsFunc(n.written, hasQuotedValue)
	}
	if n.isLeaf() {
		return &style
	}
	open, closing := e.contentStart(n), e.end(n)-1
	style.multiline = e.lineStart(open) != e.lineStart(closing)
	if first := e.skipBlank(open + 1); e.startsLine(first) {
		if indent, deeper := strings.CutPrefix(e.indentation(first), e.indentation(open)); deeper {
			style.indent = indent
		}
	} else if n.Kind == Map || !style.cuddled {
		style.multiline = false
	}
	if len(n.written) > 0 {
		first, last := n.written[0], n.written[len(n.written)-1]
		style.quoteKeys = first.Key.style == doubleQuoted
		style.trailingComma = e.at(e.skipBlank(e.entryEnd(entry{key: last.Key, value: last.Value}))) == ','
		style.space = " "
		if style.quoteKeys && !isSpace(e.at(e.indicatorEnd(entry{key: first.Key}))) {
			style.space = ""
		}
	}
	return &style
}

func (e *editor) replaceInFlow(at entry, want *Node, style flowStyle) {
	old := at.value
	text := style.value(want, e.indentation(max(at.start, 0)))
	if want.Kind == String && old.Kind == String && old.style != alias && !style.quoteStrings {
		text = spellLike(old, want)
	}
	if !old.isAbsent() {
		e.splice(e.contentStart(old), e.end(old), text)
		return
	}
	from := e.indicatorEnd(at)
	if e.at(from-1) == ':' {
		from--
	}
	e.splice(from, e.entryEnd(at), ": "+text)
}

func (e *editor) editFlow(entries []entry, added *Node, style flowStyle) {
	last := len(entries) - 1
	_, endsInComma := e.afterComma(entries[last])
	for entries[last].removed {
		last--
	}
	for i, en := range entries {
		if en.removed {
			e.removeFromFlow(en, i > last)
		}
	}
	lastKept := entries[last]
	end, hasComma := e.afterComma(lastKept)
	if added.isLeaf() {
		if hasComma && !endsInComma {
			e.splice(end-1, end, "")
		}
		return
	}
	indent := e.indentation(lastKept.start)
	lead := style.space
	if e.startsLine(lastKept.start) && e.lineStart(lastKept.start) != e.lineStart(e.skipBlank(end)) {
		lead = style.newline + indent
	}
	text := lead + strings.Join(style.entries(added, indent), ","+lead)
	if endsInComma {
		text += ","
	}
	if !hasComma && lastKept.value.isAbsent() {
		e.splice(end, end, " ,") // kubectl would take the comma of "a:," or "!tag," for part of the word
	} else if !hasComma {
		e.splice(end, end, ",")
	}
	if lead != style.space && e.endsLine(end) {
		end = e.lineEnd(end) // after a comment
	}
	e.splice(end, end, text)
}

// removeFromFlow removes an entry with its comma, and with its lines or else the space
// between it and the entries that stay.
func (e *editor) removeFromFlow(en entry, isAtEnd bool) {
	switch end, _ := e.afterComma(en); {
	case e.startsLine(en.start) && e.endsLine(end):
		e.splice(e.lineStart(en.start), e.nextLine(end), "")
	case isAtEnd:
		e.splice(len(bytes.TrimRight(e.text[:en.start], " \t")), end, "")
	default:
		e.splice(en.start, e.skipSpaces(end), "")
	}
}

// afterComma returns the end of an entry with its comma, if it has one.
func (e *editor) afterComma(en entry) (end int, hasComma bool) {
	end = e.entryEnd(en)
	if next := e.skipBlank(end); e.at(next) == ',' {
		return next + 1, true
	}
	return end, false
}

// entries spells the entries of n, for a line with the given indentation.
func (s flowStyle) entries(n *Node, indent string) []string {
	var entries []string
	for _, f := range n.Fields {
		key := yamlString(f.Key.Text)
		if s.quoteKeys {
			key = string(AppendQuoted(nil, f.Key.Text))
		}
		entries = append(entries, key+":"+s.space+s.value(f.Value, indent))
	}
	for _, item := range n.Items {
		entries = append(entries, s.value(item, indent))
	}
	return entries
}

func (s flowStyle) value(n *Node, indent string) string {
	switch {
	case n.Kind == String && s.quoteStrings:
		return string(AppendQuoted(nil, n.Text))
	case n.isLeaf():
		return leaf(n)
	}
	open, closing := "{", "}"
	if n.Kind == List {
		open, closing = "[", "]"
	}
	if !s.multiline || s.cuddled && n.Kind == List && n.Items[0].Kind == Map {
		return open + strings.Join(s.entries(n, indent), ","+s.space) + closing
	}
	closing = s.newline + indent + closing
	if s.trailingComma {
		closing = "," + closing
	}
	lead := s.newline + indent + s.indent
	return open + lead + strings.Join(s.entries(n, indent+s.indent), ","+lead) + closing
}
