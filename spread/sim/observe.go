package sim

import (
	"cmp"
	"encoding/json"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/scheduler"
	"github.com/topospread/topospread/internal/workload"
)

// Observe returns how running pods are spread, under the step name "now", from
// Nodes and Pods in any order. It groups pods by their controller, a
// ReplicaSet's by its Deployment, and takes the constraints of the newest.
// Finished and terminating pods do not count.
//
// Of pods that are alike it keeps one, and the names of the others, so objects can be a stream.
// Since it cannot know the scheduler's configuration, it measures pods without
// constraints against the system's defaults.
func Observe(objects iter.Seq[runtime.Object]) Snapshot {
	cluster := scheduler.New(nil)
	var sets podSets
	if objects == nil {
		objects = slices.Values([]runtime.Object{})
	}
	for obj := range objects {
		if pod, ok := workload.As[corev1.Pod](obj, "Pod"); ok {
			sets.add(pod)
		} else if node, ok := workload.As[corev1.Node](obj, "Node"); ok {
			if _, known := cluster.Find(node.Name); !known {
				cluster.AddNode(node.DeepCopy())
			}
		}
	}
	groups, byOwner := map[*podSet]*scheduler.Group{}, map[owner][]*podSet{}
	for _, set := range sets.all {
		groups[set], byOwner[set.owner] = cluster.NewGroup(set.template()), append(byOwner[set.owner], set)
		for _, member := range set.members {
			if index, known := cluster.Find(member.node); known {
				cluster.Bind(groups[set], index)
			}
		}
	}
	snapshot := Snapshot{Step: "now", Workloads: []Placement{}}
	for _, o := range slices.SortedFunc(maps.Keys(byOwner), owner.compare) {
		snapshot.Workloads = append(snapshot.Workloads, observed(cluster, byOwner[o], groups))
	}
	return snapshot
}

func observed(cluster *scheduler.Cluster, sets []*podSet, groups map[*podSet]*scheduler.Group) Placement {
	newest := slices.MaxFunc(sets, func(a, b *podSet) int { return a.created.Compare(b.created) })
	out := Placement{Kind: newest.owner.kind, Namespace: newest.owner.namespace, Name: newest.owner.name, Nodes: map[string]int{}}
	var own []*scheduler.Group
	for _, set := range sets {
		own, out.Reason = append(own, groups[set]), cmp.Or(out.Reason, set.reason)
		for _, member := range set.members {
			if member.node == "" {
				out.Pending++
			} else if out.Nodes[member.node]++; set.revision() != newest.revision() {
				out.Outdated++
			}
		}
	}
	var spreads []scheduler.Spread
	if out.Kind != workload.DaemonSet.Name {
		spreads = cluster.Spreads(groups[newest], own)
	}
	out.measure(spreads, len(newest.first.Spec.TopologySpreadConstraints) == 0)
	if refusals := scheduler.RefusalsIn(out.Reason); len(refusals) > 0 {
		out.Advice = advise(refusals, spreads)
	}
	return out
}

type owner struct{ kind, namespace, name string }

func (o owner) compare(other owner) int {
	return cmp.Or(cmp.Compare(o.namespace, other.namespace), cmp.Compare(o.name, other.name), cmp.Compare(o.kind, other.kind))
}

func ownerOf(pod *corev1.Pod) owner {
	namespace, controller := cmp.Or(pod.Namespace, metav1.NamespaceDefault), metav1.GetControllerOfNoCopy(pod)
	if controller == nil || controller.Kind == "Node" { // a static pod
		return owner{workload.Pod.Name, namespace, pod.Name}
	}
	// A Deployment names a ReplicaSet after itself and the hash.
	name, isRevision := strings.CutSuffix(controller.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
	if isRevision && controller.Kind == workload.ReplicaSet.Name {
		return owner{workload.Deployment.Name, namespace, name}
	}
	return owner{controller.Kind, namespace, controller.Name}
}

// A podSet is running pods of one owner that have the same labels, apart from those that differ for each pod.
type podSet struct {
	owner   owner
	first   *corev1.Pod
	labels  map[string]string
	members []member
	created time.Time // of the newest
	reason  string    // why one is Pending
}

type member struct{ name, node string }

type podSets struct {
	all   []*podSet
	index map[podSetKey]*podSet
}

type podSetKey struct {
	owner  owner
	labels string
}

func (s *podSets) add(pod *corev1.Pod) {
	if pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return
	}
	labels := workload.SharedLabels(pod.Labels)
	spelt, _ := json.Marshal(labels) // strings always encode, and the keys come sorted
	key := podSetKey{ownerOf(pod), string(spelt)}
	set := s.index[key]
	if set == nil {
		if s.index == nil {
			s.index = map[podSetKey]*podSet{}
		}
		set = &podSet{owner: key.owner, first: pod.DeepCopy(), labels: labels}
		s.index[key], s.all = set, append(s.all, set)
	}
	if set.members = append(set.members, member{pod.Name, pod.Spec.NodeName}); pod.CreationTimestamp.After(set.created) {
		set.created = pod.CreationTimestamp.Time
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && pod.Spec.NodeName == "" {
			set.reason, _, _ = strings.Cut(condition.Message, " no new claims")
			set.reason, _, _ = strings.Cut(set.reason, " preemption:")
		}
	}
}

func (s *podSet) revision() string {
	return s.labels[appsv1.DefaultDeploymentUniqueLabelKey] + s.labels[appsv1.ControllerRevisionHashLabelKey]
}

func (s *podSet) template() scheduler.Template {
	w, _, _ := workload.Of(s.first)
	spec := s.first.Spec
	spec.TopologySpreadConstraints = w.Constraints()
	t := scheduler.Template{Namespace: s.owner.namespace, Labels: s.labels, Spec: &spec}
	if w.ControllerSelects() {
		t.DefaultSelector = workload.Requirements(&metav1.LabelSelector{MatchLabels: s.labels})
	}
	return t
}
