package config

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/manifest/ignore"
	"github.com/topospread/topospread/internal/render/follow"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/text/phrase"
)

// A Part is the inputs that belong to one cluster. Its Name is empty for those that belong to none.
type Part struct {
	Name   string
	Inputs []source.Input
	Facts
}

// A Request says what a run asks for, beyond its files.
type Request struct {
	// Cluster, if set, names the only one.
	Cluster string
	// Build renders every chart, kustomization and release. Without it no program is started, whatever a file says.
	Build bool
	// Plan has what all builds share.
	Plan source.Plan

	// described has the facts of the clusters that only builds can find, by their names.
	described map[string]Facts
}

// Query returns the query for some paths, with the project's excludes before others.
func (p Project) Query(paths []string, exclude ignore.Patterns) source.Query {
	return source.Query{Paths: paths, Exclude: slices.Concat(p.Exclude, exclude), Own: []string{p.File, p.Baseline}}
}

// Partition shares out inputs among the clusters, with the output of each build in place of its pieces.
// It returns at least one part.
func (p Project) Partition(
	ctx context.Context, r *source.Reader, inputs []source.Input, request Request,
) ([]Part, error) {
	topologies := topologiesOf(r, inputs)
	cluster, topology := topologies.choose(request.Cluster)
	request.Cluster = cluster
	request.described = map[string]Facts{}
	p.Clusters = slices.DeleteFunc(slices.Clone(p.Clusters), func(c Cluster) bool {
		if c.isFoundByBuilds() {
			request.described[c.Name] = c.Facts
		}
		return c.isFoundByBuilds()
	})
	parts := p.byCluster(ctx, r, inputs, request)
	if ctx.Err() != nil && !errors.Is(context.Cause(ctx), source.ErrInterrupted) { // that leaves builds which say so
		return nil, context.Cause(ctx)
	}
	if cluster != "" {
		chosen, err := choose(parts, cluster)
		return topologies.split(chosen, topology), err
	}
	return topologies.split(withoutEmpty(parts), topology), nil
}

// withoutEmpty keeps the last part if none has inputs.
func withoutEmpty(parts []Part) []Part {
	filled := slices.DeleteFunc(slices.Clone(parts), func(part Part) bool { return len(part.Inputs) == 0 })
	if len(filled) == 0 {
		return parts[len(parts)-1:]
	}
	return filled
}

// byCluster ends with the part that has no name.
func (p Project) byCluster(
	ctx context.Context, r *source.Reader, inputs []source.Input, request Request,
) (parts []Part) {
	declared := follow.Pieces{}
	if !request.Build {
		p.Clusters = withoutBuilds(p.Clusters)
	}
	for _, c := range p.Clusters {
		for _, b := range c.Builds {
			maps.Copy(declared, b.Pieces(r.Files()))
		}
	}
	loose := slices.DeleteFunc(source.Without(inputs, declared), p.describesACluster)
	rest := slices.DeleteFunc(slices.Clone(loose), func(in source.Input) bool {
		return slices.ContainsFunc(p.Clusters, func(c Cluster) bool { return !c.lacks(in) })
	})
	isChosen := func(c Cluster) bool { return c.Name == request.Cluster }
	hasChosen := slices.ContainsFunc(p.Clusters, isChosen)
	for _, c := range p.Clusters {
		if hasChosen && !isChosen(c) {
			continue
		}
		asked := slices.DeleteFunc(slices.Clone(c.Builds), func(b follow.Declared) bool {
			return !slices.ContainsFunc(source.FileNames(inputs), b.Pieces(r.Files()).Has)
		})
		own := request.build(ctx, r, Part{c.Name, slices.DeleteFunc(slices.Clone(loose), c.lacks), c.Facts}, asked)
		for _, part := range own {
			rest = source.Without(rest, piecesOf(part.Inputs))
		}
		parts = append(parts, own...)
	}
	if hasChosen {
		return append(parts, Part{Inputs: rest})
	}
	return append(parts, request.build(ctx, r, Part{Inputs: rest}, nil)...)
}

func withoutBuilds(clusters []Cluster) []Cluster {
	clusters = slices.Clone(clusters)
	for i := range clusters {
		clusters[i].Builds = nil
	}
	return clusters
}

// choose returns the part with a name, and gives it what is piped in.
func choose(parts []Part, name string) ([]Part, error) {
	var names []string
	named, rest := parts[:len(parts)-1], parts[len(parts)-1]
	for _, part := range named {
		names = append(names, part.Name)
	}
	chosen := slices.DeleteFunc(slices.Clone(named), func(part Part) bool {
		return part.Name != name && !strings.HasPrefix(part.Name, name+"/")
	})
	switch {
	case len(names) == 0:
		return nil, errors.New("--cluster: no " + FileName + " lists any clusters, and no build deploys to one")
	case len(chosen) == 0:
		return nil, errors.New("--cluster: " + phrase.NotOneOf(name, names))
	}
	chosen = withoutEmpty(chosen)
	for _, in := range rest.Inputs {
		if !in.IsFile() && in.Build == nil {
			chosen[0].Inputs = append(chosen[0].Inputs, in)
		}
	}
	return chosen, nil
}

func (c Cluster) lacks(in source.Input) bool {
	return !in.IsFile() || !slices.ContainsFunc(c.Paths, func(path string) bool { return files.Within(in.Name, path) })
}

// describesACluster reports whether a file that was found in a folder is some cluster's nodes.
func (p Project) describesACluster(in source.Input) bool {
	return in.Walked && slices.ContainsFunc(p.Clusters, func(c Cluster) bool {
		return c.Nodes != "" && files.Within(in.Name, c.Nodes)
	})
}

// Inputs returns those of all the parts, each once.
func Inputs(parts []Part) (inputs []source.Input) {
	seen := map[string]bool{}
	for _, part := range parts {
		for _, in := range part.Inputs {
			if !seen[in.ID()] {
				seen[in.ID()] = true
				inputs = append(inputs, in.ForTopology(""))
			}
		}
	}
	return inputs
}
