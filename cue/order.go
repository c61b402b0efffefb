package cue

import (
	"cmp"
	"slices"

	"github.com/topospread/topospread/internal/manifest"
)

// fieldOrder is that of the Kubernetes API's own types.
var fieldOrder = []string{
	"maxSkew", "topologyKey", "whenUnsatisfiable", "labelSelector",
	"minDomains", "nodeAffinityPolicy", "nodeTaintsPolicy", "matchLabelKeys",
	"matchLabels", "matchExpressions",
	"key", "operator", "values",
}

// inAPIOrder sorts the fields of what CUE has rendered as Kubernetes would print them.
// CUE's own order follows the input, and differs from one version to the next.
func inAPIOrder(rendered []byte) []byte {
	root := must(manifest.FromJSON(rendered))
	sortFields(root, false)
	return root.AppendJSON(nil)
}

func sortFields(n *manifest.Node, areLabels bool) {
	slices.SortFunc(n.Fields, func(a, b manifest.Field) int {
		byName := cmp.Compare(a.Key.Text, b.Key.Text)
		if areLabels {
			return byName
		}
		return cmp.Or(cmp.Compare(slices.Index(fieldOrder, a.Key.Text), slices.Index(fieldOrder, b.Key.Text)), byName)
	})
	for _, f := range n.Fields {
		sortFields(f.Value, f.Key.Text == "matchLabels")
	}
	for _, item := range n.Items {
		sortFields(item, false)
	}
}
