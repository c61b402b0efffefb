package model

import (
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8svalidation "k8s.io/apimachinery/pkg/util/validation"

	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/text/phrase"
)

// A Layout describes made-up nodes.
type Layout struct {
	// Zones has the number of workers in each.
	Zones []int
	// ControlPlane is the number of tainted nodes beside those, which go to the zones in turn.
	ControlPlane int
	// Labels are as [Label] takes them, and Sizes as [Resize] does.
	Labels, Sizes []string
}

// ControlPlaneRole is the key of the label and the taint of a control-plane node.
const ControlPlaneRole = "node-role.kubernetes.io/control-plane"

// Nodes returns the workers and then the control plane, which gets only the labels that tell a node's place.
func (l Layout) Nodes() ([]corev1.Node, error) {
	nodes := Zones(l.Zones...)
	workers := len(nodes)
	for i := range l.ControlPlane {
		node := madeUpNode(fmt.Sprint("control", i+1), letters(i%len(l.Zones)))
		node.Labels[ControlPlaneRole] = ""
		node.Spec.Taints = []corev1.Taint{{Key: ControlPlaneRole, Effect: corev1.TaintEffectNoSchedule}}
		nodes = append(nodes, node)
	}
	for _, label := range l.Labels {
		labelled := nodes[:workers]
		if strings.HasPrefix(label, "topology.kubernetes.io/") || strings.Contains(label, "{") {
			labelled = nodes
		}
		if err := Label(labelled, label); err != nil {
			return nil, fmt.Errorf("--node-label: %w", err)
		}
	}
	for _, size := range l.Sizes {
		if err := Resize(nodes, size); err != nil {
			return nil, fmt.Errorf("--node-size: %w", err)
		}
	}
	return nodes, nil
}

// Zones returns so many nodes for each of zone-a, zone-b and so on, named a1, a2, b1 and so on.
func Zones(sizes ...int) (nodes []corev1.Node) {
	for i, size := range sizes {
		for j := range size {
			nodes = append(nodes, madeUpNode(fmt.Sprint(letters(i), j+1), letters(i)))
		}
	}
	return nodes
}

func madeUpNode(name, zone string) corev1.Node {
	labels := map[string]string{
		corev1.LabelHostname:       name,
		corev1.LabelTopologyZone:   "zone-" + zone,
		corev1.LabelTopologyRegion: "region",
		corev1.LabelOSStable:       "linux",
		corev1.LabelArchStable:     "amd64",
	}
	return corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Status:     corev1.NodeStatus{Allocatable: UsualSize()},
	}
}

// letters counts a, b, ... z, aa, ab.
func letters(i int) string {
	if i < 26 {
		return string(rune('a' + i))
	}
	return letters(i/26-1) + letters(i%26)
}

// UsualSize is that of a made-up node, and of one that states none.
func UsualSize() corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:              *resource.NewQuantity(32, resource.DecimalSI),
		corev1.ResourceMemory:           *resource.NewQuantity(128<<30, resource.BinarySI),
		corev1.ResourcePods:             *resource.NewQuantity(110, resource.DecimalSI),
		corev1.ResourceEphemeralStorage: *resource.NewQuantity(1<<40, resource.BinarySI),
	}
}

// Label gives made-up nodes a label, written as KEY=VALUE. In the value, {zone} and {node} stand for each node's own.
// Several values, separated by commas, go to the zones in turn.
func Label(nodes []corev1.Node, label string) error {
	key, list, isPair := strings.Cut(label, "=")
	if !isPair || len(k8svalidation.IsQualifiedName(key)) > 0 {
		return errors.New(phrase.Quote(label) + " is not a label; write KEY=VALUE, such as pool=general")
	}
	patterns, turns := strings.Split(list, ","), map[string]int{}
	for _, node := range nodes {
		zone := node.Labels[corev1.LabelTopologyZone]
		if _, hasTurn := turns[zone]; !hasTurn {
			turns[zone] = len(turns)
		}
		value := strings.NewReplacer("{zone}", zone, "{node}", node.Name).Replace(patterns[turns[zone]%len(patterns)])
		if len(k8svalidation.IsValidLabelValue(value)) > 0 {
			return errors.New(validation.NotALabelValue(value))
		}
		node.Labels[key] = value
	}
	return nil
}

// Resize gives made-up nodes an amount of a resource, written as RESOURCE=AMOUNT.
func Resize(nodes []corev1.Node, size string) error {
	name, text, _ := strings.Cut(size, "=")
	amount, err := resource.ParseQuantity(text)
	if err != nil || amount.Sign() < 0 || len(k8svalidation.IsQualifiedName(name)) > 0 {
		return errors.New(phrase.Quote(size) + " is not a size; write RESOURCE=AMOUNT, such as cpu=4 or memory=16Gi")
	}
	for _, node := range nodes {
		node.Status.Allocatable[corev1.ResourceName(name)] = amount
	}
	return nil
}
