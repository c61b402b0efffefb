// Package story holds the model of the controllers to what real ones do in random stories. The conformance
// module plays them on a live control plane, and a test of package actor replays a recording of that.
package story

import (
	"fmt"
	"math/rand/v2"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/spread/sim"
)

// Count is how many stories there are.
const Count = 64

// Label is on a story's nodes, and its pods select it, so that all stories can share one control plane.
const Label = "example.com/story"

// Rack is a label that all but one node of a story's first zone have.
const Rack = "example.com/rack"

const (
	zone = corev1.LabelTopologyZone
	host = corev1.LabelHostname
)

// Classes are the storage classes of every story.
var Classes = []*storagev1.StorageClass{
	{
		ObjectMeta:        metav1.ObjectMeta{Name: "late"},
		Provisioner:       "disk.example.com",
		VolumeBindingMode: ptr.To(storagev1.VolumeBindingWaitForFirstConsumer),
	},
	{ObjectMeta: metav1.ObjectMeta{Name: "early"}, Provisioner: "disk.example.com"},
}

// A Story is one workload, named web, on a few nodes, and what then happens.
type Story struct {
	// Name is also its namespace.
	Name     string
	Nodes    []corev1.Node
	Workload runtime.Object
	Budget   *policyv1.PodDisruptionBudget
	Events   []actor.Event
}

type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, options ...T) T { return options[d.IntN(len(options))] }

// New returns the story for a seed. The recording holds seeds only, so a change here needs a new one.
func New(seed int) Story {
	d := dice{rand.New(rand.NewPCG(uint64(seed), 2))}
	s := d.nodes(fmt.Sprint("s", seed))
	s.Workload = d.workload(s.Name)
	if _, isJob := s.Workload.(*batchv1.Job); isJob {
		s.Events = []actor.Event{
			{Verb: actor.Outage, Key: zone, Value: s.Nodes[0].Labels[zone]},
			{Verb: actor.Recover},
		}
		return s
	}
	if d.oneIn(2) {
		s.Budget = d.budget(s.Name)
	}
	s.Events = d.events(s)
	return s
}

func (d dice) nodes(name string) Story {
	return OnNodes(name, pick(d, []int{1, 1, 1}, []int{2, 1, 1}, []int{2, 2}, []int{2, 1}, []int{4, 1})...)
}

// OnNodes returns a story that has only its nodes, so many in each zone. Their names and zones begin with its name.
func OnNodes(name string, zones ...int) Story {
	s := Story{Name: name, Nodes: sim.Zones(zones...)}
	for i := range s.Nodes {
		node := &s.Nodes[i]
		node.Name = s.Name + "-" + node.Name
		node.Labels[host] = node.Name
		node.Labels[Label] = s.Name
		node.Labels[corev1.LabelTopologyRegion] = s.Name
		node.Labels[zone] = s.Name + "-" + node.Labels[zone]
		if i == 0 || i < 3 && len(s.Nodes) == 5 {
			node.Labels[Rack] = s.Name
		}
	}
	return s
}

func (d dice) budget(namespace string) *policyv1.PodDisruptionBudget {
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Name: "web", Namespace: namespace}}
	budget.Spec.Selector = selector()
	amount := ptr.To(intstr.Parse(pick(d, "1", "1", "2", "50%")))
	limit := pick(d, &budget.Spec.MinAvailable, &budget.Spec.MaxUnavailable)
	*limit = amount
	return budget
}

// Objects returns what the model needs, other than the nodes.
func (s Story) Objects() []runtime.Object {
	objects := []runtime.Object{s.Workload, Classes[0], Classes[1]}
	if s.Budget != nil {
		objects = append(objects, s.Budget)
	}
	return objects
}

func selector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}
}

func (d dice) workload(name string) runtime.Object {
	meta := metav1.ObjectMeta{Name: "web", Namespace: name}
	replicas := 2 + d.Int32N(3)
	switch d.IntN(10) {
	case 0:
		return d.job(meta)
	case 1, 2, 3:
		return d.statefulSet(meta, replicas)
	}
	return d.deployment(meta, replicas)
}

func (d dice) job(meta metav1.ObjectMeta) *batchv1.Job {
	job := &batchv1.Job{ObjectMeta: meta, Spec: batchv1.JobSpec{
		// Its controller waits 10 s after losing one pod, and twice as long for each further one.
		Parallelism:  ptr.To[int32](2),
		BackoffLimit: ptr.To[int32](100),
		Template:     d.template(meta.Namespace, ""),
	}}
	job.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	job.Spec.PodReplacementPolicy = pick(d, nil, ptr.To(batchv1.Failed))
	return job
}

func (d dice) statefulSet(meta metav1.ObjectMeta, replicas int32) *appsv1.StatefulSet {
	set := &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
		Replicas: &replicas,
		Selector: selector(),
		Template: d.template(meta.Namespace, ""),
	}}
	set.Spec.PodManagementPolicy = pick(d, appsv1.OrderedReadyPodManagement, appsv1.ParallelPodManagement)
	if class := pick(d, "", "late", "late", "early"); class != "" {
		addVolumes(set, class)
	}
	return set
}

func addVolumes(set *appsv1.StatefulSet, class string) {
	claim := corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "data"}}
	claim.Spec.StorageClassName = &class
	claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	claim.Spec.Resources.Requests = corev1.ResourceList{"storage": resource.MustParse("1Gi")}
	set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{claim}
}

func (d dice) deployment(meta metav1.ObjectMeta, replicas int32) *appsv1.Deployment {
	deployment := &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
		Replicas: &replicas,
		Selector: selector(),
		Template: d.template(meta.Namespace, appsv1.DefaultDeploymentUniqueLabelKey),
	}}
	byDefault := appsv1.DeploymentStrategy{}
	withoutSurge := appsv1.DeploymentStrategy{RollingUpdate: &appsv1.RollingUpdateDeployment{
		MaxSurge:       ptr.To(intstr.FromInt32(0)),
		MaxUnavailable: ptr.To(intstr.FromInt32(1)),
	}}
	recreate := appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
	deployment.Spec.Strategy = pick(d, byDefault, byDefault, withoutSurge, recreate)
	return deployment
}

func (d dice) template(name, revisionKey string) corev1.PodTemplateSpec {
	const hard, soft = corev1.DoNotSchedule, corev1.ScheduleAnyway
	spec := corev1.PodSpec{
		NodeSelector: map[string]string{Label: name},
		Containers:   []corev1.Container{{Name: "main", Image: "example.invalid/app"}},
	}
	for _, key := range pick(d, []string{zone}, []string{zone}, []string{host}, []string{zone, host}, nil) {
		c := corev1.TopologySpreadConstraint{MaxSkew: 1, TopologyKey: key, LabelSelector: selector()}
		c.WhenUnsatisfiable = pick(d, hard, hard, hard, soft)
		c.NodeTaintsPolicy = pick(d, nil, ptr.To(corev1.NodeInclusionPolicyHonor))
		if revisionKey != "" && d.oneIn(2) {
			c.MatchLabelKeys = []string{revisionKey}
		}
		spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, c)
	}
	switch d.IntN(10) {
	case 0, 1:
		terms := []corev1.PodAffinityTerm{{TopologyKey: pick(d, host, host, zone), LabelSelector: selector()}}
		antiAffinity := &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}
		spec.Affinity = &corev1.Affinity{PodAntiAffinity: antiAffinity}
	case 2:
		spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}}
	case 3:
		spec.Tolerations = []corev1.Toleration{{
			Key:      corev1.TaintNodeUnreachable,
			Operator: corev1.TolerationOpExists,
			Effect:   corev1.TaintEffectNoExecute,
		}}
	}
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: selector().MatchLabels}, Spec: spec}
}

// events has no scaling after a rollout, which may have stalled: the model does not share out replicas among revisions.
func (d dice) events(s Story) (events []actor.Event) {
	used := map[actor.Verb]bool{}
	for len(events) < 3 {
		node := pick(d, s.Nodes...)
		e := pick(d,
			actor.Event{Verb: actor.Scale, Replicas: 1 + d.IntN(5)},
			actor.Event{Verb: actor.Rollout},
			actor.Event{Verb: actor.Rollout},
			actor.Event{Verb: actor.DeletePods},
			actor.Event{Verb: actor.Drain, Value: node.Name},
			actor.Event{Verb: actor.Drain, Value: node.Name},
			actor.Event{Verb: actor.Outage, Key: zone, Value: node.Labels[zone]},
			actor.Event{Verb: actor.Outage, Key: Rack, Value: s.Name},
			actor.Event{Verb: actor.Recover},
			actor.Event{Verb: actor.Recover},
			actor.Event{Verb: actor.Remove, Value: node.Name},
		)
		switch {
		case used[e.Verb], used[actor.Remove] && !e.IsForWorkloads():
		case e.Verb == actor.Scale && used[actor.Rollout]:
		case e.Verb == actor.Recover && !used[actor.Drain] && !used[actor.Outage]:
		default:
			used[e.Verb] = true
			events = append(events, e)
		}
	}
	return events
}
