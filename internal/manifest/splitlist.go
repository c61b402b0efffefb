package manifest

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"
)

// longList is the size from which a List is read an item at a time, which takes a fraction of the memory.
const longList = 32 << 10

// A list is a document with items, on its way to being cut into pieces: a head, each item, and a tail.
type list struct {
	isJSON bool
	// ends holds where the pieces end that are still on the tape.
	ends []int
	// streaming says that the head is gone. awaitsKind says that only the tail can tell what the items are.
	streaming, awaitsKind bool
	apiVersion, kind      string
}

// endPiece notes that the head or an item ends at an offset. Pieces are held
// back as long as the document might still have to be read as a whole.
func (s *splitter) endPiece(end int, isJSON bool) {
	if s.list == nil {
		s.list = &list{isJSON: isJSON}
	}
	l := s.list
	l.ends = append(l.ends, end)
	s.limit = end + MaxObjectSize
	if !l.streaming && !l.awaitsKind && end-s.start > MaxObjectSize && len(l.ends) > 1 {
		l.learnType(l.head(), s.slice(s.start, l.ends[0]))
		l.awaitsKind = l.kind == "" && !s.firstItemHasKind()
		if l.kind != "" && !strings.HasSuffix(l.kind, "List") {
			s.refuse()
		} else if !l.awaitsKind {
			s.emitPieces()
		}
	}
	if l.streaming {
		s.emitPieces()
	}
}

// endList yields the rest of a List's pieces. It returns false if the document is better read whole.
func (s *splitter) endList(end int) bool {
	l := s.list
	if !l.isJSON && !s.endsInTail(end) {
		l.ends = append(l.ends, end)
	}
	if !l.streaming {
		whole := s.slice(s.start, end)
		if len(whole) < s.longList || len(whole) <= MaxObjectSize && !l.isJSON && mayHaveAlias(whole) {
			return false
		}
		l.learnType(l.head(), s.slice(s.start, l.ends[0]))
		l.learnType(l.tail(), s.slice(l.ends[len(l.ends)-1], end))
		if !strings.HasSuffix(l.kind, "List") {
			return false
		}
	}
	s.emitPieces()
	if end > s.start {
		s.emit(end, l.tail())
	}
	return true
}

// endsInTail reports whether the last piece of a YAML List is no item.
func (s *splitter) endsInTail(end int) bool {
	from := s.start
	if n := len(s.list.ends); n > 0 {
		from = s.list.ends[n-1]
	}
	return !isMarker(bytes.TrimLeft(s.slice(from, end), " "), "-")
}

func (s *splitter) emitPieces() {
	l := s.list
	for _, end := range l.ends {
		if l.streaming {
			s.emit(end, l.item(s.slice(s.start, end)))
		} else {
			s.emit(end, l.head())
		}
		l.streaming = true
	}
	l.ends = l.ends[:0]
}

func (s *splitter) firstItemHasKind() bool {
	text := s.slice(s.list.ends[0], s.list.ends[1])
	item := s.list.item(text)
	item.Text, item.Position = text, Position{1, 1}
	item.Parse("")
	for o := range item.Objects() {
		return o.Kind != ""
	}
	return true // it has a fault, which is better reported at once
}

// In YAML the head and the tail are each a map. In JSON they need the other's brackets to be one.
func (l *list) head() *Document {
	if l.isJSON {
		return &Document{part: frame, isJSON: true, suffix: "]}"}
	}
	return &Document{part: frame}
}

func (l *list) tail() *Document {
	if l.isJSON {
		return &Document{part: frame, isJSON: true, prefix: `{"items":[`}
	}
	return &Document{part: frame}
}

func (l *list) item(text []byte) *Document {
	doc := &Document{part: item, isJSON: l.isJSON, apiVersion: l.apiVersion, kind: strings.TrimSuffix(l.kind, "List")}
	if rest := bytes.TrimLeft(text, " \t\r\n"); l.isJSON && rest[0] == ',' {
		doc.lead = len(text) - len(rest) + 1
	}
	return doc
}

func (l *list) learnType(frame *Document, text []byte) {
	frame.Text, frame.Position = bytes.TrimPrefix(text, bom), Position{1, 1}
	frame.Parse("")
	l.apiVersion = cmp.Or(frame.Root.Get("apiVersion").Scalar(), l.apiVersion)
	l.kind = cmp.Or(frame.Root.Get("kind").Scalar(), l.kind)
}

var (
	anchorPattern = regexp.MustCompile(`&[\w-]+`)
	keyPattern    = regexp.MustCompile(`^["']?[\w.-]+["']? *:`)
)

// mayHaveAlias reports whether an item might refer to another, so that it cannot be read on its own.
func mayHaveAlias(text []byte) bool {
	seen := map[string]bool{}
	for _, anchor := range anchorPattern.FindAll(text, -1) {
		alias := "*" + string(anchor[1:])
		if !seen[alias] && bytes.Contains(text, []byte(alias)) {
			return true
		}
		seen[alias] = true
	}
	return false
}

// yamlItems follows the lines of a document, to find the items of a block list under the top-level key items.
type yamlItems struct {
	state int
	// indent is that of the items' dashes.
	indent int
}

const (
	beforeItems = iota
	atItemsKey
	inItems
	afterItems
)

// startsPiece reports whether the line starts an item, or the tail.
func (y *yamlItems) startsPiece(line []byte) bool {
	if y.state == beforeItems {
		if rest, ok := bytes.CutPrefix(line, []byte("items:")); ok && isBlankOrComment(rest) {
			y.state = atItemsKey
		}
		return false
	}
	if y.state == afterItems || isBlankOrComment(line) {
		return false
	}
	content := bytes.TrimLeft(line, " ")
	indent := len(line) - len(content)
	isDash := isMarker(content, "-")
	switch {
	case y.state == atItemsKey && isDash:
		y.state, y.indent = inItems, indent
		return true
	case y.state == atItemsKey:
		y.state = afterItems
		return false
	case indent == 0 && keyPattern.Match(line):
		y.state = afterItems
		return true
	}
	return isDash && indent == y.indent
}
