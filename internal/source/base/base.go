// Package base gives another revision of the input, from git or from a folder.
package base

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/render/sandbox"
	"github.com/topospread/topospread/internal/text/phrase"
)

// A Revision is a folder that stands for another: the top of the repository, or the working folder.
type Revision struct {
	files             *files.Checkout
	folder, standsFor string
	temporary         string
}

// Open takes a folder, or else copies a revision of the repository that a path lies in. It changes nothing there.
// The revision becomes a part of the checkout.
func Open(ctx context.Context, all *files.Checkout, name, path string) (*Revision, error) {
	checkout := all.Repository(path)
	commit, err := resolve(ctx, checkout, name)
	if err != nil {
		all.AddNamed(name)
	}
	if err != nil && all.IsFolder(name) {
		return &Revision{files: all, folder: files.Absolute(name), standsFor: files.Absolute(".")}, nil
	}
	if err != nil {
		return nil, err
	}
	temporary, err := os.MkdirTemp("", "topospread-base-*")
	if err != nil {
		return nil, err
	}
	r := &Revision{
		files:  all,
		folder: filepath.Join(files.RealPath(temporary), "tree"), standsFor: files.Absolute(checkout), temporary: temporary,
	}
	// With an index of its own, git leaves the user's alone.
	index := "GIT_INDEX_FILE=" + filepath.Join(r.folder, "..", "index")
	_, err = git(ctx, checkout, index, "-c", "core.splitIndex=false", "read-tree", "--no-sparse-checkout", commit)
	if err == nil {
		_, err = git(ctx, checkout, index, "checkout-index", "--all", "--prefix="+r.folder+string(filepath.Separator))
	}
	if err == nil {
		err = all.Allow(filepath.Dir(r.folder)) // an empty revision has no folder of its own
	}
	if err != nil {
		r.Close()
		return nil, fmt.Errorf("cannot read %s: %w; in a partial clone, check it out once", phrase.Quote(name), err)
	}
	return r, nil
}

func resolve(ctx context.Context, checkout, name string) (commit string, err error) {
	const orFolder = ", or name a folder that has the earlier files"
	switch {
	case checkout == "":
		return "", errors.New("the input is in no git repository; run this in one" + orFolder)
	case !sandbox.IsInstalled("git"):
		return "", errors.New("git is not on PATH; install it" + orFolder)
	}
	commit, err = git(ctx, checkout, "", "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	if err == nil {
		return commit, nil
	}
	isShallow, err := git(ctx, checkout, "", "rev-parse", "--is-shallow-repository")
	switch {
	case err != nil:
		return "", err
	case isShallow == "true":
		return "", fmt.Errorf("%s is not in this shallow clone; run git fetch --unshallow, "+
			"or give actions/checkout fetch-depth: 0", phrase.Quote(name))
	}
	return "", fmt.Errorf("git knows no revision %s; fetch it, name another%s", phrase.Quote(name),
		orFolder)
}

func git(ctx context.Context, checkout, variable string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", checkout}, args...)...)
	// Nothing is to be downloaded.
	cmd.Env, cmd.Stderr = append(os.Environ(), "GIT_NO_LAZY_FETCH=1", "GIT_LFS_SKIP_SMUDGE=1"), &stderr
	if variable != "" {
		cmd.Env = append(cmd.Env, variable)
	}
	out, err := cmd.Output()
	if err != nil {
		return "", errors.New("git: " + cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	return strings.TrimSpace(string(out)), nil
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

// IfThere is [Revision.Then] for a file that may not be in git, such as a dump of the cluster.
func (r *Revision) IfThere(path string) string {
	if then := r.Then(path); r.files.IsFile(then) || r.files.IsFolder(then) {
		return then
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
