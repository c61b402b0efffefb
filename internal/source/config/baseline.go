package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

// A Key is what stays the same of a finding when lines move, lists are reordered and messages are reworded.
type Key struct {
	File   string `json:"file"`
	Object string `json:"object,omitempty"`
	Rule   string `json:"rule"`
	Path   string `json:"path,omitempty"`
}

// KeyOf returns a finding's key, with the file as it is seen from a folder.
func KeyOf(d diag.Diagnostic, folder string) Key {
	return Key{RelativeTo(folder, d.File), d.Object, d.Rule, string(fieldpath.Path(d.Path).WithoutIndexes())}
}

// RelativeTo returns a file's name as it is seen from a folder, with forward slashes.
func RelativeTo(folder, file string) string {
	from, _ := filepath.Abs(folder)
	to, _ := filepath.Abs(file)
	relative, err := filepath.Rel(from, to)
	if err != nil || file == source.Stdin || file == "" {
		return filepath.ToSlash(file)
	}
	return filepath.ToSlash(relative)
}

// An entry of the baseline is a key in one scope. Without a scope, it stands in every one.
// Without a severity, as in version 1, it stands for any.
type entry struct {
	Scope
	Key
	Severity diag.Severity `json:"severity,omitempty"`
}

// A Baseline holds the findings that a project knows of, so that only new ones are reported.
type Baseline struct {
	name   string
	counts map[entry]int
	// partlyHidden are the objects of its entries that have a [hiddenPart].
	partlyHidden []string
}

// LoadBaseline reads a baseline. A fault in the file is a [diag.List].
func LoadBaseline(name string) (Baseline, error) {
	b := Baseline{name: name, counts: map[entry]int{}}
	if _, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) {
		return b, fmt.Errorf("%w; make it with --write-baseline", files.Explain("open", name, err))
	}
	r, err := open(name, baselineVersion)
	if err != nil {
		return b, err
	}
	r.onlyKeys("", "version", "findings")
	for _, at := range each(r, "findings", func(at fieldpath.Path) fieldpath.Path { return at }) {
		r.onlyKeys(at, "cluster", "build", "file", "object", "rule", "path", "severity", "count")
		text := func(key string) string { return r.text(at.Child(key)) }
		e := entry{
			Scope{Cluster: text("cluster"), Build: text("build")},
			Key{File: text("file"), Object: text("object"), Rule: text("rule"), Path: text("path")},
			diag.Severity(text("severity")),
		}
		if !slices.Contains(severities, e.Severity) {
			r.fail(at.Child("severity"), false, phrase.NotOneOf(e.Severity, severities[:3]))
		}
		b.counts[e] += max(r.integer(at.Child("count")), 1)
		if strings.Contains(e.Object, hiddenPart) {
			b.partlyHidden = append(b.partlyHidden, e.Object)
		}
	}
	return b, r.faults.Err()
}

func (b Baseline) entryOf(scope Scope, d diag.Diagnostic) entry {
	folder := filepath.Dir(b.name)
	scope.Build = RelativeTo(folder, scope.Build)
	return entry{scope, KeyOf(d, folder), d.Severity}
}

// severities has each before those that also stand for it.
var severities = []diag.Severity{diag.Note, diag.Warning, diag.Error, ""}

// New returns the findings that are not in the baseline, or have become more severe.
// Of those with one key, it takes the last ones to be new.
func (b Baseline) New(found Found) (fresh diag.List) {
	left := maps.Clone(b.counts)
	takes := func(e entry) bool {
		for _, scope := range []Scope{e.Scope, {}} {
			for _, severity := range severities[slices.Index(severities, e.Severity):] {
				if known := (entry{scope, e.Key, severity}); left[known] > 0 {
					left[known]--
					return true
				}
			}
		}
		return false
	}
	for _, d := range found.Findings {
		e := b.entryOf(found.Scope, d)
		takesAs := func(object string) bool {
			renamed := e
			renamed.Object = object
			return isNameOf(object, e.Object) && takes(renamed)
		}
		if !takes(e) && !slices.ContainsFunc(b.partlyHidden, takesAs) {
			fresh = append(fresh, d)
		}
	}
	return fresh
}

// hiddenPart stands in a baseline for a part of a name, as in "Deployment/(secret)-api". It matches any text.
const hiddenPart = "(secret)"

func isNameOf(partlyHidden, object string) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(partlyHidden), regexp.QuoteMeta(hiddenPart), ".+")
	isMatch, _ := regexp.MatchString("^"+pattern+"$", object) // a name that is not UTF-8 matches nothing
	return isMatch
}

// A Reach is what a run could have found.
type Reach struct {
	// Cluster, if set, is the only one. Paths are those of the input.
	Cluster   string
	Paths     []string
	IsOwnRule func(id string) bool
}

func (r Reach) has(e entry, folder string) bool {
	isRead := func(name string) bool {
		name = filepath.Join(folder, filepath.FromSlash(name))
		return !exists(name) || slices.ContainsFunc(r.Paths, func(path string) bool {
			return render.Within(name, path)
		})
	}
	isPiped := len(r.Paths) == 0 || slices.Contains(r.Paths, "-")
	hasFile := isRead(cmp.Or(e.Build, e.File))
	if e.File == source.Stdin || e.File == "" {
		hasFile = isPiped
	}
	return r.IsOwnRule(e.Rule) && (r.Cluster == "" || r.Cluster == e.Cluster) && hasFile
}

// WriteBaseline records findings. Of the entries that the file has, it keeps those that this run
// could not have found. So lint and verify can share one file, and so can runs on different paths.
func WriteBaseline(name string, all []Found, reach Reach) (Baseline, error) {
	b := Baseline{name: name, counts: map[entry]int{}}
	for _, found := range all {
		for _, d := range found.Findings {
			if d.Rule != rule.NothingChecked { // that is about one run, and must never be hidden
				b.counts[b.entryOf(found.Scope, d)]++
			}
		}
	}
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		earlier, err := LoadBaseline(name)
		if err != nil {
			return b, err // what it holds would be lost
		}
		found := map[entry]bool{}
		for e := range b.counts {
			found[entry{Scope: e.Scope, Key: e.Key}] = true
		}
		for e, count := range earlier.counts {
			if !reach.has(e, filepath.Dir(name)) && !found[entry{Scope: e.Scope, Key: e.Key}] {
				b.counts[e] = count
			}
		}
	}
	return b, b.write()
}

func (b Baseline) write() error {
	type counted struct {
		entry
		Count int `json:"count"`
	}
	entries := []counted{}
	for e, count := range b.counts {
		entries = append(entries, counted{e, count})
	}
	order := func(e counted) []string {
		return []string{e.Cluster, e.Build, e.File, e.Object, e.Rule, e.Path, string(e.Severity)}
	}
	slices.SortFunc(entries, func(x, y counted) int { return slices.Compare(order(x), order(y)) })
	list, err := manifest.FromValue(entries)
	if err != nil {
		return err
	}
	const header = "# Findings that topospread no longer reports. --write-baseline writes this file.\n"
	text := manifest.NewMap("version", manifest.NewInt(baselineVersion)).With("findings", list).YAML()
	return files.Write(b.name, append([]byte(header), text...))
}
