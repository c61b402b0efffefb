package spread

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/kube/workload"
)

func fromUnstructured(u *unstructured.Unstructured) (Builder, error) {
	pods, podSpec, err := workload.UnstructuredPods(u)
	if err != nil {
		return Builder{}, err
	}
	constraints, err := constraintsOf(podSpec)
	if err != nil {
		return Builder{}, fmt.Errorf("%s: %w", pods.Kind.Constraints(), err)
	}
	for i, c := range constraints {
		if pods.IsAdmittedPod {
			constraints[i] = workload.Unmerged(c, pods.Labels)
		}
	}
	return From(constraints...), nil
}

// constraintsOf refuses an unknown field, which would be lost when the list is written back.
func constraintsOf(podSpec map[string]any) ([]corev1.TopologySpreadConstraint, error) {
	var spec corev1.PodSpec
	onlyList := map[string]any{workload.ConstraintsField: podSpec[workload.ConstraintsField]}
	err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(onlyList, &spec, true)
	return spec.TopologySpreadConstraints, err
}

// putUnstructured works on the raw maps, so that fields this module's API version does not know survive.
func (b Builder) putUnstructured(u *unstructured.Unstructured, merge bool) error {
	pods, podSpec, err := workload.UnstructuredPods(u)
	if err != nil {
		return err
	}
	b, pods = b.fitTo(u, pods)
	constraints, err := b.buildFor(pods)
	if err != nil {
		return err
	}
	present, _ := constraintsOf(podSpec) // what cannot be read is not what Apply wrote
	constraints = pods.KeepAdmitted(constraints, present)
	list := make([]any, len(constraints))
	for i := range constraints {
		list[i], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&constraints[i])
		if err != nil {
			return err
		}
	}
	if existing := podSpec[workload.ConstraintsField]; merge && existing != nil {
		entries, ok := existing.([]any)
		if !ok {
			return fmt.Errorf("%s is not a list, so there is nothing to merge into; Apply replaces it",
				pods.Kind.Constraints())
		}
		list = workload.Upsert(entries, list, unstructuredIdentity)
	}
	if len(list) == 0 {
		delete(podSpec, workload.ConstraintsField)
	} else {
		podSpec[workload.ConstraintsField] = list
	}
	return nil
}

func unstructuredIdentity(entry any) validation.Identity {
	fields, _ := entry.(map[string]any)
	key, _ := fields["topologyKey"].(string)
	action, _ := fields["whenUnsatisfiable"].(string)
	return validation.Identity{TopologyKey: key, WhenUnsatisfiable: corev1.UnsatisfiableConstraintAction(action)}
}
