package rule_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/text/rule"
)

func TestAnAnnotationMayPartItsRulesByCommasOrBySpaces(t *testing.T) {
	if got := rule.Split(" drains,recovers ,\n rolls-out,"); !slices.Equal(got, []string{"drains", "recovers", "rolls-out"}) {
		t.Errorf("got %q", got)
	}
}

func TestAnUnknownRuleGetsTheNearestOneOrTheWayToListThem(t *testing.T) {
	for id, want := range map[string]string{"drain": "did you mean drains?", "everything": "lint --explain all"} {
		if got := rule.NoSuch(id, []string{"drains"}); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q in it", id, got, want)
		}
	}
}
