package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A Checkout is the files that a run may read and write. Every access goes through the [os.Root] of one of its
// folders, so no path and no link leads out of them. Git's own folder is no part of it, since that holds logins
// and names programs to run.
//
// Paths start at the working folder, as they do for package os. Goroutines may share a Checkout.
type Checkout struct {
	workingFolder string
	// realFolders remembers what each folder's path is without links.
	realFolders sync.Map

	mu    sync.RWMutex
	roots []*os.Root
	// namedFiles has the real paths of the single files that were added.
	namedFiles map[string]bool
}

// NewCheckout returns one that holds nothing yet.
func NewCheckout() *Checkout {
	return &Checkout{workingFolder: RealPath("."), namedFiles: map[string]bool{}}
}

// An OutsideError is the refusal of a path that leads out of the checkout.
type OutsideError struct {
	// Path is as it was asked for, and Target is where it leads.
	Path, Target string
	IsFolder     bool
}

func (e *OutsideError) Error() string {
	if isInGitFolder(e.Target) {
		return e.Path + " leads into git's own folder, which is never read or written, whatever --allow says"
	}
	folder := e.Target
	if !e.IsFolder {
		folder = filepath.Dir(folder)
	}
	return fmt.Sprintf("%s leads out of the checkout; if you trust that, give --allow %s", e.Path, folder)
}

// IsOutside reports whether an error is the refusal of a path that leads out of the checkout.
func IsOutside(err error) bool { return errors.As(err, new(*OutsideError)) }

// Allow adds a folder, with all that lies in it.
func (c *Checkout) Allow(folder string) error {
	resolved := c.resolve(folder)
	if root, _ := c.rootOf(resolved); root != nil {
		return nil
	}
	root, err := os.OpenRoot(resolved)
	if err != nil {
		return Explain("open", folder, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.roots = append(c.roots, root)
	return nil
}

// AddNamed adds a file or a folder that the command line names. A link in a git repository is the repository's word
// and not the user's, so a path that leaves its repository by one is not added.
func (c *Checkout) AddNamed(path string) {
	if _, staysInside := c.repositoryOf(path); !staysInside || c.Check(path) == nil {
		return
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() && c.Allow(path) == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.namedFiles[c.resolve(path)] = true
}

// AddAround adds the git repository that holds a path. Without git it adds the working folder,
// or the path's own folder if that lies elsewhere.
func (c *Checkout) AddAround(path string) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		return
	}
	folder, _ := c.repositoryOf(path)
	switch {
	case folder != "":
	case Within(c.resolve(path), c.workingFolder):
		folder = c.workingFolder
	case info.IsDir():
		folder = path
	default:
		folder = filepath.Dir(path)
	}
	_ = c.Allow(folder) // the error comes again when something in it is read
}

// Repository returns the top of the git repository that holds a path, or "". It is relative if the path is.
func (c *Checkout) Repository(path string) string {
	top, _ := c.repositoryOf(path)
	if relative, err := filepath.Rel(c.workingFolder, top); err == nil && !filepath.IsAbs(path) {
		return relative
	}
	return top
}

// repositoryOf walks down to a path, and returns the last git repository on the way.
// It stops at a link that leaves that repository, since the place where that leads may look like another.
func (c *Checkout) repositoryOf(path string) (top string, staysInside bool) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.workingFolder, path)
	}
	for _, step := range slices.Backward(Ancestors(path)) {
		resolved := c.resolve(step)
		if top != "" && !Within(resolved, c.resolve(top)) {
			return top, false
		}
		if _, err := os.Lstat(filepath.Join(resolved, gitFolder)); err == nil {
			top = step
		}
	}
	return top, true
}

const gitFolder = ".git"

// isInGitFolder ignores case, as some file systems do.
func isInGitFolder(path string) bool {
	for step := range strings.SplitSeq(path, string(filepath.Separator)) {
		if strings.EqualFold(step, gitFolder) {
			return true
		}
	}
	return false
}

// resolve returns an absolute path without links. Of a path that is not there, it resolves the part that is.
func (c *Checkout) resolve(path string) string {
	if !filepath.IsAbs(path) {
		path = c.workingFolder + string(filepath.Separator) + path // filepath.Join would skip a link before ".."
	}
	folder, name := filepath.Split(strings.TrimRight(path, string(filepath.Separator)))
	if folder == "" || name == "" {
		return filepath.Clean(path)
	}
	realFolder, isKnown := c.realFolders.Load(folder)
	if !isKnown {
		realFolder = c.resolve(folder)
		c.realFolders.Store(folder, realFolder)
	}
	path = filepath.Join(realFolder.(string), name)
	if info, err := os.Lstat(path); err == nil && info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
		return RealPath(path)
	}
	return path
}

// rootOf returns the folder that holds a resolved path, and the path within it. It returns nil if there is none.
func (c *Checkout) rootOf(resolved string) (*os.Root, string) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, root := range c.roots {
		relative, err := filepath.Rel(root.Name(), resolved)
		if err == nil && filepath.IsLocal(relative) && !isInGitFolder(relative) {
			return root, relative
		}
	}
	return nil, ""
}

// locate returns a path as its root takes it. The root is nil for a single file that was named.
func (c *Checkout) locate(path string) (root *os.Root, inRoot string, err error) {
	resolved := c.resolve(path)
	if root, inRoot := c.rootOf(resolved); root != nil {
		return root, inRoot, nil
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	if c.namedFiles[resolved] {
		return nil, resolved, nil
	}
	info, err := os.Stat(resolved)
	return nil, "", &OutsideError{Path: path, Target: resolved, IsFolder: err == nil && info.IsDir()}
}

// Check returns an [OutsideError] if a path, which need not be there, leads out of the checkout.
func (c *Checkout) Check(path string) error {
	_, _, err := c.locate(path)
	return err
}

// Identity is the same for all the paths that lead to one file.
func (c *Checkout) Identity(path string) string { return c.resolve(path) }

// Stat is [os.Stat] within the checkout.
func (c *Checkout) Stat(path string) (fs.FileInfo, error) {
	root, inRoot, err := c.locate(path)
	if err != nil {
		return nil, err
	}
	stat := root.Stat
	if root == nil {
		stat, inRoot = os.Stat, path
	}
	info, err := stat(inRoot)
	return info, Explain("open", path, err)
}

// Open is [os.Open] within the checkout.
func (c *Checkout) Open(path string) (*os.File, error) {
	root, inRoot, err := c.locate(path)
	if err != nil {
		return nil, err
	}
	open := root.Open
	if root == nil {
		open, inRoot = os.Open, path
	}
	file, err := open(inRoot)
	return file, Explain("open", path, err)
}

// MaxFileSize is the size of the largest file that [Checkout.ReadFile] takes, which is what helm allows a whole chart.
const MaxFileSize = 100 << 20

// ReadFile reads a regular file. It refuses a pipe or a device, which could block or never end.
func (c *Checkout) ReadFile(path string) ([]byte, error) {
	info, err := c.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("cannot read %s: it is not a regular file", path)
	case info.Size() > MaxFileSize:
		return nil, fmt.Errorf("cannot read %s: it is larger than the limit of %d MiB", path, MaxFileSize>>20)
	}
	file, err := c.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	text := make([]byte, info.Size())
	_, err = io.ReadFull(file, text)
	return text, Explain("read", path, err)
}

// ReadDir lists a folder in lexical order.
func (c *Checkout) ReadDir(path string) ([]fs.DirEntry, error) {
	folder, err := c.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = folder.Close() }() // it was only read
	entries, err := folder.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, Explain("open", path, err)
}

// IsFile reports whether a path leads to a regular file of the checkout.
func (c *Checkout) IsFile(path string) bool {
	info, err := c.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// IsFolder reports whether a path leads to a folder of the checkout.
func (c *Checkout) IsFolder(path string) bool {
	info, err := c.Stat(path)
	return err == nil && info.IsDir()
}

// inFolderOf does some work in the folder that a file really lies in. It gives the work the file's name there.
func (c *Checkout) inFolderOf(path string, work func(folder *os.Root, name string) error) error {
	root, inRoot, err := c.locate(path)
	if err != nil {
		return err
	}
	open := root.OpenRoot
	if root == nil {
		open = os.OpenRoot
	}
	folder, err := open(filepath.Dir(inRoot))
	if err != nil {
		return err
	}
	return errors.Join(work(folder, filepath.Base(inRoot)), folder.Close())
}
