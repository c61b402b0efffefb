package run

import (
	"slices"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/source/base"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread/verify"
)

// A comparison is the workloads of the base and of today, with their verdicts.
type comparison struct {
	files     *render.Files
	revision  *base.Revision
	then, now side
	// earlier maps each of today's workloads to its version in the base, unless it is new.
	earlier map[*version]*version
	// missing are the workloads of the base that today has no version of.
	missing []*version
	// newlyPassedOver has what today's run has passed over, and the base's has not.
	newlyPassedOver map[subject]bool
}

// A side is one of the two revisions.
type side struct {
	*judge
	versions []*version
}

// A version is a workload as one revision has it.
type version struct {
	report.Workload
	scope *scope
}

func newComparison(revision *base.Revision, then, now side) comparison {
	c := comparison{files: now.reader.Files(), revision: revision, then: then, now: now}
	c.earlier, c.missing = c.pair()
	c.newlyPassedOver = map[subject]bool{}
	before := c.omissionsOf(then)
	for s, omissions := range c.omissionsOf(now) {
		c.newlyPassedOver[s] = len(omissions) > len(before[s])
	}
	return c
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

// isStopped reports whether the workload is scaled to zero. Its verdicts then say nothing.
func (v *version) isStopped() bool {
	w, isWritten := v.scope.workloadAt(v.Index)
	if !isWritten {
		return false
	}
	replicas, isStated := w.Replicas()
	return isStated && replicas == 0 && v.Replicas == 0 // KEDA scales a workload up from zero
}

// changes returns the verdicts that differ, in the order of today's workloads.
func (c comparison) changes() (changes []report.Change) {
	for _, now := range c.now.versions {
		switch then := c.earlier[now]; {
		case now.isStopped():
		case then != nil && then.isStopped():
			changes = append(changes, c.changesOf(nil, now)...)
		default:
			changes = append(changes, c.changesOf(then, now)...)
		}
	}
	for _, then := range c.missing {
		if c.isHidden(then) {
			changes = append(changes, c.changesOfHidden(then)...)
		}
	}
	return changes
}

// changesOf compares two versions of a workload. then is nil for a workload that is new.
func (c comparison) changesOf(then, now *version) (changes []report.Change) {
	// A workload does not escape by moving to where nothing fails.
	isExempt := c.now.failOn(now.ID) == config.FailOnNever &&
		(then == nil || c.then.failOn(then.ID) == config.FailOnNever)
	for _, after := range now.Checks {
		var before verify.Outcome
		if then != nil {
			before, _ = then.Outcome(after.Check)
		}
		change := report.Change{ID: now.ID, At: now.At, Before: before, After: after, IsExempt: isExempt}
		change.IsWorse = verify.Worse(before, after) &&
			!isPriceOfRollingOut(after, then, now) && !mayBePriceOfRollingOut(after, then, now)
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

// isPriceOfRollingOut reports whether survives-rollout now fails because a rollout no longer stalls on a ReadWriteOnce
// claim. That is no loss: the only pod outlived the rollout only as long as it was never replaced.
func isPriceOfRollingOut(after verify.Outcome, then, now *version) bool {
	if then == nil || after.Check != verify.SurvivesRollout || after.Verdict != verify.Fails {
		return false
	}
	rolloutThen, _ := then.Outcome(verify.RollsOut)
	rolloutNow, isChecked := now.Outcome(verify.RollsOut)
	return rolloutThen.Cause == words.RolloutAwaitsClaim.ID && isChecked && isBetter(rolloutThen, rolloutNow)
}

// mayBePriceOfRollingOut is for a single replica whose claim the input lacks. Most claims are ReadWriteOnce, so to fail
// the change would be to fail the usual cure. It is listed for review instead.
func mayBePriceOfRollingOut(after verify.Outcome, then, now *version) bool {
	if then == nil || after.Check != verify.SurvivesRollout || after.Verdict != verify.Fails {
		return false
	}
	before, _ := then.Outcome(verify.SurvivesRollout)
	rolloutThen, _ := then.Outcome(verify.RollsOut)
	rolloutNow, isChecked := now.Outcome(verify.RollsOut)
	// Nothing but such a claim leaves it unknown whether a rollout ends, while it is known that the pod outlives it.
	return then.Replicas == 1 && now.Replicas == 1 && verify.Worse(before, after) &&
		rolloutThen.Verdict == verify.Unknown && isChecked && isBetter(rolloutThen, rolloutNow)
}

// isBetter is the reverse of [verify.Worse], except that it is no gain if an unknown verdict turns out to fail.
func isBetter(before, after verify.Outcome) bool {
	if before.Verdict == verify.Unknown && after.Verdict == verify.Fails {
		return false
	}
	return verify.Worse(after, before)
}

// changesOfHidden takes each verdict of a workload that cannot be read today to have become unknown.
func (c comparison) changesOfHidden(then *version) (changes []report.Change) {
	id, at := c.idToday(then), then.At
	at.File, at.Origin = c.revision.Today(at.File), ""
	for _, before := range then.Checks {
		after := unknownOutcome(before.Check, "its file or its build can no longer be read")
		if verify.Worse(before, after) {
			changes = append(changes, report.Change{
				ID: id, At: at, Before: before, After: after,
				IsWorse: true, IsExempt: c.then.failOn(then.ID) == config.FailOnNever,
			})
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
func (c comparison) newFindings(then, now []report.Finding, changes []report.Change) []report.Finding {
	type fault struct {
		object              workload.ID
		file, rule, message string
	}
	faultOf := func(f report.Finding) fault {
		f.ID.Cluster = "" // a fault that moves to another cluster is not new
		if f.Object == "" {
			return fault{file: c.revision.Today(f.File), rule: f.Rule, message: f.Message}
		}
		return fault{object: f.ID.ID, rule: f.Rule, message: c.revision.InTodaysNames(f.Message)}
	}
	isOld := map[fault]bool{}
	for _, f := range then {
		isOld[faultOf(f)] = f.Rule != rule.NothingChecked // that is about one run, and must never be hidden
	}
	isNewCheck := map[workloadCheck]bool{}
	for _, change := range changes {
		isNewCheck[workloadCheck{change.ID, change.After.Check}] = change.IsNew()
	}
	checks := verify.Checks()
	return slices.DeleteFunc(now, func(f report.Finding) bool {
		if check := verify.Check(f.Rule); slices.Contains(checks, check) {
			return !isNewCheck[workloadCheck{f.ID, check}]
		}
		return isOld[faultOf(f)]
	})
}
