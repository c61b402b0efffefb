package manifest

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"unicode/utf16"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// Encoding is how a file stores its characters. A byte order mark counts as
// one of them, so it survives decoding and encoding.
type Encoding uint8

// The encodings that YAML allows.
const (
	UTF8 Encoding = iota
	UTF16LE
	UTF16BE
	UTF32LE
	UTF32BE
)

// detectEncoding goes by the byte order mark, or else by the zero bytes of a first character that is ASCII.
func detectEncoding(head []byte) Encoding {
	if len(head) < 2 {
		return UTF8
	}
	starts := func(unit uint32) bool { return unit == 0xFEFF || '\t' <= unit && unit <= '~' }
	switch {
	case len(head) >= 4 && starts(binary.LittleEndian.Uint32(head)):
		return UTF32LE
	case len(head) >= 4 && starts(binary.BigEndian.Uint32(head)):
		return UTF32BE
	case starts(uint32(binary.LittleEndian.Uint16(head))):
		return UTF16LE
	case starts(uint32(binary.BigEndian.Uint16(head))):
		return UTF16BE
	}
	return UTF8
}

func (e Encoding) decode(r io.Reader) io.Reader {
	switch e {
	case UTF16LE:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().Reader(r)
	case UTF16BE:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder().Reader(r)
	case UTF32LE:
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM).NewDecoder().Reader(r)
	case UTF32BE:
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM).NewDecoder().Reader(r)
	default:
		return r
	}
}

// Encode converts UTF-8 text to the encoding.
func (e Encoding) Encode(text []byte) []byte {
	if e == UTF8 {
		return text
	}
	var order binary.AppendByteOrder = binary.LittleEndian
	if e == UTF16BE || e == UTF32BE {
		order = binary.BigEndian
	}
	var out []byte
	if e == UTF32LE || e == UTF32BE {
		for _, r := range string(text) {
			out = order.AppendUint32(out, uint32(r))
		}
		return out
	}
	for _, unit := range utf16.Encode(bytes.Runes(text)) {
		out = order.AppendUint16(out, unit)
	}
	return out
}

// UTF8Reader returns r's text in UTF-8, with its byte order mark if it has one, and the encoding it was in.
// length, if it is not negative, spares a small input a big buffer.
func UTF8Reader(r io.Reader, length int64) (*bufio.Reader, Encoding) {
	size := 64 << 10
	if length >= 0 {
		size = int(min(length+1, int64(size)))
	}
	buffered := bufio.NewReaderSize(&stickyReader{r: r}, size)
	head, _ := buffered.Peek(4) // an error comes again at the next read
	encoding := detectEncoding(head)
	if encoding != UTF8 {
		buffered = bufio.NewReaderSize(encoding.decode(buffered), size)
	}
	return buffered, encoding
}

// A stickyReader repeats its first error.
type stickyReader struct {
	r   io.Reader
	err error
}

func (s *stickyReader) Read(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.r.Read(p)
	}
	return n, s.err
}

// Text returns src as UTF-8 without a byte order mark, for a language that this package does not parse.
func Text(src []byte) ([]byte, *Error) {
	r, _ := UTF8Reader(bytes.NewReader(src), int64(len(src)))
	text, _ := io.ReadAll(r) // reading from memory cannot fail
	text = bytes.TrimPrefix(text, bom)
	return text, checkText(text, 1)
}
