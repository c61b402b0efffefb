// This file follows pkg/scheduler/framework/plugins/noderesources/fit.go and balanced_allocation.go.

package scheduler

import (
	"math"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
)

// nodeResources is what the two plugins on resources share.
type nodeResources struct {
	passive
	wanted *model.Usage
	state  *model.State
}

func (p *nodeResources) prepare(state *model.State, _ Request) { p.state = state }

type nodeResourcesFit struct {
	nodeResources
	scored *model.Usage
	// others is what the pod wants beside CPU and memory. To go through their map for each node would be slow.
	others []resourceAmount
}

type resourceAmount struct {
	name   corev1.ResourceName
	amount int64
}

// scoredUsage leaves out pod-level resources: this score sees those of running pods, but not those of the incoming one.
func scoredUsage(t *model.Template) *model.Usage {
	if workload.PodResources(t.Spec) == nil {
		return &t.Usage
	}
	usage := model.ContainerUsageOf(t.Spec)
	return &usage
}

func newNodeResourcesFit(f *framework) plugin {
	p := &nodeResourcesFit{nodeResources: nodeResources{wanted: &f.template.Usage}, scored: scoredUsage(f.template)}
	for name, amount := range p.wanted.Others {
		p.others = append(p.others, resourceAmount{name, amount})
	}
	return p
}

func exceeds(wanted, used, allocatable int64) bool { return wanted > 0 && wanted > allocatable-used }

func (p *nodeResourcesFit) filter(node int) Refusal {
	wanted, used, size := p.wanted, p.state.Usage(node), p.state.Nodes.Allocatable(node)
	if isTaken(p.state, node, wanted) || exceeds(wanted.Pods, used.Pods, size.Pods) ||
		exceeds(wanted.CPU, used.CPU, size.CPU) ||
		exceeds(wanted.Memory, used.Memory, size.Memory) {
		return Full
	}
	for _, other := range p.others {
		if exceeds(other.amount, used.Others[other.name], size.Others[other.name]) {
			return Full
		}
	}
	return None
}

// isTaken reports whether a node that was made for one pod has its pod.
func isTaken(state *model.State, node int, wanted *model.Usage) bool {
	used := state.Usage(node)
	return state.Nodes.Is(node, model.Snug) && wanted.Daemons == 0 && used.Pods > used.Daemons
}

// shortages returns the scheduler's words for each resource that a node is short of.
func shortages(state *model.State, node int, wanted *model.Usage) (reasons []string) {
	if isTaken(state, node, wanted) {
		return []string{"node(s) were made just large enough for the pod that they have"}
	}
	used, size := state.Usage(node), state.Nodes.Allocatable(node)
	if exceeds(wanted.Pods, used.Pods, size.Pods) {
		reasons = append(reasons, "Too many pods")
	}
	check := func(name corev1.ResourceName, wanted, used, size int64) {
		if exceeds(wanted, used, size) {
			reasons = append(reasons, "Insufficient "+string(name))
		}
	}
	check(corev1.ResourceCPU, wanted.CPU, used.CPU, size.CPU)
	check(corev1.ResourceMemory, wanted.Memory, used.Memory, size.Memory)
	for name, amount := range wanted.Others {
		check(name, amount, used.Others[name], size.Others[name])
	}
	return reasons
}

// score is that of the strategy LeastAllocated.
func (p *nodeResourcesFit) score(nodes []int, scores []int64) bool {
	for i, node := range nodes {
		used, size := p.state.Usage(node), p.state.Nodes.Allocatable(node)
		cpu := freeShare(used.ScoredCPU+p.scored.ScoredCPU, size.CPU)
		memory := freeShare(used.ScoredMemory+p.scored.ScoredMemory, size.Memory)
		scores[i] = cpu + memory
		if size.CPU > 0 && size.Memory > 0 {
			scores[i] /= 2
		}
	}
	return true
}

func freeShare(used, size int64) int64 {
	if used >= size {
		return 0
	}
	return (size - used) * maxScore / size
}

type balancedAllocation struct {
	nodeResources
	scoresChange bool
}

func newBalancedAllocation(f *framework) plugin {
	if f.template.Usage.CPU == 0 && f.template.Usage.Memory == 0 {
		return nil
	}
	return &balancedAllocation{nodeResources{wanted: &f.template.Usage}, f.features.BalanceScoresChange}
}

func (p *balancedAllocation) score(nodes []int, scores []int64) bool {
	const half = maxScore / 2
	for i, node := range nodes {
		used, size := p.state.Usage(node), p.state.Nodes.Allocatable(node)
		scores[i] = balance(used.CPU+p.wanted.CPU, used.Memory+p.wanted.Memory, size)
		if p.scoresChange {
			scores[i] = half + (half+scores[i]-balance(used.CPU, used.Memory, size))/2
		}
	}
	return true
}

// balance is highest where equal shares of the CPU and the memory are taken.
func balance(cpu, memory int64, size *model.Resources) int64 {
	if size.CPU == 0 || size.Memory == 0 {
		return maxScore
	}
	cpuShare, memoryShare := min(float64(cpu)/float64(size.CPU), 1), min(float64(memory)/float64(size.Memory), 1)
	return int64((1 - math.Abs(cpuShare-memoryShare)/2) * maxScore)
}
