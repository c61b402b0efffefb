package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/topospread/topospread/internal/fieldpath"
	"github.com/topospread/topospread/internal/rule"
)

// The limits on input.
const (
	MaxSize  = 512 << 20
	MaxDepth = 200
	// MaxExpansion bounds how many values the references in one document may stand for.
	MaxExpansion = 400_000
)

// A Document is one document of a file, with the separator and comments around it.
type Document struct {
	// Text is the document in UTF-8. The Texts of a file, joined, are the whole file.
	Text []byte
	// Line is the number, in the file, of Text's first line.
	Line     int
	Encoding Encoding
	// Root is nil if the document is empty or Err is set.
	Root *Node
	// Duplicates lists the keys that a map has more than once. As in kubectl, the last one wins.
	Duplicates []Duplicate
	Err        *Error

	isJSON, hasAnchors bool
}

// A Duplicate is a repeated key.
type Duplicate struct {
	Path         fieldpath.Path
	First, Again Position
}

// Message says what is wrong and what to do.
func (d Duplicate) Message() string {
	return fmt.Sprintf("this key is already set on line %d; keep one of the two", d.First.Line)
}

// An Error is the reason why a document cannot be read.
type Error struct {
	Position
	Message string
	// Limit says that the input is too big rather than malformed.
	Limit bool
}

func (e *Error) Error() string { return fmt.Sprintf("%d:%d: %s", e.Line, e.Column, e.Message) }

// Rule returns the ID under which the error is reported.
func (e *Error) Rule() string {
	if e.Limit {
		return rule.Limit
	}
	return rule.Syntax
}

// Parse reads all the documents of src. name only decides whether a syntax
// error is reported as one of JSON.
func Parse(name string, src []byte) []*Document {
	var docs []*Document
	// Reading from memory cannot fail.
	for doc := range Split(bytes.NewReader(src)) {
		doc.Parse(name)
		docs = append(docs, doc)
	}
	return docs
}

// Parse fills in Root and Duplicates, or Err, for a document that [Split] gave.
func (d *Document) Parse(name string) {
	if d.Err != nil {
		return
	}
	text := d.body()
	if d.Err = checkText(text, d.Line); d.Err != nil {
		return
	}
	tree := &treeBuilder{firstLine: d.Line}
	start := bytes.TrimLeft(text, " \t\r\n")
	switch bracketed := len(start) > 0 && (start[0] == '{' || start[0] == '['); {
	case bracketed && json.Valid(text):
		d.isJSON = true
		d.Root, d.Err = tree.fromJSON(text)
	case bytes.HasPrefix(start, []byte("//")), bytes.HasPrefix(start, []byte("/*")),
		bracketed && (strings.EqualFold(path.Ext(name), ".json") && !bytes.Contains(text, []byte("${")) || hasSlashComment(text)):
		d.Err = explainJSON(text, d.Line)
	default:
		d.Root, d.Err = tree.fromYAML(text)
	}
	if d.Err != nil || d.Root.IsUnset() {
		d.Root = nil
		return
	}
	d.hasAnchors = tree.anchors != nil
	if tree.hasDuplicates {
		d.Duplicates = duplicatesIn(d.Root, "")
	}
}

var bom = []byte("\ufeff")

// body is Text without its byte order mark. Positions count from there.
func (d *Document) body() []byte { return bytes.TrimPrefix(d.Text, bom) }

// checkText refuses what no parser could give a helpful message for.
func checkText(text []byte, firstLine int) *Error {
	if i := bytes.IndexByte(text, 0); i >= 0 {
		return &Error{Position: positionAt(text, i, firstLine), Message: "this is binary data, not text; give a YAML or JSON file"}
	}
	if utf8.Valid(text) {
		return nil
	}
	i := 0
	for r, size := utf8.DecodeRune(text); r != utf8.RuneError || size > 1; r, size = utf8.DecodeRune(text[i:]) {
		i += size
	}
	return &Error{
		Position: positionAt(text, i, firstLine),
		Message:  fmt.Sprintf("byte 0x%02X is not valid UTF-8, so this is binary data or text in another encoding; save the file as UTF-8", text[i]),
	}
}

func positionAt(text []byte, offset, firstLine int) Position {
	c := cursor{Position: Position{Line: firstLine, Column: 1}}
	c.advance(text, offset)
	return c.Position
}

// A cursor turns rising offsets into positions.
type cursor struct {
	Position
	offset int
}

func (c *cursor) advance(text []byte, to int) {
	for ; c.offset < to; c.offset++ {
		switch b := text[c.offset]; {
		case b == '\n', b == '\r' && !bytes.HasPrefix(text[c.offset:], []byte("\r\n")):
			c.Line, c.Column = c.Line+1, 1
		case utf8.RuneStart(b):
			c.Column++
		}
	}
}

func duplicatesIn(n *Node, path fieldpath.Path) []Duplicate {
	if n.style == alias {
		return nil // reported where the anchor is
	}
	var found []Duplicate
	first := map[string]Position{}
	for _, f := range n.written {
		child := path.Child(f.Key.Text)
		if at, seen := first[f.Key.Text]; !seen {
			first[f.Key.Text] = f.Key.Position
		} else if !f.isMerge() {
			found = append(found, Duplicate{Path: child, First: at, Again: f.Key.Position})
		}
		found = append(found, duplicatesIn(f.Value, child)...)
	}
	for i, item := range n.Items {
		found = append(found, duplicatesIn(item, path.Index(i))...)
	}
	return found
}
