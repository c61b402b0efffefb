package run

import (
	"slices"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/source/base"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/verify"
)

// A comparison is the workloads of the base and of today, with their verdicts.
type comparison struct {
	files     *render.Files
	revision  *base.Revision
	then, now []*version
	// mayHideWorkloads says that more was passed over today than in the base.
	// A workload that is missing may then still be there, in a file that cannot be read.
	mayHideWorkloads bool
}

// A version is a workload as one revision has it.
type version struct {
	report.Workload
	scope *scope
}

// versionsIn returns the workloads of a report that this judge has made.
func (j *judge) versionsIn(r *report.Report) (versions []*version) {
	scopes := map[report.Scope]*scope{}
	for _, s := range j.scopes {
		scopes[s.Scope] = s
	}
	for _, w := range r.Workloads {
		versions = append(versions, &version{w, scopes[w.ID.Scope()]})
	}
	return versions
}

// changes returns the verdicts that differ, in the order of today's workloads.
func (c comparison) changes() (changes []report.Change) {
	earlier, missing := c.pair()
	for _, now := range c.now {
		changes = append(changes, c.changesOf(earlier[now], now)...)
	}
	if c.mayHideWorkloads {
		for _, then := range missing {
			changes = append(changes, c.changesOfMissing(then)...)
		}
	}
	return changes
}

// changesOf compares two versions of a workload. then is nil for a workload that is new.
func (c comparison) changesOf(then, now *version) (changes []report.Change) {
	for _, after := range now.Checks {
		var before verify.Outcome
		if then != nil {
			before, _ = then.Outcome(after.Check)
		}
		change := report.Change{ID: now.ID, At: now.At, Before: before, After: after}
		change.IsWorse = verify.Worse(before, after)
		if change.IsWorse || isBetter(before, after) || change.IsNew() && after.Severity != "" {
			changes = append(changes, change)
		}
	}
	if len(changes) > 0 && then != nil {
		differences := c.differences(then, now)
		for i := range changes {
			changes[i].Differences = differences
		}
	}
	return changes
}

// isBetter is the reverse of [verify.Worse], except that it is no gain if an unknown verdict turns out to fail.
func isBetter(before, after verify.Outcome) bool {
	if before.Verdict == verify.Unknown && after.Verdict == verify.Fails {
		return false
	}
	return verify.Worse(after, before)
}

// changesOfMissing takes each verdict of a workload that may be hidden today to have become unknown.
func (c comparison) changesOfMissing(then *version) (changes []report.Change) {
	id, at := c.idToday(then), then.At
	at.File, at.Origin = c.revision.Today(at.File), ""
	for _, before := range then.Checks {
		if after := unknownOutcome(before.Check, ""); verify.Worse(before, after) {
			changes = append(changes, report.Change{ID: id, At: at, Before: before, After: after, IsWorse: true})
		}
	}
	return changes
}

// idToday returns the ID of a version in today's terms. The name of a cluster or a build may be a path in the base.
func (c comparison) idToday(v *version) report.ID {
	id := v.ID
	id.Cluster, id.Build = c.revision.Today(id.Cluster), c.revision.Today(id.Build)
	return id
}

// newFindings returns those of today's findings that the gate reports: the failed checks of the workloads that are
// new, and the faults that the base does not have. A check that got worse is reported as a change, and not here.
func newFindings(then, now []report.Finding, changes []report.Change) []report.Finding {
	type fault struct {
		object        workload.ID
		rule, message string
	}
	faultOf := func(f report.Finding) fault {
		f.ID.Cluster = "" // a fault that moves to another cluster is not new
		return fault{f.ID.ID, f.Rule, f.Message}
	}
	isOld := map[fault]bool{}
	for _, f := range then {
		isOld[faultOf(f)] = f.Rule != rule.NothingChecked // that is about one run, and must never be hidden
	}
	isNewCheck := map[workloadCheck]bool{}
	for _, c := range changes {
		isNewCheck[workloadCheck{c.ID, c.After.Check}] = c.IsNew()
	}
	checks := verify.Checks()
	return slices.DeleteFunc(now, func(f report.Finding) bool {
		if check := verify.Check(f.Rule); slices.Contains(checks, check) {
			return !isNewCheck[workloadCheck{f.ID, check}]
		}
		return isOld[faultOf(f)]
	})
}
