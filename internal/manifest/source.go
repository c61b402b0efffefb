package manifest

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// A source finds where values lie in a document's text. The parser tells only where they start.
type source struct {
	doc        *Document
	text       []byte
	lineStarts []int
	last       cursor // makes offset quick on a long line
}

func (s *source) lines() []int {
	if s.lineStarts != nil {
		return s.lineStarts
	}
	s.lineStarts = append(make([]int, 0, bytes.Count(s.text, []byte("\n"))+1), 0)
	for i, b := range s.text {
		switch {
		case b == '\n', b == '\r' && s.at(i+1) != '\n':
			s.lineStarts = append(s.lineStarts, i+1)
		case b >= 0xC2 && !s.doc.isJSON: // the YAML parser also ends a line at these three
			if r, size := utf8.DecodeRune(s.text[i:]); r == '\u0085' || r == '\u2028' || r == '\u2029' {
				s.lineStarts = append(s.lineStarts, i+size)
			}
		}
	}
	return s.lineStarts
}

// at returns the byte at an offset, or 0 outside the text.
func (s *source) at(offset int) byte {
	if offset < 0 || offset >= len(s.text) {
		return 0
	}
	return s.text[offset]
}

func (s *source) offset(p Position) int {
	start := s.doc.bodyPosition()
	line := p.Line - start.Line
	if line == 0 {
		p.Column -= start.Column - 1
	}
	if line < 0 || line >= len(s.lines()) {
		return len(s.text)
	}
	c := &s.last
	if c.Line != p.Line {
		*c = cursor{Position{p.Line, 1}, s.lineStarts[line]}
	}
	for ; c.Column < p.Column && c.offset < len(s.text); c.Column++ {
		_, size := utf8.DecodeRune(s.text[c.offset:])
		c.offset += size
	}
	for ; c.Column > max(p.Column, 1); c.Column-- {
		_, size := utf8.DecodeLastRune(s.text[:c.offset])
		c.offset -= size
	}
	return c.offset
}

func (s *source) lineIndex(offset int) int {
	i, isStart := slices.BinarySearch(s.lines(), offset)
	if isStart {
		return i
	}
	return max(i-1, 0)
}

func (s *source) lineStart(offset int) int { return s.lines()[s.lineIndex(offset)] }

// nextLine returns the start of the line after the one that offset is on, or the end of the text.
func (s *source) nextLine(offset int) int {
	if i := s.lineIndex(offset) + 1; i < len(s.lineStarts) {
		return s.lineStarts[i]
	}
	return len(s.text)
}

// lineEnd returns the offset of the line break after offset.
func (s *source) lineEnd(offset int) int {
	upToEnd := bytes.TrimSuffix(s.text[:s.nextLine(offset)], []byte("\n"))
	upToEnd = bytes.TrimSuffix(upToEnd, []byte("\r"))
	return max(offset, len(upToEnd))
}

func (s *source) column(offset int) int { return offset - s.lineStart(offset) }

// indentation returns the white space that starts the line that offset is on.
func (s *source) indentation(offset int) string {
	start := s.lineStart(offset)
	return string(s.text[start:s.skipSpaces(start)])
}

func (s *source) startsLine(offset int) bool { return s.skipSpaces(s.lineStart(offset)) == offset }

// endsLine reports whether nothing but a comment follows offset on its line.
func (s *source) endsLine(offset int) bool {
	next := s.at(s.skipSpaces(offset))
	return next == '#' || next == '\r' || next == '\n' || next == 0
}

func (s *source) newline() string {
	if first := s.text[:s.nextLine(0)]; bytes.HasSuffix(first, []byte("\r\n")) {
		return "\r\n"
	} else if bytes.HasSuffix(first, []byte("\r")) {
		return "\r"
	}
	return "\n"
}

func (s *source) skipSpaces(offset int) int {
	for s.at(offset) == ' ' || s.at(offset) == '\t' {
		offset++
	}
	return offset
}

// skipBlank skips white space, line breaks and comments.
func (s *source) skipBlank(offset int) int {
	offset = s.skipSpaces(offset)
	for offset < len(s.text) && s.endsLine(offset) {
		offset = s.skipSpaces(s.nextLine(offset))
	}
	return offset
}

// wordEnd returns the end of the anchor, alias or tag at offset.
func (s *source) wordEnd(offset int) int {
	for offset < len(s.text) && !isSpace(s.text[offset]) && !slices.Contains([]byte(",[]{}"), s.text[offset]) {
		offset++
	}
	return offset
}

// properties returns where n starts, and where its anchor and tag end. They are equal if it has neither.
func (s *source) properties(n *Node) (start, end int) {
	start = s.offset(n.Position)
	end = start
	limit := len(s.text)
	if n.style == alias {
		return start, end
	} else if len(n.written) > 0 {
		limit = s.offset(n.written[0].Key.Position) // what follows is the key's
	}
	for next := start; next < limit && (s.at(next) == '&' || s.at(next) == '!'); next = s.skipBlank(end) {
		end = s.wordEnd(next)
		if n.isAbsent() && s.endsLine(end) {
			break
		}
	}
	return start, end
}

// isAbsent reports whether n is a value that is spelt as nothing at all.
func (n *Node) isAbsent() bool {
	return n.style == plain && n.Text == "" && n.Kind != Map && n.Kind != List
}

// contentStart returns where n starts, after its anchor and tag.
func (s *source) contentStart(n *Node) int {
	start, end := s.properties(n)
	if start == end || n.isAbsent() {
		return end
	}
	return s.skipBlank(end)
}

// entryEnd returns the offset after an entry's value.
func (s *source) entryEnd(en entry) int {
	if !en.value.isAbsent() {
		return s.end(en.value)
	}
	end := s.indicatorEnd(en)
	for next := s.skipSpaces(end); s.at(next) == '&' || s.at(next) == '!'; next = s.skipSpaces(end) {
		end = s.wordEnd(next)
	}
	return end
}

// indicatorEnd returns the offset after an entry's colon or dash.
func (s *source) indicatorEnd(en entry) int {
	if en.key == nil {
		if s.at(en.start) == '-' {
			return en.start + 1
		}
		return max(en.start, 0)
	}
	end := s.end(en.key)
	if next := s.skipBlank(end); s.at(next) == ':' {
		return next + 1
	}
	return end
}

// end returns the offset after n.
func (s *source) end(n *Node) int {
	start := s.contentStart(n)
	switch {
	case n.style == alias:
		return s.wordEnd(start)
	case n.Kind == Map, n.Kind == List:
		return s.collectionEnd(n, start)
	case n.style == singleQuoted, n.style == doubleQuoted:
		return quotedEnd(s.text, min(start, len(s.text)-1))
	case n.style == blockScalar:
		return s.blockScalarEnd(n, start)
	}
	return s.consume(start, n.Text)
}

func (s *source) collectionEnd(n *Node, start int) int {
	end := min(start+1, len(s.text))
	if last := len(n.written) - 1; last >= 0 {
		end = s.entryEnd(entry{key: n.written[last].Key, value: n.written[last].Value})
	} else if n.style == flow && len(n.Items) > 0 {
		end = s.end(n.Items[len(n.Items)-1])
	} else if len(n.Items) > 0 {
		end = s.lastItemEnd(n, start)
	}
	if n.style != flow || s.at(start) != '[' && s.at(start) != '{' { // [a: b] holds a map without braces
		return end
	}
	end = s.skipBlank(end)
	if s.at(end) == ',' {
		end = s.skipBlank(end + 1)
	}
	return min(end+1, len(s.text))
}

// lastItemEnd finds the end of a block list. An absent item has no position, so it is found from the one before.
func (s *source) lastItemEnd(list *Node, dash int) int {
	first := len(list.Items) - 1
	for first > 0 && list.Items[first].isAbsent() {
		first--
	}
	end := dash
	for _, item := range list.Items[first:] {
		end = s.entryEnd(entry{value: item, start: s.skipBlank(end)})
	}
	return end
}

// consume passes over text from offset on. However a bare or block scalar is
// folded, its characters other than white space stand in the source as they are.
func (s *source) consume(offset int, text string) int {
	for i := range len(text) {
		if !isSpace(text[i]) {
			for isSpace(s.at(offset)) {
				offset++
			}
			offset++
		}
	}
	return min(offset, len(s.text))
}

func (s *source) blockScalarEnd(n *Node, header int) int {
	body := s.nextLine(header)
	end := s.consume(body, n.Text)
	if end == body {
		end = header
	}
	// Trailing lines of white space belong to the value if it keeps its line ends, or as far as they hold some of it.
	keeps := bytes.Contains(s.text[header:s.wordEnd(header)], []byte("+"))
	blankTail := n.Text[len(strings.TrimRight(n.Text, " \t\n")):]
	for trailing := strings.Count(strings.TrimRight(blankTail, "\n"), "\n"); keeps || trailing > 0; trailing-- {
		next := s.nextLine(end)
		if next >= len(s.text) || s.skipSpaces(next) != s.lineEnd(next) {
			break
		}
		end = next
	}
	return s.lineEnd(end)
}
