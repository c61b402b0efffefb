package manifest

import (
	"slices"
	"strings"
)

// quickYAML reads the plainest block-style YAML, which most manifests are,
// several times faster than the parser. It returns nil for anything else, valid
// or not, and the parser then decides. A fuzz test holds the two equal.
func (t *treeBuilder) quickYAML(text []byte) *Node {
	for i, b := range text {
		if (b < ' ' || b > '~') && b != '\n' && (b != '\r' || i+1 == len(text) || text[i+1] != '\n') {
			return nil
		}
	}
	r := quickReader{tree: t, rest: string(text), number: t.firstLine - 1}
	if r.nextLine(); r.column == 0 && isMarker([]byte(r.line), "---") && isBlankOrComment(r.line[3:]) {
		r.nextLine()
	}
	if root := r.collection(1); r.column == ended {
		return root
	}
	return nil
}

// A quickReader's methods return nil where the text is not of the plainest kind.
type quickReader struct {
	tree *treeBuilder
	// line is what is left of the current line, which starts at column, counting from 0.
	line, rest     string
	number, column int
	fields         []Field // of the maps that are being read
}

// ended is the column after the last line.
const ended = -1

func (r *quickReader) nextLine() {
	for r.rest != "" {
		r.line, r.rest, _ = strings.Cut(r.rest, "\n")
		r.line, r.number, r.column = strings.TrimRight(r.line, " \r"), r.number+1, 0
		if r.skip(0); r.line != "" && r.line[0] != '#' {
			return
		}
	}
	r.line, r.column = "", ended
}

// skip passes over n characters and the spaces after them.
func (r *quickReader) skip(n int) {
	rest := strings.TrimLeft(r.line[n:], " ")
	r.line, r.column = rest, r.column+len(r.line)-len(rest)
}

func (r *quickReader) node() *Node { return r.tree.node(Position{r.number, r.column + 1}) }

func (r *quickReader) atDash() bool { return strings.HasPrefix(r.line, "- ") }

func isBlankOrComment(rest string) bool {
	return rest == "" || rest[0] == ' ' && strings.TrimLeft(rest, " ")[0] == '#'
}

// keyLength returns 0 unless the line starts with a simple key and its colon.
func (r *quickReader) keyLength() int {
	for i := range min(len(r.line), 512) {
		switch b := r.line[i]; {
		case b == ':' && (i+1 == len(r.line) || r.line[i+1] == ' '):
			return i
		case 'a' <= b && b <= 'z', 'A' <= b && b <= 'Z', '0' <= b && b <= '9', i > 0 && strings.IndexByte("-_./", b) >= 0:
		default:
			return 0
		}
	}
	return 0
}

func (r *quickReader) collection(depth int) *Node {
	switch {
	case depth >= MaxDepth:
		return nil
	case r.atDash():
		return r.list(depth)
	}
	return r.mapping(depth)
}

func (r *quickReader) list(depth int) *Node {
	n, column := r.node(), r.column
	for n.Kind = List; r.column == column && r.atDash(); {
		var item *Node
		if r.skip(1); r.keyLength() > 0 {
			item = r.collection(depth + 1)
		} else {
			item = r.scalar()
		}
		if n.Items = append(n.Items, item); item == nil || r.column > column {
			return nil
		}
	}
	return n
}

func (r *quickReader) mapping(depth int) *Node {
	n, column, first := r.node(), r.column, len(r.fields)
	for n.Kind = Map; r.column == column; {
		length := r.keyLength()
		if length == 0 {
			return nil
		}
		f := Field{Key: r.node()}
		f.Key.Text = r.line[:length]
		f.Key.Kind, f.Key.Ambiguous = resolveBare(f.Key.Text)
		if r.skip(length + 1); r.line != "" && r.line[0] != '#' {
			f.Value = r.scalar()
		} else if r.nextLine(); r.column > column || r.column == column && r.atDash() {
			f.Value = r.collection(depth + 1)
		}
		if r.fields = append(r.fields, f); f.Value == nil || r.column > column {
			return nil
		}
	}
	n.written, r.fields = slices.Clone(r.fields[first:]), r.fields[:first]
	_ = r.tree.resolve(n) // only a merge key can make it fail
	return n
}

// scalar reads the rest of the line.
func (r *quickReader) scalar() *Node {
	var end int
	n := r.node()
	switch first := r.line[0]; {
	case strings.HasPrefix(r.line, "{}"):
		n.Kind, n.style, end = Map, flow, 2
	case strings.HasPrefix(r.line, "[]"):
		n.Kind, n.style, end = List, flow, 2
	case first == '"', first == '\'':
		if end = strings.IndexByte(r.line[1:], first) + 2; end < 2 || strings.Contains(r.line[:end], `\`) {
			return nil
		}
		if n.Kind, n.style, n.Text = String, doubleQuoted, r.line[1:end-1]; first == '\'' {
			n.style = singleQuoted
		}
	case strings.IndexByte("?:,[]{}#&*!|>%@`", first) >= 0, r.line == "-", r.atDash():
		return nil
	default:
		n.Text, _, _ = strings.Cut(r.line, " #")
		if n.Text = strings.TrimRight(n.Text, " "); strings.Contains(n.Text, ": ") || strings.HasSuffix(n.Text, ":") {
			return nil
		}
		n.Kind, n.Ambiguous = resolveBare(n.Text)
		end = len(n.Text)
	}
	if !isBlankOrComment(r.line[end:]) {
		return nil
	}
	r.nextLine()
	return n
}
