package advise

import (
	"cmp"
	"slices"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/model/fingerprint"
	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread/diag"
)

// shareNodes keeps the changes to constraints that do no harm with all workloads on the given nodes, and enters the
// failures of that run in the verdicts. Where room is short, it goes to the changes that end an error.
// It returns nil if no nodes were given.
func (a *adviser) shareNodes(optimizers []*optimizer) *sharedNodes {
	if !a.HasNodes() {
		return nil
	}
	asWritten := a.newSharedNodes(optimizers)
	nodes := asWritten
	var waiting []proposal
	for _, opt := range optimizers {
		if !nodes.cureSharedError(opt) && opt.isChanged() {
			waiting = append(waiting, proposal{opt: opt, group: opt.current, alone: opt.now})
		}
	}
	endAnError, others := split(waiting, func(p proposal) bool {
		return p.alone.score(p.opt.before).errors < p.opt.before.score(p.opt.before).errors
	})
	refused := nodes.takeHarmless(endAnError)
	for _, p := range nodes.takeHarmless(append(refused, others...)) {
		p.opt.takeBackForRoom()
	}
	for _, opt := range optimizers {
		opt.before, opt.now = asWritten.together[opt], nodes.together[opt]
	}
	return &nodes
}

func (opt *optimizer) takeBackForRoom() {
	changes, tradeOffs := opt.changes, opt.tradeOffs
	opt.reset()
	opt.tradeOffs = tradeOffs
	for member := range opt.current {
		opt.obstacles[member] = "the constraints that would help leave too little room on the nodes"
		if changes[member] != nil {
			opt.heldBack[member] = words.HeldForNoRoom
		}
	}
}

func isShared(o check.Result) bool { return o.Verdict() == check.Fails && o.Failure.IsFromSharedRun }

func hasSharedError(w check.Judged) bool {
	isSharedError := func(o check.Result) bool { return isShared(o) && o.Severity() == diag.Error }
	return slices.ContainsFunc(w.Outcomes, isSharedError)
}

// cureSharedError looks for constraints that end an error which shows only where all workloads share the nodes.
// It reports whether it has taken some, in place of those that were best for the group alone.
func (n *sharedNodes) cureSharedError(opt *optimizer) bool {
	const mostPlayed = 6
	now := n.together[opt]
	member := slices.IndexFunc(now, hasSharedError)
	// At most half of the plays are spent here, so that the other workloads get their cures too.
	if member < 0 || !opt.isWanted || opt.original[member].HasUnreadyPods() || *n.playsLeft <= n.allPlays/2 {
		return false
	}
	fresh := *opt
	fresh.reset()
	fresh.isCautious = true
	candidates := fresh.differentCandidates(member)
	var refused []candidate
	for _, c := range candidates[:min(len(candidates), mostPlayed)] {
		tried := n.with(proposal{opt: opt, group: c.group, alone: c.judged})
		c.judged = tried.together[opt]
		if c.worsened = c.judged.worsened(now); len(c.worsened) > 0 {
			refused = append(refused, c)
		} else if c.judged.score(now).errors < now.score(now).errors && !tried.harmsAny(*n) {
			fresh.current, fresh.changes[member] = c.group, c.changesTo(member)
			fresh.obstacles[member] = "the constraints that would help leave too little room on the nodes"
			*opt, *n = fresh, tried
			return true
		}
	}
	opt.tradeOffs[member] = cmp.Or(opt.tradeOffs[member], refusedCure(refused, now, member))
	return false
}

// differentCandidates returns one candidate for each other list that a member's plans lead to, the best first.
func (opt *optimizer) differentCandidates(member int) (all []candidate) {
	seen := map[fingerprint.Key]bool{opt.current.key(): true}
	for _, plan := range opt.newDraft(opt.current, member).plans() {
		if c := opt.evaluate(plan); c.isValid && !seen[c.group.key()] {
			seen[c.group.key()] = true
			all = append(all, c)
		}
	}
	slices.SortStableFunc(all, func(x, y candidate) int { return cmp.Or(y.score.compare(x.score), x.cost()-y.cost()) })
	return all
}

// confirmBudgets takes back the new PodDisruptionBudgets that block a drain once all workloads are placed.
func (n *sharedNodes) confirmBudgets(optimizers []*optimizer) {
	if n == nil {
		return
	}
	*n.playsLeft = n.allPlays
	proposalOf := func(opt *optimizer) proposal {
		return proposal{opt: opt, group: opt.current, alone: opt.judgeOnce(opt.current), budgets: opt.addingBudgets}
	}
	var proposals []proposal
	for _, opt := range optimizers {
		if len(opt.addingBudgets) > 0 {
			proposals = append(proposals, proposalOf(opt))
		}
	}
	for len(proposals) > 0 {
		refused := n.takeHarmless(proposals)
		proposals = nil
		for _, p := range refused {
			if p.opt.withBudgetsAlone == nil {
				p.opt.takeBackBudgets(n.adviser, n.standing[p.opt].alone)
				continue
			}
			*p.opt = *p.opt.withBudgetsAlone // the harm may be that of the constraints
			proposals = append(proposals, proposalOf(p.opt))
		}
	}
	for _, opt := range optimizers {
		opt.now = n.together[opt]
	}
}

// takeBackBudgets returns to the adviser without them, and to the verdicts that the group has alone.
func (opt *optimizer) takeBackBudgets(a *adviser, alone verdicts) {
	opt.adviser, opt.judged = a, map[fingerprint.Key]verdicts{opt.current.key(): alone}
	opt.addingBudgets = nil
	for member, budget := range opt.budgets {
		if budget != nil {
			opt.budgets[member], opt.heldBack[member] = nil, cmp.Or(opt.heldBack[member], words.HeldForNoRoom)
		}
	}
}

// confirmAdvice judges the advice that bears on room with all workloads placed, and drops what then does harm or cures
// nothing. A user may follow the advice for every workload, so it is judged together. Each round takes one piece of
// advice for each group.
func (n *sharedNodes) confirmAdvice(optimizers []*optimizer) {
	if n == nil {
		return
	}
	*n.playsLeft = n.allPlays
	for round := 0; ; round++ {
		var proposals []proposal
		inRound := map[*optimizer]*Advice{}
		for _, opt := range optimizers {
			if all := opt.adviceOnRoom(); round < len(all) {
				inRound[opt] = all[round]
				proposals = append(proposals, all[round].proposal)
			}
		}
		if len(proposals) == 0 {
			break
		}
		tried := *n
		for _, p := range tried.takeHarmless(proposals) {
			inRound[p.opt].Cures = nil
		}
		for opt, advice := range inRound {
			after := tried.together[opt][advice.member]
			stillFails := func(name check.Name) bool { return isShared(outcome(after, name)) }
			advice.Cures = slices.DeleteFunc(advice.Cures, stillFails)
		}
	}
	for _, opt := range optimizers {
		for member, all := range opt.advice {
			opt.advice[member] = slices.DeleteFunc(all, func(a Advice) bool { return len(a.Cures) == 0 })
		}
	}
}

// adviceOnRoom returns the advice for all members on which the room of other workloads bears.
func (opt *optimizer) adviceOnRoom() (all []*Advice) {
	for _, ofMember := range opt.advice {
		for i, advice := range ofMember {
			if advice.NeedsOtherConstraints || slices.ContainsFunc(advice.Changes, Change.needsRoom) {
				all = append(all, &ofMember[i])
			}
		}
	}
	return all
}
