package cluster

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelpers "k8s.io/component-helpers/resource"
)

// Resources has CPU in millicores, and the others in their own units.
type Resources struct {
	CPU, Memory, Pods int64
	// Others is never changed, so that copies can share it.
	Others map[corev1.ResourceName]int64
}

func resourcesOf(list corev1.ResourceList) (r Resources) {
	for name, quantity := range list {
		switch name {
		case corev1.ResourceCPU:
			r.CPU = quantity.MilliValue()
		case corev1.ResourceMemory:
			r.Memory = quantity.Value()
		case corev1.ResourcePods:
			r.Pods = quantity.Value()
		default:
			r.add(Resources{Others: map[corev1.ResourceName]int64{name: quantity.Value()}}, 1)
		}
	}
	return r
}

func (r *Resources) add(other Resources, times int64) {
	r.CPU += times * other.CPU
	r.Memory += times * other.Memory
	r.Pods += times * other.Pods
	if len(other.Others) == 0 {
		return
	}
	sums := make(map[corev1.ResourceName]int64, len(other.Others))
	maps.Copy(sums, r.Others)
	for name, amount := range other.Others {
		sums[name] += times * amount
	}
	r.Others = sums
}

// Usage is what a pod asks for, or all the pods of a node.
type Usage struct {
	Resources
	// The scheduler's score takes a container without a request to ask for a little.
	ScoredCPU, ScoredMemory int64
}

// Add adds other, so many times.
func (u *Usage) Add(other *Usage, times int64) {
	u.add(other.Resources, times)
	u.ScoredCPU += times * other.ScoredCPU
	u.ScoredMemory += times * other.ScoredMemory
}

var assumedRequests = corev1.ResourceList{
	corev1.ResourceCPU:    *resource.NewMilliQuantity(100, resource.DecimalSI),
	corev1.ResourceMemory: *resource.NewQuantity(200<<20, resource.BinarySI),
}

// UsageOf returns what one pod asks for, after the API server has filled in its requests.
func UsageOf(spec *corev1.PodSpec) Usage {
	pod := &corev1.Pod{Spec: corev1.PodSpec{
		Containers:     withRequests(spec.Containers),
		InitContainers: withRequests(spec.InitContainers),
	}}
	if spec.Resources != nil {
		ofContainers := resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{})
		pod.Spec.Resources = podLevelRequests(spec.Resources, ofContainers)
	}
	pod.Spec.Overhead = spec.Overhead
	requests := resourcesOf(resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{}))
	requests.Pods = 1
	withAssumed := resourcehelpers.PodResourcesOptions{NonMissingContainerRequests: assumedRequests}
	scored := resourcehelpers.PodRequests(pod, withAssumed)
	return Usage{requests, scored.Cpu().MilliValue(), scored.Memory().Value()}
}

// withRequests makes a limit without a request the request.
func withRequests(containers []corev1.Container) []corev1.Container {
	containers = slices.Clone(containers)
	for i, c := range containers {
		if len(c.Resources.Limits) > 0 {
			containers[i].Resources.Requests = maps.Clone(c.Resources.Limits)
			maps.Copy(containers[i].Resources.Requests, c.Resources.Requests)
		}
	}
	return containers
}

// podLevelRequests gives a pod that has limits of its own the sum of its containers' requests, or else the limit.
func podLevelRequests(own *corev1.ResourceRequirements, ofContainers corev1.ResourceList) *corev1.ResourceRequirements {
	if len(own.Limits) == 0 {
		return own
	}
	requests := maps.Clone(own.Limits)
	maps.Copy(requests, ofContainers)
	maps.Copy(requests, own.Requests)
	return &corev1.ResourceRequirements{Requests: requests}
}
