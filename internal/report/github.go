package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread/diag"
)

// GitHub writes the workflow commands that annotate a pull request. Its paths start at the repository's root.
func GitHub(w io.Writer, list diag.List, root string) error {
	message := strings.NewReplacer("%", "%25")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	levels := map[diag.Severity]string{diag.Error: "error", diag.Warning: "warning", diag.Note: "notice"}
	for _, d := range list {
		place := ""
		if d.File != "" {
			place = "file=" + property.Replace(phrase.Printable(config.RelativeTo(root, d.File))) + ","
		}
		if d.Line > 0 {
			place += fmt.Sprintf("line=%d,col=%d,", d.Line, d.Column)
		}
		text := message.Replace(withoutPlace(d))
		_, err := fmt.Fprintf(w, "::%s %stitle=%s::%s\n", levels[d.Severity], place, d.Rule, text)
		if err != nil {
			return err
		}
	}
	return nil
}

// withoutPlace returns a diagnostic's object, path and message.
func withoutPlace(d diag.Diagnostic) string {
	d.File, d.Line, d.Column, d.Severity = "", 0, 0, ""
	return d.Error()
}
