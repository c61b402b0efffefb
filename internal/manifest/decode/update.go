package decode

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
)

// UpdatedList returns a list as it is to be written, or nil for an empty one. What stays the same keeps its nodes.
func UpdatedList(written *manifest.Node, dialect Dialect, list []corev1.TopologySpreadConstraint) *manifest.Node {
	return WithChanges(written, Constraints(written, dialect).Constraints, list)
}

// WithChanges is [UpdatedList] for written entries that stand for the old ones.
func WithChanges(written *manifest.Node, old, list []corev1.TopologySpreadConstraint) *manifest.Node {
	if len(list) == 0 {
		return nil
	}
	updated := manifest.NewList()
	next := 0 // in old
	for i, c := range list {
		// Entries keep their order. So this one was the next, unless one that was removed comes between.
		if len(old)-next > len(list)-i && old[next].TopologyKey != c.TopologyKey {
			next++
		}
		entry, _ := manifest.FromValue(c) // API types always encode
		if next < len(old) {
			entry = updatedEntry(written.Items[next], old[next], entry)
			next++
		}
		updated.Items = append(updated.Items, entry)
	}
	return updated
}

func updatedEntry(written *manifest.Node, old corev1.TopologySpreadConstraint, wanted *manifest.Node) *manifest.Node {
	meant, _ := manifest.FromValue(old) // API types always encode
	for _, field := range ConstraintFields {
		switch value := wanted.Get(field); {
		case manifest.Equal(meant.Get(field), value):
		case value == nil:
			written = written.Without(field)
		default:
			written = written.With(fieldpath.Path(field), value)
		}
	}
	return written
}

// Is reports whether a list was read whole and has just some constraints. Their order means nothing to the scheduler,
// and a chart that takes a map has its own.
func (l List) Is(constraints []corev1.TopologySpreadConstraint) bool {
	return len(l.ShapeFaults()) == 0 && apiequality.Semantic.DeepEqual(sorted(l.Constraints), sorted(constraints))
}

func sorted(list []corev1.TopologySpreadConstraint) []corev1.TopologySpreadConstraint {
	return slices.SortedFunc(slices.Values(list), func(a, b corev1.TopologySpreadConstraint) int {
		return cmp.Or(cmp.Compare(a.TopologyKey, b.TopologyKey), cmp.Compare(a.WhenUnsatisfiable, b.WhenUnsatisfiable))
	})
}
