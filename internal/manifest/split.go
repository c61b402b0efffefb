package manifest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
)

// Split cuts a stream into documents without parsing them, and holds only one
// at a time. An error is one of reading, and ends the sequence.
func Split(r io.Reader) iter.Seq2[*Document, error] {
	return func(yield func(*Document, error) bool) {
		size := int64(-1)
		if sized, ok := r.(interface{ Size() int64 }); ok {
			size = sized.Size()
		}
		if size > MaxSize {
			yield(&Document{Line: 1, Err: TooLarge()}, nil)
			return
		}
		limited := &io.LimitedReader{R: r, N: MaxSize + 1}
		text, encoding := UTF8Reader(limited, size)
		s := splitter{line: 1, firstLine: 1, encoding: encoding}
		for {
			line, err := readLine(text)
			switch {
			case limited.N == 0:
				yield(&Document{Line: s.firstLine, Err: TooLarge()}, nil)
				return
			case err != nil && !errors.Is(err, io.EOF):
				yield(nil, err)
				return
			}
			for len(line) > 0 {
				end := lineEnd(line)
				if doc := s.add(line[:end]); doc != nil && !yield(doc, nil) {
					return
				}
				line = line[end:]
			}
			if err != nil {
				break
			}
		}
		yield(s.flush(), nil) // empty only if the stream is
	}
}

// TooLarge is the error for a file past [MaxSize].
func TooLarge() *Error {
	return &Error{Position: Position{1, 1}, Limit: true, Message: fmt.Sprintf("the file is larger than the limit of %d MiB; split it", MaxSize>>20)}
}

// readLine returns a line that is valid until the next read.
func readLine(r *bufio.Reader) ([]byte, error) {
	line, err := r.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return line, err
	}
	start := bytes.Clone(line)
	rest, err := r.ReadBytes('\n')
	return append(start, rest...), err
}

// lineEnd finds the end of the first line in text that has at most one "\n", at its end.
func lineEnd(text []byte) int {
	if i := bytes.IndexByte(text, '\r'); i >= 0 && !bytes.HasPrefix(text[i:], []byte("\r\n")) {
		return i + 1
	}
	return len(text)
}

// A splitter relies on YAML forbidding a document marker at the start of a line anywhere else, even in a block scalar.
type splitter struct {
	encoding        Encoding
	text            []byte
	line, firstLine int
	started         bool // text holds more than comments and directives
	ended           bool // text ends with the marker "..."
}

// add takes the next line, and returns the document before it if the line starts another.
func (s *splitter) add(line []byte) (done *Document) {
	content, hasBOM := bytes.CutPrefix(line, bom)
	if len(s.text) > 0 && (s.ended || hasBOM || s.started && (isMarker(content, "---") || s.startsNextJSONValue(content))) {
		done = s.flush()
	}
	s.text = append(s.text, line...)
	s.line++
	s.ended = isMarker(content, "...")
	if !s.started {
		trimmed := bytes.TrimSpace(content)
		s.started = len(trimmed) > 0 && trimmed[0] != '#' && content[0] != '%'
	}
	return done
}

func (s *splitter) startsNextJSONValue(line []byte) bool {
	return bytes.HasPrefix(line, []byte("{")) && bytes.HasSuffix(bytes.TrimSpace(s.text), []byte("}")) &&
		json.Valid(bytes.TrimPrefix(s.text, bom))
}

func (s *splitter) flush() *Document {
	doc := &Document{Text: s.text, Line: s.firstLine, Encoding: s.encoding}
	if i := bytes.Index(doc.Text, []byte("\ufffd")); i >= 0 && s.encoding != UTF8 {
		// The decoder put it in place of bytes that could not be written back.
		doc.Err = &Error{Position: positionAt(doc.Text, i, doc.Line), Message: "this is binary data, or damaged UTF-16 or UTF-32 text; save the file as UTF-8"}
	}
	// The next document is likely to be about as long.
	*s = splitter{encoding: s.encoding, line: s.line, firstLine: s.line, text: make([]byte, 0, min(len(doc.Text)+16, 4<<10))}
	return doc
}

func isMarker(line []byte, marker string) bool {
	rest, ok := bytes.CutPrefix(line, []byte(marker))
	return ok && (len(rest) == 0 || isSpace(rest[0]))
}

func isSpace(b byte) bool { return b == ' ' || b == '\t' || b == '\r' || b == '\n' }
