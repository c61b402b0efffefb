package sim

import (
	"math/rand/v2"
	"slices"

	"github.com/topospread/topospread/internal/scheduler"
)

// A run is one play of a scenario.
type run struct {
	*scenario
	cluster     *scheduler.Cluster
	random      *rand.Rand
	controllers []*controller
	// strangers are the running pods that belong to none of the workloads.
	strangers []*pod
	// clock is the number of the current step.
	clock int
	// placed is called for each pod that gets a node.
	placed func()
}

// A pod is on a node, or Pending.
type pod struct {
	group *scheduler.Group
	node  int
	// born is the step in which it was created, and luck settles ties as a UID does.
	born int
	luck uint32
}

const pending = -1

func (s *scenario) run(seed uint64, progress func(share float64)) ([]Snapshot, error) {
	r := &run{scenario: s, cluster: scheduler.New(s.Nodes), random: rand.New(rand.NewPCG(seed, 0))}
	placements := 0 // in this step
	r.placed = func() {
		if placements++; placements%1024 == 0 {
			progress((float64(r.clock) + min(float64(placements)/float64(s.pods), 1)) / float64(len(s.steps)+1))
		}
	}
	for _, w := range s.workloads {
		r.controllers = append(r.controllers, newController(r, w))
	}
	r.seatRunningPods()
	r.settle()
	snapshots := []Snapshot{r.snapshot("deploy")}
	for _, step := range s.steps {
		r.clock, placements = r.clock+1, 0
		if err := r.take(step); err != nil {
			return nil, err
		}
		r.settle()
		snapshots = append(snapshots, r.snapshot(step.String()))
	}
	progress(1)
	return snapshots, nil
}

func (r *run) seatRunningPods() {
	owners := map[owner]*controller{}
	for _, c := range r.controllers {
		owners[owner{c.KindName, c.Namespace(), c.Meta.GetName()}] = c
	}
	for _, set := range r.running {
		c := owners[set.owner]
		var group *scheduler.Group
		if c == nil {
			group = r.cluster.NewGroup(set.template())
		}
		for _, member := range set.members {
			switch index, known := r.cluster.Find(member.node); {
			case !known:
			case c != nil:
				c.adopt(member.name, index)
			default:
				r.cluster.Bind(group, index)
				r.strangers = append(r.strangers, &pod{group: group, node: index})
			}
		}
	}
}

func (r *run) take(step Step) error {
	if step.verb != scale && step.verb != rollout {
		return r.changeNodes(step)
	}
	for _, c := range r.controllers {
		switch {
		case !step.actsOn(c.Workload):
		case step.verb == scale:
			c.replicas = step.replicas
		default:
			c.revise()
		}
	}
	return nil
}

// settle lets the controllers act, in order, until none can. One's pods may be what another's were waiting for.
func (r *run) settle() {
	for acted := true; acted; {
		acted = false
		for _, c := range r.controllers {
			acted = c.sync() || acted
		}
	}
}

func (r *run) newPod(group *scheduler.Group) *pod {
	return &pod{group: group, node: pending, born: r.clock, luck: r.random.Uint32()}
}

// schedule reports whether the pod got a node.
func (r *run) schedule(p *pod) bool {
	best := r.cluster.Best(p.group)
	if len(best) > 0 {
		r.bind(p, best[r.random.IntN(len(best))])
	}
	return len(best) > 0
}

func (r *run) bind(p *pod, index int) {
	p.node = index
	r.cluster.Bind(p.group, index)
	r.placed()
}

func (r *run) remove(p *pod) {
	if p.node != pending {
		r.cluster.Unbind(p.group, p.node)
	}
}

// evict deletes the pods on some nodes.
func (r *run) evict(nodes map[int]bool) {
	evicted := func(p *pod) bool {
		if p != nil && nodes[p.node] {
			r.remove(p)
			return true
		}
		return false
	}
	r.strangers = slices.DeleteFunc(r.strangers, evicted)
	for _, c := range r.controllers {
		c.lose(evicted)
	}
}

func (r *run) snapshot(step string) Snapshot {
	s := Snapshot{Step: step, Workloads: make([]Placement, len(r.controllers))}
	for i, c := range r.controllers {
		s.Workloads[i] = c.placement()
	}
	return s
}
