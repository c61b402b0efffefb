package cli

import (
	"errors"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/topospread/topospread/cue"
	"github.com/topospread/topospread/internal/files"
	"github.com/topospread/topospread/spread"
)

var (
	errNoInput  = errors.New("no input; name a file, or pipe one in")
	errNoParams = errors.New("no parameters; name a parameter file with -p")
)

// inputs resolves a command's PATH arguments. Without any, piped stdin is the input.
func (a *app) inputs(paths []string, extensions ...string) ([]files.Input, error) {
	if len(paths) == 0 {
		if !a.stdinIsPiped() {
			return nil, errNoInput
		}
		paths = []string{"-"}
	}
	if slices.Contains(paths, "-") {
		if _, err := a.nameOf("-"); err != nil {
			return nil, err
		}
	}
	inputs, err := files.Find(paths, extensions)
	for i := range inputs {
		inputs[i].Walked = inputs[i].Walked || a.skipOthers
	}
	return inputs, err
}

func (a *app) skipOthersFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.skipOthers, "skip-other-files", false, "skip a named file that holds something else, as in a folder; for hooks that pass every changed file")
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
		return namedReader{file}, files.Explain("open", name, err)
	}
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

// nameOf returns the name under which a FILE argument is opened and reported.
func (a *app) nameOf(path string) (string, error) {
	if path != "-" {
		return path, nil
	}
	if a.stdinTaken {
		return "", errors.New("two inputs are to come from stdin; give one of them as a file")
	}
	a.stdinTaken = true
	return files.Stdin, nil
}

// readParameters reads enough of a file for package cue to see that it is past the limit.
func (a *app) readParameters(name string) ([]byte, error) {
	r, err := a.open(name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(io.LimitReader(r, cue.MaxSize+1))
}

// loadParameters reads the parameter file that a flag names, and reports its faults.
func (a *app) loadParameters(path string) (spread.Builder, error) {
	if path == "" {
		return spread.Builder{}, errNoParams
	}
	name, err := a.nameOf(path)
	if err != nil {
		return spread.Builder{}, err
	}
	src, err := a.readParameters(name)
	if err != nil {
		return spread.Builder{}, err
	}
	b, warnings, err := cue.Load(name, src)
	return b, a.complain(warnings, err)
}

// namedReader puts the file's name into read errors.
type namedReader struct{ *os.File }

func (r namedReader) Read(p []byte) (int, error) {
	n, err := r.File.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = files.Explain("read", r.Name(), err)
	}
	return n, err
}

// Size lets the reader refuse a file that is too large before it reads any of it.
func (r namedReader) Size() int64 {
	info, err := r.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return -1
	}
	return info.Size()
}
