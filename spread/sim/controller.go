package sim

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/scheduler"
	"github.com/topospread/topospread/internal/workload"
)

// A controller keeps one workload's pods as they should be.
type controller struct {
	workload.Workload
	run      *run
	replicas int
	// revisions has the oldest first.
	revisions []*revision
	// slots holds a StatefulSet's pods by ordinal and a DaemonSet's by node, nil where there is none.
	// The pods of other kinds are in their revisions.
	slots []*pod
}

// A revision is one version of the pod template: a Deployment's ReplicaSet.
type revision struct {
	group *scheduler.Group
	pods  []*pod
	// variants are the groups of single pods, whose own labels the constraints look at.
	variants []*scheduler.Group
}

func newController(r *run, w workload.Workload) *controller {
	c := &controller{Workload: w, run: r}
	c.replicas, _ = w.Replicas()
	c.revise()
	return c
}

func (c *controller) latest() *revision { return c.revisions[len(c.revisions)-1] }

func (c *controller) revise() {
	labels, spec := maps.Clone(c.Labels), *c.Spec
	if labels == nil {
		labels = map[string]string{}
	}
	shared := c.Kind.SharedLabels
	if c.Kind == workload.Custom {
		shared = []string{"rollouts-pod-template-hash"}
	}
	// The values differ from one workload and revision to the next. A Job's name is its own.
	for _, key := range shared {
		if labels[key] = fmt.Sprint(c.KindName, "-", c.Meta.GetName(), "-", len(c.revisions)); strings.HasSuffix(key, "job-name") {
			labels[key] = c.Meta.GetName()
		}
	}
	if spec.TopologySpreadConstraints = c.Constraints(); c.Kind == workload.DaemonSet {
		asDaemonPod(&spec)
	}
	template := scheduler.Template{Namespace: c.Namespace(), Labels: labels, Spec: &spec, Defaults: c.run.Defaults}
	if c.Kind == workload.Custom || c.ControllerSelects() {
		// A Deployment's pods belong to a ReplicaSet, which selects one revision.
		if c.Kind == workload.StatefulSet {
			shared = nil
		}
		template.DefaultSelector = workload.Merged(c.OwnSelector(), shared, labels)
	}
	for i, service := range c.run.services {
		if c.SelectedBy(&c.run.services[i]) {
			template.DefaultSelector = append(template.DefaultSelector, workload.Requirements(&metav1.LabelSelector{MatchLabels: service.Spec.Selector})...)
		}
	}
	c.revisions = append(c.revisions, &revision{group: c.run.cluster.NewGroup(template)})
}

// newPod creates the pod with an ordinal. It shares its revision's group unless a constraint looks at a label that is its alone.
func (c *controller) newPod(rev *revision, ordinal int) *pod {
	template := rev.group.Template
	for _, constraint := range template.Spec.TopologySpreadConstraints {
		keys := slices.Clone(constraint.MatchLabelKeys)
		for _, e := range workload.Requirements(constraint.LabelSelector) {
			keys = append(keys, e.Key)
		}
		if c.Kind == workload.StatefulSet && slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(c.Kind.PerPodLabels, key) }) {
			template.Labels = maps.Clone(template.Labels)
			template.Labels[appsv1.StatefulSetPodNameLabel] = fmt.Sprint(c.Meta.GetName(), "-", ordinal)
			template.Labels[appsv1.PodIndexLabel] = strconv.Itoa(ordinal)
			rev.variants = append(rev.variants, c.run.cluster.NewGroup(template))
			return c.run.newPod(rev.variants[len(rev.variants)-1])
		}
	}
	return c.run.newPod(rev.group)
}

// adopt takes over a running pod as one of the current revision.
func (c *controller) adopt(name string, index int) {
	slot := index
	if c.Kind == workload.StatefulSet {
		slot, _ = strconv.Atoi(name[strings.LastIndex(name, "-")+1:])
	}
	p := c.newPod(c.latest(), slot)
	switch {
	case c.Kind != workload.StatefulSet && c.Kind != workload.DaemonSet:
		c.latest().pods = append(c.latest().pods, p)
	case slot >= MaxPods || c.slot(slot) != nil:
		return
	default:
		c.slots[slot] = p
	}
	c.run.bind(p, index)
}

// slot returns the pod in a slot, for which it makes room.
func (c *controller) slot(i int) *pod {
	for len(c.slots) <= i {
		c.slots = append(c.slots, nil)
	}
	return c.slots[i]
}

// sync acts until the controller is done or stuck, and reports whether any pod got or left a node.
func (c *controller) sync() bool {
	switch c.Kind {
	case workload.StatefulSet:
		return c.syncStatefulSet()
	case workload.DaemonSet:
		return c.syncDaemonSet()
	}
	return c.syncReplicas()
}

// lose forgets the pods that evicted says are gone. Nothing replaces a bare Pod, and a drain spares a DaemonSet's.
func (c *controller) lose(evicted func(*pod) bool) {
	for _, rev := range c.revisions {
		before := len(rev.pods)
		if rev.pods = slices.DeleteFunc(rev.pods, evicted); c.Kind == workload.Pod {
			c.replicas -= before - len(rev.pods)
			continue
		}
		// Each ReplicaSet replaces its own, an outgoing one too.
		for len(rev.pods) < before {
			rev.pods = append(rev.pods, c.run.newPod(rev.group))
		}
	}
	for i, p := range c.slots {
		if (c.Kind != workload.DaemonSet || c.isDown(i)) && evicted(p) {
			c.slots[i] = nil
		}
	}
}

func (c *controller) placement() Placement {
	out := Placement{Kind: c.KindName, Namespace: c.Namespace(), Name: c.Meta.GetName(), Nodes: map[string]int{}}
	var own []*scheduler.Group
	pods := slices.Clone(c.slots)
	for _, rev := range c.revisions {
		own, pods = append(append(own, rev.group), rev.variants...), append(pods, rev.pods...)
	}
	var stuck *pod
	var wanted []int // the nodes of a DaemonSet's Pending pods
	for i, p := range pods {
		switch {
		case p == nil:
		case p.node == pending:
			if out.Pending, stuck = out.Pending+1, p; c.Kind == workload.DaemonSet {
				wanted = append(wanted, i)
			}
		case c.isDown(p.node):
			out.Pending++
			out.Reason, out.Advice = "the pods tolerate an unreachable node's taint, so some are bound to one and never start", []string{"tolerate only the taints that the pods need to"}
		default:
			if out.Nodes[c.run.cluster.Node(p.node).Name]++; !c.isCurrent(p) {
				out.Outdated++
			}
		}
	}
	if c.Kind == workload.StatefulSet {
		out.Waiting = max(c.replicas-len(slices.DeleteFunc(pods, func(p *pod) bool { return p == nil })), 0)
	}
	spreads := c.run.cluster.Spreads(c.latest().group, own)
	if c.Kind != workload.DaemonSet { // skew means nothing for one pod to a node
		out.measure(spreads, len(c.Spec.TopologySpreadConstraints) == 0)
	} else {
		out.measure(nil, false)
	}
	if stuck != nil {
		var refusals []scheduler.Refusal
		out.Reason, refusals = c.run.cluster.Explain(stuck.group, wanted)
		out.Advice = advise(refusals, spreads)
	}
	return out
}

// isCurrent reports whether a pod is of the latest revision. The groups of a revision share their spec.
func (c *controller) isCurrent(p *pod) bool { return p.group.Spec == c.latest().group.Spec }
