package report

import (
	"fmt"
	"strings"

	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread/diag"
)

// findingsAsAnnotations prints the workflow commands with which GitHub Actions annotates a pull request.
func findingsAsAnnotations(p Printer, r *Report) error {
	message := strings.NewReplacer("%", "%25")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	levels := map[diag.Severity]string{diag.Error: "error", diag.Warning: "warning", diag.Note: "notice"}
	var b strings.Builder
	for _, d := range r.annotations() {
		place := ""
		if d.File != "" {
			place = "file=" + property.Replace(phrase.Printable(RelativeTo(p.Root, d.File))) + ","
		}
		if d.Line > 0 {
			place += fmt.Sprintf("line=%d,col=%d,", d.Line, d.Column)
		}
		text := message.Replace(withoutPlace(d))
		fmt.Fprintf(&b, "::%s %stitle=%s::%s\n", levels[d.Severity], place, d.Rule, text)
	}
	return p.answer(b.String())
}

// withoutPlace returns a diagnostic's object, path and message.
func withoutPlace(d diag.Diagnostic) string {
	d.File, d.Line, d.Column, d.Severity = "", 0, 0, ""
	return d.Error()
}
