package report

import (
	"errors"
	"fmt"

	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/rule"
)

// Explain describes the rule with an ID, or every rule given "all".
func Explain(out Stream, rules []Rule, id string) error {
	var ids []string
	separator := ""
	for _, r := range rules {
		ids = append(ids, r.ID)
		if id == "all" || id == r.ID {
			doc := phrase.Wrap("  ", r.Doc, 80)
			out.Print(fmt.Sprintf("%s%s (%s): %s\n%s", separator, r.ID, r.Severity, r.Summary, doc))
			separator = "\n"
		}
	}
	if separator == "" {
		return errors.New("--explain: " + rule.NoSuch(id, ids))
	}
	return nil
}
