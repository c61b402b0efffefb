package story

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

// A Comparison counts the verdicts that a real cluster had a chance to contradict.
type Comparison struct{ Guaranteed, Failures int }

// CompareVerdicts holds verify to the outcomes of a story, as far as that consists of everyday events and one trial.
// What is guaranteed must never break, and a failure that came in every seeded run must be seen.
func CompareVerdicts(t testing.TB, s Story, outcomes []Outcome) (c Comparison) {
	t.Helper()
	w := fixture.Must(verify.Run(sim.Cluster{Nodes: s.Nodes}, s.Objects(), verify.Options{}))(t).Workloads[0]
	for step, outcome := range outcomes {
		broken, goesOn := s.observe(step, outcome, w.Replicas, w.MinAvailable)
		for check, isBroken := range broken {
			o, _ := w.Outcome(check)
			isFirst := len(o.Steps) == 0 || len(o.Steps) == 1 && strings.HasPrefix(o.Steps[0], "outage")
			isAtHand := step == 0 && isFirst || step == 1 && slices.Equal(o.Steps, []string{"rollout"})
			alwaysFails := o.Verdict == verify.Fails && o.FailedRuns == o.Runs
			switch {
			case o.Verdict == verify.Guaranteed:
				c.Guaranteed++
			case alwaysFails && isAtHand && (check != verify.Schedules || len(o.Steps) == 0):
				c.Failures++
			default:
				continue
			}
			if isBroken != (o.Verdict == verify.Fails) {
				t.Errorf("%s after %v: %s is %s, but Kubernetes gave %q",
					s.Name, s.Events[:step], check, o.Verdict, outcome)
			}
		}
		if !goesOn {
			break
		}
	}
	return c
}

// ComparePromises fails the test if a guarantee breaks in a story of everyday events that ends in an outage.
// It returns how often one held.
func ComparePromises(t testing.TB, s Story, promised verify.Workload, outcomes []Outcome) (kept int) {
	t.Helper()
	replicas := len(strings.Fields(string(outcomes[0])))
	for step, outcome := range outcomes {
		broken, _ := s.observe(step, outcome, replicas, promised.MinAvailable)
		for check, isBroken := range broken {
			if o, _ := promised.Outcome(check); o.Verdict != verify.Guaranteed {
				continue
			}
			kept++
			if isBroken {
				t.Errorf("%s after %v: %s was guaranteed, but Kubernetes gave %q",
					s.Name, s.Events[:step], check, outcome)
			}
		}
		if broken[verify.Drains] {
			break // nothing is promised after a stall
		}
	}
	return kept
}

// observe says which checks an outcome breaks or keeps, and whether verify's search goes on from there.
func (s Story) observe(step int, outcome Outcome, replicas int, demand string) (_ map[verify.Check]bool, goesOn bool) {
	words := strings.Fields(string(outcome))
	has := func(part string) bool { return strings.Contains(string(outcome), part) }
	ready := 0
	nodes, zones := map[string]int{}, map[string]int{}
	for _, word := range words {
		if word != "pending" && !strings.Contains(word, "/") {
			ready++
			nodes[word]++
			zones[word[:1]]++
		}
	}
	needed := Needed(demand, replicas)
	broken := map[verify.Check]bool{
		verify.Schedules:    has("pending"),
		verify.SurvivesNode: Survivors(nodes) < needed,
		verify.SurvivesZone: Survivors(zones) < needed,
	}
	if step == 0 {
		return broken, true
	}
	switch e := s.Events[step-1]; {
	case e.Verb == actor.Rollout && (has("pending") || has("/old")):
		return map[verify.Check]bool{verify.RollsOut: true}, false
	case e.Verb == actor.Rollout:
		broken[verify.RollsOut] = false
	case e.Verb == actor.Drain:
		_, node, _ := strings.Cut(e.Value, "-")
		return map[verify.Check]bool{verify.Drains: has(node)}, false
	case e.Verb == actor.Outage && e.Key == zone:
		return map[verify.Check]bool{verify.Recovers: ready < replicas}, false
	case e.Verb == actor.Recover && step > 1 && s.Events[step-2].Verb == actor.Drain:
	case e.Verb != actor.DeletePods:
		return nil, false
	}
	return broken, true
}

// Needed returns how many of so many pods must stay ready, given a workload's demand.
func Needed(demand string, replicas int) int {
	if demand == "majority" {
		return replicas/2 + 1
	}
	return 1
}

// Survivors returns how many pods are outside the fullest domain.
func Survivors(byDomain map[string]int) int {
	all, most := 0, 0
	for _, pods := range byDomain {
		all, most = all+pods, max(most, pods)
	}
	return all - most
}

// Shows reports whether the end of a simulation shows that a check is broken. needed is as of a [verify.Workload].
func Shows(check verify.Check, p sim.Placement, needed int) bool {
	isIncomplete := p.Pending+p.Waiting+p.NotReady > 0
	switch check {
	case verify.Schedules, verify.Recovers:
		return isIncomplete
	case verify.RollsOut:
		return isIncomplete || p.Outdated > 0
	case verify.Drains:
		return p.Undrained > 0
	case verify.SurvivesUpgrade:
		return p.FewestReady < needed || p.Undrained > 0
	default:
		return p.FewestReady < needed
	}
}

// Replay runs the simulation of a failure on the nodes that it was found on, and returns how the workloads end.
func Replay(t testing.TB, c sim.Cluster, objects []runtime.Object, o verify.Outcome) []sim.Placement {
	t.Helper()
	var steps []sim.Step
	for _, text := range o.Steps {
		steps = append(steps, fixture.Must(sim.ParseStep(text))(t))
	}
	opts := sim.Options{Runs: 1}
	for i, arg := range o.Replay {
		switch arg {
		case "--choices":
			opts.Choices = fixture.Decode[[]int](t, []byte("["+o.Replay[i+1]+"]"))
		case "--seed":
			opts.Seed = fixture.Decode[uint64](t, []byte(o.Replay[i+1]))
		case "--only":
			opts.Only = append(opts.Only, o.Replay[i+1])
		}
	}
	return fixture.Must(sim.Run(c, objects, steps, opts))(t).Steps[len(steps)].Workloads
}
