package source

import (
	"bufio"
	"bytes"
	"slices"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render/vela"
)

// Topologies returns the clusters that an input is for, if it is the output of vela dry-run.
// It passes over errors, which come again when the input is read for its own sake.
func (r *Reader) Topologies(in Input) (names []string) {
	if !r.startsAsDryRun(in) || r.Keep([]Input{in}) != nil {
		return nil
	}
	from, err := r.open(in)
	if err != nil {
		return nil
	}
	defer from.Close()
	var run vela.DryRun
	for doc, err := range manifest.Split(from) {
		if err != nil {
			continue
		}
		topology := run.Advance(doc)
		if topology != "" && !slices.Contains(names, topology) {
			names = append(names, topology)
		}
	}
	return names
}

func (r *Reader) startsAsDryRun(in Input) bool {
	const headSize = 4 << 10
	var head []byte
	switch read, _ := wholeFileReader(in); {
	case read != nil, in.isOutput():
	case in.Name == Stdin && r.pipes[Stdin].kept == nil:
		buffered := bufio.NewReaderSize(r.stdin, headSize)
		head, _ = buffered.Peek(headSize)
		r.stdin = buffered
	case r.Keep([]Input{in}) == nil:
		head, _ = r.ReadAtMost(in, headSize)
	}
	for doc, err := range manifest.Split(bytes.NewReader(head)) {
		if err == nil && vela.HasDryRunHeading(doc) {
			return true
		}
	}
	return false
}

// ForTopology returns the input with only the objects of one of its [Reader.Topologies], or for "" with all.
func (in Input) ForTopology(name string) Input {
	in.topology = name
	return in
}
