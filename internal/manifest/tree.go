package manifest

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v4"
)

// A treeBuilder makes the Nodes of one document.
type treeBuilder struct {
	firstLine     int
	spare         []Node // allocated in batches, which makes reading markedly faster
	hasDuplicates bool

	anchors  map[*yaml.Node]anchored
	values   int // read so far, with aliases expanded
	aliased  int // those of them that aliases stand for
	deepest  int
	unmasked bool // whether placeholders must be restored in scalars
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
	return &Error{Position: at, Limit: true, Message: fmt.Sprintf("the document is nested deeper than the limit of %d levels", MaxDepth)}
}

func (f Field) isMerge() bool { return f.Key.Text == "<<" && f.Key.style == plain }

// resolve derives a map's Fields from its written entries.
func (t *treeBuilder) resolve(n *Node) *Error {
	if isStraightforward(n.written) {
		n.Fields = n.written
		return nil
	}
	index := make(map[string]int, len(n.written))
	var sources []*Node
	for _, f := range n.written {
		i, seen := index[f.Key.Text]
		switch {
		case f.isMerge() && f.Value.Kind == List:
			sources = append(slices.Clone(f.Value.Items), sources...)
		case f.isMerge():
			sources = slices.Insert(sources, 0, f.Value) // as in kubectl, a later << wins over an earlier one
		case seen:
			n.Fields[i], t.hasDuplicates = f, true
		default:
			index[f.Key.Text], n.Fields = len(n.Fields), append(n.Fields, f)
		}
	}
	for _, source := range sources {
		if source.Kind != Map {
			return &Error{Position: source.Position, Message: "the merge key << needs a map or a list of maps, not " + source.Describe()}
		}
		for _, f := range source.Fields {
			if _, seen := index[f.Key.Text]; !seen {
				index[f.Key.Text], n.Fields = len(n.Fields), append(n.Fields, f)
			}
		}
	}
	return nil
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
