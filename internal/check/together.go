package check

import (
	"context"
	"slices"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/model/scheduler"
	"github.com/topospread/topospread/spread/diag"
)

// A ZoneLoss is what it costs to lose one zone, where all workloads share the nodes.
type ZoneLoss struct {
	Zone string
	// LostPods are the ready ones that go with it, and Down has the IDs of the workloads that are left with none.
	LostPods int
	Down     []string
	// WithoutRoom is how many replacements find no room in the other zones.
	WithoutRoom int
}

// ShareNodes plays all workloads together on nodes that were given, which shows where room runs out: once as they
// are deployed, and once for the loss of each zone. A failure that it sees goes into the outcomes of judged.
func (c *Checker) ShareNodes(ctx context.Context, workloads []*inventory.Deployed, judged []Judged) []ZoneLoss {
	const mostPlayed = 12
	if c.nodes == nil {
		return nil
	}
	zones := slices.Sorted(slices.Values(c.nodes.Topology(c.DomainKey).Values))
	plays := make([]*sharedPlay, min(len(zones), mostPlayed)+1)
	InParallel(len(plays), nil, func(i int) {
		plays[i] = c.deployTogether(ctx, workloads)
		if i > 0 {
			plays[i].lose(ctx, zones[i-1])
		}
		plays[i].noteShortages()
		plays[i].world = nil
	})
	var losses []ZoneLoss
	for i, play := range plays {
		if i > 0 {
			losses = append(losses, play.loss)
		}
		for _, w := range judged {
			play.enterInto(w)
		}
	}
	return losses
}

// A sharedPlay is the run that a simulation makes with the seed 1.
type sharedPlay struct {
	*Checker
	world *actor.World
	by    *explore.Seeded
	// story is what the failures have in common.
	story    Failure
	loss     ZoneLoss
	failures map[*inventory.Deployed][]Result
}

func (c *Checker) deployTogether(ctx context.Context, workloads []*inventory.Deployed) *sharedPlay {
	p := &sharedPlay{Checker: c, by: explore.NewSeeded(1, nil), failures: map[*inventory.Deployed][]Result{}}
	p.story = Failure{Witness: Witness{Grade: FailsOrdinarily, Severity: diag.Error, Runs: 1, FailedRuns: 1}, IsWithAll: true}
	config := c.config(workloads, c.nodes)
	config.Pools = c.Pools
	if len(workloads) < len(c.Inventory.Workloads) {
		config.Occupied = slices.Clone(c.occupied)
		actor.Occupy(config.Occupied, c.nodes, workloads, -1)
		for _, w := range workloads {
			p.story.Only = append(p.story.Only, w.ID())
		}
	}
	p.world = actor.New(config)
	p.settle(ctx)
	return p
}

func (p *sharedPlay) settle(ctx context.Context) {
	for moved := true; moved && ctx.Err() == nil; {
		moved = p.world.Step(p.by)
	}
}

func (p *sharedPlay) lose(ctx context.Context, zone string) {
	outage := actor.Event{Verb: actor.Outage, Key: p.DomainKey, Value: zone}
	p.story.Events = []actor.Event{outage}
	p.loss = ZoneLoss{Zone: zone, Down: []string{}}
	services := p.servicesOf(p.world.Workloads)
	s := &stage{Checker: p.Checker, services: services}
	for i, w := range p.world.Workloads {
		if w.Kind == workload.DaemonSet {
			continue
		}
		lost := p.world.ReadyOn(i, p.DomainKey)[zone]
		p.loss.LostPods += lost
		if lost == 0 || !actor.Scales(w.Kind) {
			continue
		}
		if ready, _ := p.world.Ready(i); ready == lost {
			p.loss.Down = append(p.loss.Down, w.ID())
		}
		f := p.story
		f.Ready = s.readyOn(p.world, i, p.DomainKey)
		f.Before, f.Replicas = s.service(p.world, i)
		demand := p.demandOn(p.world, i)
		f.Left, f.Needed = f.Before-f.Ready[zone], demand.Of(f.Replicas)
		if demand.IsInferred && f.Left > 0 {
			f.Severity, f.Excuse = diag.Warning, InferredMajority
		} else if p.world.IsAutoscaled() && len(p.nodes.Topology(p.DomainKey).Values) < 2 {
			f.Severity, f.Excuse = diag.Warning, ZoneWithoutNode
		}
		if f.Left < f.Needed {
			p.failures[w] = append(p.failures[w], Result{Check: SurvivesZone, Failure: &f})
		}
	}
	_ = p.world.Begin(outage, p.by) // the zone is one of the nodes'
	p.settle(ctx)
}

func (p *sharedPlay) noteShortages() {
	for i, w := range p.world.Workloads {
		if _, refusals := p.world.Refusals(i); !slices.Contains(refusals, scheduler.Full) {
			continue
		}
		f := p.story
		f.Status, f.Cause, f.Ready = p.world.Status(i), p.world.Cause(i), p.world.ReadyOn(i, p.DomainKey)
		p.loss.WithoutRoom += f.Status.Pending
		o := Result{Check: Schedules, Failure: &f}
		if len(f.Events) > 0 {
			o.Check, f.Grade, f.Severity, f.Excuse = Recovers, FailsRarely, diag.Warning, ServiceGoesOn
		}
		if f.Cause.Kind == actor.NewNodeIsInLostZone {
			f.Severity = diag.Note
		}
		for _, rescuer := range p.world.Gaps(i, actor.PendingPods) {
			o.Lacks = append(o.Lacks, rescuer.What)
		}
		p.failures[w] = append(p.failures[w], o)
	}
}

func (p *sharedPlay) enterInto(w Judged) {
	for _, seen := range p.failures[w.Source] {
		if o := w.Outcome(seen.Check); o != nil && o.Severity() == "" {
			*o = seen
		}
	}
}
