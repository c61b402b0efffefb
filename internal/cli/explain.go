package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/topospread/topospread/internal/phrase"
	"github.com/topospread/topospread/spread/lint"
)

func ruleIDs() (ids []string) {
	for _, r := range lint.Rules() {
		ids = append(ids, r.ID)
	}
	return ids
}

func noSuchRule(id string) string {
	if near, ok := phrase.Nearest(id, ruleIDs()); ok {
		return "there is no rule " + phrase.Quote(id) + "; did you mean " + near + "?"
	}
	return "there is no rule " + phrase.Quote(id) + "; topospread lint --explain all lists them"
}

func (a *app) explainRule(id string) error {
	rules := slices.DeleteFunc(lint.Rules(), func(r lint.Rule) bool { return id != "all" && id != r.ID })
	if len(rules) == 0 {
		return errors.New("--explain: " + noSuchRule(id))
	}
	for i, r := range rules {
		if i > 0 {
			a.stdout.print("\n")
		}
		a.stdout.print(fmt.Sprintf("%s (%s): %s\n", r.ID, r.Severity, r.Summary))
		a.stdout.print(phrase.Wrap("  ", r.Doc, 80))
	}
	return nil
}
