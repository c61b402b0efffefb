package base

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/topospread/topospread/internal/manifest/files"
)

// Git LFS keeps a small pointer in the commit, in place of a file. See docs/spec.md in git-lfs/git-lfs.
const maxPointerSize = 1024

var lfsPointer = regexp.MustCompile(
	`\Aversion https://git-lfs\.github\.com/spec/v1\r?\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\r?\nsize (\d+)`)

// fillInPointers replaces the pointers of Git LFS among the files that are read. The content comes from the working
// tree if the file has not changed, and else from the clone's own store. Nothing is downloaded.
func (r *Revision) fillInPointers(ctx context.Context, repo repository, isRead func(path string) bool) error {
	for _, name := range repo.smallFiles {
		today, copied := filepath.Join(repo.folder, name), filepath.Join(repo.copy, name)
		if !isRead(today) {
			continue
		}
		pointer, _ := r.files.ReadFile(copied) // a sparse checkout may have left it out
		fields := lfsPointer.FindStringSubmatch(string(pointer))
		if fields == nil {
			continue
		}
		digest := fields[1]
		size, _ := strconv.Atoi(fields[2])    // one that is too large for an int gives the largest
		content, _ := r.files.ReadFile(today) // the change may have deleted it
		if size > files.MaxFileSize || string(content) == string(pointer) {
			continue // neither revision can read it
		}
		if digestOf(content) != digest {
			content = repo.storedInLFS(ctx, digest)
		}
		if digestOf(content) != digest {
			r.Gaps = append(r.Gaps, Gap{Path: today, Reason: fmt.Sprintf(
				"the base has %s in Git LFS, and this clone lacks that version; run git lfs fetch origin %s",
				today, repo.commit)})
		} else if err := os.WriteFile(copied, content, 0o600); err != nil {
			return err
		}
	}
	return nil
}

func digestOf(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// storedInLFS returns the content with a digest, or nil if the clone does not have it.
func (repo repository) storedInLFS(ctx context.Context, digest string) []byte {
	// If either command fails, the content is not found, and the caller says so.
	store, _ := repo.line(ctx, "config", "--default=lfs", "lfs.storage")
	gitFolder, _ := repo.line(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if !filepath.IsAbs(store) {
		store = filepath.Join(gitFolder, store)
	}
	content, _ := os.ReadFile(filepath.Join(store, "objects", digest[:2], digest[2:4], digest))
	return content
}
