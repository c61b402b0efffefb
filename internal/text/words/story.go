package words

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/text/phrase"
)

// Steps returns the events of a failure as a simulation reads them.
func Steps(f *check.Failure) []string {
	steps := make([]string, len(f.Events))
	for i, e := range f.Events {
		steps[i] = e.String()
	}
	return steps
}

// Story tells how a workload comes to a failure.
func Story(w *inventory.Deployed, f *check.Failure) []string {
	story := []string{opening(w, f)}
	for i, e := range f.Events {
		if e.Verb == actor.Recover && i > 0 && f.Events[i-1].Verb == actor.Outage {
			story = append(story, "It comes back.")
		} else {
			story = append(story, sentence(e))
		}
	}
	return story
}

func opening(w *inventory.Deployed, f *check.Failure) string {
	pods := phrase.Count(w.Replicas, "replica")
	switch {
	case f.IsWithAll:
		return "All workloads share the nodes."
	case len(w.Running) > 0 && f.Status.Unready > 0:
		return "Its pods run where they do now, and some are not ready."
	case len(w.Running) > 0:
		return "Its pods run where they do now."
	case w.Kind == workload.DaemonSet:
		return "It is deployed."
	case f.StartsWithoutNodes && f.Tied == 0:
		return "It is deployed with " + pods + ", and nodes join one at a time while its pods wait."
	case f.Tied > 0:
		return fmt.Sprintf("It is deployed with %s, along with %s that it is tied to.",
			pods, phrase.Count(f.Tied, "workload"))
	}
	return "It is deployed with " + pods + "."
}

func sentence(e actor.Event) string {
	who := cmp.Or(e.Workload, "It")
	switch e.Verb {
	case actor.Scale:
		return fmt.Sprintf("%s is scaled to %d.", who, e.Replicas)
	case actor.Rollout:
		return who + " rolls out a new revision."
	case actor.DeletePods:
		return who + " has all its pods deleted at once."
	case actor.Drain:
		return "Node " + e.Value + " is drained."
	case actor.Retire:
		if e.Value == "" {
			return "The autoscaled nodes are drained and deleted, and new ones join one at a time while pods wait."
		}
		return "Node " + e.Value + " is drained and deleted."
	case actor.Recover:
		return "The node is uncordoned."
	case actor.SlowPods:
		return "Pods take a while to start and to stop."
	case actor.Upgrade:
		return "The nodes are drained one after another, and new pods take a while to be ready."
	default:
		return phrase.Sentence(placeOf(e) + " fails")
	}
}

func placeOf(outage actor.Event) string {
	if outage.Key == corev1.LabelHostname {
		return "node " + outage.Value
	}
	return "zone " + outage.Value
}

// Replay returns the arguments of the simulation that shows a failure, less those that name the input and nodes
// that were given. madeUp may be nil.
func Replay(f *check.Failure, madeUp *model.Layout) []string {
	args := []string{"simulate"}
	add := func(flag string, values ...string) {
		for _, value := range values {
			args = append(args, flag, value)
		}
	}
	if madeUp != nil {
		add("--zones", joinNumbers(madeUp.Zones))
		add("--control-plane", strconv.Itoa(madeUp.ControlPlane))
		add("--node-label", madeUp.Labels...)
		add("--node-size", madeUp.Sizes...)
	}
	add("--only", f.Only...)
	add("--step", Steps(f)...)
	if f.IsWithAll {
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
