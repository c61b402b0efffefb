package verify

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/words"
)

// storyOf tells how a workload comes to a failure.
func storyOf(w *inventory.Deployed, f *check.Failure) []string {
	story := []string{opening(w, f)}
	if f.IsOfSwitchover {
		return append(story, "An upgrade drains the node of a replica and that of the primary.",
			"The operator switches over, and the old primary is evicted too.")
	}
	for i, e := range f.Events {
		switch recovers := e.Verb == actor.Recover && i > 0; {
		case recovers && f.Events[i-1].Verb == actor.Outage:
			story = append(story, "It comes back.")
		case recovers && f.Events[i-1].Verb == actor.Replace:
			story = append(story, "A like node joins in its place.")
		case f.IsOfForcedDrains && i == len(f.Events)-1:
			story = append(story, fmt.Sprintf("An upgrade drains up to %d nodes at once. "+
				"An evicted pod finds no node, so a PodDisruptionBudget holds up those drains.", e.AtOnce))
		default:
			story = append(story, words.Event(e, f.NameIn(e)))
		}
	}
	return story
}

func opening(w *inventory.Deployed, f *check.Failure) string {
	pods, tied := phrase.Count(w.Replicas, "replica"), len(f.Workloads)-1
	switch {
	case f.IsFromSharedRun:
		return "All workloads share the nodes."
	case len(w.Running) > 0 && f.Status.Unready > 0:
		return "Its pods run where they do now, and some are not ready."
	case len(w.Running) > 0:
		return "Its pods run where they do now."
	case w.Kind == workload.DaemonSet:
		return "It is deployed."
	case f.StartsWithoutNodes && tied == 0:
		return "It is deployed with " + pods + ", and nodes join one at a time while its pods wait."
	case tied > 0:
		return fmt.Sprintf("It is deployed with %s, along with %s that it is tied to.",
			pods, phrase.Count(tied, "workload"))
	}
	return "It is deployed with " + pods + "."
}

// replayOf returns the arguments of the simulation that shows a failure, less those that name the input and nodes
// that were given. madeUp may be nil.
func replayOf(f *check.Failure, madeUp *model.Layout) []string {
	args := []string{"simulate"}
	add := func(flag string, values ...string) {
		for _, value := range values {
			args = append(args, flag, value)
		}
	}
	if madeUp != nil {
		add("--zones", joinNumbers(madeUp.Zones))
		add("--node-label", madeUp.Labels...)
		add("--node-size", madeUp.Sizes...)
	}
	if f.LeavesOutWorkloads {
		add("--only", namesOf(f.Workloads)...)
	}
	add("--step", f.Steps()...)
	if f.IsFromSharedRun {
		add("--seed", "1")
	}
	if len(f.Choices) == 0 {
		add("--runs", "1")
	} else {
		add("--choices", joinNumbers(f.Choices))
	}
	return args
}

func joinNumbers(numbers []int) string {
	texts := make([]string, len(numbers))
	for i, n := range numbers {
		texts[i] = strconv.Itoa(n)
	}
	return strings.Join(texts, ",")
}
