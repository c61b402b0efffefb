package inventory

import (
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/topospread/topospread/internal/kube/workload"
)

// A Hook says when Helm or Argo CD runs a Job or a Pod. Both wait for it to end, so its pods do not stay.
type Hook uint8

const (
	// NoHook is any other workload. The pods of an ordinary Job may run for any time.
	NoHook Hook = iota
	// HookBeforeRelease has ended when the workloads of its release are applied.
	HookBeforeRelease
	// HookBesideRelease may run while those workloads start or roll out.
	HookBesideRelease
)

// Hook reads the workload's annotations. Argo CD disregards Helm's annotation where its own is set.
func (w *Deployed) Hook() Hook {
	if w.Kind != workload.Job && w.Kind != workload.Pod {
		return NoHook
	}
	phases := w.listIn("argocd.argoproj.io/hook")
	if len(phases) == 0 {
		phases = w.listIn("helm.sh/hook")
	}
	isBefore := func(phase string) bool { return phase == "presync" || strings.HasPrefix(phase, "pre-") }
	isBeside := func(phase string) bool {
		return phase == "sync" || phase == "postsync" || phase == "syncfail" ||
			strings.HasPrefix(phase, "post-") && phase != "post-delete"
	}
	switch {
	case slices.ContainsFunc(phases, isBeside):
		return HookBesideRelease
	case slices.ContainsFunc(phases, isBefore):
		return HookBeforeRelease
	}
	return NoHook
}

// leavesFinishedPods reports whether the workload is a hook's Job that nothing deletes once it has succeeded.
func (w *Deployed) leavesFinishedPods() bool {
	job, isJob := w.Typed.(*batchv1.Job)
	return isJob && w.Hook() != NoHook && job.Spec.TTLSecondsAfterFinished == nil &&
		!slices.Contains(w.listIn("helm.sh/hook-delete-policy"), "hook-succeeded") &&
		!slices.Contains(w.listIn("argocd.argoproj.io/hook-delete-policy"), "hooksucceeded")
}

// listIn returns the entries of an annotation of the workload, in lower case.
func (w *Deployed) listIn(annotation string) []string {
	return strings.Fields(strings.ReplaceAll(strings.ToLower(w.Meta.GetAnnotations()[annotation]), ",", " "))
}
