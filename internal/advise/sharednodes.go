package advise

import (
	"cmp"
	"maps"
	"slices"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/model/inventory"
)

// A proposal is a change to one group, which is yet to be judged beside all the others.
type proposal struct {
	opt   *optimizer
	group group
	// alone has its verdicts while the other workloads stay where they are.
	alone verdicts
	// budgets are the changes to its PodDisruptionBudgets.
	budgets []Change
	// price lists the checks of the group that are known to get worse.
	price []check.Name
}

// sharedNodes is all groups on the given nodes, where they take each other's room. Its methods leave the maps of a
// copy as they are.
type sharedNodes struct {
	*adviser
	// order lists the groups, and standing has the last proposal that was taken for each.
	order    []*optimizer
	standing map[*optimizer]proposal
	// together has the verdicts that verify would give them.
	together map[*optimizer]verdicts
	// allPlays bounds the work, since each try plays all workloads. What is not tried is not taken.
	allPlays  int
	playsLeft *int
}

func (a *adviser) newSharedNodes(optimizers []*optimizer) sharedNodes {
	const podsPlayed, fewestPlays = 100_000, 24
	pods := 1
	for _, w := range a.Workloads {
		pods += w.Peak()
	}
	plays := max(podsPlayed/pods, fewestPlays)
	asWritten := make([]proposal, len(optimizers))
	for i, opt := range optimizers {
		asWritten[i] = proposal{opt: opt, group: opt.original, alone: opt.judgeOnce(opt.original)}
	}
	return sharedNodes{adviser: a, order: optimizers, allPlays: plays, playsLeft: &plays}.with(asWritten...)
}

// with plays all workloads together after some proposals.
func (n sharedNodes) with(proposals ...proposal) sharedNodes {
	*n.playsLeft--
	standing := make(map[*optimizer]proposal, len(n.order))
	maps.Copy(standing, n.standing)
	for _, p := range proposals {
		standing[p.opt] = p
	}
	n.standing, n.together = standing, make(map[*optimizer]verdicts, len(n.order))

	changed := map[*inventory.Deployed]*inventory.Deployed{}
	var all []check.Judged
	checker, inv := *n.Checker, *n.Inventory
	checker.Inventory = &inv
	for _, opt := range n.order {
		for _, change := range standing[opt].budgets {
			change.apply(nil, &inv)
		}
		for member, w := range standing[opt].alone {
			w.Source, w.Outcomes = standing[opt].group[member], slices.Clone(w.Outcomes)
			changed[opt.original[member]] = w.Source
			n.together[opt] = append(n.together[opt], w)
		}
		all = append(all, n.together[opt]...)
	}
	workloads := make([]*inventory.Deployed, len(n.Workloads))
	for i, w := range n.Workloads {
		workloads[i] = cmp.Or(changed[w], w)
	}
	checker.ShareNodes(n.ctx, workloads, all) // all shares its outcomes with together
	return n
}

// harmed reports whether a group has a worse verdict than it had earlier, other than the price of its proposal.
func (n sharedNodes) harmed(opt *optimizer, earlier sharedNodes) bool {
	isUnforeseen := func(name check.Name) bool { return !slices.Contains(n.standing[opt].price, name) }
	return slices.ContainsFunc(n.together[opt].worsened(earlier.together[opt]), isUnforeseen)
}

func (n sharedNodes) harmsAny(earlier sharedNodes) bool {
	return slices.ContainsFunc(n.order, func(opt *optimizer) bool { return n.harmed(opt, earlier) })
}

// takeHarmless takes as many proposals as do no harm together, and returns the others.
func (n *sharedNodes) takeHarmless(proposals []proposal) (refused []proposal) {
	for {
		refused = n.takeInParts(proposals)
		if len(refused) == len(proposals) { // else one that was taken may have made room
			return refused
		}
		proposals = refused
	}
}

// takeInParts tries all the proposals at once, and else in two parts. Those that harm their own group are the likeliest
// to be at fault, so they come last. If that tells none apart, the parts are halves.
func (n *sharedNodes) takeInParts(proposals []proposal) (refused []proposal) {
	if len(proposals) == 0 || *n.playsLeft <= 0 || n.ctx.Err() != nil {
		return proposals
	}
	tried := n.with(proposals...)
	if !tried.harmsAny(*n) {
		*n = tried
		return nil
	}
	if len(proposals) == 1 {
		return proposals
	}
	last, first := split(proposals, func(p proposal) bool { return tried.harmed(p.opt, *n) })
	if len(first) == 0 || len(last) == 0 {
		first, last = proposals[:len(proposals)/2], proposals[len(proposals)/2:]
	}
	refused = n.takeInParts(first)
	return slices.Concat(refused, n.takeInParts(last))
}

func split[T any](all []T, meets func(T) bool) (meeting, others []T) {
	for _, item := range all {
		if meets(item) {
			meeting = append(meeting, item)
		} else {
			others = append(others, item)
		}
	}
	return meeting, others
}
