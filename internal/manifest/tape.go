package manifest

import (
	"bytes"
	"errors"
	"io"
)

// A tape holds the part of a stream that has been read and not yet cut off. Offsets count from the start of the stream.
type tape struct {
	r   io.Reader
	err error // the first of r, io.EOF included

	held []byte
	// start and at are the offset and the position of held[0].
	start int
	at    Position
	// limit is the offset past which nothing more is read.
	limit int
	chunk int
}

var errTooLarge = errors.New("past the limit")

func (t *tape) end() int { return t.start + len(t.held) }

func (t *tape) slice(from, to int) []byte { return t.held[from-t.start : to-t.start] }

// fill reads more, and reports whether there was any.
func (t *tape) fill() bool {
	if t.err == nil && t.end() > t.limit {
		t.err = errTooLarge
	}
	// Most files are small, so the chunks start small.
	t.chunk = min(max(2*t.chunk, 4<<10), 256<<10)
	if cap(t.held)-len(t.held) < t.chunk/4 {
		t.held = append(make([]byte, 0, 2*len(t.held)+t.chunk), t.held...)
	}
	for t.err == nil {
		var n int
		n, t.err = t.r.Read(t.held[len(t.held):min(cap(t.held), len(t.held)+t.chunk)])
		t.held = t.held[:len(t.held)+n]
		if n > 0 {
			return true
		}
	}
	return false
}

// has reports whether the stream goes on at an offset.
func (t *tape) has(offset int) bool {
	for offset >= t.end() {
		if !t.fill() {
			return false
		}
	}
	return true
}

// line returns the line that starts at an offset, with its end. It is empty at the end of the stream.
func (t *tape) line(from int) []byte {
	searched := from
	for t.has(searched) {
		i := bytes.IndexAny(t.slice(searched, t.end()), "\r\n")
		if i < 0 {
			searched = t.end()
			continue
		}
		end := searched + i + 1
		if t.held[end-1-t.start] == '\r' && t.has(end) && t.held[end-t.start] == '\n' {
			end++
		}
		return t.slice(from, end)
	}
	return t.slice(from, t.end())
}

// cut takes off what comes before an offset, and returns it with its position.
func (t *tape) cut(to int) ([]byte, Position) {
	n := to - t.start
	text, at := t.held[:n:n], t.at
	t.held = t.held[n:]
	t.start = to
	t.at = positionAt(text, n, at)
	return text, at
}

// A tapeReader reads a tape from an offset on, and leaves what it has read there.
type tapeReader struct {
	*tape
	offset int
}

func (r *tapeReader) Read(p []byte) (int, error) {
	if !r.has(r.offset) {
		return 0, r.err
	}
	n := copy(p, r.slice(r.offset, r.end()))
	r.offset += n
	return n, nil
}
