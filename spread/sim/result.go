package sim

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/phrase"
	"github.com/topospread/topospread/internal/scheduler"
)

// A Result is the worst of some runs. Its JSON form is the command line's.
type Result struct {
	// Steps has the state after deploying, under the name "deploy", and after each step.
	Steps []Snapshot `json:"steps"`
	// Seed, with one run, gives this result again.
	Seed uint64 `json:"seed"`
	// Of all Runs, WorstRuns ended as badly as this one, and FailedRuns were not OK.
	Runs       int `json:"runs"`
	WorstRuns  int `json:"worstRuns"`
	FailedRuns int `json:"failedRuns"`
	// NotModeled names what in the input bears on placement and was left out. The wording is not stable.
	NotModeled []string `json:"notModeled"`
}

// OK reports whether every run ended with all pods running and no hard constraint violated.
func (r Result) OK() bool { return r.FailedRuns == 0 }

// A Snapshot is where the pods are at one time.
type Snapshot struct {
	Step      string      `json:"step"`
	Workloads []Placement `json:"workloads"`
}

// OK reports whether every workload is.
func (s Snapshot) OK() bool {
	return !slices.ContainsFunc(s.Workloads, func(p Placement) bool { return !p.OK() })
}

// A Placement is where one workload's pods are.
type Placement struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Pending pods have no node that can run them. Waiting ones are not yet created, being behind a Pending one in a StatefulSet.
	Pending int `json:"pending"`
	Waiting int `json:"waiting"`
	// Outdated pods run an earlier revision, because a rollout has stalled or is partitioned.
	Outdated int `json:"outdated"`
	// Nodes counts the pods on each node that has any.
	Nodes map[string]int `json:"nodes"`
	// Constraints are the workload's own. If it has none, Defaults are the scheduler's that apply.
	Constraints []Spread `json:"constraints"`
	Defaults    []Spread `json:"defaults,omitempty"`
	// Reason is the scheduler's message for the Pending pods, and Advice says what would free them.
	Reason string   `json:"reason,omitempty"`
	Advice []string `json:"advice,omitempty"`
}

// OK reports whether no pod is Pending and no hard constraint is violated.
func (p Placement) OK() bool {
	return p.Pending == 0 && !slices.ContainsFunc(p.Constraints, Spread.Violated) && !slices.ContainsFunc(p.Defaults, Spread.Violated)
}

// A Spread is how pods lie over the domains of one constraint. It counts the
// workload's own pods, and the others that a selector which matches those also matches.
type Spread struct {
	TopologyKey       string                               `json:"topologyKey"`
	WhenUnsatisfiable corev1.UnsatisfiableConstraintAction `json:"whenUnsatisfiable"`
	MaxSkew           int32                                `json:"maxSkew"`
	// Skew is the fullest domain's pods less the emptiest's, or less 0 while there are fewer domains than minDomains.
	Skew int `json:"skew"`
	// Domains has each domain that the scheduler counts. Of more than 100, the empty ones are left out and counted in OmittedEmpty.
	Domains      map[string]int `json:"domains"`
	OmittedEmpty int            `json:"omittedEmpty,omitempty"`
}

// Violated reports whether the constraint is hard and the skew is above its maximum.
func (s Spread) Violated() bool {
	return s.WhenUnsatisfiable == corev1.DoNotSchedule && s.Skew > int(s.MaxSkew)
}

// measure fills in Constraints and Defaults.
func (p *Placement) measure(spreads []scheduler.Spread, areDefaults bool) {
	const mostListed = 100
	p.Constraints = []Spread{}
	for _, s := range spreads {
		out := Spread{TopologyKey: s.TopologyKey, WhenUnsatisfiable: s.WhenUnsatisfiable, MaxSkew: s.MaxSkew, Skew: s.Skew, Domains: map[string]int{}}
		for i, domain := range s.Domains {
			if s.Pods[i] == 0 && len(s.Domains) > mostListed {
				out.OmittedEmpty++
			} else {
				out.Domains[domain] = s.Pods[i]
			}
		}
		if !areDefaults {
			p.Constraints = append(p.Constraints, out)
		} else if len(s.Domains) > 0 || s.IsHard() {
			p.Defaults = append(p.Defaults, out)
		}
	}
}

// advise says what would free pods that met the given refusals.
func advise(refusals []scheduler.Refusal, spreads []scheduler.Spread) (advice []string) {
	met := func(wanted ...scheduler.Refusal) bool {
		return slices.ContainsFunc(wanted, func(r scheduler.Refusal) bool { return slices.Contains(refusals, r) })
	}
	var keys []string
	for _, s := range spreads {
		if !s.IsHard() {
			continue
		}
		if keys = append(keys, s.TopologyKey); met(scheduler.Skewed) && s.Skew >= int(s.MaxSkew) {
			advice = append(advice, adviseOn(s))
		}
	}
	if met(scheduler.MissingLabel) {
		advice = append(advice, "label every node with "+phrase.And(keys)+", or correct the key")
	}
	if met(scheduler.RepelsOthers, scheduler.RepelledByOthers) {
		advice = append(advice, "add a node, make the anti-affinity preferred, or roll with maxSurge: 0 and maxUnavailable: 1")
	}
	if len(advice) > 0 {
		return advice
	}
	if met(scheduler.Full) {
		return []string{"add nodes, or lower the pods' requests"}
	}
	return []string{"add or uncordon a node that the pods' selector, affinity and tolerations allow"}
}

func adviseOn(s scheduler.Spread) string {
	switch {
	case len(s.Domains) < int(ptr.Deref(s.MinDomains, 1)):
		return fmt.Sprintf("there are fewer values of %s than minDomains: add a node with a new one, or lower minDomains to %d", s.TopologyKey, len(s.Domains))
	case s.Closed != "":
		return fmt.Sprintf("%s takes no pods but still counts: set nodeTaintsPolicy: Honor on %s", s.Closed, s.TopologyKey)
	}
	emptiest := s.Domains[slices.Index(s.Pods, slices.Min(s.Pods))]
	return fmt.Sprintf("make room in %s, the emptiest domain, or relax %s with a higher maxSkew or ScheduleAnyway", emptiest, s.TopologyKey)
}
