package render

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/text/phrase"
)

// Scalars returns all the values in a node, at any depth.
func Scalars(n *manifest.Node) (scalars []string) {
	for _, f := range n.Entries() {
		scalars = append(scalars, Scalars(f.Value)...)
	}
	for _, item := range n.Elements() {
		scalars = append(scalars, Scalars(item)...)
	}
	if n.Scalar() != "" {
		scalars = append(scalars, n.Scalar())
	}
	return scalars
}

// WithoutSecrets returns an error of the build, less the passwords of URLs, and less the values that the build and
// those before it have taken from Secrets. Programs quote their input when they complain.
func (b *Build) WithoutSecrets(err error) error {
	if err == nil {
		return nil
	}
	var secrets []string
	for _, link := range b.Chain() {
		secrets = append(secrets, link.Secrets...)
	}
	clean := func(text string) string { return without(phrase.WithoutPasswords(text), secrets) }
	var unseen Unseen
	var unreachable Unreachable
	switch {
	case clean(err.Error()) == err.Error():
		return err
	case errors.As(err, &unseen):
		return Unseen{Reason: clean(unseen.Reason), Remedy: clean(unseen.Remedy)}
	case errors.As(err, &unreachable):
		return Unreachable{Source: clean(unreachable.Source), Complaint: clean(unreachable.Complaint)}
	}
	return errors.New(clean(err.Error()))
}

// without puts dots in place of each line of some secrets, in whatever case a template has put it.
func without(text string, secrets []string) string {
	const shortest = 3 // a shorter one would take the digits out of line numbers
	var patterns []string
	for line := range strings.Lines(strings.Join(secrets, "\n")) {
		line = strings.ToValidUTF8(strings.TrimSpace(line), "")
		if len(line) >= shortest && strings.Contains(strings.ToLower(text), strings.ToLower(line)) {
			patterns = append(patterns, regexp.QuoteMeta(line))
		}
	}
	if len(patterns) == 0 {
		return text
	}
	slices.SortFunc(patterns, func(a, b string) int { return cmp.Compare(len(b), len(a)) }) // one may hold another
	return regexp.MustCompile("(?i)"+strings.Join(patterns, "|")).ReplaceAllString(text, "...")
}
