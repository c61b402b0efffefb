package helm

import (
	"maps"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
)

// secrets returns the values that only a Secret or --set has given. It takes the files of the chart.
func (r *Release) secrets(chart render.Tree) []string {
	var secrets []string
	for _, values := range r.Values {
		if values.IsSecret {
			secrets = append(secrets, scalarsOf(values.Node)...)
		}
	}
	for _, p := range r.Parameters {
		if p.IsSecret {
			secrets = append(secrets, p.values()...)
		}
	}
	if len(secrets) == 0 {
		return nil
	}
	// A report names these files, and must go on naming them truly.
	names := slices.Concat([]string{r.Name, r.Namespace}, r.folders, slices.Collect(maps.Keys(chart)))
	public := slices.Collect(maps.Values(chart))
	for _, values := range r.Values {
		if !values.IsSecret {
			names = append(names, values.File)
		}
	}
	public = append(public, []byte(strings.Join(names, " ")))
	if r.Declaration != nil {
		public = append(public, r.Declaration.Node.YAML())
	}
	return render.OnlySecret(secrets, public...)
}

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
