package render

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// A Tree is the files that a program is to see, by their paths in a folder of its own. It has no links.
type Tree map[string][]byte

// maxTreeSize is five times what helm allows a chart to unpack to.
const maxTreeSize = 500 << 20

// Digest is the same for trees with the same files, wherever those came from.
func (t Tree) Digest() string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(t)) {
		_, _ = fmt.Fprintf(hash, "%q %d\n", name, len(t[name])) // a hash takes all
		hash.Write(t[name])
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// AddFolder adds all the files of a folder, under another path. mayLack says which may be left out if unreadable.
func (t Tree) AddFolder(f *Files, folder, to string, mayLack func(name string) bool) error {
	names, err := f.List(folder)
	if err != nil {
		return err
	}
	size := t.size()
	for _, name := range names {
		text, err := f.Read(name)
		if err != nil && !mayLack(name) {
			return err
		}
		size += len(text)
		if size > maxTreeSize {
			return errTooLarge
		}
		if err == nil {
			relative, _ := filepath.Rel(folder, name) // the one is under the other
			t[filepath.Join(to, relative)] = text
		}
	}
	return nil
}

var errTooLarge = fmt.Errorf("its files are larger together than the limit of %d MiB", maxTreeSize>>20)

func (t Tree) size() (size int) {
	for _, text := range t {
		size += len(text)
	}
	return size
}

func (t Tree) writeTo(folder string) (err error) {
	if t.size() > maxTreeSize {
		return errTooLarge
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, root.Close()) }()
	made := map[string]bool{".": true}
	for name, text := range t {
		if parent := filepath.Dir(name); !made[parent] {
			if err := root.MkdirAll(parent, 0o700); err != nil {
				return err
			}
			made[parent] = true
		}
		if err := root.WriteFile(name, text, 0o600); err != nil {
			return err
		}
	}
	return nil
}
