package check

import (
	"context"
	"slices"
)

// evidence is what has been found out about the goals of a scenario. It serves any scenario with the same fingerprint.
type evidence struct {
	// bases says what each pass rests on. It has no entry for a pass in a sample.
	bases              map[goal]Basis
	witnesses          map[goal]Witness
	failsWithoutScores map[goal]bool
	// provedGivenRoom has the goals that arithmetic would prove if no node could be full.
	provedGivenRoom []goal
	// isEvictable says for each member whether its pods always find a node while any one node is cordoned.
	// schedulesInUpgrades says the same of an upgrade that cordons several.
	isEvictable, schedulesInUpgrades []bool
	// isForcedSafely says that forced drains leave enough of its pods, whichever nodes other workloads keep cordoned.
	isForcedSafely []bool
	needs          *Needs
}

// gatherEvidence proves what arithmetic can, and searches for the rest.
func (s *scenario) gatherEvidence(ctx context.Context) evidence {
	a := evidence{bases: map[goal]Basis{}}
	p := s.newProver()
	beside := p.besideOthers()
	s.schedulesSurely, s.recoversElsewhere = map[int]bool{}, map[int]bool{}
	for member := range s.members {
		a.isEvictable = append(a.isEvictable, p.isEvictable(member))
		a.schedulesInUpgrades = append(a.schedulesInUpgrades, beside.schedulesInUpgrades(member))
		a.isForcedSafely = append(a.isForcedSafely, beside.survivesForcedDrains(member))
		s.schedulesSurely[member] = p.schedules(member)
		s.recoversElsewhere[member] = p.fitsAfterLoss(member)
	}
	if s.checker.effort.isProofsOnly {
		a.addProofs(p, s.goals)
		return a
	}
	// No proof overrules a run. What the first one breaks is searched like any goal that has no proof.
	provable, isDeployed := s.holdToOneRun(ctx)
	a.addProofs(p, provable)
	s.searchForEvidence(ctx, &a, a.unsettled(s.goals), p.doubtfulCounts)
	if !isDeployed {
		a.withdrawGuarantees()
	}
	s.searchBesideOthers(ctx, &a)
	if s.checker.WantsDetail && s.madeUp != nil && !s.start.IsAutoscaled() {
		a.needs = s.leastCluster(a)
	}
	return a
}

func (a *evidence) addProofs(p *prover, goals []goal) {
	a.settle(p.provedByScores(goals), ArithmeticWithScores)
	a.settle(p.proved(goals), Arithmetic)
	open := slices.DeleteFunc(slices.Clone(goals), func(g goal) bool { return a.bases[g] == Arithmetic })
	if !p.isCrowded || len(open) == 0 {
		return
	}
	roomy, checker := *p.scenario, *p.checker
	checker.room = nil
	roomy.checker, roomy.isCrowded = &checker, false
	a.provedGivenRoom = roomy.newProver().proved(open)
}

// holdToOneRun deploys the members once. It returns the goals that hold then, and whether every pod has got a node.
func (s *scenario) holdToOneRun(ctx context.Context) (held []goal, isDeployed bool) {
	t := s.newSearcher(s.goals)
	t.purpose = findBrokenGoals
	deployed := t.deploy(ctx, seekingHarm(0))
	return t.unbroken(), t.holdsForAll(state{world: deployed.State.world}, schedulesCheck.holds)
}

// searchForEvidence plays runs and searches for the goals that arithmetic has left open. doubtfulCounts is the
// prover's.
func (s *scenario) searchForEvidence(ctx context.Context, a *evidence, goals []goal, doubtfulCounts [][]int) {
	t := s.newSearcher(goals)
	if s.start.IsAutoscaled() {
		t.searchAutoscaled(ctx, doubtfulCounts)
	} else {
		t.searchDeployments(ctx)
		t.tryEachCount(ctx, doubtfulCounts)
		t.tryWithoutJobs(ctx)
		t.tryWorstScaleDowns(ctx)
		t.tryNodeChanges(ctx)
		var held []goal
		held, a.failsWithoutScores = s.searchWithoutScores(ctx, t.unbroken())
		t.drop(held)
		a.settle(held, Search)
		if t.searchWithScores(ctx) {
			a.settle(t.held(), SearchWithScores)
		}
	}
	t.sampleHistories(ctx, a.bases)

	a.witnesses = t.witnesses
	shared := replayCache{}
	for g, witness := range a.witnesses {
		if g.Name == Schedules && len(witness.Events) == 0 {
			a.withdrawGuarantees()
		}
		if s.checker.WantsDetail {
			witness.Runs, witness.FailedRuns = s.frequency(ctx, g, witness, shared)
			a.witnesses[g] = witness
		}
	}
}

func (a *evidence) settle(goals []goal, basis Basis) {
	for _, g := range goals {
		a.bases[g] = basis
	}
}

func (a *evidence) unsettled(goals []goal) []goal {
	return slices.DeleteFunc(slices.Clone(goals), func(g goal) bool { return a.bases[g] != Sample })
}

// withdrawGuarantees is for a workload whose pods cannot all be deployed. The other checks never saw it at full
// strength, so they are at most likely.
func (a *evidence) withdrawGuarantees() {
	a.provedGivenRoom = nil
	for g, basis := range a.bases {
		a.bases[g] = min(basis, SearchWithScores)
	}
}
