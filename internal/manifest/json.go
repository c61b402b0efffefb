package manifest

import (
	"bytes"
	"encoding/json"
	"strings"
)

// fromJSON reads text that json.Valid has accepted. JSON does not go through
// the YAML parser, which is slower and refuses surrogate pairs and long keys.
func (t *treeBuilder) fromJSON(text []byte) (*Node, *Error) {
	r := jsonReader{tree: t, text: string(text), raw: text, cursor: cursor{Position: t.start}}
	return r.value(1)
}

type jsonReader struct {
	tree   *treeBuilder
	text   string
	raw    []byte
	next   int
	cursor cursor
}

// peek returns the first byte of the next value or closing bracket.
func (r *jsonReader) peek() byte {
	for isSpace(r.text[r.next]) || r.text[r.next] == ',' || r.text[r.next] == ':' {
		r.next++
	}
	return r.text[r.next]
}

func (r *jsonReader) value(depth int) (*Node, *Error) {
	first := r.peek()
	r.cursor.advance(r.raw, r.next)
	n := r.tree.node(r.cursor.Position)
	switch first {
	case '{', '[':
		return n, r.collection(n, depth)
	case '"':
		end := quotedEnd(r.raw, r.next)
		n.Kind, n.style = String, doubleQuoted
		n.Text = r.text[r.next+1 : end-1]
		if strings.Contains(n.Text, `\`) {
			_ = json.Unmarshal(r.raw[r.next:end], &n.Text) // known to be valid
		}
		r.next = end
	default:
		end := len(r.raw)
		if length := bytes.IndexAny(r.raw[r.next:], ",]} \t\r\n"); length >= 0 {
			end = r.next + length
		}
		n.Text = r.text[r.next:end]
		r.next = end
		switch {
		case first == 'n':
			n.Kind = Null
		case first == 't', first == 'f':
			n.Kind = Bool
		case strings.ContainsAny(n.Text, ".eE"):
			n.Kind = Float
		default:
			n.Kind = Int
		}
	}
	return n, nil
}

func (r *jsonReader) collection(n *Node, depth int) *Error {
	if depth > MaxDepth {
		return TooDeep(n.Position)
	}
	n.Kind, n.style = List, flow
	if r.text[r.next] == '{' {
		n.Kind = Map
	}
	r.next++
	for r.peek() != '}' && r.peek() != ']' {
		var key *Node
		if n.Kind == Map {
			key, _ = r.value(depth + 1) // a string
		}
		value, err := r.value(depth + 1)
		switch {
		case err != nil:
			return err
		case key != nil:
			n.written = append(n.written, Field{key, value})
		default:
			n.Items = append(n.Items, value)
		}
	}
	r.next++
	return r.tree.resolve(n)
}

// quotedEnd returns the offset after the quoted string that starts at start.
func quotedEnd(text []byte, start int) int {
	quote := text[start]
	for i := start + 1; i < len(text); i++ {
		switch {
		case quote == '"' && text[i] == '\\', quote == '\'' && bytes.HasPrefix(text[i:], []byte("''")):
			i++
		case text[i] == quote:
			return i + 1
		}
	}
	return len(text)
}
