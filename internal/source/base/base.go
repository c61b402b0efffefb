// Package base gives another revision of the input, from git or from a folder.
package base

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/text/phrase"
)

// A Revision is a folder that stands for another: the top of the repository, or the working folder.
type Revision struct {
	// MergeBase is the short name of the commit that was copied, if that is not the one that the user has named.
	MergeBase string
	// IsBeforeMerge says that HEAD is a merge commit without a branch, as CI makes for a pull request, and that the
	// revision is older than its first parent. The comparison then takes in what the target branch has done since.
	IsBeforeMerge bool
	// Gaps are what the working tree has, and the copy could not be given.
	Gaps []Gap
	// UnseenSubmodules are those that the change has moved to another commit, and that are not checked out.
	UnseenSubmodules []string

	files             *files.Checkout
	folder, standsFor string
	temporary         string
	// repositories are those that were copied: the checkout's own, and then its submodules.
	repositories []repository
	// borrowed has the absolute paths of the files that git does not keep, and that the copy has from the working tree.
	borrowed map[string]bool
}

// A Gap is a file or a folder that is missing from a [Revision].
type Gap struct {
	// Path is as it is seen from the working folder today.
	Path string
	// Reason is a clause that names the path, and says how to close the gap.
	Reason string
	// IsDownloadable says that a build may fetch what is missing, so the gap matters only if the build fails.
	IsDownloadable bool
}

// Open takes a folder, or else copies the merge base of a revision and HEAD from the repository that a path lies in.
// It changes nothing there. The revision becomes a part of the checkout.
func Open(ctx context.Context, checkout *files.Checkout, name, path string) (*Revision, error) {
	top := repository{folder: checkout.Repository(path)}
	named, err := top.resolve(ctx, name)
	if err != nil {
		checkout.AddNamed(name)
		if checkout.IsFolder(name) {
			return &Revision{files: checkout, folder: files.Absolute(name), standsFor: files.Absolute(".")}, nil
		}
		return nil, err
	}
	top.commit, err = top.mergeBase(ctx, name, named)
	if err != nil {
		return nil, err
	}
	temporary, err := os.MkdirTemp("", "topospread-base-*")
	if err != nil {
		return nil, err
	}
	r := &Revision{
		files: checkout, temporary: temporary, borrowed: map[string]bool{},
		folder: filepath.Join(files.RealPath(temporary), "tree"), standsFor: files.Absolute(top.folder),
	}
	if top.commit != named {
		const shortName = 9
		r.MergeBase = top.commit[:shortName]
	}
	r.IsBeforeMerge = top.isBeforeMerge(ctx)
	top.copy = r.folder
	err = r.copy(ctx, top)
	if err == nil {
		err = checkout.Allow(r.folder)
	}
	if err != nil {
		r.Close()
		return nil, fmt.Errorf("cannot read %s: %w; in a partial clone, check it out once", phrase.Quote(name), err)
	}
	return r, nil
}

// Close removes a copy.
func (r *Revision) Close() {
	if r.temporary != "" {
		_ = os.RemoveAll(r.temporary) // it is of no harm if it stays
	}
}

// Then returns where the revision has a path of today, or would have it. One that lies outside stays as it is.
func (r *Revision) Then(path string) string {
	if path == "" || !files.Within(path, r.standsFor) {
		return path
	}
	relative, _ := filepath.Rel(r.standsFor, files.Absolute(path)) // the one is under the other
	return filepath.Join(r.folder, relative)
}

// Has reports whether the revision has a path of today.
func (r *Revision) Has(path string) bool {
	_, err := r.files.Stat(r.Then(path))
	return err == nil
}

// IfThere is [Revision.Then] for a file that may not be in git, such as a dump of the cluster.
func (r *Revision) IfThere(path string) string {
	if r.Has(path) {
		return r.Then(path)
	}
	return path
}

// Today returns a path of the revision, or of today, as it is seen from the working folder today.
func (r *Revision) Today(path string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	if relative, _ := filepath.Rel(r.folder, path); files.Within(path, r.folder) {
		path = filepath.Join(r.standsFor, relative)
	}
	relative, err := filepath.Rel(files.Absolute("."), path)
	if err != nil {
		return path
	}
	return relative
}

// InTodaysNames returns a message about the revision, with the paths in it as they are seen from the working folder.
func (r *Revision) InTodaysNames(message string) string {
	const separator = string(filepath.Separator)
	workingFolder := r.Then(".")
	return strings.NewReplacer(
		workingFolder+separator, "", workingFolder, ".", r.folder, r.Today(r.folder),
	).Replace(message)
}
