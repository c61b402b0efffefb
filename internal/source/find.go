package source

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/manifest/ignore"
	"github.com/topospread/topospread/internal/render"
)

// A Query says which files to read.
type Query struct {
	// Paths are files, folders, or "-". Without any, piped stdin is read.
	Paths   []string
	Exclude ignore.Patterns
	// Extensions are those of the files to read in a folder. They default to those of manifests and Terraform.
	Extensions []string
	// Own names the project's own files, which are no input.
	Own []string
	// SkipOthers treats named files as if they had been found in a folder.
	SkipOthers bool
}

// ErrNoInput is the error for a query without paths when nothing is piped in.
var ErrNoInput = errors.New("no input; name a file, or pipe one in")

var (
	manifestExtensions = []string{".yaml", ".yml", ".json", ".kyaml", ".tf", ".tofu"}
	skippedFolders     = []string{".git", ".terraform", "cue.mod", "node_modules"}
)

// Find lists the files that a query names, each once. A folder is walked in lexical order.
func (r *Reader) Find(q Query) ([]Input, error) {
	if len(q.Paths) == 0 && !r.StdinIsPiped() {
		return nil, ErrNoInput
	} else if len(q.Paths) == 0 {
		q.Paths = []string{"-"}
	}
	if q.Extensions == nil {
		q.Extensions = slices.Concat(manifestExtensions, render.TemplateExtensions, []string{".cue"})
	}
	r.AddPaths(q.Paths)
	f := finder{Reader: r, Query: q, seen: map[string]int{}, walked: map[string]bool{}}
	for _, own := range q.Own {
		if own != "" {
			f.seen[r.files.Identity(own)] = noInput
		}
	}
	var errs []error
	for _, path := range q.Paths {
		errs = append(errs, f.named(path))
	}
	for i := 0; i < len(f.links); i++ { //nolint:intrange // a walk may add more
		f.walk(f.links[i], r.files.Identity(f.links[i]))
	}
	patches := r.patchesAround(FileNames(f.inputs))
	for i, in := range f.inputs {
		f.inputs[i].isPatch = in.IsFile() && patches.Has(in.Name)
	}
	r.known = append(r.known, f.inputs...)
	return f.inputs, errors.Join(errs...)
}

// AddPaths adds to the checkout the PATHs of the command line, each with the repository or the folder around it.
func (r *Reader) AddPaths(paths []string) {
	if len(paths) == 0 || slices.Contains(paths, "-") {
		r.Checkout().AddAround(".")
	}
	for _, path := range paths {
		if path != "-" {
			r.Checkout().AddAround(path)
			r.Checkout().AddNamed(path)
		}
	}
}

type finder struct {
	*Reader
	Query
	inputs []Input
	seen   map[string]int // by real path, the index in inputs
	// walked has the real paths of the folders that have been entered, so that no link leads in a circle.
	walked map[string]bool
	// links are those to folders. They are followed last, so that a file is known by its own path if it has one.
	links []string
}

const noInput = -1

func (f *finder) named(path string) error {
	identity := f.files.Identity(path)
	if path == "-" {
		identity = Stdin
	}
	if i, seen := f.seen[identity]; seen {
		if i != noInput {
			f.inputs[i].Walked = f.inputs[i].Walked && f.SkipOthers
		}
		return nil
	}
	info, err := f.files.Stat(path)
	isFolder := err == nil && info.IsDir() && path != "-"
	switch {
	case path != "-" && err == nil && f.Exclude.ExcludeNamed(path, isFolder):
		f.Account.PassOverFile(Excluded, path)
		return nil
	case isFolder:
		f.walk(path, identity)
		return nil
	}
	in, err := f.File(path)
	if err == nil {
		in.Walked = f.SkipOthers
		f.add(in, identity)
	}
	return err
}

func (f *finder) add(in Input, identity string) {
	if _, seen := f.seen[identity]; !seen {
		f.seen[identity] = len(f.inputs)
		f.inputs = append(f.inputs, in)
	}
}

func (f *finder) walk(folder, folderIdentity string) {
	if f.walked[folderIdentity] {
		return
	}
	f.walked[folderIdentity] = true
	entries, err := f.files.ReadDir(folder)
	if err != nil { // it is reported when its turn comes, so that the rest is still read
		f.add(Input{Name: folder, Walked: true, err: err}, folderIdentity)
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		identity := filepath.Join(folderIdentity, entry.Name())
		mode := entry.Type()
		isLink := mode&fs.ModeSymlink != 0
		if isLink {
			identity, mode = f.files.Identity(path), f.targetMode(path)
		}
		isWanted := slices.Contains(f.Extensions, extensionOf(path)) || entry.Name() == "Kustomization"
		switch {
		case mode.IsDir() && slices.Contains(skippedFolders, entry.Name()):
		case !mode.IsDir() && (!mode.IsRegular() || !isWanted):
		case f.Exclude.Exclude(path, mode.IsDir()):
			f.Account.PassOverFile(Excluded, path)
		case mode.IsDir() && isLink && f.files.Check(path) != nil:
			f.Account.PassOverFile(LinkedFolder, path)
		case mode.IsDir() && isLink:
			f.links = append(f.links, path)
		case mode.IsDir():
			f.walk(path, identity)
		default:
			f.add(Input{Name: path, Walked: true}, identity)
		}
	}
}

// targetMode takes a file outside the checkout for a regular one, so that it is refused when it is read.
func (f *finder) targetMode(link string) fs.FileMode {
	const regularFile = 0
	info, err := f.files.Stat(link)
	outside := new(files.OutsideError)
	switch {
	case err == nil:
		return info.Mode()
	case !errors.As(err, &outside):
		return fs.ModeIrregular
	case outside.IsFolder:
		return fs.ModeDir
	}
	return regularFile
}

func extensionOf(name string) string { return strings.ToLower(filepath.Ext(name)) }

// TemplateCause returns the cause under which a template is passed over.
func TemplateCause(text []byte) *Cause {
	if bytes.Contains(text, []byte(workload.ConstraintsField[1:])) {
		return TemplateWithConstraints
	}
	return Template
}
