package spread

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/kube/workload"
)

// A Builder is a list of constraints, with a selector for those that have
// none. In JSON and YAML it is its [Spec].
//
// The zero value holds no list, not even an empty one, and every final call
// refuses it. So a Builder that was never filled in cannot wipe a workload's
// constraints. [New] without arguments is the empty list.
type Builder struct {
	hasList     bool
	constraints []Constraint
	selector    *metav1.LabelSelector
}

// New starts a list with the given constraints.
func New(constraints ...Constraint) Builder {
	return Builder{hasList: true}.Add(constraints...)
}

// From starts a list with constraints in the API's own form, taken exactly as
// they are: it fills in no defaults.
func From(constraints ...corev1.TopologySpreadConstraint) Builder {
	b := Builder{hasList: true, constraints: make([]Constraint, len(constraints))}
	for i := range constraints {
		constraints[i].DeepCopyInto(&b.constraints[i].api)
	}
	return b
}

// FromWorkload starts with the list that obj has now, which may be empty. obj
// is as for [Builder.Apply], which writes the changed list back.
func FromWorkload(obj runtime.Object) (Builder, error) {
	if u, ok := obj.(*unstructured.Unstructured); ok && u != nil {
		return fromUnstructured(u)
	}
	pods, err := workload.PodsOf(obj)
	if err != nil {
		return Builder{}, err
	}
	return From(workload.Workload{Pods: pods, Typed: obj}.Constraints()...), nil
}

// Equal reports whether two builders were given the same. With it, go-cmp can compare values that hold one.
func (b Builder) Equal(other Builder) bool { return reflect.DeepEqual(b, other) }

// Constraints returns the list's entries as they were given, without the builder's selector.
func (b Builder) Constraints() []Constraint { return slices.Clone(b.constraints) }

// Add appends constraints to the list.
func (b Builder) Add(constraints ...Constraint) Builder {
	b.hasList = b.hasList || len(constraints) > 0
	b.constraints = append(slices.Clip(b.constraints), constraints...)
	return b
}

// Replace puts constraints in place of all that have the same topology key,
// hard or soft. One whose key is not in the list is appended.
func (b Builder) Replace(constraints ...Constraint) Builder {
	b.constraints = workload.Upsert(b.constraints, constraints, func(c Constraint) string { return c.api.TopologyKey })
	return b
}

// Update calls change on each constraint with the topology key, if there are
// any, and keeps what it returns. A label key or an expression that the
// constraint has already is not added again, so a reconciler can repeat the call.
func (b Builder) Update(topologyKey string, change func(Constraint) Constraint) Builder {
	b.constraints = slices.Clone(b.constraints)
	for i, c := range b.constraints {
		if c.api.TopologyKey == topologyKey {
			b.constraints[i] = change(c).withoutRepeats()
		}
	}
	return b
}

// Remove takes out every constraint with one of the topology keys.
func (b Builder) Remove(topologyKeys ...string) Builder {
	b.constraints = slices.DeleteFunc(slices.Clone(b.constraints), func(c Constraint) bool {
		return slices.Contains(topologyKeys, c.api.TopologyKey)
	})
	return b
}

// WithMatchLabels adds labels to the selector for constraints that have none,
// overwriting those with the same key. An empty map adds nothing.
func (b Builder) WithMatchLabels(labels map[string]string) Builder {
	b.selector = withLabels(b.selector, labels)
	return b
}

// WithLabelSelector replaces the selector for constraints that have none; nil removes it.
func (b Builder) WithLabelSelector(selector *metav1.LabelSelector) Builder {
	b.selector = selector.DeepCopy()
	return b
}
