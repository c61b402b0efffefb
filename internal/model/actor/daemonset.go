package actor

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/model"
)

// asDaemonPod adds the tolerations that the DaemonSet controller gives its pods, as AddOrUpdateDaemonPodTolerations in
// pkg/controller/daemon/util/daemonset_util.go does.
func asDaemonPod(spec corev1.PodSpec) *corev1.PodSpec {
	var added []corev1.Toleration
	tolerate := func(effect corev1.TaintEffect, keys ...string) {
		for _, key := range keys {
			added = append(added, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect})
		}
	}
	tolerate(corev1.TaintEffectNoExecute, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeUnschedulable,
		corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure)
	if spec.HostNetwork {
		tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeNetworkUnavailable)
	}
	spec.Tolerations = append(added, spec.Tolerations...)
	return &spec
}

// reconcileDaemonSet keeps a Pending pod for each node that should have a pod and has none. It follows
// podsShouldBeOnNode in pkg/controller/daemon/daemon_controller.go.
func reconcileDaemonSet(w *World, o *owner) {
	s := &w.states[o.index]
	nodes := w.State.Nodes
	template := o.template(0, 0)
	hasPod := make([]bool, nodes.Len())
	for _, pod := range w.State.Pods(o.index) {
		hasPod[pod.Node] = true
	}
	s.pending = s.pending[:0]
	for i := range nodes.Len() {
		// Of one that is known only from its pods, the node affinity is not known.
		isWanted := o.Index >= 0 && !hasPod[i] && !nodes.Is(i, model.Removed)
		if isWanted && template.Matcher.Accepts(nodes.At(i)) {
			s.enqueue(template, int32(i), 1)
		}
	}
}
