package check

import (
	"slices"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread/diag"
)

// SurvivesUpgrade holds if enough pods are ready at every moment while the nodes are drained one after another.
const SurvivesUpgrade Name = "survives-upgrade"

var survivesUpgradeCheck = &Property{
	Name:     SurvivesUpgrade,
	Severity: diag.Error,
	Summary:  "A node upgrade can take the workload down",
	Doc: "While the nodes are drained in turn, too many pods are evicted before their replacements are ready, " +
		"or a PodDisruptionBudget blocks a drain, which is then forced. " +
		"It is a warning for one replica, and where there is no PodDisruptionBudget at all.",

	moment:    atEveryStep,
	event:     actor.Upgrade,
	appliesTo: hasReplicas,
	survivors: (*scenario).survivorsOfUpgrade,
	prove:     (*prover).survivesUpgrade,
	rate: func(v violation) rating {
		if len(v.world.Budgets(v.member)) == 0 {
			return rateDip(v, NoBudget)
		}
		return rateDip(v, Unmitigated)
	},
	dependsOn:     []actor.Aspect{actor.BudgetScope},
	passDependsOn: []actor.Aspect{actor.Deletions},

	addDetails: func(f *Failure, _ *scenario, w *actor.World, member int) {
		if budgets := w.Budgets(member); len(budgets) > 0 {
			f.Budget = budgets[0].Name
		}
	},
	reason: func(f *Failure) string {
		if f.IsOfBlockedDrain {
			return withCause("a drain does not finish, so an upgrade fails or deletes the pods by force", f.Cause)
		}
		if f.IsOfForcedDrains {
			return forcedDrainsReason(f)
		}
		if f.IsOfSwitchover {
			return switchoverReason(f)
		}
		return dipReason("draining the nodes in turn", f, upgradeCure(f))
	},
	trouble: func(w *inventory.Deployed, f *Failure) words.Trouble {
		if f.IsOfBlockedDrain {
			return stallTrouble(w, f)
		}
		if f.IsOfForcedDrains {
			return survivalTrouble(w, f, words.ForcedDrains)
		}
		if f.IsOfSwitchover {
			return words.Switchover
		}
		if f.Budget == "" {
			return survivalTrouble(w, f, words.NoBudget)
		}
		return survivalTrouble(w, f, words.LooseBudget)
	},
}

// restUpgradeOnDrains makes a pass of [SurvivesUpgrade] no better than the result of [Drains]. A PodDisruptionBudget
// protects the pods only while the drains finish, since a cloud forces a drain that is blocked.
func (w *Judged) restUpgradeOnDrains() {
	upgrade, drains := w.Outcome(SurvivesUpgrade), w.Outcome(Drains)
	if upgrade == nil || drains == nil || !w.hasBudget || upgrade.Verdict() == Unknown {
		return
	}
	switch drains.Verdict() {
	case Unknown:
		if upgrade.Failure == nil {
			upgrade.DependsOn = drains.DependsOn
		}
	case Likely:
		upgrade.restOn(*drains)
	case Fails:
		if drains.Failure.Status.Unevicted == 0 || drains.Failure.Mitigation == DoNotDisrupt {
			upgrade.Basis = Sample // this drain stalls for another reason, which may hide one that the budget blocks
			return
		}
		blocked := *drains.Failure
		blocked.IsOfBlockedDrain = true
		if w.acceptsBlockedDrains {
			blocked.Severity = diag.Warning
		}
		if _, most := w.Source.Counts(); most <= w.Demand.Of(most) {
			blocked.Grade = FailsEveryTime // as it does without the budget
		}
		if upgrade.Failure == nil || blocked.outweighs(upgrade.Failure.rating) {
			upgrade.Failure = &blocked
		}
	case Guaranteed:
	}
}

func upgradeCure(f *Failure) string {
	switch {
	case f.Mitigation == TooFewReplicas:
		return "it has no replica to spare; " + f.unlessOnOneClaim("run more, under a PodDisruptionBudget")
	case f.Budget == "":
		return "no PodDisruptionBudget makes a drain wait for the replacements"
	}
	return "the budget " + f.Budget + " lets that many go at once; make it keep more of these pods"
}

// survivorsOfUpgrade returns the ready pods that are left if no replacement becomes ready. The drains then take all
// that the budgets let go: of 5 ready pods under minAvailable: 3, they leave 3.
func (s *scenario) survivorsOfUpgrade(w *actor.World, member int) (left int) {
	guarded := map[*actor.Budget]int{}
	for _, other := range s.survivesWith[member] {
		switch ready, _ := w.Ready(other); len(w.Budgets(other)) {
		case 0:
		case 1:
			guarded[w.Budgets(other)[0]] += ready
		default: // every eviction is refused
			left += ready
		}
	}
	for budget, ready := range guarded {
		healthy, wanted := w.Health(budget)
		for _, other := range budget.Members {
			// A Pending pod of another service may find a node meanwhile, and let one more of these go.
			if ready, replicas := w.Ready(other); !slices.Contains(s.survivesWith[member], other) {
				healthy += max(replicas-ready, 0)
			}
		}
		left += max(ready-max(healthy-wanted, 0), 0)
	}
	return left
}

func (p *prover) survivesUpgrade(member int) bool { return p.survives(member, p.keptByBudget) }

// keptByBudget proves how many pods a PodDisruptionBudget keeps. It takes the budget's other pods to be ready and to
// stay, which lets the most of the member's go.
//
// For example, minAvailable: 3 selects 3 pods of the member and 2 of another workload. Those 2 count toward the 3, so
// the member's floor is 1.
func (p *prover) keptByBudget(member int) floor {
	budgets, ready := p.start.Budgets(member), p.readyAtRest(member)
	if len(budgets) > 1 {
		return ready
	}
	if len(budgets) == 0 {
		return func(int) int { return 0 }
	}
	others := budgets[0].Outside
	for _, other := range budgets[0].Members {
		if _, most := p.members[other].Counts(); p.members[other].Kind == workload.DaemonSet {
			others += p.start.State.Nodes.Len()
		} else if other != member {
			others += most
		}
	}
	return func(replicas int) int {
		wanted := budgets[0].DesiredHealthy(replicas + others - budgets[0].Unmanaged)
		return max(min(ready(replicas), wanted-others), 0)
	}
}
