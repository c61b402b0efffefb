package cli

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/topospread/topospread/cue"
	"github.com/topospread/topospread/internal/fieldpath"
	"github.com/topospread/topospread/internal/files"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/diag"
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
	if a.stdinKept {
		return io.NopCloser(bytes.NewReader(a.stdinCopy)), nil
	}
	if a.stdout.terminal || a.stderr.terminal {
		return io.NopCloser(io.TeeReader(a.stdin, &a.stdinCopy)), nil
	}
	return io.NopCloser(a.stdin), nil
}

// keepStdin reads all of stdin, so that it can be opened more than once.
func (a *app) keepStdin() (src []byte, err error) {
	a.stdinCopy, err = io.ReadAll(io.LimitReader(a.stdin, manifest.MaxSize+1))
	a.stdinKept = true
	return a.stdinCopy, files.Explain("read", files.Stdin, err)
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

// readAtMost reads just enough of a file to show that it is past a limit.
func (a *app) readAtMost(name string, limit int64) ([]byte, error) {
	r, err := a.open(name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(io.LimitReader(r, limit+1))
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
	src, err := a.readAtMost(name, cue.MaxSize)
	if err != nil {
		return spread.Builder{}, err
	}
	a.parametersName, a.parameters = name, src
	b, warnings, err := cue.Load(name, src)
	return b, a.complain(warnings, err)
}

// placeInParameters gives diagnostics on a builder their place in the file that it was loaded from.
// They get a line if it is a parameter file in YAML or JSON.
func (a *app) placeInParameters(list diag.List) {
	root := manifest.Parse(a.parametersName, a.parameters)[0].Root
	for i, d := range list {
		if list[i].File = a.parametersName; root.Get("constraints") != nil {
			at := root.Locate(fieldpath.Path(d.Path), false)
			list[i].Line, list[i].Column = at.Line, at.Column
		}
	}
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
