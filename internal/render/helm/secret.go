package helm

import (
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/manifest"
)

func scalarsOf(n *manifest.Node) (scalars []string) {
	for _, f := range n.Entries() {
		scalars = append(scalars, scalarsOf(f.Value)...)
	}
	for _, item := range n.Elements() {
		scalars = append(scalars, scalarsOf(item)...)
	}
	return append(scalars, n.Scalar())
}

// values returns what a parameter assigns, with the items of a list one by one. Each is there as it was typed, and
// without its escapes.
func (p Parameter) values() (values []string) {
	for assignment := range strings.SplitSeq(p.Argument, ",") {
		typed := strings.Trim(assignment[strings.Index(assignment, "=")+1:], "{}")
		values = append(values, typed, strings.ReplaceAll(typed, `\`, ""))
	}
	return slices.Compact(values)
}
