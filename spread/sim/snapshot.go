package sim

import (
	"slices"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/scheduler"
	"github.com/topospread/topospread/internal/text/words"
)

func snapshotOf(w *actor.World, step string) Snapshot {
	s := Snapshot{Step: step, Workloads: []Placement{}}
	var shown []int
	for i, wl := range w.Workloads {
		if !wl.IsBackground {
			s.Workloads = append(s.Workloads, placementOf(w, i))
			shown = append(shown, i)
		}
	}
	s.SharedSelectors = sharedSelectors(w, shown)
	return s
}

func placementOf(w *actor.World, index int) Placement {
	wl := w.Workloads[index]
	status := w.Status(index)
	p := Placement{
		Kind:        wl.KindName,
		Namespace:   wl.Namespace(),
		Name:        wl.Meta.GetName(),
		Replicas:    status.Replicas,
		Pending:     status.Pending,
		Waiting:     status.Waiting,
		NotReady:    status.Unreachable + status.Unattached + status.Unready,
		Terminating: status.Terminating,
		Undrained:   status.Unevicted + status.Returned,
		Outdated:    status.Outdated,
		FewestReady: status.FewestReady,
		Nodes:       w.ReadyOn(index, model.EachNode),
	}
	if wl.Kind == workload.DaemonSet {
		p.Replicas = status.Ready + status.Pending
	}
	p.measure(w.Spreads(index))
	p.Reason, p.Advice = words.Cause(w.Cause(index))
	return p
}

// measure fills in Constraints and Defaults.
func (p *Placement) measure(spreads []scheduler.Spread) {
	const mostListed = 100
	p.Constraints = []Spread{}
	for _, s := range spreads {
		out := Spread{
			TopologyKey:       s.TopologyKey,
			WhenUnsatisfiable: s.WhenUnsatisfiable,
			MaxSkew:           s.MaxSkew,
			Skew:              s.Skew,
			Domains:           map[string]int{},
		}
		for i, domain := range s.Domains {
			if s.Pods[i] == 0 && len(s.Domains) > mostListed {
				out.OmittedEmpty++
			} else {
				out.Domains[domain] = s.Pods[i]
			}
		}
		if !s.IsDefault {
			p.Constraints = append(p.Constraints, out)
		} else if len(s.Domains) > 0 || s.IsHard() {
			p.Defaults = append(p.Defaults, out)
		}
	}
}

// sharedSelectors sums the workloads that have a constraint with the same selector and key, and are matched by it.
func sharedSelectors(w *actor.World, shown []int) (shared []SharedSelector) {
	type id struct{ namespace, selector, key string }
	var order []id
	members := map[id][]int{}
	for _, i := range shown {
		wl := w.Workloads[i]
		for _, c := range wl.Constraints() {
			requirements := workload.Requirements(c.LabelSelector)
			key := id{wl.Namespace(), workload.Describe(requirements...), c.TopologyKey}
			selectsOwnPods := len(requirements) > 0 && workload.Meets(wl.Labels, requirements...)
			if !selectsOwnPods || slices.Contains(members[key], i) {
				continue
			}
			members[key] = append(members[key], i)
			if len(members[key]) == 2 {
				order = append(order, key)
			}
		}
	}
	for _, key := range order {
		sum := SharedSelector{
			Namespace:   key.namespace,
			Selector:    key.selector,
			TopologyKey: key.key,
			Domains:     map[string]int{},
		}
		topology := w.State.Nodes.Topology(key.key)
		for _, node := range w.State.Nodes.InZoneOrder() {
			if domain := topology.Domain[node]; domain != model.Absent && len(topology.Values) <= 100 {
				sum.Domains[topology.Values[domain]] = 0
			}
		}
		for _, i := range members[key] {
			sum.Workloads = append(sum.Workloads, w.Workloads[i].KindName+"/"+w.Workloads[i].Meta.GetName())
			for domain, pods := range w.ReadyOn(i, key.key) {
				sum.Domains[domain] += pods
			}
		}
		shared = append(shared, sum)
	}
	return shared
}
