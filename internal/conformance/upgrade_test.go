package conformance

import (
	"net/http"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/conformance/controlplane"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/story"
)

// This file stands in for what a cloud does to the nodes of a life: it upgrades them, and replaces one.

// beginUpgrade takes the nodes at random, unless the life has an order of its own.
func (l *life) beginUpgrade(t *testing.T, cp *controlplane.ControlPlane) {
	l.undrained, l.keptAnEmptyNode = slices.Clone(l.upgradeOrder), false
	for _, i := range l.random.Perm(len(l.Nodes)) {
		if l.upgradeOrder == nil {
			l.undrained = append(l.undrained, l.Nodes[i].Name)
		}
	}
	l.drainNext(t, cp)
}

// batch returns the nodes that the upgrade is draining.
func (l *life) batch() []string {
	return l.undrained[:min(max(l.event().AtOnce, 1), len(l.undrained))]
}

// goOnUpgrading gives nodes back as soon as the pods that they had are gone, and drains the next.
func (l *life) goOnUpgrading(t *testing.T, cp *controlplane.ControlPlane) (acted bool) {
	isLeaving := func(pod corev1.Pod) bool {
		return slices.Contains(l.batch(), pod.Spec.NodeName) && pod.DeletionTimestamp != nil
	}
	// The pods in hand may be from before the last eviction.
	if len(l.undrained) == 0 || len(l.evicting) > 0 || slices.ContainsFunc(l.pods, isLeaving) || time.Since(l.lastDrained) < time.Second {
		return false
	}
	for _, node := range l.batch() {
		cp.Patch(t, nodes+"/"+node, `{"spec": {"unschedulable": false}}`)
	}
	l.undrained, l.lastDrained = l.undrained[len(l.batch()):], time.Now()
	if len(l.undrained) > 0 {
		l.drainNext(t, cp)
	}
	return true
}

// drainNext drains the next batch. If a failure is to be shown, a budget that web shares must be spent on its pods first.
func (l *life) drainNext(t *testing.T, cp *controlplane.ControlPlane) {
	isOfWeb := func(pod corev1.Pod) bool { return pod.Labels[story.Part] == "web" }
	rank := func(node string) int {
		var hasWeb, hasOthers bool
		for _, pod := range l.pods {
			if pod.Spec.NodeName == node && isServing(pod) {
				hasWeb, hasOthers = hasWeb || isOfWeb(pod), hasOthers || !isOfWeb(pod)
			}
		}
		return slices.Index([][2]bool{{true, false}, {true, true}, {false, false}, {false, true}}, [2]bool{hasWeb, hasOthers})
	}
	if l.mustFail != nil && l.upgradeOrder == nil {
		slices.SortStableFunc(l.undrained, func(a, b string) int { return rank(a) - rank(b) })
	}
	for i, name := range l.batch() {
		if pod := slices.IndexFunc(l.pods, func(pod corev1.Pod) bool { return pod.Name == name }); pod >= 0 {
			l.undrained[i] = l.pods[pod].Spec.NodeName
		}
		cp.Patch(t, nodes+"/"+l.undrained[i], `{"spec": {"unschedulable": true}}`)
	}
	// The scheduler must have seen the cordons, and the pods that it has placed just before must be among those to evict.
	time.Sleep(200 * time.Millisecond)
	for _, node := range l.batch() {
		path := "/api/v1/namespaces/" + l.Name + "/pods?fieldSelector=spec.nodeName%3D" + node
		l.evicting = append(l.evicting, controlplane.Get[corev1.PodList](t, cp, path).Items...)
	}
	l.pods = append(l.pods, slices.DeleteFunc(slices.Clone(l.evicting), l.hasSeen)...)
	if l.mustFail != nil {
		others := slices.DeleteFunc(slices.Clone(l.evicting), isOfWeb)
		l.evicting = append(slices.DeleteFunc(l.evicting, func(pod corev1.Pod) bool { return !isOfWeb(pod) }), others...)
	}
}

func (l *life) hasSeen(pod corev1.Pod) bool {
	return slices.ContainsFunc(l.pods, func(seen corev1.Pod) bool { return seen.UID == pod.UID })
}

// forceUpgrade deletes the pods that hold up several drains at once, and reports whether there were any.
func (l *life) forceUpgrade(t *testing.T, cp *controlplane.ControlPlane) (acted bool) {
	if l.event().AtOnce < 2 || len(l.evicting) == 0 {
		return false
	}
	for _, pod := range l.evicting {
		cp.ForceDelete(t, pod)
	}
	isEmpty := func(node string) bool {
		return !slices.ContainsFunc(l.evicting, func(pod corev1.Pod) bool { return pod.Spec.NodeName == node })
	}
	l.keptAnEmptyNode = l.keptAnEmptyNode || slices.ContainsFunc(l.batch(), isEmpty)
	l.lastActed = time.Now()
	return true
}

func (l *life) deleteNode(t *testing.T, cp *controlplane.ControlPlane, name string) {
	fixture.Must(cp.Do(t, http.MethodDelete, nodes+"/"+name, nil))(t)
	l.removed[name], l.replaced = true, name
}

// rejoin brings a like node in the place of a deleted one, and reports whether that is still tainted as not ready.
func (l *life) rejoin(t *testing.T, cp *controlplane.ControlPlane) (isBusy bool) {
	if l.replaced == "" || l.event().Verb != actor.Recover {
		return false
	}
	if l.removed[l.replaced] {
		l.removed[l.replaced] = false
		createReadyNode(t, cp, l.Nodes[slices.IndexFunc(l.Nodes, func(node corev1.Node) bool { return node.Name == l.replaced })])
	}
	if len(controlplane.Get[corev1.Node](t, cp, nodes+"/"+l.replaced).Spec.Taints) == 0 {
		l.replaced = ""
	}
	return true
}
