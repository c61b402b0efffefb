package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	k8svalidation "k8s.io/apimachinery/pkg/util/validation"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/model/pool"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread/diag"
)

// A scenario is the checked input that all runs share.
type scenario struct {
	actor.Config
	steps []Step
	// pods is the most that there are at any time.
	pods int
	// unsized names the nodes that were given the usual size.
	unsized []string
}

func newScenario(c Cluster, objects []runtime.Object, steps []Step, opts Options) (*scenario, error) {
	inv, err := inventory.New(objects, c.Pods)
	if err != nil {
		return nil, err
	}
	s := &scenario{steps: steps, Config: actor.Config{Inventory: inv, Workloads: inv.Workloads}}
	s.Nodes, s.unsized, err = actor.CheckNodes(c.Nodes, inv)
	if err != nil {
		return nil, err
	}
	s.Pools = pool.New(s.Nodes, inv.NodePools, c.Autoscaled)
	if s.Nodes.Len() == 0 && !s.Pools.HasNodePools() {
		return nil, errors.New("the cluster has no nodes")
	}
	s.Features, err = validation.FeaturesOf(opts.KubeVersion)
	if err != nil {
		return nil, err
	}
	if err := s.limitTo(opts.Only); err != nil {
		return nil, err
	}
	var faults diag.List
	s.Profiles, faults = actor.Profiles(c.Defaults, c.Plugins)
	for _, w := range s.Workloads {
		faults = append(faults, w.Faults...)
	}
	if len(faults) > 0 {
		return nil, faults
	}
	if err := s.checkSteps(); err != nil {
		return nil, err
	}
	return s, s.checkSize()
}

// limitTo leaves the running pods of all other workloads where they are, to take up room.
func (s *scenario) limitTo(ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	var known []string
	var others []*inventory.Deployed
	s.Workloads = nil
	for _, w := range s.Inventory.Workloads {
		id := w.ID().String()
		if slices.Contains(ids, id) && !slices.Contains(known, id) {
			s.Workloads = append(s.Workloads, w)
		} else {
			others = append(others, w)
		}
		known = append(known, id)
	}
	for _, id := range ids {
		if !slices.Contains(known, id) {
			return fmt.Errorf("there is no workload %s; the input has %s",
				phrase.Quote(id), cmp.Or(phrase.Some(known, 8), "none"))
		}
	}
	s.Occupied = make([]model.Usage, s.Nodes.Len())
	actor.Occupy(s.Occupied, s.Nodes, others, 1)
	return nil
}

func (s *scenario) checkSteps() error {
	for _, step := range s.steps {
		switch e := step.event; {
		case e.Verb == "", e.Replicas < 0, e.AtOnce < 0:
			return errors.New("a step is malformed; make it with a function such as Scale or ParseStep")
		case e.Verb == actor.AddNode && len(k8svalidation.IsValidLabelValue(e.Value)) > 0:
			return fmt.Errorf("step %s: %s", step, validation.NotALabelValue(e.Value))
		case step.target != "" && !e.IsForWorkloads():
			return fmt.Errorf("step %s is about nodes, so it cannot be for one workload", step)
		case e.IsForWorkloads() && !slices.ContainsFunc(s.Workloads, step.actsOn):
			var names []string
			for _, w := range s.Workloads {
				names = append(names, w.String())
			}
			return fmt.Errorf("step %s applies to no workload; the input has %s",
				step, cmp.Or(phrase.Some(names, 8), "none"))
		}
	}
	return nil
}

func (s *scenario) checkSize() error {
	nodes := s.Nodes.Len()
	for _, step := range s.steps {
		if step.event.Verb == actor.AddNode {
			nodes++
		}
	}
	if nodes > MaxNodes {
		return actor.TooMany(nodes, MaxNodes, "nodes")
	}
	for _, w := range s.Workloads {
		most := w.Replicas
		if w.Kind == workload.DaemonSet {
			most = nodes
		}
		for _, step := range s.steps {
			if step.event.Verb == actor.Scale && step.actsOn(w) {
				most = max(most, min(step.event.Replicas, math.MaxInt32))
			}
			if step.event.Verb == actor.Apply && step.actsOn(w) {
				most = max(most, w.MostReplicas())
			}
		}
		s.pods += most
	}
	if s.pods > MaxPods {
		return actor.TooMany(s.pods, MaxPods, "pods")
	}
	return nil
}

// run plays the scenario once. It adds to notes what was left out and could have changed this run.
func (s *scenario) run(
	ctx context.Context, by *explore.Seeded, notes notes, progress func(share float64),
) ([]Snapshot, error) {
	w := actor.New(s.Config)
	var snapshots []Snapshot
	placements := 0 // in this step
	w.OnBind = func() {
		placements++
		if placements%1024 == 0 {
			shareOfStep := min(float64(placements)/float64(s.pods), 1)
			progress((float64(len(snapshots)) + shareOfStep) / float64(len(s.steps)+1))
		}
	}
	settle := func(name string) {
		for moved := true; moved && ctx.Err() == nil; {
			moved = w.Step(by)
		}
		snapshots = append(snapshots, snapshotOf(w, name))
		placements = 0
		notes.addRescuers(w)
	}
	settle("deploy")
	for _, step := range s.steps {
		for _, e := range step.eventsOn(s.Workloads) {
			if err := w.Begin(e, by); err != nil {
				return nil, err
			}
		}
		settle(step.String())
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if !by.FollowedPath() {
		return nil, errors.New("the choices do not fit this input and these steps; get them anew from verify")
	}
	s.addGaps(notes, w)
	progress(1)
	return snapshots, nil
}
