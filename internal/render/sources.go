package render

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/text/phrase"
)

// Sources say which folders stand for repositories.
type Sources struct {
	// Mapped has a folder for each URL, or for the start of some.
	Mapped map[string]string
	// Checkout is the top of the repository that is read, or "" outside git. Remotes are its URLs.
	Checkout string
	Remotes  []string
}

// CheckoutOf returns the sources with the git repository that a path lies in, if any.
func CheckoutOf(path string) (s Sources) {
	for _, folder := range Upward(path) {
		if IsFolder(filepath.Join(folder, ".git")) || IsFile(filepath.Join(folder, ".git")) {
			s.Checkout = folder
			break
		}
	}
	if s.Checkout == "" {
		return s
	}
	// none is fine
	out, _ := exec.Command("git", "-C", s.Checkout, "config", "--get-regexp", `^remote\..*\.url$`).Output()
	for line := range strings.Lines(string(out)) {
		_, url, _ := strings.Cut(strings.TrimSpace(line), " ")
		s.Remotes = append(s.Remotes, url)
	}
	return s
}

// Upward lists a folder, or a file's, and each above it. They are relative if the path is.
func Upward(path string) (folders []string) {
	if !IsFolder(path) {
		path = filepath.Dir(path)
	}
	for folder := filepath.Clean(path); ; folder = filepath.Join(folder, "..") {
		folders = append(folders, folder)
		if absolute, err := filepath.Abs(folder); err != nil || filepath.Dir(absolute) == absolute {
			return folders
		}
	}
}

var (
	schemeAndUser = regexp.MustCompile(`^([a-z+]+://)?([^@/]+@)?`)
	usualPort     = regexp.MustCompile(`^([^/:]+):(22|443)/`)
)

// canonical is the same for the ways to write one repository's URL. It has no credentials.
func canonical(url string) string {
	url = schemeAndUser.ReplaceAllString(strings.ToLower(url), "")
	url = strings.Replace(usualPort.ReplaceAllString(url, "$1/"), ":", "/", 1)
	return strings.TrimSuffix(strings.TrimRight(url, "/"), ".git")
}

// Shown returns a URL without its credentials.
func Shown(url string) string { return schemeAndUser.ReplaceAllString(url, "$1") }

// Folder returns the one that stands for a URL, or "".
func (s Sources) Folder(url string) (folder string) {
	url, longest := canonical(url), 0
	for mapped, to := range s.Mapped {
		start := canonical(mapped)
		if rest, has := strings.CutPrefix(url+"/", start+"/"); has && len(start) > longest {
			folder, longest = filepath.Join(to, filepath.FromSlash(rest)), len(start)
		}
	}
	if folder == "" && slices.ContainsFunc(s.Remotes, func(remote string) bool { return canonical(remote) == url }) {
		return s.Checkout
	}
	return folder
}

// Repository is [Sources.Folder] for one that cannot be done without.
func (s Sources) Repository(url string) (string, error) {
	if folder := s.Folder(url); folder != "" {
		return folder, nil
	}
	return "", Unseen("the repository " + Shown(url) + " is not at hand")
}

// Inside returns a path of a repository, which must be there and not lead out of it.
func Inside(repository, path string) (string, error) {
	joined := filepath.Join(repository, filepath.FromSlash(path))
	switch {
	case !Within(files.RealPath(joined), files.RealPath(repository)) && (IsFolder(joined) || IsFile(joined)):
		return "", fmt.Errorf("the path %s leads out of its repository", phrase.Quote(path))
	case !IsFolder(joined) && !IsFile(joined):
		return "", fmt.Errorf("there is no %s in %s", phrase.Quote(path), repository)
	}
	return joined, nil
}

// Pinned returns a revision that a source names, or "" for those that a checkout usually is.
func Pinned(revision string) string {
	if slices.Contains([]string{"HEAD", "main", "master"}, strings.TrimPrefix(revision, "refs/heads/")) {
		return ""
	}
	return revision
}
