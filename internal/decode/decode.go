// Package decode turns a list of constraints, as it was written, into API
// types, and says what is wrong with it in terms of what was written.
package decode

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/phrase"
)

// Dialect says who is going to read the list.
type Dialect uint8

const (
	// Kubernetes takes null for an absent value, and has no defaults.
	Kubernetes Dialect = iota
	// Trait refuses null, and has defaults for whenUnsatisfiable and operator.
	Trait
)

// Class says who minds a fault.
type Class uint8

const (
	// Shape is a wrong type, a missing field or an unknown value, which the trait and Kubernetes both refuse.
	Shape Class = iota
	// Dropped is an unknown field that the trait ignores without a word.
	Dropped
	// Rule is a value that only Kubernetes refuses.
	Rule
)

// A Fault is one mistake.
type Fault struct {
	// Path leads from the list to the value at fault.
	Path fieldpath.Path
	// AtKey says that the last key of Path is at fault rather than its value.
	AtKey   bool
	Class   Class
	Message string
	// Meant is the field that an unknown one is a misspelling of.
	Meant string
}

// A reader collects the faults of shape.
type reader struct {
	dialect Dialect
	faults  []Fault
	// unread holds the values that could not be decoded; what the validator says of their stand-ins is noise.
	unread map[fieldpath.Path]bool
}

func (r *reader) fail(path fieldpath.Path, class Class, message string) {
	r.faults = append(r.faults, Fault{Path: path, Class: class, Message: message})
	r.markUnread(path)
}

func (r *reader) markUnread(path fieldpath.Path) {
	if r.unread == nil {
		r.unread = map[fieldpath.Path]bool{}
	}
	r.unread[path] = true
}

// isUnread reports whether path, or a value that holds it, could not be decoded.
func (r *reader) isUnread(path fieldpath.Path) bool {
	for end := len(path); end > 0 && len(r.unread) > 0; end = strings.LastIndexAny(string(path[:end]), ".[") {
		if r.unread[path[:end]] {
			return true
		}
	}
	return false
}

// has reports whether n holds a value of the wanted kind, and records a fault if it holds another.
func (r *reader) has(n *manifest.Node, path fieldpath.Path, want manifest.Kind) bool {
	switch {
	case n == nil, n.Kind == manifest.Null && r.dialect == Kubernetes:
		return false
	case n.Kind == want:
		return true
	}
	r.fail(path, Shape, Mismatch(n, want))
	return false
}

// Mismatch explains that n is not of the wanted kind.
func Mismatch(n *manifest.Node, want manifest.Kind) string {
	noun := map[manifest.Kind]string{
		manifest.Int: "a whole number", manifest.String: "a string", manifest.Map: "a map", manifest.List: "a list",
	}[want]
	message := n.Describe() + " is not " + noun
	switch {
	case n.Kind == manifest.Null:
		return message + "; give it a value, or remove it"
	case n.Kind == manifest.Unresolved:
		return n.Describe() + " is not concrete; give it a value"
	case want == manifest.String && n.Kind != manifest.Map && n.Kind != manifest.List:
		return message + "; put it in quotes: " + phrase.Quote(n.Text)
	case want == manifest.Int && n.Kind == manifest.String && n.Text != "" && strings.Trim(n.Text, "0123456789") == "":
		return message + "; remove the quotes"
	case want == manifest.Int:
		return message + "; write one like 1"
	case want == manifest.List:
		return message + `; start each entry with "- ", or put the entries in [ ]`
	case want == manifest.Map:
		return message + "; write key: value pairs, with a space after each colon"
	}
	return message + "; write a single value"
}

func (r *reader) text(n *manifest.Node, path fieldpath.Path) (string, bool) {
	if !r.has(n, path, manifest.String) {
		return "", false
	}
	return n.Text, true
}

func (r *reader) texts(n *manifest.Node, path fieldpath.Path) []string {
	if !r.has(n, path, manifest.List) {
		return nil
	}
	texts := make([]string, len(n.Items))
	for i, item := range n.Items {
		r.text(item, path.Index(i))
		texts[i] = item.Scalar()
	}
	return texts
}

func (r *reader) integer(n *manifest.Node, path fieldpath.Path) (int32, bool) {
	if !r.has(n, path, manifest.Int) {
		return 0, false
	}
	value := n.Integer()
	if small := value.Int64(); value.IsInt64() && math.MinInt32 <= small && small <= math.MaxInt32 {
		return int32(small), true
	}
	r.fail(path, Rule, fmt.Sprintf("%s is out of range; write one from 1 to %d", n.Describe(), math.MaxInt32))
	return 0, false
}

// required records a fault if the map has no value under key.
func (r *reader) required(parent *manifest.Node, path fieldpath.Path, key, example string) {
	if value := parent.Get(key); value != nil && (value.Kind != manifest.Null || r.dialect == Trait) {
		return
	}
	// A misspelling has been reported already, but now it is more than a dropped field.
	for i := len(r.faults) - 1; i >= 0 && r.unread[path.Child(key)]; i-- {
		if r.faults[i].Meant == key {
			r.faults[i].Class, r.faults[i].Message = Shape, "unknown field; did you mean "+key+"?"
			return
		}
	}
	r.fail(path.Child(key), Shape, "is required; add "+key+": "+example)
}

// onlyFields records a fault for each key of the map that is not known. elsewhere advises on a key that belongs in another place.
func (r *reader) onlyFields(n *manifest.Node, path fieldpath.Path, class Class, known []string, elsewhere func(key string) string) {
	for _, f := range n.Entries() {
		key := f.Key.Text
		if slices.Contains(known, key) {
			continue
		}
		fault := Fault{Path: path.Child(key), AtKey: true, Class: class, Message: "unknown field; "}
		if class == Dropped {
			fault.Message = "unknown field, which the trait drops without a word; "
		}
		near, isNear := phrase.Nearest(key, known)
		switch advice := elsewhere(key); {
		case advice != "":
			fault.Message += advice
		case isNear:
			fault.Message += "did you mean " + near + "?"
			if n.Get(near) == nil {
				fault.Meant = near
				r.markUnread(path.Child(near)) // one slip, one message
			}
		default:
			fault.Message += "the fields here are " + phrase.And(known)
		}
		r.faults = append(r.faults, fault)
	}
}
