package phrase_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/text/phrase"
)

func TestNearest(t *testing.T) {
	for typed, want := range map[string]string{
		"max_skew": "maxSkew", "maxSkwe": "maxSkew", "Honour": "Honor", "in": "In", "not in": "NotIn", "Gt": "", "replicas": "", "": "",
	} {
		if got, _ := phrase.Nearest(typed, []string{"maxSkew", "Honor", "In", "NotIn"}); got != want {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}

func TestPrintableLeavesNoCommandForGitHubsRunner(t *testing.T) {
	for _, text := range []string{"::error::x.json", "  ::stop-commands::token", "a ##[error]b", "a\n::warning::b"} {
		for line := range strings.Lines(phrase.Printable(text)) {
			if phrase.IsRunnerCommand(line) {
				t.Errorf("%q is printed with the line %q", text, line)
			}
		}
		if !slices.ContainsFunc(strings.Split(text, "\n"), phrase.IsRunnerCommand) {
			t.Errorf("%q is not taken for a command in the first place", text)
		}
	}
	if got := phrase.Printable("the address fe80::1"); got != "the address fe80::1" {
		t.Errorf("harmless text has become %q", got)
	}
}

func TestWithoutPasswords(t *testing.T) {
	for text, want := range map[string]string{
		"get https://me:secret@example.com/a failed": "get https://example.com/a failed",
		"https://token@example.com":                  "https://example.com",
		"https://me:p@ss@example.com":                "https://example.com",
		"ssh://git@example.com/a":                    "ssh://git@example.com/a",
		"oci://example.com/a@sha256:0":               "oci://example.com/a@sha256:0",
	} {
		if got := phrase.WithoutPasswords(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
