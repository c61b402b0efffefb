package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"
)

// A Stream is an output. Its write errors are sticky, so that one check at the end is enough.
type Stream struct {
	*bufio.Writer
	IsTerminal bool
	// masks is shared by the copies of a stream.
	masks *[]mask
}

type mask struct{ text, shown string }

// NewStream buffers w.
func NewStream(w io.Writer) Stream {
	file, ok := w.(*os.File)
	return Stream{bufio.NewWriterSize(w, 64<<10), ok && term.IsTerminal(int(file.Fd())), new([]mask)}
}

// Hide keeps some texts out of all that is written from now on. masks has what to write in the place of each.
func (s Stream) Hide(masks map[string]string) {
	for text, shown := range masks {
		*s.masks = append(*s.masks, mask{text, shown})
	}
	// one may hold another
	slices.SortFunc(*s.masks, func(a, b mask) int {
		return cmp.Or(len(b.text)-len(a.text), cmp.Compare(a.text, b.text), cmp.Compare(a.shown, b.shown))
	})
	*s.masks = slices.Compact(*s.masks)
}

// Masked returns a text as the stream would show it.
func (s Stream) Masked(text string) string {
	for _, m := range *s.masks {
		text = strings.ReplaceAll(text, m.text, m.shown)
	}
	return text
}

// WriteString takes whole words, since it cannot find a hidden text that is cut in two.
func (s Stream) WriteString(text string) (int, error) {
	_, err := s.Writer.WriteString(s.Masked(text))
	return len(text), err
}

// Write is [Stream.WriteString] for bytes.
func (s Stream) Write(p []byte) (int, error) { return s.WriteString(string(p)) }

// Print writes text. Flush reports any error.
func (s Stream) Print(text string) { _, _ = s.WriteString(text) }

// HasColor reports whether the reader wants color.
func (s Stream) HasColor() bool {
	return s.IsTerminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// Progress shows how far a long run is: in place on a terminal, and otherwise as a line now and then.
// It is not worth failing for, so it drops write errors.
type Progress struct {
	w          io.Writer
	isTerminal bool
	doing      string
	last       time.Time
	isShown    bool
}

// NewProgress starts the clock. doing is a word such as "simulating".
func NewProgress(w io.Writer, isTerminal bool, doing string) *Progress {
	return &Progress{w: w, isTerminal: isTerminal, doing: doing, last: time.Now()}
}

// Show takes the share of the work that is done.
func (p *Progress) Show(share float64) {
	interval, end := 5*time.Second, "\n"
	if p.isTerminal {
		interval, end = time.Second/2, "\r"
	}
	if time.Since(p.last) > interval {
		_, _ = fmt.Fprintf(p.w, "%s: %3.0f%%%s", p.doing, 100*share, end)
		p.last = time.Now()
		p.isShown = true
	}
}

// Finish clears the line.
func (p *Progress) Finish() {
	if p.isShown && p.isTerminal {
		_, _ = io.WriteString(p.w, "                \r")
	}
}
