package cli

import (
	"errors"
	"io"
	"os"

	"github.com/topospread/topospread/cue"
	"github.com/topospread/topospread/internal/files"
	"github.com/topospread/topospread/spread"
)

var errNoInput = errors.New("no input; name a file, or pipe one in")

// inputs resolves a command's PATH arguments. Without any, piped stdin is the input.
func (a *app) inputs(paths []string, extensions ...string) ([]files.Input, error) {
	if len(paths) == 0 {
		if !a.stdinIsPiped() {
			return nil, errNoInput
		}
		paths = []string{"-"}
	}
	return files.Find(paths, extensions)
}

func (a *app) stdinIsPiped() bool {
	file, ok := a.stdin.(*os.File)
	if !ok {
		return a.stdin != nil
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice == 0
}

func (a *app) open(name string) (io.ReadCloser, error) {
	if name != files.Stdin {
		file, err := os.Open(name)
		return file, files.Explain("open", name, err)
	}
	if a.stdinRead {
		return nil, errors.New("two inputs are to come from stdin; give one of them as a file")
	}
	a.stdinRead = true
	if a.stdout.terminal || a.stderr.terminal {
		return io.NopCloser(io.TeeReader(a.stdin, &a.stdinCopy)), nil
	}
	return io.NopCloser(a.stdin), nil
}

// source returns an input again, for quoting, or nil if it cannot be had.
func (a *app) source(name string) []byte {
	if name == files.Stdin {
		return a.stdinCopy
	}
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxQuoted {
		return nil
	}
	src, _ := os.ReadFile(name)
	return src
}

// maxQuoted is the size of the largest input from which lines are quoted.
const maxQuoted = 8 << 20

// A cappedBuffer keeps about the first maxQuoted bytes written to it.
type cappedBuffer []byte

func (b *cappedBuffer) Write(p []byte) (int, error) {
	if len(*b) < maxQuoted {
		*b = append(*b, p...)
	}
	return len(p), nil
}

// nameOf is the name under which a FILE argument is opened and reported.
func nameOf(path string) string {
	if path == "-" {
		return files.Stdin
	}
	return path
}

// readParameters reads enough of a file for package cue to see that it is past the limit.
func (a *app) readParameters(name string) ([]byte, error) {
	r, err := a.open(name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	src, err := io.ReadAll(io.LimitReader(r, cue.MaxSize+1))
	return src, files.Explain("read", name, err)
}

// loadParameters reads the parameter file that a flag names, and reports its faults.
func (a *app) loadParameters(path string) (spread.Builder, error) {
	name := nameOf(path)
	src, err := a.readParameters(name)
	if err != nil {
		return spread.Builder{}, err
	}
	b, warnings, err := cue.Load(name, src)
	return b, a.complain(warnings, err)
}
