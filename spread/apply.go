package spread

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/kube/workload"
)

// Apply replaces the constraints of obj with the builder's; an empty list
// removes them. Applying twice changes nothing, also on an object that has been
// through the API server.
//
// obj is a pointer to a Deployment, StatefulSet, DaemonSet, ReplicaSet, Job,
// CronJob, ReplicationController, PodTemplate or Pod, or an
// *unstructured.Unstructured of one of those kinds or of a custom kind with
// spec.template.spec.
//
// A constraint's selector is its own, else the builder's, else the workload's,
// else the labels that the workload's pods share. The last two are taken without
// the constraint's matchLabelKeys, which Kubernetes adds itself. A Pod is not
// taken to share a label that holds its name, its ordinal or its zone. Apply then
// fails as [Builder.Build] does, and leaves obj as it was.
//
// A preset is fitted to the kind of obj, as by [Builder.ForKind].
func (b Builder) Apply(obj runtime.Object) error {
	return b.put(obj, false)
}

// ApplyToTemplate is like [Builder.Apply] for a pod template, wherever it is
// kept. The selector of last resort is the template's labels.
func (b Builder) ApplyToTemplate(template *corev1.PodTemplateSpec) error {
	if template == nil {
		return errors.New("the template is nil")
	}
	pods := workload.Pods{Kind: workload.PodTemplate, Labels: template.Labels, Spec: &template.Spec}
	pods.PodName = template.Spec.Hostname // an operator that makes a template for each pod sets it
	return b.putTyped(pods, false)
}

// Merge is like [Builder.Apply], but keeps the constraints that obj has. One
// with the same topology key and action as a constraint of the builder is
// replaced where it stands; the builder's others are appended. The entries it
// keeps are neither changed nor checked.
func (b Builder) Merge(obj runtime.Object) error {
	return b.put(obj, true)
}

func (b Builder) put(obj runtime.Object, merge bool) error {
	if u, ok := obj.(*unstructured.Unstructured); ok && u != nil {
		return b.putUnstructured(u, merge)
	}
	pods, err := workload.PodsOf(obj)
	if err != nil {
		return err
	}
	b, pods = b.fitTo(obj, pods)
	return b.putTyped(pods, merge)
}

func (b Builder) putTyped(pods workload.Pods, merge bool) error {
	constraints, err := b.buildFor(pods)
	if err != nil {
		return err
	}
	constraints = pods.KeepAdmitted(constraints, pods.Spec.TopologySpreadConstraints)
	if merge {
		constraints = workload.Upsert(pods.Spec.TopologySpreadConstraints, constraints,
			func(c corev1.TopologySpreadConstraint) validation.Identity { return validation.IdentityOf(&c) })
	}
	if len(constraints) == 0 {
		constraints = nil
	}
	pods.Spec.TopologySpreadConstraints = constraints
	return nil
}

func (b Builder) buildFor(pods workload.Pods) ([]corev1.TopologySpreadConstraint, error) {
	return b.build(&pods, "the workload has neither a selector nor labels that its pods share, so label its pods")
}
