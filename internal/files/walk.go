// Package files finds the command line's inputs and replaces files safely.
package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Stdin is the name under which standard input is reported.
const Stdin = "<stdin>"

// An Input is a file to read.
type Input struct {
	Name string
	// Walked says that it was found in a folder rather than named.
	Walked bool
}

var skippedFolders = []string{".git", ".terraform", "cue.mod", "node_modules"}

// Find lists the files that paths name, each once. "-" is standard input, and
// a folder is walked, in lexical order, for files with one of the extensions.
func Find(paths, extensions []string) ([]Input, error) {
	f := finder{extensions: extensions, seen: map[string]int{}}
	var errs []error
	for _, path := range paths {
		if path == "-" {
			f.add(Input{Name: Stdin}, Stdin)
			continue
		}
		switch info, err := os.Stat(path); {
		case err != nil:
			errs = append(errs, Explain("open", path, err))
		case info.IsDir():
			errs = append(errs, f.walk(path, realPath(path)))
		default:
			f.add(Input{Name: path}, realPath(path))
		}
	}
	return f.inputs, errors.Join(errs...)
}

type finder struct {
	extensions []string
	inputs     []Input
	seen       map[string]int // by real path, the index in inputs
}

func (f *finder) add(in Input, identity string) {
	if i, seen := f.seen[identity]; seen {
		f.inputs[i].Walked = f.inputs[i].Walked && in.Walked
		return
	}
	f.seen[identity] = len(f.inputs)
	f.inputs = append(f.inputs, in)
}

// walk follows links to files but not to folders, which could form a loop.
func (f *finder) walk(folder, identity string) error {
	entries, err := os.ReadDir(folder)
	errs := []error{Explain("open", folder, err)}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		switch {
		case entry.IsDir() && !slices.Contains(skippedFolders, entry.Name()):
			errs = append(errs, f.walk(path, filepath.Join(identity, entry.Name())))
		case !slices.Contains(f.extensions, strings.ToLower(filepath.Ext(path))):
		case entry.Type().IsRegular():
			f.add(Input{Name: path, Walked: true}, filepath.Join(identity, entry.Name()))
		case isRegular(path):
			f.add(Input{Name: path, Walked: true}, realPath(path))
		}
	}
	return errors.Join(errs...)
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// Explain words err, which may be nil, as "cannot verb name: cause", without the system call or a temporary name.
func Explain(verb, name string, err error) error {
	if err == nil {
		return nil
	}
	var pathErr *fs.PathError
	var linkErr *os.LinkError
	if errors.As(err, &pathErr) {
		err = pathErr.Err
	} else if errors.As(err, &linkErr) {
		err = linkErr.Err
	}
	return fmt.Errorf("cannot %s %s: %w", verb, name, err)
}
