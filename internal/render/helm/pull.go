package helm

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/topospread/topospread/internal/render"
)

// pull returns the folder of a chart in the user's cache, where each version is downloaded once.
// A range of versions is looked up in each run.
func (c Chart) pull(ctx context.Context, s *render.Session) (string, error) {
	if localScheme.MatchString(c.Repository) {
		return "", fmt.Errorf("the chart repository %s is on this machine, and may lie outside the checkout; "+
			"give --source %[1]s=DIR", c.Repository)
	}
	if c.Reference != nil {
		resolved, err := c.resolve(ctx)
		if err != nil {
			return "", c.unreachable(ctx, s, err)
		}
		c = resolved
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no folder to keep %s in: %w", c.Name, err)
	}
	cache = filepath.Join(cache, "topospread", "charts")
	entryOf := func(version string) cacheEntry {
		return cacheEntry(filepath.Join(cache, fmt.Sprintf("%.16x", sha256.Sum256([]byte(c.url()+"@"+version)))))
	}
	isPinned := isExactVersion(c.Version) || strings.Contains(c.Name, "@sha256:")
	if entry := entryOf(c.Version); isPinned && entry.isWhole() {
		return entry.chart(), nil
	}
	if earlier, hasFailed := s.Unanswered.Load(c.Repository); hasFailed {
		return "", earlier.(error)
	}
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return "", err
	}
	temporary, err := os.MkdirTemp(cache, "pull-*")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(temporary) }() // it is of no harm if it stays
	if err := c.download(ctx, s, temporary); err != nil {
		return "", c.unreachable(ctx, s, err)
	}
	pulledVersion, err := cacheEntry(temporary).seal()
	if err != nil {
		return "", err
	}
	entry := entryOf(c.Version)
	if !isPinned {
		entry = entryOf(pulledVersion)
	}
	return entry.chart(), entry.fillFrom(temporary)
}

func isExactVersion(text string) bool {
	_, err := version.ParseSemantic(text)
	return err == nil
}

// download unpacks the chart in a folder.
//
// helm pull --repo=URL ignores the login that helm repo add has stored. So if that is refused, the chart is pulled as
// NAME/CHART, with a fresh index in a cache of its own, which leaves the user's as it is.
func (c Chart) download(ctx context.Context, s *render.Session, folder string) error {
	err := s.Fetch(ctx, folder, "helm", c.pullArguments()...)
	if err == nil || !strings.HasPrefix(c.Repository, "http") || noConnection.MatchString(err.Error()) {
		return err
	}
	name := c.addedName(ctx, s, folder)
	if name == "" {
		return err
	}
	indexes, err := s.TemporaryFolder()
	if err != nil {
		return err
	}
	ownCache := "--repository-cache=" + indexes
	if err := s.Fetch(ctx, folder, "helm", "repo", "update", ownCache, "--", name); err != nil {
		return err
	}
	c.Repository = "@" + name
	return s.Fetch(ctx, folder, "helm", slices.Insert(c.pullArguments(), 1, ownCache)...)
}

// addedName returns the name under which the user has added the chart's repository to helm, or "".
func (c Chart) addedName(ctx context.Context, s *render.Session, folder string) string {
	listed, _ := s.Ask(ctx, folder, "helm", "repo", "list", "--output=json") // it fails if there are none
	var added []struct{ Name, URL string }
	_ = json.Unmarshal(listed, &added) // what cannot be read has no name to offer
	for _, repository := range added {
		if strings.TrimRight(repository.URL, "/") == strings.TrimRight(c.Repository, "/") {
			return repository.Name
		}
	}
	return ""
}

// These match the complaints that hold for every chart of a repository.
var (
	noConnection = regexp.MustCompile(`dial (tcp|udp)|proxyconnect|x509:|TLS handshake`)
	noIndex      = regexp.MustCompile(`cannot be reached|index\.yaml`)
)

// unreachable blames the whole repository if that has not answered, and else the one chart.
func (c Chart) unreachable(ctx context.Context, s *render.Session, err error) error {
	ofRepository := render.NewUnreachable(strings.TrimRight(c.Repository, "/"), err)
	switch {
	case ctx.Err() != nil:
		return err
	case noConnection.MatchString(err.Error()):
		s.Unanswered.Store(c.Repository, ofRepository)
		return ofRepository
	case noIndex.MatchString(err.Error()):
		return ofRepository
	}
	withoutDigest, _, _ := strings.Cut(render.Shown(c.url()), "@")
	return render.NewUnreachable(withoutDigest, err)
}

// localScheme matches the URLs for which a downloader plugin would read this machine's files, such as git+file://.
var localScheme = regexp.MustCompile(`(?i)^([a-z0-9+.-]*\+)?(file|local|secrets[a-z+-]*):`)

func (c Chart) pullArguments() []string {
	args := []string{"pull", "--untar"}
	if c.Version != "" {
		args = append(args, "--version="+c.Version)
	}
	if c.IsPlainHTTP {
		args = append(args, "--plain-http")
	}
	switch alias := strings.TrimPrefix(strings.TrimPrefix(c.Repository, "@"), "alias:"); {
	case strings.HasPrefix(c.Repository, "oci://"):
		return append(args, "--", c.url())
	case alias != c.Repository && !strings.ContainsAny(alias, ":/"):
		return append(args, "--", alias+"/"+c.Name)
	}
	return append(args, "--repo="+c.Repository, "--", c.Name)
}

// A cacheEntry is a folder with one version of a chart, and the digest that its files had when they came.
type cacheEntry string

func (e cacheEntry) chart() string      { return filepath.Join(string(e), "unpacked") }
func (e cacheEntry) digestFile() string { return filepath.Join(string(e), "digest") }

// read returns the digest that the chart's files have now, and the chart's version.
func (e cacheEntry) read() (digest, version string, err error) {
	cached, err := render.FilesIn(e.chart())
	if err != nil {
		return "", "", err
	}
	tree := render.Tree{}
	err = tree.AddFolder(cached, e.chart(), ".", func(string) bool { return false })
	return tree.Digest(), cached.First(filepath.Join(e.chart(), ChartFile)).Text("version"), err
}

func (e cacheEntry) isWhole() bool {
	recorded, _ := os.ReadFile(e.digestFile()) // without it, nothing matches
	digest, _, err := e.read()
	return err == nil && digest == string(recorded)
}

// seal makes an entry of the folder that helm pull has unpacked a chart in. It returns the chart's version.
func (e cacheEntry) seal() (version string, err error) {
	entries, _ := os.ReadDir(string(e)) // the folder was just made
	for _, entry := range entries {
		folder := filepath.Join(string(e), entry.Name())
		if _, err := os.Stat(filepath.Join(folder, ChartFile)); err != nil {
			continue
		}
		if folder != e.chart() {
			if err := os.Rename(folder, e.chart()); err != nil {
				return "", err
			}
		}
		digest, version, err := e.read()
		return version, errors.Join(err, os.WriteFile(e.digestFile(), []byte(digest), 0o600))
	}
	return "", errors.New("helm pull left no chart")
}

// fillFrom moves a sealed folder into the entry's place, unless that is whole. Another run may be doing the same.
func (e cacheEntry) fillFrom(sealed string) error {
	if e.isWhole() {
		return nil
	}
	err := errors.Join(os.RemoveAll(string(e)), os.Rename(sealed, string(e)))
	if err != nil && !e.isWhole() {
		return err
	}
	return nil
}
