package check

import (
	"context"
	"slices"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/model/scheduler"
)

// A ZoneLoss is what it costs to lose one zone, where all workloads share the nodes.
type ZoneLoss struct {
	Zone string
	// LostPods are the ready ones that go with it, and Down has the workloads that are left with none.
	LostPods int
	Down     []workload.ID
	// WithoutRoom is how many replacements find no room in the other zones.
	WithoutRoom int
}

// ShareNodes plays all workloads together on nodes that were given, which shows where room runs out: as they are
// deployed, through the events of the judged workloads, and through the loss of each zone. A failure that it sees goes
// into the outcomes of judged.
func (c *Checker) ShareNodes(ctx context.Context, workloads []*inventory.Deployed, judged []Judged) []ZoneLoss {
	const mostPlayed = 12
	if c.nodes == nil {
		return nil
	}
	zones := slices.Sorted(slices.Values(c.nodes.Topology(c.DomainKey).Values))
	if c.LacksZones() {
		zones = nil
	}
	runs := make([]*sharedRun, min(len(zones), mostPlayed)+1)
	InParallel(len(runs), nil, func(i int) {
		runs[i] = c.deployTogether(ctx, workloads)
		if i > 0 {
			runs[i].lose(ctx, zones[i-1])
		}
		runs[i].noteShortages()
		if i == 0 {
			runs[i].playEvents(ctx, judged)
		}
		runs[i].world, runs[i].deployed, runs[i].scenario = nil, nil, nil // a large cluster's take much memory
	})
	var losses []ZoneLoss
	for i, run := range runs {
		if i > 0 {
			losses = append(losses, run.loss)
		}
		for _, w := range judged {
			run.enterInto(w)
		}
	}
	return losses
}

// A sharedRun is the run of all workloads that a simulation makes with the seed 1.
type sharedRun struct {
	*scenario
	world *actor.World
	by    *explore.Seeded
	// deployed is the world before any event. It is kept only for scenes.
	deployed *actor.World
	// events are those after the deployment.
	events   []actor.Event
	ids      []workload.ID
	loss     ZoneLoss
	failures map[*inventory.Deployed][]Result
}

func (c *Checker) deployTogether(ctx context.Context, workloads []*inventory.Deployed) *sharedRun {
	config := c.config(workloads, c.nodes)
	config.Pools = c.Pools
	if len(workloads) < len(c.Inventory.Workloads) {
		config.Occupied = slices.Clone(c.occupied)
		actor.Occupy(config.Occupied, c.nodes, workloads, -1)
	}
	s := c.scenarioOf(config)
	p := &sharedRun{
		scenario: s, world: s.start.Fork(), by: explore.NewSeeded(1, nil),
		ids: inventory.IDs(workloads), failures: map[*inventory.Deployed][]Result{},
	}
	p.settle(ctx)
	if c.WantsScenes {
		p.deployed = p.world.Fork()
	}
	return p
}

func (p *sharedRun) settle(ctx context.Context) {
	for moved := true; moved && ctx.Err() == nil; {
		moved = p.world.Step(p.by)
	}
}

// lose counts what the loss of a zone takes at once, and then runs the outage.
func (p *sharedRun) lose(ctx context.Context, zone string) {
	outage := actor.Event{Verb: actor.Outage, Key: p.zoneKey, Value: zone}
	p.events = []actor.Event{outage}
	p.loss = ZoneLoss{Zone: zone}
	for member, w := range p.members {
		if w.Kind == workload.DaemonSet {
			continue
		}
		lost := p.world.ReadyOn(member, p.zoneKey)[zone]
		p.loss.LostPods += lost
		if lost == 0 || !actor.Scales(w.Kind) {
			continue
		}
		if ready, _ := p.world.Ready(member); ready == lost {
			p.loss.Down = append(p.loss.Down, w.ID())
		}
		ready, _ := p.countPods(p.world, member)
		left := ready - p.readyOn(p.world, member, p.zoneKey)[zone]
		if left < p.needed(p.world, member) {
			p.failures[w] = append(p.failures[w], p.failure(goal{survivesZoneCheck, member}, left))
		}
	}
	_ = p.world.Begin(outage, p.by) // the zone is one of the nodes'
	p.settle(ctx)
}

// noteShortages records a failure for each workload that has a pod Pending because nodes are full.
func (p *sharedRun) noteShortages() {
	broken := schedulesCheck
	if len(p.events) > 0 {
		broken = recoversCheck
	}
	for member := range p.members {
		p.loss.WithoutRoom += p.noteShortagesOf(goal{broken, member})
	}
}

// noteShortagesOf records a failure of each goal that is broken while full nodes leave a pod of its member Pending. It
// returns how many such pods there are.
func (p *sharedRun) noteShortagesOf(goals ...goal) (pending int) {
	for _, g := range goals {
		_, refusals := p.world.Refusals(g.member)
		if !slices.Contains(refusals, scheduler.Full) || g.holds(p.world.Status(g.member)) {
			continue
		}
		w, o := p.members[g.member], p.failure(g, 0)
		pending += o.Failure.Status.Pending
		for _, rescuer := range p.world.Gaps(g.member, actor.PendingPods) {
			o.DependsOn = append(o.DependsOn, rescuer.What)
		}
		p.failures[w] = append(p.failures[w], o)
	}
	return pending
}

// failure returns the result of a goal that the world breaks as it is now. left is as in a [Witness].
func (p *sharedRun) failure(g goal, left int) Result {
	f := &Failure{
		Witness:   Witness{Events: p.events, Left: left, Runs: 1, FailedRuns: 1},
		Workloads: p.ids, LeavesOutWorkloads: len(p.members) < len(p.checker.Inventory.Workloads),
		IsFromSharedRun: true,
	}
	f.rating = g.rate(violation{scenario: p.scenario, world: p.world, member: g.member, left: left})
	p.describe(f, g, p.world)
	if p.checker.WantsScenes {
		f.Scenes = p.scenes(g)
	}
	return Result{Check: g.Name, Failure: f}
}

// enterInto puts the failures of this run in the place of a workload's passes, and of its milder failures.
func (p *sharedRun) enterInto(w Judged) {
	for _, seen := range p.failures[w.Source] {
		o := w.Outcome(seen.Check)
		if o == nil {
			continue
		}
		isWorse := o.Verdict() == Fails && seen.Verdict() == Fails && seen.Failure.outweighs(o.Failure.rating)
		if o.Severity() == "" || isWorse {
			*o = seen
			w.restUpgradeOnDrains()
		}
	}
}
