package story

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

// An Outcome is a workload's pods at rest: a sorted word for each, such as "a1", "a1/old/unready" or "pending".
type Outcome string

// Word describes one pod. node is empty if it is Pending.
func Word(node string, isOutdated, isUnready, isTerminating bool) string {
	_, short, _ := strings.Cut(node, "-")
	switch {
	case node == "":
		return "pending"
	case isTerminating:
		return short + "/terminating"
	case isOutdated:
		short += "/old"
	}
	if isUnready {
		short += "/unready"
	}
	return short
}

// OutcomeOf joins words.
func OutcomeOf(words []string) Outcome {
	return Outcome(strings.Join(slices.Sorted(slices.Values(words)), " "))
}

func outcomeIn(w *actor.World) Outcome {
	words := slices.Repeat([]string{"pending"}, w.Status(0).Pending)
	for _, pod := range w.State.Pods(0) {
		isOutdated := pod.Template.Revision != w.Template(0).Revision
		node := w.State.Nodes.At(int(pod.Node)).Name
		words = append(words, Word(node, isOutdated, pod.Phase != model.Ready, pod.Phase == model.Terminating))
	}
	return OutcomeOf(words)
}

// A Judge follows a story. It knows every state that the model can be in, given the outcomes so far.
// It lets a pod go to any node that passes the filters, as the verdict "guaranteed" does.
type Judge struct {
	// Possible has the states at rest after the current step, by outcome.
	Possible map[Outcome][]*actor.World
}

// NewJudge returns a judge of the deployment.
func NewJudge(t testing.TB, s Story) *Judge {
	inv := fixture.Must(inventory.New(s.Objects(), nil))(t)
	nodes, _, err := actor.CheckNodes(s.Nodes, inv)
	w := actor.New(actor.Config{Inventory: inv, Workloads: inv.Workloads, Nodes: fixture.Must(nodes, err)(t)})
	w.Mode.Scheduling = actor.AnyFeasibleNode
	return &Judge{atRest(t, []*actor.World{w}, nil)}
}

// Advance takes the outcome of the current step, which must be possible, and goes on to the next.
func (j *Judge) Advance(t testing.TB, outcome Outcome, next actor.Event) {
	j.Possible = atRest(t, j.Possible[outcome], &next)
}

// Check fails the test unless the model can reach an outcome.
func (j *Judge) Check(t testing.TB, s Story, step int, outcome Outcome) bool {
	t.Helper()
	if j.Possible[outcome] == nil {
		possible := slices.Sorted(maps.Keys(j.Possible))
		t.Errorf("%s after %v: Kubernetes gave %q, and the model only %q", s.Name, s.Events[:step], outcome, possible)
	}
	return j.Possible[outcome] != nil
}

// atRest returns where an event can lead from some states. Without an event, it lets them go on.
func atRest(t testing.TB, from []*actor.World, event *actor.Event) map[Outcome][]*actor.World {
	search := explore.Search[*actor.World, actor.Event]{System: byName{t}, Steps: math.MaxInt, IgnoresKeys: true}
	ends := map[Outcome][]*actor.World{}
	for _, w := range from {
		for end := range search.Ends(t.Context(), explore.Visit[*actor.World, actor.Event]{State: w}, event) {
			ends[outcomeIn(end.State)] = append(ends[outcomeIn(end.State)], end.State)
		}
	}
	return ends
}

// byName is the model as a system in which no two nodes are alike.
type byName struct{ t testing.TB }

func (byName) Key(w *actor.World) []byte { return w.ExactKey() }

func (byName) Step(w *actor.World, by explore.Chooser) (*actor.World, explore.Progress) {
	if fork := w.Fork(); fork.Step(by) {
		return fork, explore.Moved
	}
	return w, explore.AtRest
}

func (byName) Settle(w *actor.World, by explore.Chooser) *actor.World {
	fork := w.Fork()
	fork.Settle(by)
	return fork
}

func (s byName) Begin(w *actor.World, e actor.Event, by explore.Chooser) *actor.World {
	fork := w.Fork()
	fixture.Must(0, fork.Begin(e, by))(s.t)
	return fork
}
