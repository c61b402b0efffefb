package base

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/helm"
)

// Complete gives a copy what the working tree has and a commit does not: the content of the files in Git LFS, and the
// files that git ignores. It leaves out what today's run has not read, since that may be large.
func (r *Revision) Complete(ctx context.Context, isRead func(path string) bool) error {
	for _, repo := range r.repositories {
		if err := r.fillInPointers(ctx, repo, isRead); err != nil {
			return err
		}
		if err := r.borrowIgnored(ctx, repo, isRead); err != nil {
			return err
		}
	}
	return nil
}

// IsBorrowed reports whether [Revision.Complete] has given the revision today's version of a file that git ignores.
// That is not so for a chart's dependency, whose version the chart names.
func (r *Revision) IsBorrowed(path string) bool { return r.borrowed[files.Absolute(path)] }

func (r *Revision) borrowIgnored(ctx context.Context, repo repository, isRead func(path string) bool) (err error) {
	names, err := repo.ignored(ctx)
	if err != nil {
		return err
	}
	into, err := os.OpenRoot(repo.copy) // no link in the base leads a write elsewhere
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, into.Close()) }()
	disk := render.NewFiles(r.files)
	for _, name := range names {
		today := filepath.Join(repo.folder, name)
		if exists(filepath.Join(repo.copy, name)) {
			continue
		}
		chart, dependency := dependencyAt(disk, today)
		switch {
		case chart != "" && !r.wantsDependency(disk, chart, dependency):
			r.noteOtherDependency(chart)
			continue
		case chart == "" && !isRead(today) && !r.files.IsFolder(today): // only a link is a folder here
			continue
		}
		if err := r.borrow(today, into, name); err != nil {
			return fmt.Errorf("cannot give the base %s, which git ignores: %w", today, err)
		}
		r.borrowed[files.Absolute(today)] = chart == ""
	}
	return nil
}

// ignored lists the files that are no part of any commit: those that git ignores, and those of other clones that lie
// in the working tree. Any other file that git does not track is a part of the change.
func (repo repository) ignored(ctx context.Context) (names []string, err error) {
	entries, err := repo.list(ctx, "ls-files", "--others", "--exclude-standard", "--ignored")
	if err != nil {
		return nil, err
	}
	untracked, err := repo.list(ctx, "ls-files", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	isClone := func(entry string) bool { return strings.HasSuffix(entry, "/") }
	entries = append(entries, slices.DeleteFunc(untracked, func(entry string) bool { return !isClone(entry) })...)
	for _, entry := range entries {
		if !isClone(entry) {
			names = append(names, filepath.FromSlash(entry))
			continue
		}
		clone := strings.TrimSuffix(entry, "/")
		_ = fs.WalkDir(os.DirFS(repo.folder), clone, func(name string, d fs.DirEntry, err error) error {
			switch {
			case err != nil, d.IsDir() && d.Name() == ".git":
				return fs.SkipDir // today's run cannot read it either
			case !d.IsDir() && d.Name() != ".git":
				names = append(names, filepath.FromSlash(name))
			}
			return nil
		})
	}
	return names, nil
}

// borrow copies a file or a link of the working tree. It passes over what today's run cannot read either.
func (r *Revision) borrow(today string, into *os.Root, name string) error {
	if err := into.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	if target, err := os.Readlink(today); err == nil {
		return into.Symlink(target, name)
	}
	info, statErr := r.files.Stat(today)
	if content, err := r.files.ReadFile(today); err == nil && statErr == nil {
		return into.WriteFile(name, content, info.Mode().Perm())
	}
	return nil
}

// dependencyAt returns the chart in whose folder "charts" a file lies, and the name of the archive or the folder there.
// Both are "" for any other file.
func dependencyAt(disk *render.Files, path string) (chart, dependency string) {
	for ; filepath.Dir(path) != path; path = filepath.Dir(path) {
		folder := filepath.Dir(path)
		if filepath.Base(folder) == "charts" && helm.IsChart(disk, filepath.Dir(folder)) {
			chart, dependency = filepath.Dir(folder), filepath.Base(path)
		}
	}
	return chart, dependency
}

// wantsDependency reports whether the base's version of a chart can use an archive or a folder in today's "charts".
// It cannot if the change asks for another version, or if the dependency is a folder that the base has itself.
func (r *Revision) wantsDependency(disk *render.Files, chart, entry string) bool {
	isAskedAlike := true
	for _, name := range []string{helm.ChartFile, "Chart.lock", "requirements.yaml"} {
		if file := filepath.Join(chart, name); r.Has(file) {
			then, now := disk.First(r.Then(file)).Node.Get("dependencies"), disk.First(file).Node.Get("dependencies")
			isAskedAlike = isAskedAlike && len(manifest.Differences(then, now, "")) == 0
		}
	}
	for _, wanted := range helm.Dependencies(disk, r.Then(chart)) {
		switch {
		case entry != wanted.Name && !strings.HasPrefix(entry, wanted.Name+"-"):
		case wanted.Folder != "":
			return false
		case entry == wanted.Name+"-"+wanted.Version+".tgz":
			return true
		}
	}
	return isAskedAlike
}

func (r *Revision) noteOtherDependency(chart string) {
	gap := Gap{
		Path: filepath.Join(chart, helm.ChartFile), IsDownloadable: true,
		Reason: "git ignores the dependencies of the chart " + chart + ", and the base needs other versions of them; " +
			"let helm download them, or map their repository with --source",
	}
	if r.Has(gap.Path) && !slices.Contains(r.Gaps, gap) {
		r.Gaps = append(r.Gaps, gap)
	}
}

// Ignores asks git whether it ignores a file.
func (r *Revision) Ignores(ctx context.Context, path string) bool {
	if len(r.repositories) == 0 {
		return false
	}
	_, err := r.repositories[0].line(ctx, "check-ignore", "--quiet", "--", files.Absolute(path))
	return err == nil
}
