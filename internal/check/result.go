package check

import (
	"slices"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/sim"
)

// A Verdict is what came of a check.
type Verdict string

// The verdicts.
const (
	Guaranteed Verdict = "guaranteed"
	Likely     Verdict = "likely"
	Fails      Verdict = "fails"
	Unknown    Verdict = "unknown"
)

// A Basis is the way in which states were covered.
type Basis uint8

// The bases, the weakest first.
const (
	// Sample is some seeded runs.
	Sample Basis = iota
	// SearchWithScores closed over every history, with pods that go where the scheduler's scores send them.
	SearchWithScores
	// ArithmeticWithScores bounds every such state without visiting it.
	ArithmeticWithScores
	// Search closed over every history, with pods that go to any node that passes the filters.
	Search
	// Arithmetic bounds every such state without visiting it.
	Arithmetic
)

// Coverage says which states a check was held to, and what was taken for granted.
type Coverage struct {
	Basis Basis
	// TakesOthersToStay says that other workloads could take the room, or keep nodes cordoned in an upgrade,
	// and were taken to stay where they are.
	TakesOthersToStay bool
	// TakesRolloutsAsModeled says that something bears on rollouts that is not modeled.
	TakesRolloutsAsModeled bool
	// NodesComeAndGo says that only arithmetic can cover all states.
	NodesComeAndGo bool
}

// IsComplete reports whether no state was left out.
func (c Coverage) IsComplete() bool {
	return c.Basis != Sample && !c.TakesOthersToStay && !c.TakesRolloutsAsModeled
}

// A Result is all that is known of one check of one workload.
type Result struct {
	Check Name
	Coverage
	// Failure is nil if nothing broke the check.
	Failure *Failure
	// DependsOn names what is not modeled or not given, and could change the verdict.
	DependsOn []string
	// FailsWithoutScores says that the check holds only thanks to the scheduler's scores.
	FailsWithoutScores bool

	// isProvedGivenRoom says that the check would be proved if no other workload could take the room.
	isProvedGivenRoom bool
}

// Verdict follows from the failure and the coverage.
func (o Result) Verdict() Verdict {
	switch {
	case len(o.DependsOn) > 0:
		return Unknown
	case o.Failure != nil:
		return Fails
	case o.Basis >= Search && o.IsComplete():
		return Guaranteed
	}
	return Likely
}

// restOn makes a pass no better than another pass, without which it does not hold.
func (o *Result) restOn(premise Result) {
	o.Basis = min(o.Basis, premise.Basis)
	o.TakesOthersToStay = o.TakesOthersToStay || premise.TakesOthersToStay
	o.FailsWithoutScores = o.FailsWithoutScores || premise.FailsWithoutScores
	o.isProvedGivenRoom = o.isProvedGivenRoom && premise.isProvedGivenRoom
}

// IsSampled reports whether the check held in all that was tried, which was not all.
func (o Result) IsSampled() bool { return o.Verdict() == Likely && !o.IsComplete() }

// Severity returns the severity of the finding, or "" if the check holds.
func (o Result) Severity() diag.Severity {
	switch o.Verdict() {
	case Unknown:
		return diag.Warning
	case Fails:
		return o.Failure.Severity
	}
	return ""
}

// Reason says why the check fails or is unknown, and is empty if it holds.
func (o Result) Reason() string {
	switch o.Verdict() {
	case Unknown:
		return words.Unjudged + phrase.And(slices.Compact(slices.Sorted(slices.Values(o.DependsOn))))
	case Fails:
		return o.Check.Property().reason(o.Failure)
	}
	return ""
}

// Trouble returns the cause that a workload's failure shares with others, or the zero value if the check holds.
func (o Result) Trouble(w *inventory.Deployed) words.Trouble {
	switch o.Verdict() {
	case Unknown:
		return words.CannotBeJudged
	case Fails:
		trouble := o.Check.Property().trouble(w, o.Failure)
		if trouble == words.OneReplica && o.Failure.HasExclusiveClaim {
			return words.OneReplicaOnClaim
		}
		return trouble
	}
	return words.Trouble{}
}

// HasTooFewReplicas reports whether the check fails because the workload has no pod to spare.
func (o Result) HasTooFewReplicas() bool {
	return o.Failure != nil && o.Failure.Mitigation == TooFewReplicas
}

// A Witness is a way to break a check. It does not name a workload that is alone, so it serves for all like workloads.
type Witness struct {
	// Events follow the deployment, and Choices settle the ties and races in a simulation of them.
	Events  []actor.Event
	Choices explore.Path
	rating
	// Left is how many pods stay ready, for a check of survival.
	Left int
	// Of so many Runs of those events with ordinary timing, FailedRuns broke the check.
	Runs, FailedRuns int
}

// A Failure is a witness, with the state in which it ends for one workload.
type Failure struct {
	Witness
	// Workloads are those that take part in the story. LeavesOutWorkloads says that the input has others too.
	Workloads          []workload.ID
	LeavesOutWorkloads bool
	// IsFromSharedRun says that the failure came in the run of all workloads, which a simulation makes with the seed 1.
	IsFromSharedRun bool
	// StartsWithoutNodes says that all nodes come from NodePools.
	StartsWithoutNodes bool
	// Status is the workload's, and Cause why it is stuck. For survival, both are from before the last event.
	Status actor.Status
	Cause  actor.Cause
	// Ready counts the workload's ready pods in each domain.
	Ready map[string]int
	// Scenes has one after the deployment and one for each event, given [Options.WantsScenes].
	Scenes []sim.Scene
	// Before of Replicas pods were ready, and Needed had to stay so, for a check of survival.
	Before, Replicas, Needed int
	// Budget names the PodDisruptionBudget that let too many pods go.
	Budget string
	// HasExclusiveClaim says that all the pods name a claim which only one node can use, so more replicas are no cure.
	HasExclusiveClaim bool
	// IsOfBlockedDrain says that an upgrade fails because a PodDisruptionBudget blocks one of its drains.
	IsOfBlockedDrain bool
	// IsOfForcedDrains says that it fails because drains which block only when they come at once take too many pods.
	IsOfForcedDrains bool
	// IsOfSwitchover says that it fails through an operator's switchovers. Such a failure has no events.
	IsOfSwitchover bool
	// ResetsReplicasTo is set if a rollout fails only because the manifest states these replicas beside an autoscaler.
	ResetsReplicasTo *int
	// IsOfAnyPlacement says that the check fails wherever the pods are, and that where they are is not known.
	IsOfAnyPlacement bool
}

// NameIn returns what the story calls the workload of an event, which is "" for a workload that is alone.
func (f *Failure) NameIn(e actor.Event) string {
	if !e.IsForOneWorkload() {
		return ""
	}
	return e.Workload.ShortestAmong(f.Workloads)
}

// Steps returns the events as a simulation reads them.
func (f *Failure) Steps() []string {
	steps := make([]string, len(f.Events))
	for i, e := range f.Events {
		steps[i] = e.StringFor(f.NameIn(e))
	}
	return steps
}

// A Judged is a workload with the results of the checks that apply to its kind.
type Judged struct {
	Source   *inventory.Deployed
	Outcomes []Result
	Demand   Demand
	// Group has the workloads whose ready pods count together, this one included. It is nil if it is judged alone.
	Group []workload.ID
	// MadeUp is nil if the nodes were given. Needs is nil unless its passes are shown to hold on other clusters.
	MadeUp *model.Layout
	Needs  *Needs
	// IsOnControlPlane says that the made-up nodes stand for a control plane, which the pods select.
	IsOnControlPlane bool
	// RollsOutBesideUnreadyPods says that a rollout would take one pod too many if it began while another is down.
	RollsOutBesideUnreadyPods bool
	// AssumesZonalVolumes says that it has a claim of which the input does not show how far its volume reaches.
	AssumesZonalVolumes bool
	// HasLocalVolumes says that a volume is on the disk of a node, which a node that is replaced was taken to keep.
	HasLocalVolumes bool
	// Unmodeled names what could take its running pods away, and was taken not to.
	Unmodeled []string
	// Remedies say how to settle a label or a policy on which its unknown verdicts depend.
	Remedies []string

	// isEvictable says that the workload's pods always find a node while any one is cordoned.
	isEvictable bool
	// schedulesInUpgrades says that they also find one while several are.
	schedulesInUpgrades bool
	hasBudget           bool
	// sharesABudget says that its budget also selects workloads that were judged apart from it.
	sharesABudget bool
	// acceptsBlockedDrains says that the check drains is turned off for it.
	acceptsBlockedDrains bool
	// switchoverFailure is nil unless an operator's switchovers can take too many of its pods.
	switchoverFailure *Failure
}

// Outcome returns the result of a check, or nil if the check was not made.
func (w Judged) Outcome(check Name) *Result {
	if i := slices.IndexFunc(w.Outcomes, func(o Result) bool { return o.Check == check }); i >= 0 {
		return &w.Outcomes[i]
	}
	return nil
}
