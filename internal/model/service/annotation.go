package service

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/topospread/topospread/internal/text/rule"
)

// DependsOnAnnotation lists the workloads that a workload depends on, each as NAME, NAMESPACE/NAME or
// KIND/NAMESPACE/NAME. An entry that begins with "-" takes away an edge that was found.
const DependsOnAnnotation = "topospread/depends-on"

func (g *Graph) applyAnnotations() {
	byName := map[types.NamespacedName][]*Node{}
	for _, node := range g.Nodes {
		byName[nameOf(node.Meta)] = append(byName[nameOf(node.Meta)], node)
	}
	for _, node := range g.Nodes {
		for _, entry := range rule.Split(node.Meta.GetAnnotations()[DependsOnAnnotation]) {
			name, removes := strings.CutPrefix(entry, "-")
			targets := namedBy(name, node.Namespace(), byName)
			isTarget := func(other *Node) bool { return slices.Contains(targets, other) }
			node.AdmittedBy = slices.DeleteFunc(node.AdmittedBy, isTarget)
			switch {
			case removes:
				node.Calls = slices.DeleteFunc(node.Calls, isTarget)
			case len(targets) == 0:
				node.Unresolved = append(node.Unresolved, name)
			default:
				node.Calls = node.withEdges(node.Calls, targets)
			}
		}
	}
}

// namedBy returns the workloads that an entry of the annotation means, on a workload in a namespace.
func namedBy(entry, namespace string, byName map[types.NamespacedName][]*Node) []*Node {
	switch parts := strings.Split(entry, "/"); len(parts) {
	case 1:
		return byName[types.NamespacedName{Namespace: namespace, Name: entry}]
	case 2:
		return byName[types.NamespacedName{Namespace: parts[0], Name: parts[1]}]
	case 3:
		namesakes := slices.Clone(byName[types.NamespacedName{Namespace: parts[1], Name: parts[2]}])
		return slices.DeleteFunc(namesakes, func(node *Node) bool { return node.KindName != parts[0] })
	}
	return nil
}
