// Package decode turns a list of constraints, as it was written, into API
// types, and says what is wrong with it in terms of what was written.
package decode

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/text/phrase"
)

// Dialect says who is going to read the list.
type Dialect uint8

const (
	// Kubernetes takes null for an absent value, and has no defaults.
	Kubernetes Dialect = iota
	// Trait refuses null, and has defaults for whenUnsatisfiable and operator.
	Trait
	// Patch is like Kubernetes, but an entry may leave out what the entry that it patches has.
	Patch
	// Operator has a schema that is not known here.
	Operator
)

// Class says who objects to a fault.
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
	// Placeholder is the value, if it is only waiting to be filled in.
	Placeholder string
	// Fix, with paths that start where Path does, is set if there is just one sensible repair.
	Fix []manifest.Edit
}

func (f *Fault) noteIfPlaceholder(n *manifest.Node) {
	if phrase.IsPlaceholder(n.Scalar()) {
		f.Placeholder = n.Text
	}
}

func (f *Fault) setTo(value *manifest.Node) {
	if value != nil {
		f.Fix = []manifest.Edit{{Path: f.Path, Value: value}}
	}
}

// A reader collects the faults of shape.
type reader struct {
	dialect Dialect
	faults  []Fault
	// unread holds the values that could not be decoded; what the validator says of their stand-ins is noise.
	unread map[fieldpath.Path]bool
	// flawed holds the entries of the list in which there is such a value.
	flawed map[fieldpath.Path]bool
}

func (r *reader) fail(path fieldpath.Path, class Class, message string) *Fault {
	r.faults = append(r.faults, Fault{Path: path, Class: class, Message: message})
	r.markUnread(path)
	return &r.faults[len(r.faults)-1]
}

func (r *reader) markUnread(path fieldpath.Path) {
	if r.unread == nil {
		r.unread, r.flawed = map[fieldpath.Path]bool{}, map[fieldpath.Path]bool{}
	}
	entry, _, _ := strings.Cut(string(path), ".")
	r.unread[path] = true
	r.flawed[fieldpath.Path(entry)] = true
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
	case n == nil, n.Kind == manifest.Null && r.dialect != Trait:
		return false
	case n.Kind == want:
		return true
	}
	fault := r.fail(path, Shape, Mismatch(n, want))
	fault.setTo(convert(n, want))
	fault.noteIfPlaceholder(n)
	return false
}

// convert returns what n was plainly meant as, or nil.
func convert(n *manifest.Node, want manifest.Kind) *manifest.Node {
	switch {
	case want == manifest.String && (n.Kind == manifest.Bool || n.Kind == manifest.Int || n.Kind == manifest.Float):
		return manifest.NewString(n.Text)
	case want == manifest.Int && n.Kind == manifest.String:
		if number, err := strconv.Atoi(n.Text); err == nil {
			return manifest.NewInt(number)
		}
	case want == manifest.List && (n.Get("topologyKey") != nil || n.Get("key") != nil):
		return manifest.NewList(n)
	}
	return nil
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
	case want == manifest.String && convert(n, want) != nil:
		return message + "; put it in quotes: " + phrase.Quote(n.Text)
	case want == manifest.Int && convert(n, want) != nil:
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
	return strings.Clone(n.Text), true // a part of a JSON document would keep all of it in memory
}

func (r *reader) texts(n *manifest.Node, path fieldpath.Path) []string {
	if !r.has(n, path, manifest.List) {
		return nil
	}
	texts := make([]string, len(n.Items))
	for i, item := range n.Items {
		r.text(item, path.Index(i))
		texts[i] = strings.Clone(item.Scalar())
	}
	return texts
}

func (r *reader) integer(n *manifest.Node, path fieldpath.Path) (int32, bool) {
	if r.dialect != Trait {
		n = n.AsKubectlSends()
	}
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

// documentedDefaults are what the API's documentation calls defaults, although Kubernetes does not apply them.
var documentedDefaults = map[string]*manifest.Node{
	"maxSkew": {Kind: manifest.Int, Text: "1"}, "whenUnsatisfiable": manifest.NewString("DoNotSchedule"),
}

// required records a fault if the map has no value under key.
func (r *reader) required(parent *manifest.Node, path fieldpath.Path, key, example string) {
	if value := parent.Get(key); value != nil && (value.Kind != manifest.Null || r.dialect == Trait) {
		return
	}
	if r.dialect == Patch {
		r.markUnread(path.Child(key))
		return
	}
	// A misspelling has been reported already, but now it is more than a dropped field.
	for i := len(r.faults) - 1; i >= 0 && r.unread[path.Child(key)]; i-- {
		if r.faults[i].Meant == key {
			r.faults[i].Class = Shape
			r.faults[i].Message = "unknown field; did you mean " + key + "?"
			return
		}
	}
	r.fail(path.Child(key), Shape, "is required; add "+key+": "+example).setTo(documentedDefaults[key])
}

// onlyFields records a fault for each key of the map that is not known.
// elsewhere advises on a key that belongs in another place.
func (r *reader) onlyFields(
	n *manifest.Node, path fieldpath.Path, class Class, known []string, elsewhere func(key string) string,
) {
	for _, f := range n.Entries() {
		key := f.Key.Text
		if slices.Contains(known, key) || r.dialect == Patch && strings.HasPrefix(key, "$") { // such as $patch: delete
			continue
		}
		fault := Fault{Path: path.Child(key), AtKey: true, Class: class, Message: "unknown field; "}
		if class == Dropped {
			fault.Message = "unknown field, which the trait drops without a word; "
		}
		near, isNear := phrase.Nearest(key, known)
		switch advice := elsewhere(key); {
		case advice != "":
			r.markUnread(fault.Path)
			fault.Message += advice
		case isNear:
			fault.Message += "did you mean " + near + "?"
			if n.Get(near) == nil {
				fault.Meant = near
				r.markUnread(path.Child(near)) // one typo, one message
			}
			if phrase.IsSlip(key, fault.Meant) {
				fault.Fix = []manifest.Edit{{Path: fault.Path, NewKey: near}}
			}
		default:
			fault.Message += "the fields here are " + phrase.And(known)
		}
		r.faults = append(r.faults, fault)
	}
}

// noAdvice is for a map whose unknown keys belong nowhere else.
func noAdvice(string) string { return "" }
