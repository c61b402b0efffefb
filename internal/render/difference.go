package render

import (
	"slices"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
)

// BearsOnPlacement reports whether an object is a workload, or of a kind that can hold or move the pods of one.
func (o Resource) BearsOnPlacement() bool {
	return decode.WorkloadKind(o.Object) != nil || slices.Contains(decode.RelatedKinds(), o.Kind)
}

// PlacementDiffers reports whether two outputs differ in an object or a field that bears on where pods go.
func PlacementDiffers(first, second []byte) bool {
	bearing := func(text []byte) []Resource {
		return slices.DeleteFunc(ObjectsOf("", text), func(o Resource) bool { return !o.BearsOnPlacement() })
	}
	return !slices.EqualFunc(bearing(first), bearing(second), func(a, b Resource) bool {
		return !slices.ContainsFunc(manifest.Differences(a.Node, b.Node, ""), workload.HoldsBearingField)
	})
}
