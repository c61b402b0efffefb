// Package phrase holds the turns of phrase that messages share.
package phrase

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Quote quotes a user's text, shortened so that a message stays one readable line.
func Quote(text string) string {
	const most = 70
	if len(text) <= most {
		return strconv.Quote(text)
	}
	return strconv.Quote(strings.ToValidUTF8(text[:most-10], "")) + "..."
}

// Printable escapes the characters of text that a terminal would act on or hide, line ends among them.
// It also escapes what GitHub's runner would take for a command.
func Printable(text string) string {
	if strings.Contains(text, "::") || strings.Contains(text, "##[") {
		text = runnerCommand.ReplaceAllStringFunc(text, strings.NewReplacer("::", `:\x3a`, "##[", `#\x23[`).Replace)
	}
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if strconv.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

// Wrap breaks text into lines of at most width, the first after lead and the others under its end.
// It is empty if text is.
func Wrap(lead, text string, width int) string {
	var b strings.Builder
	column := 0
	for word := range strings.FieldsSeq(text) {
		switch {
		case column == 0:
			b.WriteString(lead)
			column = len(lead)
		case column+1+len(word) > width:
			b.WriteString("\n" + strings.Repeat(" ", len(lead)))
			column = len(lead)
		default:
			b.WriteString(" ")
			column++
		}
		b.WriteString(word)
		column += len(word)
	}
	if column > 0 {
		b.WriteString("\n")
	}
	return b.String()
}

// Or joins alternatives: "a, b or c".
func Or[S ~string](words []S) string { return join(words, " or ") }

// And joins a list: "a, b and c".
func And[S ~string](words []S) string { return join(words, " and ") }

// Some joins at most so many names, and counts the others: "a, b and 7 more".
func Some(names []string, most int) string {
	if len(names) > most {
		return strings.Join(names[:most], ", ") + " and " + strconv.Itoa(len(names)-most) + " more"
	}
	return And(names)
}

func join[S ~string](words []S, last string) string {
	var b strings.Builder
	for i, word := range words {
		switch {
		case i == 0:
		case i == len(words)-1:
			b.WriteString(last)
		default:
			b.WriteString(", ")
		}
		b.WriteString(string(word))
	}
	return b.String()
}

// Count puts a number before a regular noun: "1 pod", "3 pods".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// NotOneOf says that got is none of the allowed values, and names the near miss if there is one.
func NotOneOf[S ~string](got S, allowed []S) string {
	message := Quote(string(got)) + " is not " + Or(allowed)
	if near, ok := Nearest(got, allowed); ok {
		return message + "; did you mean " + string(near) + "?"
	}
	return message + "; write one of those"
}

// Sentence gives words that start with an ASCII letter a capital and a full stop.
func Sentence(words string) string {
	_, first := utf8.DecodeRuneInString(words)
	return strings.ToUpper(words[:first]) + words[first:] + "."
}

// runnerCommand matches the start of a workflow command. The runner looks for "::name" at the start of a line, which
// any word becomes when text is wrapped, and for "##[name" anywhere.
var runnerCommand = regexp.MustCompile(`(^|[\s\p{Z}])::[A-Za-z]|##\[`)

// IsRunnerCommand reports whether GitHub's runner could take a line for a command.
func IsRunnerCommand(line string) bool {
	return strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[")
}
