package words

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/text/phrase"
)

// Event tells an event in a sentence. workloadName is empty for a workload that is alone.
func Event(e actor.Event, workloadName string) string {
	who := cmp.Or(workloadName, "It")
	switch e.Verb {
	case actor.Scale:
		if e.IsOfJob() && e.Replicas == 0 {
			return "The pods of the " + e.Workload.Kind + " " + e.Workload.Name + " finish."
		}
		if e.IsOfJob() {
			return "The " + e.Workload.Kind + " " + e.Workload.Name + " runs again."
		}
		return fmt.Sprintf("%s is scaled to %d.", who, e.Replicas)
	case actor.Rollout:
		return who + " rolls out a new revision."
	case actor.Apply:
		return who + " is applied with a new revision, which also sets the replicas that its manifest states."
	case actor.Replace:
		return "Node " + e.Value + " is deleted, to be replaced."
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
		if e.AtOnce > 1 {
			return fmt.Sprintf("An upgrade drains up to %d nodes at once, and gives them back.", e.AtOnce)
		}
		return "The nodes are drained one after another, and new pods take a while to be ready."
	default:
		return phrase.Sentence(Place(e) + " fails")
	}
}

// Place names the node or the zone of an outage.
func Place(outage actor.Event) string {
	if outage.Key == corev1.LabelHostname {
		return "node " + outage.Value
	}
	return "zone " + outage.Value
}
