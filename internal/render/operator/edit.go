package operator

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/render"
)

// edits writes lists into the resource. It keeps an edit only if adapting the resource again gives those lists, and
// changes nothing else. Workloads that share one list, as shards do, are served together or not at all.
func (a *adaptation) edits(wanted render.Lists) (edits []manifest.Edit, served map[*render.Made]bool) {
	served = map[*render.Made]bool{}
	for _, made := range a.Objects {
		path := made.ListPath
		if _, isWanted := wanted[made]; !isWanted || served[made] || path == "" {
			continue
		}
		sharers := maps.Clone(wanted)
		maps.DeleteFunc(sharers, func(other *render.Made, _ []corev1.TopologySpreadConstraint) bool {
			return other.ListPath != path
		})
		candidates := a.waysToWrite(made, wanted[made])
		i := slices.IndexFunc(candidates, func(list *manifest.Node) bool { return a.gives(path, list, sharers) })
		if i < 0 {
			continue
		}
		edits = append(edits, manifest.Edit{Path: a.resource.Path.Join(path), Value: candidates[i]})
		for sharer := range sharers {
			served[sharer] = true
		}
	}
	return edits, served
}

// waysToWrite returns the lists that might give a workload some constraints, the one with the fewest changes first.
func (a *adaptation) waysToWrite(made *render.Made, list []corev1.TopologySpreadConstraint) []*manifest.Node {
	written, now := a.resource.Node.At(made.ListPath), made.Constraints().Constraints
	// The operator's own constraints follow the written ones.
	plain := decode.WithChanges(written, now[:min(len(now), len(written.Elements()))], list)
	ownSelector := a.ownSelectors[made]
	if ownSelector == nil || plain == nil {
		return []*manifest.Node{plain}
	}
	forEach := manifest.NewList()
	for _, entry := range plain.Items {
		if manifest.Equal(entry.Get("labelSelector"), made.Node.At(made.Workload.Selector)) {
			entry = entry.Without("labelSelector").Merged(ownSelector)
		}
		forEach.Items = append(forEach.Items, entry)
	}
	return []*manifest.Node{plain, forEach}
}

// gives reports whether, with a list at a path of the resource, the wanted lists are all that changes.
func (a *adaptation) gives(path fieldpath.Path, list *manifest.Node, wanted render.Lists) bool {
	edited := a.resource
	if !canHold(edited.Node, path) {
		return false
	}
	edited.Node = edited.Node.With(path, cmp.Or(list, manifest.NewList()))
	after := adapt(edited, a.adapters)
	if len(after.Objects) != len(a.Objects) || len(after.Gaps) > len(a.Gaps) {
		return false
	}
	for i, made := range a.Objects {
		was, is := made.Node, after.Objects[i].Node
		if list, isWanted := wanted[made]; isWanted {
			if !after.Objects[i].Constraints().Is(list) {
				return false
			}
			at := made.Workload.Constraints()
			was = was.With(at, manifest.NewList())
			is = is.With(at, manifest.NewList())
		}
		if !manifest.Equal(was, is) {
			return false
		}
	}
	return true
}

// canHold reports whether a path, which a user's adapter may have got wrong, leads only through items that exist.
func canHold(n *manifest.Node, path fieldpath.Path) bool {
	steps, err := path.Steps()
	for i, step := range steps {
		if step.IsIndex && n.At(fieldpath.Of(steps[:i+1])) == nil {
			return false
		}
	}
	return err == nil
}
