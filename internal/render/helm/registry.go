package helm

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"cuelabs.dev/go/oci/ociregistry"
	"cuelabs.dev/go/oci/ociregistry/ociauth"
	"cuelabs.dev/go/oci/ociregistry/ociclient"
	"github.com/Masterminds/semver/v3"

	"github.com/topospread/topospread/internal/render/sandbox"
	"github.com/topospread/topospread/internal/text/phrase"
)

// A Reference chooses a chart in an OCI registry as Flux's OCIRepository does: the Digest wins over the Range, and that
// over the Tag, which defaults to latest. It follows getArtifactRef in source-controller's ocirepository_controller.go.
//
// helm cannot do that. It refuses a tag that is no version, and its ranges pass over the tags that begin with v.
type Reference struct {
	Digest, Range, Tag string
	// Filter is a regular expression that narrows the tags for the Range.
	Filter string
}

// resolve returns the chart with a version or a digest that helm can pull.
func (c Chart) resolve(ctx context.Context) (Chart, error) {
	digest := c.Reference.Digest
	if digest == "" && c.Reference.Range == "" && isExactVersion(c.Reference.Tag) {
		c.Version = c.Reference.Tag
		return c, nil
	}
	var err error
	if digest == "" {
		digest, err = c.askForDigest(ctx)
	}
	c.Name += "@" + digest
	return c, err
}

func (c Chart) askForDigest(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, sandbox.TimeLimit)
	defer cancel()
	host, repository, _ := strings.Cut(strings.TrimPrefix(c.url(), "oci://"), "/")
	if host == "docker.io" {
		host = "registry-1.docker.io"
	}
	transport := ociauth.NewStdTransport(ociauth.StdTransportParams{Config: registryLogins{}})
	registry, err := ociclient.New(host, &ociclient.Options{Insecure: c.IsPlainHTTP, Transport: transport})
	if err != nil {
		return "", err
	}
	tag := cmp.Or(c.Reference.Tag, "latest")
	if c.Reference.Range != "" {
		tags, err := ociregistry.All(registry.Tags(ctx, repository, ""))
		if err != nil {
			return "", fmt.Errorf("cannot list its tags: %w", err)
		}
		if tag, err = c.Reference.highestOf(tags); err != nil {
			return "", err
		}
	}
	artifact, err := registry.ResolveTag(ctx, repository, tag)
	if err != nil {
		return "", fmt.Errorf("cannot find the tag %s: %w", phrase.Quote(tag), err)
	}
	return string(artifact.Digest), nil
}

// highestOf returns the tag with the highest version in the range.
func (r *Reference) highestOf(tags []string) (highest string, _ error) {
	wanted, err := semver.NewConstraint(r.Range)
	if err != nil {
		return "", fmt.Errorf("its semver is malformed: %w", err)
	}
	filter, err := regexp.Compile(r.Filter)
	if err != nil {
		return "", fmt.Errorf("its semverFilter is malformed: %w", err)
	}
	var best *semver.Version
	for _, tag := range tags {
		v, err := semver.StrictNewVersion(strings.TrimPrefix(strings.ReplaceAll(tag, "_", "+"), "v"))
		if err == nil && filter.MatchString(tag) && wanted.Check(v) && (best == nil || v.GreaterThan(best)) {
			best, highest = v, tag
		}
	}
	if best == nil {
		return "", fmt.Errorf("none of its tags is in the range %s", phrase.Quote(r.Range))
	}
	return highest, nil
}

// registryLogins finds a login where helm does: among those of helm registry login, and then among Docker's.
type registryLogins struct{}

func (registryLogins) EntryForRegistry(host string) (ociauth.ConfigEntry, error) {
	ofHelm := []string{"DOCKER_CONFIG=" + filepath.Dir(registryConfigFile())}
	for _, environment := range [][]string{append(os.Environ(), ofHelm...), os.Environ()} {
		if logins, err := ociauth.LoadWithEnv(nil, environment); err == nil {
			if login, err := logins.EntryForRegistry(host); err == nil && login != (ociauth.ConfigEntry{}) {
				return login, nil
			}
		}
	}
	return ociauth.ConfigEntry{}, nil // most registries need none
}

// registryConfigFile follows helm's pkg/helmpath.
func registryConfigFile() string {
	home, _ := os.UserConfigDir() // without one, there is no login
	if runtime.GOOS == "darwin" {
		home = cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), "Library", "Preferences"))
	}
	folder := cmp.Or(os.Getenv("HELM_CONFIG_HOME"), filepath.Join(home, "helm"))
	return cmp.Or(os.Getenv("HELM_REGISTRY_CONFIG"), filepath.Join(folder, "registry", "config.json"))
}
