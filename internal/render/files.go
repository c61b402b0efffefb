package render

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/files"
)

// TemplateExtensions are those of files that become manifests only through another program.
var TemplateExtensions = []string{
	".tpl", ".tmpl", ".gotmpl", ".j2", ".jinja", ".jinja2", ".erb", ".tftpl", ".jsonnet", ".libsonnet",
}

// Files are those of a checkout, each read once, with some changes that have not been written.
// Goroutines may share them.
type Files struct {
	*files.Checkout
	memory *memory
	// changed is by cleaned name.
	changed map[string][]byte
}

// A memory has what has been read from the disk.
type memory struct {
	texts   Memo[string, []byte]
	objects Memo[string, []Resource]
	lists   Memo[string, []string]
}

// NewFiles returns the files of a checkout as they are.
func NewFiles(checkout *files.Checkout) *Files { return &Files{Checkout: checkout, memory: &memory{}} }

// FilesIn returns the files of one folder, such as a download. Nothing in them can lead to the user's checkout.
func FilesIn(folder string) (*Files, error) {
	checkout := files.NewCheckout()
	return NewFiles(checkout), checkout.Allow(folder)
}

// With returns the files with another text for one.
func (f *Files) With(name string, text []byte) *Files {
	changed := map[string][]byte{}
	maps.Copy(changed, f.changed)
	changed[filepath.Clean(name)] = text
	return &Files{f.Checkout, f.memory, changed}
}

// Has reports whether a file is there, or is to be.
func (f *Files) Has(name string) bool {
	return f.changed[filepath.Clean(name)] != nil || f.IsFile(name)
}

// Changed returns the new texts by name.
func (f *Files) Changed() map[string][]byte { return f.changed }

// Read returns a file's text, which must not be changed.
func (f *Files) Read(name string) ([]byte, error) {
	if text, isChanged := f.changed[filepath.Clean(name)]; isChanged {
		return text, nil
	}
	return f.memory.texts.Do(filepath.Clean(name), func() ([]byte, error) { return f.ReadFile(name) })
}

// Objects returns those of a file. A fault in it is for the program that builds to report.
func (f *Files) Objects(name string) []Resource {
	text, _ := f.Read(name)
	if _, isChanged := f.changed[filepath.Clean(name)]; isChanged {
		return ObjectsOf(name, text)
	}
	objects, _ := f.memory.objects.Do(name, func() ([]Resource, error) { return ObjectsOf(name, text), nil })
	return objects
}

// Fault returns why a file cannot be read or parsed, or nil.
func (f *Files) Fault(name string) error {
	text, err := f.Read(name)
	for _, doc := range manifest.Parse(name, text) {
		if doc.Err != nil {
			return fmt.Errorf("%s:%w", name, doc.Err)
		}
	}
	return err
}

// First returns the first object of a file, or an empty one.
func (f *Files) First(name string) Resource {
	if objects := f.Objects(name); len(objects) > 0 {
		return objects[0]
	}
	return Document(name, nil)
}

// maxListed bounds a walk, which links to folders can make exponential. The Linux kernel has some 90,000 files.
const maxListed = 500_000

// List returns the files in a folder and below it. It follows the links that stay in the checkout.
// A link that leaves it is listed as if it were a file, so that whoever reads it gets the refusal.
func (f *Files) List(folder string) ([]string, error) {
	return f.memory.lists.Do(folder, func() ([]string, error) {
		w := &walker{checkout: f.Checkout}
		err := w.walk(filepath.Clean(folder), nil)
		return w.names, err
	})
}

type walker struct {
	checkout *files.Checkout
	names    []string
	visits   int
}

// walk takes the identities of the folders that lead to this one, to tell a loop of links.
func (w *walker) walk(folder string, above []string) error {
	identity := w.checkout.Identity(folder)
	if slices.Contains(above, identity) {
		return nil
	}
	entries, err := w.checkout.ReadDir(folder)
	if err != nil {
		return err
	}
	w.visits += len(entries)
	if w.visits > maxListed {
		return fmt.Errorf("the folder that holds %s has more than the limit of %d files", folder, maxListed)
	}
	for _, entry := range entries {
		name, mode := filepath.Join(folder, entry.Name()), entry.Type()
		if mode&fs.ModeSymlink != 0 {
			mode = w.targetMode(name)
		}
		switch {
		case entry.Name() == ".git":
		case mode.IsRegular():
			w.names = append(w.names, name)
		case mode.IsDir():
			if err := w.walk(name, append(above, identity)); err != nil && !errors.Is(err, fs.ErrPermission) {
				return err
			}
		}
	}
	return nil
}

func (w *walker) targetMode(link string) fs.FileMode {
	const regularFile = 0
	info, err := w.checkout.Stat(link)
	switch {
	case files.IsOutside(err):
		return regularFile
	case err != nil:
		return fs.ModeIrregular
	}
	return info.Mode()
}

// Upward lists a folder, or a file's, and each above it. They are relative if the path is.
func (f *Files) Upward(path string) (folders []string) {
	if !f.IsFolder(path) {
		path = filepath.Dir(path)
	}
	folder := filepath.Clean(path)
	for range files.Ancestors(folder) {
		folders = append(folders, folder)
		folder = filepath.Join(folder, "..")
	}
	return folders
}

// A Memo does the work for each key once. Goroutines may share it, and its zero value is ready.
type Memo[K comparable, V any] struct{ done sync.Map }

// Do returns the result for a key.
func (m *Memo[K, V]) Do(key K, work func() (V, error)) (V, error) {
	once, _ := m.done.LoadOrStore(key, sync.OnceValues(work))
	return once.(func() (V, error))()
}
