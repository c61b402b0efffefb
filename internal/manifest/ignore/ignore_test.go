package ignore_test

import (
	"path/filepath"
	"testing"

	"github.com/topospread/topospread/internal/manifest/ignore"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

func TestPatternsMatchAsInGitignore(t *testing.T) {
	for _, c := range []struct {
		patterns, file  string
		forGit, forFlux bool
	}{
		{"*.md", "repo/docs/a.md", true, true},
		{"*.md", "repo/a.yaml", false, false},
		{"/a.yaml", "repo/a.yaml", true, true},
		{"/a.yaml", "repo/apps/a.yaml", false, false},
		{"apps/a.yaml", "repo/more/apps/a.yaml", false, false},
		{"**/apps/a.yaml", "repo/more/apps/a.yaml", true, true},
		{"charts/", "repo/apps/charts/a.yaml", true, true},
		{"charts/", "repo/charts", false, false},
		{"repo/", "repo/a.yaml", false, false},
		{"# a.yaml\n\n[", "repo/# a.yaml", false, false},
		{"*.yaml\r\n!a.yaml\r\n", "repo/a.yaml", false, false},
		{"!a.yaml\n*.yaml", "repo/a.yaml", true, true},
		{"apps/\n!apps/a.yaml", "repo/apps/a.yaml", true, false},
	} {
		patterns := ignore.ParseFile(c.patterns, "repo")
		if git, flux := patterns.ExcludesFile(c.file), patterns.ExcludesAsFlux(c.file); git != c.forGit || flux != c.forFlux {
			t.Errorf("%q excludes %s for git: %t, and for Flux: %t; want %t and %t", c.patterns, c.file, git, flux, c.forGit, c.forFlux)
		}
	}
}

func TestAnExcludeStartsAtTheWorkingFolderOrAtANamedOne(t *testing.T) {
	patterns := fixture.Must(ignore.ParseExcludes([]string{"/vendor"}, []string{"repo"}))(t)
	if !patterns.Exclude("vendor", true) || !patterns.Exclude("repo/vendor", true) || patterns.Exclude("other/vendor", true) {
		t.Error("/vendor must match vendor and repo/vendor, and no other")
	}
	moved := patterns.Elsewhere(func(folder string) string { return filepath.Join(folder, "base") })
	if !moved.Exclude("base/vendor", true) || moved.Exclude("vendor", true) {
		t.Error("the patterns have not moved to the other copy of the files")
	}
	_, err := ignore.ParseExcludes([]string{"["}, nil)
	fixture.WantError(t, err, "is not a pattern")
}
