package edit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/google/go-cmp/cmp"

	"github.com/topospread/topospread/internal/testkit/fixture"
)

func TestALongDiffInPiecesEqualsTheWholeOne(t *testing.T) {
	var text strings.Builder
	var edits []udiff.Edit
	for i := range 350 {
		edits = append(edits, udiff.Edit{Start: text.Len(), End: text.Len() + len("old\n")*(i%2), New: "new\nmore\n"})
		text.WriteString("old\n" + strings.Repeat(fmt.Sprintln(i), 7+i%5))
	}
	want := fixture.Must(udiff.ToUnified("a", "b", text.String(), edits, udiff.DefaultContextLines))(t)
	if diff := cmp.Diff(want, fixture.Must(unified("a", "b", []byte(text.String()), edits))(t)); diff != "" {
		t.Error(diff)
	}
}

func TestADiffShowsNoSecretAndNoCommandForGitHubsRunner(t *testing.T) {
	for name, c := range map[string]struct{ text, shown, hidden string }{
		"a Secret before the edit":  {"kind: Secret\ndata: {key: hidden}\n---\nold: 1\n", " ---\n", "hidden"},
		"a password after the edit": {"old: 1\nnext: 1\nurl: https://me:hidden@example.com\n", " next: 1\n", "hidden"},
		"a command":                 {"text: |\n  ::error::x\nold: 1\n", "+new: 1\n", "::error"},
	} {
		start := strings.Index(c.text, "old")
		diff := fixture.Must(unified("a", "b", []byte(c.text), []udiff.Edit{{Start: start, End: start + 3, New: "new"}}))(t)
		if !strings.Contains(diff, c.shown) || strings.Contains(diff, c.hidden) {
			t.Errorf("%s: the diff must have %q and not %q:\n%s", name, c.shown, c.hidden, diff)
		}
	}
	_, err := unified("a", "b", []byte("{old: 1, url: 'https://me:hidden@example.com'}\n"), []udiff.Edit{{Start: 1, End: 4, New: "new"}})
	fixture.WantError(t, err, "a diff would show a line with a Secret's data or a password")
}

func TestALineCanBeAddedRightBeforeASecret(t *testing.T) {
	const text = "a: 1\nurl: https://me:hidden@example.com\n"
	diff := fixture.Must(unified("a", "b", []byte(text), []udiff.Edit{{Start: 5, End: 5, New: "new: 1\n"}}))(t)
	if !strings.Contains(diff, "+new: 1\n") || strings.Contains(diff, "hidden") {
		t.Errorf("got:\n%s", diff)
	}
}
