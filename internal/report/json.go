package report

import (
	"encoding/json"
	"io"
)

// Indented writes v as indented JSON.
func Indented[T any](w io.Writer, v T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(v)
}
