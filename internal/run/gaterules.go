package run

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/source/base"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/internal/text/phrase"
)

// gateRules say what is judged and what is asked, in both revisions.
type gateRules struct {
	// project has today's paths, except that the files which describe its clusters are the base's.
	project config.Project
	// ownFiles are today's versions of those files, which are no input.
	ownFiles []string
	// accepted lists what the change does to the project file.
	accepted []report.Accepted
	remarks  []string
}

// rulesOfTheGate reads the base's project file. The workspace has today's.
func (w *workspace) rulesOfTheGate(ctx context.Context, revision *base.Revision, o VerifyOptions) gateRules {
	today, disk := w.project, w.reader.Files()
	name := cmp.Or(w.ProjectFile, config.FindWhere(w.Paths, revision.Has))
	rules := gateRules{project: today}
	var earlier config.Project
	var err error
	if name != "" && revision.Has(name) {
		earlier, err = config.LoadVersion(w.reader.Checkout(), name, revision.Then(name), vocabulary())
	}
	isOnlyToday := today.File != "" && earlier.File == "" && err == nil
	switch {
	case today.File != "" && revision.Then(today.File) == today.File:
		// It lies outside what the revisions hold.
	case isOnlyToday && (w.ProjectFile != "" || revision.Ignores(ctx, today.File)):
		// The user has chosen it, and it is no part of the change or has no earlier version.
	case err != nil:
		rules.remarks = []string{"the project file of the base has a fault, so both revisions are judged by today's"}
		rules.accepted = w.projectFileChange(revision, name, "")
	default:
		isNew := func(path string) bool { return !revision.Has(path) }
		isGone := func(path string) bool { return !disk.IsFile(path) && !disk.IsFolder(path) }
		rules.project = earlier.ForChange(today, isNew, isGone)
		rules.accepted = w.projectFileChange(revision, name, ", which counts once it is merged")
	}

	rules.project.Clusters = slices.Clone(rules.project.Clusters)
	for i, c := range rules.project.Clusters {
		rules.ownFiles = append(rules.ownFiles, c.Nodes)
		rules.accepted = append(rules.accepted, w.editedSettings(revision, c.Nodes, c.Defaults)...)
		facts := &rules.project.Clusters[i].Facts
		facts.Nodes, facts.Defaults = revision.IfThere(c.Nodes), revision.IfThere(c.Defaults)
	}
	for _, c := range today.Clusters {
		if c.Nodes != "" && !revision.Has(c.Nodes) {
			rules.ownFiles = append(rules.ownFiles, c.Nodes)
		}
	}
	rules.project.Workloads = withoutWhatFlagsSet(rules.project.Workloads, o)
	return rules
}

// withoutWhatFlagsSet lets the flags win over the project file's entries for workloads.
func withoutWhatFlagsSet(entries []config.Demand, o VerifyOptions) []config.Demand {
	entries = slices.Clone(entries)
	for i := range entries {
		if o.Filter.FailOn != "" {
			entries[i].FailOn = ""
		}
		if o.Model.MinAvailable != "" {
			entries[i].MinAvailable = ""
		}
	}
	return entries
}

// projectFileChange says how today's project file differs from the base's, which has the name earlier.
// It names keys and no values, since those may hold a login. effect ends the sentence.
func (w *workspace) projectFileChange(revision *base.Revision, earlier, effect string) []report.Accepted {
	var then, now *manifest.Node
	if earlier != "" {
		then = w.reader.Files().First(revision.Then(earlier)).Node
	}
	if w.project.File != "" {
		now = w.reader.Files().First(w.project.File).Node
	}
	a := report.Accepted{Reason: report.SettingsEdited, File: cmp.Or(w.project.File, earlier)}
	var keys []string
	for _, field := range slices.Concat(now.Entries(), then.Entries()) {
		key := field.Key.Text
		isSame := earlier == w.project.File && len(manifest.Differences(then.Get(key), now.Get(key), "")) == 0
		if key == "version" || isSame || slices.Contains(keys, key) {
			continue
		}
		keys = append(keys, key)
		if a.Line == 0 && now.Get(key) != nil {
			a.Line = field.Key.Line
		}
	}
	switch {
	case len(keys) == 0:
		return nil
	case earlier == "":
		a.Message = "a new project file sets " + phrase.And(keys) + effect + ", or if --config names it"
	case w.project.File == "":
		a.Message = "the project file that set " + phrase.And(keys) + " is deleted" + effect
	default:
		a.Message = "the project file changes " + phrase.And(keys) + effect
	}
	return []report.Accepted{a}
}

// editedSettings lists those of some files, such as the baseline, that the change has edited. A name may be "".
func (w *workspace) editedSettings(revision *base.Revision, names ...string) (accepted []report.Accepted) {
	for _, name := range names {
		if name == "" || !revision.Has(name) {
			continue
		}
		then, _ := w.reader.Files().Read(revision.Then(name)) // whoever needs the file reports the error
		now, _ := w.reader.Files().Read(name)
		if !sameText(then, now) {
			accepted = append(accepted, report.Accepted{
				Reason: report.SettingsEdited, File: name,
				Message: "this file is edited, and it bears on what is judged or reported",
			})
		}
	}
	return accepted
}

// sameText overlooks the ends of lines, which git may change as it checks a file out.
func sameText(a, b []byte) bool {
	withoutCR := func(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) }
	return bytes.Equal(a, b) || bytes.Equal(withoutCR(a), withoutCR(b))
}
