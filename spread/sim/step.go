package sim

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/text/phrase"
)

// A Step is something that happens to the cluster. After each, Pending pods are tried again.
type Step struct {
	event actor.Event
	// target is a workload's name or KIND/NAMESPACE/NAME, as the caller gave it, or empty for all workloads.
	target string
}

// Scale sets the replicas of every Deployment, StatefulSet, ReplicaSet and ReplicationController.
// With [Step.For] it also sets how many pods of a Job or a CronJob run, and 0 lets them finish.
func Scale(replicas int) Step {
	return Step{event: actor.Event{Verb: actor.Scale, Replicas: replicas}}
}

// Rollout gives every Deployment and StatefulSet a new revision, as kubectl rollout restart does.
func Rollout() Step { return Step{event: actor.Event{Verb: actor.Rollout}} }

// Apply is a [Rollout] by kubectl apply, Helm or a GitOps controller. It also sets the replicas that a manifest states
// outside the bounds of its autoscaler, which corrects them once nothing else happens.
func Apply() Step { return Step{event: actor.Event{Verb: actor.Apply}} }

// DeletePods deletes all pods at once. Their controllers replace them.
func DeletePods() Step { return Step{event: actor.Event{Verb: actor.DeletePods}} }

// For limits a [Scale], [Rollout], [Apply] or [DeletePods] to the workloads with a name,
// or to the one workload that KIND/NAMESPACE/NAME stands for.
func (s Step) For(workload string) Step {
	s.target = workload
	return s
}

// Drain cordons a node and evicts its pods, as far as their budgets allow.
func Drain(node string) Step { return Step{event: actor.Event{Verb: actor.Drain, Value: node}} }

// Upgrade drains the nodes one after another, and gives each back as soon as its pods are gone. It does not wait
// for their replacements, which take time as after [SlowPods].
func Upgrade() Step { return Step{event: actor.Event{Verb: actor.Upgrade}} }

// UpgradeAtOnce is an [Upgrade] that drains up to so many nodes at a time. With two or more, it deletes the pods in
// spite of their budgets once all its drains are held up.
func UpgradeAtOnce(nodes int) Step {
	if nodes == 1 {
		return Upgrade()
	}
	return Step{event: actor.Event{Verb: actor.Upgrade, AtOnce: nodes}}
}

// Replace deletes a node and its pods. At the next [Recover], a like node joins in its place.
func Replace(node string) Step { return Step{event: actor.Event{Verb: actor.Replace, Value: node}} }

// SlowPods makes pods take time in all later steps: one is ready, or gone, only once nothing else can happen.
// Without it, they are so at once.
func SlowPods() Step { return Step{event: actor.Event{Verb: actor.SlowPods}} }

// Outage makes the nodes with a label unreachable. They stay in the cluster, and
// the pods that are evicted from them stay Terminating.
func Outage(key, value string) Step {
	return Step{event: actor.Event{Verb: actor.Outage, Key: key, Value: value}}
}

// Recover brings back every node that is unreachable, cordoned or being replaced.
func Recover() Step { return Step{event: actor.Event{Verb: actor.Recover}} }

// Remove deletes the nodes with a label, and their pods. If key is empty, value names a node, or else a zone.
func Remove(key, value string) Step {
	return Step{event: actor.Event{Verb: actor.Remove, Key: key, Value: value}}
}

// Retire drains the nodes with a label, as far as budgets allow, and deletes each once it is empty. If key is empty,
// value names a node, or else a zone. If both are, it takes all the autoscaled nodes.
func Retire(key, value string) Step {
	return Step{event: actor.Event{Verb: actor.Retire, Key: key, Value: value}}
}

// AddNode adds a node to a zone, which may be new. It is a copy, without taints,
// of the zone's first node or else the cluster's, and belongs to the same pool.
func AddNode(zone string) Step { return Step{event: actor.Event{Verb: actor.AddNode, Value: zone}} }

var usages = map[actor.Verb]string{
	actor.Scale:      "scale=3 or scale=NAME:3",
	actor.Rollout:    "rollout or rollout=NAME",
	actor.DeletePods: "delete-pods or delete-pods=NAME",
	actor.Drain:      "drain=NODE",
	actor.Outage:     "outage=ZONE or outage=KEY=VALUE",
	actor.Recover:    "recover",
	actor.Upgrade:    "upgrade, or upgrade=3 for three nodes at once",
	actor.Apply:      "apply or apply=NAME",
	actor.Replace:    "replace=NODE",
	actor.SlowPods:   "slow-pods",
	actor.Remove:     "remove=NODE, remove=ZONE or remove=KEY=VALUE",
	actor.Retire:     "retire, retire=NODE, retire=ZONE or retire=KEY=VALUE",
	actor.AddNode:    "add-node=ZONE",
}

// ParseStep reads scale=N, scale=NAME:N, rollout, rollout=NAME, delete-pods, delete-pods=NAME, drain=NODE, outage=ZONE,
// outage=KEY=VALUE, recover, remove=NODE, remove=ZONE, remove=KEY=VALUE, retire alone or as remove,
// add-node=ZONE, replace=NODE, apply, apply=NAME, upgrade, upgrade=N or slow-pods.
func ParseStep(text string) (Step, error) {
	name, argument, _ := strings.Cut(text, "=")
	verb := actor.Verb(name)
	key, value, isLabel := strings.Cut(argument, "=")
	malformed := errors.New(phrase.Quote(text) + " is not a step; write " + usages[verb])
	switch {
	case usages[verb] == "":
		return Step{}, errors.New("unknown step: " + phrase.NotOneOf(verb, slices.Sorted(maps.Keys(usages))))
	case verb == actor.Rollout, verb == actor.Apply, verb == actor.DeletePods:
		return Step{event: actor.Event{Verb: verb}, target: argument}, nil
	case text == string(actor.Retire):
		return Retire("", ""), nil
	case verb == actor.Upgrade && argument != "":
		nodes, err := strconv.Atoi(argument)
		if err != nil || nodes < 1 {
			return Step{}, malformed
		}
		return UpgradeAtOnce(nodes), nil
	case (argument == "") != (verb == actor.Recover || verb == actor.Upgrade || verb == actor.SlowPods):
		return Step{}, malformed
	case verb == actor.Scale:
		cut := strings.LastIndex(argument, ":")
		replicas, err := strconv.Atoi(argument[cut+1:])
		if err != nil || replicas < 0 {
			return Step{}, malformed
		}
		return Scale(replicas).For(argument[:max(cut, 0)]), nil
	case isLabel && (verb == actor.Outage || verb == actor.Remove || verb == actor.Retire):
		return Step{event: actor.Event{Verb: verb, Key: key, Value: value}}, nil
	case verb == actor.Outage:
		return Outage(corev1.LabelTopologyZone, argument), nil
	}
	return Step{event: actor.Event{Verb: verb, Value: argument}}, nil
}

// String returns the step as [ParseStep] reads it.
func (s Step) String() string { return s.event.StringFor(s.target) }

// eventsOn returns the step's event, or one for each of the workloads that the step names.
func (s Step) eventsOn(workloads []*inventory.Deployed) (events []actor.Event) {
	if s.target == "" {
		return []actor.Event{s.event}
	}
	for _, w := range workloads {
		e := s.event
		e.Workload = w.ID()
		if e.Workload.Name == s.target || e.Workload.String() == s.target {
			events = append(events, e)
		}
	}
	return events
}

func (s Step) actsOn(w *inventory.Deployed) bool {
	return slices.ContainsFunc(s.eventsOn([]*inventory.Deployed{w}), func(e actor.Event) bool { return e.ActsOn(w) })
}
