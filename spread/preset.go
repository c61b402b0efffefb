package spread

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/kube/workload"
)

// RequireZones returns the list that keeps a workload up when a zone fails: a
// hard constraint on zones, and a soft one on nodes. It is what topospread
// suggest writes on three zones. [Builder.ForKind] says how it fits each kind.
//
// It guarantees that a Deployment or StatefulSet with two or more replicas
// keeps a ready pod when any one node or zone fails, and that its rollouts and
// drains finish. With [Budget], it also keeps one through a node upgrade.
//
// It needs Kubernetes 1.27 or later, and nodes for the pods in two zones. It
// needs a third zone to keep a majority of the pods, and to replace those of a
// Deployment while a zone is down. With [Budget] it needs two nodes in each
// zone, or a drain can wait for a replacement that has nowhere to go. So can an
// upgrade that drains all of a zone's nodes at once, if a StatefulSet has more
// pods than nodes there.
//
// It costs a Pending pod wherever the only other choice is an uneven spread. A
// pod whose zone is full waits, even if another zone has room. With nodes in
// one zone only one pod runs, and on nodes without the zone label none does.
// Where that is too much, use [PreferZones].
func RequireZones() Builder {
	// Without minDomains, the first node that an autoscaler adds would take every pod.
	// Without Honor, a zone that is down would keep the replacements of its pods from running.
	zones := Across(Zone).WithMinDomains(2).WithNodeTaintsPolicy(Honor)
	return preset(zones, preferably(Hostname))
}

// PreferZones returns the list that spreads a workload as far as the cluster
// allows: a soft constraint on zones, and one on nodes.
// [Builder.ForKind] says how it fits each kind.
//
// It guarantees that no pod is left Pending for its sake, on any cluster.
//
// It needs Kubernetes 1.27 or later, and the zone label on the nodes. The
// scheduler gives a node without that label no score for either constraint.
//
// It costs the guarantee of [RequireZones]. The pods are likely to survive the
// loss of a zone, but all of them go to one zone while the others are full.
func PreferZones() Builder {
	return preset(preferably(Zone), preferably(Hostname))
}

func preferably(topologyKey string) Constraint {
	return Across(topologyKey).WithWhenUnsatisfiable(ScheduleAnyway)
}

// preset makes a list that is written for a Deployment, and that [Builder.ForKind] fits to other kinds.
func preset(constraints ...Constraint) Builder {
	b := New()
	for _, c := range constraints {
		c = c.WithMatchLabelKeys(PodTemplateHash)
		c.byKind = kindDependence{presence: true, revisionKey: true, taintsPolicy: true}
		b = b.Add(c)
	}
	return b
}

// A kindDependence names the parts of a preset's constraint that the workload's kind has yet to decide.
// A setter takes its own part out, so what the caller sets holds for every kind.
type kindDependence struct{ presence, revisionKey, taintsPolicy bool }

// ForKind fits the constraints that come from a preset to a kind of workload,
// such as "StatefulSet". Other constraints stay as they are, and so does all if
// kind is empty.
//
//   - A Deployment counts only the pods of one revision, by [PodTemplateHash], and an Argo Rollout by its own
//     label. No other kind runs new pods beside the old ones that they replace, so none gets such a key.
//   - A StatefulSet gets no nodeTaintsPolicy. With [Honor], a pod that starts while a zone is down
//     would go to another zone, and its volume would keep it there.
//   - A DaemonSet gets no constraints, since each of its pods is tied to a node.
//
// [Builder.Apply] and [Builder.Merge] call it with the object's kind, or for a
// Pod with its controller's. The final calls that see no kind give a
// Deployment's list, as do [Builder.Spec] and JSON. For another kind, call ForKind first.
func (b Builder) ForKind(kind string) Builder {
	if kind == "" || !b.dependsOnKind() {
		return b
	}
	fitted := make([]Constraint, 0, len(b.constraints))
	for _, c := range b.constraints {
		if c.byKind.presence && kind == workload.DaemonSet.Name {
			continue
		}
		fitted = append(fitted, c.forKind(kind))
	}
	b.constraints = fitted
	return b
}

func (b Builder) dependsOnKind() bool {
	return slices.ContainsFunc(b.constraints, func(c Constraint) bool { return c.byKind != kindDependence{} })
}

func (c Constraint) forKind(kind string) Constraint {
	pods := workload.Pods{Kind: workload.Lookup("", kind), IsRollout: kind == workload.RolloutKind}
	if key := pods.RevisionKey(); c.byKind.revisionKey && key != PodTemplateHash {
		c = c.WithoutMatchLabelKeys(PodTemplateHash)
		if key != "" && !slices.Contains(c.api.MatchLabelKeys, key) {
			c = c.WithMatchLabelKeys(key)
		}
	}
	if c.byKind.taintsPolicy && kind == workload.StatefulSet.Name {
		c = c.WithoutNodeTaintsPolicy()
	}
	c.byKind = kindDependence{}
	return c
}

// fitTo is [Builder.ForKind] for an object. It also returns the pods as the list is to count them.
func (b Builder) fitTo(obj runtime.Object, pods workload.Pods) (Builder, workload.Pods) {
	if !b.dependsOnKind() {
		return b, pods
	}
	kind := kindOf(obj, pods)
	if pod, hasMetadata := obj.(metav1.Object); hasMetadata && pods.Kind == workload.Pod {
		if controller := metav1.GetControllerOfNoCopy(pod); controller != nil {
			kind = controller.Kind
		}
		// A StatefulSet's pods are counted together, whatever their revision.
		pods.Labels = maps.Clone(pods.Labels)
		delete(pods.Labels, appsv1.ControllerRevisionHashLabelKey)
	}
	return b.ForKind(kind), pods
}

// kindOf does not ask a typed object, whose kind field is usually empty.
func kindOf(obj runtime.Object, pods workload.Pods) string {
	if u, isUnstructured := obj.(*unstructured.Unstructured); isUnstructured {
		return u.GetKind()
	}
	return pods.Kind.Name
}
