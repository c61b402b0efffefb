package check

import (
	"slices"

	"github.com/topospread/topospread/internal/model/fingerprint"
	"github.com/topospread/topospread/internal/model/inventory"
)

// This file has the copies of a checker on which a change is tried.

// ForOneEvent returns a checker that judges each event only from the state in which the pods are now.
func (c *Checker) ForOneEvent() *Checker {
	shallow := *c
	shallow.Depth = 0
	shallow.resetFingerprint()
	return &shallow
}

// Replacing returns a checker for a changed copy of a workload. With more replicas or a larger surge, it takes more of
// the room on the nodes.
func (c *Checker) Replacing(was, is *inventory.Deployed) *Checker {
	if c.room == nil || was.Peak() == is.Peak() {
		return c
	}
	changed := *c
	changed.room = c.room.withMorePods(was, is.Peak()-was.Peak())
	changed.resetFingerprint()
	return &changed
}

// ProofsOnly returns a checker that only calculates, which is many times quicker. It finds no failure, so its verdicts
// are the best that workloads can have if they are [Checker.TooLargeToSearch].
func (c *Checker) ProofsOnly() *Checker {
	quick := *c
	quick.effort.isProofsOnly = true
	quick.resetFingerprint()
	return &quick
}

// TooLargeToSearch reports whether each of some workloads has so many pods that only arithmetic can prove a check.
func (c *Checker) TooLargeToSearch(workloads []*inventory.Deployed) bool {
	isSmall := func(w *inventory.Deployed) bool { return w.Peak() <= c.effort.podsWithoutScores }
	return !slices.ContainsFunc(workloads, isSmall)
}

// Without returns a checker that leaves out some more checks.
func (c *Checker) Without(checks []Name) *Checker {
	if len(checks) == 0 {
		return c
	}
	fewer := *c
	fewer.Disable = slices.Concat(c.Disable, checks)
	// To derive it anew would go through all nodes for each change that is tried.
	fewer.fingerprint = func() fingerprint.Key {
		return fingerprint.Of(struct {
			whole   fingerprint.Key
			leftOut []Name
		}{c.fingerprint(), checks})
	}
	return &fewer
}
