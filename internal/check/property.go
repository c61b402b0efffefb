package check

import (
	"slices"

	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread/diag"
)

// A Name is the name of a check, and the rule of its findings.
type Name string

// properties lists the checks in the order in which they are reported. A new check is a file, and an entry here.
var properties = []*Property{
	schedulesCheck, rollsOutCheck, drainsCheck,
	survivesRolloutCheck, survivesUpgradeCheck, survivesNodeCheck, survivesZoneCheck,
	recoversCheck,
}

// A Property is something that must hold for one workload, with all that belongs to it.
type Property struct {
	Name Name
	// Severity is the highest that a finding of the check can have.
	Severity diag.Severity
	// Summary is a title for a failure, and Doc says in a sentence or two when the check fails.
	Summary, Doc string

	moment moment
	// event is the one that the moment is about. A check at rest that has one is about the instant when it strikes.
	event     actor.Verb
	appliesTo func(*scenario, *inventory.Deployed) bool

	// The condition is one of holds and survivors. holds looks at the workload's pods at the moment.
	holds func(actor.Status) bool
	// survivors works out, from a world at rest, the fewest ready pods that the event can leave.
	// The check holds if they meet the workload's [Demand].
	survivors func(s *scenario, w *actor.World, member int) int
	// lostKey is set for a check about the loss of one domain, and returns the topology key of that domain.
	lostKey func(*scenario) string
	// prove reports whether arithmetic shows that the check holds in every state. It may be nil.
	prove func(p *prover, member int) bool
	// rate says how bad a violation is.
	rate func(violation) rating
	// canBeErrorIfRare says that rate makes an error of some violations even after a rare history.
	canBeErrorIfRare bool

	// dependsOn lists what must be fully modeled for any verdict, beside the placement of the pods.
	// passDependsOn lists what must be so only for a pass.
	dependsOn, passDependsOn []actor.Aspect
	// failsAnywhere, if set, reports whether a workload fails the check wherever its pods are placed.
	failsAnywhere func(*inventory.Deployed) bool
	// isLeftOutOfNeeds says that a workload's [Needs] promise nothing about the check.
	isLeftOutOfNeeds bool

	// addDetails, if set, fills in what reason and trouble need of the world in which the check fails.
	addDetails func(f *Failure, s *scenario, w *actor.World, member int)
	// reason puts a failure into a sentence, and trouble names the cause that it shares with other failures.
	reason  func(*Failure) string
	trouble func(*inventory.Deployed, *Failure) words.Trouble
}

// A moment says when a property must hold.
type moment uint8

const (
	// atRest is whenever no event is under way.
	atRest moment = iota
	// inTheEnd is once all that follows from an event has happened.
	inTheEnd
	// atEveryStep is all through an event, with pods that take any time to start and to stop.
	atEveryStep
	// whenDrainsAreForced is when PodDisruptionBudgets hold up all the drains of an upgrade of several nodes at once.
	whenDrainsAreForced
)

// isAbout reports whether the property's moment belongs to an event. A node that retires is drained, and so is
// each in an upgrade of one node at a time.
func (p *Property) isAbout(e actor.Event) bool {
	drainsOneNode := e.Verb == actor.Retire || e.Verb == actor.Upgrade && e.AtOnce <= 1
	return e.Verb == p.event || drainsOneNode && p.event == actor.Drain || e.IsRollout() && p.event == actor.Rollout
}

// Names lists all the checks.
func Names() (names []Name) {
	for _, p := range properties {
		names = append(names, p.Name)
	}
	return names
}

// Property returns the check with the name, or an empty one if there is none.
func (n Name) Property() Property {
	for _, p := range properties {
		if p.Name == n {
			return *p
		}
	}
	return Property{}
}

// IsLoss reports whether the check is about the moment at which a node or a zone fails.
func (n Name) IsLoss() bool { return n.Property().lostKey != nil }

// IsOfSurvival reports whether the check demands that enough pods stay ready.
func (n Name) IsOfSurvival() bool { return n.Property().survivors != nil }

// DependsOnPlacement reports whether other constraints could change the check's verdict.
// How many pods a rollout or an upgrade takes at a time is up to the strategy and the PodDisruptionBudget.
func (n Name) DependsOnPlacement() bool { return n.Property().moment != atEveryStep }

// Ignores reports whether a workload's annotation turns a rule off.
func Ignores(w *inventory.Deployed, ruleID string) bool {
	return slices.Contains(rule.Split(w.Meta.GetAnnotations()[rule.IgnoreAnnotation]), ruleID)
}

func hasReplicas(_ *scenario, w *inventory.Deployed) bool {
	_, most := w.Counts()
	return actor.Scales(w.Kind) && most > 0
}

func hasRollouts(s *scenario, w *inventory.Deployed) bool {
	return hasReplicas(s, w) && actor.Rolls(w.Kind)
}
