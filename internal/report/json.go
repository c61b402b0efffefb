package report

import (
	"bytes"
	"encoding/json"
	"io"
	"regexp"
)

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// Indented writes v as indented JSON.
func Indented[T any](w io.Writer, v T) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(v); err != nil {
		return err
	}
	stream, isStream := w.(Stream)
	if !isStream || len(*stream.masks) == 0 {
		_, err := text.WriteTo(w)
		return err
	}
	// Only strings are masked, since a number may have the same digits as a hidden label.
	_, err := stream.Writer.WriteString(jsonString.ReplaceAllStringFunc(text.String(), stream.Masked))
	return err
}
