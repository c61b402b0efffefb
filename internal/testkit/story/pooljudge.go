package story

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/model/pool"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

// Fullest returns some counts, the highest first.
func Fullest(counts map[string]int) []int {
	sorted := append([]int{}, slices.Sorted(maps.Values(counts))...)
	slices.Reverse(sorted)
	return sorted
}

func (s PoolStep) outcome() string {
	return fmt.Sprintf("%v ready, %d Pending, stalled: %t", s.Domains, s.Pending, s.IsStalled)
}

// bySymmetry is the model as a system in which nodes and zones that are alike are one.
type bySymmetry struct{ byName }

func (bySymmetry) Key(w *actor.World) []byte { return w.Key() }

// Follow fails the test unless the model can come to each outcome in turn. It reports whether that took a node which
// joins when no pod waits for it any more, as a guarantee allows and a simulation does not.
func (s PoolStory) Follow(t testing.TB) (needsStrayNodes bool) {
	t.Helper()
	if s.follow(t, actor.ForPendingPods) == nil {
		return false
	}
	if err := s.follow(t, actor.AtAnyTime); err != nil {
		t.Error(err)
	}
	return true
}

func (s PoolStory) follow(t testing.TB, joining actor.Joining) error {
	inv := fixture.Must(inventory.New(fixture.Objects(t, []byte(s.Manifests)), nil))(t)
	nodes, _, err := actor.CheckNodes(nil, inv)
	config := actor.Config{Inventory: inv, Workloads: inv.Workloads, Nodes: fixture.Must(nodes, err)(t)}
	config.Pools = pool.New(nodes, inv.NodePools, false)
	first := actor.New(config)
	first.Mode = actor.Mode{Scheduling: actor.AnyFeasibleNode, Joining: joining}
	worlds, key := []*actor.World{first}, cmp.Or(s.Key, zone)
	for i, step := range s.Steps {
		search := explore.Search[*actor.World, actor.Event]{System: bySymmetry{byName{t}}, Steps: math.MaxInt}
		ends := map[string][]*actor.World{}
		for _, w := range worlds {
			for _, event := range step.eventsIn(w) {
				for end := range search.Ends(t.Context(), explore.Visit[*actor.World, actor.Event]{State: w}, event) {
					status := end.State.Status(0)
					seen := PoolStep{Domains: Fullest(end.State.ReadyOn(0, key)), Pending: status.Pending}
					seen.IsStalled = status.IsRollingOut || status.Unevicted > 0
					ends[seen.outcome()] = append(ends[seen.outcome()], end.State)
				}
			}
		}
		worlds = ends[step.outcome()]
		if worlds == nil {
			return fmt.Errorf("step %d of %+v: Karpenter gave %q, and the model only %q\n%s",
				i, s.Steps, step.outcome(), slices.Sorted(maps.Keys(ends)), s.Manifests)
		}
	}
	return nil
}

// eventsIn returns those that a step may stand for. That of the deployment is nil.
func (s PoolStep) eventsIn(w *actor.World) (events []*actor.Event) {
	switch {
	case s.Verb == "":
		return []*actor.Event{nil}
	case s.Hit == 0:
		return []*actor.Event{{Verb: s.Verb, Replicas: s.Replicas}}
	}
	for name, pods := range w.ReadyOn(0, zone) {
		if pods == s.Hit {
			events = append(events, &actor.Event{Verb: s.Verb, Key: zone, Value: name})
		}
	}
	return events
}

// CompareVerdicts fails the test if a guarantee breaks, or if a check breaks that verify does not fail.
// It returns how often one held that is guaranteed, and how often one broke.
func (s PoolStory) CompareVerdicts(t testing.TB) (c Comparison) {
	t.Helper()
	objects := fixture.Objects(t, []byte(s.Manifests))
	w := fixture.Must(verify.Run(sim.Cluster{}, objects, verify.Options{}))(t).Workloads[0]
	for i, step := range s.Steps {
		for check, isBroken := range step.broken(s.Key == "") {
			switch o, _ := w.Outcome(check); {
			case isBroken && o.Verdict != verify.Fails:
				t.Errorf("step %d of %+v breaks %s, which is %s\n%s", i, s.Steps, check, o.Verdict, s.Manifests)
			case isBroken:
				c.Failures++
			case o.Verdict == verify.Guaranteed:
				c.Guaranteed++
			}
		}
	}
	return c
}

func (s PoolStep) broken(countsZones bool) map[verify.Check]bool {
	broken := map[verify.Check]bool{}
	switch s.Verb {
	case actor.Outage:
		return map[verify.Check]bool{verify.Recovers: s.Pending > 0}
	case actor.Rollout:
		broken[verify.RollsOut] = s.IsStalled
	case actor.Retire:
		broken[verify.Drains] = s.IsStalled
	default:
	}
	if s.IsStalled {
		return broken
	}
	broken[verify.Schedules] = s.Pending > 0
	if s.Nodes != nil {
		broken[verify.SurvivesNode] = len(s.Nodes) < 2
	}
	if countsZones {
		broken[verify.SurvivesZone] = len(s.Domains) < 2
	}
	return broken
}
