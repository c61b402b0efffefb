package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/text/rule"
)

// The limits on input.
const (
	// MaxObjectSize bounds a document, or an item of a List. Kubernetes itself stores no more than a tenth of it.
	MaxObjectSize = 16 << 20
	// MaxValues bounds the same by its lines, commas and brackets, since a value takes far more memory than its text.
	MaxValues = 1_000_000
	MaxDepth  = 200
	// MaxExpansion bounds how many values the references in one document may stand for.
	MaxExpansion = 400_000
)

// A Document is one document of a file, with the separator and comments around it, or one piece of a long List.
type Document struct {
	// Text is the document in UTF-8. The Texts of a file, joined, are the whole file but for its Mark.
	Text []byte
	// Position is where in the file Text starts.
	Position
	Mark Mark
	// Root is nil if the document is empty or Err is set.
	Root *Node
	// Duplicates lists the keys that a map has more than once. As in kubectl, the last one wins.
	Duplicates []Duplicate
	Err        *Error

	isJSON, hasAnchors bool
	// lead is how many bytes of Text come before the value: a byte order mark, or the comma between two items.
	lead int
	part part
	// prefix and suffix make a frame a whole value.
	prefix, suffix string
	// apiVersion and kind are those of an item that states none.
	apiVersion, kind string
}

// A part says how much of a document a Document is.
type part uint8

const (
	whole part = iota
	item       // of a List. In YAML it keeps its dash, and so reads as a list of one
	frame      // what comes before or after the items
)

// WithText returns the document as it is after an edit, parsed.
func (d *Document) WithText(text []byte) *Document {
	edited := &Document{
		Text: text, Position: d.Position, Mark: d.Mark,
		lead: d.lead, part: d.part, apiVersion: d.apiVersion, kind: d.kind,
	}
	edited.Parse("")
	return edited
}

// After returns the splice that puts a new document after this one. ok is false for JSON, or a part of a List.
func (d *Document) After(value *Node) (_ Splice, ok bool) {
	text := "---\n" + string(value.YAML())
	if !bytes.HasSuffix(d.Text, []byte("\n")) {
		text = "\n" + text
	}
	if bytes.Contains(d.Text, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return Splice{Start: len(d.Text), End: len(d.Text), Text: text}, !d.isJSON && d.part == whole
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
	// MayBeObject says that what is too large to be read has an apiVersion.
	MayBeObject bool
}

func (e *Error) Error() string { return fmt.Sprintf("%d:%d: %s", e.Line, e.Column, e.Message) }

// Rule returns the ID under which the error is reported.
func (e *Error) Rule() string {
	if e.Limit {
		return rule.Limit
	}
	return rule.Syntax
}

// Parse reads all the documents of src, each whole if it is within the limit. name only decides whether a syntax
// error is reported as one of JSON.
func Parse(name string, src []byte) []*Document {
	var docs []*Document
	// Reading from memory cannot fail.
	for doc := range split(bytes.NewReader(src), MaxObjectSize) {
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
	text, at := d.body(), d.bodyPosition()
	if d.prefix+d.suffix != "" {
		text = slices.Concat([]byte(d.prefix), text, []byte(d.suffix))
		at.Column -= len(d.prefix)
	}
	d.Err = cmp.Or(checkText(text, at), checkValues(text, at))
	if d.Err != nil {
		return
	}
	tree := &treeBuilder{start: at}
	start := bytes.TrimLeft(text, " \t\r\n")
	bracketed := len(start) > 0 && (start[0] == '{' || start[0] == '[')
	switch {
	case d.isJSON, bracketed && json.Valid(text):
		d.isJSON = true
		d.Root, d.Err = tree.fromJSON(text)
	case bytes.HasPrefix(start, []byte("//")), bytes.HasPrefix(start, []byte("/*")),
		bracketed && isMeantAsJSON(name, text):
		d.Err = explainJSON(text, at)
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

// isMeantAsJSON tells broken JSON from YAML in flow style, and from JSON that waits for a ${VAR} to be substituted.
func isMeantAsJSON(name string, text []byte) bool {
	if strings.EqualFold(path.Ext(name), ".json") && !bytes.Contains(text, []byte("${")) {
		return true
	}
	return hasSlashComment(text)
}

var bom = []byte("\ufeff")

func (d *Document) body() []byte { return d.Text[d.lead:] }

// bodyPosition does not count a byte order mark.
func (d *Document) bodyPosition() Position {
	lead := bytes.TrimPrefix(d.Text[:d.lead], bom)
	return positionAt(lead, len(lead), d.Position)
}

func checkValues(text []byte, at Position) *Error {
	if len(text) <= MaxValues {
		return nil
	}
	values := 0
	for _, separator := range []string{"\n", ",", "[", "{", "- - "} {
		values += bytes.Count(text, []byte(separator))
	}
	if values <= MaxValues {
		return nil
	}
	message := fmt.Sprintf("the object that starts here has more than the limit of %d lines, commas and brackets; "+
		"split it, or leave the file out with --exclude", MaxValues)
	return &Error{Position: at, Limit: true, Message: message}
}

// checkText refuses what no parser could give a helpful message for.
func checkText(text []byte, start Position) *Error {
	if i := bytes.IndexByte(text, 0); i >= 0 {
		const message = "this is binary data, or text in an encoding that is not read; " +
			"give a YAML or JSON file in UTF-8"
		return &Error{Position: positionAt(text, i, start), Message: message}
	}
	if utf8.Valid(text) {
		return nil
	}
	i := firstInvalidUTF8(text)
	message := fmt.Sprintf("byte 0x%02X is not valid UTF-8, so this is binary data or text in another encoding; "+
		"save the file as UTF-8", text[i])
	return &Error{Position: positionAt(text, i, start), Message: message}
}

// firstInvalidUTF8 returns the offset of the first byte that is not part of a character, or the length of text.
func firstInvalidUTF8(text []byte) int {
	offset := 0
	for {
		r, size := utf8.DecodeRune(text[offset:])
		if r == utf8.RuneError && size <= 1 {
			return offset
		}
		offset += size
	}
}

func positionAt(text []byte, offset int, start Position) Position {
	c := cursor{Position: start}
	// Whole lines are counted at once, unless a lone CR ends one.
	lines := text[:bytes.LastIndexByte(text[:offset], '\n')+1]
	if len(lines) > 0 && bytes.IndexByte(lines, '\r') < 0 {
		c = cursor{Position{start.Line + bytes.Count(lines, []byte("\n")), 1}, len(lines)}
	}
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
			c.Line++
			c.Column = 1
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
