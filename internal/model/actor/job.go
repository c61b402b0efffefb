package actor

import (
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// waitsForTerminating reports whether a workload is a Job that replaces a pod only once that has failed for good. It
// follows onlyReplaceFailedPods in pkg/controller/job/job_controller.go.
func waitsForTerminating(obj runtime.Object) bool {
	var spec *batchv1.JobSpec
	switch o := obj.(type) {
	case *batchv1.Job:
		spec = &o.Spec
	case *batchv1.CronJob:
		spec = &o.Spec.JobTemplate.Spec
	default:
		return false
	}
	if spec.PodReplacementPolicy == nil {
		return spec.PodFailurePolicy != nil
	}
	return *spec.PodReplacementPolicy == batchv1.Failed
}
