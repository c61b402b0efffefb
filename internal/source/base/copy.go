package base

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// copy writes the files of a repository's commit into the revision, and then those of its submodules.
func (r *Revision) copy(ctx context.Context, repo repository) error {
	if err := r.checkOut(ctx, repo); err != nil {
		return err
	}
	entries, err := repo.list(ctx, "ls-tree", "-r", "--long", repo.commit)
	if err != nil {
		return err
	}
	var submodules []repository
	for _, entry := range entries {
		about, name, _ := strings.Cut(entry, "\t")
		fields, copied := strings.Fields(about), filepath.Join(repo.copy, filepath.FromSlash(name))
		mode, kind, object, sizeText := fields[0], fields[1], fields[2], fields[3]
		const linkMode = "120000"
		if kind == "commit" {
			folder := filepath.Join(repo.folder, filepath.FromSlash(name))
			submodules = append(submodules, repository{folder: folder, copy: copied, commit: object, isSubmodule: true})
		} else if size, _ := strconv.Atoi(sizeText); size < maxPointerSize && mode != linkMode {
			repo.smallFiles = append(repo.smallFiles, filepath.FromSlash(name))
		}
	}
	r.repositories = append(r.repositories, repo)
	for _, submodule := range submodules {
		if err := r.copySubmodule(ctx, repo, submodule); err != nil {
			return err
		}
	}
	return nil
}

// checkOut works with an index of its own, so that git leaves the user's alone.
func (r *Revision) checkOut(ctx context.Context, repo repository) error {
	leftOut, err := repo.outsideSparseCheckout(ctx)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(repo.copy, 0o700); err != nil {
		return err
	}
	repo.index = filepath.Join(filepath.Dir(r.folder), fmt.Sprint("index-", len(r.repositories)))
	run := func(stdin string, args ...string) {
		if err == nil {
			plainIndex := []string{"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"}
			_, err = repo.git(ctx, stdin, append(plainIndex, args...)...)
		}
	}
	run("", "read-tree", repo.commit)
	if len(leftOut) > 0 {
		run(strings.Join(leftOut, "\x00"), "update-index", "--force-remove", "-z", "--stdin")
	}
	run("", "checkout-index", "--all", "--prefix="+repo.copy+string(filepath.Separator))
	return err
}

// outsideSparseCheckout lists the files that git keeps out of the working tree. In the base they would look deleted.
func (repo repository) outsideSparseCheckout(ctx context.Context) (names []string, err error) {
	entries, err := repo.list(ctx, "ls-files", "-t")
	for _, entry := range entries {
		if name, isSkipped := strings.CutPrefix(entry, "S "); isSkipped && !exists(filepath.Join(repo.folder, name)) {
			names = append(names, name)
		}
	}
	return names, err
}

// copySubmodule copies a submodule of the base from the one in the working tree, or else records the gap.
func (r *Revision) copySubmodule(ctx context.Context, parent, submodule repository) error {
	if r.hasCommit(ctx, submodule) {
		return r.copy(ctx, submodule)
	}
	today, err := parent.submodules(ctx)
	if err != nil {
		return err
	}
	if commit := today[submodule.folder]; commit != "" && !exists(filepath.Join(submodule.folder, ".git")) {
		if commit != submodule.commit {
			r.UnseenSubmodules = append(r.UnseenSubmodules, submodule.folder)
		}
		return nil
	}
	for folder := range today {
		moved := submodule
		moved.folder = folder
		if r.hasCommit(ctx, moved) {
			return r.copy(ctx, moved)
		}
	}
	r.Gaps = append(r.Gaps, Gap{Path: submodule.folder, Reason: fmt.Sprintf(
		"the base has the submodule %s at the commit %s, which this clone lacks; fetch that commit there, "+
			"or give actions/checkout fetch-depth: 0", submodule.folder, submodule.commit)})
	return nil
}

// hasCommit reports whether a submodule is checked out, and has the commit that the base wants of it.
func (r *Revision) hasCommit(ctx context.Context, submodule repository) bool {
	if r.files.Check(submodule.folder) != nil || !exists(filepath.Join(submodule.folder, ".git")) {
		return false
	}
	_, err := submodule.line(ctx, "cat-file", "-e", submodule.commit+"^{commit}")
	return err == nil
}

// submodules returns the commit of each that the repository has today, by its folder.
func (repo repository) submodules(ctx context.Context) (map[string]string, error) {
	entries, err := repo.list(ctx, "ls-files", "--stage")
	commits := map[string]string{}
	for _, entry := range entries {
		const submoduleMode = "160000"
		if about, name, _ := strings.Cut(entry, "\t"); strings.HasPrefix(about, submoduleMode) {
			commits[filepath.Join(repo.folder, filepath.FromSlash(name))] = strings.Fields(about)[1]
		}
	}
	return commits, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
