package cue

import (
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"golang.org/x/text/unicode/norm"

	"github.com/topospread/topospread/internal/manifest"
)

// A layout lists the fields that the schema declares for a value, in order.
//
// Reading an evaluated value along its layout gives the same JSON as
// MarshalJSON on the template's patch, and a test holds it to that. It is more
// than twice as fast, because the template would evaluate each constraint a
// second time and MarshalJSON would sort the fields of each struct.
type layout struct {
	kind    cue.Kind
	fields  []layoutField // of a struct; none for a map
	element *layout       // of a list
}

type layoutField struct {
	name     string
	path     cue.Path
	optional bool
	*layout
}

func layoutOf(v cue.Value) *layout {
	l := &layout{kind: v.IncompleteKind()}
	switch l.kind {
	case cue.ListKind:
		l.element = layoutOf(v.LookupPath(cue.MakePath(cue.AnyIndex)))
	case cue.StructKind:
		for fields := must(v.Fields(cue.Optional(true))); fields.Next(); {
			name := fields.Selector().Unquoted()
			l.fields = append(l.fields, layoutField{name, cue.MakePath(cue.Str(name)), fields.IsOptional(), layoutOf(fields.Value())})
		}
	}
	return l
}

// appendJSON appends v, which is concrete and was evaluated from input. CUE
// adds no list item, map entry or optional field, so input says which to look for.
func (l *layout) appendJSON(out []byte, v cue.Value, input *manifest.Node) []byte {
	switch l.kind {
	case cue.ListKind:
		out = append(out, '[')
		for i, item := range input.Elements() {
			out = l.element.appendJSON(separate(out), v.LookupPath(cue.MakePath(cue.Index(i))), item)
		}
		return append(out, ']')
	case cue.IntKind:
		return must(v.Int(nil)).Append(out, 10)
	case cue.StringKind:
		return manifest.AppendQuoted(out, must(v.String()))
	}
	out = append(out, '{')
	for _, field := range l.fields {
		if given := input.Get(field.name); given != nil || !field.optional {
			out = field.appendJSON(appendKey(out, field.name), v.LookupPath(field.path), given)
		}
	}
	if l.fields == nil {
		for _, entry := range slices.SortedFunc(slices.Values(input.Entries()), byKey) {
			key := norm.NFC.String(entry.Key.Text) // as CUE does to every label
			out = manifest.AppendQuoted(appendKey(out, key), must(v.LookupPath(cue.MakePath(cue.Str(key))).String()))
		}
	}
	return append(out, '}')
}

func byKey(a, b manifest.Field) int { return strings.Compare(a.Key.Text, b.Key.Text) }

func appendKey(out []byte, key string) []byte {
	return append(manifest.AppendQuoted(separate(out), key), ':')
}

func separate(out []byte) []byte {
	if last := out[len(out)-1]; last == '[' || last == '{' {
		return out
	}
	return append(out, ',')
}
