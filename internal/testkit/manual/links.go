package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/testkit/fixture"
)

var (
	linkPattern    = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	headingPattern = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor    = regexp.MustCompile(`[^\w -]`)
)

// CheckLinks looks for the files and the headings that the page links to.
func (p Page) CheckLinks(t *testing.T) {
	for _, link := range linkPattern.FindAllStringSubmatch(blockPattern.ReplaceAllString(p.text, ""), -1) {
		target, anchor := filepath.Join(p.root, p.path), link[2]
		if link[1] != "" {
			target = filepath.Join(filepath.Dir(target), link[1])
		}
		if _, err := os.Stat(target); err != nil {
			t.Errorf("broken link: %v", err)
		} else if anchor != "" && !slices.Contains(anchors(t, target), anchor) {
			t.Errorf("broken link: %s has no heading #%s", target, anchor)
		}
	}
}

// anchors returns the names that GitHub gives to the headings of a page.
func anchors(t *testing.T, path string) (names []string) {
	prose := blockPattern.ReplaceAllString(string(fixture.Must(os.ReadFile(path))(t)), "")
	for _, heading := range headingPattern.FindAllStringSubmatch(prose, -1) {
		name := notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), "")
		names = append(names, strings.ReplaceAll(name, " ", "-"))
	}
	return names
}
