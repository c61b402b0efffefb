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

// SourcesOf returns the sources with the git repository at a folder, which may be "" for none.
func SourcesOf(repository string) Sources {
	s := Sources{Checkout: repository, Mapped: map[string]string{}}
	if repository == "" {
		return s
	}
	// A repository need not have a remote, so an error is no fault.
	out, _ := exec.Command("git", "-C", repository, "config", "--get-regexp", `^remote\..*\.url$`).Output()
	for line := range strings.Lines(string(out)) {
		_, url, _ := strings.Cut(strings.TrimSpace(line), " ")
		s.Remotes = append(s.Remotes, url)
	}
	return s
}

var (
	schemeAndUser = regexp.MustCompile(`(?i)^([a-z+]+://)?([^/]+@)?`)
	usualPort     = regexp.MustCompile(`^([^/:]+):(22|443)/`)
)

// canonical is the same, but for case, for the ways to write one repository's URL. It has no credentials.
func canonical(url string) string {
	url = schemeAndUser.ReplaceAllString(url, "")
	url = strings.Replace(usualPort.ReplaceAllString(url, "$1/"), ":", "/", 1)
	return strings.TrimSuffix(strings.TrimRight(url, "/"), ".git")
}

// Shown returns a URL without its credentials.
func Shown(url string) string { return schemeAndUser.ReplaceAllString(url, "$1") }

// Mapping returns the path that the user has given for a URL, or "".
func (s Sources) Mapping(url string) (path string) {
	url, longest := canonical(url)+"/", 0
	for mapped, to := range s.Mapped {
		start := canonical(mapped) + "/"
		if len(start) > longest && len(url) >= len(start) && strings.EqualFold(url[:len(start)], start) {
			path, longest = filepath.Join(to, filepath.FromSlash(url[len(start):])), len(start)
		}
	}
	return path
}

// Folder returns the one that stands for a URL, or "".
func (s Sources) Folder(url string) string {
	if folder := s.Mapping(url); folder != "" {
		return folder
	}
	isSame := func(remote string) bool { return strings.EqualFold(canonical(remote), canonical(url)) }
	if slices.ContainsFunc(s.Remotes, isSame) {
		return s.Checkout
	}
	return ""
}

// Repository is [Sources.Folder] for one that cannot be done without.
func (s Sources) Repository(url string) (string, error) {
	if folder := s.Folder(url); folder != "" {
		return folder, nil
	}
	return "", Unseen{Reason: "the repository " + Shown(url) + " is not at hand", Remedy: MapSource(url)}
}

// Inside returns a path of a repository. As Flux and Argo CD demand, it must be there and not lead out of that.
func (f *Files) Inside(repository, path string) (string, error) {
	joined := filepath.Join(repository, filepath.FromSlash(path))
	_, err := f.Stat(joined)
	switch {
	case files.IsOutside(err):
		return "", err
	case err != nil:
		return "", fmt.Errorf("there is no %s in %s", phrase.Quote(path), repository)
	case !files.Within(f.Identity(joined), f.Identity(repository)):
		return "", fmt.Errorf("the path %s leads out of its repository", phrase.Quote(path))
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
