package actor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/explore"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/text/phrase"
)

// An Event is something that happens to a cluster.
type Event struct {
	Verb Verb
	// Key and Value are the label of the nodes that it is about. Without a Key, Value names a node, or else a zone.
	// [Retire] without either is about all autoscaled nodes.
	Key, Value string
	Replicas   int
	// AtOnce is how many nodes an [Upgrade] may drain at a time, if that is more than one.
	AtOnce int `json:",omitzero"`
	// Workload, if set, limits the event to one workload.
	Workload workload.ID `json:",omitzero"`
}

// A Verb is a kind of event.
type Verb string

// The verbs.
const (
	Scale      Verb = "scale"
	Rollout    Verb = "rollout"
	Apply      Verb = "apply"
	DeletePods Verb = "delete-pods"
	Drain      Verb = "drain"
	Outage     Verb = "outage"
	Recover    Verb = "recover"
	Remove     Verb = "remove"
	Replace    Verb = "replace"
	Retire     Verb = "retire"
	AddNode    Verb = "add-node"
	Upgrade    Verb = "upgrade"
	SlowPods   Verb = "slow-pods"
)

// String returns the event as the flag --step takes it, with the whole ID of its workload.
func (e Event) String() string {
	if e.IsForOneWorkload() {
		return e.StringFor(e.Workload.String())
	}
	return e.StringFor("")
}

// StringFor is [Event.String] with another name for the workload, which may be empty.
func (e Event) StringFor(workloadName string) string {
	argument := cmp.Or(e.Value, workloadName)
	switch {
	case e.Verb == Scale:
		argument = strings.TrimPrefix(fmt.Sprint(workloadName, ":", e.Replicas), ":")
	case e.AtOnce > 1:
		argument = strconv.Itoa(e.AtOnce)
	case e.Key != "" && (e.Key != corev1.LabelTopologyZone || e.Verb == Remove || e.Verb == Retire):
		return string(e.Verb) + "=" + e.Key + "=" + e.Value
	case argument == "":
		return string(e.Verb)
	}
	return string(e.Verb) + "=" + argument
}

// IsForWorkloads reports whether the event is about workloads rather than nodes.
func (e Event) IsForWorkloads() bool {
	return e.Verb == Scale || e.IsRollout() || e.Verb == DeletePods
}

// IsRollout reports whether the event starts a new revision. An [Apply] also sets the manifest's replicas.
func (e Event) IsRollout() bool { return e.Verb == Rollout || e.Verb == Apply }

// ActsOn reports whether the event is for a workload.
func (e Event) ActsOn(w *inventory.Deployed) bool {
	applies := e.Verb == Scale && Scales(w.Kind) || e.IsRollout() && Rolls(w.Kind) || e.Verb == DeletePods
	if e.IsForOneWorkload() {
		return (applies || e.IsOfJob()) && e.Workload == w.ID()
	}
	return applies && !w.IsBackground
}

// IsOfJob reports whether the event sets how many pods of a Job or a CronJob run. With none, the Job has finished.
func (e Event) IsOfJob() bool {
	return e.Verb == Scale && (e.Workload.Kind == workload.Job.Name || e.Workload.Kind == workload.CronJob.Name)
}

// IsForOneWorkload reports whether the event names a workload.
func (e Event) IsForOneWorkload() bool { return e.Workload != workload.ID{} }

// Begin lets an event happen to a world that is at rest. The steps that follow are its consequences.
func (w *World) Begin(e Event, by explore.Chooser) error {
	var nodes []int
	if e.Verb == Drain || e.Verb == Outage || e.Verb == Remove || e.Verb == Replace || e.Verb == Retire {
		var err error
		nodes, err = nodesOf(w, e)
		if err != nil {
			return err
		}
	}
	if e.Verb == AddNode && w.State.Nodes.Len() == 0 {
		return fmt.Errorf("step %s: there is no node to copy, and no NodePool for these pods", e)
	}
	w.events++
	for i := range w.states {
		w.states[i].fewestReady = w.states[i].ready
	}
	w.hasSlowPods = w.hasSlowPods || e.Verb == SlowPods
	w.event = currentEvent{
		podsAreSlow: w.hasSlowPods || e.Verb == Upgrade && !w.Mode.UpgradesHavePromptPods,
		isRetiring:  e.Verb == Retire || w.event.isRetiring && len(w.nodesWith(model.Retiring)) > 0,
	}
	switch e.Verb {
	case SlowPods:
	case Upgrade:
		w.event.upgrade = upgrade{atOnce: max(e.AtOnce, 1), isChoosing: true}
	case Replace:
		replaceNodes(w, nodes)
	case Drain:
		drainNodes(w, nodes, 0)
	case Retire:
		retireNodes(w, nodes)
	case Outage:
		failNodes(w, nodes, by)
	case Recover:
		recoverNodes(w)
	case Remove:
		removeNodes(w, nodes, by)
	case AddNode:
		addNode(w, e.Value)
	default:
		changeWorkloads(w, e)
	}
	for _, o := range w.owners {
		w.reconcile(o)
	}
	return nil
}

// startEvent begins the deployment, which is the first event.
func (w *World) startEvent() {
	for _, o := range w.owners {
		w.states[o.index].fewestReady = w.countPods(o, func(pod model.Pod) bool { return pod.Phase == model.Ready })
		w.reconcile(o)
	}
}

func changeWorkloads(w *World, e Event) {
	for _, o := range w.owners {
		switch s := &w.states[o.index]; {
		case !e.ActsOn(o.Deployed):
		case e.Verb == Scale:
			s.replicas = e.Replicas
		case e.IsRollout():
			s.revision++
			restartHooks(w, o)
			if stated, isOutOfBounds := o.AppliedReplicas(); e.Verb == Apply && isOutOfBounds {
				s.replicas, s.isOutOfBounds = stated, true
			}
		default:
			if o.set != nil {
				s.pending = nil // they are made anew, in order
			}
			w.deleteWhere(o, func(pod model.Pod) bool {
				w.replace(o, pod)
				return true
			})
		}
	}
}

func nodesOf(w *World, e Event) (hit []int, err error) {
	nodes := w.State.Nodes
	if e.Verb == Retire && e.Key+e.Value == "" {
		if !w.IsAutoscaled() {
			return nil, fmt.Errorf("step %s: no node of these pods is autoscaled; name a node or a zone", e)
		}
		return w.AutoscaledNodes(), nil
	}
	// A node need not have a label for its name.
	if node, isName := nodes.Find(e.Value); isName && (e.Key == "" || e.Key == corev1.LabelHostname) {
		return []int{node}, nil
	}
	key := cmp.Or(e.Key, corev1.LabelTopologyZone)
	what := "the label " + phrase.Quote(e.Key+"="+e.Value)
	switch {
	case e.Verb == Drain, e.Verb == Replace:
		key = model.EachNode
		what = "the name " + phrase.Quote(e.Value)
	case e.Key == "":
		what = "the name or zone " + phrase.Quote(e.Value)
	}
	topology, known := nodes.Topology(key), map[string]bool{}
	candidates := nodes.InZoneOrder()
	if e.Verb == Outage && key != corev1.LabelHostname { // no new node can come there either
		candidates = slices.Concat(candidates, nodes.Offers())
	}
	for _, node := range candidates {
		if domain := topology.Domain[node]; domain != model.Absent {
			known[topology.Values[domain]] = true
			if topology.Values[domain] == e.Value {
				hit = append(hit, node)
			}
		}
	}
	switch {
	case len(hit) > 0:
		return hit, nil
	case len(known) == 0:
		return nil, fmt.Errorf("step %s: no node has %s, nor that key with any value", e, what)
	}
	values := slices.Sorted(maps.Keys(known))
	return nil, fmt.Errorf("step %s: no node has %s; there are %s", e, what, phrase.Some(values, 8))
}
