package manifest

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decoded reads UTF-8, or UTF-16 with its byte order mark, as UTF-8 without one.
func decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Text returns src as UTF-8, for a language that this package does not parse.
func Text(src []byte) ([]byte, *Error) {
	text, _ := io.ReadAll(decoded(bytes.NewReader(src))) // reading from memory cannot fail
	return text, checkText(text, Position{1, 1})
}

// A Mark is the byte order mark that a file starts with. An edited file is written back under the same one.
type Mark string

// The marks. Without one, a file is UTF-8.
const (
	NoMark  Mark = ""
	UTF8    Mark = "\xef\xbb\xbf"
	UTF16LE Mark = "\xff\xfe"
	UTF16BE Mark = "\xfe\xff"
)

func markOf(head []byte) Mark {
	for _, mark := range []Mark{UTF8, UTF16LE, UTF16BE} {
		if bytes.HasPrefix(head, []byte(mark)) {
			return mark
		}
	}
	return NoMark
}

func (m Mark) isUTF16() bool { return m == UTF16LE || m == UTF16BE }

// Encode converts UTF-8 text to the encoding that the mark stands for. It does not write the mark.
func (m Mark) Encode(text []byte) []byte {
	if !m.isUTF16() {
		return text
	}
	order := unicode.LittleEndian
	if m == UTF16BE {
		order = unicode.BigEndian
	}
	encoded, _ := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().Bytes(text) // every character has an encoding
	return encoded
}
