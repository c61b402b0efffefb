package sim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/phrase"
	"github.com/topospread/topospread/internal/scheduler"
)

// Zones returns so many nodes for each of zone-a, zone-b and so on. They are
// named a1, a2, b1 and so on, and each has 32 CPUs, 128 GiB and room for 110 pods.
func Zones(sizes ...int) []corev1.Node {
	var nodes []corev1.Node
	for i, size := range sizes {
		zone := letters(i)
		for j := range size {
			name := fmt.Sprint(zone, j+1)
			nodes = append(nodes, corev1.Node{
				ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
					corev1.LabelHostname: name, corev1.LabelTopologyZone: "zone-" + zone, corev1.LabelTopologyRegion: "region",
					corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64",
				}},
				Status: corev1.NodeStatus{Allocatable: usualSize()},
			})
		}
	}
	return nodes
}

func usualSize() corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU: *resource.NewQuantity(32, resource.DecimalSI), corev1.ResourceMemory: *resource.NewQuantity(128<<30, resource.BinarySI),
		corev1.ResourcePods: *resource.NewQuantity(110, resource.DecimalSI), corev1.ResourceEphemeralStorage: *resource.NewQuantity(1<<40, resource.BinarySI),
	}
}

// letters counts a, b, ... z, aa, ab.
func letters(i int) string {
	if i < 26 {
		return string(rune('a' + i))
	}
	return letters(i/26-1) + letters(i%26)
}

var unreachable = []corev1.Taint{
	{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule}, {Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute},
}

// changeNodes takes a step that is about nodes.
func (r *run) changeNodes(step Step) error {
	if step.verb == addNode {
		r.cluster.AddNode(r.newNode(step.value))
		return nil
	}
	hit, known := map[int]bool{}, map[string]bool{}
	for i := range r.cluster.Len() {
		node := r.cluster.Node(i)
		value, labelled := node.Labels[step.key]
		if step.verb == drain {
			value, labelled = node.Name, true
		}
		if !labelled {
			continue
		}
		if known[value] = true; value == step.value {
			hit[i] = true
		}
	}
	if len(hit) == 0 {
		return noSuchNodes(step, slices.Sorted(maps.Keys(known)))
	}
	for index := range hit {
		if step.verb == drain {
			r.cluster.Taint(index, scheduler.Cordon)
		} else {
			r.cluster.Taint(index, unreachable...)
		}
	}
	r.evict(hit)
	return nil
}

func noSuchNodes(step Step, known []string) error {
	what := "the name " + phrase.Quote(step.value)
	if step.verb == outage {
		what = "the label " + phrase.Quote(step.key+"="+step.value)
	}
	if len(known) == 0 {
		return fmt.Errorf("step %s: no node has %s, nor that key with any value", step, what)
	}
	return fmt.Errorf("step %s: no node has %s; there are %s", step, what, phrase.Some(known, 8))
}

func (r *run) newNode(zone string) *corev1.Node {
	model := &r.Nodes[max(slices.IndexFunc(r.Nodes, func(n corev1.Node) bool { return n.Labels[corev1.LabelTopologyZone] == zone }), 0)]
	node := &corev1.Node{Status: corev1.NodeStatus{Allocatable: model.Status.Allocatable}}
	for i, taken := 1, true; taken; i++ {
		node.Name = fmt.Sprint("new", i)
		_, taken = r.cluster.Find(node.Name)
	}
	// Providers repeat the zone and the name in labels of their own.
	renamed := map[string]string{model.Labels[corev1.LabelTopologyZone]: zone, model.Labels[corev1.LabelHostname]: node.Name, "": ""}
	node.Labels = map[string]string{}
	for key, value := range model.Labels {
		node.Labels[key] = cmp.Or(renamed[value], value)
	}
	node.Labels[corev1.LabelTopologyZone], node.Labels[corev1.LabelHostname] = zone, node.Name
	return node
}
