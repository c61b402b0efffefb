package config

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/topospread/topospread/internal/fieldpath"
	"github.com/topospread/topospread/internal/files"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/rule"
	"github.com/topospread/topospread/internal/source"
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

// A Baseline holds the findings that a project knows of, so that only new ones are reported.
type Baseline struct {
	folder string
	counts map[Key]int
}

// LoadBaseline reads a baseline. A fault in the file is a [diag.List].
func LoadBaseline(name string) (Baseline, error) {
	r, err := open(name)
	if err != nil {
		return Baseline{}, err
	}
	b := Baseline{folder: filepath.Dir(name), counts: map[Key]int{}}
	r.onlyKeys("", "version", "findings")
	for _, at := range each(r, "findings", func(at fieldpath.Path) fieldpath.Path { return at }) {
		r.onlyKeys(at, "file", "object", "rule", "path", "count")
		key := Key{
			File:   r.text(at.Child("file")),
			Object: r.text(at.Child("object")),
			Rule:   r.text(at.Child("rule")),
			Path:   r.text(at.Child("path")),
		}
		b.counts[key] += max(r.integer(at.Child("count")), 1)
	}
	return b, r.faults.Err()
}

// New returns the findings that are not in the baseline. Of those with one key, it takes the last ones to be new.
func (b Baseline) New(findings diag.List) (fresh diag.List) {
	left := maps.Clone(b.counts)
	for _, d := range findings {
		key := KeyOf(d, b.folder)
		if left[key] == 0 {
			fresh = append(fresh, d)
			continue
		}
		left[key]--
	}
	return fresh
}

// WriteBaseline replaces a file with the baseline of the findings.
func WriteBaseline(name string, findings diag.List) error {
	type entry struct {
		Key
		Count int `json:"count"`
	}
	counts := map[Key]int{}
	for _, d := range findings {
		if d.Rule != rule.NothingChecked { // that is about one run, and must never be hidden
			counts[KeyOf(d, filepath.Dir(name))]++
		}
	}
	entries := []entry{}
	for key, count := range counts {
		entries = append(entries, entry{key, count})
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(
			cmp.Compare(a.File, b.File),
			cmp.Compare(a.Object, b.Object),
			cmp.Compare(a.Rule, b.Rule),
			cmp.Compare(a.Path, b.Path),
		)
	})
	list, err := manifest.FromValue(entries)
	if err != nil {
		return err
	}
	const header = "# Findings that topospread no longer reports. --write-baseline writes this file.\n"
	text := manifest.NewMap("version", manifest.NewInt(version)).With("findings", list).YAML()
	return files.Write(name, append([]byte(header), text...))
}

// NewSince returns the findings that are not in a baseline. With rewrite, it first puts them all there.
func NewSince(name string, rewrite bool, findings diag.List) (diag.List, error) {
	if rewrite {
		if err := WriteBaseline(name, findings); err != nil {
			return nil, err
		}
	}
	baseline, err := LoadBaseline(name)
	return baseline.New(findings), err
}
