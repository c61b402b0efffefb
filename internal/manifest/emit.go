package manifest

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// FromValue returns the Node for what encoding/json makes of v, with the fields in that order.
func FromValue[T any](v T) (*Node, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	return FromJSON(data)
}

// FromJSON returns the Node for one JSON value.
func FromJSON(data []byte) (*Node, error) {
	if !json.Valid(data) {
		return nil, explainJSON(data, Position{1, 1})
	}
	n, err := (&treeBuilder{start: Position{1, 1}}).fromJSON(data)
	if err != nil {
		return nil, err
	}
	return n, nil
}

// YAML writes n as a document in block style.
func (n *Node) YAML() []byte {
	w := blockWriter{indent: 2, listIndent: 2, dash: "- ", newline: "\n", literals: true}
	if n.isLeaf() {
		return []byte(leaf(n) + "\n")
	}
	w.collection(n, 0, false)
	return []byte(w.String())
}

// A blockWriter writes block-style YAML.
type blockWriter struct {
	strings.Builder
	indent     int    // of a map under its key
	listIndent int    // of a dash under its key; 0 for flush lists
	dash       string // with the spaces after it
	newline    string
	literals   bool // whether text of several lines may be a | block
}

// OneLine writes n in YAML's flow style, as in "{matchLabels: {app: web}}". It returns "null" for nil.
func (n *Node) OneLine() string {
	if n == nil {
		return "null"
	}
	return flowStyle{space: " "}.value(n, "")
}

func (n *Node) isLeaf() bool { return len(n.Entries())+len(n.Elements()) == 0 }

// collection writes the lines of a map or list. With inline, the first one is indented already.
func (w *blockWriter) collection(n *Node, column int, inline bool) {
	for i, f := range n.Fields {
		w.pad(column, inline && i == 0)
		w.field(f.Key.Text, f.Value, column)
	}
	for i, item := range n.Items {
		w.pad(column, inline && i == 0)
		w.item(item, column)
	}
}

func (w *blockWriter) pad(column int, skip bool) {
	if !skip {
		w.WriteString(strings.Repeat(" ", column))
	}
}

func (w *blockWriter) field(key string, value *Node, column int) {
	w.WriteString(yamlString(key) + ":")
	switch {
	case w.literals && value.Kind == String && fitsLiteral(value.Text):
		w.literal(value.Text, column+w.indent)
	case value.isLeaf():
		w.WriteString(" " + leaf(value) + w.newline)
	default:
		w.WriteString(w.newline)
		w.collection(value, column+w.indentOf(value), false)
	}
}

func (w *blockWriter) indentOf(value *Node) int {
	if value.Kind == List {
		return w.listIndent
	}
	return w.indent
}

func (w *blockWriter) item(value *Node, column int) {
	w.WriteString(w.dash)
	if value.isLeaf() {
		w.WriteString(leaf(value) + w.newline)
		return
	}
	w.collection(value, column+len(w.dash), true)
}

func (w *blockWriter) literal(text string, column int) {
	text, endsLine := strings.CutSuffix(text, "\n")
	w.WriteString(" |")
	if !endsLine {
		w.WriteString("-")
	}
	w.WriteString(w.newline)
	for line := range strings.SplitSeq(text, "\n") {
		w.pad(column, line == "")
		w.WriteString(line + w.newline)
	}
}

// fitsLiteral reports whether a | block would read back as exactly text.
func fitsLiteral(text string) bool {
	unprintable := func(r rune) bool { return r != '\n' && r != '\t' && !strconv.IsPrint(r) }
	return strings.Contains(text, "\n") && !isSpace(text[0]) &&
		!strings.HasSuffix(text, "\n\n") && !strings.ContainsFunc(text, unprintable)
}

// leaf spells a scalar or an empty collection.
func leaf(n *Node) string {
	if n.IsUnset() {
		return "null"
	}
	switch n.Kind {
	case Map:
		return "{}"
	case List:
		return "[]"
	case String:
		return yamlString(n.Text)
	default:
		return n.Text
	}
}

// yamlString leaves text bare only where no version of YAML, in block or flow style, could read it as anything else.
func yamlString(text string) string {
	isLetter := func(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }
	special := func(r rune) bool { return !isLetter(r) && !strings.ContainsRune("0123456789-_./", r) }
	if kind, _ := resolveBare(text); kind == String && isLetter(rune(text[0])) && !strings.ContainsFunc(text, special) {
		return text
	}
	return string(AppendQuoted(nil, text))
}

// AppendQuoted appends text in double quotes, spelt so that JSON and YAML read it alike.
func AppendQuoted(out []byte, text string) []byte {
	out = append(out, '"')
	for _, r := range text {
		switch {
		case r == '"', r == '\\':
			out = append(out, '\\', byte(r))
		case ' ' <= r && r <= '~':
			out = append(out, byte(r))
		case r == '\n':
			out = append(out, `\n`...)
		case r <= 0xFFFF && !strconv.IsPrint(r):
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = append(out, string(r)...)
		}
	}
	return append(out, '"')
}
