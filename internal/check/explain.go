package check

import (
	"slices"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/spread/diag"
)

// placementGaps returns what the model leaves out that bears on where the pods of any member go.
func (s *scenario) placementGaps() (gaps []actor.Gap) {
	for member := range s.members {
		gaps = append(gaps, s.start.Gaps(member, actor.Everything, actor.Placement, actor.Scores)...)
		for _, lack := range s.lacksFor(member) {
			gaps = append(gaps, actor.Gap{What: lack})
		}
	}
	return gaps
}

// result turns the evidence on a goal into its result. gaps are those that bear on where the members' pods go.
func (s *scenario) result(g goal, found evidence, gaps []actor.Gap) Result {
	o := Result{Check: g.Name}
	o.Basis = found.bases[g]
	o.FailsWithoutScores = found.failsWithoutScores[g] || o.Basis == ArithmeticWithScores
	o.TakesOthersToStay = s.isCrowded && len(s.members) < len(s.checker.Workloads) && o.Basis != Arithmetic
	if g.moment == whenDrainsAreForced && !found.isForcedSafely[g.member] && s.isBesideOtherBudgets {
		o.TakesOthersToStay = true
	}
	o.isProvedGivenRoom = o.Basis >= Search || slices.Contains(found.provedGivenRoom, g)
	o.NodesComeAndGo = s.start.IsAutoscaled()

	gaps = slices.Concat(gaps, s.start.Gaps(g.member, append(slices.Clip(g.dependsOn), actor.Rollouts, actor.Surge)...))
	if witness, isBroken := found.witnesses[g]; isBroken {
		var rescuers []actor.Gap
		o.Failure, rescuers = s.explain(g, witness)
		gaps = append(gaps, rescuers...)
	} else {
		gaps = append(gaps, s.start.Gaps(g.member, append(slices.Clip(g.passDependsOn), actor.PassingChecks)...)...)
	}
	o.weigh(gaps, g.Property)

	isAllInDoubt := slices.ContainsFunc(gaps, func(gap actor.Gap) bool { return gap.Affects == actor.Everything })
	failsAnywhere := o.Failure != nil && g.failsAnywhere != nil && g.failsAnywhere(s.members[g.member])
	if o.Verdict() == Unknown && failsAnywhere && !isAllInDoubt {
		o.DependsOn, o.Failure.IsOfAnyPlacement, o.Failure.Severity = nil, true, diag.Note
	}
	return o
}

// weigh makes a result unknown if one of the gaps in the model could change it.
func (o *Result) weigh(gaps []actor.Gap, p *Property) {
	isGuaranteed := o.Verdict() == Guaranteed
	failsWhereverPodsAre := o.Failure != nil && o.Failure.Before > 0 &&
		slices.Contains([]Mitigation{TooFewReplicas, Recreate, NoBudget}, o.Failure.Mitigation)
	// A PodDisruptionBudget that allows no eviction although all pods run does so on whichever nodes they are.
	isHeldByBudget := o.Check == Drains && o.Failure != nil && o.Failure.Cause.Kind == actor.BudgetHoldsPods &&
		o.Failure.Status.Pending == 0
	for _, gap := range gaps {
		switch {
		case gap.Affects == actor.Everything, slices.Contains(p.dependsOn, gap.Affects):
			o.DependsOn = append(o.DependsOn, gap.What)
		case failsWhereverPodsAre:
		case gap.Affects == actor.Scores && isGuaranteed: // a guarantee holds whatever the scores
		case gap.Affects == actor.Scores && isHeldByBudget:
		case gap.Affects == actor.Rollouts, gap.Affects == actor.Surge: // only the states after a rollout are in doubt
			o.TakesRolloutsAsModeled = true
		default:
			o.DependsOn = append(o.DependsOn, gap.What)
		}
	}
}

// unmodeled names what could take a member's running pods away.
func (s *scenario) unmodeled(member int) (names []string) {
	for _, gap := range s.start.Gaps(member, actor.RunningPods) {
		names = append(names, gap.What)
	}
	if s.isCrowded && s.start.MayBePreempted(member) {
		names = append(names, actor.Preemption)
	}
	return names
}

// explain replays a witness. It also returns what is not modeled and could avert the failure.
func (s *scenario) explain(g goal, witness Witness) (*Failure, []actor.Gap) {
	isBackground := func(w *inventory.Deployed) bool { return w.IsBackground }
	f := &Failure{
		Witness:   witness,
		Workloads: inventory.IDs(s.members),
		LeavesOutWorkloads: len(s.members) < len(s.checker.Inventory.Workloads) ||
			slices.ContainsFunc(s.members, isBackground),
		StartsWithoutNodes: !s.checker.HasNodes() && s.madeUp == nil,
	}
	events := witness.Events
	if g.survivors != nil {
		events = events[:len(events)-1]
	}
	w := s.replay(events, explore.NewSeeded(0, witness.Choices))
	s.describe(f, g, w)
	if s.checker.WantsScenes {
		f.Scenes = s.scenesOf(g, witness)
	}
	return f, w.Gaps(g.member, actor.PendingPods)
}

// describe fills in how a goal's pods fare in the world in which it fails.
func (s *scenario) describe(f *Failure, g goal, w *actor.World) {
	f.Status, f.Cause = w.Status(g.member), w.Cause(g.member)
	f.HasExclusiveClaim = slices.ContainsFunc(w.Template(g.member).Claims(0), (*model.Claim).IsExclusive)
	if g.moment != atEveryStep {
		f.Ready = s.withEmptyZones(w.ReadyOn(g.member, s.zoneKey))
	}
	if g.survivors != nil {
		f.Before, f.Replicas = s.countPods(w, g.member)
		f.Needed = s.needed(w, g.member)
	}
	if g.addDetails != nil {
		g.addDetails(f, s, w, g.member)
	}
}

func (s *scenario) withEmptyZones(ready map[string]int) map[string]int {
	const mostListed = 12
	if len(s.zones()) <= mostListed {
		for _, zone := range s.zones() {
			ready[zone] += 0
		}
	}
	return ready
}
