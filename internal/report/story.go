package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread/verify"
)

// story writes the steps that lead to a failure, and where the pods are then.
// With --verbose it adds how often the failure comes, and the command that replays it.
func (t Text) story(b *strings.Builder, o verify.Outcome) {
	for i, sentence := range append(slices.Clip(o.Story), phrase.Sentence(o.Reason)) {
		wrap(b, fmt.Sprintf("  %d. ", i+1), sentence)
	}
	bars(b, o.Ready, 0)
	if len(o.Replay) == 0 || !t.verbose {
		return
	}
	runs := phrase.Count(o.Runs, "random run")
	switch {
	case o.FailedRuns == 0:
		fmt.Fprintf(b, "  It takes bad luck or a slow pod, and came in none of %s. To replay it:\n", runs)
	case o.Check == verify.SurvivesRollout, o.Check == verify.SurvivesUpgrade && o.Ready == nil: // not a blocked drain
		fmt.Fprintf(b, "  With slow pods, it could come after %d of %s. To replay it:\n", o.FailedRuns, runs)
	default:
		fmt.Fprintf(b, "  It came in %d of %s. To replay it:\n", o.FailedRuns, runs)
	}
	b.WriteString(t.call("", o.Replay))
}

// shellCall writes a command that can be pasted into a shell, after a lead and in lines that fit.
func shellCall(lead string, words []string) string {
	var b strings.Builder
	line := lead
	for i, word := range words {
		word = phrase.ShellWord(word)
		needed := len(word)
		if takesNextWord(word) && i+1 < len(words) {
			needed += 1 + len(words[i+1])
		}
		if len(line)+needed+3 > lineWidth && i > 0 && !takesNextWord(words[i-1]) {
			b.WriteString(line + " \\\n")
			line = "     "
		}
		line += " " + word
	}
	// The choices come last, and can be many. A shell joins the lines of a word again.
	for len(line) > lineWidth && words[len(words)-2] == "--choices" {
		b.WriteString(line[:lineWidth-1] + "\\\n")
		line = line[lineWidth-1:]
	}
	return b.String() + line + "\n"
}

// takesNextWord reports whether a word is a flag that has to stay on one line with its value.
func takesNextWord(word string) bool {
	switches := []string{budgetsFlag, assumeZonesFlag, "--build", "--live", "--autoscaled"}
	return strings.HasPrefix(word, "--") && !strings.Contains(word, "=") && !slices.Contains(switches, word)
}
