package files

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
)

// A Batch replaces files together. New contents go to temporary files first,
// and only Commit renames them, so each file is always whole, old or new.
type Batch struct {
	checkout *Checkout
	// read holds each file's state from before it was read.
	read    map[string]fs.FileInfo
	signals chan os.Signal

	mu     sync.Mutex
	staged []stagedFile
}

// A stagedFile has its new content in a temporary file, in the folder where it really lies.
type stagedFile struct{ path, temporary string }

// NewBatch starts a batch for files that are about to be read. Until Close, an
// interrupt removes the temporary files, or waits for a Commit, and ends the process.
func (c *Checkout) NewBatch(paths []string) *Batch {
	b := &Batch{checkout: c, read: map[string]fs.FileInfo{}, signals: make(chan os.Signal, 1)}
	for _, path := range paths {
		b.read[path], _ = c.Stat(path) // if this fails, so does reading
	}
	signal.Notify(b.signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		if received, ok := (<-b.signals).(syscall.Signal); ok {
			b.mu.Lock()
			b.discard()
			fmt.Fprintln(os.Stderr, "topospread: interrupted; every file is whole")
			os.Exit(128 + int(received))
		}
	}()
	return b
}

// WriteFile creates a file, or replaces it as a [Batch] does.
func (c *Checkout) WriteFile(path string, content []byte) error {
	batch := c.NewBatch([]string{path})
	defer batch.Close()
	if err := batch.Stage(path, bytes.NewReader(content)); err != nil {
		return err
	}
	return batch.Commit()
}

// Stage writes the new content of a file beside it, with its mode and, where allowed, its owner and extended
// attributes. A new file gets the mode and the owner of a neighbour. A link stays, and what it points to is replaced.
func (b *Batch) Stage(path string, content io.WriterTo) error {
	return Explain("write", path, b.checkout.inFolderOf(path, func(folder *os.Root, name string) error {
		info := b.read[path]
		if _, err := folder.Lstat(name); info == nil && errors.Is(err, fs.ErrNotExist) {
			return b.stage(folder, path, content, neighbourOf(folder, name), nil)
		}
		if info == nil || !info.Mode().IsRegular() {
			return errors.New("it is not a regular file")
		}
		// Renaming would get past a read-only file.
		old, err := folder.OpenFile(name, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(b.stage(folder, path, content, info, old), old.Close())
	}))
}

// neighbourOf returns the first file of a folder that has the extension of a name, or nil.
func neighbourOf(folder *os.Root, name string) fs.FileInfo {
	entries, _ := fs.ReadDir(folder.FS(), ".") // without a neighbour, the umask decides
	for _, entry := range entries {
		if entry.Type().IsRegular() && filepath.Ext(entry.Name()) == filepath.Ext(name) {
			info, _ := entry.Info()
			return info
		}
	}
	return nil
}

// stage takes the mode and the owner from like, and the extended attributes from old. Either may be nil.
func (b *Batch) stage(folder *os.Root, path string, content io.WriterTo, like fs.FileInfo, old *os.File) error {
	mode := fs.FileMode(0o666)
	if like != nil {
		mode = 0o600 // nobody else is to read it before it has its own mode
	}
	name := ".topospread-" + rand.Text() + ".tmp"
	b.mu.Lock()
	temporary, err := folder.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err == nil {
		b.staged = append(b.staged, stagedFile{path, name})
	}
	b.mu.Unlock()
	if err != nil {
		return err
	}
	_, err = content.WriteTo(temporary)
	if old != nil {
		keepAttributes(temporary, old)
	}
	if like != nil {
		keepOwner(temporary, like)
		err = errors.Join(err, temporary.Chmod(like.Mode()))
	}
	return errors.Join(err, temporary.Sync(), temporary.Close())
}

// Commit puts the staged files in place, unless one has changed since it was read.
func (b *Batch) Commit() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, f := range b.staged {
		if b.hasChanged(f.path) {
			return ChangedError(f.path)
		}
	}
	for i, f := range b.staged {
		rename := func(folder *os.Root, name string) error { return folder.Rename(f.temporary, name) }
		if err := b.checkout.inFolderOf(f.path, rename); err != nil {
			b.staged = b.staged[i:]
			return fmt.Errorf("%w; the %d changed files before it were written", Explain("write", f.path, err), i)
		}
	}
	b.staged = nil
	return nil
}

// ChangedError says that a file was saved by someone else between reading and writing.
func ChangedError(path string) error {
	return fmt.Errorf("%s changed while it was being edited, so no file was written; run the command again", path)
}

func (b *Batch) hasChanged(path string) bool {
	then := b.read[path]
	now, err := b.checkout.Stat(path)
	if then == nil {
		return err == nil
	}
	return err != nil || now.Size() != then.Size() || now.Mode() != then.Mode() || !now.ModTime().Equal(then.ModTime())
}

// Close removes what was staged and not committed.
func (b *Batch) Close() {
	signal.Stop(b.signals)
	close(b.signals)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.discard()
}

func (b *Batch) discard() {
	for _, f := range b.staged {
		remove := func(folder *os.Root, _ string) error { return folder.Remove(f.temporary) }
		_ = b.checkout.inFolderOf(f.path, remove) // the error that led here is the one to report
	}
	b.staged = nil
}
