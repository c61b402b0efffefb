package helm

import (
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/render"
)

// secrets returns the values that Secrets and --set give the release.
func (r *Release) secrets() (secrets []string) {
	for _, values := range r.Values {
		if values.IsSecret {
			secrets = append(secrets, render.Scalars(values.Node)...)
		}
	}
	for _, p := range r.Parameters {
		if p.IsSecret {
			secrets = append(secrets, p.values()...)
		}
	}
	return secrets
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
