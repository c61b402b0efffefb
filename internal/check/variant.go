package check

import (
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
