package scheduler

import (
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelpers "k8s.io/component-helpers/resource"
)

// resources has cpu in millicores, and the others in their own units.
type resources struct {
	cpu, memory, pods int64
	others            map[corev1.ResourceName]int64
}

func resourcesOf(list corev1.ResourceList) (r resources) {
	for name, quantity := range list {
		switch name {
		case corev1.ResourceCPU:
			r.cpu = quantity.MilliValue()
		case corev1.ResourceMemory:
			r.memory = quantity.Value()
		case corev1.ResourcePods:
			r.pods = quantity.Value()
		default:
			r.add(resources{others: map[corev1.ResourceName]int64{name: quantity.Value()}}, 1)
		}
	}
	return r
}

func (r *resources) add(other resources, times int64) {
	r.cpu, r.memory, r.pods = r.cpu+times*other.cpu, r.memory+times*other.memory, r.pods+times*other.pods
	for name, amount := range other.others {
		if r.others == nil {
			r.others = map[corev1.ResourceName]int64{}
		}
		r.others[name] += times * amount
	}
}

// assumedRequests are what the score takes a container without a request to need.
var assumedRequests = corev1.ResourceList{
	corev1.ResourceCPU: *resource.NewMilliQuantity(100, resource.DecimalSI), corev1.ResourceMemory: *resource.NewQuantity(200<<20, resource.BinarySI),
}

func requestsOf(spec *corev1.PodSpec) (requests, scored resources) {
	pod := &corev1.Pod{Spec: corev1.PodSpec{
		Containers: withRequests(spec.Containers), InitContainers: withRequests(spec.InitContainers), Overhead: spec.Overhead, Resources: spec.Resources,
	}}
	requests = resourcesOf(resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{}))
	requests.pods = 1
	scored = resourcesOf(resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{NonMissingContainerRequests: assumedRequests}))
	return requests, scored
}

// withRequests makes a limit without a request the request, as the API server does for a Pod.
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

func exceeds(wanted, requested, allocatable int64) bool {
	return wanted > 0 && wanted > allocatable-requested
}

func (n *node) fits(wanted *resources) bool {
	return !exceeds(wanted.pods, n.requested.pods, n.allocatable.pods) && !exceeds(wanted.cpu, n.requested.cpu, n.allocatable.cpu) &&
		!exceeds(wanted.memory, n.requested.memory, n.allocatable.memory) && (wanted.others == nil || len(n.shortages(wanted)) == 0)
}

// shortages returns the scheduler's words for each resource that the node is short of.
func (n *node) shortages(wanted *resources) (reasons []string) {
	if exceeds(wanted.pods, n.requested.pods, n.allocatable.pods) {
		reasons = append(reasons, "Too many pods")
	}
	check := func(name corev1.ResourceName, wanted, requested, allocatable int64) {
		if exceeds(wanted, requested, allocatable) {
			reasons = append(reasons, "Insufficient "+string(name))
		}
	}
	check(corev1.ResourceCPU, wanted.cpu, n.requested.cpu, n.allocatable.cpu)
	check(corev1.ResourceMemory, wanted.memory, n.requested.memory, n.allocatable.memory)
	for name, amount := range wanted.others {
		check(name, amount, n.requested.others[name], n.allocatable.others[name])
	}
	return reasons
}

// resourceScore is the sum of the scores of NodeResourcesFit (LeastAllocated) and NodeResourcesBalancedAllocation.
func (n *node) resourceScore(g *Group) int64 {
	var free, kinds int64
	var shares [2]float64
	for _, r := range [2]struct{ allocatable, scored, requested int64 }{
		{n.allocatable.cpu, n.scored.cpu + g.scored.cpu, n.requested.cpu + g.requests.cpu},
		{n.allocatable.memory, n.scored.memory + g.scored.memory, n.requested.memory + g.requests.memory},
	} {
		if r.allocatable > 0 {
			free += max(r.allocatable-r.scored, 0) * maxScore / r.allocatable
			shares[kinds] = min(float64(r.requested)/float64(r.allocatable), 1)
			kinds++
		}
	}
	score := free / max(kinds, 1)
	switch {
	case g.requests.cpu == 0 && g.requests.memory == 0:
		return score
	case kinds < 2:
		return score + maxScore
	}
	return score + int64((1-math.Abs(shares[0]-shares[1])/2)*maxScore)
}
