package check

import (
	"slices"

	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/text/rule"
)

// A Name is that of a check, and the rule of its findings.
type Name string

// The checks.
const (
	Schedules       Name = "schedules"
	RollsOut        Name = "rolls-out"
	Drains          Name = "drains"
	SurvivesRollout Name = "survives-rollout"
	SurvivesUpgrade Name = "survives-upgrade"
	SurvivesNode    Name = "survives-node"
	SurvivesZone    Name = "survives-zone"
	Recovers        Name = "recovers"
)

// A Moment says when a property must hold.
type Moment uint8

const (
	// AtRest is whenever no event is under way.
	AtRest Moment = iota
	// InTheEnd is once all that follows from an event has happened.
	InTheEnd
	// Always is at every step of an event, with pods that take any time.
	Always
)

// A Property is something that must hold for one workload.
type Property struct {
	Name   Name
	Moment Moment
	// Event is the one that the moment is about. At rest, it is the one whose first instant is judged.
	Event actor.Verb

	appliesTo func(*inventory.Deployed) bool
	// holds is the condition of a property that is not about survival.
	holds func(actor.Status) bool
	// survivors, for one that is, works out from a state at rest the fewest ready pods that the event can leave.
	// A test holds those of the moment Always to a search of every step.
	survivors func(s *stage, w *actor.World, member int) int
	// prove reports whether arithmetic shows that it holds in every state.
	prove func(p *prover, member int) bool
}

var properties = []*Property{{
	Name: Schedules, Moment: AtRest,
	appliesTo: func(*inventory.Deployed) bool { return true },
	holds:     func(s actor.Status) bool { return s.Pending+s.Unattached == 0 },
	prove:     (*prover).schedules,
}, {
	Name: RollsOut, Moment: InTheEnd, Event: actor.Rollout,
	appliesTo: rolls, holds: hasRolledOut, prove: (*prover).rollsOut,
}, {
	Name: Drains, Moment: InTheEnd, Event: actor.Drain,
	appliesTo: func(w *inventory.Deployed) bool { return hasReplicas(w) || w.Kind.Group == "batch" },
	holds:     isDrained, prove: (*prover).drains,
}, {
	Name: SurvivesRollout, Moment: Always, Event: actor.Rollout,
	appliesTo: rolls, survivors: (*stage).survivorsOfRollout, prove: (*prover).survivesRollout,
}, {
	Name: SurvivesUpgrade, Moment: Always, Event: actor.Upgrade,
	appliesTo: hasReplicas, survivors: (*stage).survivorsOfUpgrade, prove: (*prover).survivesUpgrade,
}, {
	Name: SurvivesNode, Moment: AtRest, Event: actor.Outage,
	appliesTo: hasReplicas, survivors: (*stage).survivorsOfNode, prove: (*prover).survivesNode,
}, {
	Name: SurvivesZone, Moment: AtRest, Event: actor.Outage,
	appliesTo: hasReplicas, survivors: (*stage).survivorsOfZone, prove: (*prover).survivesZone,
}, {
	Name: Recovers, Moment: InTheEnd, Event: actor.Outage,
	appliesTo: hasReplicas, holds: actor.Status.IsComplete, prove: (*prover).recovers,
}}

// isAbout reports whether a property's moment is of an event. A node that retires is drained.
func (p *Property) isAbout(e actor.Event) bool {
	return e.Verb == p.Event || e.Verb == actor.Retire && p.Event == actor.Drain
}

// Names lists all the checks.
func Names() (names []Name) {
	for _, p := range properties {
		names = append(names, p.Name)
	}
	return names
}

// IsLoss reports whether the check is about the moment at which a node or a zone fails.
func (n Name) IsLoss() bool { return n == SurvivesNode || n == SurvivesZone }

// IsOfSurvival reports whether the check demands that enough pods stay ready.
func (n Name) IsOfSurvival() bool { return n.IsLoss() || n == SurvivesRollout || n == SurvivesUpgrade }

// Ignores reports whether a workload's annotation turns a rule off.
func Ignores(w *inventory.Deployed, ruleID string) bool {
	return slices.Contains(rule.Split(w.Meta.GetAnnotations()[rule.IgnoreAnnotation]), ruleID)
}

func hasReplicas(w *inventory.Deployed) bool {
	_, most := w.Counts()
	return actor.Scales(w.Kind) && most > 0
}

func rolls(w *inventory.Deployed) bool { return hasReplicas(w) && actor.Rolls(w.Kind) }

func hasRolledOut(s actor.Status) bool {
	return !s.IsRollingOut && s.Pending+s.Unattached+s.Waiting == 0
}

func isDrained(s actor.Status) bool { return s.Unevicted+s.Returned == 0 }
