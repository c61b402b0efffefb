package manifest

import (
	"cmp"
	"slices"

	"github.com/topospread/topospread/internal/kube/fieldpath"
)

// The methods here return new values, which share their unchanged parts, and so their positions, with the old.

// Without returns a map less some of its keys.
func (n *Node) Without(keys ...string) *Node {
	return n.filtered(func(f Field) bool { return slices.Contains(keys, f.Key.Text) })
}

// Only returns a map with just some of its keys.
func (n *Node) Only(keys ...string) *Node {
	return n.filtered(func(f Field) bool { return !slices.Contains(keys, f.Key.Text) })
}

func (n *Node) filtered(drop func(Field) bool) *Node {
	out := n.asMap()
	out.Fields = slices.DeleteFunc(out.Fields, drop)
	return out
}

// asMap returns a copy of a map that can be changed, and an empty map for anything else.
func (n *Node) asMap() *Node {
	if !n.Is(Map) {
		return &Node{Kind: Map}
	}
	return &Node{Kind: Map, Position: n.Position, Fields: slices.Clone(n.Fields)}
}

// With returns n with a value at path, adding the maps that lead to it. An index in the path must exist.
func (n *Node) With(path fieldpath.Path, value *Node) *Node {
	steps, _ := path.Steps()
	return n.with(steps, value)
}

func (n *Node) with(steps []fieldpath.Step, value *Node) *Node {
	if len(steps) == 0 {
		return value
	}
	step := steps[0]
	if step.IsIndex {
		out := &Node{Kind: List, Position: n.Position, Items: slices.Clone(n.Items)}
		out.Items[step.Index] = out.Items[step.Index].with(steps[1:], value)
		return out
	}
	out := n.asMap()
	old := out.Field(step.Key)
	out.Set(Field{cmp.Or(old.Key, NewString(step.Key)), old.Value.with(steps[1:], value)})
	return out
}

// Set adds a field to a map, or replaces the one with its key. Unlike the others here, it changes n.
func (n *Node) Set(field Field) {
	if i := slices.IndexFunc(n.Fields, func(f Field) bool { return f.Key.Text == field.Key.Text }); i >= 0 {
		n.Fields[i] = field
	} else {
		n.Fields = append(n.Fields, field)
	}
}

// Merged returns n after a JSON merge patch: maps are merged, null removes a key, and any other value replaces the old.
func (n *Node) Merged(patch *Node) *Node {
	switch {
	case patch.IsUnset():
		return n
	case patch.Kind != Map || !n.Is(Map):
		return patch
	}
	out := n.asMap()
	for _, f := range patch.Fields {
		if f.Value.IsUnset() {
			out = out.Without(f.Key.Text)
		} else {
			out.Set(Field{f.Key, out.Get(f.Key.Text).Merged(f.Value)})
		}
	}
	return out
}

// PlacedLike returns a copy of n in which each part has the position of the same part of written,
// or else that of the nearest part that holds it, or else fallback.
func (n *Node) PlacedLike(written *Node, fallback Position) *Node {
	if n == nil {
		return nil
	}
	out := &Node{Kind: n.Kind, Text: n.Text, Position: fallback}
	if written != nil {
		out.Position = cmp.Or(written.Position, fallback)
	}
	for i, item := range n.Items {
		same := written.step(fieldpath.Step{Index: i, IsIndex: true})
		out.Items = append(out.Items, item.PlacedLike(same.Value, out.Position))
	}
	for _, f := range n.Fields {
		same := written.Field(f.Key.Text)
		key := f.Key.PlacedLike(same.Key, out.Position)
		out.Fields = append(out.Fields, Field{key, f.Value.PlacedLike(same.Value, out.Position)})
	}
	return out
}

// LocateWritten is like [Node.Locate] for a value that is partly made up: it returns the
// last position on the way to path.
func (n *Node) LocateWritten(path fieldpath.Path, atKey bool) (at Position) {
	steps, _ := path.Steps()
	for _, step := range steps {
		next := n.step(step)
		if next.Value == nil {
			break
		}
		n = next.Value
		at = cmp.Or(next.position(atKey), next.Value.Position, at)
	}
	return at
}

// WithStrings returns a copy of n in which some strings, other than keys, are replaced.
func (n *Node) WithStrings(replacements map[string]string) *Node {
	if len(replacements) == 0 {
		return n
	}
	return n.WithEditedStrings(func(text *Node) { text.Text = cmp.Or(replacements[text.Text], text.Text) })
}

// WithEditedStrings returns a copy of n, after edit has had each of the copy's strings, other than keys.
func (n *Node) WithEditedStrings(edit func(*Node)) *Node {
	if n == nil {
		return nil
	}
	out := *n
	if n.Is(String) {
		edit(&out)
	}
	out.Items, out.Fields = slices.Clone(n.Items), slices.Clone(n.Fields)
	for i, item := range n.Items {
		out.Items[i] = item.WithEditedStrings(edit)
	}
	for i, f := range n.Fields {
		out.Fields[i].Value = f.Value.WithEditedStrings(edit)
	}
	return &out
}
