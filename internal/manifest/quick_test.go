package manifest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/topospread/topospread/internal/fixture"
)

// quickEqualsParser reports whether the quick reader took the text.
func quickEqualsParser(t fixture.Failer, text string) bool {
	t.Helper()
	got := (&treeBuilder{firstLine: 1}).quickYAML([]byte(text))
	if got == nil {
		return false
	}
	want, err := (&treeBuilder{firstLine: 1}).parsedYAML([]byte(text))
	// Fields would be compared twice at each level, since they follow from what is written.
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(Node{}), cmpopts.IgnoreFields(Node{}, "Fields"), cmpopts.EquateEmpty()); err != nil || diff != "" || !Equal(want, got) {
		t.Fatalf("%q: %v\n%s", text, err, diff)
	}
	return true
}

func TestQuickReaderEqualsTheParser(t *testing.T) {
	taken := 0
	starts := []string{"a:", "a:", "b/c.d: ", "e: ", "- ", "- a: ", "-   f: ", "1: ", "- g:", "", "# c", "---", "- - "}
	values := []string{"", "", "x", "x", "no", "1.5", "a b", "a: b", "a:b", "a:", "a#b", "-", "-x", "--- x", `"q"`, `'q'`, `"q\"`, `'a''b'`, `"a"b`, "{}", "[]", "[a]", "&a x", "|", "<<", "~", "a, [b]"}
	fixture.Check(t, 20_000, func(t *rapid.T) {
		var text strings.Builder
		for range rapid.IntRange(1, 4).Draw(t, "lines") {
			for _, part := range [][]string{{"", "", "", "  ", "  ", " ", "    "}, starts, values, {"\n", "\n", "\r\n", " \n", " # c\n", "#c\n"}} {
				text.WriteString(rapid.SampledFrom(part).Draw(t, "part"))
			}
		}
		if quickEqualsParser(t, text.String()) {
			taken++
		}
	})
	if taken < 200 {
		t.Errorf("the quick reader took only %d", taken)
	}
}

func FuzzQuickReader(f *testing.F) {
	for _, path := range fixture.Must(filepath.Glob(filepath.Join(fixture.Pitfalls(f), "[r-t]*", "workload.yaml")))(f) {
		f.Add(string(fixture.Must(os.ReadFile(path))(f)))
	}
	f.Add("--- # c\na:\n- b: 'c' # d\n  e: {}\n-  \"f\"\ng:\n\n  h: -1\r\n")
	f.Fuzz(func(t *testing.T, text string) { quickEqualsParser(t, text) })
}
