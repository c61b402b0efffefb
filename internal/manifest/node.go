// Package manifest reads YAML and JSON as kubectl does, keeping the position
// of every value, and edits them without disturbing the bytes around the edit.
package manifest

import (
	"math/big"
	"strings"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/text/phrase"
)

// Kind is the type of a value.
type Kind uint8

// The kinds. Unresolved is an expression of another language, such as a CUE value that is not concrete.
const (
	Null Kind = iota
	Bool
	Int
	Float
	String
	Map
	List
	Unresolved
)

// style is how a value is spelt.
type style uint8

const (
	plain style = iota // a bare scalar or a block collection
	singleQuoted
	doubleQuoted
	blockScalar
	flow
	alias
)

// A Position counts from 1, Column in characters.
type Position struct{ Line, Column int }

// A Node is a value with its aliases and merge keys resolved. A nil *Node is
// an absent value, and every method accepts it.
type Node struct {
	Kind Kind
	// Ambiguous marks a bare scalar such as no or 08, which is a string in
	// YAML 1.2 but not to Kubernetes. Kind is Kubernetes' reading.
	Ambiguous bool
	style     style
	Position
	// Text is a scalar's content.
	Text   string
	Fields []Field
	Items  []*Node
	// written holds a map's entries as they stand in the text, with merge keys and duplicates.
	written []Field
}

// A Field is an entry of a map.
type Field struct{ Key, Value *Node }

// Is reports whether n is present and of the given kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// IsUnset reports whether n is absent or null, which Kubernetes does not tell apart.
func (n *Node) IsUnset() bool { return n == nil || n.Kind == Null }

// Field returns the entry of a map with the given key, or the zero Field.
func (n *Node) Field(key string) Field {
	if n != nil {
		for _, f := range n.Fields {
			if f.Key.Text == key {
				return f
			}
		}
	}
	return Field{}
}

// Get follows keys through nested maps.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		n = n.Field(key).Value
	}
	return n
}

// Elements returns the items of a list.
func (n *Node) Elements() []*Node {
	if n == nil {
		return nil
	}
	return n.Items
}

// Entries returns the fields of a map.
func (n *Node) Entries() []Field {
	if n == nil {
		return nil
	}
	return n.Fields
}

// Scalar returns a scalar's text, and "" for anything else.
func (n *Node) Scalar() string {
	if n.IsUnset() {
		return ""
	}
	return n.Text
}

// Integer returns the value of an [Int], and nil for anything else.
func (n *Node) Integer() *big.Int {
	if !n.Is(Int) {
		return nil
	}
	value, _ := new(big.Int).SetString(strings.ReplaceAll(n.Text, "_", ""), 0)
	return value
}

// At returns the value at path.
func (n *Node) At(path fieldpath.Path) *Node {
	if path != "" && !strings.Contains(string(path), "[") { // the usual path needs no parsing
		for key := range strings.SplitSeq(string(path), ".") {
			n = n.Get(key)
		}
		return n
	}
	found, complete := n.walk(path)
	if !complete {
		return nil
	}
	return found.Value
}

// Locate returns where to point for a remark on path: at a scalar itself, and
// otherwise, or if atKey is set, at its key. For an absent value it is the
// nearest place that exists.
func (n *Node) Locate(path fieldpath.Path, atKey bool) Position {
	found, _ := n.walk(path)
	return found.position(atKey)
}

func (f Field) position(atKey bool) Position {
	switch value := f.Value; {
	case value == nil:
		return Position{}
	case f.Key != nil && (atKey || value.Kind == Map || value.Kind == List || value.Kind == Null):
		return f.Key.Position
	default:
		return value.Position
	}
}

// walk follows path as far as it exists.
func (n *Node) walk(path fieldpath.Path) (found Field, complete bool) {
	steps, err := path.Steps()
	found.Value = n
	for _, step := range steps {
		next := found.Value.step(step)
		if next.Value == nil {
			return found, false
		}
		found = next
	}
	return found, err == nil
}

func (n *Node) step(step fieldpath.Step) Field {
	if !step.IsIndex {
		return n.Field(step.Key)
	}
	if items := n.Elements(); step.Index < len(items) {
		return Field{Value: items[step.Index]}
	}
	return Field{}
}

// Describe names a value for a message, as in `the string "1"` or "a list".
func (n *Node) Describe() string {
	if n.IsUnset() {
		return "null"
	}
	switch n.Kind {
	case Bool:
		return "the boolean " + n.Text
	case Int, Float:
		return "the number " + strings.ReplaceAll(phrase.Quote(n.Text), `"`, "")
	case String:
		return "the string " + phrase.Quote(n.Text)
	case Map:
		return "a map"
	case List:
		return "a list"
	default:
		return "the unresolved value " + strings.Trim(phrase.Quote(n.Text), `"`)
	}
}
