package run

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/verify"
)

// accepted returns what the change does to workloads that no verdict tells of.
func (c comparison) accepted() (all []report.Accepted) {
	for _, now := range c.now.versions {
		all = append(all, c.acceptedIn(c.earlier[now], now)...)
	}
	for _, then := range c.missing {
		if !c.isHidden(then) {
			all = append(all, c.noLongerJudged(then))
		}
	}
	return slices.Concat(all, c.editsToWhatIsPassedOver(), c.editsToLooseBudgets(),
		c.workloadsThatGitIgnores(), c.unseenSubmodules())
}

// acceptedIn compares two versions of a workload. then is nil for a workload that is new.
func (c comparison) acceptedIn(then, now *version) (all []report.Accepted) {
	add := func(reason report.AcceptedReason, checks []verify.Check, message string, edits []report.Difference) {
		a := report.Accepted{
			Reason: reason, ID: now.ID, File: now.At.File, Line: now.At.Line,
			Checks: checks, Message: message, Differences: edits,
		}
		if i := slices.IndexFunc(edits, func(d report.Difference) bool { return d.Line > 0 }); i >= 0 {
			a.File, a.Line = edits[i].File, edits[i].Line
		}
		all = append(all, a)
	}
	ignored := slices.DeleteFunc(now.ignoredChecks(), func(check verify.Check) bool {
		if then == nil {
			return slices.Contains(c.now.demands[now.ID].Disable, string(check))
		}
		return slices.Contains(then.ignoredChecks(), check)
	})
	if len(ignored) > 0 {
		by := "its annotation " + rule.IgnoreAnnotation
		if slices.Contains(c.now.demands[now.ID].Disable, string(ignored[0])) {
			by = "an entry of the project file that it now matches"
		}
		add(report.CheckAccepted, ignored, "is not held to "+phrase.And(ignored)+", by "+by, nil)
	}
	if then == nil {
		return all
	}
	for _, message := range c.changedDemands(then, now) {
		add(report.CheckAccepted, nil, message, nil)
	}

	var dropped []verify.Check
	for _, before := range then.Checks {
		if _, isJudged := now.Outcome(before.Check); !isJudged && !slices.Contains(ignored, before.Check) {
			dropped = append(dropped, before.Check)
		}
	}
	switch {
	case now.isStopped() && then.isStopped():
	case now.isStopped():
		message := "is scaled to zero, from " + phrase.Count(then.Replicas, "replica")
		add(report.ScaledToZero, nil, message, c.differences(then, now))
	case len(dropped) > 0:
		add(report.NoLongerJudged, dropped, "is no longer judged on "+phrase.And(dropped), c.differences(then, now))
	}

	if after, _ := now.Outcome(verify.SurvivesRollout); mayBePriceOfRollingOut(after, then, now) {
		const message = "now goes down in each rollout, which is needed only if its claim is ReadWriteOnce; " +
			"the base does not have that claim"
		add(report.EditNotJudged, []verify.Check{after.Check}, message, c.differences(then, now))
	}
	if unknown := staysUnknown(then, now); len(unknown) > 0 && !now.isStopped() {
		before, _ := then.Outcome(unknown[0])
		after, _ := now.Outcome(unknown[0])
		edits := c.differences(then, now)
		if len(edits) > 0 || c.revision.InTodaysNames(before.Reason) != after.Reason {
			add(report.EditNotJudged, unknown, "is edited, and the effect is unknown: "+after.Reason, edits)
		}
	}
	return all
}

// annotations returns the workload's own, with those that stand for the project file's demands on it.
func (v *version) annotations() map[string]string {
	if meta, hasMeta := v.scope.At(v.Index).Typed.(metav1.Object); hasMeta {
		return meta.GetAnnotations()
	}
	return nil
}

func (v *version) ignoredChecks() []verify.Check {
	ids := rule.Split(v.annotations()[rule.IgnoreAnnotation])
	return slices.DeleteFunc(verify.Checks(), func(check verify.Check) bool {
		return !slices.Contains(ids, string(check))
	})
}

// changedDemands says what else is asked of a workload today than in the base, other than which checks apply.
func (c comparison) changedDemands(then, now *version) (messages []string) {
	before, after := then.annotations(), now.annotations()
	keys := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		if slices.Contains(demandAnnotations, key) && before[key] != after[key] {
			messages = append(messages, fmt.Sprintf("is judged with %s: %s, and was with %s",
				key, cmp.Or(after[key], "(none)"), cmp.Or(before[key], "(none)")))
		}
	}
	if c.now.failOn(now.ID) == config.FailOnNever && c.then.failOn(then.ID) != config.FailOnNever {
		messages = append(messages, "now matches an entry of the project file with failOn: never")
	}
	return messages
}

// demandAnnotations are those that say how many of which pods must stay ready.
var demandAnnotations = []string{verify.MinAvailableAnnotation, "topospread/group"}

// staysUnknown lists the checks that have a verdict in neither version.
func staysUnknown(then, now *version) (checks []verify.Check) {
	for _, after := range now.Checks {
		if before, _ := then.Outcome(after.Check); before.Verdict == verify.Unknown && after.Verdict == verify.Unknown {
			checks = append(checks, after.Check)
		}
	}
	return checks
}

// noLongerJudged tells of a workload that only the base has. It may be deleted, or be where nothing reads it.
func (c comparison) noLongerJudged(then *version) report.Accepted {
	a := report.Accepted{
		Reason: report.NoLongerJudged, ID: c.idToday(then), File: c.revision.Today(then.At.File),
		Message: "is no longer judged: it is deleted, or is no longer among the input",
	}
	omissions := c.now.reader.Account.Omissions
	if i := slices.IndexFunc(omissions, func(o source.Omission) bool {
		id := workload.ParseID(o.Object)
		id.Cluster = then.ID.Cluster
		return o.Object != "" && id == then.ID.ID
	}); i >= 0 {
		a.File, a.Line = omissions[i].File, omissions[i].Line
		a.Message = "is no longer judged: it is passed over as " + withArticle(omissions[i].Cause.One)
	}
	return a
}

func withArticle(noun string) string {
	if strings.ContainsAny(noun[:1], "aeiouAEIOU") {
		return "an " + noun
	}
	return "a " + noun
}

// workloadsThatGitIgnores tells of the workloads whose file has no earlier version, so that they equal themselves.
func (c comparison) workloadsThatGitIgnores() []report.Accepted {
	ignored := slices.DeleteFunc(slices.Clone(c.now.versions), func(v *version) bool {
		return !c.revision.IsBorrowed(v.At.File)
	})
	if len(ignored) == 0 {
		return nil
	}
	return []report.Accepted{{
		Reason: report.EditNotJudged, File: ignored[0].At.File,
		Message: "git ignores the files of " + phrase.Count(len(ignored), "workload") +
			", so no change to them can be seen; commit such files, or leave them out with --exclude",
	}}
}

// unseenSubmodules tells of those under the input's paths that have changed, and that are empty in the working tree.
func (c comparison) unseenSubmodules() (all []report.Accepted) {
	for _, folder := range c.revision.UnseenSubmodules {
		if slices.ContainsFunc(c.now.Paths, func(path string) bool { return files.Within(folder, path) }) {
			all = append(all, report.Accepted{
				Reason: report.EditNotJudged, File: folder,
				Message: "this submodule is at another commit, and is not checked out; " +
					"run git submodule update --init, or give actions/checkout submodules: true",
			})
		}
	}
	return all
}
