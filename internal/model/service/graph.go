// Package service works out how workloads are reached and which of them rest on which: their exposure, their
// dependencies, and the admission webhooks that stand between a controller and its pods.
//
// It goes only by what the objects say. Where they leave a doubt, there is no edge: a missing one is better than
// a false one.
package service

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/inventory"
)

// An Exposure says who can reach a workload.
type Exposure uint8

// The exposures, the narrowest first.
const (
	None Exposure = iota
	Internal
	Cluster
	Public
)

func (e Exposure) String() string { return [...]string{"none", "internal", "cluster", "public"}[e] }

// A Node is a workload with its place among the others.
type Node struct {
	*inventory.Deployed
	Exposure Exposure
	// Services are those that select its pods.
	Services []*Service
	// Calls are the workloads whose Service it names as a host. AdmittedBy are the others that it depends on: they
	// serve a webhook that fails closed and matches its pods.
	Calls, AdmittedBy []*Node
	// Deadlocks are the webhooks that refuse its pods once it is down, and cannot come back without it.
	Deadlocks []Deadlock
	// Unresolved are the entries of its [DependsOnAnnotation] that name no workload of the input.
	Unresolved []string

	podLabels map[string]string
}

// DependsOn returns all the workloads that it rests on directly.
func (n *Node) DependsOn() []*Node { return slices.Concat(n.Calls, n.AdmittedBy) }

// A Service is one of the input, with the workloads whose pods it selects.
type Service struct {
	*corev1.Service
	// Index is that of its object in the input.
	Index    int
	Backends []*Node
}

// A Graph has a node for each workload of an inventory.
type Graph struct {
	// Nodes are in the order of the inventory's workloads.
	Nodes []*Node

	byWorkload map[*inventory.Deployed]*Node
	services   map[types.NamespacedName]*Service
}

// New returns the graph of an inventory. objects are those from which the inventory was made.
func New(inv *inventory.Inventory, objects []runtime.Object) *Graph {
	g := &Graph{byWorkload: map[*inventory.Deployed]*Node{}, services: map[types.NamespacedName]*Service{}}
	for _, w := range inv.Workloads {
		node := &Node{Deployed: w, podLabels: w.PodLabels()}
		g.Nodes, g.byWorkload[w] = append(g.Nodes, node), node
	}
	found := sortObjects(objects)
	g.addServices(found.services)
	g.expose(found.routed, Public)
	g.expose(found.calledByAPIServer, Cluster)
	g.addCalls(found.configMaps)
	g.addWebhooks(inv, found.webhooks)
	g.applyAnnotations()
	return g
}

// Of returns the node of one of the inventory's workloads.
func (g *Graph) Of(w *inventory.Deployed) *Node { return g.byWorkload[w] }

func (g *Graph) addServices(services []*Service) {
	var index workload.Index[*Node]
	for _, node := range g.Nodes {
		// A Job often has its application's labels, but nobody counts on it to answer.
		if node.Kind != workload.Job && node.Kind != workload.CronJob {
			index.Add(node.Namespace(), node.podLabels, node)
		}
	}
	for _, s := range services {
		name := nameOf(s)
		if g.services[name] != nil { // one that is both in the manifests and in a dump is still one
			continue
		}
		g.services[name] = s
		if len(s.Spec.Selector) == 0 || s.Spec.Type == corev1.ServiceTypeExternalName {
			continue
		}
		exposure := Internal
		if s.Spec.Type == corev1.ServiceTypeLoadBalancer || s.Spec.Type == corev1.ServiceTypeNodePort {
			exposure = Public
		}
		requirements := workload.Requirements(&metav1.LabelSelector{MatchLabels: s.Spec.Selector})
		for node := range index.Candidates(name.Namespace, requirements) {
			if workload.Meets(node.podLabels, requirements...) {
				s.Backends, node.Services = append(s.Backends, node), append(node.Services, s)
				node.Exposure = max(node.Exposure, exposure)
			}
		}
	}
}

func (g *Graph) expose(services []types.NamespacedName, exposure Exposure) {
	for _, name := range services {
		for _, node := range g.backendsOf(name) {
			node.Exposure = max(node.Exposure, exposure)
		}
	}
}

func (g *Graph) backendsOf(name types.NamespacedName) []*Node {
	if s := g.services[name]; s != nil {
		return s.Backends
	}
	return nil
}

func nameOf(meta metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: inventory.NamespaceOf(meta), Name: meta.GetName()}
}

// withEdges adds the targets that a node's list of edges lacks. No workload depends on itself.
func (n *Node) withEdges(edges, targets []*Node) []*Node {
	if len(targets) == 0 {
		return edges
	}
	isKnown := map[*Node]bool{n: true}
	for _, known := range slices.Concat(n.Calls, edges) {
		isKnown[known] = true
	}
	for _, target := range targets {
		if !isKnown[target] {
			edges, isKnown[target] = append(edges, target), true
		}
	}
	return edges
}

// Impaired returns the workloads that depend, at any distance, on one of the failing ones other than themselves.
func (g *Graph) Impaired(failing []*Node) map[*Node]bool {
	dependents := map[*Node][]*Node{}
	for _, node := range g.Nodes {
		for _, target := range node.DependsOn() {
			dependents[target] = append(dependents[target], node)
		}
	}
	// A failure may come back to its origin in a circle. Two origins for each node are enough to tell whether one
	// is another workload, and keep the work linear.
	type wave struct{ at, origin *Node }
	origins, impaired := map[*Node][]*Node{}, map[*Node]bool{}
	var waves []wave
	for _, node := range failing {
		origins[node], waves = []*Node{node}, append(waves, wave{node, node})
	}
	for ; len(waves) > 0; waves = waves[1:] {
		origin := waves[0].origin
		for _, next := range dependents[waves[0].at] {
			if len(origins[next]) < 2 && !slices.Contains(origins[next], origin) {
				origins[next], impaired[next] = append(origins[next], origin), true
				waves = append(waves, wave{next, origin})
			}
		}
	}
	return impaired
}
