package edit

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/text/phrase"
)

// unified returns a diff. The library counts a text's lines anew for each edit, so it gets a long text in pieces,
// which are cut between two hunks.
func unified(from, to string, text []byte, edits []udiff.Edit) (string, error) {
	var diff strings.Builder
	fmt.Fprintf(&diff, "--- %s\n+++ %s\n", from, to)
	edits = wholeLines(text, joinEditsByLine(text, edits))
	context, err := safeContext(text, edits)
	if err != nil {
		return "", fmt.Errorf("%s: %w", strings.TrimPrefix(to, "b/"), err)
	}
	start, oldLines, newLines := 0, 0, 0
	for len(edits) > 0 {
		count, end := firstPiece(text, edits)
		piece, own := string(text[start:end]), edits[:count]
		added := 0
		for i, e := range own {
			own[i].Start, own[i].End = e.Start-start, e.End-start
			added += strings.Count(e.New, "\n") - bytes.Count(text[e.Start:e.End], []byte("\n"))
		}
		hunks, err := udiff.ToUnified("", "", piece, own, context)
		if err != nil {
			return "", err
		}
		diff.WriteString(shifted(strings.TrimPrefix(hunks, "--- \n+++ \n"), oldLines, newLines))
		oldLines, newLines = oldLines+strings.Count(piece, "\n"), newLines+strings.Count(piece, "\n")+added
		start, edits = end, edits[count:]
	}
	return diff.String(), nil
}

// safeContext returns how many lines around each edit can be shown. Those must have no secret, and nothing that
// GitHub's runner would take for a command. A diff with any other text in their place would not apply.
func safeContext(text []byte, edits []udiff.Edit) (context int, err error) {
	secret := manifest.SecretLines(text)
	unsafe := maps.Clone(secret)
	for i, line := range manifest.LinesOf(text) {
		if phrase.IsRunnerCommand(line) {
			unsafe[i+1] = true
		}
	}
	context = udiff.DefaultContextLines
	line, offset := 1, 0
	for _, e := range edits {
		first := line + bytes.Count(text[offset:e.Start], []byte("\n"))
		last := first + bytes.Count(text[e.Start:e.End], []byte("\n"))
		line, offset = last, e.End
		endsLine := e.End == 0 || text[e.End-1] == '\n'
		if endsLine && (e.New == "" || strings.HasSuffix(e.New, "\n")) {
			last-- // the line after it stays as it is
		}
		for changed := first; changed <= last; changed++ {
			if secret[changed] {
				return 0, errors.New("a diff would show a line with a Secret's data or a password; use -w")
			}
		}
		for distance := context; distance > 0; distance-- {
			if unsafe[first-distance] || unsafe[last+distance] {
				context = distance - 1
			}
		}
	}
	return context, nil
}

// firstPiece returns how many edits it has, and where it ends.
func firstPiece(text []byte, edits []udiff.Edit) (count, end int) {
	const usualCount, context = 100, udiff.DefaultContextLines
	for count = usualCount; count < len(edits); count++ {
		end = edits[count-1].End
		lines := bytes.SplitAfterN(text[end:edits[count].Start], []byte("\n"), 2*context+3)
		if len(lines) == 2*context+3 {
			return count, end + len(bytes.Join(lines[:context+1], nil))
		}
	}
	return len(edits), len(text)
}

var hunkStart = regexp.MustCompile(`(?m)^@@ -(\d+)(\S*) \+(\d+)`)

func shifted(hunks string, oldLines, newLines int) string {
	return hunkStart.ReplaceAllStringFunc(hunks, func(head string) string {
		parts := hunkStart.FindStringSubmatch(head)
		oldStart, _ := strconv.Atoi(parts[1]) // both are digits
		newStart, _ := strconv.Atoi(parts[3])
		return fmt.Sprintf("@@ -%d%s +%d", oldStart+oldLines, parts[2], newStart+newLines)
	})
}

// joinEditsByLine joins the edits on each line.
// The diff library does too, but in quadratic time, which shows on minified JSON.
func joinEditsByLine(text []byte, edits []udiff.Edit) (joined []udiff.Edit) {
	for len(edits) > 0 {
		first := edits[0]
		edits = edits[1:]
		replacement := []byte(first.New)
		for len(edits) > 0 {
			next := edits[0]
			between := text[first.End:next.Start]
			if bytes.Contains(between, []byte("\n")) {
				break
			}
			replacement = append(replacement, between...)
			replacement = append(replacement, next.New...)
			first.End = next.End
			edits = edits[1:]
		}
		first.New = string(replacement)
		joined = append(joined, first)
	}
	return joined
}

// wholeLines turns an insertion at the end of a line into one at the start of the next,
// so that the line does not show as changed.
func wholeLines(text []byte, edits []udiff.Edit) []udiff.Edit {
	for i, e := range edits {
		for _, newline := range []string{"\n", "\r\n"} {
			added, isLines := strings.CutPrefix(e.New, newline)
			isLast := i == len(edits)-1 || edits[i+1].Start >= e.End+len(newline)
			if isLines && isLast && e.Start == e.End && bytes.HasPrefix(text[e.End:], []byte(newline)) {
				edits[i] = udiff.Edit{Start: e.End + len(newline), End: e.End + len(newline), New: added + newline}
			}
		}
	}
	return edits
}
