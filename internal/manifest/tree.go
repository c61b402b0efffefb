package manifest

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v4"
)

// A treeBuilder makes the Nodes of one document.
type treeBuilder struct {
	start         Position
	spare         []Node // allocated in batches, which makes reading markedly faster
	hasDuplicates bool

	anchors  map[*yaml.Node]anchored
	values   int // read so far, with aliases expanded
	aliased  int // those of them that aliases stand for
	deepest  int
	isMasked bool // whether placeholders must be restored in scalars
}

func (t *treeBuilder) node(at Position) *Node {
	if len(t.spare) == 0 {
		t.spare = make([]Node, 16)
	}
	n := &t.spare[0]
	t.spare = t.spare[1:]
	n.Position = at
	return n
}

// TooDeep is the error for a value past [MaxDepth].
func TooDeep(at Position) *Error {
	message := fmt.Sprintf("the document is nested deeper than the limit of %d levels", MaxDepth)
	return &Error{Position: at, Limit: true, Message: message}
}

func (f Field) isMerge() bool { return f.Key.Text == "<<" && f.Key.style == plain }

// resolve derives a map's Fields from its written entries.
func (t *treeBuilder) resolve(n *Node) *Error {
	if isStraightforward(n.written) {
		n.Fields = n.written
		return nil
	}
	index := make(map[string]int, len(n.written))
	set := func(f Field) {
		if i, seen := index[f.Key.Text]; seen {
			n.Fields[i] = f
		} else {
			index[f.Key.Text] = len(n.Fields)
			n.Fields = append(n.Fields, f)
		}
	}
	written := make(map[string]bool, len(n.written))
	for _, f := range n.written {
		if !f.isMerge() {
			t.hasDuplicates = t.hasDuplicates || written[f.Key.Text]
			written[f.Key.Text] = true
			set(f)
			continue
		}
		sources := []*Node{f.Value}
		if f.Value.Kind == List {
			sources = f.Value.Items
		}
		// As in kubectl, and unlike in the standard, << overrides the keys above it. Within its list, the first wins.
		for _, source := range slices.Backward(sources) {
			if source.Kind != Map {
				message := "the merge key << needs a map or a list of maps, not " + source.Describe()
				return &Error{Position: source.Position, Message: message}
			}
			for _, merged := range source.Fields {
				set(merged)
			}
		}
	}
	return nil
}

// PreferWrittenKeys reads a map as the YAML standard and cue do: a key of its own wins over
// a merge key, wherever that stands.
func (n *Node) PreferWrittenKeys() {
	if n == nil || !slices.ContainsFunc(n.written, Field.isMerge) {
		return
	}
	for _, own := range n.written {
		if i := slices.IndexFunc(n.Fields, func(f Field) bool { return f.Key.Text == own.Key.Text }); i >= 0 {
			n.Fields[i] = own
		}
	}
}

// isStraightforward reports whether a map is small and has neither merge keys nor duplicates.
func isStraightforward(fields []Field) bool {
	if len(fields) > 16 {
		return false
	}
	for i, f := range fields {
		if f.isMerge() || slices.ContainsFunc(fields[:i], func(g Field) bool { return g.Key.Text == f.Key.Text }) {
			return false
		}
	}
	return true
}
