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
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/render/sandbox"
	"github.com/topospread/topospread/internal/text/phrase"
)

// A repository is the checkout's own or a submodule, with the commit that the base has of it.
type repository struct {
	// folder is the top of its working tree, or "" if the input is in no repository.
	folder string
	// copy is the folder into which the files of the commit are written.
	commit, copy string
	isSubmodule  bool
	// index, if set, is a file that git uses in place of the user's index.
	index string
	// smallFiles are the files of the commit that are small enough to be pointers of Git LFS.
	smallFiles []string
}

// resolve returns the commit with a name.
func (repo repository) resolve(ctx context.Context, name string) (commit string, err error) {
	const orFolder = ", or name a folder that has the earlier files"
	switch {
	case repo.folder == "":
		return "", errors.New("the input is in no git repository; run this in one" + orFolder)
	case !sandbox.IsInstalled("git"):
		return "", errors.New("git is not on PATH; install it" + orFolder)
	}
	commit, err = repo.line(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	if err == nil {
		return commit, nil
	}
	return "", repo.explainMissing(ctx, phrase.Quote(name),
		fmt.Errorf("git knows no revision %s; fetch it, name another%s", phrase.Quote(name), orFolder))
}

// mergeBase returns the last commit that the working tree shares with another. name is the user's for that.
func (repo repository) mergeBase(ctx context.Context, name, commit string) (string, error) {
	args := []string{"merge-base", commit, "HEAD"}
	// While a merge is under way, the working tree has the other parent's commits too.
	if merged, err := repo.line(ctx, "rev-parse", "--verify", "--quiet", "MERGE_HEAD"); err == nil {
		args = append(args, merged)
	}
	shared, err := repo.line(ctx, args...)
	if err == nil {
		return shared, nil
	}
	return "", repo.explainMissing(ctx, "the merge base of "+phrase.Quote(name)+" and HEAD",
		fmt.Errorf("%s and HEAD have no commit in common; name the branch that this one started from",
			phrase.Quote(name)))
}

// isBeforeMerge is [Revision.IsBeforeMerge].
func (repo repository) isBeforeMerge(ctx context.Context) bool {
	out, err := repo.line(ctx, "rev-parse", "HEAD", "HEAD^1", "HEAD^2", "--abbrev-ref", "HEAD")
	names := strings.Fields(out)
	return err == nil && names[len(names)-1] == "HEAD" && !slices.Contains(names, repo.commit)
}

// explainMissing returns the error for a commit that was not found. otherwise is for a clone that has all its history.
func (repo repository) explainMissing(ctx context.Context, commit string, otherwise error) error {
	isShallow, err := repo.line(ctx, "rev-parse", "--is-shallow-repository")
	switch {
	case err != nil:
		return err
	case isShallow == "true":
		return fmt.Errorf("%s is not in this shallow clone; run git fetch --unshallow, "+
			"or give actions/checkout fetch-depth: 0", commit)
	}
	return otherwise
}

// line runs a command of git that prints one line.
func (repo repository) line(ctx context.Context, args ...string) (string, error) {
	out, err := repo.git(ctx, "", args...)
	return strings.TrimSpace(out), err
}

// list runs a command of git that takes -z, and returns the entries that it prints.
func (repo repository) list(ctx context.Context, command string, args ...string) ([]string, error) {
	out, err := repo.git(ctx, "", append([]string{command, "-z"}, args...)...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

func (repo repository) git(ctx context.Context, stdin string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", repo.folder}, args...)...)
	cmd.Env, cmd.Stdin, cmd.Stderr = repo.environment(), strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", errors.New("git: " + cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	return string(out), nil
}

func (repo repository) environment() []string {
	environment := os.Environ()
	if repo.isSubmodule {
		environment = slices.DeleteFunc(environment, sandbox.NamesARepository)
	}
	if repo.index != "" {
		environment = append(environment, "GIT_INDEX_FILE="+repo.index)
	}
	return append(environment, "GIT_NO_LAZY_FETCH=1", "GIT_LFS_SKIP_SMUDGE=1") // nothing is to be downloaded
}

// Touched lists the files that git tracks and that may differ from the revision's. It is empty for a folder.
func (r *Revision) Touched(ctx context.Context) (paths []string, err error) {
	if len(r.repositories) == 0 {
		return nil, nil
	}
	top := r.repositories[0]
	names, err := top.list(ctx, "diff-index", "--name-only", top.commit, "--")
	for _, name := range names {
		paths = append(paths, filepath.Join(top.folder, filepath.FromSlash(name)))
	}
	return paths, err
}
