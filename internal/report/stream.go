package report

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"
)

// A Stream is an output. Its write errors are sticky, so that one check at the end is enough.
type Stream struct {
	*bufio.Writer
	IsTerminal bool
}

// NewStream buffers w.
func NewStream(w io.Writer) Stream {
	file, ok := w.(*os.File)
	return Stream{bufio.NewWriterSize(w, 64<<10), ok && term.IsTerminal(int(file.Fd()))}
}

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
	share      float64
	isShown    bool
}

// NewProgress starts the clock. doing is a word such as "simulating".
func NewProgress(w io.Writer, isTerminal bool, doing string) *Progress {
	return &Progress{w: w, isTerminal: isTerminal, doing: doing, last: time.Now()}
}

// Show takes the share of the work that is done. It never shows less than it has before.
func (p *Progress) Show(share float64) {
	p.share = max(p.share, share)
	interval, end := 5*time.Second, "\n"
	if p.isTerminal {
		interval, end = time.Second/2, "\r"
	}
	if time.Since(p.last) > interval {
		_, _ = fmt.Fprintf(p.w, "%s: %3.0f%%%s", p.doing, 100*p.share, end)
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
