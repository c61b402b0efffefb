package run

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

// A baseline holds the findings that a project knows of, so that only new ones are reported.
type baseline struct {
	file    string
	entries map[baselineKey]config.BaselineEntry
	// partlyHidden are the objects of the entries that have a [hiddenPart] in their name.
	partlyHidden []workload.ID
}

// A baselineKey is what stays the same of a finding when lines move, lists are reordered and messages are reworded.
// Its file and its build are as they are seen from the baseline's folder.
type baselineKey struct {
	id               report.ID
	file, rule, path string
	severity         diag.Severity
}

func (w *workspace) loadBaseline(file string) (baseline, error) {
	b := baseline{file: file, entries: map[baselineKey]config.BaselineEntry{}}
	entries, err := config.LoadBaseline(w.reader.Checkout(), file)
	for _, e := range entries {
		id := report.Scope{Cluster: e.Cluster, Build: e.Build}.Qualify(workload.ParseID(e.Object))
		b.add(baselineKey{id, e.File, e.Rule, e.Path, e.Severity}, e.Object, e.Count)
		if strings.Contains(e.Object, hiddenPart) {
			b.partlyHidden = append(b.partlyHidden, workload.ParseID(e.Object))
		}
	}
	return b, err
}

// add counts findings with a key. object is their object's name as the file is to show it.
func (b baseline) add(key baselineKey, object string, count int) {
	b.entries[key] = config.BaselineEntry{
		Cluster: key.id.Cluster, Build: key.id.Build, File: key.file, Object: object,
		Rule: key.rule, Path: key.path, Severity: key.severity, Count: b.entries[key].Count + count,
	}
}

func (b baseline) keyOf(f report.Finding) baselineKey {
	folder := filepath.Dir(b.file)
	f.ID.Build = report.RelativeTo(folder, f.ID.Build)
	path := fieldpath.Path(f.Path).WithoutIndexes()
	return baselineKey{f.ID, report.RelativeTo(folder, f.File), f.Rule, string(path), f.Severity}
}

// coveredBy returns the keys of the entries that stand for a finding with this key, the closest first.
// An entry without a scope stands in every scope. An entry also stands for a finding that is less severe,
// and one without a severity, as in version 1 of the file, stands for any.
func (key baselineKey) coveredBy() (keys []baselineKey) {
	severities := []diag.Severity{diag.Note, diag.Warning, diag.Error, ""}
	asSevere := severities[slices.Index(severities, key.severity):]
	for _, id := range []report.ID{key.id, report.Scope{}.Qualify(key.id.ID)} {
		for _, severity := range asSevere {
			keys = append(keys, baselineKey{id, key.file, key.rule, key.path, severity})
		}
	}
	return keys
}

// newAmong returns the findings that are not in the baseline, or have become more severe.
// If an entry counts two findings and there are now three, the last is taken to be the new one.
func (b baseline) newAmong(findings []report.Finding) (fresh []report.Finding) {
	type use struct {
		scope report.Scope
		key   baselineKey
	}
	used := map[use]int{}
	for _, f := range findings {
		keys := b.keyOf(f).coveredBy()
		for _, hidden := range b.partlyHidden {
			if mayStandFor(hidden, f.ID.ID) {
				renamed := f
				renamed.ID = f.ID.Scope().Qualify(hidden)
				keys = append(keys, b.keyOf(renamed).coveredBy()...)
			}
		}
		i := slices.IndexFunc(keys, func(key baselineKey) bool {
			return used[use{f.ID.Scope(), key}] < b.entries[key].Count
		})
		if i < 0 {
			fresh = append(fresh, f)
		} else {
			used[use{f.ID.Scope(), keys[i]}]++
		}
	}
	return fresh
}

// hiddenPart stands in a baseline for a part of a name, as in "Deployment/(secret)-api". It matches any text.
const hiddenPart = "(secret)"

func mayStandFor(partlyHidden, id workload.ID) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(partlyHidden.String()), regexp.QuoteMeta(hiddenPart), ".+")
	isMatch, _ := regexp.MatchString("^"+pattern+"$", id.String()) // a name that is not UTF-8 matches nothing
	return isMatch
}

// writeBaseline records findings in a file. Of the entries that the file has, it keeps those that this run could not
// have found. So lint and verify can share one file, and so can runs on different paths.
func (w *workspace) writeBaseline(file string, command report.Command, findings []report.Finding) (baseline, error) {
	b := baseline{file: file, entries: map[baselineKey]config.BaselineEntry{}}
	found := map[baselineKey]bool{}
	withoutSeverity := func(key baselineKey) baselineKey {
		key.severity = ""
		return key
	}
	for _, f := range findings {
		if f.Rule != rule.NothingChecked { // that is about one run, and must never be hidden
			key := b.keyOf(f)
			b.add(key, f.Object, 1)
			found[withoutSeverity(key)] = true
		}
	}
	w.reader.Checkout().AddNamed(file)
	if info, err := w.reader.Checkout().Stat(file); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		earlier, err := w.loadBaseline(file)
		if err != nil {
			return b, err // what it holds would be lost
		}
		for key, e := range earlier.entries {
			if !found[withoutSeverity(key)] && !w.couldHaveFound(e, command, filepath.Dir(file)) {
				b.entries[key] = e
			}
		}
	}
	entries := []config.BaselineEntry{}
	for _, e := range b.entries {
		entries = append(entries, e)
	}
	text, err := config.BaselineText(entries)
	if err != nil {
		return b, err
	}
	return b, w.reader.Checkout().WriteFile(file, text)
}

// couldHaveFound reports whether a command on this input would have found an entry's finding if it were still there.
// The entry's paths start at folder.
func (w *workspace) couldHaveFound(e config.BaselineEntry, command report.Command, folder string) bool {
	if isVerifyRule(e.Rule) != (command == report.Verify) || w.Cluster != "" && w.Cluster != e.Cluster {
		return false
	}
	if e.File == source.CommandOutput {
		return w.RenderWith != ""
	}
	if e.File == source.Stdin || e.File == "" {
		return len(w.Paths) == 0 || slices.Contains(w.Paths, "-")
	}
	name := filepath.Join(folder, filepath.FromSlash(cmp.Or(e.Build, e.File)))
	_, err := w.reader.Checkout().Stat(name)
	isGone := errors.Is(err, fs.ErrNotExist)
	return isGone || slices.ContainsFunc(w.Paths, func(path string) bool { return files.Within(name, path) })
}
