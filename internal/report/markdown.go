package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/text/phrase"
)

// MaxComment is the most that GitHub takes in a comment. It counts characters, which are never more than bytes.
const MaxComment = 65_536

// A page is GitHub's Markdown. Users' text gets into it only as code, where nothing is a link, a mention or markup.
type page struct {
	strings.Builder
	// left counts the sections that did not fit.
	left int
}

// section adds whole paragraphs, unless they are too long for what is left of a comment.
func (p *page) section(paragraphs ...string) {
	const reserved = 200 // for the last line
	paragraphs = slices.DeleteFunc(paragraphs, func(paragraph string) bool { return paragraph == "" })
	text := strings.Join(append(paragraphs, ""), "\n\n")
	if p.Len()+len(text) > MaxComment-reserved {
		p.left++
		return
	}
	p.WriteString(text)
}

func (p *page) end() string {
	if p.left > 0 {
		fmt.Fprintf(&p.Builder, "%s did not fit here. The same command without `-o markdown` shows all.\n\n",
			phrase.Count(p.left, "more section"))
	}
	return strings.TrimSuffix(p.String(), "\n")
}

var backticks = regexp.MustCompile("`+")

// fenceFor returns more backticks than a text has in a row, and at least so many.
func fenceFor(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

func code(text string) string {
	text = phrase.Printable(text)
	fence := fenceFor(text, 1)
	if fence != "`" || strings.TrimSpace(text) != text || text == "" {
		text = " " + text + " "
	}
	return fence + text + fence
}

func codes(texts []string, most int) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = code(text)
	}
	return phrase.Some(quoted, most)
}

func block(language, text string) string {
	if text == "" {
		return ""
	}
	fence := fenceFor(text, 3)
	return fence + language + "\n" + strings.TrimRight(text, "\n") + "\n" + fence
}

// folded takes a summary of our own.
func folded(summary, body string) string {
	if body == "" {
		return ""
	}
	return "<details><summary>" + summary + "</summary>\n\n" + body + "\n\n</details>"
}

// grid returns a table whose first row is its head, or "" if it has no other.
func grid(rows [][]string) string {
	if len(rows) < 2 {
		return ""
	}
	// A bar ends a cell even inside code, and so does one whose backslash another has taken.
	bars := strings.NewReplacer(`\|`, `\ \|`, "|", `\|`)
	var lines []string
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = bars.Replace(cell)
		}
		lines = append(lines, "| "+strings.Join(cells, " | ")+" |")
	}
	rule := "|" + strings.Repeat("---|", len(rows[0]))
	return lines[0] + "\n" + rule + "\n" + strings.Join(lines[1:], "\n")
}
