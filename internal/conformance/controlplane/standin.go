package controlplane

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Patch sends a merge patch. The object may be gone by then.
func (cp *ControlPlane) Patch(t testing.TB, path, patch string) {
	t.Helper()
	if _, err := cp.Do(t, http.MethodPatch, path, []byte(patch)); err != nil && !apierrors.IsNotFound(err) {
		t.Errorf("%s: %v", path, err)
	}
}

// PathOf returns that of a pod.
func PathOf(pod corev1.Pod) string {
	return "/api/v1/namespaces/" + pod.Namespace + "/pods/" + pod.Name
}

// IsReady reports a pod's condition.
func IsReady(pod corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// SetNodeReady reports a node as ready, or as not heard from.
func (cp *ControlPlane) SetNodeReady(t testing.TB, name string, isReady bool) {
	const patch = `{"status": {"conditions": [{"type": "Ready", "status": %q, ` +
		`"lastHeartbeatTime": %q, "lastTransitionTime": %[2]q}]}}`
	status := corev1.ConditionUnknown
	if isReady {
		status = corev1.ConditionTrue
	}
	cp.Patch(t, "/api/v1/nodes/"+name+"/status", fmt.Sprintf(patch, status, timestamp()))
}

func timestamp() string {
	return time.Now().UTC().Format(time.RFC3339)
}

// ActAsKubelet does for a pod that has a node what a kubelet would, and reports whether there was anything to do.
// On a node that is down it only says that the pod is not ready.
func (cp *ControlPlane) ActAsKubelet(t testing.TB, pod corev1.Pod, isDown bool) bool {
	switch {
	case pod.DeletionTimestamp != nil && !isDown:
		cp.ForceDelete(t, pod)
	case IsReady(pod) == isDown:
		const patch = `{"status": {"phase": "Running", ` +
			`"conditions": [{"type": "Ready", "status": %q, "lastTransitionTime": %q}]}}`
		status := corev1.ConditionTrue
		if isDown {
			status = corev1.ConditionFalse
		}
		cp.Patch(t, PathOf(pod)+"/status", fmt.Sprintf(patch, status, timestamp()))
	default:
		return false
	}
	return true
}

// ForceDelete ends a pod. A StatefulSet may already have made another under its name, which the UID protects.
func (cp *ControlPlane) ForceDelete(t testing.TB, pod corev1.Pod) {
	if len(pod.Finalizers) > 0 { // a Job's, which waits for the phase
		cp.Patch(t, PathOf(pod)+"/status", `{"status": {"phase": "Failed"}}`)
	}
	options := fmt.Appendf(nil, `{"gracePeriodSeconds": 0, "preconditions": {"uid": %q}}`, pod.UID)
	_, err := cp.Do(t, http.MethodDelete, PathOf(pod), options)
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		t.Error(err)
	}
}

// SelectedNode is the annotation with which the scheduler asks for a volume.
const SelectedNode = "volume.kubernetes.io/selected-node"
