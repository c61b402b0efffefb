// Package ignore matches paths against patterns that are written as in .gitignore.
package ignore

import (
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/topospread/topospread/internal/text/phrase"
)

// A Pattern is like a line of a .gitignore file.
type Pattern struct {
	glob string
	// base is the absolute path of the folder that the pattern starts from.
	base                 string
	negated, foldersOnly bool
	// isAnchored says that it matches only from base on, and not at any depth.
	isAnchored bool
}

// ParsePattern reads a pattern that starts from a folder.
func ParsePattern(text, folder string) (Pattern, error) {
	var p Pattern
	p.glob, p.negated = strings.CutPrefix(text, "!")
	p.glob, p.foldersOnly = strings.CutSuffix(p.glob, "/")
	p.isAnchored = strings.Contains(p.glob, "/") && !strings.HasPrefix(p.glob, "**/")
	p.glob = strings.TrimPrefix(path.Clean(p.glob), "/")
	if p.glob == "." || p.glob == "" || !doublestar.ValidatePattern(p.glob) {
		const advice = "write one as in .gitignore, such as charts/ or **/*.tmpl.yaml"
		return p, errors.New(phrase.Quote(text) + " is not a pattern; " + advice)
	}
	if !p.isAnchored {
		p.glob = "**/" + p.glob
	}
	var err error
	p.base, err = filepath.Abs(folder)
	return p, err
}

func (p Pattern) matches(absolute string, isFolder bool) bool {
	relative, err := filepath.Rel(p.base, absolute)
	if err != nil || p.foldersOnly && !isFolder || relative == "." {
		return false
	}
	return doublestar.MatchUnvalidated(p.glob, filepath.ToSlash(relative))
}

func (p Pattern) holds(absolute string) bool {
	relative, err := filepath.Rel(p.base, absolute)
	return err == nil && filepath.IsLocal(relative)
}

// Patterns are applied in order, and the last that matches decides.
type Patterns []Pattern

// Elsewhere returns the patterns for another copy of the files. locate finds a folder there.
func (ps Patterns) Elsewhere(locate func(string) string) Patterns {
	moved := slices.Clone(ps)
	for i, p := range ps {
		moved[i].base = locate(p.base)
	}
	return moved
}

// Exclude is for a walk, which has not entered the folders that are left out.
func (ps Patterns) Exclude(name string, isFolder bool) (excluded bool) {
	if len(ps) == 0 {
		return false
	}
	absolute, _ := filepath.Abs(name) // it fails only if ParsePattern has
	for _, p := range ps {
		if p.matches(absolute, isFolder) {
			excluded = !p.negated
		}
	}
	return excluded
}

// ExcludesFile reports whether a file, or a folder that it is in, is left out.
func (ps Patterns) ExcludesFile(name string) bool { return ps.ExcludeNamed(name, false) }

// ExcludeNamed also looks at the folders that lead to a path, which a walk would not have entered.
func (ps Patterns) ExcludeNamed(name string, isFolder bool) bool {
	absolute, _ := filepath.Abs(name)
	for folder := filepath.Dir(absolute); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		own := slices.DeleteFunc(slices.Clone(ps), func(p Pattern) bool { return !p.holds(folder) })
		if own.Exclude(folder, true) {
			return true
		}
	}
	return ps.Exclude(name, isFolder)
}

// ExcludesAsFlux is [Patterns.ExcludesFile], except that a later pattern can bring back a file whose folder is left
// out.
func (ps Patterns) ExcludesAsFlux(name string) (excluded bool) {
	absolute, _ := filepath.Abs(name) // it fails only if ParsePattern has
	for _, p := range ps {
		for path := absolute; p.holds(path) && path != p.base; path = filepath.Dir(path) {
			if p.matches(path, path != absolute) {
				excluded = !p.negated
			}
		}
	}
	return excluded
}

// ParseFile reads the lines of a file in a folder. It passes over those that are no pattern, as git does.
func ParseFile(text, folder string) (patterns Patterns) {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if p, err := ParsePattern(line, folder); err == nil && !strings.HasPrefix(line, "#") {
			patterns = append(patterns, p)
		}
	}
	return patterns
}

// ParseExcludes reads patterns from the command line, where one may be written from the working folder,
// or from a folder that is named.
func ParseExcludes(texts, paths []string) (Patterns, error) {
	var patterns Patterns
	for _, text := range texts {
		for _, folder := range append([]string{"."}, paths...) {
			pattern, err := ParsePattern(text, folder)
			if err != nil {
				return nil, err
			}
			patterns = append(patterns, pattern)
		}
	}
	return patterns, nil
}
