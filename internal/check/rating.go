package check

import (
	"slices"

	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/spread/diag"
)

// A violation is a state at rest that breaks a check for one member.
type violation struct {
	*scenario
	world  *actor.World
	member int
	// isRare says that the history is a [RareHistory].
	isRare bool
	// left is how many pods stay ready, for a check of survival.
	left int
}

// A Mitigation is the reason why a failure is reported as less than an error.
type Mitigation uint8

// The mitigations.
const (
	Unmitigated Mitigation = iota
	// RareHistory is a scale-down, an earlier loss, a node that is deleted or replaced, or several drained at once.
	RareHistory
	// ZoneWithoutNode means that nodes come and go, and at first there are nodes in at most one zone.
	ZoneWithoutNode
	// TooFewReplicas, Recreate, NoBudget and DoNotDisrupt are plain to see in the manifest, and are often meant.
	TooFewReplicas
	Recreate
	NoBudget
	DoNotDisrupt
	// InferredMajority means that some pods stay ready, and nobody has asked for the majority that they fall short of.
	InferredMajority
	// ServiceGoesOn means that lost pods are not replaced, while the other pods still serve.
	ServiceGoesOn
)

// A rating says how bad a failure is.
type rating struct {
	Grade      Grade
	Severity   diag.Severity
	Mitigation Mitigation
	// isWorstPossible says that no other state can fail the check more loudly, so that the search may stop.
	isWorstPossible bool
}

// outweighs reports whether a failure is the one to report: the louder one, or else the one with the worse grade.
// Any failure outweighs the zero rating.
func (r rating) outweighs(other rating) bool {
	quietestFirst := []diag.Severity{diag.Note, diag.Warning, diag.Error}
	if r.Severity != other.Severity {
		return slices.Index(quietestFirst, r.Severity) > slices.Index(quietestFirst, other.Severity)
	}
	return Worse(other.Grade, r.Grade)
}

var ordinaryError = rating{Grade: FailsOrdinarily, Severity: diag.Error, isWorstPossible: true}

// rateByHistory makes an error of a failure in ordinary operation, and a warning of one after a rare history.
func rateByHistory(v violation) rating {
	if v.isRare {
		return rating{Grade: FailsRarely, Severity: diag.Warning, Mitigation: RareHistory}
	}
	return ordinaryError
}

// rateTooFewReplicas is for a workload that has no pod to spare. With replicas: 1 that fails every time. Under an
// autoscaler from 1 to 5 it takes a scale-down, and the search goes on, since three replicas may fail worse.
func rateTooFewReplicas(v violation) rating {
	fewest, most := 0, 0
	for _, member := range v.survivesWith[v.member] {
		own, ownMost := v.members[member].Counts()
		fewest, most = fewest+own, most+ownMost
	}
	r := rating{Grade: FailsRarely, Severity: diag.Warning, Mitigation: TooFewReplicas, isWorstPossible: fewest == most}
	if most <= v.demands[v.member].Of(most) {
		r.Grade = FailsEveryTime
	}
	return r
}
