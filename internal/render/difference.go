package render

import (
	"cmp"
	"slices"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
)

// BearsOnPlacement reports whether an object is a workload, or of a kind that can hold or move the pods of one.
func (o Resource) BearsOnPlacement() bool {
	return decode.WorkloadKind(o.Object) != nil || slices.Contains(decode.RelatedKinds(), o.Kind)
}

// WithOperatorsObjects returns some objects, each followed by those that an operator makes of it.
func (s *Session) WithOperatorsObjects(written []Resource) (objects []Resource) {
	for _, o := range written {
		objects = append(objects, o)
		if s.Adapt == nil {
			continue
		}
		for _, made := range cmp.Or(s.Adapt(o.Site), &Expansion{}).Objects {
			plain := Resource{Site: made.Site}
			plain.Kind = made.Node.Get("kind").Scalar()
			objects = append(objects, plain)
		}
	}
	return objects
}

// PlacementDiffers reports whether two outputs differ in an object or a field that bears on where pods go.
func (s *Session) PlacementDiffers(first, second []Resource) bool {
	bearing := func(written []Resource) []Resource {
		objects := s.WithOperatorsObjects(written)
		return slices.DeleteFunc(objects, func(o Resource) bool { return !o.BearsOnPlacement() })
	}
	before := bearing(first)
	return !slices.EqualFunc(before, InOrderOf(before, bearing(second)), func(a, b Resource) bool {
		return !slices.ContainsFunc(manifest.Differences(a.Node, b.Node, ""), workload.HoldsBearingField)
	})
}

// InOrderOf puts each of the second objects where the first have one of its kind and name, since a chart that goes
// through the keys of a map prints them in another order each time. The others fill the gaps in their own order.
func InOrderOf(first, second []Resource) []Resource {
	if len(first) != len(second) {
		return second
	}
	ordered, left := make([]Resource, len(first)), slices.Clone(second)
	var gaps []int
	for i, o := range first {
		j := slices.IndexFunc(left, func(other Resource) bool { return Same(o.Object, other.Object) })
		if j < 0 {
			gaps = append(gaps, i)
			continue
		}
		ordered[i] = left[j]
		left = slices.Delete(left, j, j+1)
	}
	for j, i := range gaps {
		ordered[i] = left[j]
	}
	return ordered
}
