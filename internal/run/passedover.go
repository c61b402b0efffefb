package run

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/follow"
	"github.com/topospread/topospread/internal/render/sandbox"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/internal/text/phrase"
)

// This file compares what the two revisions could not read, build or judge.

// A subject names a build, an object or a file in the same way in both revisions. Only one of its fields is set.
type subject struct{ build, object, file string }

// subjectOfBuild names a build by its cluster and by the releases that lead to it, which stay if their files move.
func (c comparison) subjectOfBuild(b *render.Build) subject {
	names := []string{filepath.ToSlash(c.revision.Today(b.Cluster))}
	for _, link := range b.Chain() {
		if link.Declared == nil {
			names = append(names, c.revision.Today(link.Root))
		} else {
			names = append(names, link.Declared.String())
		}
	}
	return subject{build: strings.Join(names, "\n")}
}

func (c comparison) subjectOfFile(name string) subject {
	return subject{file: filepath.Clean(c.revision.Today(name))}
}

func (c comparison) subjectOf(o source.Omission) subject {
	switch {
	case o.Build != nil:
		return c.subjectOfBuild(o.Build)
	case o.Object != "":
		return subject{object: o.Object}
	}
	return c.subjectOfFile(o.File)
}

// omissionsOf returns what one revision has passed over, and that may hold pods.
func (c comparison) omissionsOf(s side) map[subject][]source.Omission {
	all := map[subject][]source.Omission{}
	for _, o := range s.omissions() {
		all[c.subjectOf(o)] = append(all[c.subjectOf(o)], o)
	}
	return all
}

func (s side) omissions() []source.Omission { return s.reader.Account.HidingPods() }

// isHidden reports whether a workload is missing because its file or its build can no longer be read.
func (c comparison) isHidden(then *version) bool {
	for _, link := range then.scope.At(then.Index).Build.Chain() {
		if c.newlyPassedOver[c.subjectOfBuild(link)] {
			return true
		}
	}
	return slices.ContainsFunc(then.scope.filesOf(then.Index), func(file string) bool {
		return c.newlyPassedOver[c.subjectOfFile(file)]
	})
}

// editsToWhatIsPassedOver lists what the change adds, edits or deletes among the things that have no verdicts,
// such as a release whose chart is not at hand.
func (c comparison) editsToWhatIsPassedOver() (all []report.Accepted) {
	type entry struct {
		file, message string
		line          int
	}
	seen := map[entry]bool{} // clusters may share a release
	add := func(o source.Omission, verb, file string, line int) {
		message := fmt.Sprintf("%s, and is not judged, being %s", verb, withArticle(o.Cause.One))
		if o.Object != "" {
			message = c.revision.InTodaysNames(o.Object) + " " + message
		} else {
			message = "this " + message
		}
		if e := (entry{c.revision.Today(file), message, line}); !seen[e] {
			seen[e] = true
			all = append(all, report.Accepted{Reason: report.EditNotJudged, File: e.file, Line: line, Message: message})
		}
	}
	before, after := c.omissionsOf(c.then), c.omissionsOf(c.now)
	builtThen, builtNow := c.buildsOf(c.then), c.buildsOf(c.now)
	for _, now := range c.now.omissions() {
		s := c.subjectOf(now)
		switch {
		case now.Cause == source.Forbidden:
		case len(before[s]) > 0:
			if file, line := c.editTo(before[s], now); file != "" {
				add(now, "is edited", file, line)
			}
		case now.Cause == source.BuildFailed, builtThen[s]: // that is an error, or makes its workloads unknown
		case s.file != "" && c.revision.Has(s.file):
			add(now, "is edited", now.File, now.Line)
		default:
			add(now, "is new", now.File, now.Line)
		}
	}
	for _, then := range c.then.omissions() {
		s := c.subjectOf(then)
		if len(after[s]) == 0 && !builtNow[s] && !c.isStillWritten(then) {
			add(then, "is deleted", then.File, 0)
		}
	}
	return all
}

// editsOutOfSight tells of edited manifests that lie outside the input, if a release might deploy them. That is so for
// one whose path could not be followed, such as a Kustomization with the path ./apps/${ENVIRONMENT}.
func (c comparison) editsOutOfSight(touched []string, read follow.Pieces) []report.Accepted {
	omissions := c.now.omissions()
	i := slices.IndexFunc(omissions, func(o source.Omission) bool {
		return o.Build != nil && o.Build.Declared != nil && len(o.Build.Pieces) == 0 && o.Cause != source.Unreachable &&
			o.Build.Declared.Kind != "HelmRelease"
	})
	if i < 0 {
		return nil
	}
	var unread []string
	for _, name := range touched {
		isInInput := slices.ContainsFunc(c.now.Paths, func(path string) bool { return files.Within(name, path) })
		isYAML := slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(name))
		if !isYAML || isInInput || read.Has(name) || !c.files.First(name).Node.Get("kind").Is(manifest.String) {
			continue
		}
		if edited, _ := c.firstEditedLine([]string{name}); edited != "" {
			unread = append(unread, name)
		}
	}
	if len(unread) == 0 {
		return nil
	}
	return []report.Accepted{{
		Reason: report.EditNotJudged, File: unread[0],
		Message: "the change edits " + phrase.Count(len(unread), "manifest") + " outside the input, which a release " +
			"that is not followed may deploy, such as " + omissions[i].Object,
	}}
}

// isStillWritten reports whether the working tree has a file or an object that the base has passed over.
func (c comparison) isStillWritten(then source.Omission) bool {
	file := c.revision.Today(then.File)
	if then.Object == "" {
		return c.files.IsFile(file) || c.files.IsFolder(file)
	}
	return slices.ContainsFunc(c.files.Objects(file), func(o render.Resource) bool { return o.String() == then.Object })
}

// buildsOf returns the subjects of a revision's builds, whether they work or not.
func (c comparison) buildsOf(s side) map[subject]bool {
	builds := map[subject]bool{}
	for _, in := range config.Inputs(s.parts) {
		if in.Build != nil {
			builds[c.subjectOfBuild(in.Build)] = true
		}
	}
	return builds
}

// editTo returns the place of an edit to something that is passed over in both revisions. The file is "" if one of
// its earlier versions is the same.
func (c comparison) editTo(earlier []source.Omission, now source.Omission) (file string, line int) {
	for _, then := range earlier {
		switch {
		case now.Build != nil:
			file, line = c.editToBuild(then.Build, now.Build)
		case now.Object == "":
			file, line = c.firstEditedLine([]string{now.File})
		case then.Digest != now.Digest:
			file, line = now.File, now.Line
		default:
			file = ""
		}
		if file == "" {
			break
		}
	}
	return file, line
}

func (c comparison) editToBuild(then, now *render.Build) (file string, line int) {
	if now.Declared != nil {
		paths := manifest.Differences(then.Declared.Node.Get("spec"), now.Declared.Node.Get("spec"), "spec")
		if len(paths) > 0 {
			file, at := now.Declared.Place(paths[0], true)
			return file, at.Line
		}
	}
	return c.firstEditedLine(now.Pieces)
}

// failures sorts the inputs that today's run could not read or build. old has the errors of those that fail in the
// base too, which cost nothing. The rest are errors of this change, or of the machine.
func (c comparison) failures() (old []string, rest error) {
	subjectOf := func(e *source.InputError) subject {
		if e.Input.Build != nil {
			return c.subjectOfBuild(e.Input.Build)
		}
		return c.subjectOfFile(e.Input.Name)
	}
	failedThen := map[subject]bool{}
	for _, e := range inputErrors(c.then.unread) {
		failedThen[subjectOf(e)] = true
	}
	omissions := c.omissionsOf(c.now)
	for _, e := range inputErrors(c.now.unread) {
		text := e.Error()
		if passedOver := omissions[subjectOf(e)]; len(passedOver) > 0 && passedOver[0].Cause == source.Unreachable {
			text = passedOver[0].Detail // the error does not name the source
		}
		switch {
		case !failedThen[subjectOf(e)], errors.Is(e, sandbox.ErrNotInstalled):
			rest = errors.Join(rest, e)
		case !slices.Contains(old, text):
			old = append(old, text)
		}
	}
	return old, rest
}

// inputErrors takes apart the error of a workspace that has been read.
func inputErrors(err error) (all []*source.InputError) {
	if joined, isJoined := err.(interface{ Unwrap() []error }); isJoined {
		for _, part := range joined.Unwrap() {
			all = append(all, inputErrors(part)...)
		}
	} else if e := new(source.InputError); errors.As(err, &e) {
		all = append(all, e)
	}
	return all
}

// repairs returns a remark if some builds fail only in the base, since their workloads have no earlier verdicts.
func (c comparison) repairs() []string {
	var names []string
	for _, b := range c.repairedBuilds() {
		names = append(names, c.revision.InTodaysNames(b.String()))
	}
	if len(names) == 0 {
		return nil
	}
	return []string{"the base cannot build " + phrase.Some(slices.Compact(names), 3) + ", whose workloads count as new"}
}

// repairedBuilds returns the builds of the base that have no output, and that have one today.
func (c comparison) repairedBuilds() (builds []*render.Build) {
	built, passedOver := c.buildsOf(c.now), c.omissionsOf(c.now)
	for _, o := range c.then.omissions() {
		if s := c.subjectOf(o); built[s] && len(passedOver[s]) == 0 {
			builds = append(builds, o.Build)
		}
	}
	return builds
}

// gaps returns an error for what the base lacks among the paths that today's run has read.
// Without it the workloads there would pass as new, or as unchanged.
func (c comparison) gaps(read follow.Pieces) (err error) {
	unbuilt := follow.Pieces{}
	for _, b := range c.repairedBuilds() {
		for _, piece := range b.Pieces {
			unbuilt.Add(c.revision.Today(piece))
		}
	}
	for _, gap := range c.revision.Gaps {
		needed := read
		if gap.IsDownloadable {
			needed = unbuilt
		}
		isNeeded := needed.Has(gap.Path)
		for path := range needed {
			isNeeded = isNeeded || files.Within(path, gap.Path)
		}
		if isNeeded {
			err = errors.Join(err, errors.New("--base: "+gap.Reason))
		}
	}
	isInGit := func(v *version) bool { return !c.revision.IsBorrowed(v.At.File) }
	if len(c.now.versions) > 0 && !slices.ContainsFunc(c.now.versions, isInGit) {
		err = errors.Join(err, errors.New("--base: git ignores the files of all the workloads, so the base has no "+
			"version of them; give --render-with the command that makes them"))
	}
	return err
}
