package kustomize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/sandbox"
)

// isRemote is for a path that is not on disk. It reports whether kustomize would take it for a URL.
func isRemote(written string) bool { return remoteHost.MatchString(written) }

// remoteHost matches the ways in which a URL can start: https://host/, git@host: and github.com/.
var remoteHost = regexp.MustCompile(`(?i)^(?:git::)?([a-z+]+://[^/]*/|[\w.-]+@[\w.-]+[:/]|github\.com[:/])`)

// download returns the file or the folder that a URL leads to. A source that the user has mapped takes its place.
func download(ctx context.Context, s *render.Session, r role, written string) (render.Folder, error) {
	base := parseRemote(written)
	if mapped := s.Sources.Mapping(base.repository); mapped != "" {
		inside, err := s.Files.Inside(mapped, base.path)
		return render.Folder{Files: s.Files, Path: inside}, err
	}
	address, _, _ := strings.Cut(written, "?")
	if mapped := s.Sources.Mapping(address); mapped != "" { // a folder stands for a part of a web site
		_, err := s.Files.Stat(mapped)
		return render.Folder{Files: s.Files, Path: mapped}, err
	}
	if strings.HasPrefix(strings.ToLower(base.repository), "file:") {
		return render.Folder{}, fmt.Errorf("that repository is on this machine, and may lie outside the checkout; "+
			"give --source %s=DIR", base.repository)
	}
	// As kustomize does, this tries a URL as that of a file before it takes it for a repository's.
	if strings.HasPrefix(written, "http") && !base.isSurelyGit {
		file, err := downloadFile(ctx, s, written)
		if r != asResource && r != asPlugin || isManifestName(base.path) || err == nil && hasObjects(file) {
			return file, unreachable(ctx, address[:strings.LastIndex(address, "/")], err)
		}
	}
	clone, err := s.Download(base.repository+"?ref="+base.ref, func() (string, error) { return base.clone(ctx, s) })
	if err != nil {
		return clone, unreachable(ctx, base.repository, err)
	}
	if clone.Path, err = clone.Files.Inside(clone.Path, base.path); err != nil {
		return clone, fmt.Errorf("the repository has no %s", base.path)
	}
	return clone, nil
}

// unreachable returns the error for a download from a source, or nil if it has succeeded.
func unreachable(ctx context.Context, source string, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	return render.NewUnreachable(source, err)
}

func isManifestName(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name))
}

func hasObjects(file render.Folder) bool { return file.Files.First(file.Path).Kind != "" }

// A remoteBase is a folder in a git repository, such as https://github.com/org/repo//deploy?ref=v1.
type remoteBase struct {
	repository, path, ref string
	hasSubmodules         bool
	// isSurelyGit says that the URL has a mark which that of a plain file would not have.
	isSurelyGit bool
}

// parseRemote follows kustomize's api/internal/git/repospec.go. The repository's path ends at "//", at ".git",
// one step after "_git/", or else after two steps.
func parseRemote(written string) remoteBase {
	address, rawQuery, _ := strings.Cut(written, "?")
	query, _ := url.ParseQuery(rawQuery) // kustomize too takes what can be read of it
	match := remoteHost.FindStringSubmatch(address)
	if match == nil {
		return remoteBase{repository: address}
	}
	host, rest := match[1], address[len(match[0]):]
	switch {
	case strings.HasPrefix(strings.ToLower(host), "github.com"):
		host = "https://github.com/"
	case !strings.Contains(host, "://"):
		host = host[:len(host)-1] + ":"
	}
	base := remoteBase{
		ref: cmp.Or(query.Get("ref"), query.Get("version")), hasSubmodules: query.Get("submodules") != "false",
	}
	repository := markedRepository.FindString(rest)
	base.isSurelyGit = repository != "" || base.ref != ""
	if repository == "" {
		repository = twoSteps.FindString(rest)
	}
	base.repository, base.path = host+strings.TrimRight(repository, "/"), strings.Trim(rest[len(repository):], "/")
	return base
}

var (
	markedRepository = regexp.MustCompile(`^(.*?_git/[^/]+|.*?//|.*?\.git(/|$))`)
	twoSteps         = regexp.MustCompile(`^[^/]*(/[^/]*)?`)
)

func (b remoteBase) clone(ctx context.Context, s *render.Session) (string, error) {
	folder, err := s.TemporaryFolder()
	if err != nil {
		return "", err
	}
	commands := [][]string{
		{"init", "--quiet"},
		{"remote", "add", "--", "origin", b.repository},
		{"fetch", "--quiet", "--depth=1", "--", "origin", cmp.Or(b.ref, "HEAD")},
		{"checkout", "--quiet", "FETCH_HEAD"},
	}
	if b.hasSubmodules {
		commands = append(commands, []string{"submodule", "--quiet", "update", "--init", "--recursive"})
	}
	for _, args := range commands {
		if err := s.Fetch(ctx, folder, "git", args...); err != nil {
			return "", err
		}
	}
	return folder, nil
}

func downloadFile(ctx context.Context, s *render.Session, address string) (render.Folder, error) {
	withoutQuery, _, _ := strings.Cut(address, "?")
	name := filepath.Base(filepath.Join("file", path.Base(withoutQuery)))
	file, err := s.Download(address, func() (string, error) {
		text, err := get(ctx, address)
		if err != nil {
			return "", err
		}
		folder, err := s.TemporaryFolder()
		if err != nil {
			return "", err
		}
		return folder, os.WriteFile(filepath.Join(folder, name), text, 0o600)
	})
	file.Path = filepath.Join(file.Path, name)
	return file, err
}

func get(ctx context.Context, address string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, sandbox.TimeLimit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New("the server answers " + response.Status)
	}
	return io.ReadAll(http.MaxBytesReader(nil, response.Body, files.MaxFileSize))
}
