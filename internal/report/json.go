package report

import (
	"encoding/json"
	"io"

	"github.com/topospread/topospread/spread/diag"
)

// JSON writes {"findings":[...]}.
func JSON(w io.Writer, list diag.List) error {
	return Indented(w, struct {
		Findings diag.List `json:"findings"`
	}{append(diag.List{}, list...)})
}

// Indented writes v as indented JSON.
func Indented[T any](w io.Writer, v T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(v)
}
