package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"
)

func (t *treeBuilder) fromYAML(text []byte) (*Node, *Error) {
	text = withoutVersionDirective(text)
	root, err := compose(text)
	if err != nil && bytes.Contains(text, []byte("${")) {
		// Between braces or brackets, ${VAR} is not YAML until it has been substituted.
		if masked, maskedErr := compose(maskPlaceholders(text)); maskedErr == nil {
			root, err = masked, nil
			t.isMasked = true
		}
	}
	if err != nil {
		return nil, explainYAML(err, text, t.start.Line)
	}
	if root == nil {
		return nil, nil
	}
	return t.convert(root, 1)
}

var errSecondDocument = errors.New("a second document starts here; put --- on a line of its own before it")

func compose(text []byte) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var doc, next yaml.Node
	if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	// The decoder stops at the end of the first value, so what follows would be lost in silence.
	if err := decoder.Decode(&next); err == nil {
		mark := yaml.Mark{Line: next.Line, Column: next.Column}
		return nil, &yaml.LoadError{Message: errSecondDocument.Error(), Mark: mark}
	} else if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return doc.Content[0], nil
}

// withoutVersionDirective turns %YAML into a comment, because the parser refuses 1.2.
func withoutVersionDirective(text []byte) []byte {
	i := bytes.Index(text, []byte("%YAML "))
	if i < 0 || i > 0 && text[i-1] != '\n' {
		return text
	}
	text = bytes.Clone(text)
	text[i] = '#'
	return text
}

// Masking swaps a character for a character, so columns stay true.
var (
	placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{[^{}\s]*\}`) })
	mask        = strings.NewReplacer("{", "\uf8f0", "}", "\uf8f1")
	unmask      = strings.NewReplacer("\uf8f0", "{", "\uf8f1", "}")
)

func maskPlaceholders(text []byte) []byte {
	return placeholder().ReplaceAllFunc(text, func(match []byte) []byte { return []byte(mask.Replace(string(match))) })
}

// anchored is a value that aliases may refer to, with how much it expands to.
type anchored struct {
	node           *Node
	values, levels int
}

func (t *treeBuilder) convert(y *yaml.Node, depth int) (*Node, *Error) {
	n := t.node(Position{Line: t.start.Line + y.Line - 1, Column: y.Column})
	if y.Kind == yaml.AliasNode {
		return n, t.alias(n, y, depth)
	}
	if depth > MaxDepth && y.Kind != yaml.ScalarNode {
		return nil, TooDeep(n.Position)
	}
	valuesBefore, deepestBefore := t.values, t.deepest
	t.values++
	t.deepest = depth
	if y.Style&yaml.FlowStyle != 0 {
		n.style = flow
	}
	var err *Error
	switch y.Kind {
	case yaml.MappingNode:
		err = t.mapping(n, y, depth)
	case yaml.SequenceNode:
		n.Kind, n.Items = List, make([]*Node, len(y.Content))
		for i := 0; i < len(y.Content) && err == nil; i++ {
			n.Items[i], err = t.convert(y.Content[i], depth+1)
		}
	default:
		t.deepest--
		t.scalar(n, y)
	}
	if y.Anchor != "" {
		if t.anchors == nil {
			t.anchors = map[*yaml.Node]anchored{}
		}
		t.anchors[y] = anchored{node: n, values: t.values - valuesBefore, levels: t.deepest - depth}
	}
	t.deepest = max(t.deepest, deepestBefore)
	return n, err
}

func (t *treeBuilder) alias(n *Node, y *yaml.Node, depth int) *Error {
	target, complete := t.anchors[y.Alias]
	if !complete {
		message := "the alias *" + y.Value + " stands inside the value it refers to; write the value out"
		return &Error{Position: n.Position, Message: message}
	}
	t.values += target.values
	t.aliased += target.values
	t.deepest = max(t.deepest, depth+target.levels)
	if t.aliased > MaxExpansion {
		message := fmt.Sprintf("aliases expand past the limit of %d values for a document", MaxExpansion)
		return &Error{Position: n.Position, Limit: true, Message: message}
	}
	if t.deepest > MaxDepth {
		return TooDeep(n.Position)
	}
	at := n.Position
	*n = *target.node
	n.Position, n.style = at, alias
	return nil
}

func (t *treeBuilder) mapping(n *Node, y *yaml.Node, depth int) *Error {
	n.Kind, n.written = Map, make([]Field, len(y.Content)/2)
	for i := range n.written {
		key, err := t.convert(y.Content[2*i], depth+1)
		if err != nil {
			return err
		}
		if key.Kind == Map || key.Kind == List {
			if n.style == flow {
				return &Error{Position: n.Position, Message: templateAdvice}
			}
			return &Error{Position: key.Position, Message: "a key must be a single value, not " + key.Describe()}
		}
		value, err := t.convert(y.Content[2*i+1], depth+1)
		if err != nil {
			return err
		}
		n.written[i] = Field{key, value}
	}
	return t.resolve(n)
}

func (t *treeBuilder) scalar(n *Node, y *yaml.Node) {
	n.Kind, n.Text = String, y.Value
	if t.isMasked {
		n.Text = unmask.Replace(n.Text)
	}
	switch {
	case y.Style&yaml.SingleQuotedStyle != 0:
		n.style = singleQuoted
	case y.Style&yaml.DoubleQuotedStyle != 0:
		n.style = doubleQuoted
	case y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		n.style = blockScalar
	}
	if tagged := y.Style&yaml.TaggedStyle != 0; tagged && isTypedTag(y.Tag) || !tagged && n.style == plain {
		n.Kind, n.Ambiguous = resolveBare(n.Text)
	}
	if n.Kind == Int && y.Tag == "!!float" && y.Style&yaml.TaggedStyle != 0 {
		n.Kind = Float
	}
}

func isTypedTag(tag string) bool {
	return tag == "!!int" || tag == "!!float" || tag == "!!bool" || tag == "!!null"
}
