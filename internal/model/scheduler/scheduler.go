// Package scheduler is a model of kube-scheduler v1.34 to v1.37 with its default plugins:
// which nodes may take a pod, and which of them score highest. Each plugin has
// a file under its upstream name, which names the file in kubernetes/kubernetes that it follows.
package scheduler

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/model"
)

// A Profile is how one scheduler name is configured.
type Profile struct {
	// Defaults stand in place of the system's if HasDefaults is set.
	Defaults    []corev1.TopologySpreadConstraint
	HasDefaults bool
	Plugins
}

// Plugins says how a profile's plugins differ from the default ones.
type Plugins struct {
	DisabledFilters, DisabledScores []string
	// Tuned says that they also differ in a way that is not modeled.
	Tuned bool
}

// A Scheduler answers for any state. It keeps its counts from one question to the next, so it serves one goroutine.
type Scheduler struct {
	profiles   map[string]Profile
	features   validation.Features
	frameworks map[frameworkKey]*framework
	// last is the framework that was used last.
	last             *framework
	feasible         []int
	totals, unscaled []int64
}

type frameworkKey struct {
	template *model.Template
	nodes    *model.Nodes
	// onlyFilters spares what the scores count, for nodes that are only tried.
	onlyFilters bool
}

// New returns a scheduler with profiles, by scheduler name. Any other name has the default profile.
func New(profiles map[string]Profile, features validation.Features) *Scheduler {
	return &Scheduler{profiles: profiles, features: features, frameworks: map[frameworkKey]*framework{}}
}

// A Request is a pod that needs a node.
type Request struct {
	Template *model.Template
	Ordinal  int32
}

func (s *Scheduler) profileOf(t *model.Template) Profile {
	return s.profiles[cmp.Or(t.Spec.SchedulerName, corev1.DefaultSchedulerName)]
}

// prepared returns the plugins for a pod, with their counts brought up to the state.
func (s *Scheduler) prepared(state *model.State, pod Request) *framework {
	return s.preparedAs(frameworkKey{template: pod.Template, nodes: state.Nodes}, state, pod)
}

// preparedToFilter is prepared for a caller that asks for no score.
func (s *Scheduler) preparedToFilter(state *model.State, pod Request) *framework {
	return s.preparedAs(frameworkKey{template: pod.Template, nodes: state.Nodes, onlyFilters: true}, state, pod)
}

func (s *Scheduler) preparedAs(key frameworkKey, state *model.State, pod Request) *framework {
	const mostCachedNodes = 100_000
	if s.last == nil || s.last.frameworkKey != key {
		s.last = s.frameworks[key]
	}
	if s.last == nil {
		if len(s.frameworks)*state.Nodes.Len() > mostCachedNodes {
			clear(s.frameworks)
		}
		s.last = newFramework(key, s.profileOf(pod.Template), s.features)
		s.frameworks[key] = s.last
	}
	s.last.prepare(state, pod)
	return s.last
}

// candidates returns the nodes that a pod is tried on.
func candidates(state *model.State, pod Request) []int {
	if pod.Template.IsDaemon {
		return []int{int(pod.Ordinal)}
	}
	return state.Nodes.InZoneOrder()
}

// Fits reports whether any node takes a pod.
func (s *Scheduler) Fits(state *model.State, pod Request) bool {
	f := s.prepared(state, pod)
	return slices.ContainsFunc(candidates(state, pod), func(node int) bool { return f.refusal(node) == None })
}

// Takes reports whether one node passes the filters for a pod.
func (s *Scheduler) Takes(state *model.State, pod Request, node int) bool {
	return s.preparedToFilter(state, pod).refusal(node) == None
}

// Feasible returns all the nodes that pass the filters. The result is valid until the next call.
func (s *Scheduler) Feasible(state *model.State, pod Request) []int {
	f := s.prepared(state, pod)
	s.feasible = s.feasible[:0]
	for _, node := range candidates(state, pod) {
		if f.refusal(node) == None {
			s.feasible = append(s.feasible, node)
		}
	}
	return s.feasible
}

// SamplesFrom is the number of nodes above which the scheduler scores only some.
const SamplesFrom = 100

// NodesScored returns how many nodes that pass the filters are enough for the scheduler, in a cluster of so many.
func NodesScored(nodes int) int {
	percentageOfNodesToScore := max(5, 50-nodes/125)
	return max(SamplesFrom, nodes*percentageOfNodesToScore/100)
}

// Best returns the nodes that score highest, among which the scheduler picks at random. It is empty if no node
// takes the pod, and valid until the next call. In a large cluster the search begins at *start, and moves that on.
func (s *Scheduler) Best(state *model.State, pod Request, start *int) []int {
	f := s.prepared(state, pod)
	order := candidates(state, pod)
	enough := NodesScored(len(order))
	s.feasible = s.feasible[:0]
	for tried := 0; tried < len(order) && len(s.feasible) < enough; tried++ {
		if *start >= len(order) {
			*start = 0
		}
		if node := order[*start]; f.refusal(node) == None {
			s.feasible = append(s.feasible, node)
		}
		*start++
	}
	if len(s.feasible) < 2 {
		return s.feasible
	}
	s.totals = append(s.totals[:0], make([]int64, len(s.feasible))...)
	s.unscaled = append(s.unscaled[:0], s.totals...)
	for _, p := range f.scores {
		if p.score(s.feasible, s.unscaled) {
			for i, score := range s.unscaled {
				s.totals[i] += p.weight * score
			}
		}
	}
	top := slices.Max(s.totals)
	best := s.feasible[:0]
	for i, node := range s.feasible {
		if s.totals[i] == top {
			best = append(best, node)
		}
	}
	return best
}
