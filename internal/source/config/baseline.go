package config

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread/diag"
)

// A BaselineEntry stands for some findings that a project knows of. Its File and Build start at the baseline's folder.
type BaselineEntry struct {
	Cluster string `json:"cluster,omitempty"`
	Build   string `json:"build,omitempty"`
	File    string `json:"file"`
	Object  string `json:"object,omitempty"`
	Rule    string `json:"rule"`
	Path    string `json:"path,omitempty"`
	// Severity is empty in version 1 of the file.
	Severity diag.Severity `json:"severity,omitempty"`
	Count    int           `json:"count"`
}

// LoadBaseline reads a baseline. A fault in the file is a [diag.List].
func LoadBaseline(checkout *files.Checkout, name string) ([]BaselineEntry, error) {
	checkout.AddNamed(name)
	if _, err := checkout.Stat(name); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; make it with --write-baseline", err)
	}
	r, err := open(checkout, name, baselineVersion)
	if err != nil {
		return nil, err
	}
	r.onlyKeys("", "version", "findings")
	entries := each(r, "findings", func(at fieldpath.Path) BaselineEntry {
		r.onlyKeys(at, "cluster", "build", "file", "object", "rule", "path", "severity", "count")
		text := func(key string) string { return r.text(at.Child(key)) }
		e := BaselineEntry{
			Cluster: text("cluster"), Build: text("build"), File: text("file"), Object: text("object"),
			Rule: text("rule"), Path: text("path"), Severity: diag.Severity(text("severity")),
		}
		severities := []diag.Severity{diag.Note, diag.Warning, diag.Error}
		if e.Severity != "" && !slices.Contains(severities, e.Severity) {
			r.fail(at.Child("severity"), false, phrase.NotOneOf(e.Severity, severities))
		}
		e.Count = max(r.integer(at.Child("count")), 1)
		return e
	})
	return entries, r.faults.Err()
}

// BaselineText sorts entries, and returns the text of the baseline that has them.
func BaselineText(entries []BaselineEntry) ([]byte, error) {
	fields := func(e BaselineEntry) []string {
		return []string{e.Cluster, e.Build, e.File, e.Object, e.Rule, e.Path, string(e.Severity)}
	}
	slices.SortFunc(entries, func(a, b BaselineEntry) int { return slices.Compare(fields(a), fields(b)) })
	list, err := manifest.FromValue(entries)
	if err != nil {
		return nil, err
	}
	const header = "# Findings that topospread no longer reports. --write-baseline writes this file.\n"
	text := manifest.NewMap("version", manifest.NewInt(baselineVersion)).With("findings", list).YAML()
	return append([]byte(header), text...), nil
}
