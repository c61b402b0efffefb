package config

import (
	"cmp"
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/follow"
	"github.com/topospread/topospread/internal/source"
)

// build puts the output of each build in place of its pieces. It returns a part for each cluster that the builds deploy
// to, and last what is left of the given one.
func (request Request) build(
	ctx context.Context, r *source.Reader, part Part, declared []follow.Declared,
) (parts []Part) {
	if !request.Build {
		r.PassOverBuilds(part.Inputs)
		return []Part{part}
	}
	plan := request.Plan
	plan.Declared, plan.Files = declared, source.FileNames(part.Inputs)
	plan.KubeVersion = cmp.Or(plan.KubeVersion, part.KubeVersion)
	plan.Given, plan.GivenByCluster = plan.Given.With(part.Given), map[string]render.Given{}
	prefix := strings.TrimPrefix(part.Name+"/", "/")
	for name, facts := range request.described {
		if own, isInPart := strings.CutPrefix(name, prefix); isInPart {
			plan.GivenByCluster[own] = facts.Given
		}
	}
	if own, isInPart := strings.CutPrefix(request.Cluster, prefix); isInPart {
		plan.Cluster = own
	}
	outputs, left := r.Build(ctx, plan, part.Inputs)

	byCluster := map[string][]source.Input{}
	for _, in := range outputs {
		// A cluster of the project file is all that its paths hold, unless a release names another.
		if in.Build.Cluster == "" || part.Name != "" && !in.Build.IsElsewhere {
			left = append(left, in)
		} else {
			byCluster[in.Build.Cluster] = append(byCluster[in.Build.Cluster], in)
		}
	}
	// Flux applies the whole folder that holds a cluster's Kustomizations.
	left = slices.DeleteFunc(left, func(in source.Input) bool {
		folder := plan.ClusterNamedAfter(filepath.Dir(in.Name))
		isOfCluster := in.IsFile() && byCluster[folder] != nil && !byCluster[folder][0].Build.IsElsewhere
		if isOfCluster {
			byCluster[folder] = append(byCluster[folder], in)
		}
		return isOfCluster
	})
	for _, name := range slices.Sorted(maps.Keys(byCluster)) {
		whole := path.Join(part.Name, name)
		parts = append(parts, Part{whole, byCluster[name], request.described[whole].Or(part.Facts)})
	}
	return append(parts, Part{part.Name, left, part.Facts})
}

func piecesOf(inputs []source.Input) follow.Pieces {
	pieces := follow.Pieces{}
	for _, in := range inputs {
		if in.Build != nil {
			pieces.Add(in.Build.Pieces...)
		}
	}
	return pieces
}
