package check

import (
	"slices"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/spread/diag"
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
	// Search closed over every history, with pods that go to any node that passes the filters.
	Search
	// Arithmetic bounds every such state without visiting it.
	Arithmetic
)

// Coverage says which states a check was held to, and what was taken for granted.
type Coverage struct {
	Basis Basis
	// Least and Most are the replica counts that were covered.
	Least, Most int
	// TakesOthersToStay says that other workloads could take the room, and were taken to stay where they are.
	TakesOthersToStay bool
	// TakesRolloutsAsModeled says that something bears on rollouts that is not modeled.
	TakesRolloutsAsModeled bool
	// NodesComeAndGo says that only arithmetic can cover all states.
	NodesComeAndGo bool
}

// IsWhole reports whether no state was left out.
func (c Coverage) IsWhole() bool {
	return c.Basis != Sample && !c.TakesOthersToStay && !c.TakesRolloutsAsModeled
}

// A Result is all that is known of one check of one workload.
type Result struct {
	Check Name
	Coverage
	// Failure is nil if nothing broke it.
	Failure *Failure
	// Lacks names what it cannot be judged without.
	Lacks []string
	// FailsWithoutScores says that the filters alone do not keep it.
	FailsWithoutScores bool
}

// Verdict follows from the failure and the coverage.
func (o Result) Verdict() Verdict {
	switch {
	case len(o.Lacks) > 0:
		return Unknown
	case o.Failure != nil:
		return Fails
	case o.Basis >= Search && o.IsWhole():
		return Guaranteed
	}
	return Likely
}

// IsSampled reports whether the check held in all that was tried, which was not all.
func (o Result) IsSampled() bool { return o.Verdict() == Likely && !o.IsWhole() }

// Severity is that of its finding, and empty if it holds.
func (o Result) Severity() diag.Severity {
	switch o.Verdict() {
	case Unknown:
		return diag.Warning
	case Fails:
		return o.Failure.Severity
	}
	return ""
}

// HasTooFewReplicas reports whether it fails wherever the pods are.
func (o Result) HasTooFewReplicas() bool {
	return o.Failure != nil && o.Failure.Excuse == TooFewReplicas
}

// A Witness is a way to break a check. It does not name a workload that is alone, so it serves for all that are alike.
type Witness struct {
	// Events follow the deployment, and Choices settle the ties and races in a simulation of them.
	Events  []actor.Event
	Choices explore.Path
	Grade   Grade
	// Severity is less than an error only for an Excuse.
	Severity diag.Severity
	Excuse   Excuse
	// Left is how many pods stay ready, for a check of survival.
	Left int
	// Of so many Runs of those events with ordinary timing, FailedRuns broke the check.
	Runs, FailedRuns int
}

// An Excuse is why a failure is no error.
type Excuse uint8

// The excuses.
const (
	NoExcuse Excuse = iota
	// UnusualHistory is a scale-down, an earlier loss or the deletion of a node.
	UnusualHistory
	// ZoneWithoutNode is that the pods start with nodes in at most one zone.
	ZoneWithoutNode
	TooFewReplicas
	Recreate
	NoBudget
	InferredMajority
	// ServiceGoesOn is that of every failure to recover.
	ServiceGoesOn
)

// A Failure is a witness, with the state in which it ends for one workload.
type Failure struct {
	Witness
	// Only lists the workloads of the simulation by their IDs, unless it has all. Tied counts the others among them.
	Only []string
	Tied int
	// IsWithAll says that it came in the one run of all workloads, which a simulation makes with the seed 1.
	IsWithAll bool
	// StartsWithoutNodes says that all nodes come from NodePools.
	StartsWithoutNodes bool
	// Status is the workload's, and Cause why it is stuck. For survival, both are from before the last event.
	Status actor.Status
	Cause  actor.Cause
	// Ready counts its ready pods in each domain.
	Ready map[string]int
	// Before of Replicas pods were ready, and Needed had to stay so, for a check of survival.
	Before, Replicas, Needed int
	// Budget names the one that let too many pods go.
	Budget string
	// IsOfAnyPlacement says that it fails whatever is not modeled, so that Cause is not known.
	IsOfAnyPlacement bool
}

// A Judged is a workload with the results of the checks that apply to its kind.
type Judged struct {
	Source   *inventory.Deployed
	Outcomes []Result
	Demand   Demand
	// MadeUp is nil if the nodes were given. Needs is the least cluster on which its verdicts hold, if that is known.
	MadeUp *model.Layout
	Needs  *Needs
	// AssumesZonalVolumes says that it has a claim of which the input does not show how far its volume reaches.
	AssumesZonalVolumes bool
	// Unmodeled names what could take its running pods away, and was taken not to.
	Unmodeled []string

	// isEvictable says that its pods always find a node while any one is cordoned.
	isEvictable bool
}

// Outcome returns that of a check, or nil if the check was not made.
func (w Judged) Outcome(check Name) *Result {
	if i := slices.IndexFunc(w.Outcomes, func(o Result) bool { return o.Check == check }); i >= 0 {
		return &w.Outcomes[i]
	}
	return nil
}
