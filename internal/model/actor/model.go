// Package actor is a model of all that moves pods and nodes, with a file for each [Actor]. A [World] moves on in
// small steps, and wherever a real cluster could go several ways it asks a chooser.
//
// A path names the code that is modeled. It is in kubernetes/kubernetes, unless said otherwise.
//
// At first a pod that gets a live node is ready at once, and one that is deleted there is gone at once, while
// a controller may act later than it could. After the event [SlowPods], and during an [Upgrade], pods take any time.
package actor

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/model/pool"
	"github.com/topospread/topospread/internal/model/scheduler"
)

// MaxPods is the most pods that a model takes.
const MaxPods = 300_000

// A Config says what to model.
type Config struct {
	Inventory *inventory.Inventory
	// Workloads are those that take part, in the order in which they are deployed.
	Workloads []*inventory.Deployed
	Nodes     *model.Nodes
	// Occupied, if set, is what other pods take of each node. They stay where they are.
	Occupied []model.Usage
	Profiles map[string]scheduler.Profile
	// Pools is nil if no node comes or goes. It must be of the same nodes.
	Pools    *pool.Pools
	Features validation.Features
}

// shared is what all the forks of a world have in common. It serves one goroutine.
type shared struct {
	Config
	owners    []*owner
	scheduler *scheduler.Scheduler
	claims    *model.Claims
	symmetry  symmetry
	// zonesOfNodes is for the list zonesFor.
	zonesOfNodes []int32
	zonesFor     *model.Nodes
	// moves, numbers and ordinals are only kept so that each step need not make them anew.
	moves    []move
	numbers  []int
	ordinals []ordinalState
	// movesOf, if set, is the world whose next moves those are.
	movesOf *World
	// OnBind, if set, is called for each pod that gets a node.
	OnBind func()
}

// An owner is the controller of one workload, as far as that never changes. What changes is in an ownerState.
type owner struct {
	*inventory.Deployed
	shared    *shared
	index     int
	set       *appsv1.StatefulSet
	templates map[templateKey]*model.Template
	hook      inventory.Hook
	// hasPerPodLabels says that a selector looks at a label that differs for each pod.
	hasPerPodLabels bool
	// firstLabels are those of the running pods whose template is the workload's.
	firstLabels map[string]string
	// budgets select all the workload's pods, and partialBudgets only the pods with certain labels.
	budgets, partialBudgets []*Budget
}

type templateKey struct{ revision, ordinal int }

// New returns a world with the running pods in their places, before any controller has acted.
func New(config Config) *World {
	m := &shared{
		Config:    config,
		scheduler: scheduler.New(config.Profiles, config.Features),
		claims:    model.NewClaims(config.Inventory.Storage),
	}
	w := &World{shared: m, states: make([]ownerState, len(config.Workloads))}
	for i, wl := range config.Workloads {
		o := &owner{Deployed: wl, shared: m, index: i, templates: map[templateKey]*model.Template{}}
		o.set, o.hook = wl.AsMade(), wl.Hook()
		m.owners = append(m.owners, o)
		w.states[i] = ownerState{replicas: wl.Replicas}
	}
	m.findBudgets()
	for _, o := range m.owners {
		o.hasPerPodLabels = o.set != nil && o.looksAtPerPodLabels()
		o.findFirstLabels()
	}
	w.State = model.NewState(m.withOffers().Detached(), len(m.owners))
	for node := range config.Occupied {
		*w.State.Usage(node) = config.Occupied[node]
	}
	occupyOffers(w)
	for _, o := range m.owners {
		bindRunningPods(w, o)
	}
	w.startEvent()
	return w
}

func (o *owner) looksAtPerPodLabels() bool {
	var keys []string
	var requirements []metav1.LabelSelectorRequirement
	for _, constraint := range o.Spec.TopologySpreadConstraints {
		keys = append(keys, constraint.MatchLabelKeys...)
		requirements = append(requirements, workload.Requirements(constraint.LabelSelector)...)
	}
	for _, b := range o.partialBudgets {
		requirements = append(requirements, workload.Requirements(b.Spec.Selector)...)
	}
	for _, r := range requirements {
		keys = append(keys, r.Key)
	}
	return slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(o.Kind.PerPodLabels, key) })
}

// template returns the template of the pod with a revision and an ordinal.
func (o *owner) template(revision, ordinal int) *model.Template {
	key := templateKey{revision, 0}
	if o.hasPerPodLabels {
		key.ordinal = ordinal
	}
	if known := o.templates[key]; known != nil {
		return known
	}
	labels := o.PodLabels()
	for _, label := range model.RevisionLabels(o.Kind) {
		switch {
		case revision == 0 && o.firstLabels[label] != "":
			labels[label] = o.firstLabels[label]
		case strings.HasSuffix(label, "job-name"):
			labels[label] = o.Meta.GetName()
		default: // it differs from one workload and revision to the next
			labels[label] = fmt.Sprint(o.KindName, "-", o.Meta.GetName(), "-", revision)
		}
	}
	if o.hasPerPodLabels {
		labels[appsv1.StatefulSetPodNameLabel] = fmt.Sprint(o.set.Name, "-", ordinal)
		labels[appsv1.PodIndexLabel] = strconv.Itoa(ordinal)
	}
	spec := *o.Spec
	spec.TopologySpreadConstraints = o.Constraints()
	o.templates[key] = o.newTemplate(labels, &spec, revision, 0)
	for _, device := range o.shared.devicesOf(o.templates[key]) {
		delete(o.templates[key].Usage.Others, device) // it is not among what a node has
	}
	return o.templates[key]
}

func (o *owner) newTemplate(labels map[string]string, spec *corev1.PodSpec, revision, variant int) *model.Template {
	inv, namespace := o.shared.Inventory, o.Namespace()
	namespaceLabels, _ := inv.NamespaceLabels(namespace)
	if o.Kind == workload.DaemonSet {
		spec = asDaemonPod(*spec)
	}
	return model.Template{
		Identity:        model.Identity{Namespace: namespace, Labels: labels, NamespaceLabels: namespaceLabels},
		Spec:            spec,
		DefaultSelector: model.DefaultSelector(o.Deployed.Workload, labels, inv.Services[namespace]),
		Revision:        revision,
		Variant:         variant,
		ClaimsOf:        o.shared.claims.Of(namespace, spec, o.set),
		IsDaemon:        o.Kind == workload.DaemonSet,
	}.Complete()
}

// Rolls reports whether a kind has rollouts.
func Rolls(kind *workload.Kind) bool {
	return kind == workload.Deployment || kind == workload.StatefulSet || kind == workload.Custom
}

// Scales reports whether a kind has replicas.
func Scales(kind *workload.Kind) bool {
	return Rolls(kind) || kind == workload.ReplicaSet || kind == workload.ReplicationController
}
